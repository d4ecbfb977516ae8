//! Acts as one of SPIRV-Tools' commands when called through a link with its name.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Command, FromArgMatches};

use super::{Failure, Outcome, assemble, disassemble, files, reduce, validate};

/// Runs the tool that the program is named after, if any. Those tools exit with 1 for every kind of failure.
pub fn run() -> Option<ExitCode> {
    let program = PathBuf::from(std::env::args_os().next()?);
    let tool = Tool::named(program.file_stem()?.to_str()?)?;
    let outcome = (tool.run)(tool);
    if let Err(Failure::CouldNotRun(reason)) = &outcome {
        files::print_error(&format!("error: {reason}\n"));
    }
    Some(if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::from(1) })
}

pub struct Tool {
    pub name: &'static str,
    about: &'static str,
    arguments: fn(Command) -> Command,
    run: fn(&Tool) -> Outcome,
}

pub static TOOLS: [Tool; 4] = [
    Tool {
        name: "spirv-val",
        about: "Validate SPIR-V binaries",
        arguments: |command| {
            let help = "Binaries or hex dumps; folders to search for .spv files; or - for standard input";
            validate::Arguments::augment_args(command).mut_arg("paths", |paths| paths.help(help))
        },
        run: |tool| {
            let run = |arguments: validate::Arguments| validate::run(arguments.for_drop_in());
            validate::Arguments::usual(std::env::args_os().skip(1)).map_or_else(|| parse_and(tool, run), run)
        },
    },
    Tool {
        name: "spirv-as",
        about: "Turn SPIR-V assembly into a binary",
        arguments: assemble::Arguments::augment_args,
        run: |tool| parse_and(tool, assemble::run),
    },
    Tool {
        name: "spirv-dis",
        about: "Turn a SPIR-V binary into assembly",
        arguments: disassemble::Arguments::augment_args,
        run: |tool| parse_and(tool, disassemble::run),
    },
    Tool {
        name: "spirv-reduce",
        about: "Shrink a SPIR-V module to a minimal reproducer",
        arguments: reduce::Arguments::augment_args,
        run: |tool| parse_and(tool, |arguments: reduce::Arguments| reduce::run(arguments.for_drop_in())),
    },
];

impl Tool {
    pub fn named(name: &str) -> Option<&'static Self> {
        TOOLS.iter().find(|tool| tool.name == name)
    }

    pub fn command(&self) -> Command {
        let version = concat!("(spirule) ", env!("CARGO_PKG_VERSION"));
        (self.arguments)(Command::new(self.name)).about(self.about).version(version)
    }
}

fn parse_and<A: FromArgMatches>(tool: &Tool, run: impl FnOnce(A) -> Outcome) -> Outcome {
    match tool.command().try_get_matches().and_then(|mut matches| A::from_arg_matches_mut(&mut matches)) {
        Ok(arguments) => run(arguments),
        // Help and the version arrive as errors too.
        Err(error) => {
            let _ = error.print();
            if error.use_stderr() { Err(Failure::Invalid) } else { Ok(()) }
        }
    }
}

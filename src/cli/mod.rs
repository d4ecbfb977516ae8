//! The `spirule` command.

mod assemble;
mod buffer;
mod cache;
mod completions;
mod disassemble;
mod drop_in;
mod faults;
mod files;
mod flatten;
mod grammar;
mod inputs;
mod instrument;
mod options;
mod pages;
mod reduce;
mod render;
mod rules;
mod threads;
mod validate;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Validates, assembles and rewrites SPIR-V.
#[derive(Parser)]
#[command(name = "spirule", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Validate modules
    Val(validate::Arguments),
    /// Check, test and explain rule files
    Rules(Nested<rules::Command>),
    /// Compare or replace the SPIR-V grammar
    Grammar(Nested<grammar::Command>),
    /// Turn assembly into a binary
    As(assemble::Arguments),
    /// Turn a binary into assembly
    Dis(disassemble::Arguments),
    /// Shrink a module to a minimal reproducer
    Reduce(reduce::Arguments),
    /// Replace decoration groups with direct decorations
    Flatten(flatten::Arguments),
    /// Make a module check each access through a buffer device address as it runs
    Instrument(instrument::Arguments),
    /// Explain the record buffer that instrumented shaders filled
    Faults(faults::Arguments),
    /// Merge and inspect validation caches
    Cache(Nested<cache::Command>),
    /// Print a completion script for a shell
    Completions(completions::Arguments),
}

// clap builds subcommands at once, but arguments only for the command that runs.
#[derive(clap::Args)]
#[command(subcommand_required = true, arg_required_else_help = true)]
struct Nested<C: Subcommand> {
    #[command(subcommand)]
    command: C,
}

/// Why a command did not succeed.
pub enum Failure {
    /// The input is invalid, and the command has said why. Exit status 1.
    Invalid,
    /// The command could not run. Exit status 2.
    CouldNotRun(String),
}

impl Failure {
    pub fn because(reason: impl ToString) -> Self {
        Self::CouldNotRun(reason.to_string())
    }
}

pub type Outcome = Result<(), Failure>;

pub fn main() -> ExitCode {
    if let Some(status) = drop_in::run() {
        return status;
    }
    let mut given = std::env::args_os().skip(1);
    let usual = given.next().filter(|command| command == "val").and_then(|_| validate::Arguments::usual(given));
    let outcome = usual.map_or_else(parse_and_run, validate::run);
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::Invalid) => ExitCode::from(1),
        Err(Failure::CouldNotRun(reason)) => {
            files::print_error(&format!("error: {reason}\n"));
            ExitCode::from(2)
        }
    }
}

#[inline(never)]
fn parse_and_run() -> Outcome {
    match Arguments::parse().command {
        Command::Val(arguments) => validate::run(arguments),
        Command::Grammar(Nested { command }) => grammar::run(command),
        Command::Rules(Nested { command }) => rules::run(command),
        Command::As(arguments) => assemble::run(arguments),
        Command::Dis(arguments) => disassemble::run(arguments),
        Command::Reduce(arguments) => reduce::run(arguments),
        Command::Flatten(arguments) => flatten::run(arguments),
        Command::Instrument(arguments) => instrument::run(arguments),
        Command::Faults(arguments) => faults::run(arguments),
        Command::Cache(Nested { command }) => cache::run(command),
        Command::Completions(arguments) => completions::run(arguments),
    }
}

//! Writes a module as a test case: assembly with its options and the diagnostics to expect.

use clap::{ArgMatches, Args, Command, FromArgMatches, parser::ValueSource};
use spirule::binary::Module;
use spirule::reduce::Keep;
use spirule::text::{self, DisassembleOptions};
use spirule::{Diagnostic, Input, Renderer, Validator};

use crate::cli::Failure;
use crate::cli::options::ValidatorArguments;

/// The validator's options, and how they were spelled.
pub struct SpelledArguments {
    pub parsed: ValidatorArguments,
    spelling: Vec<String>,
}

impl FromArgMatches for SpelledArguments {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut spelling = Vec::new();
        for option in ValidatorArguments::augment_args(Command::new("")).get_arguments() {
            let (id, name) = (option.get_id().as_str(), option.get_long().unwrap_or_default());
            // A case is run with the tree's own rules, wherever they were loaded from here.
            if name == "rules" || matches.value_source(id) != Some(ValueSource::CommandLine) {
                continue;
            }
            spelling.extend(matches.get_raw(id).into_iter().flatten().map(|value| {
                match option.get_action().takes_values() {
                    true => format!("--{name} {}", value.display()),
                    false => format!("--{name}"),
                }
            }));
        }
        Ok(Self { parsed: ValidatorArguments::from_arg_matches(matches)?, spelling })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|updated| *self = updated)
    }
}

impl Args for SpelledArguments {
    fn augment_args(command: Command) -> Command {
        ValidatorArguments::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        ValidatorArguments::augment_args_for_update(command)
    }
}

pub fn text(validator: &Validator, arguments: &SpelledArguments, rule: &str, words: &[u32]) -> Result<String, Failure> {
    let failed = |reason: &dyn std::fmt::Display| Failure::CouldNotRun(format!("cannot write a case: {reason}"));
    let (module, environment) = (Module::decode(words), validator.options().environment);
    let mut source = String::new();
    let version = module.header().version;
    if version != environment.spirv_version() {
        source = format!("; Version: {}.{}\n", version >> 16, version >> 8 & 0xff);
    }
    let options = DisassembleOptions { no_header: true, no_indent: true, ..Default::default() };
    source += &text::disassemble(&module, &options).map_err(|error| failed(&error))?;

    // Messages name ids as the text does, so they are taken from the text.
    let input = Input::from_bytes(source.as_bytes(), environment).map_err(|error| failed(&error))?;
    let found = validator.validate_input(&input).diagnostics;
    if !found.iter().any(|diagnostic| Keep { validator, rule }.matches(diagnostic)) {
        return Err(failed(&"assembly cannot express this error; leave out --as-case"));
    }
    let options = match arguments.spelling.is_empty() {
        true => String::new(),
        false => format!("; options: {}\n", arguments.spelling.join(" ")),
    };
    Ok(options + &annotated(&source, &input, &found))
}

/// Puts each diagnostic on its line, or below it if there are several.
fn annotated(source: &str, input: &Input, diagnostics: &[Diagnostic]) -> String {
    let renderer = Renderer::new("", input);
    let comments = |line: Option<usize>| -> Vec<String> {
        let here = diagnostics.iter().filter(|each| renderer.line_and_column(each).map(|(line, _)| line) == line);
        here.map(|each| format!("; {each}")).collect()
    };
    let mut lines = comments(None);
    for (number, line) in (1..).zip(source.split_terminator('\n')) {
        let mut comments = comments(Some(number)).into_iter();
        lines.push(comments.next().map_or_else(|| line.to_owned(), |comment| format!("{line}  {comment}")));
        lines.extend(comments);
    }
    lines.join("\n") + "\n"
}

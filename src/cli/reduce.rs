//! `spirule reduce`.

mod case;
mod script;

use std::ffi::OsString;
use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use indicatif::ProgressBar;
use script::Script;
use spirule::binary::Module;
use spirule::reduce::{self, Error, Keep, Progress, Reducer, Reduction, Settings, Validity};
use spirule::{Diagnostic, Input, Validator};

use super::render::print_input_error;
use super::{Failure, Outcome, files};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Arguments {
    /// A binary, a hex dump or assembly, or - for standard input
    input: PathBuf,
    /// A program and its arguments, best after --. It gets a module's path as its last argument, and exits with 0 if
    /// that module is interesting
    #[arg(required_unless_present = "keep", conflicts_with = "keep")]
    script: Vec<OsString>,
    /// Where to keep the best result so far, or - for standard output
    #[arg(short, value_name = "FILE")]
    output: PathBuf,
    /// Instead of running a script, keep this error and add no other
    #[arg(long, value_name = "RULE|VUID")]
    keep: Option<String>,
    /// Write assembly with its options and expected errors, as a file for tests/cases
    #[arg(long, requires = "keep", conflicts_with = "script")]
    as_case: bool,
    /// Run the script on invalid modules too
    #[arg(long, conflicts_with_all = ["keep", "fail_on_validation_error"])]
    allow_invalid: bool,
    /// Replace values with OpUndef instead of constants
    #[arg(long)]
    allow_undef: bool,
    /// Stop if a pass makes an invalid module, instead of dropping that module
    #[arg(long)]
    fail_on_validation_error: bool,
    /// The most candidates to test [default: 2500, and no limit with --keep]
    #[arg(long, value_name = "N")]
    step_limit: Option<u32>,
    /// Change only the function with this id; 0 means all
    #[arg(long, value_name = "ID", default_value_t = 0)]
    target_function: u32,
    /// What the paths of the script's modules start with
    #[arg(long, value_name = "PREFIX", default_value = "temp_")]
    temp_file_prefix: OsString,
    /// Stop the script after this long, and count that module as not interesting
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// How many tests to run at once; the result is the same
    #[arg(short, long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    #[command(flatten)]
    validator: case::SpelledArguments,
    /// Whether to say nothing of a success.
    #[arg(skip)]
    quiet: bool,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}

impl Arguments {
    /// Judges candidates as spirv-val does, and succeeds in silence.
    pub fn for_drop_in(mut self) -> Self {
        self.validator.parsed.allow_what_spirv_val_does();
        Self { quiet: true, ..self }
    }

    fn settings(&self) -> Settings {
        let (validity, step_limit) = match (&self.keep, self.allow_invalid) {
            (Some(_), _) => (Validity::NoNewErrors, u32::MAX),
            (None, true) => (Validity::Any, Settings::default().step_limit),
            (None, false) => (Validity::Valid, Settings::default().step_limit),
        };
        Settings {
            step_limit: self.step_limit.unwrap_or(step_limit),
            fail_on_validation_error: self.fail_on_validation_error,
            target_function: Some(self.target_function).filter(|&id| id != 0),
            validity,
            allow_undef: self.allow_undef,
            jobs: self.jobs.get(),
        }
    }

    /// Whether the output can be replaced by a better result, as a pipe cannot. A case is made of the last one alone.
    fn saves_as_it_goes(&self) -> bool {
        !self.as_case
            && !files::is_stream(&self.output)
            && self.output.metadata().ok().is_none_or(|found| found.is_file() || found.is_dir())
    }

    fn save(&self, validator: &Validator, words: &[u32]) -> Outcome {
        match self.keep.as_deref().filter(|_| self.as_case) {
            Some(rule) => files::write(&self.output, case::text(validator, &self.validator, rule, words)?.as_bytes()),
            None => files::write(&self.output, bytemuck::cast_slice(words)),
        }
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let validator = arguments.validator.parsed.validator()?;
    let bytes = files::read(&arguments.input)?;
    let input = Input::from_bytes(&bytes, validator.options().environment)
        .map_err(|error| print_input_error(&arguments.input, &error))?;
    let script = arguments.script.split_first().map(|(program, rest)| Script {
        program,
        arguments: rest,
        file_prefix: &arguments.temp_file_prefix,
        timeout: arguments.timeout,
        divert_output: files::is_stream(&arguments.output),
        files: 0.into(),
        timeouts: 0.into(),
    });
    let keep = Keep { validator: &validator, rule: arguments.keep.as_deref().unwrap_or_default() };
    let test = script.as_ref().map_or(&keep as &dyn reduce::Test, |script| script);
    script::catch_interrupts().map_err(|error| Failure::CouldNotRun(error.to_string()))?;

    let line = ProgressBar::new_spinner();
    let mut best = None;
    let mut observe = |progress: Progress| {
        if progress.improved {
            if arguments.saves_as_it_goes()
                && let Err(Failure::CouldNotRun(reason)) = arguments.save(&validator, progress.best)
            {
                return Err(io::Error::other(reason));
            }
            best = Some(progress.best.to_vec());
        }
        line.set_message(format!("step {}: {} bytes; {}", progress.steps, size_of_val(progress.best), progress.pass));
        script::check_interrupt()
    };
    let result = Reducer::new(&validator, arguments.settings()).run_observed(input.words(), test, &mut observe);
    line.finish_and_clear();
    if let Some(best) = best.filter(|_| !arguments.saves_as_it_goes()) {
        arguments.save(&validator, &best)?;
    }
    match result {
        Ok(reduction) => {
            let timeouts = script.map(|script| script.timeouts.into_inner());
            conclude(&arguments, &validator, input.words(), &reduction, timeouts)
        }
        Err(ref error @ Error::InvalidCandidate { ref errors, .. }) => {
            files::note!("error: {error}");
            list(errors);
            Err(Failure::Invalid)
        }
        Err(error @ Error::NoSuchFunction(_)) => {
            files::note!("error: {error}");
            Err(Failure::Invalid)
        }
        Err(error) => Err(Failure::CouldNotRun(error.to_string())),
    }
}

/// Prints the outcome with its reason. `timeouts` is present if a script ran.
fn conclude(
    arguments: &Arguments,
    validator: &Validator,
    input: &[u32],
    Reduction { outcome, words, steps }: &Reduction,
    timeouts: Option<u32>,
) -> Outcome {
    let size = |words: &[u32]| {
        format!("{} instructions ({} bytes)", Module::decode(words).instructions().len(), size_of_val(words))
    };
    match (outcome, timeouts) {
        (reduce::Outcome::Complete, _) if arguments.quiet => return Ok(()),
        (reduce::Outcome::Complete | reduce::Outcome::StepLimit, _) => {
            let late = timeouts.filter(|&count| count > 0).map(|count| format!(", {count} timed out"));
            files::note!(
                "{outcome}: from {} to {} in {steps} steps{}",
                size(input),
                size(words),
                late.unwrap_or_default()
            );
            return Ok(());
        }
        (reduce::Outcome::InitialStateInvalid(errors), _) => {
            let advice = match Module::parse(input) {
                Ok(_) => "the input has errors; use --keep RULE or --allow-invalid to reduce it all the same",
                Err(_) => "the input cannot be decoded",
            };
            files::note!("{outcome}: {advice}");
            list(errors);
        }
        (_, Some(0)) => files::note!("{outcome}: the script does not exit with 0 for the input itself"),
        (_, Some(_)) => files::note!("{outcome}: the script timed out on the input itself"),
        (_, None) => {
            let (rule, found) = (arguments.keep.as_deref().unwrap_or_default(), validator.validate(input).diagnostics);
            let instead = if found.is_empty() { "it is valid under these options" } else { "it has these" };
            files::note!("{outcome}: the input has no error {rule:?}; {instead}");
            list(&found);
        }
    }
    Err(Failure::Invalid)
}

/// Lists the first error of each rule.
fn list(errors: &[Diagnostic]) {
    let mut seen = std::collections::HashSet::new();
    for error in errors.iter().filter(|error| seen.insert(&error.rule)) {
        files::note!("  {error}");
    }
}

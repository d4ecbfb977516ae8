//! `spirule val`.

use std::ffi::OsString;
use std::io;
use std::mem::ManuallyDrop;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use spirule::cache::CachedValidator;
use spirule::{Api, Input, Validator};

use super::inputs::{Found, find, read_each};
use super::options::ValidatorArguments;
use super::render::{Format, counted};
use super::{Failure, Outcome, cache, files};

/// Results are printed after this many files for each thread, which keeps them in order and bounds their memory.
const FILES_PER_ROUND: usize = 256;

/// A round is cut into this many tasks for each thread, so that one large file holds up few others.
const TASKS_PER_ROUND: usize = 32;

/// So many files for each thread touch enough memory to repay a huge page.
const FILES_FOR_HUGE_PAGES: usize = 12;

/// About how much more memory a run touches for each of fewer files.
const MEMORY_PER_FILE: usize = 24 << 10;

#[derive(clap::Args, Debug, Default, PartialEq)]
#[command(args_override_self = true)]
pub struct Arguments {
    /// Binaries, assembly or hex dumps; folders to search for .spv and .spvasm files; or - for standard input
    #[arg(default_value = "-")]
    paths: Vec<PathBuf>,
    /// How to print diagnostics
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// How many files to check at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Print no summary
    #[arg(short, long)]
    quiet: bool,
    /// Show the value of each part of this rule wherever it runs
    #[arg(long, value_name = "ID")]
    trace: Option<String>,
    /// Skip the modules that this file says have passed, and add those that pass
    #[arg(long, value_name = "FILE")]
    cache: Option<PathBuf>,
    #[command(flatten)]
    validator: ValidatorArguments,
    /// Whether to take no assembly, and to pass a folder without modules.
    #[arg(skip)]
    as_spirv_val: bool,
}

impl Arguments {
    /// Reads paths, an environment and layout options, which is how builds call the command for each shader. Setting up
    /// clap would take longer than checking one. Anything else is left to clap.
    pub fn usual(mut given: impl Iterator<Item = OsString>) -> Option<Self> {
        let mut arguments = Self::default();
        let options = &mut arguments.validator.options;
        while let Some(next) = given.next() {
            match next.as_encoded_bytes() {
                b"--target-env" => options.environment = given.next()?.to_str()?.parse().ok()?,
                b"--relax-block-layout" => options.relax_block_layout = true,
                b"--uniform-buffer-standard-layout" => options.uniform_buffer_standard_layout = true,
                b"--scalar-block-layout" => options.scalar_block_layout = true,
                b"--workgroup-scalar-block-layout" => options.workgroup_scalar_block_layout = true,
                b"--skip-block-layout" => options.skip_block_layout = true,
                b"-q" | b"--quiet" => arguments.quiet = true,
                [] | [b'-', ..] => return None,
                _ => arguments.paths.push(next.into()),
            }
        }
        (!arguments.paths.is_empty()).then_some(arguments)
    }

    /// Reads, judges and keeps quiet as spirv-val does.
    pub fn for_drop_in(mut self) -> Self {
        self.validator.allow_what_spirv_val_does();
        Self { quiet: true, as_spirv_val: true, ..self }
    }
}

/// What became of one file.
enum Checked {
    Module { text: String, valid: bool },
    Unreadable(String),
}

#[derive(Default)]
struct Tally {
    valid: usize,
    invalid: usize,
    unreadable: usize,
}

pub fn run(arguments: Arguments) -> Outcome {
    // Freeing loaded rules and paths just before the process ends would only take time.
    let validator = ManuallyDrop::new(arguments.validator.validator()?);
    let cache_file = arguments.cache.as_deref().map(|path| cache::File::open(path, validator.rules())).transpose()?;
    let cached = cache_file.as_ref().map(|file| file.cache.with(&validator));
    let files: ManuallyDrop<Vec<Found>> =
        ManuallyDrop::new(arguments.paths.iter().flat_map(|path| find(path, arguments.as_spirv_val)).collect());
    if let Some(id) = &arguments.trace {
        super::rules::trace(&validator, id, files.iter().flatten())?;
    }
    let jobs = match files.len() {
        0 | 1 => 1,
        count => arguments.jobs.map_or_else(super::threads::cores, NonZero::get).min(count),
    };
    let memory = (files.len() > 1).then(|| match files.len() / jobs {
        few @ ..FILES_FOR_HUGE_PAGES => (few + 2) * MEMORY_PER_FILE,
        _ => usize::MAX,
    });
    let prepare = move || memory.into_iter().for_each(super::pages::expect);
    prepare();
    let pool = (jobs > 1).then(|| super::threads::pool(jobs, prepare)).transpose();
    let pool = pool.map_err(|error| Failure::CouldNotRun(format!("cannot start {jobs} threads: {error}")))?;
    let progress = (files.len() > 1 && !arguments.quiet && io::IsTerminal::is_terminal(&io::stderr())).then(|| {
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} modules")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        ProgressBar::new(files.len() as u64).with_style(style)
    });
    let check = |some: &[Found]| {
        let mut checked = Vec::with_capacity(some.len());
        read_each(some, files.len() == 1, |file| {
            progress.iter().for_each(|progress| progress.inc(1));
            let module = |(path, bytes)| check_file(&validator, cached.as_ref(), path, bytes, &arguments);
            checked.push(file.map_or_else(Checked::Unreadable, module));
        });
        checked
    };
    let mut tally = Tally::default();
    for round in files.chunks(FILES_PER_ROUND * jobs) {
        let checked: Vec<Checked> = match &pool {
            Some(pool) => pool.install(|| {
                round
                    .par_chunks((round.len() / (TASKS_PER_ROUND * jobs)).max(1))
                    .with_max_len(1)
                    .flat_map_iter(check)
                    .collect()
            }),
            None => check(round),
        };
        match &progress {
            Some(progress) => progress.suspend(|| tally.print(checked, arguments.format))?,
            None => tally.print(checked, arguments.format)?,
        }
    }
    progress.iter().for_each(ProgressBar::finish_and_clear);
    cache_file.iter().for_each(cache::File::save_additions);
    if arguments.format == Format::Human && !arguments.quiet && tally.valid + tally.invalid > 0 {
        files::print_error(&tally.summary(&validator));
    }
    match tally {
        Tally { unreadable: 0, invalid: 0, .. } => Ok(()),
        Tally { unreadable: 0, .. } => Err(Failure::Invalid),
        Tally { unreadable, .. } => {
            Err(Failure::CouldNotRun(format!("{} could not be checked", counted(unreadable, "path"))))
        }
    }
}

fn check_file(
    validator: &Validator,
    cached: Option<&CachedValidator>,
    path: &Path,
    bytes: &[u8],
    arguments: &Arguments,
) -> Checked {
    let input = match Input::from_bytes(bytes, validator.options().environment) {
        Ok(input) if arguments.as_spirv_val && input.source().is_some() => Input::from_binary(bytes),
        other => other,
    };
    match input {
        Ok(input) => {
            let report =
                cached.map_or_else(|| validator.validate_input(&input), |cached| cached.validate_input(&input));
            Checked::Module { text: arguments.format.report(path, &input, &report), valid: report.is_valid() }
        }
        Err(error) => Checked::Module { text: arguments.format.input_error(path, &error), valid: false },
    }
}

impl Tally {
    fn print(&mut self, checked: Vec<Checked>, format: Format) -> Outcome {
        let (mut output, mut errors) = (String::new(), String::new());
        for each in checked {
            match each {
                Checked::Module { text, valid } => {
                    *(if valid { &mut self.valid } else { &mut self.invalid }) += 1;
                    if format == Format::Json { &mut output } else { &mut errors }.push_str(&text);
                }
                Checked::Unreadable(reason) => {
                    self.unreadable += 1;
                    errors += &format!("error: {reason}\n");
                }
            }
        }
        files::print_error(&errors);
        files::write("-".as_ref(), output.as_bytes())
    }

    fn summary(&self, validator: &Validator) -> String {
        let environment = validator.options().environment;
        let verdict = match (self.valid, self.invalid) {
            (1, 0) => "valid".to_owned(),
            (0, 1) => "invalid".to_owned(),
            (valid, 0) => format!("all {valid} modules are valid"),
            (valid, invalid) => format!("{invalid} of {} modules are invalid", valid + invalid),
        };
        let caveat = match environment.api() {
            Api::Universal => "; Vulkan's rules were left out (add --target-env vulkan1.3, for example)",
            _ => "",
        };
        format!("{verdict} for {environment}{caveat}\n")
    }
}

#[cfg(test)]
mod tests {
    use clap::{Args, Command, FromArgMatches};

    use super::*;

    #[test]
    fn the_usual_call_reads_as_it_does_through_clap() {
        let given = |line: &str| line.split(' ').map(OsString::from).collect::<Vec<_>>();
        for line in [
            "a.spv",
            "--target-env vulkan1.3 a b",
            "a --target-env spv1.0 b --target-env opencl2.2",
            "a --relax-block-layout -q",
            "--uniform-buffer-standard-layout a",
            "--scalar-block-layout --quiet a --scalar-block-layout",
            "--workgroup-scalar-block-layout a",
            "--skip-block-layout a",
        ] {
            let matches =
                Arguments::augment_args(Command::new("val").no_binary_name(true)).get_matches_from(given(line));
            assert_eq!(Arguments::usual(given(line).into_iter()), Some(Arguments::from_arg_matches(&matches).unwrap()));
        }
        for line in ["", "-", "a -j1", "--target-env vulkan1.3", "a --target-env", "--target-env vulkan9 a", "-- a"] {
            assert_eq!(Arguments::usual(given(line).into_iter()), None, "{line}");
        }
    }
}

//! `spirule rules test` and `spirule rules coverage`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use spirule::workbench::{CaseFile, Coverage, Mismatch};
use spirule::{Rules, escaped};

use super::{Failure, Outcome, files};

const WATCH_INTERVAL: Duration = Duration::from_millis(150);
const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

#[derive(clap::Args)]
pub struct Cases {
    /// Case files, or folders of them
    #[arg(default_value = "tests/cases")]
    cases: Vec<PathBuf>,
    /// Load the rule files in this folder
    #[arg(long, value_name = "DIR")]
    rules: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct TestArguments {
    #[command(flatten)]
    cases: Cases,
    /// Run again whenever a rule or case file is saved
    #[arg(long)]
    watch: bool,
    /// Rewrite message substrings that no longer match; rule ids are never changed
    #[arg(long)]
    bless: bool,
}

pub fn read_cases(paths: &[PathBuf]) -> Result<Vec<CaseFile>, Failure> {
    let mut all = Vec::new();
    for path in paths {
        match CaseFile::find(path)
            .map_err(|error| Failure::because(format!("cannot read the cases in {path:?}: {error}")))?
        {
            found if found.is_empty() => return Err(Failure::because(format!("{path:?} holds no .spvasm file"))),
            found => all.extend(found),
        }
    }
    Ok(all)
}

impl Cases {
    /// Every file involved, and when it was last written. An editor's swap files do not count.
    fn stamps(&self) -> Vec<(PathBuf, Option<SystemTime>)> {
        let entries = self
            .cases
            .iter()
            .chain(&self.rules)
            .flat_map(|path| spirule_compiler::folder::walk(path))
            .flatten()
            .filter(|entry| {
                entry.depth() == 0 && entry.file_type().is_file()
                    || entry.path().extension().is_some_and(|own| own == "ron" || own == "spvasm")
            });
        entries
            .map(|entry| (entry.path().to_owned(), entry.metadata().ok().and_then(|file| file.modified().ok())))
            .collect()
    }
}

pub fn test(arguments: &TestArguments) -> Outcome {
    if !arguments.watch {
        return test_once(arguments);
    }
    loop {
        let seen = arguments.cases.stamps();
        if let Err(Failure::CouldNotRun(reason)) = test_once(arguments) {
            files::print_error(&format!("error: {reason}\n"));
        }
        files::print_error("watching for changes; Ctrl-C stops\n\n");
        while arguments.cases.stamps() == seen {
            std::thread::sleep(WATCH_INTERVAL);
        }
        if io::stderr().is_terminal() {
            files::print_error(CLEAR_SCREEN);
        }
    }
}

fn test_once(TestArguments { cases, bless, .. }: &TestArguments) -> Outcome {
    let rules = Rules::load(&cases.rules).map_err(Failure::because)?;
    let case_files = read_cases(&cases.cases)?;
    let outcomes: Vec<_> = case_files.par_iter().map(|file| file.run(&rules)).collect();
    let (mut lines, mut failed) = (Vec::new(), 0);
    for (file, mut outcome) in case_files.iter().zip(outcomes) {
        let is_wording = |mismatch: &Mismatch| matches!(mismatch, Mismatch::Wording(..));
        if *bless && outcome.mismatches.iter().any(is_wording) {
            file.bless(&outcome).map_err(|error| Failure::because(format!("cannot bless {:?}: {error}", file.path)))?;
            outcome.mismatches.retain(|mismatch| !is_wording(mismatch));
            lines.push(format!("blessed {:?}", file.path));
        }
        failed += usize::from(!outcome.mismatches.is_empty());
        lines.extend(outcome.mismatches.iter().map(|mismatch| file.describe(mismatch)));
    }
    lines.push(format!("{} passed, {failed} failed{}", case_files.len() - failed, super::which_rules(&cases.rules)));
    files::print_lines(lines)?;
    if failed == 0 { Ok(()) } else { Err(Failure::Invalid) }
}

pub fn coverage(cases: &Cases) -> Outcome {
    let loaded = super::load(&cases.rules)?;
    let (rules, mut coverage) = (loaded.rules().map_err(Failure::because)?, Coverage::default());
    let outcomes: Vec<_> = read_cases(&cases.cases)?.par_iter().map(|file| file.run(&rules)).collect();
    outcomes.iter().for_each(|outcome| coverage.add(outcome));
    let mut gaps = coverage.gaps(rules.program());
    gaps.retain(|gap| loaded.is_own(gap.span));
    let lines = gaps
        .iter()
        .map(|gap| format!("{}: no case makes {} fail", escaped(&loaded.sources.cite(gap.span)), gap.description));
    files::print_lines(lines.chain([format!(
        "checks and rows with no failing case: {}{}",
        gaps.len(),
        super::which_rules(&cases.rules)
    )]))?;
    if gaps.is_empty() { Ok(()) } else { Err(Failure::Invalid) }
}

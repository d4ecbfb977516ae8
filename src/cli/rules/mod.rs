//! `spirule rules`.

use std::path::PathBuf;

use spirule::Rules;
use spirule::loader::RuleSources;
use spirule::workbench::{CaseFile, Coverage};

use super::{Failure, Outcome, files};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Type-check rule files, and report every mistake
    Check {
        /// Folders whose files replace or add to the built-in ones
        folders: Vec<PathBuf>,
    },
    /// Run case files
    Test(Cases),
    /// List each check and table row that no case makes fail
    Coverage(Cases),
}

#[derive(clap::Args)]
pub struct Cases {
    /// Case files, or folders of them
    #[arg(default_value = "tests/cases")]
    cases: Vec<PathBuf>,
    /// Load the rule files in this folder
    #[arg(long, value_name = "DIR")]
    rules: Vec<PathBuf>,
}

fn could_not_run(reason: impl ToString) -> Failure {
    Failure::CouldNotRun(reason.to_string())
}

impl Cases {
    fn read(&self) -> Result<Vec<CaseFile>, Failure> {
        let found: Vec<_> =
            self.cases.iter().map(|path| CaseFile::find(path).map_err(could_not_run)).collect::<Result<_, _>>()?;
        Ok(found.into_iter().flatten().collect())
    }
}

pub fn run(command: Command) -> Outcome {
    let problems: Vec<String> = match command {
        Command::Check { folders } => {
            let loaded = RuleSources::with_folders(&folders).map_err(could_not_run)?;
            loaded.compile().err().map(|mistakes| loaded.sources.render_errors(&mistakes)).into_iter().collect()
        }
        Command::Test(cases) => {
            let rules = Rules::load(&cases.rules).map_err(could_not_run)?;
            let mismatches = |file: &CaseFile| {
                file.run(&rules).mismatches.iter().map(|each| file.describe(each)).collect::<Vec<_>>()
            };
            cases.read()?.iter().flat_map(mismatches).collect()
        }
        Command::Coverage(cases) => {
            let loaded = RuleSources::with_folders(&cases.rules).map_err(could_not_run)?;
            let (rules, mut coverage) = (loaded.rules().map_err(could_not_run)?, Coverage::default());
            cases.read()?.iter().for_each(|file| coverage.add(&file.run(&rules)));
            let gaps = coverage.gaps(rules.program()).into_iter();
            let located = gaps.filter_map(|gap| Some((loaded.sources.locate(gap.span)?, gap.description)));
            located.map(|(at, what)| format!("{}:{}: no case makes {what} fail", at.path, at.line())).collect()
        }
    };
    files::write("-".as_ref(), problems.iter().map(|problem| format!("{problem}\n")).collect::<String>().as_bytes())?;
    if problems.is_empty() { Ok(()) } else { Err(Failure::Invalid) }
}

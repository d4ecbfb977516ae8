//! `spirule rules`.

mod browse;
mod test;
mod trace;

use std::path::PathBuf;

use annotate_snippets::{Level, Renderer};
use spirule::loader::RuleSources;
use spirule::workbench::lints;
use spirule_compiler::check::Compiled;
use spirule_compiler::source::Mistake;

pub use trace::trace;

use super::render::counted;
use super::{Failure, Outcome, files};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Type-check rule files, and report every mistake and what is unused, cannot fail or cites nothing
    Check {
        /// Folders whose files replace or add to the built-in ones
        folders: Vec<PathBuf>,
        /// Fail on warnings too
        #[arg(long)]
        deny_warnings: bool,
    },
    /// Run case files
    Test(test::TestArguments),
    /// List each check and table row that no case makes fail
    Coverage(test::Cases),
    /// List rules, or the coverage of Vulkan's VUIDs
    List(browse::ListArguments),
    /// Describe the rules with an id, VUID or opcode
    Explain(browse::ExplainArguments),
    /// Write a searchable HTML reference
    Docs(browse::DocsArguments),
    /// Print the facts and the prelude as Markdown
    Facts,
}

pub fn run(command: Command) -> Outcome {
    match command {
        Command::Check { folders, deny_warnings } => check(&folders, deny_warnings),
        Command::Test(arguments) => test::test(&arguments),
        Command::Coverage(cases) => test::coverage(&cases),
        Command::List(arguments) => browse::list(&arguments),
        Command::Explain(arguments) => browse::explain(&arguments),
        Command::Docs(arguments) => browse::docs(&arguments),
        Command::Facts => browse::facts(),
    }
}

fn load(folders: &[PathBuf]) -> Result<RuleSources, Failure> {
    RuleSources::with_folders(folders).map_err(Failure::because)
}

/// Ends a summary, so that nobody takes it to be about rule files that they have just edited.
fn which_rules(folders: &[PathBuf]) -> &'static str {
    if folders.is_empty() { " (built-in rules; no folder of rules was given)" } else { "" }
}

pub fn report(loaded: &RuleSources, mistakes: &[Mistake], level: Level) {
    let drawn =
        mistakes.iter().map(|mistake| loaded.sources.render(mistake, level.clone(), &Renderer::styled()) + "\n\n");
    files::print_error(&drawn.collect::<String>());
}

/// Prints any mistakes.
pub fn compile(loaded: &RuleSources) -> Result<Compiled, Failure> {
    loaded.compile().map_err(|mistakes| {
        report(loaded, &mistakes, Level::ERROR);
        files::print_error(&format!("the rule files have {}\n", counted(mistakes.len(), "mistake")));
        Failure::Invalid
    })
}

fn check(folders: &[PathBuf], deny_warnings: bool) -> Outcome {
    let loaded = load(folders)?;
    let compiled = compile(&loaded)?;
    let mut warnings = lints(&compiled);
    warnings.retain(|warning| loaded.is_own(warning.span));
    report(&loaded, &warnings, Level::WARNING);
    let own = compiled.program.rules.iter().filter(|rule| loaded.is_own(rule.span));
    let checks = counted(own.map(|rule| rule.checks.len()).sum(), "check");
    files::print_lines([format!(
        "loaded {checks}, with {}{}",
        counted(warnings.len(), "warning"),
        which_rules(folders)
    )])?;
    if deny_warnings && !warnings.is_empty() { Err(Failure::Invalid) } else { Ok(()) }
}

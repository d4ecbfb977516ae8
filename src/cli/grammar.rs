//! `spirule grammar`.

use std::path::{Path, PathBuf};

use spirule::loader::{RuleSources, built_in_inputs};
use spirule::workbench::GrammarDiff;
use spirule_compiler::grammar::{Grammar, GrammarFiles};
use spirule_compiler::source::read_text;

use super::render::counted;
use super::{Failure, Outcome, files, rules};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show what another grammar adds, renames and changes, and the rules that this touches
    Diff {
        /// A SPIRV-Headers checkout, or a folder of *.grammar.json files
        folder: PathBuf,
        /// Load the rule files in this folder
        #[arg(long, value_name = "DIR")]
        rules: Vec<PathBuf>,
    },
    /// Replace the vendored grammar with another; the next build uses it
    Update {
        /// A SPIRV-Headers checkout, or a folder of *.grammar.json files and their LICENSE
        folder: PathBuf,
        /// What to call this revision in the file VERSION
        #[arg(long, value_name = "TEXT")]
        revision: String,
        /// The vendored grammar
        #[arg(long, value_name = "DIR", default_value = "grammar")]
        into: PathBuf,
    },
}

pub fn run(command: Command) -> Outcome {
    match command {
        Command::Diff { folder, rules } => diff(&folder, &rules),
        Command::Update { folder, revision, into } => update(&folder, &revision, &into),
    }
}

fn read(folder: &Path, overlay: &str) -> Result<(GrammarFiles, Grammar), Failure> {
    let files = GrammarFiles::read(folder, overlay).map_err(Failure::CouldNotRun)?;
    let grammar =
        Grammar::load(&files).map_err(|reason| Failure::because(format!("{folder:?}: {}", reason.escape_debug())))?;
    Ok((files, grammar))
}

fn diff(folder: &Path, rule_folders: &[PathBuf]) -> Outcome {
    let (_, new) = read(folder, &built_in_inputs().overlay)?;
    let loaded = RuleSources::with_folders(rule_folders).map_err(Failure::because)?;
    let diff = GrammarDiff::new(loaded.grammar, &new, &loaded.sources, &rules::compile(&loaded)?);
    let mut lines = Vec::new();
    for change in &diff.changes {
        lines.push(format!("{:8}{}", change.verb, change.name));
        let touched = [("rules on it", &change.rules), ("named at", &change.places)];
        let touched = (touched.iter().filter(|(_, all)| !all.is_empty()))
            .map(|(label, all)| format!("{label}: {}", all.iter().cloned().collect::<Vec<_>>().join(", ")));
        lines.extend(change.differences.iter().cloned().chain(touched).map(|detail| format!("{:10}{detail}", "")));
    }
    lines.extend(diff.without_rules.iter().map(|name| format!("no rule {name}")));
    lines.push(format!(
        "{}; {} with no rule",
        counted(diff.changes.len(), "change"),
        counted(diff.without_rules.len(), "new instruction")
    ));
    files::print_lines(lines.iter().map(|line| spirule::escaped(line)))?;
    rules::report(&loaded, &diff.mistakes, annotate_snippets::Level::ERROR);
    if diff.mistakes.is_empty() { Ok(()) } else { Err(Failure::Invalid) }
}

fn update(folder: &Path, revision: &str, into: &Path) -> Outcome {
    let text =
        |path: PathBuf| read_text(&path).map_err(|error| Failure::because(format!("cannot read {path:?}: {error}")));
    // Nothing is written until all is known to load.
    let old = GrammarFiles::read(into, &text(into.join("overlay.ron"))?).map_err(Failure::CouldNotRun)?;
    let ((new, _), licence) = (read(folder, &old.overlay)?, text(folder.join("LICENSE"))?);
    let others = [("overlay.ron", new.overlay.clone()), ("LICENSE", licence), ("VERSION", format!("{revision}\n"))];
    let all = new.json.iter().map(|(name, text)| (name.as_str(), text));
    let all: Vec<(&str, &String)> = all.chain(others.iter().map(|(name, text)| (*name, text))).collect();
    // Nothing is replaced until all is written, so that a full disk cannot mix two revisions.
    let replace = || {
        let staged = tempfile::tempdir_in(into)?;
        all.iter().try_for_each(|(name, text)| std::fs::write(staged.path().join(name), text))?;
        all.iter().try_for_each(|(name, _)| std::fs::rename(staged.path().join(name), into.join(name)))
    };
    replace().map_err(|error| Failure::because(format!("cannot write in {into:?}: {error}")))?;
    for (gone, _) in old.json.iter().filter(|(name, _)| new.json.iter().all(|(kept, _)| kept != name)) {
        std::fs::remove_file(into.join(gone))
            .map_err(|error| Failure::because(format!("cannot remove {gone:?}: {error}")))?;
    }
    files::print_lines([format!("{into:?} now holds {} grammar files; build again to use them", new.json.len())])
}

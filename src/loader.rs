//! Reads and checks rule files at run time, with the same compiler that build.rs uses.

use std::path::PathBuf;

use spirule_compiler::check::{self, Compiled};
use spirule_compiler::grammar::Grammar;
use spirule_compiler::inputs::Inputs;
use spirule_compiler::ir::Span;
use spirule_compiler::source::{Mistake, RuleFile, Sources};
use spirule_compiler::syntax::Parses;

use crate::{Rules, SetupError};

/// A folder that holds a file of this name is a whole rule set, so a file that it lacks has been moved or deleted.
const WHOLE_SET_MARKER: &str = "WHOLE-SET";

/// The grammar and the rule files that this build was compiled from.
pub fn built_in_inputs() -> Inputs {
    Inputs::from_bytes(embedded!("inputs.bin"))
}

/// The built-in rule files, with those of some folders in their place or after them.
pub struct RuleSources {
    /// This build's grammar.
    pub grammar: Grammar,
    /// The facts' declarations, then the rule files.
    pub sources: Sources,
    /// Whether the built-in files are all there unchanged, so that their compiled checkers still apply.
    pub extends_built_in: bool,
    /// Where the files that the folders add start.
    added_from: Option<Span>,
}

impl RuleSources {
    /// Reads the folders in order.
    pub fn with_folders(folders: &[PathBuf]) -> Result<Self, SetupError> {
        let Inputs { grammar, facts, mut rules, .. } = built_in_inputs();
        let (built_in, mut extends_built_in) = (rules.len(), true);
        for folder in folders {
            let files = RuleFile::read_folder(folder)
                .map_err(|error| SetupError(format!("cannot read the rules in {folder:?}: {error}")))?;
            if files.is_empty() {
                return Err(SetupError(format!("{folder:?} holds no .ron files")));
            }
            if folder.join(WHOLE_SET_MARKER).exists() {
                (rules, extends_built_in) = (Vec::new(), false);
            }
            for file in files {
                match rules.iter().position(|earlier| earlier.name == file.name) {
                    Some(replaced) => {
                        extends_built_in &= replaced >= built_in;
                        rules[replaced] = file;
                    }
                    None => rules.push(file),
                }
            }
        }
        let mut sources = Sources::new(facts.iter().chain(&rules));
        sources.parses = Parses::from_bytes(embedded!("parses.bin"));
        let added_from = sources.files().nth(facts.len() + built_in).map(|file| sources.span(file));
        Ok(Self { grammar, sources, extends_built_in, added_from })
    }

    /// Whether a place is the user's to mend. Where folders only add to the built-in rules, only their files are.
    pub fn is_own(&self, span: Span) -> bool {
        !self.extends_built_in || self.added_from.is_none_or(|added| span.0 >= added.0)
    }

    /// Type-checks them.
    pub fn compile(&self) -> Result<Compiled, Vec<Mistake>> {
        check::compile(&self.grammar, &self.sources)
    }

    /// Type-checks them for a validator. The error draws every mistake.
    pub fn rules(&self) -> Result<Rules, SetupError> {
        let compiled = self.compile().map_err(|mistakes| {
            SetupError(format!("the rule files do not load\n\n{}", self.sources.render_errors(&mistakes).trim_end()))
        })?;
        Ok(Rules::new(compiled.program, self.extends_built_in))
    }
}

//! Reads and checks rule files at run time, with the same compiler that build.rs uses.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use spirule_compiler::check::{self, Compiled};
use spirule_compiler::grammar::Grammar;
use spirule_compiler::inputs::Inputs;
use spirule_compiler::ir::Span;
use spirule_compiler::source::{Mistake, RuleFile, Sources};
use spirule_compiler::syntax::Parses;

use crate::{Rules, SetupError};

/// A folder that holds a file of this name is a whole rule set, so a file that it lacks has been moved or deleted.
const WHOLE_SET_MARKER: &str = "WHOLE-SET";

static BUILT_IN: LazyLock<Inputs> = LazyLock::new(built_in_inputs);

/// The grammar and the rule files that this build was compiled from.
pub fn built_in_inputs() -> Inputs {
    Inputs::from_bytes(embedded!("inputs.bin"))
}

/// The built-in rule files, with those of some folders in their place or after them.
pub struct RuleSources {
    /// This build's grammar.
    pub grammar: &'static Grammar,
    /// The facts' declarations, then the rule files.
    pub sources: Sources,
    /// Whether the built-in files are all there unchanged, so that their compiled checkers still apply.
    pub extends_built_in: bool,
}

fn read_folder(folder: &Path) -> Result<Vec<RuleFile>, SetupError> {
    match RuleFile::read_folder(folder) {
        Ok(files) if files.is_empty() => Err(SetupError(format!("{folder:?} holds no .ron files"))),
        read => read.map_err(|error| SetupError(format!("cannot read the rules in {folder:?}: {error}"))),
    }
}

impl RuleSources {
    /// Reads the folders in order.
    pub fn with_folders(folders: &[PathBuf]) -> Result<Self, SetupError> {
        let read: Vec<Vec<RuleFile>> = folders.iter().map(|folder| read_folder(folder)).collect::<Result<_, _>>()?;
        let (facts, mut rules) = (Vec::from_iter(&BUILT_IN.facts), Vec::from_iter(&BUILT_IN.rules));
        let (built_in, mut extends_built_in) = (rules.len(), true);
        for (folder, files) in folders.iter().zip(&read) {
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
        // A file that replaces a built-in one may use the added ones, so those are then of its layer.
        let (rules, additions) = rules.split_at(if extends_built_in { built_in } else { rules.len() });
        let mut sources = Sources::new([&facts, rules, additions]);
        sources.parses = Parses::from_bytes(embedded!("parses.bin"));
        Ok(Self { grammar: &BUILT_IN.grammar, sources, extends_built_in })
    }

    /// Whether a place is the user's to mend. Where folders only add to the built-in rules, only their files are.
    pub fn is_own(&self, span: Span) -> bool {
        !self.extends_built_in || self.sources.layer(self.sources.text(span)) == self.sources.top_layer()
    }

    /// Type-checks them.
    pub fn compile(&self) -> Result<Compiled, Vec<Mistake>> {
        check::compile(self.grammar, &self.sources)
    }

    /// Type-checks them for a validator. The error draws every mistake.
    pub fn rules(&self) -> Result<Rules, SetupError> {
        let extended = || check::extend(self.grammar, &self.sources, Rules::built_in_program(), &BUILT_IN.directory);
        if let Some(program) = self.extends_built_in.then(extended).flatten() {
            return Ok(Rules::new(program, true));
        }
        let compiled = self.compile().map_err(|mistakes| {
            SetupError(format!("the rule files do not load\n\n{}", self.sources.render_errors(&mistakes).trim_end()))
        })?;
        Ok(Rules::new(compiled.program, self.extends_built_in))
    }
}

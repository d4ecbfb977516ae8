//! The rules in force: the built-in ones, and any loaded from folders.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use hashbrown::HashMap;
use spirule_compiler::ir::{Program, Subject};

use super::{Batch, compiled};
use crate::SetupError;

static BUILT_IN: LazyLock<Program> = LazyLock::new(Rules::built_in_program);

/// A checked set of rules, cheap to clone. The default is the built-in set.
#[derive(Clone, Default)]
pub struct Rules(Option<Arc<Loaded>>);

struct Loaded {
    program: Program,
    /// The first this many rules are the built-in ones, unchanged, and run as compiled checkers.
    compiled: usize,
    /// The other rules, by what they run on.
    interpreted: HashMap<Batch, Vec<u32>>,
    on_any_decoration: Vec<u32>,
}

impl Rules {
    /// The built-in rules with these folders' files. A file with the path of an earlier one replaces it.
    pub fn load(folders: &[PathBuf]) -> Result<Self, SetupError> {
        if folders.is_empty() {
            return Ok(Self::default());
        }
        #[cfg(feature = "load-rules")]
        return crate::loader::RuleSources::with_folders(folders)?.rules();
        #[cfg(not(feature = "load-rules"))]
        Err(SetupError("loading rule folders needs the feature `load-rules`".to_owned()))
    }

    pub(crate) fn built_in_program() -> Program {
        Program::from_bytes(embedded!("program.bin"))
    }

    /// Runs `program` in the interpreter, apart from the built-in rules if it `extends` them.
    #[cfg_attr(not(feature = "load-rules"), expect(dead_code))]
    pub(crate) fn new(program: Program, extends: bool) -> Self {
        let compiled = if extends { compiled::RULES } else { 0 };
        let (mut interpreted, mut on_any_decoration) = (HashMap::<Batch, Vec<u32>>::new(), Vec::new());
        for (number, rule) in (0..).zip(&program.rules).skip(compiled) {
            let mut add = |batch: Batch| interpreted.entry(batch).or_default().push(number);
            match &rule.subject {
                Subject::Module => add(Batch::Module),
                Subject::Instructions(set) => {
                    program.op_sets.get(*set).iter().for_each(|op| add(Batch::Instructions(op as u16)))
                }
                Subject::Decorations(kinds) if kinds.is_empty() => on_any_decoration.push(number),
                Subject::Decorations(kinds) => kinds.iter().for_each(|&kind| add(Batch::Decorations(kind))),
            }
        }
        Self(Some(Arc::new(Loaded { program, compiled, interpreted, on_any_decoration })))
    }

    /// The rules as the compiler left them, for tools that list and explain them.
    pub fn program(&self) -> &Program {
        self.0.as_ref().map_or_else(|| &*BUILT_IN, |loaded| &loaded.program)
    }

    pub(super) fn compiled(&self) -> usize {
        self.0.as_ref().map_or(compiled::RULES, |loaded| loaded.compiled)
    }

    pub(crate) fn has_interpreted(&self) -> bool {
        self.0.is_some()
    }

    pub(super) fn interpreted(&self, batch: Batch) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(move |loaded| {
            let general = if let Batch::Decorations(_) = batch { &loaded.on_any_decoration[..] } else { &[] };
            general.iter().chain(loaded.interpreted.get(&batch).into_iter().flatten()).copied()
        })
    }
}

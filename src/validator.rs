//! The library's front door.

use std::cell::Cell;
use std::fmt;

use bumpalo::Bump;

use crate::analysis::SourceLines;
use crate::binary::{Buffers, Id, Module};
use crate::engine::{self, MAX_DIAGNOSTICS, Rules, Selection, Wording};
use crate::facts::Facts;
use crate::text::{Assembly, instruction_text};
use crate::{Diagnostic, Input, Options, Report, ShaderLine, Trace};

/// A thread keeps its buffers for the next module, unless this one had more words than this.
const MAX_WORDS_KEPT: usize = 1 << 20;

thread_local! {
    static SCRATCH: Cell<Option<(Box<Buffers>, Bump)>> = const { Cell::new(None) };
}

/// Why a validator could not be made: an unknown rule name, or a mistake in a rule folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SetupError(pub(crate) String);

impl fmt::Display for SetupError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for SetupError {}

/// Validates any number of modules, from any number of threads.
pub struct Validator {
    options: Options,
    rules: Rules,
    selection: Selection,
}

impl Validator {
    /// Checks the options, and loads their rule folders.
    pub fn new(options: Options) -> Result<Self, SetupError> {
        Self::with_rules(Rules::load(&options.rules)?, options)
    }

    /// Uses rules that are loaded already, in place of `options.rules`.
    pub fn with_rules(rules: Rules, options: Options) -> Result<Self, SetupError> {
        Ok(Self { selection: Selection::new(&options, &rules)?, options, rules })
    }

    /// What it was made with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The rules that it runs.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// Reports every independent error and warning in a binary of either byte order.
    pub fn validate(&self, words: &[u32]) -> Report {
        self.report(words, None)
    }

    /// Like [`Validator::validate`], but messages about assembly use its own names.
    pub fn validate_input(&self, input: &Input) -> Report {
        self.report(input.words(), input.source().map(|(_, assembly)| assembly))
    }

    /// Validates the bytes of a binary, at any alignment. Text is an error here, since no driver would take it.
    pub fn validate_bytes(&self, bytes: &[u8]) -> Report {
        match Input::from_binary(bytes) {
            Ok(input) => self.validate(input.words()),
            Err(error) => {
                Report { diagnostics: vec![Diagnostic::error(Diagnostic::INPUT, error.message)], truncated: false }
            }
        }
    }

    /// Validates the words that `module` assembles to. It must have a header.
    #[cfg(feature = "rspirv")]
    pub fn validate_rspirv(&self, module: &rspirv::dr::Module) -> Report {
        self.validate(&rspirv::binary::Assemble::assemble(module))
    }

    /// Like [`Validator::validate`], but messages call ids by their numbers.
    pub fn validate_with_raw_ids(&self, words: &[u32]) -> Report {
        with_module(words, |module, arena| self.illustrated(module, arena, &Wording::without_names(module)))
    }

    /// The verdict alone, which is quicker for an invalid module.
    pub fn is_valid(&self, words: &[u32]) -> bool {
        with_module(words, |module, arena| {
            module.errors().is_empty() && self.run(module, arena, &Wording::without_names(module), 1).is_valid()
        })
    }

    /// Shows the work of the rule with this id on each of its subjects, in order, for as long as `visit` says `true`.
    pub fn trace(&self, input: &Input, id: &str, visit: impl FnMut(Trace) -> bool) {
        with_module(input.words(), |module, arena| {
            let facts = Facts::new(module, &self.options, true, arena);
            let wording = Wording::new(module, input.source().map(|(_, assembly)| assembly));
            engine::trace(&facts, self.rules.program(), &self.selection, &wording, id, visit);
        });
    }

    fn report(&self, words: &[u32], assembly: Option<&Assembly>) -> Report {
        with_module(words, |module, arena| self.illustrated(module, arena, &Wording::new(module, assembly)))
    }

    fn illustrated(&self, module: &Module, arena: &Bump, wording: &Wording) -> Report {
        let mut report = self.run(module, arena, wording, MAX_DIAGNOSTICS);
        if !report.diagnostics.is_empty() {
            let lines = SourceLines::new(module);
            report.diagnostics.iter_mut().for_each(|diagnostic| illustrate(diagnostic, module, wording, &lines));
        }
        report
    }

    fn run(&self, module: &Module, arena: &Bump, wording: &Wording, max_errors: usize) -> Report {
        let undecodable = module.errors().iter().take(max_errors).map(|error| Diagnostic {
            instructions: error.instruction.filter(|&number| number < module.count).into_iter().collect(),
            ..Diagnostic::error(Diagnostic::ENCODING, error.to_string())
        });
        let mut report = Report { diagnostics: undecodable.collect(), truncated: module.errors().len() > max_errors };
        if !report.truncated && !module.errors().iter().any(|error| error.cause.is_fatal()) {
            let facts = Facts::new(module, &self.options, self.selection.runs_strict(), arena);
            let (diagnostics, truncated) = engine::run(&facts, &self.rules, &self.selection, wording, max_errors);
            report.diagnostics.extend(diagnostics);
            report.diagnostics.sort_by_key(|diagnostic| diagnostic.instructions.first().copied());
            report.truncated = truncated;
        }
        report
    }
}

fn with_module<T>(words: &[u32], work: impl FnOnce(&Module, &Bump) -> T) -> T {
    let (buffers, mut arena) = SCRATCH.try_with(Cell::take).ok().flatten().unwrap_or_default();
    let module = Module::decode_into(words, buffers);
    let result = work(&module, &arena);
    if words.len() <= MAX_WORDS_KEPT {
        arena.reset();
        // The thread may be ending, and then there is no next module.
        let _ = SCRATCH.try_with(|scratch| scratch.set(Some((module.index, arena))));
    }
    result
}

/// Adds the text of the instructions, and the shader's own line.
fn illustrate(diagnostic: &mut Diagnostic, module: &Module, wording: &Wording, lines: &SourceLines) {
    let mut ids = diagnostic.instructions.iter().map(|&number| Id::from_number(number));
    diagnostic.excerpts = ids.clone().map(|id| instruction_text(module.view(id), wording.names())).collect();
    diagnostic.shader_line = ids.next().and_then(|culprit| lines.locate(module, culprit)).map(ShaderLine::from);
}

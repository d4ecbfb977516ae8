//! Decides which modules are valid enough to be tested.

use hashbrown::HashMap;

use crate::binary::{self, Id};
use crate::grammar::Op;
use crate::{Diagnostic, Severity, Validator};

/// Lets through modules with no error beyond those of the best one so far.
pub(super) struct Gate<'v> {
    validator: &'v Validator,
    /// Errors by rule and by the culprit's operation, which survive edits as positions and ids do not.
    tolerated: HashMap<(String, Option<Op>), usize>,
    /// Lets everything through.
    pub open: bool,
}

pub(super) fn errors(validator: &Validator, words: &[u32]) -> Vec<Diagnostic> {
    let mut diagnostics = validator.validate(words).diagnostics;
    diagnostics.retain(|diagnostic| diagnostic.severity == Severity::Error);
    diagnostics
}

impl<'v> Gate<'v> {
    pub fn new(validator: &'v Validator, words: &[u32], errors: &[Diagnostic]) -> Self {
        Self { validator, tolerated: tally(words, errors), open: false }
    }

    pub fn admits(&self, words: &[u32]) -> bool {
        match self.tolerated.is_empty() {
            _ if self.open => true,
            true => self.validator.is_valid(words),
            false => self.new_errors(words).is_empty(),
        }
    }

    /// The errors of each kind that the module has more of than is tolerated.
    pub fn new_errors(&self, words: &[u32]) -> Vec<Diagnostic> {
        let mut errors = errors(self.validator, words);
        let mut excess = tally(words, &errors);
        excess.retain(|kind, count| self.tolerated.get(kind).is_none_or(|tolerated| *count > *tolerated));
        errors.retain(|error| excess.keys().any(|(rule, _)| *rule == error.rule));
        errors
    }

    /// An error that the new best module has lost must not come back.
    pub fn tighten(&mut self, words: &[u32]) {
        if !self.open && !self.tolerated.is_empty() {
            self.tolerated = tally(words, &errors(self.validator, words));
        }
    }
}

fn tally(words: &[u32], errors: &[Diagnostic]) -> HashMap<(String, Option<Op>), usize> {
    let mut counts = HashMap::new();
    let module = binary::Module::decode(words);
    for error in errors {
        let culprit = error.instructions.first().and_then(|&number| module.instruction(Id::from_number(number)));
        *counts.entry((error.rule.clone(), culprit.map(|culprit| culprit.op()))).or_default() += 1;
    }
    counts
}

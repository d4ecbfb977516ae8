//! Shows why a rule did or did not fail.

use spirule_compiler::ir::{Program, Span, Subject};

use super::{Batch, Interpreter, Memo, Selection, Wording, for_each_batch};
use crate::binary::Id;
use crate::facts::{Facts, Handle};
use crate::text::instruction_text;

/// One run of a rule.
pub struct Trace {
    /// The subject's instruction number and text, unless it is the module.
    pub subject: Option<(usize, String)>,
    /// Whether every check held, or none applied.
    pub passed: bool,
    /// Each expression that was computed, parts before the whole, and its value.
    pub steps: Vec<(Span, String)>,
}

pub(crate) fn trace<'f>(
    f: &'f Facts<'f>,
    program: &'f Program,
    selection: &'f Selection,
    wording: &'f Wording<'f>,
    id: &str,
    mut visit: impl FnMut(Trace) -> bool,
) {
    let mut runs = Vec::new();
    for (number, rule) in (0..).zip(&program.rules).filter(|(_, rule)| rule.id == id) {
        for_each_batch(f, |batch, subjects| {
            let instruction = |subject: u32| match (&rule.subject, batch) {
                (Subject::Module, Batch::Module) => Some(Id::ABSENT),
                (Subject::Instructions(set), Batch::Instructions(op)) => {
                    program.op_sets.holds(*set, op.into()).then_some(Id(subject))
                }
                (Subject::Decorations(kinds), Batch::Decorations(kind)) => {
                    (kinds.is_empty() || kinds.contains(&kind)).then(|| f.decoration_applier(Handle(subject)))
                }
                _ => None,
            };
            runs.extend(subjects.iter().filter_map(|&subject| Some((instruction(subject)?, number, subject))));
        });
    }
    runs.sort_unstable();
    let memo = Memo::new(f);
    let mut interpreter = Interpreter::new(f, program, &memo, selection, wording);
    runs.into_iter().all(|(instruction, rule, subject)| {
        let (passed, steps) = interpreter.trace(rule, subject);
        let shown = f.module.instruction(instruction).map(|shown| instruction_text(shown, wording.names()));
        visit(Trace { subject: shown.map(|text| (instruction.number(), text)), passed, steps })
    });
}

//! Runs rules over facts.
//!
//! Checkers, compiled or interpreted, list the subjects on which a rule fails. The interpreter then runs those rules
//! again to find each failing check. [`cascade`] drops those that only follow from others, and the rest are worded.

mod allowance;
mod cascade;
mod compiled;
mod evaluate;
mod findings;
mod interpret;
mod loops;
mod memo;
mod rules;
mod selection;
mod trace;
mod value;
mod wording;

use spirule_compiler::ir::Subject;

pub use rules::Rules;
pub(crate) use selection::Selection;
pub use trace::Trace;
pub(crate) use trace::trace;
pub(crate) use wording::Wording;
pub use wording::escaped;

use crate::Diagnostic;
use crate::facts::{Facts, Handle, View};
use findings::Finding;
use interpret::Interpreter;
use memo::Memo;

/// Subjects of one opcode are checked this many at a time, so that they stay in the cache from rule to rule.
const BATCH: usize = 512;

/// No more than this many diagnostics are worded for one module.
pub const MAX_DIAGNOSTICS: usize = 1000;

/// Pairs of a rule's number and a subject on which it fails.
#[derive(Default)]
struct Failures(Vec<(u32, u32)>);

impl Failures {
    #[cold]
    #[inline(never)]
    fn note(&mut self, rule: u32, subject: u32) {
        self.0.push((rule, subject));
    }
}

/// What the subjects of a batch have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Batch {
    Module,
    Instructions(u16),
    Decorations(u32),
}

#[inline(always)]
fn for_each_batch(f: &Facts, mut check: impl FnMut(Batch, &[u32])) {
    for &op in &f.module.index.ops {
        f.module.alike(op).chunks(BATCH).for_each(|batch| check(Batch::Instructions(op.0), batch));
    }
    f.decorations_by_kind().for_each(|(kind, batch)| check(Batch::Decorations(kind), batch));
    check(Batch::Module, &[0]);
}

/// The diagnostics, and whether there would be more without the limit.
pub(crate) fn run<'f>(
    f: &'f Facts<'f>,
    rules: &'f Rules,
    selection: &'f Selection,
    wording: &'f Wording<'f>,
    max_errors: usize,
) -> (Vec<Diagnostic>, bool) {
    let mut failures = Failures::default();
    if rules.compiled() > 0 {
        let (view, memo) = (View::of(f), Memo::new(f));
        for_each_batch(
            f,
            #[inline(always)]
            |batch, subjects| compiled::check(&view, &memo, batch, subjects, &mut failures),
        );
        if memo.is_abandoned() {
            return (vec![allowance::runaway("a built-in rule")], false);
        }
    }
    if failures.0.is_empty() && !rules.has_interpreted() {
        return (Vec::new(), false);
    }
    let program = rules.program();
    let memo = Memo::new(f);
    let mut interpreter = Interpreter::new(f, program, &memo, selection, wording);
    let mut last_run = 0;
    let mut may_run = |rule: u32| {
        last_run = if memo.is_abandoned() { last_run } else { rule };
        !memo.is_abandoned()
    };
    if rules.has_interpreted() {
        interpreter.with_stack_for(true, |interpreter| {
            for_each_batch(f, |batch, subjects| {
                let runnable = rules.interpreted(batch).filter(|&rule| may_run(rule));
                runnable.for_each(|rule| interpreter.check(rule, subjects, &mut failures));
            });
        });
    }
    // If the limit cuts the list short, it keeps the earliest.
    failures.0.sort_by_cached_key(|&(rule, subject)| match program.rules[rule as usize].subject {
        Subject::Decorations(_) => (f.decoration_applier(Handle(subject)).0, rule),
        _ => (subject, rule),
    });
    let (mut worded, finished) = interpreter.with_stack_for(rules.has_interpreted(), |interpreter| {
        let mut replay =
            |&(rule, subject): &_| may_run(rule) && interpreter.replay(rule, subject, max_errors).is_continue();
        let finished = failures.0.iter().all(&mut replay);
        let standing = cascade::independent(f.module, std::mem::take(&mut interpreter.findings));
        let standing = standing.into_iter().filter(|finding| may_run(finding.origin.rule as u32));
        (standing.map(|finding| (finding.culprit, interpreter.word(finding))).collect::<Vec<_>>(), finished)
    });
    if memo.is_abandoned() {
        let culprit = format!("the rule {}", program.rules[last_run as usize].id);
        return (vec![allowance::runaway(&culprit)], false);
    }
    if worded.len() > 1 {
        let mut said = hashbrown::HashSet::new();
        worded.retain(|(culprit, diagnostic)| said.insert((*culprit, diagnostic.message.clone())));
    }
    (worded.into_iter().map(|(_, diagnostic)| diagnostic).collect(), !finished)
}

//! Ends a rule that would never finish.
//!
//! Loops over a module's lists always end. Ranges, folds, closures and recursion need not, so their steps are counted.

use super::Interpreter;
use crate::Diagnostic;
use crate::facts::Facts;

const STEPS: usize = 1 << 20;
const STEPS_PER_WORD: usize = 32;
const BYTES: usize = 64 << 20;
const BYTES_PER_WORD: usize = 256;
const NESTED_CALLS: usize = 200_000;

/// Enough for the deepest expression that loads.
const STACK_RESERVE: usize = 1 << 20;
const STACK_PIECE: usize = 8 << 20;

/// What the interpreter may still spend on this module.
pub(super) struct Allowance {
    steps: usize,
    /// The size that the arena may reach.
    bytes: usize,
    calls: usize,
    /// The address below which the stack may be short, or 0 for built-in rules, which are shallow enough.
    stack_floor: usize,
}

impl Allowance {
    pub fn new(facts: &Facts) -> Self {
        let scaled =
            |base: usize, per_word: usize| facts.module.words().len().saturating_mul(per_word).saturating_add(base);
        Self {
            steps: scaled(STEPS, STEPS_PER_WORD),
            bytes: scaled(BYTES + facts.arena.allocated_bytes(), BYTES_PER_WORD),
            calls: NESTED_CALLS,
            stack_floor: 0,
        }
    }
}

impl Interpreter<'_, '_> {
    /// Whether one more step is allowed. After a refusal no result means anything.
    #[inline]
    pub(super) fn step(&mut self) -> bool {
        let Allowance { steps, bytes, calls, .. } = &mut self.allowance;
        *steps = steps.saturating_sub(1);
        if *steps == 0 || *calls == 0 || self.facts.arena.allocated_bytes() > *bytes {
            self.memo.abandon();
        }
        !self.memo.is_abandoned()
    }

    /// Runs the body of a definition.
    #[inline(always)]
    pub(super) fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let calls = self.allowance.calls;
        self.allowance.calls = calls.saturating_sub(1);
        let has_room = std::ptr::from_ref(&calls).addr() > self.allowance.stack_floor;
        let result = if has_room { work(self) } else { self.with_stack_for(true, work) };
        self.allowance.calls = calls;
        result
    }

    /// Runs rules that may have been `loaded`, and so be of any depth.
    #[inline(never)]
    pub(super) fn with_stack_for<T>(&mut self, loaded: bool, work: impl FnOnce(&mut Self) -> T) -> T {
        if !loaded {
            return work(self);
        }
        stacker::maybe_grow(STACK_RESERVE, STACK_PIECE, || {
            let left = stacker::remaining_stack().unwrap_or(0);
            let floor = std::ptr::from_ref(&left).addr().saturating_sub(left).saturating_add(STACK_RESERVE);
            let outer = std::mem::replace(&mut self.allowance.stack_floor, floor);
            let result = work(self);
            self.allowance.stack_floor = outer;
            result
        })
    }
}

/// Stands in for every other finding. `culprit` is "the rule x.y", or as near as is known.
pub(super) fn runaway(culprit: &str) -> Diagnostic {
    Diagnostic {
        help: Some("look for a recursive definition, a range, a `fold` or a `closure` that has no end".to_owned()),
        ..Diagnostic::error(
            Diagnostic::RUNAWAY,
            format!("{culprit} passed the limit on steps, depth or memory, so the module was not checked"),
        )
    }
}

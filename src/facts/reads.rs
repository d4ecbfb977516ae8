//! The facts of facts/instructions.ron that only read the decoder's arrays, which are most of what rules ask.

use std::ops::Deref;

use spirule_compiler::ir::LEAST;

use super::{ABSENT, Facts, List, int};
use crate::binary::{Id, Module, Record, Traits};

/// A module's own arrays, one step nearer.
#[derive(Clone, Copy)]
pub(crate) struct Arrays<'m> {
    pub(super) records: &'m [Record],
    operand_traits: &'m [u8],
    pub(super) words: &'m [u32],
    pub(super) resolved: &'m [u32],
    count: usize,
}

impl<'m> Arrays<'m> {
    pub(super) fn of(Module { index, words, count, .. }: &'m Module) -> Self {
        let (records, operand_traits, resolved) = (&index.records, &index.operand_traits, &index.resolved);
        Self { records, operand_traits, words, resolved, count: *count }
    }
}

/// The facts as compiled checkers see them. [`Facts`] has cells, so the compiler assumes that any call may change its
/// arrays, and reads them again. This has none.
#[derive(Clone, Copy)]
pub(crate) struct View<'m> {
    arrays: Arrays<'m>,
    pub facts: &'m Facts<'m>,
}

impl<'m> View<'m> {
    pub fn of(facts: &'m Facts<'m>) -> Self {
        Self { arrays: facts.arrays, facts }
    }

    /// Runs `work` in a function of its own, in which the compiler also knows that the arrays' contents never change.
    /// It knows that only of a function's own arguments.
    #[inline(always)]
    pub fn with_fixed_contents<T>(&self, work: impl FnOnce(&Self) -> T) -> T {
        #[inline(never)]
        fn run<'m, T>(
            view: &View<'m>,
            records: &'m [Record],
            words: &'m [u32],
            resolved: &'m [u32],
            work: impl FnOnce(&View<'m>) -> T,
        ) -> T {
            work(&View { arrays: Arrays { records, words, resolved, ..view.arrays }, ..*view })
        }
        run(self, self.arrays.records, self.arrays.words, self.arrays.resolved, work)
    }
}

impl<'m> Deref for View<'m> {
    type Target = &'m Facts<'m>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.facts
    }
}

impl<'m> Reads<'m> for View<'m> {
    #[inline(always)]
    fn arrays(&self) -> &Arrays<'m> {
        &self.arrays
    }
}

impl<'m> Reads<'m> for Facts<'m> {
    #[inline(always)]
    fn arrays(&self) -> &Arrays<'m> {
        &self.arrays
    }
}

/// A position that rules computed. An absent or negative one is past every end.
#[inline(always)]
pub(super) fn offset(at: i64) -> usize {
    usize::try_from(at).unwrap_or(usize::MAX)
}

/// Moves the code that runs when `holds` out of the way.
#[inline(always)]
fn seldom(holds: bool) -> bool {
    if holds {
        std::hint::cold_path();
    }
    holds
}

pub(crate) trait Reads<'m> {
    fn arrays(&self) -> &Arrays<'m>;

    #[inline(always)]
    #[expect(
        unsafe_code,
        reason = "with the two below, at least 11% fewer instructions and 4% less time on large shaders"
    )]
    fn record(&self, x: Id) -> &'m Record {
        debug_assert!((x.0 as usize) < self.arrays().records.len());
        // SAFETY: every `Id` that a rule holds is 0 or came from this module's index. The type checker lets no number
        // become one.
        unsafe { self.arrays().records.get_unchecked(x.0 as usize) }
    }

    #[inline(always)]
    #[expect(unsafe_code, reason = "as above")]
    fn operand_traits(&self, x: Id) -> u8 {
        // SAFETY: as above, and there is a byte for each record.
        unsafe { *self.arrays().operand_traits.get_unchecked(x.0 as usize) }
    }

    /// The part of `beside`, which is as long as the module, that an instruction's operands take.
    #[inline(always)]
    #[expect(unsafe_code, reason = "as above")]
    fn operands(&self, beside: &'m [u32], x: Id) -> &'m [u32] {
        let range = self.record(x).operand_range();
        debug_assert!(range.end <= beside.len());
        // SAFETY: the decoder records only instructions that lie within the words, and `resolved` is as long as those.
        unsafe { beside.get_unchecked(range) }
    }

    #[inline(always)]
    fn op(&self, x: Id) -> u16 {
        self.record(x).op.0
    }

    #[inline(always)]
    fn opcode(&self, x: Id) -> i64 {
        if x.is_present() { self.op(x).into() } else { ABSENT }
    }

    #[inline(always)]
    fn result_type(&self, x: Id) -> Id {
        self.record(x).result_type
    }

    #[inline]
    fn is_instruction(&self, x: Id) -> bool {
        x.number() < self.arrays().count
    }

    #[inline]
    fn previous(&self, x: Id) -> Id {
        if self.is_instruction(x) { Id(x.0 - 1) } else { Id::ABSENT }
    }

    #[inline]
    fn next(&self, x: Id) -> Id {
        if x.is_present() && self.is_instruction(Id(x.0 + 1)) { Id(x.0 + 1) } else { Id::ABSENT }
    }

    #[inline(always)]
    fn takes_only_values(&self, x: Id) -> bool {
        self.operand_traits(x) & Traits::NOT_A_VALUE == 0
    }

    #[inline(always)]
    fn may_take_pointer(&self, x: Id) -> bool {
        self.operand_traits(x) & Traits::POINTER != 0
    }

    #[inline(always)]
    fn may_take_far_operand(&self, x: Id) -> bool {
        seldom(self.operand_traits(x) & Traits::FAR != 0)
    }

    #[inline(always)]
    fn takes_function(&self, x: Id) -> bool {
        seldom(self.operand_traits(x) & Traits::FUNCTION != 0)
    }

    #[inline(always)]
    fn takes_sampled_image(&self, x: Id) -> bool {
        self.operand_traits(x) & Traits::SAMPLED_IMAGE != 0
    }

    #[inline(always)]
    fn block(&self, x: Id) -> Id {
        self.record(x).block
    }

    #[inline(always)]
    fn function(&self, x: Id) -> Id {
        self.record(x).function
    }

    #[inline(always)]
    fn rest(&self, beside: &'m [u32], x: Id, at: usize) -> &'m [u32] {
        self.operands(beside, x).get(at..).unwrap_or_default()
    }

    #[inline(always)]
    fn one(&self, beside: &'m [u32], x: Id, at: i64) -> Option<u32> {
        self.operands(beside, x).get(offset(at)).copied()
    }

    #[inline(always)]
    fn words(&self, x: Id) -> List<'m> {
        List::of(self.rest(self.arrays().words, x, 0))
    }

    #[inline(always)]
    fn operand_ids(&self, x: Id) -> List<'m> {
        List::of(self.rest(self.arrays().resolved, x, 0))
    }

    #[inline(always)]
    fn id_at(&self, x: Id, at: i64) -> Id {
        Id(self.one(self.arrays().resolved, x, at).unwrap_or(0))
    }

    #[inline(always)]
    fn word_at(&self, x: Id, at: i64) -> i64 {
        int(self.one(self.arrays().words, x, at))
    }

    #[inline(always)]
    fn mask_at(&self, x: Id, at: i64) -> i64 {
        self.one(self.arrays().words, x, at).unwrap_or(0).into()
    }

    #[inline]
    fn number_at(&self, x: Id, at: i64) -> i64 {
        match *self.rest(self.arrays().words, x, offset(at)) {
            [] => ABSENT,
            [low] => low.into(),
            [low, high, ..] => (i64::from(high) << 32 | i64::from(low)).max(LEAST),
        }
    }

    #[inline(always)]
    fn ids_from(&self, x: Id, at: i64, stride: i64) -> List<'m> {
        List::strided(self.rest(self.arrays().resolved, x, offset(at)), stride as usize, false)
    }

    #[inline(always)]
    fn words_from(&self, x: Id, at: i64, stride: i64) -> List<'m> {
        List::strided(self.rest(self.arrays().words, x, offset(at)), stride as usize, false)
    }
}

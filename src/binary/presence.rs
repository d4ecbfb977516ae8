//! Which operations and enumerants a module has. Compiled checkers skip what can only fail on others.

use super::Bits;
use crate::grammar::{Enumerant, Op};

/// A bit for each operation, then one for each enumerant.
#[derive(Clone, Copy)]
pub(crate) struct Presence([u64; (Op::COUNT + Enumerant::COUNT).div_ceil(64)]);

impl Default for Presence {
    fn default() -> Self {
        Self([0; _])
    }
}

impl Presence {
    pub const EVERYTHING: Self = Self([u64::MAX; _]);

    #[inline(always)]
    pub(super) fn add_op(&mut self, op: Op) {
        self.add(op.0.into());
    }

    #[inline(always)]
    pub(super) fn add_enumerant(&mut self, enumerant: Enumerant) {
        self.add(Op::COUNT + usize::from(enumerant.0));
    }

    #[inline(always)]
    fn add(&mut self, bit: usize) {
        self.0[bit / 64] |= 1 << (bit % 64);
    }

    /// The operations, in ascending order. It must hold no enumerant yet.
    #[inline(always)]
    pub(super) fn for_each_op(&self, mut visit: impl FnMut(Op)) {
        let words = &self.0[..Op::COUNT.div_ceil(64)];
        let occupied = words.iter().rfold(0, |occupied, &word| occupied << 1 | u64::from(word != 0));
        Bits(occupied).for_each(|at| Bits(words[at]).for_each(|bit| visit(Op((at * 64 + bit) as u16))));
    }

    #[inline(always)]
    pub fn any_of(&self, word: usize, mask: u64) -> bool {
        self.0[word] & mask != 0
    }
}

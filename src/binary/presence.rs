//! Which operations and enumerants a module has. Compiled checkers skip what can only fail on others.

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

    #[inline(always)]
    pub fn any_of(&self, word: usize, mask: u64) -> bool {
        self.0[word] & mask != 0
    }
}

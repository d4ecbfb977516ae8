//! Which operations and enumerants a module has. Compiled checkers skip what can only fail on others.

use crate::binary::{Id, Module};
use crate::grammar::{Enumerant, Op};

/// A bit for each operation, then one for each enumerant.
pub(super) struct Presence([u64; (Op::COUNT + Enumerant::COUNT).div_ceil(64)]);

impl Presence {
    #[inline]
    pub fn of(module: &Module) -> Self {
        // The decoder does not note what follows an error, but rules can still read it.
        let mut bits = [if module.errors().is_empty() { 0 } else { u64::MAX }; _];
        let mut set = |bit: usize| bits[bit / 64] |= 1 << (bit % 64);
        module.index.first_of_each_op.iter().for_each(|&first| set(module.record(Id(first)).op.0.into()));
        module.index.enumerants.all.iter().for_each(|enumerant| set(Op::COUNT + usize::from(enumerant.0)));
        Self(bits)
    }

    #[inline(always)]
    pub fn any_of(&self, word: usize, mask: u64) -> bool {
        self.0[word] & mask != 0
    }
}

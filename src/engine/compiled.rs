//! The checkers that build.rs compiled from rules/.

use super::{Batch, Failures, Memo};
use crate::facts::{Facts, Scalar};

pub(super) use generated::{CACHES, RULES};

#[allow(warnings, clippy::all, reason = "generated")]
mod generated {
    use std::cell::Cell;

    use spirule_compiler::ir::{Arithmetic, Comparison};

    use super::super::evaluate::{least, range};
    use super::{Failures, Memo, has_bit, present};
    use crate::binary::Id;
    use crate::facts::{Facts, Handle, Keyed, List, Scalar};

    include!(concat!(env!("OUT_DIR"), "/checkers.rs"));
}

pub(super) fn check<'f>(f: &'f Facts<'f>, memo: &Memo<'f>, batch: Batch, subjects: &[u32], failed: &mut Failures) {
    match batch {
        Batch::Module => generated::check_module(f, memo, subjects, failed),
        Batch::Instructions(op) => generated::check_instructions(f, memo, subjects, failed, op),
        Batch::Decorations(kind) => generated::check_decorations(f, memo, subjects, failed, kind),
    }
}

#[inline(always)]
fn has_bit<const N: usize>(bits: &[u64; N], op: u16) -> bool {
    bits.get(usize::from(op / 64)).is_some_and(|word| word >> (op % 64) & 1 != 0)
}

/// Goes through a written list without building it.
#[inline(always)]
fn present<T: Scalar, const N: usize>(elements: [T; N]) -> impl Iterator<Item = (i64, T)> {
    (0..).zip(elements).filter(|(_, element)| element.is_there())
}

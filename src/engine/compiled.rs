//! The checkers that build.rs compiled from rules/.

use super::{Batch, Failures, Memo};
use crate::facts::View;

pub(super) use generated::{ARGUMENT_CACHES, MODULE_CACHES, RULES, TYPE_CACHES};

#[allow(warnings, clippy::all, reason = "generated")]
mod generated {
    use std::cell::Cell;
    use std::hint::cold_path;

    use spirule_compiler::ir::{Arithmetic, Comparison};

    use super::super::loops::{least, range};
    use super::{Failures, Memo, is_in_set};
    use crate::binary::Id;
    use crate::facts::{Handle, Keyed, List, Reads, Scalar, View};

    include!(concat!(env!("OUT_DIR"), "/checkers.rs"));
}

#[inline(always)]
pub(super) fn check<'f>(f: &View<'f>, memo: &Memo<'f>, batch: Batch, subjects: &[u32], failed: &mut Failures) {
    match batch {
        Batch::Module => generated::check_module(f, memo, subjects, failed),
        Batch::Instructions(op) if generated::passes_screen(f, memo, subjects, op) => {}
        Batch::Instructions(op) => generated::check_instructions(f, memo, subjects, failed, op),
        Batch::Decorations(kind) => generated::check_decorations(f, memo, subjects, failed, kind),
    }
}

#[inline(always)]
fn is_in_set(op: u16, set: usize) -> bool {
    // An absent opcode becomes 0, and a row's length is a power of two so that this needs no test.
    let row = &generated::OP_SETS[set / 8];
    row[usize::from(op) % row.len()] & 1 << (set % 8) != 0
}

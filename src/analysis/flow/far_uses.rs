//! The operands that refer to something defined in another block.

use super::{Block, Cfg};
use crate::analysis::lists::Lists;
use crate::binary::{Id, Module, Reference};
use crate::grammar::Op;

/// For each block, its operands whose definition is a function, or is part of a function and outside the block. Its
/// own function's labels, parameters and first block are left out, since those are in reach of every block. A use is
/// its place among the module's references, from 1, and 0 is none.
pub struct FarUses {
    by_block: Lists,
}

impl FarUses {
    /// Finds them in one pass over the references.
    pub fn new(module: &Module, cfg: &Cfg) -> Self {
        let references = &module.index.references;
        let first_function = module.alike(Op::Function).first().copied().unwrap_or_default();
        let mut by_block = Lists::with_capacity(cfg.all().len() + 1, 0);
        by_block.close();
        let (mut at, mut function, mut in_reach) = (0, Id::ABSENT, 0);
        let mut sifted = vec![0; 64];
        for block in cfg.all() {
            let (label, last) = (cfg.label(block).0, cfg.last(block).0);
            if std::mem::replace(&mut function, module.record(Id(label)).function) != function {
                in_reach = if function.is_present() { last - function.0 } else { 0 };
                at += references[at..].partition_point(|each| each.user.0 < label);
            }
            // No branch could predict which references lead elsewhere, so they are first sifted without one.
            let mut count = 0;
            for &Reference { user, definition: Id(used) } in &references[at..] {
                if user.0 > last {
                    break;
                }
                at += 1;
                if count == sifted.len() {
                    sifted.resize(2 * count, 0);
                }
                sifted[count] = at as u32;
                let is_far =
                    (used.wrapping_sub(label) > last - label) & (used.wrapping_sub(function.0 + 1) >= in_reach);
                count += usize::from(is_far & (used >= first_function));
            }
            for &far_use in &sifted[..count] {
                let (user, used) = Self::ends(module, far_use);
                let record = module.record(used);
                if record.function.is_present()
                    && (record.op != Op::Label || record.function != function)
                    && user.0 > label
                {
                    by_block.push(far_use);
                }
            }
            by_block.close();
        }
        Self { by_block }
    }

    /// The uses in a block, in order.
    #[inline]
    pub fn in_block(&self, block: Block) -> &[u32] {
        self.by_block.get(block.0)
    }

    /// The instruction that holds a use, and what it refers to.
    #[inline]
    pub fn ends(module: &Module, far_use: u32) -> (Id, Id) {
        let reference = module.index.references.get((far_use as usize).wrapping_sub(1));
        reference.map(|each| (each.user, each.definition)).unwrap_or_default()
    }
}

//! The operands that refer to something defined in another block.

use super::{Block, Cfg};
use crate::analysis::Function;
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
        // Few references are far, and no branch could predict which, so they are first sifted without one.
        let (mut distant, mut count) = (vec![0u32; references.len() + 1], 0);
        let mut at = 0;
        for function in module.alike(Op::Function).iter().map(|&function| Id(function)) {
            let blocks = cfg.blocks(Function::holding(module, function));
            let (Some(&first), Some(&last)) = (blocks.first(), blocks.last()) else { continue };
            let end_of = |label: u32| cfg.last(Block::labelled(module, Id(label)));
            let (in_reach, end) = (end_of(first).0 - function.0, end_of(last));
            at += references[at..].partition_point(|each| each.user.0 < first);
            while let Some(&Reference { user, definition: Id(used) }) =
                references.get(at).filter(|each| each.user <= end)
            {
                at += 1;
                let (label, record) = (module.record(user).block.0, module.record(Id(used)));
                let is_near = (record.block.0 == label) | (used.wrapping_sub(function.0 + 1) < in_reach);
                let is_own_label = (record.block.0 == used) & (record.function == function);
                distant[count] = at as u32;
                count += usize::from(record.function.is_present() & !is_near & !is_own_label);
            }
        }
        let holder = |&far_use: &u32| (Block::holding(module, Self::ends(module, far_use).0).0, far_use);
        let pairs: Vec<(u32, u32)> = distant[..count].iter().map(holder).collect();
        Self { by_block: Lists::group(cfg.all().len() + 1, &pairs) }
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

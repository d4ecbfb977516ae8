//! The operands that refer to something defined in another block.

use super::{Block, Cfg};
use crate::analysis::lists::Lists;
use crate::binary::{Id, Module};
use crate::grammar::Op;

/// For each block, its operands whose definition is a function, or is part of a function and outside the block. The
/// labels of its own function are left out. Uses are numbered from 1, and 0 is none.
pub struct FarUses {
    by_block: Lists,
    /// By use: the position of its word, and its block.
    places: Vec<(u32, Block)>,
}

impl FarUses {
    /// Finds them in one pass over the words, which reads a definition's record only if it is far.
    pub fn new(module: &Module, cfg: &Cfg) -> Self {
        let first_function = module.alike_backwards(Op::Function).last().unwrap_or_default().0;
        let mut by_block = Lists::with_capacity(cfg.all().len() + 1, module.count / 2);
        let mut places = Vec::with_capacity(module.count / 2);
        by_block.close();
        places.push((0, Block::NONE));
        for block in cfg.all() {
            let (label, last) = (cfg.label(block), cfg.last(block));
            let function = module.record(label).function;
            let words = module.record(label).operands as usize..module.record(last).operand_range().end;
            for (position, &used) in words.clone().zip(&module.index.resolved[words]) {
                if (used < first_function) | (used.wrapping_sub(label.0) <= last.0 - label.0) {
                    continue;
                }
                let record = module.record(Id(used));
                if record.function.is_present() && (record.op != Op::Label || record.function != function) {
                    by_block.push(places.len() as u32);
                    places.push((position as u32, block));
                }
            }
            by_block.close();
        }
        Self { by_block, places }
    }

    /// The uses in a block, in order.
    #[inline]
    pub fn in_block(&self, block: Block) -> &[u32] {
        self.by_block.get(block.0)
    }

    /// What a use refers to.
    #[inline]
    pub fn definition(&self, module: &Module, far_use: u32) -> Id {
        Id(module.index.resolved.get(self.places[far_use as usize].0 as usize).copied().unwrap_or(0))
    }

    /// The instruction that holds a use.
    pub fn user(&self, module: &Module, cfg: &Cfg, far_use: u32) -> Id {
        let (position, block) = self.places[far_use as usize];
        let (label, last) = (cfg.label(block).0, cfg.last(block).0);
        let records = &module.index.records[label as usize..last as usize];
        Id(label + records.partition_point(|record| record.operand_range().end <= position as usize) as u32)
    }
}

//! The operands that refer to something defined in another block.

use super::Block;
use crate::analysis::lists::Lists;
use crate::binary::{Id, Module, Traits};
use crate::grammar::Op;

/// For each block, its operands whose definition is a function, or is part of a function and outside the block. Its
/// own function's labels, parameters and first block are left out, since those are in reach of every block, and so are the functions that calls name. Uses are
/// numbered from 1, and 0 is none.
pub struct FarUses {
    by_block: Lists,
    /// The user and the definition of each.
    ends: Vec<(Id, Id)>,
}

impl FarUses {
    /// Finds them among the instructions that the decoder marked.
    pub fn new(module: &Module) -> Self {
        let (mut by_block, mut ends) = (Lists::default(), Vec::new());
        let (mut labels, mut first_block) = (module.alike(Op::Label), Id::ABSENT);
        for user in module.taking(Traits::FAR | Traits::FUNCTION) {
            let record = module.record(user);
            let is_call = record.op == Op::FunctionCall;
            if !record.block.is_present() || is_call && module.index.operand_traits[user.0 as usize] & Traits::FAR == 0
            {
                continue;
            }
            if first_block < record.function {
                labels = &labels[labels.iter().take_while(|&&label| label < record.function.0).count()..];
                first_block = Id(labels[0]);
            }
            for used in module.index.resolved[record.operand_range()].iter().map(|&used| Id(used)) {
                let definition = module.record(used);
                // Tested without a branch for each, since none could be predicted.
                let is_in_reach = (definition.function == record.function)
                    & (used != record.function)
                    & ((definition.block <= first_block) | (definition.op == Op::Label));
                let is_callee = is_call & (definition.op == Op::Function);
                if definition.function.is_present() & (definition.block != record.block) & !is_in_reach & !is_callee {
                    ends.push((user, used));
                    by_block.skip_to(module.record(record.block).ordinal);
                    by_block.push(ends.len() as u32);
                }
            }
        }
        if !ends.is_empty() {
            by_block.close();
        }
        Self { by_block, ends }
    }

    /// The uses in a block, in order.
    #[inline]
    pub fn in_block(&self, block: Block) -> &[u32] {
        self.by_block.get(block.0)
    }

    /// The instruction that holds a use, and what it refers to.
    #[inline]
    pub fn ends(&self, far_use: u32) -> (Id, Id) {
        self.ends.get((far_use as usize).wrapping_sub(1)).copied().unwrap_or_default()
    }
}

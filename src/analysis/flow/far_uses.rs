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

/// References are sifted this many at a time, so that a byte can name each.
const SIFTED: usize = 256;

/// The definitions that a block is sure to be allowed.
struct Near {
    label: u32,
    last: u32,
    /// The start and length of the function's parameters and first block.
    reach: (u32, u32),
    first_function: u32,
}

impl Near {
    /// Lists the places of the references that lead elsewhere, without a branch, since none could predict them. Gives
    /// how many were the block's own, and how many it listed.
    #[inline(never)]
    fn sift(&self, references: &[Reference], sifted: &mut [u8; SIFTED]) -> (usize, usize) {
        let (references, mut count) = (&references[..references.len().min(SIFTED)], 0);
        for (place, &Reference { user, definition: Id(used) }) in references.iter().enumerate() {
            if user.0 > self.last {
                return (place, count);
            }
            sifted[count % SIFTED] = place as u8;
            let is_outside = used.wrapping_sub(self.label) > self.last - self.label;
            let is_beyond_reach = used.wrapping_sub(self.reach.0) >= self.reach.1;
            count += usize::from(is_outside & is_beyond_reach & (used >= self.first_function));
        }
        (references.len(), count)
    }
}

impl FarUses {
    /// Finds them in one pass over the references.
    pub fn new(module: &Module, cfg: &Cfg) -> Self {
        let references = &module.index.references;
        let first_function = module.alike(Op::Function).first().copied().unwrap_or_default();
        let mut by_block = Lists::with_capacity(cfg.all().len() + 1, 0);
        by_block.close();
        let (mut at, mut function, mut in_reach) = (0, Id::ABSENT, 0);
        let mut sifted = [0; SIFTED];
        for block in cfg.all() {
            let (label, last) = (cfg.label(block).0, cfg.last(block).0);
            if std::mem::replace(&mut function, module.record(Id(label)).function) != function {
                in_reach = if function.is_present() { last - function.0 } else { 0 };
                at += references[at..].iter().take_while(|each| each.user.0 < label).count();
            }
            let near = Near { label, last, reach: (function.0 + 1, in_reach), first_function };
            loop {
                let (length, count) = near.sift(&references[at..], &mut sifted);
                for far_use in sifted[..count].iter().map(|&place| at as u32 + u32::from(place) + 1) {
                    let (user, used) = Self::ends(module, far_use);
                    let record = module.record(used);
                    if record.function.is_present()
                        && (record.op != Op::Label || record.function != function)
                        && user.0 > label
                    {
                        by_block.push(far_use);
                    }
                }
                at += length;
                if length < SIFTED {
                    break;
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

//! Which blocks each function has.

use crate::analysis::Function;
use crate::binary::{Id, Module};
use crate::grammar::Op;

/// Each function's range of blocks, which needs no graph.
#[derive(Clone)]
pub(crate) struct FunctionBlocks(Vec<(u32, u32)>);

impl FunctionBlocks {
    pub fn new(module: &Module) -> Self {
        let mut ranges = vec![(1, 1); Function::count(module)];
        let holder = |label: &u32| module.record(Id(*label)).function;
        let mut start = 1;
        for labels in module.alike(Op::Label).chunk_by(|a, b| holder(a) == holder(b)) {
            let end = start + labels.len() as u32;
            ranges[Function::holding(module, Id(labels[0])).0 as usize] = (std::mem::replace(&mut start, end), end);
        }
        ranges[0] = (1, 1);
        Self(ranges)
    }

    /// Its part of `labels`, which are all those of the module.
    #[inline]
    pub fn of<'l>(&self, function: Function, labels: &'l [u32]) -> &'l [u32] {
        let (start, end) = self.0[function.0 as usize];
        &labels[start as usize - 1..end as usize - 1]
    }

    /// The first block of each function that has one.
    pub fn entries(&self) -> impl Iterator<Item = u32> {
        self.0.iter().filter(|(start, end)| start < end).map(|range| range.0)
    }
}

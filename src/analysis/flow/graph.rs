//! The control-flow graphs of all functions, as one graph over the module's blocks.

use std::cell::OnceCell;

use super::FunctionBlocks;
use super::tree::Tree;
use crate::analysis::Function;
use crate::analysis::lists::{Lists, zeros};
use crate::analysis::search::Search;
use crate::binary::{Id, Module};
use crate::grammar::Op;

/// A block, numbered from 1 through the whole module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Block(pub(crate) u32);

impl Block {
    /// No block. Every query accepts it, and answers with nothing or false.
    pub const NONE: Self = Self(0);

    /// The block that this instruction starts, if it is an OpLabel.
    #[inline]
    pub fn labelled(module: &Module, label: Id) -> Self {
        let record = module.record(label);
        Self(if record.op == Op::Label { record.ordinal } else { 0 })
    }

    /// The block that holds this instruction.
    #[inline]
    pub fn holding(module: &Module, instruction: Id) -> Self {
        Self(module.record(module.record(instruction).block).ordinal)
    }

    /// Whether it is a block at all.
    #[inline]
    pub fn exists(self) -> bool {
        self.0 != 0
    }
}

#[derive(Clone, Copy, Default)]
struct Parts {
    last: Id,
    branch: Id,
    merge: Id,
    merge_block: Block,
    continue_target: Block,
}

/// Two lists for each block: its merge and continue edges, then its branch edges.
struct Edges {
    blocks: Lists,
    /// The label of each item of `blocks`.
    labels: Vec<u32>,
}

impl Edges {
    fn new(blocks: Lists, labels: &[u32]) -> Self {
        Self { labels: blocks.items().iter().map(|&block| labels[block as usize]).collect(), blocks }
    }

    #[inline]
    fn branches(&self, block: u32) -> &[u32] {
        self.blocks.get(2 * block + 1)
    }

    #[inline]
    fn structural(&self, block: u32) -> &[u32] {
        self.blocks.joined(2 * block, 2)
    }

    #[inline]
    fn labels(&self, list: u32) -> &[u32] {
        &self.labels[self.blocks.range(list)]
    }
}

/// A search that met every block, those that the entry blocks reach first.
struct Reach {
    search: Search,
    /// How much of the search's order the entry blocks account for.
    count: usize,
}

impl Reach {
    fn new<'g>(blocks: usize, entries: impl Iterator<Item = u32>, successors: impl Fn(u32) -> &'g [u32]) -> Self {
        let mut search = Search::new(blocks);
        search.extend(entries, successors);
        Self { count: search.order.len(), search }
    }

    #[inline]
    fn includes(&self, block: Block) -> bool {
        (1..self.count).contains(&(self.search.visits[block.0 as usize].entered as usize))
    }
}

/// Blocks, edges, reachability and dominance. An operand that is no label of the same function makes no edge.
///
/// Lists hold instructions, as [`Id::from_number`] counts them, and name each block once.
pub struct Cfg {
    labels: Vec<u32>,
    parts: Vec<Parts>,
    functions: FunctionBlocks,
    forward: Edges,
    backward: Edges,
    by_branches: OnceCell<Reach>,
    by_structure: Reach,
    dominators: OnceCell<Tree>,
    structural_dominators: OnceCell<Tree>,
    post_dominators: OnceCell<Tree>,
}

impl Cfg {
    /// Builds the graph. Reachability by branches and each dominator tree wait for their first query.
    pub fn new(module: &Module) -> Self {
        Self::with_blocks(module, FunctionBlocks::new(module))
    }

    pub(crate) fn with_blocks(module: &Module, functions: FunctionBlocks) -> Self {
        let labels = [&[0], module.alike(Op::Label)].concat();
        let count = labels.len();
        let mut parts = find_parts(module, &labels);
        let (forward, backward) = find_edges(module, &mut parts);
        let (forward, backward) = (Edges::new(forward, &labels), Edges::new(backward, &labels));

        let mut by_structure = Reach::new(count, functions.entries(), |block| forward.structural(block));
        if !by_structure.search.is_complete() {
            let sources = (1..count as u32).filter(|&block| backward.structural(block).is_empty());
            by_structure.search.extend(sources.chain(1..count as u32), |block| forward.structural(block));
        }
        Self {
            labels,
            parts,
            functions,
            forward,
            backward,
            by_branches: OnceCell::new(),
            by_structure,
            dominators: OnceCell::new(),
            structural_dominators: OnceCell::new(),
            post_dominators: OnceCell::new(),
        }
    }

    /// Every block of the module, in order.
    pub fn all(&self) -> impl ExactSizeIterator<Item = Block> + use<> {
        (1..self.labels.len() as u32).map(Block)
    }

    /// The labels of a function, in order.
    pub fn blocks(&self, function: Function) -> &[u32] {
        self.functions.of(function, &self.labels[1..])
    }

    /// The block's OpLabel.
    #[inline]
    pub fn label(&self, block: Block) -> Id {
        Id(self.labels[block.0 as usize])
    }

    /// Its last instruction, not counting OpLine and OpNoLine.
    #[inline]
    pub fn last(&self, block: Block) -> Id {
        self.parts[block.0 as usize].last
    }

    /// Its first OpBranch, OpBranchConditional or OpSwitch.
    #[inline]
    pub fn branch(&self, block: Block) -> Id {
        self.parts[block.0 as usize].branch
    }

    /// Its last OpSelectionMerge or OpLoopMerge.
    #[inline]
    pub fn merge_instruction(&self, block: Block) -> Id {
        self.parts[block.0 as usize].merge
    }

    /// The merge block that a header declares.
    #[inline]
    pub fn merge_block(&self, header: Block) -> Block {
        self.parts[header.0 as usize].merge_block
    }

    /// The continue target that a loop header declares.
    #[inline]
    pub fn continue_target(&self, header: Block) -> Block {
        self.parts[header.0 as usize].continue_target
    }

    /// The labels that it branches to, in operand order.
    #[inline]
    pub fn successors(&self, block: Block) -> &[u32] {
        self.forward.labels(2 * block.0 + 1)
    }

    /// The labels of the blocks that branch to it, in ascending order.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[u32] {
        self.backward.labels(2 * block.0 + 1)
    }

    /// The labels of the headers that name it as their merge block or continue target, in ascending order.
    #[inline]
    pub fn declarers(&self, block: Block) -> &[u32] {
        self.backward.labels(2 * block.0)
    }

    /// Whether there is a branch edge between them.
    #[inline]
    pub fn branches_to(&self, from: Block, to: Block) -> bool {
        self.backward.branches(to.0).binary_search(&from.0).is_ok()
    }

    /// Whether branches lead to it from its function's entry block.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.by_branches().includes(block)
    }

    /// Whether branch, merge and continue edges do.
    #[inline]
    pub fn is_structurally_reachable(&self, block: Block) -> bool {
        self.by_structure.includes(block)
    }

    /// Whether a branch between them goes to an ancestor in the depth-first search over structured edges. The search
    /// takes the merge edge first, then the continue edge. Past the entry block it starts again from each block
    /// without predecessors, then from each one that is left.
    #[inline]
    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        from.exists() && self.by_structure.search.descends(from.0, to.0)
    }

    /// Its place in the reverse postorder of that search, in which only back edges lead to an earlier block.
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.labels.len() as u32 - self.by_structure.search.visits[block.0 as usize].left
    }

    /// Whether `block` is reachable and every path to it includes `dominator`.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        self.dominators().contains(dominator.0, block.0)
    }

    /// Its nearest strict dominator.
    #[inline]
    pub fn dominator(&self, block: Block) -> Block {
        Block(self.dominators().parent(block.0))
    }

    /// [`Cfg::dominates`], over structured edges.
    #[inline]
    pub fn structurally_dominates(&self, dominator: Block, block: Block) -> bool {
        self.structural_dominators().contains(dominator.0, block.0)
    }

    /// Its nearest strict structural dominator.
    #[inline]
    pub fn structural_dominator(&self, block: Block) -> Block {
        Block(self.structural_dominators().parent(block.0))
    }

    /// Whether every structured path from `block` out of the function includes `dominator`. Where there is no way
    /// out, the last block that is stuck counts as one.
    #[inline]
    pub fn structurally_post_dominates(&self, dominator: Block, block: Block) -> bool {
        // Most loops ask this of a one-block continue construct, which needs no tree.
        if dominator == block { block.exists() } else { self.post_dominators().contains(dominator.0, block.0) }
    }

    /// The structurally reachable blocks, each after its structural dominators.
    pub(super) fn structural_order(&self) -> impl Iterator<Item = Block> {
        self.by_structure.search.order[1..self.by_structure.count].iter().map(|&block| Block(block))
    }

    pub(super) fn successor_blocks(&self, block: Block) -> impl Iterator<Item = Block> {
        self.forward.branches(block.0).iter().map(|&block| Block(block))
    }

    /// Whether branches alone lead to `block` from `dominator`, which must structurally dominate it.
    pub(super) fn leads_to(&self, dominator: Block, block: Block) -> bool {
        let visits = &self.by_branches().search.visits;
        visits[dominator.0 as usize].root == visits[block.0 as usize].root
    }

    #[inline]
    fn by_branches(&self) -> &Reach {
        self.by_branches.get_or_init(|| {
            let successors = |block| self.forward.branches(block);
            let mut reach = Reach::new(self.labels.len(), self.functions.entries(), successors);
            if !reach.search.is_complete() {
                reach.search.extend(self.by_structure.search.order[1..].iter().copied(), successors);
            }
            reach
        })
    }

    #[inline]
    fn dominators(&self) -> &Tree {
        self.dominators.get_or_init(|| {
            let Reach { search, count } = self.by_branches();
            Tree::of_dominators(search, *count, |block| self.backward.branches(block))
        })
    }

    #[inline]
    fn structural_dominators(&self) -> &Tree {
        let Reach { search, count } = &self.by_structure;
        let predecessors = |block| self.backward.structural(block);
        self.structural_dominators.get_or_init(|| Tree::of_dominators(search, *count, predecessors))
    }

    fn post_dominators(&self) -> &Tree {
        self.post_dominators.get_or_init(|| {
            let count = self.labels.len();
            let blocks = (1..count as u32).rev();
            let exits = blocks.clone().filter(|&block| self.forward.structural(block).is_empty());
            let mut search = Search::new(count);
            search.extend(exits.chain(blocks), |block| self.backward.structural(block));
            Tree::of_dominators(&search, count, |block| self.forward.structural(block))
        })
    }
}

fn find_parts(module: &Module, labels: &[u32]) -> Vec<Parts> {
    let mut parts = vec![Parts::default(); labels.len()];
    for op in [Op::Branch, Op::BranchConditional, Op::Switch] {
        for id in module.alike_backwards(op) {
            let branch = &mut parts[Block::holding(module, id).0 as usize].branch;
            *branch = if branch.is_present() { id.min(*branch) } else { id };
        }
    }
    for op in [Op::SelectionMerge, Op::LoopMerge] {
        for id in module.alike_backwards(op) {
            let merge = &mut parts[Block::holding(module, id).0 as usize].merge;
            *merge = id.max(*merge);
        }
    }
    parts[0] = Parts::default();
    for (block, &label) in labels.iter().enumerate().skip(1) {
        let next = labels.get(block + 1).map_or(module.count + 1, |&next| next as usize);
        let records = &module.index.records[label as usize..next];
        let last = records.iter().rposition(|each| each.block.0 == label && !matches!(each.op, Op::Line | Op::NoLine));
        parts[block].last = Id(label + last.unwrap_or(0) as u32);
    }
    parts
}

/// The edges by source and by target, as [`Edges`] lists them. Also notes what each header declares.
fn find_edges(module: &Module, parts: &mut [Parts]) -> (Lists, Lists) {
    let count = parts.len();
    let mut forward = Lists::with_capacity(2 * count, 2 * count);
    let mut backward = Vec::with_capacity(2 * count);
    let mut last_source = zeros::<u32>(count);
    for (block, parts) in (0..).zip(parts) {
        let (merge, branch) = (module.record(parts.merge), module.record(parts.branch));
        let function = merge.function.max(branch.function);
        let target = |&id: &u32| {
            let label = module.record(Id(id));
            let is_local = label.op == Op::Label && label.function == function && function.is_present();
            Block(if is_local { label.ordinal } else { 0 })
        };
        let declared = &module.index.resolved[merge.operand_range()];
        parts.merge_block = declared.first().map_or(Block::NONE, target);
        parts.continue_target = declared.get(1).filter(|_| merge.op == Op::LoopMerge).map_or(Block::NONE, target);
        let distinct = if parts.continue_target == parts.merge_block { Block::NONE } else { parts.continue_target };
        for to in [parts.merge_block, distinct] {
            if to.exists() {
                forward.push(to.0);
                backward.push((2 * to.0, block));
            }
        }
        forward.close();
        // Literals resolve to nothing, so only the condition or selector has to be skipped.
        let operands = module.index.resolved[branch.operand_range()].iter();
        for to in operands.skip(usize::from(branch.op != Op::Branch)).map(target) {
            if to.exists() && std::mem::replace(&mut last_source[to.0 as usize], block) != block {
                forward.push(to.0);
                backward.push((2 * to.0 + 1, block));
            }
        }
        forward.close();
    }
    (forward, Lists::group(2 * count, &backward))
}

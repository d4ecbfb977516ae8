//! Blocks, edges, dominance and constructs. Declared in facts/control_flow.ron.

use std::cell::OnceCell;

use super::{Facts, Handle, List, Reads, int};
use crate::analysis::{Block, Cfg, Construct, Constructs, FunctionBlocks};
use crate::binary::Id;

#[derive(Default)]
pub(super) struct ControlFlow {
    blocks: OnceCell<FunctionBlocks>,
    cfg: OnceCell<Cfg>,
    constructs: OnceCell<Constructs>,
}

impl Facts<'_> {
    #[inline(always)]
    fn cfg(&self) -> &Cfg {
        self.control_flow.cfg.get_or_init(|| Cfg::with_blocks(self.module, self.function_blocks().clone()))
    }

    #[inline(always)]
    fn function_blocks(&self) -> &FunctionBlocks {
        self.control_flow.blocks.get_or_init(|| FunctionBlocks::new(self.module))
    }

    #[inline(always)]
    fn constructs(&self) -> &Constructs {
        self.control_flow.constructs.get_or_init(|| Constructs::new(self.module, self.cfg()))
    }

    #[inline(always)]
    fn node(&self, x: Id) -> Block {
        Block(self.record(self.block(x)).ordinal)
    }

    #[inline(always)]
    pub fn blocks(&self, x: Id) -> List<'_> {
        List::of(self.function_blocks().of(self.holder(x), self.labels))
    }

    #[inline(always)]
    pub fn last_in_block(&self, b: Id) -> Id {
        self.cfg().last(self.node(b))
    }

    #[inline(always)]
    pub fn branch_instruction(&self, b: Id) -> Id {
        self.cfg().branch(self.node(b))
    }

    #[inline(always)]
    pub fn merge_instruction(&self, b: Id) -> Id {
        self.cfg().merge_instruction(self.node(b))
    }

    #[inline(always)]
    pub fn successors(&self, b: Id) -> List<'_> {
        List::of(self.cfg().successors(self.node(b)))
    }

    #[inline(always)]
    pub fn predecessors(&self, b: Id) -> List<'_> {
        List::of(self.cfg().predecessors(self.node(b)))
    }

    #[inline(always)]
    pub fn declaring_headers(&self, b: Id) -> List<'_> {
        List::of(self.cfg().declarers(self.node(b)))
    }

    #[inline(always)]
    pub fn branches_to(&self, from: Id, to: Id) -> bool {
        self.cfg().branches_to(self.node(from), self.node(to))
    }

    #[inline(always)]
    pub fn back_edge(&self, from: Id, to: Id) -> bool {
        self.cfg().is_back_edge(self.node(from), self.node(to))
    }

    #[inline(always)]
    pub fn reachable(&self, b: Id) -> bool {
        self.cfg().is_reachable(self.node(b))
    }

    #[inline(always)]
    pub fn structurally_reachable(&self, b: Id) -> bool {
        self.cfg().is_structurally_reachable(self.node(b))
    }

    #[inline(always)]
    pub fn flow_rank(&self, b: Id) -> i64 {
        int(self.node(b).exists().then(|| self.cfg().rank(self.node(b))))
    }

    #[inline(always)]
    pub fn dominator(&self, b: Id) -> Id {
        self.cfg().label(self.cfg().dominator(self.node(b)))
    }

    #[inline(always)]
    pub fn dominates(&self, a: Id, b: Id) -> bool {
        self.cfg().dominates(self.node(a), self.node(b))
    }

    #[inline(always)]
    pub fn structurally_dominates(&self, a: Id, b: Id) -> bool {
        self.cfg().structurally_dominates(self.node(a), self.node(b))
    }

    #[inline(always)]
    pub fn structurally_post_dominates(&self, a: Id, b: Id) -> bool {
        self.cfg().structurally_post_dominates(self.node(a), self.node(b))
    }

    #[inline(always)]
    pub fn back_edge_blocks(&self, b: Id) -> List<'_> {
        List::of(self.constructs().back_edge_blocks(self.node(b)))
    }

    #[inline(always)]
    pub fn next_cases(&self, b: Id) -> List<'_> {
        List::of(self.constructs().next_cases(self.node(b)))
    }

    #[inline(always)]
    pub fn previous_cases(&self, b: Id) -> List<'_> {
        List::of(self.constructs().previous_cases(self.node(b)))
    }

    #[inline(always)]
    pub fn innermost_construct(&self, b: Id) -> Handle {
        Handle(self.constructs().innermost(self.node(b)).0)
    }

    #[inline(always)]
    pub fn construct_around(&self, b: Id) -> Handle {
        Handle(self.constructs().around(self.node(b)).0)
    }

    #[inline(always)]
    pub fn construct_kind(&self, c: Handle) -> i64 {
        int(self.constructs().kind(Construct(c.0)).map(|kind| kind as i64))
    }

    #[inline(always)]
    pub fn first_block(&self, c: Handle) -> Id {
        self.cfg().label(self.constructs().first_block(Construct(c.0)))
    }

    #[inline(always)]
    pub fn construct_declaration(&self, c: Handle) -> Id {
        self.cfg().merge_instruction(self.constructs().declarer(Construct(c.0)))
    }

    #[inline(always)]
    pub fn holds_block(&self, c: Handle, b: Id) -> bool {
        self.constructs().contains(Construct(c.0), self.node(b))
    }

    #[inline(always)]
    pub fn outer_construct(&self, c: Handle) -> Handle {
        Handle(self.constructs().parent(Construct(c.0)).0)
    }

    #[inline(always)]
    pub fn nearest_loop(&self, c: Handle) -> Handle {
        Handle(self.constructs().nearest_loop(Construct(c.0)).0)
    }

    #[inline(always)]
    pub fn nearest_switch(&self, c: Handle) -> Handle {
        Handle(self.constructs().nearest_switch(Construct(c.0)).0)
    }

    #[inline(always)]
    pub fn construct_depth(&self, c: Handle) -> i64 {
        self.constructs().depth(Construct(c.0)).into()
    }
}

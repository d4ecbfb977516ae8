//! The structured control-flow constructs, as a tree.
//!
//! A header has an edge to its merge block, to its continue target and to each of its cases. So if it structurally
//! dominates one of them it does so immediately, each construct is a subtree of the structural dominator tree less
//! some subtrees of its header's children, and one walk down that tree finds them all.

use super::tree::Tree;
use super::{Block, Cfg};
use crate::analysis::lists::Lists;
use crate::binary::Module;
use crate::grammar::Op;

/// A construct whose first block is structurally reachable, numbered from 1 through the whole module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Construct(pub(crate) u32);

impl Construct {
    /// No construct. Every query accepts it, and answers with nothing or false.
    pub const NONE: Self = Self(0);
}

/// The five kinds that the specification defines, in the order of facts/control_flow.ron.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstructKind {
    /// Headed by OpSelectionMerge and OpBranchConditional.
    Selection,
    /// Headed by OpSelectionMerge and OpSwitch.
    Switch,
    /// Headed by a target of an OpSwitch.
    Case,
    /// Headed by OpLoopMerge. A loop that is its own continue target has only a continue construct.
    Loop,
    /// Headed by a continue target. It lies beside its loop construct, not inside it.
    Continue,
}

#[derive(Clone, Copy, Default)]
struct Row {
    kind: Option<ConstructKind>,
    first: Block,
    declarer: Block,
    parent: Construct,
    nearest_loop: Construct,
    nearest_switch: Construct,
    depth: u32,
}

#[derive(Clone, Copy, Default)]
struct Place {
    innermost: Construct,
    /// The outermost of the constructs that start at the block.
    outermost_headed: Construct,
    /// The first block with a back edge to this one.
    latch: Block,
}

/// Which constructs there are, how they nest, and which blocks they hold.
pub struct Constructs {
    rows: Vec<Row>,
    places: Vec<Place>,
    tree: Tree,
    back_edge_blocks: Lists,
    next_cases: Lists,
    previous_cases: Lists,
}

impl Constructs {
    /// Finds them all. Where declarations break the rules, a block stays in the constructs of its dominator.
    pub fn new(module: &Module, cfg: &Cfg) -> Self {
        let count = cfg.all().len() + 1;
        let mut walk = Walk { module, cfg, rows: Vec::with_capacity(count), places: vec![Place::default(); count] };
        walk.rows.push(Row::default());
        let mut back_edges = Vec::new();
        for from in cfg.all() {
            for to in cfg.successor_blocks(from).filter(|&to| cfg.is_back_edge(from, to)) {
                back_edges.push((to.0, cfg.label(from).0));
                let latch = &mut walk.places[to.0 as usize].latch;
                *latch = if latch.exists() { *latch } else { from };
            }
        }
        for block in cfg.structural_order() {
            walk.place(block);
        }
        let mut falls = walk.fall_throughs();
        falls.sort_unstable();
        falls.dedup();
        let by_source: Vec<_> = falls.iter().map(|&(from, to)| (from.0, cfg.label(to).0)).collect();
        let by_target: Vec<_> = falls.iter().map(|&(from, to)| (to.0, cfg.label(from).0)).collect();
        let Walk { rows, places, .. } = walk;
        Self {
            tree: Tree::new(rows.len(), (1..rows.len() as u32).map(|own| (own, rows[own as usize].parent.0))),
            rows,
            places,
            back_edge_blocks: Lists::group(count, &back_edges),
            next_cases: Lists::group(count, &by_source),
            previous_cases: Lists::group(count, &by_target),
        }
    }

    /// Every construct, each after its parent.
    pub fn all(&self) -> impl ExactSizeIterator<Item = Construct> + use<> {
        (1..self.rows.len() as u32).map(Construct)
    }

    /// The innermost construct that holds a block.
    #[inline]
    pub fn innermost(&self, block: Block) -> Construct {
        self.places[block.0 as usize].innermost
    }

    /// The innermost construct that holds a block and does not start at it.
    #[inline]
    pub fn around(&self, block: Block) -> Construct {
        let place = self.places[block.0 as usize];
        if place.outermost_headed == Construct::NONE { place.innermost } else { self.parent(place.outermost_headed) }
    }

    /// Whether a construct holds a block, directly or in a nested one.
    #[inline]
    pub fn contains(&self, construct: Construct, block: Block) -> bool {
        self.tree.contains(construct.0, self.innermost(block).0)
    }

    /// Its kind.
    #[inline]
    pub fn kind(&self, construct: Construct) -> Option<ConstructKind> {
        self.row(construct).kind
    }

    /// The block at which it starts.
    #[inline]
    pub fn first_block(&self, construct: Construct) -> Block {
        self.row(construct).first
    }

    /// The block whose merge instruction gives rise to it.
    #[inline]
    pub fn declarer(&self, construct: Construct) -> Block {
        self.row(construct).declarer
    }

    /// The innermost other construct that holds it.
    #[inline]
    pub fn parent(&self, construct: Construct) -> Construct {
        self.row(construct).parent
    }

    /// The innermost loop or continue construct that is or holds it.
    #[inline]
    pub fn nearest_loop(&self, construct: Construct) -> Construct {
        self.row(construct).nearest_loop
    }

    /// The innermost switch construct that is or holds it, unless a loop lies between them.
    #[inline]
    pub fn nearest_switch(&self, construct: Construct) -> Construct {
        self.row(construct).nearest_switch
    }

    /// How many constructs other than cases are or hold it.
    #[inline]
    pub fn depth(&self, construct: Construct) -> u32 {
        self.row(construct).depth
    }

    /// The labels of the blocks with a back edge to this one.
    #[inline]
    pub fn back_edge_blocks(&self, block: Block) -> &[u32] {
        self.back_edge_blocks.get(block.0)
    }

    /// The labels of the other cases that the case starting at this block falls through to. A branch counts if it is
    /// in no nested construct and branches alone lead to it from the start of the case.
    #[inline]
    pub fn next_cases(&self, case: Block) -> &[u32] {
        self.next_cases.get(case.0)
    }

    /// The labels of the cases that fall through to the one starting at this block.
    #[inline]
    pub fn previous_cases(&self, case: Block) -> &[u32] {
        self.previous_cases.get(case.0)
    }

    #[inline]
    fn row(&self, construct: Construct) -> &Row {
        &self.rows[construct.0 as usize]
    }
}

struct Walk<'a> {
    module: &'a Module<'a>,
    cfg: &'a Cfg,
    rows: Vec<Row>,
    places: Vec<Place>,
}

impl Walk<'_> {
    /// Puts a block in its constructs, once its structural dominator is in its own.
    fn place(&mut self, block: Block) {
        let cfg = self.cfg;
        let dominator = cfg.structural_dominator(block);
        let mut inside = self.places[dominator.0 as usize].innermost;
        let above = self.rows[inside.0 as usize];
        if block == cfg.merge_block(dominator) {
            inside = above.parent;
        } else if block == cfg.continue_target(dominator) {
            inside = self.open(ConstructKind::Continue, block, dominator, above.parent);
        } else if above.kind == Some(ConstructKind::Switch) && above.first == dominator {
            if cfg.branches_to(dominator, block) {
                inside = self.open(ConstructKind::Case, block, dominator, inside);
            }
        } else if above.kind == Some(ConstructKind::Continue)
            && self.places[above.declarer.0 as usize].latch == dominator
            && !cfg.structurally_post_dominates(dominator, block)
        {
            inside = above.parent;
        }
        let kind = match self.module.record(cfg.merge_instruction(block)).op {
            Op::LoopMerge if cfg.continue_target(block) == block => Some(ConstructKind::Continue),
            Op::LoopMerge => Some(ConstructKind::Loop),
            Op::SelectionMerge if self.module.record(cfg.branch(block)).op == Op::Switch => Some(ConstructKind::Switch),
            Op::SelectionMerge => Some(ConstructKind::Selection),
            _ => None,
        };
        if let Some(kind) = kind {
            inside = self.open(kind, block, block, inside);
        }
        self.places[block.0 as usize].innermost = inside;
    }

    fn open(&mut self, kind: ConstructKind, first: Block, declarer: Block, parent: Construct) -> Construct {
        let own = Construct(self.rows.len() as u32);
        let outer = self.rows[parent.0 as usize];
        let (nearest_loop, nearest_switch) = match kind {
            ConstructKind::Loop | ConstructKind::Continue => (own, Construct::NONE),
            ConstructKind::Switch => (outer.nearest_loop, own),
            ConstructKind::Selection | ConstructKind::Case => (outer.nearest_loop, outer.nearest_switch),
        };
        let depth = outer.depth + u32::from(kind != ConstructKind::Case);
        self.rows.push(Row { kind: Some(kind), first, declarer, parent, nearest_loop, nearest_switch, depth });
        let headed = &mut self.places[first.0 as usize].outermost_headed;
        if *headed == Construct::NONE {
            *headed = own;
        }
        own
    }

    /// The first blocks of each two cases of which one falls through to the other.
    fn fall_throughs(&self) -> Vec<(Block, Block)> {
        let mut found = Vec::new();
        if self.module.alike_backwards(Op::Switch).next().is_none() {
            return found;
        }
        let case = |construct: Construct| {
            Some(&self.rows[construct.0 as usize]).filter(|row| row.kind == Some(ConstructKind::Case))
        };
        for block in self.cfg.all() {
            let Some(from) = case(self.places[block.0 as usize].innermost) else { continue };
            for target in self.cfg.successor_blocks(block) {
                let Some(to) = case(self.places[target.0 as usize].outermost_headed) else { continue };
                if to.parent == from.parent && to.first != from.first && self.cfg.leads_to(from.first, block) {
                    found.push((from.first, to.first));
                }
            }
        }
        found
    }
}

//! Trees with constant-time ancestry, and the dominator tree of a graph.

use crate::analysis::search::Search;

#[derive(Clone, Copy, Default)]
struct Node {
    parent: u32,
    /// Its subtree is numbered `first..first + size`. The size is 0 for a node outside the tree.
    first: u32,
    size: u32,
}

/// A forest over numbered nodes. Node 0 is the parent of every root, and is in no relation itself.
pub(super) struct Tree(Vec<Node>);

impl Tree {
    /// `links` gives (node, parent), parents first.
    pub fn new(count: usize, links: impl DoubleEndedIterator<Item = (u32, u32)> + Clone) -> Self {
        let mut all = vec![Node::default(); count];
        let nodes = &mut all[..];
        for (node, parent) in links.clone().rev() {
            let size = nodes[node as usize].size + 1;
            // For now `first` is relative to the parent's.
            nodes[node as usize] = Node { parent, first: nodes[parent as usize].size + 1, size };
            nodes[parent as usize].size += size;
        }
        for (node, parent) in links {
            nodes[node as usize].first += nodes[parent as usize].first;
        }
        nodes[0].size = 0;
        Self(all)
    }

    /// The dominator tree of the first `count` nodes of a search, by Lengauer and Tarjan's algorithm with path
    /// compression.
    pub fn of_dominators<'g>(search: &Search, count: usize, predecessors: impl Fn(u32) -> &'g [u32]) -> Self {
        let order = &search.order[..count];
        let number = |node: u32| search.visits[node as usize].entered;
        let vertex = |(own, &node): (u32, &u32)| {
            let parent = number(search.visits[node as usize].parent);
            Vertex { ancestor: parent, best: own, semi: parent, dominator: parent, waiting: 0, next_waiting: 0 }
        };
        let mut vertices: Vec<Vertex> = (0..count as u32).zip(order).map(vertex).collect();
        let mut forest = Forest { vertices: &mut vertices, path: Vec::new() };
        let mut are_all_settled = true;
        for (own, &node) in (0..count as u32).zip(order).skip(1).rev() {
            let Vertex { waiting: mut waiter, semi: parent, .. } = *forest.at(own);
            while waiter != 0 {
                let best = forest.lowest_above(waiter, own);
                let is_settled = forest.at(best).semi >= own;
                forest.at(waiter).dominator = if is_settled { own } else { best };
                (waiter, are_all_settled) = (forest.at(waiter).next_waiting, are_all_settled & is_settled);
            }
            // A sole predecessor is the parent, unless the search started here.
            let sources @ [_, _, ..] = predecessors(node) else { continue };
            let mut semi = parent;
            for from in sources.iter().map(|&from| number(from)) {
                if from > own && (from as usize) < count {
                    let best = forest.lowest_above(from, own);
                    semi = semi.min(forest.at(best).semi);
                } else if from != 0 {
                    semi = semi.min(from);
                }
            }
            // Most blocks have their parent as semidominator, which is then their dominator too.
            if semi != parent {
                let next_waiting = std::mem::replace(&mut forest.at(semi).waiting, own);
                let vertex = forest.at(own);
                (vertex.semi, vertex.dominator, vertex.next_waiting) = (semi, semi, next_waiting);
            }
        }
        for own in 1..if are_all_settled { 0 } else { count as u32 } {
            let Vertex { semi, dominator, .. } = *forest.at(own);
            if dominator != semi {
                forest.at(own).dominator = forest.at(dominator).dominator;
            }
        }
        let links = order.iter().zip(&vertices).skip(1);
        Self::new(search.visits.len(), links.map(|(&node, vertex)| (node, order[vertex.dominator as usize])))
    }

    #[inline]
    pub fn parent(&self, node: u32) -> u32 {
        self.0[node as usize].parent
    }

    /// Whether both are in the tree, and `node` is `ancestor` or lies below it.
    #[inline]
    pub fn contains(&self, ancestor: u32, node: u32) -> bool {
        let ancestor = self.0[ancestor as usize];
        self.0[node as usize].first.wrapping_sub(ancestor.first) < ancestor.size
    }
}

/// A node during the dominator computation. Every field is a preorder number.
#[derive(Clone, Copy)]
struct Vertex {
    ancestor: u32,
    /// The vertex with the least semidominator between this one and `ancestor`.
    best: u32,
    semi: u32,
    dominator: u32,
    /// A linked list of the vertices whose semidominator this is.
    waiting: u32,
    next_waiting: u32,
}

struct Forest<'v> {
    vertices: &'v mut [Vertex],
    path: Vec<u32>,
}

impl Forest<'_> {
    #[inline]
    fn at(&mut self, number: u32) -> &mut Vertex {
        &mut self.vertices[number as usize]
    }

    /// The vertex with the least semidominator among `start` and those of its ancestors that come after `limit`.
    #[inline]
    fn lowest_above(&mut self, start: u32, limit: u32) -> u32 {
        let mut top = start;
        while self.at(top).ancestor > limit {
            self.path.push(top);
            top = self.at(top).ancestor;
        }
        let Vertex { ancestor, mut best, .. } = *self.at(top);
        while let Some(below) = self.path.pop() {
            let own = self.at(below).best;
            if self.at(own).semi <= self.at(best).semi {
                best = own;
            }
            let vertex = self.at(below);
            (vertex.ancestor, vertex.best) = (ancestor, best);
        }
        best
    }
}

//! Depth-first search over numbered nodes, without recursion.

/// Where a search met a node. Both numbers count from 1, and are 0 if it never did.
#[derive(Clone, Copy, Default)]
pub(crate) struct Visit {
    pub entered: u32,
    pub left: u32,
    /// The node that the search came from, or 0 at a root.
    pub parent: u32,
    pub root: u32,
}

/// A depth-first forest. Node 0 is no node: it stands above every root.
pub(crate) struct Search {
    pub visits: Vec<Visit>,
    /// The nodes by [`Visit::entered`].
    pub order: Vec<u32>,
    left: u32,
}

impl Search {
    pub fn new(nodes: usize) -> Self {
        let mut order = Vec::with_capacity(nodes);
        order.push(0);
        Self { visits: vec![Visit::default(); nodes], order, left: 0 }
    }

    pub fn is_complete(&self) -> bool {
        self.order.len() == self.visits.len()
    }

    /// Grows a tree from each root that has not been met yet.
    pub fn extend<'g>(&mut self, roots: impl IntoIterator<Item = u32>, successors: impl Fn(u32) -> &'g [u32]) {
        for root in roots {
            if self.visits[root as usize].entered != 0 {
                continue;
            }
            self.enter(root, 0, root);
            let (mut node, mut next) = (root, 0);
            while node != 0 {
                let rest = &successors(node)[next..];
                if let Some(found) = rest.iter().position(|&to| self.visits[to as usize].entered == 0) {
                    // Until a node is left, `left` holds the place to resume at, so no stack is needed.
                    self.visits[node as usize].left = (next + found + 1) as u32;
                    self.enter(rest[found], node, root);
                    (node, next) = (rest[found], 0);
                } else {
                    self.left += 1;
                    self.visits[node as usize].left = self.left;
                    node = self.visits[node as usize].parent;
                    next = self.visits[node as usize].left as usize;
                }
            }
        }
    }

    #[inline]
    fn enter(&mut self, node: u32, parent: u32, root: u32) {
        self.visits[node as usize] = Visit { entered: self.order.len() as u32, left: 0, parent, root };
        self.order.push(node);
    }

    /// Whether `node` is `ancestor` or lies below it.
    #[inline]
    pub fn descends(&self, node: u32, ancestor: u32) -> bool {
        let (node, ancestor) = (self.visits[node as usize], self.visits[ancestor as usize]);
        ancestor.entered <= node.entered && node.left <= ancestor.left
    }
}

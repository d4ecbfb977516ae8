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
        let (visits, order) = (&mut self.visits[..], &mut self.order);
        let mut left = self.left;
        for root in roots {
            let (mut node, mut next) = (0, Some(root).filter(|&root| visits[root as usize].entered == 0));
            while let Some(entered) = next {
                visits[entered as usize] = Visit { entered: order.len() as u32, left: 0, parent: node, root };
                order.push(entered);
                (node, next) = (entered, None);
                let mut tried = 0;
                while node != 0 {
                    let rest = successors(node).get(tried..).unwrap_or_default();
                    let found = rest.iter().position(|&to| visits[to as usize].entered == 0);
                    let visit = &mut visits[node as usize];
                    if let Some(found) = found {
                        // Until a node is left, `left` holds the place to resume at, so no stack is needed.
                        (visit.left, next) = ((tried + found + 1) as u32, Some(rest[found]));
                        break;
                    }
                    left += 1;
                    (visit.left, node) = (left, visit.parent);
                    tried = visits[node as usize].left as usize;
                }
            }
        }
        self.left = left;
    }

    /// Whether `node` is `ancestor` or lies below it.
    #[inline]
    pub fn descends(&self, node: u32, ancestor: u32) -> bool {
        let (node, ancestor) = (self.visits[node as usize], self.visits[ancestor as usize]);
        ancestor.entered <= node.entered && node.left <= ancestor.left
    }
}

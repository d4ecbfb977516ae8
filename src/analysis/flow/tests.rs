//! Holds the analyses to slow, literal versions of the specification's definitions.

use std::collections::BTreeSet;

use super::{Block, Cfg, Construct, ConstructKind, Constructs};
use crate::analysis::test_modules::{Random, Words};
use crate::binary::{Id, Module};
use crate::grammar::Op;

#[derive(Clone, Debug, Default)]
struct Node {
    merge: Option<usize>,
    continue_target: Option<usize>,
    is_switch: bool,
    targets: Vec<usize>,
}

/// One function. Node 0 is its entry block.
#[derive(Debug)]
struct Graph(Vec<Node>);

impl Graph {
    fn arbitrary(random: &mut Random) -> Self {
        let count = 1 + random.below(14);
        let mut node = || {
            let merge = (random.below(3) == 0).then(|| random.below(count));
            let continue_target = merge.and_then(|_| (random.below(2) == 0).then(|| random.below(count)));
            let targets: Vec<_> = (0..random.below(4)).map(|_| random.below(count)).collect();
            Node { merge, continue_target, is_switch: targets.len() > 2, targets }
        };
        Self((0..count).map(|_| node()).collect())
    }

    /// Nested statements, and then a few branches sent astray.
    fn structured(random: &mut Random) -> Self {
        let mut graph = Self(vec![Node::default(); 2]);
        let body = graph.statement(random, 3, 1, &[]);
        graph.0[0].targets = vec![body];
        for _ in 0..random.below(3) {
            let (from, to) = (random.below(graph.0.len()), 1 + random.below(graph.0.len() - 1));
            if let Some(target) = graph.0[from].targets.last_mut() {
                *target = to;
            }
        }
        graph
    }

    fn add(&mut self, targets: Vec<usize>) -> usize {
        self.0.push(Node { targets, ..Node::default() });
        self.0.len() - 1
    }

    fn statement(&mut self, random: &mut Random, depth: usize, next: usize, exits: &[usize]) -> usize {
        if depth == 0 || random.below(5) == 0 {
            let exit = exits.get(random.below(5)).copied();
            return self.add(vec![exit.unwrap_or(next)]);
        }
        let header = self.add(Vec::new());
        let merge = self.statement(random, depth - 1, next, exits);
        let mut node = Node { merge: Some(merge), ..Node::default() };
        match random.below(7) {
            0 => (node.continue_target, node.targets) = (Some(header), vec![header, merge]),
            1 | 2 => node.targets = (0..2).map(|_| self.statement(random, depth - 1, merge, exits)).collect(),
            3 | 4 => {
                let latch = self.add(vec![header, merge]);
                let target = if random.below(2) == 0 { latch } else { self.statement(random, depth - 1, latch, &[]) };
                node.continue_target = Some(target);
                node.targets = vec![self.statement(random, depth - 1, target, &[merge, target])];
            }
            _ => {
                (node.is_switch, node.targets) = (true, vec![merge]);
                for _ in 0..3 {
                    let next = node.targets[random.below(node.targets.len())];
                    node.targets.push(self.statement(random, depth - 1, next, &[merge]));
                }
            }
        }
        self.0[header] = node;
        header
    }

    /// Two copies of the function, so that the second one's numbers do not start at 1.
    fn words(&self) -> Vec<u32> {
        let mut words = Words::new();
        words.add(Op::TypeInt, &[1, 32, 0]);
        words.add(Op::Constant, &[1, 2, 0]);
        for base in [10, 500_000] {
            let label = |node: usize| base + 1 + node as u32;
            words.add(Op::Function, &[1, base, 0, 1]);
            for (own, node) in self.0.iter().enumerate() {
                words.add(Op::Label, &[label(own)]);
                match (node.merge, node.continue_target) {
                    (Some(merge), Some(target)) => words.add(Op::LoopMerge, &[label(merge), label(target), 0]),
                    (Some(merge), None) => words.add(Op::SelectionMerge, &[label(merge), 0]),
                    _ => {}
                }
                let pairs: Vec<u32> = node.targets.iter().flat_map(|&target| [2, label(target)]).collect();
                match node.targets[..] {
                    _ if node.is_switch => words.add(Op::Switch, &pairs),
                    [yes, no] => words.add(Op::BranchConditional, &[2, label(yes), label(no)]),
                    [only] => words.add(Op::Branch, &[label(only)]),
                    _ => words.add(Op::Return, &[]),
                }
            }
            words.add(Op::FunctionEnd, &[]);
        }
        words.0
    }

    fn block(&self, node: usize) -> Block {
        Block((self.0.len() + 1 + node) as u32)
    }

    fn nodes(&self, module: &Module, labels: &[u32]) -> Vec<usize> {
        labels.iter().map(|&label| Block::labelled(module, Id(label)).0 as usize - self.0.len() - 1).collect()
    }

    fn edges(&self, from: usize, structural: bool) -> Vec<usize> {
        let node = &self.0[from];
        let declared = node.merge.into_iter().chain(node.continue_target).filter(|_| structural);
        declared.chain(node.targets.iter().copied()).collect()
    }

    /// The ends of the paths from `start` that do not include `avoided`.
    fn reach(&self, start: usize, avoided: Option<usize>, structural: bool) -> BTreeSet<usize> {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(node) = pending.pop() {
            if Some(node) != avoided && seen.insert(node) {
                pending.extend(self.edges(node, structural));
            }
        }
        seen
    }

    fn dominated(&self, by: usize, structural: bool) -> BTreeSet<usize> {
        &self.reach(0, None, structural) - &self.reach(0, Some(by), structural)
    }

    fn can_leave(&self, from: usize, avoided: Option<usize>) -> bool {
        self.reach(from, avoided, true).iter().any(|&node| self.edges(node, true).is_empty())
    }

    fn back_edges(&self, path: &mut Vec<usize>, seen: &mut BTreeSet<usize>, found: &mut BTreeSet<(usize, usize)>) {
        let from = path[path.len() - 1];
        found.extend(self.0[from].targets.iter().filter(|to| path.contains(to)).map(|&to| (from, to)));
        for to in self.edges(from, true) {
            if seen.insert(to) {
                path.push(to);
                self.back_edges(path, seen, found);
                path.pop();
            }
        }
    }

    fn all_back_edges(&self) -> BTreeSet<(usize, usize)> {
        let mut found = BTreeSet::new();
        self.back_edges(&mut vec![0], &mut BTreeSet::from([0]), &mut found);
        found
    }

    /// The constructs of section 2.11.2, if the declarations obey section 2.11.1 and every case is dominated.
    fn constructs(&self) -> Option<Vec<(ConstructKind, usize, BTreeSet<usize>)>> {
        let back_edges = self.all_back_edges();
        let reachable = self.reach(0, None, true);
        let mut found = Vec::new();
        back_edges.iter().all(|&(_, to)| self.0[to].continue_target.is_some()).then_some(())?;
        reachable.iter().all(|&node| self.can_leave(node, None)).then_some(())?;
        for &header in &reachable {
            let node = &self.0[header];
            let Some(merge) = node.merge else { continue };
            let (below, after) = (self.dominated(header, true), self.dominated(merge, true));
            (merge != header && below.contains(&merge)).then_some(())?;
            let inside = &below - &after;
            if let Some(target) = node.continue_target {
                let latches: Vec<_> = back_edges.iter().filter(|edge| edge.1 == header).map(|edge| edge.0).collect();
                let [latch] = latches[..] else { return None };
                let mut continued = self.dominated(target, true);
                (inside.contains(&target) && continued.contains(&latch)).then_some(())?;
                // Constructs do not nest if a back-edge block heads another or branches onward.
                (latch == header || self.0[latch].merge.is_none()).then_some(())?;
                self.0[latch].targets.iter().all(|&to| to == header || to == merge).then_some(())?;
                continued.retain(|&each| !self.can_leave(each, Some(latch)));
                continued.contains(&target).then_some(())?;
                if target != header {
                    found.push((ConstructKind::Loop, header, &inside - &continued));
                }
                found.push((ConstructKind::Continue, target, continued));
            } else if node.is_switch {
                for &case in node.targets.iter().filter(|&&case| case != merge).collect::<BTreeSet<_>>() {
                    inside.contains(&case).then_some(())?;
                    found.push((ConstructKind::Case, case, &self.dominated(case, true) - &after));
                }
                found.push((ConstructKind::Switch, header, inside));
            } else {
                found.push((ConstructKind::Selection, header, inside));
            }
        }
        Some(found)
    }
}

#[test]
fn edges_and_dominance_follow_their_definitions() {
    let mut random = Random(1);
    for round in 0..1200 {
        let graph = if round % 20 == 0 { Graph::structured(&mut random) } else { Graph::arbitrary(&mut random) };
        let words = graph.words();
        let module = Module::parse(&words).unwrap();
        let cfg = Cfg::new(&module);
        let all = 0..graph.0.len();
        let (reachable, structural) = (graph.reach(0, None, false), graph.reach(0, None, true));
        let back_edges = graph.all_back_edges();
        let all_leave = all.clone().all(|node| graph.can_leave(node, None));
        for a in all.clone() {
            let block = graph.block(a);
            assert_eq!(cfg.is_reachable(block), reachable.contains(&a), "{a} in {graph:?}");
            assert_eq!(cfg.is_structurally_reachable(block), structural.contains(&a), "{a} in {graph:?}");
            let predecessors: Vec<_> = all.clone().filter(|&from| graph.0[from].targets.contains(&a)).collect();
            assert_eq!(graph.nodes(&module, cfg.predecessors(block)), predecessors);
            let (dominated, structurally) = (graph.dominated(a, false), graph.dominated(a, true));
            for b in all.clone() {
                let other = graph.block(b);
                assert_eq!(cfg.dominates(block, other), dominated.contains(&b), "{a}, {b} in {graph:?}");
                assert_eq!(
                    cfg.structurally_dominates(block, other),
                    structurally.contains(&b),
                    "{a}, {b} in {graph:?}"
                );
                assert!(!cfg.dominates(Block(a as u32 + 1), other), "dominance crosses functions");
                if all_leave {
                    let expected = !graph.can_leave(b, Some(a));
                    assert_eq!(cfg.structurally_post_dominates(block, other), expected, "{a}, {b} in {graph:?}");
                }
                if structural.contains(&a) && graph.0[a].targets.contains(&b) {
                    assert_eq!(cfg.is_back_edge(block, other), back_edges.contains(&(a, b)), "{a}, {b} in {graph:?}");
                    assert_eq!(cfg.is_back_edge(block, other), cfg.rank(other) <= cfg.rank(block));
                }
            }
        }
        Constructs::new(&module, &cfg);
    }
}

#[test]
fn constructs_follow_their_definitions() {
    let mut random = Random(2);
    let (mut compared, mut fall_throughs) = (0, 0);
    for round in 0..3000 {
        let graph = if round % 10 == 0 { Graph::structured(&mut random) } else { Graph::arbitrary(&mut random) };
        let Some(expected) = graph.constructs() else { continue };
        let words = graph.words();
        let module = Module::parse(&words).unwrap();
        let cfg = Cfg::new(&module);
        let constructs = Constructs::new(&module, &cfg);
        assert_eq!(constructs.all().len(), 2 * expected.len(), "{graph:?}");
        for (kind, first, blocks) in &expected {
            let same = |&each: &Construct| {
                constructs.kind(each) == Some(*kind) && constructs.first_block(each) == graph.block(*first)
            };
            let members = |construct| -> BTreeSet<usize> {
                (0..graph.0.len()).filter(|&node| constructs.contains(construct, graph.block(node))).collect()
            };
            let construct = constructs.all().filter(same).find(|&each| members(each) == *blocks);
            let construct = construct.unwrap_or_else(|| panic!("no {kind:?} {blocks:?} in {graph:?}"));
            compared += 1;
            if *kind == ConstructKind::Case {
                let switch = constructs.declarer(construct).0 as usize - graph.0.len() - 1;
                let live = graph.reach(*first, graph.0[switch].merge, false);
                let own = blocks.iter().filter(|&&node| constructs.innermost(graph.block(node)) == construct);
                let targets = own.filter(|node| live.contains(node)).flat_map(|&node| &graph.0[node].targets);
                let is_other_case = |&to: &usize| {
                    to != *first && Some(to) != graph.0[switch].merge && graph.0[switch].targets.contains(&to)
                };
                let next = Vec::from_iter(targets.copied().filter(is_other_case).collect::<BTreeSet<_>>());
                assert_eq!(graph.nodes(&module, constructs.next_cases(graph.block(*first))), next, "{graph:?}");
                fall_throughs += next.len();
            }
        }
    }
    assert!(compared > 1000 && fall_throughs > 50, "only {compared} constructs and {fall_throughs} fall-throughs");
}

#[test]
fn deep_graphs_need_no_stack() {
    let count = 100_000;
    let node = |own: usize| Node { targets: vec![(own + 1).min(count - 1), own / 2 + 1], ..Node::default() };
    let graph = Graph((0..count).map(node).collect());
    let words = graph.words();
    let check = move || {
        let cfg = Cfg::new(&Module::parse(&words).unwrap());
        assert_eq!(cfg.dominator(graph.block(count - 1)), graph.block(count - 2));
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(check).unwrap().join().unwrap();
}

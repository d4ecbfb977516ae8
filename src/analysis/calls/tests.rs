//! Holds the call graph and what follows from it to a plain search from each function.

use std::collections::BTreeSet;

use super::{CallGraph, EntryPoints, Function, StaticUses};
use crate::analysis::test_modules::{Random, Words};
use crate::binary::{Id, Module};
use crate::grammar::Op;

const VARIABLES: u32 = 10;
const FUNCTIONS: u32 = 100;

fn reach(calls: &[Vec<usize>], roots: &[usize]) -> BTreeSet<usize> {
    let (mut seen, mut pending) = (BTreeSet::new(), roots.to_vec());
    while let Some(function) = pending.pop() {
        if seen.insert(function) {
            pending.extend(&calls[function]);
        }
    }
    seen
}

#[test]
fn reach_recursion_and_uses_follow_their_definitions() {
    let mut random = Random(3);
    for round in 0..200 {
        // Some rounds have more entry points than one batch takes, with or without recursion.
        let count = if round % 40 == 0 { 250 } else { 1 + random.below(10) };
        let mut some = |limit| -> Vec<usize> { (0..random.below(3)).map(|_| random.below(limit)).collect() };
        let mut calls: Vec<_> = (0..count).map(|_| some(count)).collect();
        if round % 80 == 0 {
            (0..count).for_each(|own| calls[own].retain(|&callee| callee > own));
        }
        let loads: Vec<_> = (0..count).map(|_| some(6)).collect();
        let entries: Vec<_> = (0..random.below(count + 1)).map(|_| (random.below(3), random.below(count))).collect();
        let mut words = Words::new();
        for &(model, function) in &entries {
            words.add(Op::EntryPoint, &[model as u32, FUNCTIONS + function as u32, 0]);
        }
        words.add(Op::TypeVoid, &[1]);
        for variable in 0..5 {
            words.add(Op::Variable, &[1, VARIABLES + variable, 6]);
        }
        words.add(Op::Variable, &[1, VARIABLES + 5, 6, VARIABLES]);
        let mut results = 1000..;
        for function in 0..count {
            words.add(Op::Function, &[1, FUNCTIONS + function as u32, 0, 1]);
            for &callee in &calls[function] {
                words.add(Op::FunctionCall, &[1, results.next().unwrap(), FUNCTIONS + callee as u32]);
            }
            for &variable in &loads[function] {
                words.add(Op::Load, &[1, results.next().unwrap(), VARIABLES + variable as u32]);
            }
            words.add(Op::FunctionEnd, &[]);
        }
        let module = Module::parse(&words.0).unwrap();
        let (graph, entry_points) = (CallGraph::new(&module), EntryPoints::new(&module));
        let uses = StaticUses::new(&module, &graph, &entry_points);
        let handle = |function: usize| Function(function as u32 + 1);
        let trees: Vec<_> = (0..count).map(|root| reach(&calls, &[root])).collect();
        let recursive: Vec<_> = (0..count).map(|own| reach(&calls, &calls[own]).contains(&own)).collect();

        for own in 0..count {
            assert_eq!(graph.recursive_call(handle(own)).is_present(), recursive[own]);
            let reaches_cycle = trees[own].iter().any(|&each| recursive[each]);
            assert_eq!(graph.reachable_recursion(handle(own)).is_present(), reaches_cycle);
            let reaching: Vec<_> = (1..).zip(&entries).filter(|(_, entry)| trees[entry.1].contains(&own)).collect();
            let ids: Vec<u32> = reaching.iter().map(|(id, _)| *id).collect();
            assert_eq!(entry_points.reaching(&graph, handle(own)), ids);
            let first_of = |model| reaching.iter().find(|(_, entry)| entry.0 == model).map(|(id, _)| *id);
            assert_eq!(entry_points.one_per_model(&graph, handle(own)), Vec::from_iter((0..3).filter_map(first_of)));

            let path = graph.path(handle(0), handle(own));
            assert_eq!(path.is_some(), trees[0].contains(&own));
            let end = path.into_iter().flatten().fold(handle(0), |at, call| {
                assert_eq!(Function::holding(&module, call), at);
                Function::defined_by(&module, module.view(call).operand_definition(0).unwrap().id())
            });
            assert!(end == handle(own) || !trees[0].contains(&own));
        }
        for (id, &(_, root)) in (1..).zip(&entries) {
            let mut used: BTreeSet<usize> = trees[root].iter().flat_map(|&each| loads[each].clone()).collect();
            if used.contains(&5) {
                used.insert(0);
            }
            let used = used.iter().map(|&variable| module.definition(VARIABLES + variable as u32).unwrap().id().0);
            assert_eq!(uses.of_entry_point(handle(root)), Vec::from_iter(used.clone()));
            assert_eq!(entry_points.call_tree(&graph, handle(root)).len(), trees[root].len());
            for variable in used.map(Id) {
                assert!(uses.entry_points_using(&entry_points, variable).contains(&id));
                assert_eq!(module.record(uses.first_use(&graph, handle(root), variable).unwrap()).op, Op::Load);
            }
        }
    }
}

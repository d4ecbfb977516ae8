//! The call graph, and what entry points reach. Declared in facts/calls.ron.

use std::cell::OnceCell;

use super::{Facts, List, Reads};
use crate::analysis::{CallGraph, EntryPoints, Function, StaticUses};
use crate::binary::Id;
use crate::grammar::Op;

#[derive(Default)]
pub(super) struct Calls {
    graph: OnceCell<CallGraph>,
    entry_points: OnceCell<EntryPoints>,
    static_uses: OnceCell<StaticUses>,
}

impl Facts<'_> {
    #[inline]
    pub(super) fn call_graph(&self) -> &CallGraph {
        self.calls.graph.get_or_init(|| CallGraph::new(self.module))
    }

    #[inline]
    fn entry_points(&self) -> &EntryPoints {
        self.calls.entry_points.get_or_init(|| EntryPoints::new(self.module))
    }

    fn static_uses(&self) -> &StaticUses {
        self.calls.static_uses.get_or_init(|| StaticUses::new(self.module, self.call_graph(), self.entry_points()))
    }

    #[inline]
    pub(super) fn holder(&self, x: Id) -> Function {
        Function(self.record(self.function(x)).ordinal)
    }

    fn root(&self, entry: Id) -> Function {
        self.entry_points().find(entry).map(|entry| entry.function).unwrap_or_default()
    }

    pub fn calls(&self, x: Id) -> List<'_> {
        List::of(self.call_graph().calls(self.holder(x)))
    }

    pub fn call_sites(&self, x: Id) -> List<'_> {
        List::of(self.call_graph().call_sites(self.holder(x)))
    }

    pub fn function_parameters(&self, x: Id) -> List<'_> {
        let function = self.function(x);
        let mut found = self.builder();
        for (id, record) in (function.0 + 1..).zip(&self.arrays.records[function.0 as usize + 1..]) {
            if !function.is_present() || record.function != function || record.block.is_present() {
                break;
            }
            found.push(Id(if record.op == Op::FunctionParameter { id } else { 0 }));
        }
        found.finish()
    }

    pub fn reachable_recursion(&self, x: Id) -> Id {
        self.call_graph().reachable_recursion(self.holder(x))
    }

    pub fn recursion_path(&self, call: Id) -> List<'_> {
        self.path(self.holder(self.id_at(call, 0)), call)
    }

    pub fn call_tree(&self, entry: Id) -> List<'_> {
        List::of(self.entry_points().call_tree(self.call_graph(), self.root(entry)))
    }

    pub fn call_path(&self, entry: Id, x: Id) -> List<'_> {
        self.path(self.root(entry), x)
    }

    fn path(&self, from: Function, x: Id) -> List<'_> {
        let calls = self.call_graph().path(from, self.holder(x));
        calls.map_or(List::EMPTY, |calls| self.list(calls.into_iter().chain([x]).map(|step| self.function(step))))
    }

    #[inline]
    pub fn declared_entry_points(&self, x: Id) -> List<'_> {
        List::of(self.entry_points().declared(self.holder(x)))
    }

    pub fn execution_modes(&self, function: Id) -> List<'_> {
        List::of(self.entry_points().modes(Function::defined_by(self.module, function)))
    }

    #[inline]
    pub fn entry_per_model(&self, x: Id) -> List<'_> {
        List::of(self.entry_points().one_per_model(self.call_graph(), self.holder(x)))
    }

    pub fn entry_per_model_and_modes(&self, x: Id) -> List<'_> {
        List::of(self.entry_points().one_per_model_and_modes(self.module, self.call_graph(), self.holder(x)))
    }

    pub fn reaching_entry_points(&self, x: Id) -> List<'_> {
        List::of(self.entry_points().reaching(self.call_graph(), self.holder(x)))
    }

    pub fn used_variables(&self, entry: Id) -> List<'_> {
        List::of(self.static_uses().of_entry_point(self.root(entry)))
    }

    pub fn static_uses_cut_short(&self) -> bool {
        self.static_uses().is_truncated()
    }

    pub fn entry_points_using(&self, variable: Id) -> List<'_> {
        List::of(self.static_uses().entry_points_using(self.entry_points(), variable))
    }

    pub fn first_use_from(&self, entry: Id, variable: Id) -> Id {
        self.static_uses().first_use(self.call_graph(), self.root(entry), variable).unwrap_or_default()
    }
}

//! Which entry points reach each function.

use std::cell::OnceCell;

use super::{CallGraph, Function};
use crate::analysis::lists::{Lists, zeros};
use crate::binary::{Id, Module};
use crate::grammar::{Kind, Op};

/// An OpEntryPoint or OpConditionalEntryPointINTEL that names a function and a known execution model.
#[derive(Clone, Copy, Debug)]
pub struct EntryPoint {
    /// The instruction.
    pub id: Id,
    /// A value of [`Kind::ExecutionModel`].
    pub model: u32,
    /// Its function.
    pub function: Function,
}

/// The entry points, their execution modes and their call trees. Lists hold instructions, as [`Id::from_number`]
/// counts them.
///
/// Thousands of entry points may share thousands of functions, so prefer the lists that keep one entry point of a
/// kind: they stay short.
pub struct EntryPoints {
    all: Vec<EntryPoint>,
    /// Two lists for each function: the entry points that name it, then the execution modes that do.
    naming: Lists,
    by_model: OnceCell<Lists>,
    by_modes: OnceCell<Lists>,
    reaching: OnceCell<Lists>,
    call_trees: OnceCell<Lists>,
}

impl EntryPoints {
    /// Finds them. What they reach waits for the first query.
    pub fn new(module: &Module) -> Self {
        let function_at = |id: Id, at: usize| {
            let operands = module.resolved_operands(id);
            operands.get(at).map(|&id| Function::defined_by(module, Id(id))).filter(|&found| found != Function::NONE)
        };
        let mut all = Vec::with_capacity(module.alike(Op::EntryPoint).len());
        for (op, at) in [(Op::EntryPoint, 0), (Op::ConditionalEntryPointINTEL, 1)] {
            for id in module.alike(op).iter().map(|&id| Id(id)) {
                let Some(function) = function_at(id, at + 1) else { continue };
                let model = module.view(id).operand_words()[at];
                all.extend(Kind::ExecutionModel.enumerant(model).map(|_| EntryPoint { id, model, function }));
            }
        }
        all.sort_unstable_by_key(|entry| entry.id);
        let modes = [Op::ExecutionMode, Op::ExecutionModeId].map(|op| module.alike(op));
        let mut naming = Vec::with_capacity(all.len() + modes[0].len());
        naming.extend(all.iter().map(|entry| (2 * entry.function.0, entry.id.0)));
        for &mode in modes.into_iter().flatten() {
            naming.extend(function_at(Id(mode), 0).map(|function| (2 * function.0 + 1, mode)));
        }
        naming[all.len()..].sort_unstable_by_key(|&(_, mode)| mode);
        Self {
            all,
            naming: Lists::group(2 * Function::count(module), &naming),
            by_model: OnceCell::new(),
            by_modes: OnceCell::new(),
            reaching: OnceCell::new(),
            call_trees: OnceCell::new(),
        }
    }

    /// All of them, in order.
    pub fn all(&self) -> &[EntryPoint] {
        &self.all
    }

    /// The one that this instruction declares.
    pub fn find(&self, id: Id) -> Option<&EntryPoint> {
        self.all.binary_search_by_key(&id, |entry| entry.id).ok().map(|found| &self.all[found])
    }

    /// The entry points that name this function itself.
    #[inline]
    pub fn declared(&self, function: Function) -> &[u32] {
        self.naming.get(2 * function.0)
    }

    /// The OpExecutionMode and OpExecutionModeId instructions that name this function.
    #[inline]
    pub fn modes(&self, function: Function) -> &[u32] {
        self.naming.get(2 * function.0 + 1)
    }

    /// For each execution model in which a function runs, the first entry point that reaches it.
    #[inline]
    pub fn one_per_model(&self, graph: &CallGraph, function: Function) -> &[u32] {
        self.by_model.get_or_init(|| self.first_of_each(graph, |entry| entry.model)).get(function.0)
    }

    /// The same for each execution model and set of execution modes, whatever the modes' operands.
    #[inline]
    pub fn one_per_model_and_modes(&self, module: &Module, graph: &CallGraph, function: Function) -> &[u32] {
        let kind = |entry: &EntryPoint| {
            let mode = |&mode: &u32| module.view(Id(mode)).operand_words().get(1).copied();
            let mut modes: Vec<u32> = self.modes(entry.function).iter().filter_map(mode).collect();
            modes.sort_unstable();
            modes.dedup();
            (entry.model, modes)
        };
        self.by_modes.get_or_init(|| self.first_of_each(graph, kind)).get(function.0)
    }

    /// Every entry point that reaches a function.
    pub fn reaching(&self, graph: &CallGraph, function: Function) -> &[u32] {
        self.reaching.get_or_init(|| self.first_of_each(graph, |entry| entry.id)).get(function.0)
    }

    /// The functions that an entry point's function reaches, itself first.
    pub fn call_tree(&self, graph: &CallGraph, function: Function) -> &[u32] {
        let build = || {
            let mut walk = Walk::new(graph);
            let mut pairs = Vec::new();
            for root in graph.all().filter(|&root| !self.declared(root).is_empty()) {
                walk.forget();
                walk.visit(root, |reached| pairs.push((root.0, graph.definition(reached).0)));
            }
            Lists::group(graph.count(), &pairs)
        };
        self.call_trees.get_or_init(build).get(function.0)
    }

    /// For each function, the first entry point of each kind that reaches it.
    fn first_of_each<K: Ord>(&self, graph: &CallGraph, kind: impl Fn(&EntryPoint) -> K) -> Lists {
        let mut entries: Vec<_> = self.all.iter().map(|entry| (kind(entry), entry)).collect();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        let mut walk = Walk::new(graph);
        let mut pairs = Vec::with_capacity(graph.count());
        for alike in entries.chunk_by(|a, b| a.0 == b.0) {
            walk.forget();
            for (_, entry) in alike {
                walk.visit(entry.function, |reached| pairs.push((reached.0, entry.id.0)));
            }
        }
        Lists::group(graph.count(), &pairs)
    }
}

/// Repeated walks down the call graph, each of which costs only what it visits.
pub(super) struct Walk<'g> {
    graph: &'g CallGraph,
    round: u32,
    seen_in_round: Vec<u32>,
    pending: Vec<u32>,
}

impl<'g> Walk<'g> {
    pub fn new(graph: &'g CallGraph) -> Self {
        Self { graph, round: 1, seen_in_round: zeros(graph.count()), pending: Vec::new() }
    }

    pub fn forget(&mut self) {
        self.round += 1;
    }

    /// Visits what `root` reaches and no visit has since [`Walk::forget`].
    pub fn visit(&mut self, root: Function, mut visit: impl FnMut(Function)) {
        self.pending.push(root.0);
        while let Some(function) = self.pending.pop() {
            if std::mem::replace(&mut self.seen_in_round[function as usize], self.round) != self.round {
                visit(Function(function));
                self.pending.extend(self.graph.callees(function).iter().rev());
            }
        }
    }
}

//! The static call graph.

use std::cell::OnceCell;
use std::collections::VecDeque;

use hashbrown::HashMap;

use crate::analysis::lists::Lists;
use crate::analysis::search::Search;
use crate::binary::{Id, Module};
use crate::grammar::Op;

/// A function or graph, numbered from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Function(pub(crate) u32);

impl Function {
    /// No function. Every query accepts it, and answers with nothing or false.
    pub const NONE: Self = Self(0);

    /// The function that this instruction starts, if it is an OpFunction.
    #[inline]
    pub fn defined_by(module: &Module, definition: Id) -> Self {
        let record = module.record(definition);
        Self(if record.op == Op::Function { record.ordinal } else { 0 })
    }

    /// The function that holds this instruction, from its OpFunction to its OpFunctionEnd.
    #[inline]
    pub fn holding(module: &Module, instruction: Id) -> Self {
        Self(module.record(module.record(instruction).function).ordinal)
    }

    /// The length of an array that functions index.
    pub(crate) fn count(module: &Module) -> usize {
        let last = |op| module.alike_backwards(op).next().map_or(0, |id| module.record(id).ordinal);
        last(Op::Function).max(last(Op::GraphARM)) as usize + 1
    }
}

/// The graph's strongly connected components.
pub(super) struct Components {
    /// Each function's component. A call never leads to a lower number.
    pub of: Vec<u32>,
    /// By function: a call of its own that can lead back to it.
    recursive_calls: Vec<Id>,
    /// By component: such a call in it or in one that it reaches.
    cycles: Vec<Id>,
}

/// The calls to each function, which few modules ask for.
struct Incoming {
    calls: Lists,
    /// The function that holds each item of `calls`.
    callers: Vec<u32>,
}

/// The OpFunctionCall instructions that join functions. Lists hold instructions, as [`Id::from_number`] counts them.
pub struct CallGraph {
    definitions: Vec<Id>,
    calls: Lists,
    /// The function that each item of `calls` calls.
    callees: Vec<u32>,
    incoming: OnceCell<Incoming>,
    /// Whether all calls go to earlier functions or all to later ones, as most compilers have it. No cycle does.
    is_one_way: bool,
    components: OnceCell<Components>,
}

impl CallGraph {
    /// Builds the graph. A call that is outside a function, or is not to one, is left out.
    pub fn new(module: &Module) -> Self {
        let count = Function::count(module);
        let mut definitions = vec![Id::ABSENT; count];
        for definition in [Op::Function, Op::GraphARM].into_iter().flat_map(|op| module.alike_backwards(op)) {
            definitions[module.record(definition).ordinal as usize] = definition;
        }
        let most = module.alike(Op::FunctionCall).len();
        let (mut all_go_back, mut all_go_on) = (true, true);
        let (mut calls, mut callees) = (Lists::with_capacity(count, most), Vec::with_capacity(most));
        for &call in module.alike(Op::FunctionCall) {
            let operands = module.resolved_operands(Id(call));
            let callee = operands.first().map_or(0, |&callee| Function::defined_by(module, Id(callee)).0);
            let caller = Function::holding(module, Id(call)).0;
            if caller != 0 && callee != 0 {
                calls.skip_to(caller);
                calls.push(call);
                callees.push(callee);
                (all_go_back, all_go_on) = (all_go_back & (callee < caller), all_go_on & (callee > caller));
            }
        }
        calls.close();
        let is_one_way = all_go_back || all_go_on;
        Self { definitions, calls, callees, incoming: OnceCell::new(), is_one_way, components: OnceCell::new() }
    }

    /// Every function, in order.
    pub fn all(&self) -> impl ExactSizeIterator<Item = Function> + use<> {
        (1..self.definitions.len() as u32).map(Function)
    }

    /// Its OpFunction.
    #[inline]
    pub fn definition(&self, function: Function) -> Id {
        self.definitions[function.0 as usize]
    }

    /// The calls that it makes, in order.
    #[inline]
    pub fn calls(&self, function: Function) -> &[u32] {
        self.calls.get(function.0)
    }

    /// The calls to it, in order.
    #[inline]
    pub fn call_sites(&self, function: Function) -> &[u32] {
        self.incoming().calls.get(function.0)
    }

    /// Its first call that can lead back to it.
    pub fn recursive_call(&self, function: Function) -> Id {
        self.components().recursive_calls[function.0 as usize]
    }

    /// A call on a cycle that it reaches. All functions of a cycle give the same one.
    pub fn reachable_recursion(&self, function: Function) -> Id {
        if self.is_one_way {
            return Id::ABSENT;
        }
        let components = self.components();
        components.cycles[components.of[function.0 as usize] as usize]
    }

    /// The fewest calls that lead from one function to another, outermost first. It searches, so it is for messages.
    pub fn path(&self, from: Function, to: Function) -> Option<Vec<Id>> {
        // Searching from the callee visits only what reaches it.
        let mut onward: HashMap<u32, (Id, u32)> = HashMap::from([(to.0, (Id::ABSENT, 0))]);
        let mut queue = VecDeque::from([to.0]);
        while !onward.contains_key(&from.0) {
            let callee = queue.pop_front()?;
            for (&call, &caller) in self.call_sites(Function(callee)).iter().zip(self.callers(callee)) {
                if onward.try_insert(caller, (Id(call), callee)).is_ok() {
                    queue.push_back(caller);
                }
            }
        }
        let steps = std::iter::successors(onward.get(&from.0), |(_, callee)| onward.get(callee));
        Some(steps.map(|&(call, _)| call).take_while(|call| call.is_present()).collect())
    }

    pub(super) fn count(&self) -> usize {
        self.definitions.len()
    }

    pub(super) fn callees(&self, function: u32) -> &[u32] {
        &self.callees[self.calls.range(function)]
    }

    fn callers(&self, function: u32) -> &[u32] {
        let Incoming { calls, callers } = self.incoming();
        &callers[calls.range(function)]
    }

    fn incoming(&self) -> &Incoming {
        self.incoming.get_or_init(|| {
            let (mut calls, mut callers) = (Vec::new(), Vec::new());
            for caller in self.all() {
                for (&call, &callee) in self.calls(caller).iter().zip(self.callees(caller.0)) {
                    calls.push((callee, call));
                    callers.push((callee, caller.0));
                }
            }
            let count = self.count();
            Incoming { calls: Lists::group(count, &calls), callers: Lists::group(count, &callers).into_items() }
        })
    }

    /// Kosaraju's algorithm: in reverse postorder, each tree of a search against the calls is one component.
    pub(super) fn components(&self) -> &Components {
        self.components.get_or_init(|| {
            let count = self.count();
            let mut forward = Search::new(count);
            forward.extend(1..count as u32, |function| self.callees(function));
            let mut roots = vec![0; count - 1];
            for (function, visit) in (0..).zip(&forward.visits).skip(1) {
                roots[count - 1 - visit.left as usize] = function;
            }
            let mut backward = Search::new(count);
            backward.extend(roots, |function| self.callers(function));
            let of: Vec<u32> =
                backward.visits.iter().map(|visit| backward.visits[visit.root as usize].entered).collect();

            let (mut recursive_calls, mut cycles) = (vec![Id::ABSENT; count], vec![Id::ABSENT; count]);
            for &function in backward.order.iter().rev() {
                let own = of[function as usize] as usize;
                for (&call, &callee) in self.calls.get(function).iter().zip(self.callees(function)).rev() {
                    let other = of[callee as usize] as usize;
                    if other == own {
                        (recursive_calls[function as usize], cycles[own]) = (Id(call), Id(call));
                    } else if !cycles[own].is_present() {
                        cycles[own] = cycles[other];
                    }
                }
            }
            Components { of, recursive_calls, cycles }
        })
    }
}

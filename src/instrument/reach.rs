//! Which functions an entry point can run, and which of those lead to an access.

use hashbrown::{HashMap, HashSet};

use super::access;
use crate::binary::{Id, Instruction, Module};
use crate::grammar::{Form, Op};

/// Unlike in the call graph, any mention of a function counts as a call, since a tensor load or a per-element operation
/// also runs one.
pub(super) struct Reach {
    reached: HashSet<Id>,
    leading_to_access: HashSet<Id>,
}

impl Reach {
    pub fn new(module: &Module) -> Self {
        let (mut callees, mut callers) = (HashMap::<Id, Vec<Id>>::new(), HashMap::<Id, Vec<Id>>::new());
        let mut accessing = Vec::new();
        for instruction in module.instructions() {
            let Some(function) = instruction.function().map(Instruction::id) else { continue };
            if access::is_access(instruction) {
                accessing.push(function);
            }
            let mentioned = access::operands(instruction).filter(|operand| operand.op() == Op::Function);
            for callee in mentioned.filter(|_| instruction.op().form() == Form::Core) {
                callees.entry(function).or_default().push(callee.id());
                callers.entry(callee.id()).or_default().push(function);
            }
        }
        let entries = module.every(Op::EntryPoint).into_iter().filter_map(|entry| entry.operand_definition(1));
        let reached = closure(entries.map(Instruction::id).collect(), &callees);
        Self { reached, leading_to_access: closure(accessing, &callers) }
    }

    pub fn is_reached(&self, function: Id) -> bool {
        self.reached.contains(&function)
    }

    pub fn leads_to_access(&self, function: Id) -> bool {
        self.leading_to_access.contains(&function)
    }
}

fn closure(mut pending: Vec<Id>, edges: &HashMap<Id, Vec<Id>>) -> HashSet<Id> {
    let mut found = HashSet::new();
    while let Some(function) = pending.pop() {
        if found.insert(function) {
            pending.extend(edges.get(&function).into_iter().flatten());
        }
    }
    found
}

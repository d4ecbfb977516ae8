//! The global variables that functions and entry points refer to.

use std::cell::OnceCell;

use super::entry_points::Walk;
use super::{CallGraph, EntryPoints, Function};
use crate::analysis::lists::Lists;
use crate::binary::{Id, Module, Reference};
use crate::grammar::Op;

const VARIABLES: [Op; 2] = [Op::Variable, Op::UntypedVariableKHR];

/// Which module-scope variables are used where. Using a module-scope instruction, such as a variable with an
/// initializer, also uses the variables that it refers to. Lists hold instructions, as [`Id::from_number`] counts
/// them.
#[derive(Default)]
pub struct StaticUses {
    /// Above the [`Id`] of every variable.
    limit: usize,
    direct: Lists,
    /// The instruction that first uses each item of `direct`.
    users: Vec<Id>,
    by_root: Lists,
    by_variable: OnceCell<Lists>,
    truncated: bool,
}

impl StaticUses {
    /// Entry points multiply the variables of the functions that they share. Pairs of the two are listed up to this
    /// many, and one more for each word of the module.
    pub const MAX_PAIRS: usize = 1 << 22;

    /// Finds the uses.
    pub fn new(module: &Module, graph: &CallGraph, entry_points: &EntryPoints) -> Self {
        let mut uses = Self::default();
        let Some(mut last_user) = mark_carriers(module, graph) else { return uses };
        uses.limit = last_user.len() - 1;
        uses.direct = Lists::with_capacity(graph.count(), 16);
        uses.users.reserve(16);
        uses.direct.close();
        let mut pending = Vec::new();
        let mut references = &module.index.references[..];
        references = &references[references.partition_point(|each| (each.user.0 as usize) < uses.limit)..];
        let ends = graph.all().skip(1).map(|next| graph.definition(next)).chain([Id(u32::MAX)]);
        for (function, end) in graph.all().zip(ends) {
            while let Some(Reference { user, definition: Id(used) }) =
                next_new(&mut references, end, &last_user, function)
            {
                if module.record(user).function != graph.definition(function) {
                    continue;
                }
                pending.push(used);
                while let Some(used) = pending.pop() {
                    let Some(last) = last_user.get_mut(used as usize).filter(|last| **last < function.0) else {
                        continue;
                    };
                    *last = function.0;
                    let record = module.record(Id(used));
                    if VARIABLES.contains(&record.op) {
                        uses.direct.push(used);
                        uses.users.push(user);
                    }
                    pending.extend(module.index.resolved[record.operand_range()].iter().filter(|&&inner| inner != 0));
                }
            }
            uses.direct.close();
        }
        match uses.gather(graph, entry_points, Self::MAX_PAIRS + module.words().len()) {
            Some(by_root) => uses.by_root = by_root,
            None => uses.truncated = true,
        }
        uses
    }

    /// Whether entry points were left without variables for passing [`StaticUses::MAX_PAIRS`].
    pub fn is_truncated(&self) -> bool {
        self.truncated
    }

    /// The variables that a function's own instructions use, in the order of their first uses.
    #[inline]
    pub fn direct(&self, function: Function) -> &[u32] {
        self.direct.get(function.0)
    }

    /// The variables that the call tree of an entry point's function uses, in ascending order.
    #[inline]
    pub fn of_entry_point(&self, function: Function) -> &[u32] {
        self.by_root.get(function.0)
    }

    /// The entry points whose call trees use a variable, in order.
    pub fn entry_points_using(&self, entry_points: &EntryPoints, variable: Id) -> &[u32] {
        let build = || {
            let mut pairs = Vec::new();
            for entry in entry_points.all() {
                pairs.extend(self.of_entry_point(entry.function).iter().map(|&variable| (variable, entry.id.0)));
            }
            Lists::group(self.limit, &pairs)
        };
        self.by_variable.get_or_init(build).get(variable.0)
    }

    /// An instruction in the call tree of `root` that uses a variable. It searches, so it is for messages.
    pub fn first_use(&self, graph: &CallGraph, root: Function, variable: Id) -> Option<Id> {
        let mut found = None;
        Walk::new(graph).visit(root, |function| {
            let users = &self.users[self.direct.range(function.0..function.0 + 1)];
            found = found.or_else(|| Some(users[self.direct(function).iter().position(|&used| used == variable.0)?]));
        });
        found
    }

    /// Unites the direct uses over each entry point's call tree. Entry points go down the graph 64 at a time, one bit
    /// each, so that functions which many of them share are not walked for each.
    fn gather(&self, graph: &CallGraph, entry_points: &EntryPoints, mut room: usize) -> Option<Lists> {
        // Most shaders are one function, whose own uses are all that there are.
        if graph.count() == 2 {
            let mut own = self.direct.clone();
            own.sort_items();
            room.checked_sub(own.items().len().saturating_mul(entry_points.all().len()))?;
            return Some(if entry_points.all().is_empty() { Lists::default() } else { own });
        }
        let roots: Vec<Function> = graph.all().filter(|&root| !entry_points.declared(root).is_empty()).collect();
        let mut walk = Walk::new(graph);
        let (mut reached, mut used, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
        let (mut component_bits, mut variable_bits) = (vec![0u64; graph.count()], vec![0u64; self.limit]);
        for batch in roots.chunks(u64::BITS as usize) {
            // A lone entry point reaches everything that is walked, so it can do without the components.
            let components = (batch.len() > 1).then(|| &graph.components().of);
            let component = |function: u32| components.map_or(0, |of| of[function as usize] as usize);
            walk.forget();
            for (bit, &root) in batch.iter().enumerate() {
                walk.visit(root, |function| reached.push(function.0));
                component_bits[component(root.0)] |= 1 << bit;
            }
            reached.sort_unstable_by_key(|&function| component(function));
            for &function in &reached {
                let bits = component_bits[component(function)];
                for &callee in graph.callees(function) {
                    component_bits[component(callee)] |= bits;
                }
                for &variable in self.direct.get(function) {
                    if variable_bits[variable as usize] == 0 {
                        used.push(variable);
                    }
                    variable_bits[variable as usize] |= bits;
                }
            }
            for function in reached.drain(..) {
                component_bits[component(function)] = 0;
            }
            used.sort_unstable();
            for variable in used.drain(..) {
                let mut bits = std::mem::take(&mut variable_bits[variable as usize]);
                while bits != 0 {
                    let root = batch[bits.trailing_zeros() as usize];
                    room = room.checked_sub(entry_points.declared(root).len())?;
                    pairs.push((root.0, variable));
                    bits &= bits - 1;
                }
            }
        }
        Some(Lists::group(graph.count(), &pairs))
    }
}

/// Takes references, from users before `end`, up to one that may lead `function` to a variable that is new to it.
#[inline(never)]
fn next_new(references: &mut &[Reference], end: Id, last_user: &[u32], function: Function) -> Option<Reference> {
    let limit = last_user.len().checked_sub(1)?;
    let is_new = |each: &Reference| last_user[(each.definition.0 as usize).min(limit)] < function.0;
    let passed = references.iter().position(|each| each.user >= end || is_new(each));
    *references = &references[passed.unwrap_or(references.len())..];
    references.first().filter(|each| each.user < end)?;
    references.split_off_first().copied()
}

/// Marks an instruction that leads to no variable. It is above every function's number.
const NEVER: u32 = u32::MAX;

/// By [`Id`]: 0 for a module-scope variable or what refers to one, and else [`NEVER`]. One more stands for all
/// that follow the declarations.
fn mark_carriers(module: &Module, graph: &CallGraph) -> Option<Vec<u32>> {
    let end = graph.definition(graph.all().next()?).0 as usize;
    let first =
        VARIABLES.iter().filter_map(|&op| module.alike(op).first()).min().filter(|&&first| first < end as u32)?;
    let mut marks = vec![NEVER; end + 1];
    for &variable in VARIABLES.iter().flat_map(|&op| module.alike(op).iter().take_while(|&&id| id < end as u32)) {
        marks[variable as usize] = 0;
    }
    let references = &module.index.references;
    let declarations = references[references.partition_point(|each| each.user.0 < *first)..].iter();
    for reference in declarations.take_while(|each| each.user.0 < end as u32) {
        if marks.get(reference.definition.0 as usize) == Some(&0) {
            marks[reference.user.0 as usize] = 0;
        }
    }
    Some(marks)
}

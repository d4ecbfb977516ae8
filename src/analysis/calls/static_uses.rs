//! The global variables that functions and entry points refer to.

use std::cell::OnceCell;
use std::rc::Rc;

use super::entry_points::Walk;
use super::{CallGraph, EntryPoints, Function};
use crate::analysis::lists::{Lists, zeros};
use crate::binary::{Id, Module, Traits};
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
        let Some(Carriers { mut last_user, are_all_plain }) = Carriers::find(module, graph) else { return uses };
        uses.limit = last_user.len();
        uses.direct = Lists::with_capacity(graph.count(), 32);
        uses.users.reserve(32);
        if are_all_plain {
            uses.note_plain_uses(module, &mut last_user);
        } else {
            let mut pending = Vec::new();
            module.instructions().for_each(|user| uses.note_uses(module, user.id(), &mut last_user, &mut pending));
        }
        uses.direct.close();
        match uses.gather(graph, entry_points, Self::MAX_PAIRS + module.words().len()) {
            Some(by_root) => uses.by_root = by_root,
            None => uses.truncated = true,
        }
        uses
    }

    /// For a module in which no declaration refers to a variable.
    fn note_plain_uses(&mut self, module: &Module, last_user: &mut [u32]) {
        for user in module.taking(Traits::GLOBAL_VARIABLE, Id(last_user.len() as u32 - 1)) {
            let function = Function::holding(module, user).0;
            for &used in module.resolved_operands(user).iter().filter(|&&used| is_new(last_user, used, function)) {
                self.add(function, used, user);
            }
        }
    }

    #[inline(always)]
    fn add(&mut self, function: u32, variable: u32, user: Id) {
        self.direct.skip_to(function);
        self.direct.push(variable);
        self.users.push(user);
    }

    /// Adds the variables that `user` is the first in its function to lead to.
    fn note_uses(&mut self, module: &Module, user: Id, last_user: &mut [u32], pending: &mut Vec<u32>) {
        let operands = |id: Id| module.resolved_operands(id);
        let function = Function::holding(module, user).0;
        let mut is_new = |used: u32| is_new(last_user, used, function);
        for &operand in operands(user) {
            let mut next = Some(operand).filter(|&operand| is_new(operand));
            while let Some(used) = next {
                if VARIABLES.contains(&module.record(Id(used)).op) {
                    self.add(function, used, user);
                }
                pending.extend(operands(Id(used)).iter().filter(|&&inner| is_new(inner)));
                next = pending.pop();
            }
        }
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
            let users = &self.users[self.direct.range(function.0)];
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
        let mut roots: Vec<Function> = graph.all().filter(|&root| !entry_points.declared(root).is_empty()).collect();
        let mut walk = Walk::new(graph);
        let (mut reached, mut used, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
        if roots.len() > u64::BITS as usize {
            let few = self.few_variables(graph);
            for root in roots.extract_if(.., |root| few[root.0 as usize].is_some()) {
                let variables = few[root.0 as usize].as_deref().unwrap_or_default();
                room = room.checked_sub(variables.len().saturating_mul(entry_points.declared(root).len()))?;
                pairs.extend(variables.iter().map(|&variable| (root.0, variable)));
            }
        }
        let (mut component_bits, mut variable_bits) = (zeros::<u64>(graph.count()), zeros::<u64>(self.limit));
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

    /// By function: the variables of its call tree in ascending order, if they are few and it reaches no recursion.
    fn few_variables(&self, graph: &CallGraph) -> Vec<Option<Rc<[u32]>>> {
        const FEW: usize = 64;
        let (components, mut few) = (&graph.components().of, vec![None::<Rc<[u32]>>; graph.count()]);
        let mut callees_first: Vec<u32> = graph.all().map(|function| function.0).collect();
        callees_first.sort_unstable_by_key(|&function| std::cmp::Reverse(components[function as usize]));
        for function in callees_first {
            let inner: Option<Vec<&Rc<[u32]>>> =
                graph.callees(function).iter().map(|&callee| few[callee as usize].as_ref()).collect();
            few[function as usize] = inner.and_then(|inner| {
                let mut all = self.direct.get(function).to_vec();
                inner.iter().for_each(|variables| all.extend_from_slice(variables));
                all.sort_unstable();
                all.dedup();
                let same = inner.into_iter().find(|variables| variables.len() == all.len()).cloned();
                same.or_else(|| (all.len() <= FEW).then(|| all.into()))
            });
        }
        few
    }
}

/// Notes a use, and says whether it is a function's first of a carrier.
#[inline(always)]
fn is_new(last_user: &mut [u32], used: u32, function: u32) -> bool {
    // Without a branch for the bounds, which could not be predicted.
    let last = &mut last_user[(used as usize).min(last_user.len() - 1)];
    std::mem::replace(last, function.max(*last)) < function
}

/// The module-scope variables, and the declarations that refer to one.
struct Carriers {
    /// By [`Id`], for all declarations and then one for all else: the last function that used it. One that is no
    /// carrier is above them all.
    last_user: Vec<u32>,
    /// Whether each is a variable that refers to no other.
    are_all_plain: bool,
}

impl Carriers {
    fn find(module: &Module, graph: &CallGraph) -> Option<Self> {
        let end = graph.definition(graph.all().next()?).0;
        let variables = || VARIABLES.iter().flat_map(|&op| module.alike(op).iter().take_while(|&&id| id < end));
        let first = *variables().min()?;
        let mut last_user = vec![u32::MAX; end as usize + 1];
        variables().for_each(|&variable| last_user[variable as usize] = 0);
        let first_other =
            module.taking(Traits::GLOBAL_VARIABLE, Id(first)).next().map(|user| user.0).filter(|&user| user < end);
        for user in first_other.unwrap_or(end)..end {
            let operands = module.resolved_operands(Id(user));
            if operands.iter().any(|&used| last_user.get(used as usize) == Some(&0)) {
                last_user[user as usize] = 0;
            }
        }
        Some(Self { last_user, are_all_plain: first_other.is_none() })
    }
}

//! Removes instructions from blocks.

use hashbrown::{HashMap, HashSet};

use super::{Rewrite, Site, View};
use crate::grammar::Op;

/// Later instructions come first, so that users go before what they use.
pub fn sites(view: &View) -> Vec<Site> {
    view.body().rev().map(Site::at).collect()
}

/// Removes the instructions, except those that the others cannot do without: values that no constant can stand in
/// for, such as pointers and images, and a call to each function that still holds something. So a single instruction
/// can be kept without the search having to find its dependencies.
pub fn slice(rewrite: &mut Rewrite, sites: &[Site]) {
    let view = rewrite.view;
    let mut doomed = vec![false; view.all.len()];
    sites.iter().for_each(|site| doomed[site.instruction] = true);
    let mut calls = view.calls();

    let mut pending: Vec<usize> = (0..view.all.len()).filter(|&at| !doomed[at]).collect();
    let in_body: HashSet<usize> = view.body().collect();
    while let Some(at) = pending.pop() {
        let Some(function) = view.function_at(at) else { continue };
        let irreplaceable = |&id: &u32| !view.type_of(id).is_some_and(|ty| view.has_stand_in(ty));
        let needed = view.all[at].uses().filter(irreplaceable).filter_map(|id| view.position(id));
        let owner = view.all[function.span.start].result.filter(|_| in_body.contains(&at));
        let callers = owner.and_then(|id| calls.remove(&id)).filter(|calls| calls.iter().all(|&call| doomed[call]));
        for kept in needed.chain(callers.map(|calls| calls[0])) {
            if std::mem::take(&mut doomed[kept]) {
                pending.push(kept);
            }
        }
    }
    (0..doomed.len()).filter(|&at| doomed[at]).for_each(|at| rewrite.remove(at));
}

pub fn calls(view: &View) -> Vec<Site> {
    view.sites(|each| each.op == Op::FunctionCall)
}

pub fn remove_calls(rewrite: &mut Rewrite, sites: &[Site]) {
    sites.iter().for_each(|site| rewrite.remove(site.instruction));
}

fn users(view: &View) -> HashMap<u32, Vec<usize>> {
    let mut users: HashMap<u32, Vec<usize>> = HashMap::new();
    for at in view.body() {
        view.all[at].uses().for_each(|id| users.entry(id).or_default().push(at));
    }
    users
}

pub fn used(view: &View) -> Vec<Site> {
    let users = users(view);
    let is_used = |&at: &usize| view.all[at].result.is_some_and(|id| users.contains_key(&id));
    view.body().rev().filter(is_used).map(Site::at).collect()
}

pub fn remove_with_users(rewrite: &mut Rewrite, sites: &[Site]) {
    let mut users = users(rewrite.view);
    let mut pending: Vec<usize> = sites.iter().map(|site| site.instruction).collect();
    while let Some(at) = pending.pop() {
        rewrite.remove(at);
        pending.extend(rewrite.view.all[at].result.and_then(|id| users.remove(&id)).unwrap_or_default());
    }
}

/// Operands that can take the place of their instruction's result, which shortens a chain without breaking it.
pub fn bypassable(view: &View) -> Vec<Site> {
    let uses = view.use_counts();
    let mut sites = Vec::new();
    for at in view.body().rev().filter(|&at| view.all[at].result.is_some_and(|id| uses.contains_key(&id))) {
        let instruction = &view.all[at];
        let is_local = |id| view.position(id).is_some_and(|at| view.function_at(at).is_some());
        let fits = |id| is_local(id) && view.type_of(id) == instruction.result_type;
        let operands = (0..instruction.operands.len()).filter(|&at| instruction.operands[at].id().is_some_and(fits));
        sites.extend(operands.map(|detail| Site { instruction: at, detail }));
    }
    sites
}

pub fn bypass(rewrite: &mut Rewrite, sites: &[Site]) {
    for &Site { instruction, detail } in sites {
        if !rewrite.is_touched(instruction) {
            rewrite.replace(instruction, rewrite.view.all[instruction].operands[detail].value());
        }
    }
}

//! Removes debug information, and the functions and declarations that nothing needs.

use hashbrown::{HashMap, HashSet};

use super::view::{described, needs};
use super::{Rewrite, Site, View, declarations};
use crate::edit::Instruction;
use crate::grammar::Op;
use crate::grammar::values::Decoration;

/// Which instructions stay, if those that are `loose` stay only where another needs their result.
fn live(view: &View, loose: &[bool]) -> Vec<bool> {
    let mut descriptions: HashMap<u32, Vec<usize>> = HashMap::new();
    let mut pending = Vec::new();
    for (at, instruction) in view.all.iter().enumerate().filter(|&(at, _)| !loose[at]) {
        match described(instruction).filter(|&target| view.position(target).is_some()) {
            Some(target) => descriptions.entry(target).or_default().push(at),
            None if view.function_at(at).is_none_or(|function| function.span.start == at) => pending.push(at),
            None => {}
        }
    }
    let mut live = vec![false; view.all.len()];
    while let Some(at) = pending.pop() {
        if std::mem::replace(&mut live[at], true) {
            continue;
        }
        let instruction = &view.all[at];
        pending.extend(needs(instruction).filter_map(|id| view.position(id)));
        pending.extend(instruction.result.and_then(|id| descriptions.remove(&id)).unwrap_or_default());
        match view.function_at(at) {
            Some(function) if function.span.start == at => {
                pending.extend(function.span.clone().filter(|&at| !loose[at]))
            }
            Some(function) => pending.push(function.span.start),
            None => {}
        }
        // Text that goes on in the next instruction is all or nothing.
        let continues = |next: &Instruction| next.op.name().contains("Continued");
        pending.extend(view.all.get(at + 1).is_some_and(continues).then_some(at + 1));
        pending.extend(at.checked_sub(1).filter(|_| continues(instruction)));
    }
    live
}

/// All that has no effect by merely being there.
fn removable(view: &View) -> Vec<bool> {
    // A constant that is a built-in sets the workgroup size.
    let built_ins = view.all.iter().filter(|each| each.op == Op::Decorate && each.word(1) == Some(Decoration::BuiltIn));
    let built_ins: HashSet<u32> = built_ins.filter_map(described).collect();
    let removable = |(at, instruction): (usize, &Instruction)| match (instruction.result, view.function_at(at)) {
        _ if view.is_debug(instruction) || instruction.op.name().contains("ContinuedINTEL") => true,
        (_, Some(function)) => function.span.start == at,
        (Some(id), None) => !(built_ins.contains(&id) && instruction.op.class() == "Constant-Creation"),
        (None, None) => false,
    };
    view.all.iter().enumerate().map(removable).collect()
}

/// Later instructions come first, so that users go before what they use.
pub fn sites(view: &View) -> Vec<Site> {
    let removable = removable(view);
    let live = live(view, &removable);
    (0..view.all.len()).rev().filter(|&at| removable[at] && !live[at]).map(Site::at).collect()
}

pub fn remove(rewrite: &mut Rewrite, sites: &[Site]) {
    let mut loose = vec![false; rewrite.view.all.len()];
    sites.iter().for_each(|site| loose[site.instruction] = true);
    let live = live(rewrite.view, &loose);
    (0..live.len()).filter(|&at| !live[at]).for_each(|at| rewrite.remove(at));
}

/// Removes entry points, and the functions that only they reach.
pub fn remove_entry_points(rewrite: &mut Rewrite, sites: &[Site]) {
    let view = rewrite.view;
    let mut loose = removable(view);
    let before = live(view, &loose);
    sites.iter().for_each(|site| loose[site.instruction] = true);
    let after = live(view, &loose);
    // Debug information may name those functions, and would then keep them.
    let goes = |at: usize| loose[at] && !after[at] && (before[at] || view.is_debug(&view.all[at]));
    remove(rewrite, &(0..view.all.len()).filter(|&at| goes(at)).map(Site::at).collect::<Vec<_>>());
    declarations::remove_entry_points(rewrite, sites);
}

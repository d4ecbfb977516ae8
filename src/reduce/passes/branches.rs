//! Simplifies control flow one branch at a time. What that does to the nesting of constructs is left to the validator.

use hashbrown::{HashMap, HashSet};

use super::view::{Block, Function};
use super::{Rewrite, Site, View};
use crate::edit::{Instruction, Word};
use crate::grammar::Op;

fn branch(target: u32) -> Instruction {
    Instruction::new(Op::Branch, [Word::Id(target)])
}

fn merge_op(view: &View, block: Block) -> Option<Op> {
    block.merge.map(|at| view.all[at].op)
}

/// Changes each block whose terminator is a site, at most once, then repairs the functions.
fn each_block(rewrite: &mut Rewrite, sites: &[Site], change: impl Fn(&mut Rewrite, Block, usize) -> Option<()>) {
    let view = rewrite.view;
    let mut changed = HashSet::new();
    for site in sites {
        if let Some(block) = view.block_at(site.instruction).filter(|block| changed.insert(block.last)) {
            change(rewrite, block, site.detail);
        }
    }
    for function in &view.functions {
        if function.blocks.iter().any(|block| changed.contains(&block.last)) {
            repair(rewrite, function);
        }
    }
}

/// Removes the blocks that nothing leads to, and gives each OpPhi one value for each predecessor.
fn repair(rewrite: &mut Rewrite, function: &Function) {
    let view = rewrite.view;
    let mut unvisited: HashMap<u32, Block> = function.blocks.iter().map(|block| (block.id, *block)).collect();
    let mut predecessors: HashMap<u32, Vec<u32>> = HashMap::new();
    let mut pending = vec![function.blocks[0].id];
    while let Some(id) = pending.pop() {
        let Some(block) = unvisited.remove(&id) else { continue };
        // A header keeps its merge block and continue target, even if no branch reaches them.
        for at in block.merge.into_iter().chain([block.last]) {
            for (_, target) in rewrite.get(at).into_iter().flat_map(|each| view.labels(each)) {
                pending.push(target);
                let known = predecessors.entry(target).or_default();
                if at == block.last && known.last() != Some(&id) {
                    known.push(id);
                }
            }
        }
    }
    for block in &function.blocks {
        if unvisited.contains_key(&block.id) {
            (block.start..=block.last).for_each(|at| rewrite.remove(at));
            continue;
        }
        let parents = predecessors.remove(&block.id).unwrap_or_default();
        for at in (block.start..block.last).filter(|&at| view.all[at].op == Op::Phi) {
            repair_phi(rewrite, at, &parents);
        }
    }
}

fn repair_phi(rewrite: &mut Rewrite, at: usize, parents: &[u32]) {
    let phi = &rewrite.view.all[at];
    let mut missing: HashSet<u32> = parents.iter().copied().collect();
    let kept = phi.operands.as_chunks::<2>().0.iter().filter(|pair| missing.remove(&pair[1].value()));
    let mut operands: Vec<Word> = kept.flatten().copied().collect();
    for &parent in parents.iter().filter(|parent| missing.contains(*parent)) {
        let value = phi.result_type.and_then(|ty| rewrite.stand_in(ty));
        operands.extend(value.into_iter().flat_map(|value| [Word::Id(value), Word::Id(parent)]));
    }
    match operands.is_empty() {
        true => rewrite.remove(at),
        false => rewrite.edit(at).operands = operands,
    }
}

pub fn functions(view: &View) -> Vec<Site> {
    view.functions.iter().filter_map(|function| Some(Site::at(function.blocks.first()?.last))).collect()
}

pub fn remove_unreachable(rewrite: &mut Rewrite, sites: &[Site]) {
    each_block(rewrite, sites, |_, _, _| Some(()));
}

pub fn constructs(view: &View) -> Vec<Site> {
    view.blocks().filter(|block| block.merge.is_some()).map(|block| Site::at(block.last)).collect()
}

/// Sends a header straight to its merge block.
pub fn collapse(rewrite: &mut Rewrite, sites: &[Site]) {
    each_block(rewrite, sites, |rewrite, block, _| {
        *rewrite.edit(block.last) = branch(rewrite.view.all[block.merge?].word(0)?);
        block.merge.map(|at| rewrite.remove(at))
    });
}

/// Each target of a conditional branch or a switch. All first targets come first, so that neighbours do not conflict.
pub fn choices(view: &View) -> Vec<Site> {
    let choosing = view.blocks().filter(|block| matches!(view.all[block.last].op, Op::BranchConditional | Op::Switch));
    let targets =
        |Block { last, .. }| view.labels(&view.all[last]).map(move |(detail, _)| Site { instruction: last, detail });
    let mut sites: Vec<Site> = choosing.flat_map(targets).collect();
    sites.sort_by_key(|site| site.detail);
    sites
}

pub fn fold(rewrite: &mut Rewrite, sites: &[Site]) {
    each_block(rewrite, sites, |rewrite, block, operand| {
        *rewrite.edit(block.last) = branch(rewrite.view.all[block.last].word(operand)?);
        block.merge.filter(|&at| rewrite.view.all[at].op == Op::SelectionMerge).map(|at| rewrite.remove(at))
    });
}

pub fn loops(view: &View) -> Vec<Site> {
    let headers = view.blocks().filter(|&block| merge_op(view, block) == Some(Op::LoopMerge));
    headers.map(|block| Site::at(block.last)).collect()
}

/// Makes a loop run at most once: whatever continued it now leaves it.
pub fn unloop(rewrite: &mut Rewrite, sites: &[Site]) {
    each_block(rewrite, sites, |rewrite, header, _| {
        let (view, at) = (rewrite.view, header.merge?);
        let (merge, continue_target) = (view.all[at].word(0)?, view.all[at].word(1)?);
        *rewrite.edit(at) = Instruction::new(Op::SelectionMerge, [Word::Id(merge), Word::Literal(0)]);
        if view.all[header.last].op == Op::Branch {
            // Unlike an `if`, a switch can be left from the selections inside it, as the loop could.
            let int = rewrite.additions.type_id(Op::TypeInt, [Word::Literal(32), Word::Literal(0)]);
            let zero = rewrite.additions.constant(Op::Constant, int, [Word::Literal(0)]);
            let body = view.all[header.last].word(0)?;
            *rewrite.edit(header.last) = Instruction::new(Op::Switch, [Word::Id(zero), Word::Id(body)]);
        }
        for block in view.function_at(at)?.blocks.iter().filter(|block| block.start >= header.start) {
            let Some(mut terminator) = rewrite.get(block.last).cloned() else { continue };
            terminator.uses_mut().filter(|id| **id == continue_target).for_each(|id| *id = merge);
            if terminator.op == Op::BranchConditional && view.labels(&terminator).all(|(_, target)| target == merge) {
                terminator = branch(merge);
                block.merge.into_iter().for_each(|at| rewrite.remove(at));
            }
            *rewrite.edit(block.last) = terminator;
        }
        Some(())
    });
}

/// Blocks that do not return, except where that would only repeat the return that they jump to.
pub fn exits(view: &View) -> Vec<Site> {
    let returns = |at: usize| view.all.get(at).is_some_and(|each| matches!(each.op, Op::Return | Op::ReturnValue));
    let jumps_to_return = |terminator: &Instruction| {
        terminator.op == Op::Branch
            && terminator.word(0).and_then(|id| view.position(id)).is_some_and(|at| returns(at + 1))
    };
    let blocks = view.blocks().rev().filter(|block| !returns(block.last) && !jumps_to_return(&view.all[block.last]));
    blocks.map(|block| Site::at(block.last)).collect()
}

pub fn return_early(rewrite: &mut Rewrite, sites: &[Site]) {
    each_block(rewrite, sites, |rewrite, block, _| {
        *rewrite.edit(block.last) = rewrite.returning(rewrite.view.function_at(block.last)?)?;
        block.merge.map(|at| rewrite.remove(at))
    });
}

/// Each case of a switch, by the operand that is its label.
pub fn cases(view: &View) -> Vec<Site> {
    let mut sites = choices(view);
    sites.retain(|site| view.all[site.instruction].op == Op::Switch && site.detail > 1);
    sites
}

pub fn remove_cases(rewrite: &mut Rewrite, sites: &[Site]) {
    let chosen: HashSet<Site> = sites.iter().copied().collect();
    each_block(rewrite, sites, |rewrite, block, _| {
        let (mut kept, mut end) = (Vec::new(), 0);
        for case in rewrite.view.all[block.last].operands.split_inclusive(|word| word.id().is_some()) {
            end += case.len();
            if !chosen.contains(&Site { instruction: block.last, detail: end - 1 }) {
                kept.extend(case);
            }
        }
        rewrite.edit(block.last).operands = kept;
        Some(())
    });
}

/// Branches that are the only way to their target, whose position is the site's detail.
pub fn jumps(view: &View) -> Vec<Site> {
    let mut ways: HashMap<u32, usize> = HashMap::new();
    for at in view.blocks().flat_map(|block| block.merge.into_iter().chain([block.last])) {
        view.labels(&view.all[at]).for_each(|(_, target)| *ways.entry(target).or_default() += 1);
    }
    let site = |block: Block| {
        let jump = Some(&view.all[block.last]).filter(|each| each.op == Op::Branch && block.merge.is_none())?;
        let target = jump.word(0).filter(|target| ways.get(target) == Some(&1))?;
        let detail = view.position(target).filter(|&at| at > block.last)?;
        Some(Site { instruction: block.last, detail })
    };
    view.blocks().filter_map(site).collect()
}

pub fn merge_blocks(rewrite: &mut Rewrite, sites: &[Site]) {
    let view = rewrite.view;
    let targets: HashMap<usize, usize> = sites.iter().map(|site| (site.instruction, site.detail)).collect();
    for first in view.blocks() {
        if rewrite.is_touched(first.start) {
            continue;
        }
        let mut end = first.last;
        while let Some(next) = targets.get(&end).and_then(|&start| view.block_at(start)) {
            rewrite.remove(end);
            rewrite.replace(next.start, first.id);
            for (at, instruction) in (next.start + 1..).zip(&view.all[next.start + 1..=next.last]) {
                match (instruction, instruction.word(0)) {
                    (Instruction { op: Op::Phi, .. }, Some(value)) => rewrite.replace(at, value),
                    _ if at == next.last && targets.contains_key(&at) => {}
                    (moved, _) => {
                        rewrite.remove(at);
                        rewrite.insert_after(first.last, moved.clone());
                    }
                }
            }
            end = next.last;
        }
    }
}

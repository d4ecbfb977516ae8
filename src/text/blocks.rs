//! Orders and indents a function's blocks by their structured control flow. Any function will do, valid or not.

use std::ops::Range;

use crate::binary::Instruction;
use crate::grammar::Op;

/// Indentation stops growing here, which is the universal limit on nesting, so that the text stays linear in size.
const DEEPEST: usize = 1023 * 2;

pub struct Block {
    /// Its part of the function's body.
    pub instructions: Range<usize>,
    /// Two for each construct around it, less one in a continue construct.
    pub depth: usize,
}

/// The blocks of `body`, which starts with an OpLabel. With `reorder`, a construct's blocks come before its continue
/// target and its merge block, and unreachable blocks come last.
pub fn arrange(body: &[Instruction], reorder: bool) -> Vec<Block> {
    let starts: Vec<usize> = (0..body.len()).filter(|&at| body[at].op() == Op::Label).collect();
    let range = |block: usize| starts[block]..starts.get(block + 1).copied().unwrap_or(body.len());
    let block_of = |label: Instruction| starts.binary_search_by_key(&label.id(), |&start| body[start].id()).ok();

    let mut depths = vec![None; starts.len()];
    let mut visited = vec![false; starts.len()];
    let mut finished = Vec::new();
    let mut stack = vec![Step::Enter(0)];
    depths[0] = Some(0);
    while let Some(step) = stack.pop() {
        match step {
            Step::Leave(block) => finished.push(block),
            Step::Enter(block) if !std::mem::replace(&mut visited[block], true) => {
                stack.push(Step::Leave(block));
                let depth = depths[block].unwrap_or_default();
                let edges = edges(&body[range(block)]);
                let edges = || edges.iter().filter_map(|&(label, deeper)| Some((block_of(label?)?, deeper)));
                // Backwards, so that a merge block or continue target keeps its depth when it is also a branch's target.
                for (target, deeper) in edges().rev() {
                    depths[target].get_or_insert((depth + deeper).min(DEEPEST));
                }
                stack.extend(edges().map(|(target, _)| Step::Enter(target)));
            }
            Step::Enter(_) => {}
        }
    }

    let order: Vec<usize> = match reorder {
        true => finished.into_iter().rev().chain((0..starts.len()).filter(|&block| !visited[block])).collect(),
        false => (0..starts.len()).collect(),
    };
    order.into_iter().map(|block| Block { instructions: range(block), depth: depths[block].unwrap_or(0) }).collect()
}

enum Step {
    Enter(usize),
    Leave(usize),
}

/// The labels that a block leads to, in the order to print them, and how much deeper each lies.
fn edges<'m>(block: &[Instruction<'m>]) -> Vec<(Option<Instruction<'m>>, usize)> {
    let [.., merge, branch] = *block else { return Vec::new() };
    let is_header = matches!(merge.op(), Op::LoopMerge | Op::SelectionMerge);
    let (targets, deeper) = match branch.op() {
        Op::Branch => (0..1, if is_header { 2 } else { 0 }),
        Op::BranchConditional => (1..3, 2),
        Op::Switch => (1..branch.operand_words().len(), 2),
        _ => (0..0, 0),
    };
    let mut edges: Vec<_> = targets.map(|offset| (branch.operand_definition(offset), deeper)).collect();
    if merge.op() == Op::LoopMerge {
        edges.push((merge.operand_definition(1), 1));
    }
    if is_header {
        edges.push((merge.operand_definition(0), 0));
    }
    edges
}

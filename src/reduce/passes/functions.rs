//! Changes to whole functions.

use hashbrown::HashSet;

use super::view::Function;
use super::{Rewrite, Site, View};
use crate::edit::{Instruction, Word};
use crate::grammar::Op;

pub fn branching(view: &View) -> Vec<Site> {
    let functions = view.functions.iter().filter(|function| function.blocks.len() > 1);
    functions.map(|function| Site::at(function.blocks[0].start)).collect()
}

/// Joins all blocks into one. A block comes after those that dominate it, so values still come before their users.
pub fn straighten(rewrite: &mut Rewrite, sites: &[Site]) {
    let view = rewrite.view;
    for function in sites.iter().filter_map(|site| view.function_at(site.instruction)) {
        let (first, last) = (function.blocks[0].start, function.blocks[function.blocks.len() - 1].last);
        let mut terminators = function.blocks.iter().rev().map(|block| &view.all[block.last]);
        let own_return = terminators.find(|each| matches!(each.op, Op::Return | Op::ReturnValue)).cloned();
        let Some(end) = own_return.or_else(|| rewrite.returning(function)) else { continue };
        for block in &function.blocks {
            let frame = [block.start, block.last].into_iter().chain(block.merge);
            frame.filter(|&at| at != first).for_each(|at| rewrite.remove(at));
        }
        rewrite.insert_after(last, end);
        for at in (first..last).filter(|&at| view.all[at].op == Op::Phi) {
            let mut values = view.all[at].operands.iter().step_by(2).map(|word| word.value());
            match values.find(|&id| view.position(id).is_some_and(|definition| definition < at)) {
                Some(value) => rewrite.replace(at, value),
                None => rewrite.remove(at),
            }
        }
    }
}

fn parameters_of(view: &View, function: &Function) -> Vec<usize> {
    function.span.clone().filter(|&at| view.all[at].op == Op::FunctionParameter).collect()
}

/// Functions of one block whose only use is a call, which is the site's detail.
pub fn called_once(view: &View) -> Vec<Site> {
    let (calls, uses) = (view.calls(), view.use_counts());
    let site = |function: &Function| {
        let (id, [block]) = (view.all[function.span.start].result?, &function.blocks[..]) else { return None };
        let call = calls.get(&id)?[0];
        let returns = matches!(view.all[block.last].op, Op::Return | Op::ReturnValue);
        let movable = returns && uses.get(&id) == Some(&1) && !function.span.contains(&call);
        movable.then_some(Site { instruction: function.span.start, detail: call })
    };
    view.functions.iter().filter_map(site).collect()
}

pub fn inline(rewrite: &mut Rewrite, sites: &[Site]) {
    let view = rewrite.view;
    let mut callers = HashSet::new();
    for &Site { instruction, detail: call } in sites {
        let (Some(callee), Some(caller)) = (view.function_at(instruction), view.function_at(call)) else { continue };
        // A chain of calls takes several rounds.
        if callers.contains(&instruction) || rewrite.is_touched(call) {
            continue;
        }
        callers.insert(caller.span.start);
        callee.span.clone().for_each(|at| rewrite.remove(at));
        for (parameter, argument) in parameters_of(view, callee).into_iter().zip(&view.all[call].operands[1..]) {
            rewrite.replace(parameter, argument.value());
        }
        let block = callee.blocks[0];
        for moved in &view.all[block.start + 1..block.last] {
            let is_variable = matches!(moved.op, Op::Variable | Op::UntypedVariableKHR);
            rewrite.insert_after(if is_variable { caller.blocks[0].start } else { call }, moved.clone());
        }
        match view.all[block.last].word(0) {
            Some(returned) => rewrite.replace(call, returned),
            None => rewrite.remove(call),
        }
    }
}

/// Parameters that are unused or have a stand-in, by their number.
pub fn parameters(view: &View) -> Vec<Site> {
    let uses = view.use_counts();
    let can_go = |parameter: &Instruction| {
        parameter.result.is_some_and(|id| !uses.contains_key(&id))
            || parameter.result_type.is_some_and(|ty| view.has_stand_in(ty))
    };
    let sites = |function: &Function| {
        let instruction = function.span.start;
        let numbered = parameters_of(view, function).into_iter().enumerate();
        numbered.filter(|&(_, at)| can_go(&view.all[at])).map(move |(detail, _)| Site { instruction, detail })
    };
    view.functions.iter().flat_map(sites).collect()
}

pub fn remove_parameters(rewrite: &mut Rewrite, sites: &[Site]) {
    let view = rewrite.view;
    let (calls, chosen) = (view.calls(), sites.iter().copied().collect::<HashSet<_>>());
    for function in &view.functions {
        let (instruction, parameters) = (function.span.start, parameters_of(view, function));
        let goes = |detail| chosen.contains(&Site { instruction, detail });
        let head = &view.all[instruction];
        let Some(ty) = head.word(1).and_then(|ty| view.definition(ty)) else { continue };
        if !(0..parameters.len()).any(goes) {
            continue;
        }
        // A function type and a call both have one operand before those for the parameters.
        let shortened = |operands: &[Word]| -> Vec<Word> {
            (0..operands.len()).filter(|&index| index == 0 || !goes(index - 1)).map(|index| operands[index]).collect()
        };
        let ty = rewrite.additions.type_id(Op::TypeFunction, shortened(&ty.operands));
        rewrite.edit(instruction).operands[1] = Word::Id(ty);
        (0..parameters.len()).filter(|&number| goes(number)).for_each(|number| rewrite.remove(parameters[number]));
        for &call in head.result.and_then(|id| calls.get(&id)).into_iter().flatten() {
            rewrite.edit(call).operands = shortened(&view.all[call].operands);
        }
    }
}

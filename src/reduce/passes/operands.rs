//! Simplifies the operands of instructions that stay.

use hashbrown::HashMap;

use super::{Rewrite, Site, View};
use crate::analysis::{Block, Cfg};
use crate::binary;
use crate::edit::{Instruction, Word};
use crate::grammar::{Op, Quantifier};

/// Instructions with optional operands. The site's detail is the number of words before those.
pub fn optional(view: &View) -> Vec<Site> {
    let site = |instruction: usize| {
        let Instruction { op, operands, .. } = &view.all[instruction];
        let detail = op.operands().iter().position(|operand| operand.quantifier != Quantifier::One)?;
        let present = op.operands()[detail].quantifier == Quantifier::Optional && operands.len() > detail;
        present.then_some(Site { instruction, detail })
    };
    (0..view.all.len()).filter_map(site).collect()
}

pub fn remove_optional(rewrite: &mut Rewrite, sites: &[Site]) {
    sites.iter().for_each(|site| rewrite.edit(site.instruction).operands.truncate(site.detail));
}

pub fn composite_constants(view: &View) -> Vec<Site> {
    view.sites(|each| each.op == Op::ConstantComposite && each.result_type.is_some_and(|ty| view.is_nullable(ty)))
}

pub fn zero(rewrite: &mut Rewrite, sites: &[Site]) {
    for site in sites {
        let constant = rewrite.edit(site.instruction);
        (constant.op, constant.operands) = (Op::ConstantNull, Vec::new());
    }
}

/// Each operand within a block that is a value, with its id and type.
fn values(view: &View) -> Vec<(Site, u32, u32)> {
    let mut values = Vec::new();
    for instruction in view.blocks().flat_map(|block| block.start..=block.last) {
        for (detail, word) in view.all[instruction].operands.iter().enumerate() {
            values.extend(word.id().and_then(|id| Some((Site { instruction, detail }, id, view.type_of(id)?))));
        }
    }
    values
}

/// Operands that are not constants. Any that is one is too small to be worth a test.
pub fn replaceable(view: &View) -> Vec<Site> {
    let is_constant = |id| view.definition(id).is_some_and(|each| each.op.name().starts_with("OpConstant"));
    let values = values(view).into_iter().rev().filter(|&(_, id, ty)| view.has_stand_in(ty) && !is_constant(id));
    values.map(|(site, ..)| site).collect()
}

pub fn to_constants(rewrite: &mut Rewrite, sites: &[Site]) {
    let view = rewrite.view;
    for &Site { instruction, detail } in sites {
        let ty = view.type_of(view.all[instruction].operands[detail].value());
        if let Some(stand_in) = ty.and_then(|ty| rewrite.stand_in(ty)) {
            rewrite.edit(instruction).operands[detail] = Word::Id(stand_in);
        }
    }
}

/// For each computed value or variable, an earlier one of its type that dominates it.
fn dominating(view: &View) -> HashMap<u32, u32> {
    let Ok(words) = view.module.to_words() else { return HashMap::new() };
    let module = binary::Module::decode(&words);
    let cfg = Cfg::new(&module);
    let mut earlier = HashMap::new();
    // By type: the first global variable, and the latest value in a function that none before it dominates.
    let (mut globals, mut locals) = (HashMap::new(), HashMap::<u32, binary::Instruction>::new());
    for value in module.instructions() {
        let (Some(id), Some(ty)) = (value.result(), value.result_type().and_then(|ty| ty.result())) else { continue };
        let block = |value: binary::Instruction| Block::holding(&module, value.id());
        let dominates =
            |first: &&binary::Instruction| !block(**first).exists() || cfg.dominates(block(**first), block(value));
        let first = globals.get(&ty).copied().or_else(|| locals.get(&ty).filter(dominates)?.result());
        match (value.op(), value.function(), first) {
            (Op::Function, ..) => locals.clear(),
            (Op::Undef, ..) => {}
            (Op::Variable, None, None) => drop(globals.insert(ty, id)),
            (Op::Variable, None, Some(first)) | (_, Some(_), Some(first)) => drop(earlier.insert(id, first)),
            (_, Some(_), None) => drop(locals.insert(ty, value)),
            (_, None, _) => {}
        }
    }
    earlier
}

pub fn dominated(view: &View) -> Vec<Site> {
    let earlier = dominating(view);
    values(view).into_iter().rev().filter(|(_, id, _)| earlier.contains_key(id)).map(|(site, ..)| site).collect()
}

pub fn to_dominating(rewrite: &mut Rewrite, sites: &[Site]) {
    let earlier = dominating(rewrite.view);
    for site in sites {
        let operand = &mut rewrite.edit(site.instruction).operands[site.detail];
        *operand = Word::Id(earlier[&operand.value()]);
    }
}

//! Removes the struct members that no instruction selects.

use hashbrown::{HashMap, HashSet};

use super::{Rewrite, Site, View};
use crate::edit::{Instruction, Word};
use crate::grammar::Op;

/// An operand that selects a member of a struct.
struct Selection {
    operand: usize,
    structure: u32,
    member: usize,
}

/// The type that an instruction indexes into, and its first index operand.
fn indexed(view: &View, instruction: &Instruction) -> Option<(u32, usize)> {
    let type_of = |operand| view.type_of(instruction.word(operand)?);
    let pointee = || view.definition(type_of(0)?)?.word(1);
    match instruction.op {
        Op::AccessChain | Op::InBoundsAccessChain | Op::ArrayLength => Some((pointee()?, 1)),
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => Some((pointee()?, 2)),
        Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR | Op::UntypedArrayLengthKHR => {
            Some((instruction.word(0)?, 2))
        }
        Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => Some((instruction.word(0)?, 3)),
        Op::CompositeExtract => Some((type_of(0)?, 1)),
        Op::CompositeInsert => Some((type_of(1)?, 2)),
        _ => None,
    }
}

fn selections(view: &View, instruction: &Instruction) -> Vec<Selection> {
    let mut found = Vec::new();
    let Some((mut ty, first)) = indexed(view, instruction) else { return found };
    for (operand, &index) in instruction.operands.iter().enumerate().skip(first) {
        let Some(composite) = view.definition(ty) else { break };
        let member = match index {
            _ if composite.op != Op::TypeStruct => 0,
            Word::Literal(member) => member as usize,
            Word::Id(id) => view.definition(id).and_then(|constant| constant.word(0)).unwrap_or(0) as usize,
        };
        if composite.op == Op::TypeStruct {
            found.push(Selection { operand, structure: ty, member });
        }
        ty = composite.word(member).unwrap_or(0);
    }
    found
}

pub fn sites(view: &View) -> Vec<Site> {
    let selected = view.all.iter().flat_map(|each| selections(view, each));
    let selected: HashSet<(u32, usize)> = selected.map(|each| (each.structure, each.member)).collect();
    let mut sites = Vec::new();
    for Site { instruction, .. } in view.sites(|each| each.op == Op::TypeStruct).into_iter().rev() {
        let Instruction { result: Some(id), operands, .. } = &view.all[instruction] else { continue };
        let unselected = (0..operands.len()).rev().filter(|&member| !selected.contains(&(*id, member)));
        sites.extend(unselected.map(|detail| Site { instruction, detail }));
    }
    sites
}

pub fn remove(rewrite: &mut Rewrite, sites: &[Site]) {
    let view = rewrite.view;
    let mut removed: HashMap<u32, Vec<usize>> = HashMap::new();
    for site in sites {
        removed.entry(view.all[site.instruction].result.unwrap_or(0)).or_default().push(site.detail);
    }
    removed.values_mut().for_each(|members| members.sort_unstable());
    let renumbered = |structure: u32, member: usize| match removed.get(&structure) {
        Some(removed) => removed.binary_search(&member).err().map(|earlier| (member - earlier) as u32),
        None => Some(member as u32),
    };

    for (at, instruction) in view.all.iter().enumerate() {
        let listed = match instruction.op {
            Op::TypeStruct => instruction.result,
            Op::ConstantComposite | Op::SpecConstantComposite | Op::CompositeConstruct => instruction.result_type,
            _ => None,
        };
        if let Some(structure) = listed.filter(|structure| removed.contains_key(structure)) {
            let kept = (0..instruction.operands.len()).filter(|&member| renumbered(structure, member).is_some());
            rewrite.edit(at).operands = kept.map(|member| instruction.operands[member]).collect();
        }
        if let Op::MemberName | Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT = instruction.op
            && let [Word::Id(structure), Word::Literal(member), ..] = instruction.operands[..]
        {
            match renumbered(structure, member as usize) {
                Some(member) => rewrite.edit(at).operands[1] = Word::Literal(member),
                None => rewrite.remove(at),
            }
        }
        for Selection { operand, structure, member } in selections(view, instruction) {
            let Some(new) = renumbered(structure, member).filter(|&new| new as usize != member) else { continue };
            let old = instruction.operands[operand].id().and_then(|id| view.definition(id));
            rewrite.edit(at).operands[operand] = match old {
                Some(Instruction { result_type: Some(ty), operands, .. }) => {
                    let mut words = vec![Word::Literal(0); operands.len()];
                    words[0] = Word::Literal(new);
                    Word::Id(rewrite.additions.constant(Op::Constant, *ty, words))
                }
                _ => Word::Literal(new),
            };
        }
    }
}

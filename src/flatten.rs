//! Replaces decoration groups with direct decorations.

use std::borrow::Cow;
use std::fmt;

use hashbrown::{HashMap, HashSet};

use crate::analysis::Decorations;
use crate::binary::{self, DecodeError, MAGIC};
use crate::edit::{Instruction, Module, Section, TooLarge, Word};
use crate::grammar::Op;

const GROUP_OPS: [Op; 3] = [Op::DecorationGroup, Op::GroupDecorate, Op::GroupMemberDecorate];

/// Why a module could not be flattened.
#[derive(Clone, Debug)]
pub enum FlattenError {
    /// It does not decode.
    Malformed(DecodeError),
    /// Its groups stand for more than [`Decorations::MAX_FROM_GROUPS`] decorations.
    TooManyDecorations,
    /// A group with this id puts an OpDecorateId on a struct member, and the module lacks the capability to say so
    /// directly.
    IdOnMember(u32),
    /// A decoration has no room for a member number.
    TooLarge(TooLarge),
}

impl fmt::Display for FlattenError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Malformed(error) => error.fmt(out),
            Self::TooManyDecorations => {
                write!(out, "the groups stand for more than {} decorations", Decorations::MAX_FROM_GROUPS)
            }
            Self::IdOnMember(group) => write!(
                out,
                "group %{group} puts an OpDecorateId on a struct member, and no capability enables OpMemberDecorateIdEXT"
            ),
            Self::TooLarge(error) => error.fmt(out),
        }
    }
}

impl std::error::Error for FlattenError {}

/// Replaces OpDecorationGroup, OpGroupDecorate and OpGroupMemberDecorate with the decorations that they stand for.
///
/// A module without groups is read only as far as its first function, and is given back borrowed. The module is not
/// validated.
///
/// ```
/// let words = [0x0723_0203, 0x0001_0000, 0, 1, 0];
/// assert!(matches!(spirule::flatten(&words)?, std::borrow::Cow::Borrowed(_)));
/// # Ok::<(), spirule::FlattenError>(())
/// ```
pub fn flatten(words: &[u32]) -> Result<Cow<'_, [u32]>, FlattenError> {
    if lacks_groups(words) {
        return Ok(words.into());
    }
    let decoded = binary::Module::parse(words).map_err(FlattenError::Malformed)?;
    let mut module = Module::new(&decoded);
    let mut direct = expand(&decoded, &module)?;

    let groups: HashSet<u32> = decoded.every(Op::DecorationGroup).iter().filter_map(|group| group.result()).collect();
    let describes_group = |each: &Instruction| {
        matches!(each.op, Op::Name | Op::Decorate | Op::DecorateId | Op::DecorateString)
            && each.word(0).is_some_and(|target| groups.contains(&target))
    };
    let goes = |each: &Instruction| GROUP_OPS.contains(&each.op) || describes_group(each);
    // A non-semantic instruction may refer to any id, so such a group has to stay, empty.
    let others = module.instructions.iter().filter(|each| !goes(each));
    let mentioned: HashSet<u32> = others.flat_map(Instruction::uses).filter(|id| groups.contains(id)).collect();

    for (position, instruction) in std::mem::take(&mut module.instructions).into_iter().enumerate() {
        if !goes(&instruction) || instruction.result.is_some_and(|id| mentioned.contains(&id)) {
            module.instructions.push(instruction);
        } else {
            module.instructions.extend(direct.remove(&position).unwrap_or_default());
        }
    }
    Ok(module.to_words().map_err(FlattenError::TooLarge)?.into())
}

/// Whether the module is whole up to its first function, with no group on the way.
fn lacks_groups(words: &[u32]) -> bool {
    let read: fn(u32) -> u32 = match words {
        [MAGIC, _, _, _, _, ..] => |word| word,
        [magic, _, _, _, _, ..] if magic.swap_bytes() == MAGIC => u32::swap_bytes,
        _ => return false,
    };
    let mut at = 5;
    while let Some(first) = words.get(at).copied().map(read) {
        match Op::from_number(first & 0xffff) {
            Some(Op::Function) => return true,
            Some(op) if first >> 16 != 0 && !GROUP_OPS.contains(&op) => at += (first >> 16) as usize,
            _ => return false,
        }
    }
    at == words.len()
}

/// The direct decorations that replace each instruction that applies a group, by its position.
fn expand(decoded: &binary::Module, module: &Module) -> Result<HashMap<usize, Vec<Instruction>>, FlattenError> {
    let decorations = Decorations::new(decoded);
    if decorations.is_truncated() {
        return Err(FlattenError::TooManyDecorations);
    }
    let enabling = Op::MemberDecorateIdEXT.needs().capabilities();
    let members_take_ids = decoded.every(Op::Capability).iter().any(|each| enabling.contains(&each.operand_words()[0]));
    let mut direct: HashMap<usize, Vec<Instruction>> = HashMap::new();
    // Groups may repeat a decoration, which direct ones must not.
    let annotations = module.instructions.iter().filter(|each| Section::of(each.op) == Section::Annotations);
    let mut present: HashSet<Instruction> = annotations.cloned().collect();
    for applied in decorations.all().iter().filter(|applied| applied.applier != applied.source) {
        let mut decoration = module.instructions[applied.source.number()].clone();
        let target = Word::Id(decoded.result(applied.target));
        let group = std::mem::replace(&mut decoration.operands[0], target).value();
        if let Some(member) = applied.member {
            decoration.op = match decoration.op {
                Op::DecorateString => Op::MemberDecorateString,
                Op::DecorateId if members_take_ids => Op::MemberDecorateIdEXT,
                Op::DecorateId => return Err(FlattenError::IdOnMember(group)),
                _ => Op::MemberDecorate,
            };
            decoration.operands.insert(1, Word::Literal(member));
        }
        if present.insert(decoration.clone()) {
            direct.entry(applied.applier.number()).or_default().push(decoration);
        }
    }
    Ok(direct)
}

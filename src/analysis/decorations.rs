//! Which decorations apply to what, with groups expanded.

use std::ops::Range;

use super::lists::zeros;
use crate::binary::{Id, Module};
use crate::grammar::{Kind, Op};

const ON_IDS: [Op; 3] = [Op::Decorate, Op::DecorateId, Op::DecorateString];
const ON_MEMBERS: [Op; 3] = [Op::MemberDecorate, Op::MemberDecorateIdEXT, Op::MemberDecorateString];

/// One decoration on one id or struct member.
#[derive(Clone, Copy, Debug, Default)]
pub struct Applied {
    /// The decorated definition.
    pub target: Id,
    /// The decorated member, if it is one.
    pub member: Option<u32>,
    /// A value of [`Kind::Decoration`].
    pub kind: u32,
    /// The instruction that holds the decoration and its parameters.
    pub source: Id,
    /// The instruction that applies it: `source`, or OpGroupDecorate or OpGroupMemberDecorate.
    pub applier: Id,
    /// Where its parameters start in the module's words.
    parameters: u32,
}

impl Applied {
    /// The words after the decoration's kind.
    pub fn parameters<'m>(&self, module: &'m Module) -> &'m [u32] {
        &module.words()[self.parameter_range(module)]
    }

    /// 0 without a member. It compares as `member` does, but takes no branch.
    #[inline(always)]
    pub(crate) fn member_rank(&self) -> u64 {
        self.member.map_or(0, |member| u64::from(member) + 1)
    }

    #[inline]
    pub(crate) fn parameter_range(&self, module: &Module) -> Range<usize> {
        self.parameters as usize..module.record(self.source).operand_range().end
    }
}

/// Whether OpDecorateString can carry this decoration. With any other, it decorates nothing.
fn takes_only_strings(kind: u32) -> bool {
    let parameters = Kind::Decoration.enumerant(kind).map_or(&[][..], |decoration| decoration.parameters());
    !parameters.is_empty() && parameters.iter().all(|parameter| parameter.kind == Kind::LiteralString)
}

/// Every decoration of a module, ordered by target, then member, then position.
pub struct Decorations {
    applied: Vec<Applied>,
    /// Where each [`Id`]'s decorations start in `applied`, up to the last decorated one.
    starts: Vec<u32>,
    truncated: bool,
}

impl Decorations {
    /// Groups multiply decorations by targets, so their expansion stops at this many.
    pub const MAX_FROM_GROUPS: usize = 1 << 20;

    /// Indexes the module's decorations.
    pub fn new(module: &Module) -> Self {
        let count = ON_IDS.iter().chain(&ON_MEMBERS).map(|&op| module.alike(op).len()).sum();
        let mut applied = Vec::with_capacity(count);
        for (op, kind_at) in ON_IDS.map(|op| (op, 1)).into_iter().chain(ON_MEMBERS.map(|op| (op, 2))) {
            for source in module.alike(op).iter().map(|&id| Id(id)) {
                let range = module.record(source).operand_range();
                let words = &module.words()[range.clone()];
                let Some(&kind) = words.get(kind_at) else { continue };
                if matches!(op, Op::DecorateString | Op::MemberDecorateString) && !takes_only_strings(kind) {
                    continue;
                }
                let target = Id(module.index.resolved[range.start]);
                let (member, parameters) = ((kind_at == 2).then(|| words[1]), (range.start + kind_at + 1) as u32);
                applied.push(Applied { target, member, kind, source, applier: source, parameters });
            }
        }
        let direct = Self::sorted(applied);
        let appliers = [Op::GroupDecorate, Op::GroupMemberDecorate].map(|op| module.alike(op));
        if appliers.iter().all(|alike| alike.is_empty()) {
            return direct;
        }
        let mut applied = direct.applied.clone();
        for applier in appliers.into_iter().flatten().map(|&id| module.view(Id(id))) {
            let resolved = module.resolved_operands(applier.id());
            let Some(group) = applier.operand_definition(0).filter(|group| group.op() == Op::DecorationGroup) else {
                continue;
            };
            let on_members = applier.op() == Op::GroupMemberDecorate;
            for at in (1..resolved.len()).step_by(1 + usize::from(on_members)) {
                let member = applier.operand_words().get(at + 1).copied().filter(|_| on_members);
                // A group hands on only what it holds at this point.
                for held in direct.of(group.id()).iter().take_while(|held| held.source < applier.id()) {
                    if applied.len() - direct.applied.len() == Self::MAX_FROM_GROUPS {
                        return Self { truncated: true, ..direct };
                    }
                    applied.push(Applied { target: Id(resolved[at]), member, applier: applier.id(), ..*held });
                }
            }
        }
        Self::sorted(applied)
    }

    fn sorted(unsorted: Vec<Applied>) -> Self {
        let last = unsorted.iter().map(|each| each.target.0 as usize).max().unwrap_or(0);
        let mut starts = zeros::<u32>(last + 2);
        for each in &unsorted {
            starts[each.target.0 as usize] += 1;
        }
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut applied = unsorted.clone();
        for each in unsorted.iter().rev() {
            let start = &mut starts[each.target.0 as usize];
            *start -= 1;
            applied[*start as usize] = *each;
        }
        let order = |each: &Applied| {
            // An id takes at most 30 bits.
            let owner = u64::from(each.target.0) << 33 | each.member_rank();
            u128::from(owner) << 64 | u128::from(each.applier.0) << 32 | u128::from(each.source.0)
        };
        // Compilers mostly write the decorations of one target in order.
        if !applied.is_sorted_by_key(order) {
            applied.chunk_by_mut(|a, b| a.target == b.target).for_each(|alike| alike.sort_unstable_by_key(order));
        }
        Self { applied, starts, truncated: false }
    }

    /// Whether groups were left unexpanded for passing [`Decorations::MAX_FROM_GROUPS`].
    pub fn is_truncated(&self) -> bool {
        self.truncated
    }

    /// All of them.
    pub fn all(&self) -> &[Applied] {
        &self.applied
    }

    /// Those on a definition and on its members.
    pub fn of(&self, target: Id) -> &[Applied] {
        &self.applied[self.range(target)]
    }

    /// Those on one member of a struct, or with `None` on the definition itself.
    pub fn on(&self, target: Id, member: Option<u32>) -> &[Applied] {
        &self.applied[self.member_range(target, member)]
    }

    /// The first of this kind among [`Decorations::on`].
    pub fn find(&self, target: Id, member: Option<u32>, kind: u32) -> Option<&Applied> {
        self.on(target, member).iter().find(|each| each.kind == kind)
    }

    #[inline]
    pub(crate) fn range(&self, target: Id) -> Range<usize> {
        match self.starts.get(target.0 as usize..) {
            Some(&[start, end, ..]) => start as usize..end as usize,
            _ => 0..0,
        }
    }

    #[inline]
    pub(crate) fn member_range(&self, target: Id, member: Option<u32>) -> Range<usize> {
        let Range { start, end } = self.range(target);
        let own = &self.applied[start..end];
        // Most targets have no members.
        if own.last().is_none_or(|last| last.member.is_none()) {
            return if member.is_none() { start..end } else { end..end };
        }
        start + own.partition_point(|each| each.member < member)
            ..start + own.partition_point(|each| each.member <= member)
    }
}

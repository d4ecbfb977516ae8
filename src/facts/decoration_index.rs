//! Finds a module's decorations by kind, target and member.

use std::ops::Range;

use bumpalo::Bump;

use super::Handle;
use crate::analysis::{Applied, Decorations};
use crate::binary::{Bits, Id, Module, Record};
use crate::grammar::Op;

/// A decoration's handle is its position among [`Decorations::all`], from 1.
pub(super) struct IndexedDecorations<'m> {
    pub analysis: Decorations,
    /// 1, 2, 3 and so on, of which any range is a list.
    pub handles: &'m [u32],
    /// Each kind that occurs, with its handles.
    pub by_kind: &'m [(u32, &'m [u32])],
    /// By a struct's ordinal: where each member's decorations start, then where the last one's end.
    member_starts: &'m [&'m [u32]],
    /// The [`kind_bit`] of each kind. Rules mostly ask for decorations that the module does not have.
    kinds: u128,
    /// By [`Id`], up to the last decorated one and then one more: the [`own_bit`] of each decoration on it.
    own_kinds: &'m [u64],
    pub may_have_repeats: bool,
}

/// The kinds below this have an [`own_bit`] to themselves.
const EXACT_KINDS: u32 = 48;

#[inline(always)]
fn own_bit(kind: u32) -> u64 {
    1 << if kind < EXACT_KINDS { kind } else { EXACT_KINDS + kind % (u64::BITS - EXACT_KINDS) }
}

#[inline(always)]
fn kind_bit(kind: u32) -> u128 {
    // The core's kinds get a bit each, and the rest share the other half.
    1 << if kind < 64 { kind } else { 64 + kind % 61 }
}

impl<'m> IndexedDecorations<'m> {
    pub fn new(module: &Module, arena: &'m Bump) -> Self {
        let analysis = Decorations::new(module);
        let all = analysis.all();
        let own_kinds = arena.alloc_slice_fill_copy(all.last().map_or(0, |last| last.target.0 as usize) + 2, 0);
        let (mut owner, mut held, mut repeated, mut census) = ((Id::ABSENT, 0), 0, 0, Census::default());
        // One loop does it all, since the processor mispredicts the end of each.
        let handles = arena.alloc_slice_fill_with(all.len(), |at| {
            let each = &all[at];
            let (own, bit) = ((each.target, each.member_rank()), own_bit(each.kind));
            held *= u64::from((own.0 == owner.0) & (own.1 == owner.1));
            (owner, repeated, held) = (own, repeated | held & bit, held | bit);
            own_kinds[each.target.0 as usize] |= bit * u64::from(each.member.is_none());
            census.count(each.kind);
            at as u32 + 1
        });
        let (by_kind, kinds) = (census.by_kind(all, arena), census.kinds);
        let (member_starts, may_have_repeats) = (member_starts(module, &analysis, arena), repeated != 0);
        Self { member_starts, analysis, handles, by_kind, kinds, own_kinds, may_have_repeats }
    }

    #[inline(always)]
    pub fn may_be_on(&self, target: Id, kind: i64) -> bool {
        let last = self.own_kinds.len().wrapping_sub(1);
        self.own_kinds.get(last.min(target.0 as usize)).is_some_and(|own| own & own_bit(kind as u32) != 0)
    }

    #[inline(always)]
    pub fn is_on(&self, target: Id, kind: i64) -> bool {
        self.may_be_on(target, kind) && ((0..EXACT_KINDS.into()).contains(&kind) || self.find(target, kind).0 != 0)
    }

    #[inline(always)]
    pub fn may_have(&self, kind: i64) -> bool {
        self.kinds & kind_bit(kind as u32) != 0
    }

    #[inline(always)]
    pub fn range(&self, target: Id, record: &Record, member: Option<u32>) -> Range<usize> {
        let starts = member.and_then(|member| self.member_starts.get(record.type_ordinal())?.get(member as usize..));
        match starts {
            Some(&[start, end, ..]) => start as usize..end as usize,
            _ => self.analysis.member_range(target, member),
        }
    }

    #[inline(never)]
    pub fn find(&self, target: Id, kind: i64) -> Handle {
        let range = self.analysis.range(target);
        let mut own = self.analysis.all()[range.clone()].iter().take_while(|each| each.member.is_none());
        Handle(own.position(|each| i64::from(each.kind) == kind).map_or(0, |at| (range.start + at) as u32 + 1))
    }

    #[inline(never)]
    pub fn find_on_member(&self, target: Id, record: &Record, member: Option<u32>, kind: i64) -> Handle {
        let range = self.range(target, record, member);
        let found = self.analysis.all()[range.clone()].iter().position(|each| i64::from(each.kind) == kind);
        Handle(found.map_or(0, |at| (range.start + at) as u32 + 1))
    }
}

/// Sorts decorations by counting them. The core's kinds have a place each, and all others share the last.
struct Census {
    counts: [u32; Self::PLACES],
    /// The [`kind_bit`] of each kind.
    kinds: u128,
}

impl Default for Census {
    fn default() -> Self {
        Self { counts: [0; _], kinds: 0 }
    }
}

impl Census {
    const PLACES: usize = 65;

    fn place(kind: u32) -> usize {
        (kind as usize).min(Self::PLACES - 1)
    }

    #[inline(always)]
    fn count(&mut self, kind: u32) {
        self.counts[Self::place(kind)] += 1;
        self.kinds |= kind_bit(kind);
    }

    /// Each kind that occurs, in ascending order, with its handles.
    fn by_kind<'m>(&mut self, all: &[Applied], arena: &'m Bump) -> &'m [(u32, &'m [u32])] {
        let (core, next, mut total) = (self.kinds as u64, &mut self.counts, 0);
        for place in Bits(core) {
            total += std::mem::replace(&mut next[place], total);
        }
        next[Self::PLACES - 1] = total;
        let handles = arena.alloc_slice_fill_copy(all.len(), 0);
        for (handle, each) in (1..).zip(all) {
            let next = &mut next[Self::place(each.kind)];
            handles[*next as usize] = handle;
            *next += 1;
        }
        let kind = |handle: &u32| all[*handle as usize - 1].kind;
        handles[total as usize..].sort_by_key(kind);
        let (mut found, mut start) =
            (bumpalo::collections::Vec::with_capacity_in(self.kinds.count_ones() as usize, arena), 0);
        for place in Bits(core) {
            found.push((place as u32, &handles[std::mem::replace(&mut start, next[place] as usize)..start]));
        }
        found.extend(handles[start..].chunk_by(|a, b| kind(a) == kind(b)).map(|alike| (kind(&alike[0]), alike)));
        found.into_bump_slice()
    }
}

fn member_starts<'m>(module: &Module, decorations: &Decorations, arena: &'m Bump) -> &'m [&'m [u32]] {
    let structs = module.alike(Op::TypeStruct);
    let Some(&last) = structs.last() else { return &[] };
    let tables = arena.alloc_slice_fill_copy(module.record(Id(last)).type_ordinal() + 1, &[][..]);
    for (id, record) in structs.iter().map(|&id| (Id(id), module.record(Id(id)))) {
        let Range { start: mut at, end } = decorations.range(id);
        let all = &decorations.all()[..end];
        if at < end {
            tables[record.type_ordinal()] = arena.alloc_slice_fill_with(usize::from(record.length) + 1, |member| {
                at += all[at..].iter().take_while(|each| each.member < Some(member as u32)).count();
                at as u32
            });
        }
    }
    tables
}

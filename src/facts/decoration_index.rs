//! Finds a module's decorations by kind, target and member.

use std::ops::Range;

use bumpalo::Bump;

use super::Handle;
use crate::analysis::{Applied, Decorations};
use crate::binary::{Id, Module, Record};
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
        let handles = arena.alloc_slice_fill_with(all.len(), |at| at as u32 + 1);
        let by_kind = by_kind(all, arena);
        let kinds = by_kind.iter().fold(0, |kinds, (kind, _)| kinds | kind_bit(*kind));
        let own_kinds = arena.alloc_slice_fill_copy(all.last().map_or(0, |last| last.target.0 as usize) + 2, 0);
        let (mut owner, mut held, mut repeated) = ((Id::ABSENT, 0), 0, 0);
        for each in all {
            let (own, bit) = ((each.target, each.member_rank()), own_bit(each.kind));
            held *= u64::from((own.0 == owner.0) & (own.1 == owner.1));
            (owner, repeated, held) = (own, repeated | held & bit, held | bit);
            own_kinds[each.target.0 as usize] |= bit * u64::from(each.member.is_none());
        }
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

/// Each kind that occurs, in ascending order, with its handles.
fn by_kind<'m>(all: &[Applied], arena: &'m Bump) -> &'m [(u32, &'m [u32])] {
    // The core's kinds are sorted by counting. The others share the last place, and are sorted after that.
    const PLACES: usize = 64;
    let place = |each: &Applied| (each.kind as usize).min(PLACES - 1);
    let (mut counts, mut occupied) = ([0u32; PLACES], 0u64);
    for each in all {
        counts[place(each)] += 1;
        occupied |= 1 << place(each);
    }
    let (mut next, mut total, mut pending) = ([0u32; PLACES], 0, occupied);
    while pending != 0 {
        let place = pending.trailing_zeros() as usize;
        (next[place], total, pending) = (total, total + counts[place], pending & (pending - 1));
    }
    let handles = arena.alloc_slice_fill_copy(all.len(), 0);
    for (handle, each) in (1..).zip(all) {
        handles[next[place(each)] as usize] = handle;
        next[place(each)] += 1;
    }
    let kind = |handle: &u32| all[*handle as usize - 1].kind;
    handles[all.len() - counts[PLACES - 1] as usize..].sort_by_key(kind);
    let mut found = bumpalo::collections::Vec::with_capacity_in(occupied.count_ones() as usize, arena);
    let mut rest = &*handles;
    while let Some(own) = rest.first().map(kind) {
        let count = counts[..PLACES - 1].get(own as usize).map(|&count| count as usize);
        let alike;
        (alike, rest) = rest.split_at(count.unwrap_or_else(|| rest.partition_point(|handle| kind(handle) == own)));
        found.push((own, alike));
    }
    found.into_bump_slice()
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

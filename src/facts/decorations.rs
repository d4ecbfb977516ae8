//! Decorations, with groups expanded. Declared in facts/decorations.ron.

use std::ops::Range;

use bumpalo::Bump;

use super::{Facts, Handle, List, int};
use crate::analysis::{Applied, Decorations};
use crate::binary::{Id, Module, Record, string_words};
use crate::grammar::Op;

/// A decoration's handle is its position among [`Decorations::all`], from 1.
pub(super) struct IndexedDecorations<'m> {
    pub analysis: Decorations,
    /// 1, 2, 3 and so on, of which any range is a list.
    handles: &'m [u32],
    /// Each kind that occurs, with its handles.
    by_kind: &'m [(u32, &'m [u32])],
    /// By a struct's ordinal: where each member's decorations start, then where the last one's end.
    member_starts: &'m [&'m [u32]],
    /// The [`kind_bit`] of each kind. Rules mostly ask for decorations that the module does not have.
    kinds: u128,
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
        Self { member_starts: member_starts(module, &analysis, arena), analysis, handles, by_kind, kinds }
    }

    #[inline(always)]
    fn may_have(&self, kind: i64) -> bool {
        self.kinds & kind_bit(kind as u32) != 0
    }

    #[inline(always)]
    fn range(&self, target: Id, record: &Record, member: Option<u32>) -> Range<usize> {
        let starts = member.and_then(|member| self.member_starts.get(record.type_ordinal())?.get(member as usize..));
        match starts {
            Some(&[start, end, ..]) => start as usize..end as usize,
            _ => self.analysis.member_range(target, member),
        }
    }

    #[inline(never)]
    fn find(&self, target: Id, kind: i64) -> Handle {
        let range = self.analysis.range(target);
        let mut own = self.analysis.all()[range.clone()].iter().take_while(|each| each.member.is_none());
        Handle(own.position(|each| i64::from(each.kind) == kind).map_or(0, |at| (range.start + at) as u32 + 1))
    }

    #[inline(never)]
    fn find_on_member(&self, target: Id, record: &Record, member: Option<u32>, kind: i64) -> Handle {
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

/// The member that rules ask about. One that no struct can have finds nothing.
#[inline(always)]
fn member_number(member: i64) -> Option<u32> {
    (member != super::ABSENT).then(|| member.try_into().unwrap_or(u32::MAX))
}

impl<'m> Facts<'m> {
    /// The handles of each kind of decoration that occurs.
    pub fn decorations_by_kind(&self) -> impl Iterator<Item = (u32, &[u32])> {
        self.decorations.by_kind.iter().copied()
    }

    #[inline(always)]
    pub fn applied(&self, d: Handle) -> Option<&Applied> {
        self.decorations.analysis.all().get((d.0 as usize).wrapping_sub(1))
    }

    #[inline]
    pub fn decoration_kind(&self, d: Handle) -> i64 {
        int(self.applied(d).map(|d| d.kind))
    }

    #[inline]
    pub fn decoration_target(&self, d: Handle) -> Id {
        self.applied(d).map_or(Id::ABSENT, |d| d.target)
    }

    #[inline]
    pub fn decoration_member(&self, d: Handle) -> i64 {
        int(self.applied(d).and_then(|d| d.member))
    }

    #[inline]
    pub fn decoration_source(&self, d: Handle) -> Id {
        self.applied(d).map_or(Id::ABSENT, |d| d.source)
    }

    #[inline]
    pub fn decoration_applier(&self, d: Handle) -> Id {
        self.applied(d).map_or(Id::ABSENT, |d| d.applier)
    }

    #[inline]
    fn parameter_range(&self, d: Handle) -> Range<usize> {
        self.applied(d).map_or(0..0, |d| d.parameter_range(self.module))
    }

    #[inline]
    pub fn decoration_literal(&self, d: Handle) -> i64 {
        int(self.words[self.parameter_range(d)].first().copied())
    }

    pub fn decoration_literals(&self, d: Handle) -> List<'m> {
        List::of(&self.words[self.parameter_range(d)])
    }

    pub fn decoration_argument(&self, d: Handle) -> Id {
        List::of(&self.resolved[self.parameter_range(d)]).at(0)
    }

    pub fn decoration_text(&self, d: Handle) -> List<'m> {
        let words = self.decoration_literals(d).words();
        List::of(&words[..string_words(words).unwrap_or(0)])
    }

    #[inline]
    pub fn own_decorations(&self, x: Id) -> List<'_> {
        self.member_decorations(x, super::ABSENT)
    }

    pub fn member_decorations(&self, t: Id, member: i64) -> List<'_> {
        List::of(&self.decorations.handles[self.decorations.range(t, self.record(t), member_number(member))])
    }

    #[inline]
    pub fn decorations_and_members(&self, x: Id) -> List<'_> {
        List::of(&self.decorations.handles[self.decorations.analysis.range(x)])
    }

    #[inline(always)]
    pub fn find_decoration(&self, x: Id, kind: i64) -> Handle {
        if self.decorations.may_have(kind) { self.decorations.find(x, kind) } else { Handle(0) }
    }

    #[inline(always)]
    pub fn find_member_decoration(&self, t: Id, member: i64, kind: i64) -> Handle {
        match self.decorations.may_have(kind) {
            true => self.decorations.find_on_member(t, self.record(t), member_number(member), kind),
            false => Handle(0),
        }
    }

    #[inline]
    pub fn every_decoration(&self, kind: i64) -> List<'_> {
        let by_kind = if self.decorations.may_have(kind) { self.decorations.by_kind } else { &[] };
        by_kind.iter().find(|(own, _)| i64::from(*own) == kind).map_or(List::EMPTY, |(_, handles)| List::of(handles))
    }

    pub fn group_expansion_cut_short(&self) -> bool {
        self.decorations.analysis.is_truncated()
    }
}

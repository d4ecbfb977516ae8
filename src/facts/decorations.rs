//! Decorations, with groups expanded. Declared in facts/decorations.ron.

use std::ops::Range;

use bumpalo::Bump;

use super::{Facts, Handle, List, int};
use crate::analysis::{Applied, Decorations};
use crate::binary::{Id, Module, string_words};

/// A decoration's handle is its position among [`Decorations::all`], from 1.
pub(super) struct IndexedDecorations<'m> {
    pub analysis: Decorations,
    /// 1, 2, 3 and so on, of which any range is a list.
    handles: &'m [u32],
    /// Each kind that occurs, with its handles.
    by_kind: &'m [(u32, &'m [u32])],
    /// The [`kind_bit`] of each. Rules mostly ask for decorations that the module does not have.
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
        let keyed = arena.alloc_slice_fill_with(all.len(), |at| u64::from(all[at].kind) << 32 | (at as u64 + 1));
        keyed.sort_unstable();
        let mut by_kind = bumpalo::collections::Vec::with_capacity_in(all.len().min(16), arena);
        for alike in keyed.chunk_by(|a, b| a >> 32 == b >> 32) {
            by_kind.push(((alike[0] >> 32) as u32, &*arena.alloc_slice_fill_iter(alike.iter().map(|&key| key as u32))));
        }
        let kinds = by_kind.iter().fold(0, |kinds, (kind, _)| kinds | kind_bit(*kind));
        Self { analysis, handles, by_kind: by_kind.into_bump_slice(), kinds }
    }

    #[inline(always)]
    fn may_have(&self, kind: i64) -> bool {
        self.kinds & kind_bit(kind as u32) != 0
    }

    fn find(&self, target: Id, member: Option<u32>, kind: i64) -> Handle {
        let range = self.analysis.range(target);
        let own = &self.analysis.all()[range.clone()];
        let start = if member.is_none() { 0 } else { own.partition_point(|each| each.member < member) };
        let found =
            own[start..].iter().take_while(|each| each.member == member).position(|each| i64::from(each.kind) == kind);
        Handle(found.map_or(0, |at| (range.start + start + at) as u32 + 1))
    }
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

    fn parameter_range(&self, d: Handle) -> Range<usize> {
        self.applied(d).map_or(0..0, |d| d.parameter_range(self.module))
    }

    pub fn decoration_literal(&self, d: Handle) -> i64 {
        self.decoration_literals(d).at(0)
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
        List::of(&self.decorations.handles[self.decorations.analysis.member_range(t, member_number(member))])
    }

    #[inline]
    pub fn decorations_and_members(&self, x: Id) -> List<'_> {
        List::of(&self.decorations.handles[self.decorations.analysis.range(x)])
    }

    #[inline(always)]
    pub fn find_decoration(&self, x: Id, kind: i64) -> Handle {
        self.find_member_decoration(x, super::ABSENT, kind)
    }

    #[inline(always)]
    pub fn find_member_decoration(&self, t: Id, member: i64, kind: i64) -> Handle {
        if self.decorations.may_have(kind) { self.decorations.find(t, member_number(member), kind) } else { Handle(0) }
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

//! Decorations, with groups expanded. Declared in facts/decorations.ron.

use std::ops::Range;

use super::{Facts, Handle, List, Reads, int};
use crate::analysis::Applied;
use crate::binary::{Id, string_words};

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
        int(self.arrays.words[self.parameter_range(d)].first().copied())
    }

    pub fn decoration_literals(&self, d: Handle) -> List<'m> {
        List::of(&self.arrays.words[self.parameter_range(d)])
    }

    pub fn decoration_argument(&self, d: Handle) -> Id {
        List::of(&self.arrays.resolved[self.parameter_range(d)]).at(0)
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
        if self.decorations.may_be_on(x, kind) { self.decorations.find(x, kind) } else { Handle(0) }
    }

    /// What `has(find_decoration(x, kind))` compiles to.
    #[inline(always)]
    pub fn has_decoration(&self, x: Id, kind: i64) -> bool {
        self.decorations.is_on(x, kind)
    }

    #[inline]
    pub fn may_repeat_decorations(&self) -> bool {
        self.decorations.may_have_repeats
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

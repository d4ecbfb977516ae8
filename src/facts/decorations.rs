//! Decorations, with groups expanded. Declared in facts/decorations.ron.

use std::ops::Range;

use super::{Facts, Handle, List, int};
use crate::analysis::{Applied, Decorations};
use crate::binary::{Id, Module, string_words};

/// A decoration's handle is its position among [`Decorations::all`], from 1.
pub(super) struct IndexedDecorations {
    pub analysis: Decorations,
    /// 1, 2, 3 and so on, of which any range is a list.
    handles: Vec<u32>,
    by_kind: Vec<u32>,
}

impl IndexedDecorations {
    pub fn new(module: &Module) -> Self {
        let analysis = Decorations::new(module);
        let handles: Vec<u32> = (1..=analysis.all().len() as u32).collect();
        let mut keyed: Vec<u64> =
            analysis.all().iter().zip(1..).map(|(each, handle)| u64::from(each.kind) << 32 | handle).collect();
        keyed.sort_unstable();
        Self { analysis, handles, by_kind: keyed.into_iter().map(|key| key as u32).collect() }
    }

    fn kind(&self, handle: u32) -> u32 {
        self.analysis.all()[handle as usize - 1].kind
    }
}

/// The member that rules ask about. One that no struct can have finds nothing.
fn member_number(member: i64) -> Option<u32> {
    (member != super::ABSENT).then(|| member.try_into().unwrap_or(u32::MAX))
}

impl<'m> Facts<'m> {
    /// The handles of each kind of decoration that occurs.
    pub fn decorations_by_kind(&self) -> impl Iterator<Item = (u32, &[u32])> {
        let all = &self.decorations;
        all.by_kind.chunk_by(|a, b| all.kind(*a) == all.kind(*b)).map(|alike| (all.kind(alike[0]), alike))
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

    #[inline]
    pub fn find_decoration(&self, x: Id, kind: i64) -> Handle {
        let range = self.decorations.analysis.range(x);
        let mut own = self.decorations.analysis.all()[range.clone()].iter().take_while(|each| each.member.is_none());
        Handle(own.position(|each| i64::from(each.kind) == kind).map_or(0, |at| (range.start + at) as u32 + 1))
    }

    pub fn find_member_decoration(&self, t: Id, member: i64, kind: i64) -> Handle {
        let mut handles = self.member_decorations(t, member).words().iter().copied();
        Handle(handles.find(|&handle| i64::from(self.decorations.kind(handle)) == kind).unwrap_or(0))
    }

    pub fn every_decoration(&self, kind: i64) -> List<'_> {
        let all = &self.decorations;
        let from = &all.by_kind[all.by_kind.partition_point(|&handle| i64::from(all.kind(handle)) < kind)..];
        List::of(&from[..from.partition_point(|&handle| i64::from(all.kind(handle)) == kind)])
    }

    pub fn group_expansion_cut_short(&self) -> bool {
        self.decorations.analysis.is_truncated()
    }
}

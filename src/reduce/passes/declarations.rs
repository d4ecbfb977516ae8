//! Removes what a module declares about itself. Only the rules know what is needed, so the validator decides.

use hashbrown::HashSet;

use super::view::described;
use super::{Rewrite, Site, View};
use crate::edit::Section;
use crate::grammar::Op;

/// Decorations and execution modes come before the capabilities that they need, and those before their extensions.
pub fn sites(view: &View) -> Vec<Site> {
    let order = [Section::Annotations, Section::ExecutionModes, Section::Capabilities, Section::Extensions];
    let within = |section| view.sites(|each| each.result.is_none() && Section::of(each.op) == section);
    order.into_iter().flat_map(within).collect()
}

pub fn remove(rewrite: &mut Rewrite, sites: &[Site]) {
    sites.iter().for_each(|site| rewrite.remove(site.instruction));
}

pub fn entry_points(view: &View) -> Vec<Site> {
    view.sites(|each| each.op == Op::EntryPoint)
}

/// Removes entry points with their execution modes.
pub fn remove_entry_points(rewrite: &mut Rewrite, sites: &[Site]) {
    let view = rewrite.view;
    remove(rewrite, sites);
    let left = entry_points(view).into_iter().filter_map(|site| rewrite.get(site.instruction)?.word(1));
    let left: HashSet<u32> = left.collect();
    let orphans = view.sites(|each| {
        Section::of(each.op) == Section::ExecutionModes && described(each).is_some_and(|id| !left.contains(&id))
    });
    remove(rewrite, &orphans);
}

//! Finds the few built-in declarations that added files need, so that loading those does not read all the others.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::ir::Span;
use crate::source::{Layer, Sources};
use crate::syntax::items::{self, Item};

/// Each word that the layer of rules declares, and the item that declares it. They are sorted by the word.
#[derive(Serialize, Deserialize)]
pub struct Directory(Vec<(Span, Span)>);

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

impl Directory {
    /// For files that load.
    pub fn of(sources: &Sources) -> Self {
        let files = sources.files().filter(|file| sources.layer(file) == Layer::Rules);
        let mut entries = Vec::new();
        for text in files.flat_map(|file| items::split(file).expect("the file has loaded")) {
            let heads = match items::read(sources, text).expect("the file has loaded") {
                Item::Enum { name, of } => [vec![name], of].concat(),
                Item::Table { name, .. }
                | Item::Def { name, .. }
                | Item::Pattern { name, .. }
                | Item::Set { name, .. }
                | Item::Record { name }
                | Item::Opaque { name, .. } => vec![name],
                Item::Rule { .. }
                | Item::Signatures { .. }
                | Item::Vuids { .. }
                | Item::Undecidable { .. }
                | Item::Fact { .. } => continue,
            };
            let names = heads.into_iter().filter_map(|head| words(head).next());
            entries.extend(names.map(|name| (sources.span(name), sources.span(text))));
        }
        entries.sort_by_key(|&(name, _)| sources.text(name));
        Self(entries)
    }

    /// The items that declare a word of the added files or of another such item, in the order of the files.
    pub(super) fn needed<'s>(&self, sources: &'s Sources) -> impl Iterator<Item = &'s str> {
        let mut pending: Vec<&str> = sources.files().filter(|file| sources.layer(file) == Layer::Additions).collect();
        let mut found = BTreeSet::new();
        while let Some(text) = pending.pop() {
            for word in words(text) {
                let rest = &self.0[self.0.partition_point(|&(name, _)| sources.text(name) < word)..];
                let items = rest.iter().take_while(|&&(name, _)| sources.text(name) == word).map(|&(_, item)| item);
                pending.extend(items.filter(|&item| found.insert(item)).map(|item| sources.text(item)));
            }
        }
        found.into_iter().map(|item| sources.text(item))
    }
}

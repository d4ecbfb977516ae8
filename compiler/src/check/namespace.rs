//! Declarations of one kind by name, in layers.
//!
//! A name is a slice of the file that it is written in, so it knows its [`Layer`]. It finds the declarations of that
//! layer first and never those above. A user's declaration then outlasts one of its name and kind in a later release.

use foldhash::HashMap;

use crate::source::{Layer, Sources};

pub struct Namespace<'a, T> {
    sources: &'a Sources,
    /// The highest layer first. An entry with no meaning only hides those below it.
    entries: HashMap<&'a str, Vec<(Layer, Option<T>)>>,
}

impl<'a, T> Namespace<'a, T> {
    pub fn new(sources: &'a Sources) -> Self {
        Self { sources, entries: HashMap::default() }
    }

    pub fn add(&mut self, name: &'a str, meaning: T) {
        self.insert(name, Some(meaning));
    }

    /// Takes the name in its layer, for something of another kind or that is not known yet.
    pub fn reserve(&mut self, name: &'a str) {
        self.insert(name, None);
    }

    fn insert(&mut self, name: &'a str, meaning: Option<T>) {
        let (layer, entries) = (self.sources.layer(name), self.entries.entry(name).or_default());
        entries.insert(entries.partition_point(|(own, _)| *own >= layer), (layer, meaning));
    }

    fn visible(&self, name: &str) -> &[(Layer, Option<T>)] {
        let (layer, entries) = (self.sources.layer(name), self.entries.get(name).map_or(&[][..], Vec::as_slice));
        &entries[entries.partition_point(|(own, _)| *own > layer)..]
    }

    /// Every meaning that the name can have where it is written, the nearest first.
    pub fn all(&self, name: &str) -> impl Iterator<Item = &T> + Clone + use<'_, T> {
        self.visible(name).iter().filter_map(|(_, meaning)| meaning.as_ref())
    }

    /// Those of the nearest layer that has the name.
    pub fn nearest(&self, name: &str) -> impl Iterator<Item = &T> + use<'_, T> {
        let entries = self.visible(name).chunk_by(|a, b| a.0 == b.0).next().unwrap_or_default();
        entries.iter().filter_map(|(_, meaning)| meaning.as_ref())
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        self.nearest(name).next()
    }

    /// The nearest layer that has reserved the name, or given it a meaning that `clashes`.
    pub fn owner(&self, name: &str, clashes: impl Fn(&T) -> bool) -> Option<Layer> {
        self.visible(name).iter().find(|(_, meaning)| meaning.as_ref().is_none_or(&clashes)).map(|(layer, _)| *layer)
    }

    /// Everything, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (&'a str, &T)> {
        let entries = self.entries.iter().flat_map(|(name, all)| all.iter().map(|(_, meaning)| (*name, meaning)));
        entries.filter_map(|(name, meaning)| Some((name, meaning.as_ref()?)))
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.iter().map(|(name, _)| name)
    }
}

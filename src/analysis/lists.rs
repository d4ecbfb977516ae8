//! Many short lists in two allocations.

use std::ops::Range;

/// Lists of numbers, indexed from 0. A list that was never added is empty.
#[derive(Clone, Default)]
pub(crate) struct Lists {
    /// Where each list starts in `items`, then where the last one ends.
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    /// No lists yet: add them with [`Lists::push`] and [`Lists::close`].
    pub fn with_capacity(lists: usize, items: usize) -> Self {
        let mut starts = Vec::with_capacity(lists + 1);
        starts.push(0);
        Self { starts, items: Vec::with_capacity(items) }
    }

    /// Sorts (list, item) pairs into `count` lists, keeping their order.
    pub fn group(count: usize, pairs: &[(u32, u32)]) -> Self {
        if pairs.is_empty() {
            return Self::default();
        }
        let mut starts = zeros::<u32>(count + 1);
        for &(list, _) in pairs {
            starts[list as usize] += 1;
        }
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut items = zeros(pairs.len());
        for &(list, item) in pairs.iter().rev() {
            starts[list as usize] -= 1;
            items[starts[list as usize] as usize] = item;
        }
        Self { starts, items }
    }

    /// Adds an item to the open list.
    #[inline]
    pub fn push(&mut self, item: u32) {
        self.items.push(item);
    }

    /// Ends the open list and opens the next.
    #[inline]
    pub fn close(&mut self) {
        self.starts.push(self.items.len() as u32);
    }

    /// Ends lists until this one is open.
    #[inline]
    pub fn skip_to(&mut self, list: u32) {
        self.starts.resize(list as usize + 1, self.items.len() as u32);
    }

    #[inline]
    pub fn get(&self, list: u32) -> &[u32] {
        self.joined(list, 1)
    }

    /// The items of `count` adjacent lists.
    #[inline]
    pub fn joined(&self, first: u32, count: usize) -> &[u32] {
        &self.items[self.joined_range(first, count)]
    }

    /// Where a list is in [`Lists::items`], to index an array that runs beside it.
    #[inline]
    pub fn range(&self, list: u32) -> Range<usize> {
        self.joined_range(list, 1)
    }

    #[inline(always)]
    fn joined_range(&self, first: u32, count: usize) -> Range<usize> {
        match self.starts.get(first as usize..first as usize + count + 1) {
            Some(&[start, .., end]) => start as usize..end as usize,
            _ => 0..0,
        }
    }

    /// Sorts a sole list.
    pub fn sort_items(&mut self) {
        self.items.sort_unstable();
    }

    pub fn into_items(self) -> Vec<u32> {
        self.items
    }

    pub fn items(&self) -> &[u32] {
        &self.items
    }
}

/// Like `vec![T::default(); length]`, which would call `calloc`. That takes glibc twice as long for a short list.
#[inline]
pub(crate) fn zeros<T: Copy + Default>(length: usize) -> Vec<T> {
    let mut zeros = std::hint::black_box(Vec::with_capacity(length));
    zeros.resize(length, T::default());
    zeros
}

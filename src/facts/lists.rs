//! Building and searching lists and text. Declared in facts/lists.ron.

use std::marker::PhantomData;

use hashbrown::HashSet;

use super::{ABSENT, Facts, List, Scalar, int};
use crate::binary::Id;

/// A longer list gets a hash table when it is searched, so that searching it for each of many elements stays linear.
const LONGEST_SCANNED: usize = 32;

/// An index holds a key and an element of two words each.
const INDEX_STRIDE: usize = 4;

/// A list in the making. It lives as long as the facts.
pub(crate) struct Builder<'f, T> {
    words: bumpalo::collections::Vec<'f, u32>,
    wide: bool,
    element: PhantomData<T>,
}

impl<'f, T: Scalar> Builder<'f, T> {
    /// Adds an element, unless it is absent.
    pub fn push(&mut self, element: T) {
        if element.raw() != T::ABSENT {
            self.push_raw(element.raw());
        }
    }

    fn push_raw(&mut self, raw: i64) {
        self.words.push(raw as u32);
        if self.wide {
            self.words.push((raw >> 32) as u32);
        }
    }

    pub fn finish(self) -> List<'f> {
        List::strided(self.words.into_bump_slice(), 1 + usize::from(self.wide), self.wide)
    }
}

/// Elements with a key each, for `sorted`, `index` and `repeats`.
pub(crate) struct Keyed(Vec<(i64, i64)>);

impl Keyed {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn push<K: Scalar>(&mut self, key: K, element: impl Scalar) {
        if key.raw() != K::ABSENT {
            self.0.push((key.raw(), element.raw()));
        }
    }

    pub fn sorted<'f>(mut self, f: &'f Facts) -> List<'f> {
        self.0.sort_by_key(|(key, _)| *key);
        f.raw_list(true, self.0.into_iter().map(|(_, element)| element))
    }

    pub fn index<'f>(mut self, f: &'f Facts) -> List<'f> {
        self.0.sort_by_key(|(key, _)| *key);
        List::strided(f.raw_list(true, self.0.into_iter().flat_map(<[i64; 2]>::from)).words(), INDEX_STRIDE, true)
    }

    pub fn repeats<'f>(self, f: &'f Facts) -> List<'f> {
        if self.0.is_sorted_by(|a, b| a.0 < b.0) {
            return List::EMPTY;
        }
        let mut seen = HashSet::with_capacity(self.0.len());
        f.raw_list(true, self.0.into_iter().filter(|(key, _)| !seen.insert(*key)).map(|(_, element)| element))
    }
}

impl Facts<'_> {
    pub fn builder<T: Scalar>(&self) -> Builder<'_, T> {
        Builder { words: bumpalo::collections::Vec::new_in(self.arena), wide: T::WIDE, element: PhantomData }
    }

    fn raw_list(&self, wide: bool, elements: impl IntoIterator<Item = i64>) -> List<'_> {
        let mut builder = Builder { wide, ..self.builder::<i64>() };
        elements.into_iter().for_each(|raw| builder.push_raw(raw));
        builder.finish()
    }

    /// A list of these elements, with absent ones in their places.
    pub fn list<T: Scalar>(&self, elements: impl IntoIterator<Item = T>) -> List<'_> {
        self.raw_list(T::WIDE, elements.into_iter().map(T::raw))
    }

    pub fn text(&self, text: &str) -> List<'_> {
        let words = self.arena.alloc_slice_fill_copy(text.len() / 4 + 1, 0u32);
        bytemuck::cast_slice_mut(words)[..text.len()].copy_from_slice(text.as_bytes());
        List::of(words)
    }

    /// All that can be reached from `starts`, in the order of discovery.
    pub fn closure<'l, T: Scalar>(&self, starts: List<'l>, mut neighbours: impl FnMut(T) -> List<'l>) -> List<'_> {
        let (mut found, mut seen) = (Vec::<T>::new(), HashSet::new());
        let (mut next, mut visited) = (starts, 0);
        loop {
            found.extend(next.entries::<T>().map(|(_, each)| each).filter(|each| seen.insert(each.raw())));
            let Some(&element) = found.get(visited) else { return self.list(found) };
            (next, visited) = (neighbours(element), visited + 1);
        }
    }

    #[inline(always)]
    pub fn len(&self, list: List) -> i64 {
        list.len() as i64
    }

    #[inline]
    pub fn skip<'l>(&self, list: List<'l>, count: i64) -> List<'l> {
        list.slice(usize::try_from(count).unwrap_or(usize::MAX), usize::MAX)
    }

    #[inline]
    pub fn take<'l>(&self, list: List<'l>, count: i64) -> List<'l> {
        list.slice(0, usize::try_from(count).unwrap_or(0))
    }

    pub fn reversed(&self, list: List) -> List<'_> {
        self.raw_list(list.is_wide(), list.raw().rev())
    }

    pub fn distinct(&self, list: List) -> List<'_> {
        let mut seen = HashSet::new();
        self.raw_list(list.is_wide(), list.raw().filter(|raw| seen.insert(*raw)))
    }

    pub fn concat<'l>(&'l self, first: List<'l>, second: List<'l>) -> List<'l> {
        match (first.is_empty(), second.is_empty()) {
            (_, true) => first,
            (true, _) => second,
            _ => self.raw_list(first.is_wide() || second.is_wide(), first.raw().chain(second.raw())),
        }
    }

    #[inline]
    pub fn contains(&self, list: List, element: i64) -> bool {
        if list.len() <= LONGEST_SCANNED {
            list.raw().any(|raw| raw == element)
        } else {
            self.long_list_contains(list, element)
        }
    }

    fn long_list_contains(&self, list: List, element: i64) -> bool {
        self.searched_lists
            .borrow_mut()
            .entry(list.identity())
            .or_insert_with(|| list.raw().collect())
            .contains(&element)
    }

    pub fn same_list(&self, a: List, b: List) -> bool {
        a.raw().eq(b.raw())
    }

    pub fn group<'l>(&self, index: List<'l>, key: i64) -> List<'l> {
        let rows = index.words().as_chunks::<INDEX_STRIDE>().0;
        let key_of = |row: &[u32; INDEX_STRIDE]| List::strided(row, INDEX_STRIDE, true).at::<i64>(0);
        let start = rows.partition_point(|row| key_of(row) < key);
        let end = start + rows[start..].partition_point(|row| key_of(row) == key);
        List::strided(rows[start..end].as_flattened().get(INDEX_STRIDE / 2..).unwrap_or_default(), INDEX_STRIDE, true)
    }

    pub fn same_text(&self, a: List, b: List) -> bool {
        !a.is_empty() && !b.is_empty() && a.bytes() == b.bytes()
    }

    pub fn text_length(&self, text: List) -> i64 {
        text.bytes().len() as i64
    }

    pub fn starts_with(&self, text: List, start: List) -> bool {
        text.bytes().starts_with(start.bytes())
    }

    pub fn number_after(&self, text: List, start: List) -> i64 {
        let digits = text.bytes().strip_prefix(start.bytes()).filter(|rest| rest.iter().all(u8::is_ascii_digit));
        int(digits.and_then(|digits| str::from_utf8(digits).ok()?.parse::<i64>().ok()))
    }

    pub fn line_lengths(&self, strings: List) -> List<'_> {
        let mut lines = self.builder::<i64>();
        let (mut length, mut after_return) = (0, false);
        for (_, string) in strings.entries::<Id>() {
            let (text, mut start) = (self.text_at(string, 0).bytes(), 0);
            for end in memchr::memchr2_iter(b'\n', b'\r', text) {
                length += (end - start) as i64;
                if !(after_return && length == 0 && text[end] == b'\n') {
                    lines.push(length);
                }
                (length, start, after_return) = (0, end + 1, text[end] == b'\r');
            }
            length += (text.len() - start) as i64;
        }
        if length > 0 {
            lines.push(length);
        }
        lines.finish()
    }

    #[inline]
    pub fn bit_count(&self, bits: i64) -> i64 {
        if bits == ABSENT { ABSENT } else { bits.count_ones().into() }
    }
}

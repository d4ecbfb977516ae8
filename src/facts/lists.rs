//! Building and searching lists and text. Declared in facts/lists.ron.

use std::marker::PhantomData;

use bumpalo::Bump;
use hashbrown::{DefaultHashBuilder, HashSet};

use super::{ABSENT, Facts, List, Scalar, int};
use crate::binary::Id;

/// A longer list gets a hash table when it is searched, so that searching it for each of many elements stays linear.
const LONGEST_SCANNED: usize = 16;

/// An index holds a key and an element of two words each.
const INDEX_STRIDE: usize = 4;

/// A list in the making. It lives as long as the facts.
pub(crate) struct Builder<'f, T> {
    arena: &'f Bump,
    words: &'f mut [u32],
    length: usize,
    wide: bool,
    element: PhantomData<T>,
}

impl<'f, T: Scalar> Builder<'f, T> {
    /// Adds an element, unless it is absent.
    #[inline]
    pub fn push(&mut self, element: T) {
        if element.is_there() {
            self.push_raw(element.raw());
        }
    }

    #[inline]
    fn push_raw(&mut self, raw: i64) {
        // There is always room for both halves, and a narrow list then takes back the second.
        if self.length + 2 > self.words.len() {
            self.grow();
        }
        self.words[self.length..][..2].copy_from_slice(&[raw as u32, (raw >> 32) as u32]);
        self.length += 1 + usize::from(self.wide);
    }

    #[inline(never)]
    fn grow(&mut self) {
        // Past this, the room that short lists leave unused matters more than the time to grow longer ones.
        const CROWDED: usize = 4 << 20;
        if self.words.is_empty() {
            let is_crowded = self.arena.allocated_bytes() > CROWDED;
            self.words = if is_crowded { self.arena.alloc([0; 4]) } else { self.arena.alloc([0; 16]) };
        } else {
            let larger = self.arena.alloc_slice_fill_copy(self.words.len() * 2, 0);
            larger[..self.length].copy_from_slice(&self.words[..self.length]);
            self.words = larger;
        }
    }

    #[inline]
    pub fn finish(self) -> List<'f> {
        List::strided(&self.words[..self.length], 1 + usize::from(self.wide), self.wide)
    }
}

/// Elements with a key each, for `sorted`, `index` and `repeats`.
pub(crate) struct Keyed<'f>(Builder<'f, i64>);

/// The two words of a key, then those of its element.
type Row = [u32; INDEX_STRIDE];

fn key_of(row: &Row) -> i64 {
    i64::from(row[1]) << 32 | i64::from(row[0])
}

fn elements(rows: &[Row]) -> List<'_> {
    List::strided(rows.as_flattened().get(INDEX_STRIDE / 2..).unwrap_or_default(), INDEX_STRIDE, true)
}

impl<'f> Keyed<'f> {
    #[inline]
    pub fn new(f: &'f Facts) -> Self {
        Self(f.builder())
    }

    #[inline]
    pub fn push<K: Scalar>(&mut self, key: K, element: impl Scalar) {
        if key.is_there() {
            let (list, key, element) = (&mut self.0, key.raw(), element.raw());
            if list.length + INDEX_STRIDE > list.words.len() {
                list.grow();
            }
            let row: Row = [key as u32, (key >> 32) as u32, element as u32, (element >> 32) as u32];
            list.words[list.length..][..INDEX_STRIDE].copy_from_slice(&row);
            list.length += INDEX_STRIDE;
        }
    }

    fn rows(self) -> &'f mut [Row] {
        self.0.words[..self.0.length].as_chunks_mut().0
    }

    pub fn index(self, _: &Facts) -> List<'f> {
        let rows = self.rows();
        if !rows.is_sorted_by_key(key_of) {
            rows.sort_by_key(key_of);
        }
        List::strided(rows.as_flattened(), INDEX_STRIDE, true)
    }

    pub fn sorted(self, f: &Facts) -> List<'f> {
        elements(self.index(f).words().as_chunks().0)
    }

    pub fn repeats(self, f: &'f Facts) -> List<'f> {
        let (rows, mut repeats) = (self.rows(), f.builder::<i64>());
        if !rows.is_sorted_by(|a, b| key_of(a) < key_of(b)) {
            let mut seen = Seen::new(f);
            rows.iter()
                .filter(|row| !seen.insert(key_of(row)))
                .for_each(|row| repeats.push_raw(elements(&[*row]).at(0)));
        }
        repeats.finish()
    }
}

/// A set of numbers that is searched in order while it is small.
struct Seen<'f> {
    few: [i64; LONGEST_SCANNED],
    count: usize,
    arena: &'f Bump,
    rest: Option<HashSet<i64, DefaultHashBuilder, &'f Bump>>,
}

impl<'f> Seen<'f> {
    #[inline]
    fn new(f: &'f Facts) -> Self {
        Self { few: [0; LONGEST_SCANNED], count: 0, arena: f.arena, rest: None }
    }

    /// Says whether it is new.
    fn insert(&mut self, number: i64) -> bool {
        if self.few[..self.count].contains(&number) {
            return false;
        }
        let Some(free) = self.few.get_mut(self.count) else {
            return self
                .rest
                .get_or_insert_with(|| HashSet::with_capacity_in(4 * LONGEST_SCANNED, self.arena))
                .insert(number);
        };
        (*free, self.count) = (number, self.count + 1);
        true
    }
}

impl Facts<'_> {
    #[inline]
    pub fn builder<T: Scalar>(&self) -> Builder<'_, T> {
        Builder { arena: self.arena, words: &mut [], length: 0, wide: T::WIDE, element: PhantomData }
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

    /// The same, in no more room than it needs.
    #[inline]
    pub fn written_list<T: Scalar, const N: usize>(&self, elements: [T; N]) -> List<'_> {
        let halves = self.arena.alloc(elements.map(|element| [element.raw() as u32, (element.raw() >> 32) as u32]));
        List::strided(halves.as_flattened(), 2, true)
    }

    /// A written list of ids or handles.
    #[inline]
    pub fn narrow_list<const N: usize>(&self, words: [u32; N]) -> List<'_> {
        List::of(self.arena.alloc(words))
    }

    pub fn text(&self, text: &str) -> List<'_> {
        let words = self.arena.alloc_slice_fill_copy(text.len() / 4 + 1, 0u32);
        bytemuck::cast_slice_mut(words)[..text.len()].copy_from_slice(text.as_bytes());
        List::of(words)
    }

    /// All that can be reached from `starts`, in the order of discovery.
    pub fn closure<'l, T: Scalar>(&self, starts: List<'l>, mut neighbours: impl FnMut(T) -> List<'l>) -> List<'_> {
        let (mut found, mut seen) = (self.builder::<T>(), Seen::new(self));
        let (mut next, mut visited) = (starts, 0);
        loop {
            next.entries::<T>().filter(|(_, each)| seen.insert(each.raw())).for_each(|(_, each)| found.push(each));
            let element: T = List::strided(&found.words[..found.length], 1 + usize::from(T::WIDE), T::WIDE).at(visited);
            if !element.is_there() {
                return found.finish();
            }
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

    pub fn distinct<'l>(&'l self, list: List<'l>) -> List<'l> {
        if list.raw().is_sorted_by(|a, b| a < b) {
            return list;
        }
        let mut seen = Seen::new(self);
        self.raw_list(list.is_wide(), list.raw().filter(|raw| seen.insert(*raw)))
    }

    pub fn concat<'l>(&'l self, first: List<'l>, second: List<'l>) -> List<'l> {
        match (first.is_empty(), second.is_empty()) {
            (_, true) => first,
            (true, _) => second,
            _ => self.raw_list(first.is_wide() || second.is_wide(), first.raw().chain(second.raw())),
        }
    }

    #[inline(always)]
    pub fn contains(&self, list: List, element: i64) -> bool {
        match list.plain_words() {
            Some(words) if words.len() <= LONGEST_SCANNED => words.iter().any(|&word| i64::from(word) == element),
            _ => self.other_list_contains(list, element),
        }
    }

    fn other_list_contains(&self, list: List, element: i64) -> bool {
        if list.len() <= LONGEST_SCANNED {
            return list.entries::<i64>().any(|(_, raw)| raw == element);
        }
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
        // Both searches take the same number of steps for every key, which the processor can predict.
        let start = rows.partition_point(|row| key_of(row) < key);
        let end = rows.partition_point(|row| key_of(row) <= key);
        elements(&rows[start..end])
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

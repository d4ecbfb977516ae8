//! Many short strings in one allocation.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// Strings, numbered from 0 in the order that they were added.
#[derive(Clone, Debug, Default)]
pub struct Pool {
    text: String,
    ends: Vec<usize>,
}

impl Pool {
    /// With room for so many names of a usual length.
    pub fn with_capacity(count: usize) -> Self {
        Self { text: String::with_capacity(count * 16), ends: Vec::with_capacity(count) }
    }

    #[inline]
    pub fn push(&mut self, text: &str) -> u32 {
        self.text.push_str(text);
        self.ends.push(self.text.len());
        self.ends.len() as u32 - 1
    }

    #[inline]
    pub fn get(&self, number: u32) -> &str {
        &self.text[self.range(number)]
    }

    #[inline]
    fn range(&self, number: u32) -> Range<usize> {
        (number as usize).checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[number as usize]
    }
}

/// Finds strings of a [`Pool`] by their text. Its entries are a third the size of a map's.
pub struct PoolIndex {
    /// Each string's number and hash.
    table: HashTable<(u32, u32)>,
    hasher: RandomState,
}

/// The table looks at both ends of a hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// The hash of a string that was not found, to add it by.
pub struct Vacancy(u32);

impl PoolIndex {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { table: HashTable::with_capacity(capacity), hasher: RandomState::default() }
    }

    #[inline(always)]
    pub fn find(&self, pool: &Pool, text: &str) -> Result<u32, Vacancy> {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(text.as_bytes());
        let hash = hasher.finish() as u32;
        let matches =
            |entry: &(u32, u32)| entry.1 == hash && pool.text.as_bytes()[pool.range(entry.0)] == *text.as_bytes();
        self.table.find(widen(hash), matches).map(|entry| entry.0).ok_or(Vacancy(hash))
    }

    #[inline]
    pub fn add(&mut self, pool: &mut Pool, text: &str, Vacancy(hash): Vacancy) -> u32 {
        let number = pool.push(text);
        self.table.insert_unique(widen(hash), (number, hash), |entry| widen(entry.1));
        number
    }
}

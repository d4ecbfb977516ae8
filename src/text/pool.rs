//! Many short strings in one allocation.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// Strings, numbered from 0 in the order that they were added.
#[derive(Clone, Debug, Default)]
pub struct Pool {
    text: String,
    ends: Vec<usize>,
}

impl Pool {
    #[inline]
    pub fn push(&mut self, text: &str) -> u32 {
        self.text.push_str(text);
        self.ends.push(self.text.len());
        self.ends.len() as u32 - 1
    }

    #[inline]
    pub fn get(&self, number: u32) -> &str {
        let start = (number as usize).checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.text[start..self.ends[number as usize]]
    }
}

/// Finds strings of a [`Pool`] by their text. Its entries are a third the size of a map's.
#[derive(Default)]
pub struct PoolIndex {
    /// Each string's number and hash.
    table: HashTable<(u32, u32)>,
    hasher: RandomState,
}

/// The table looks at both ends of a hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl PoolIndex {
    #[inline]
    pub fn find(&self, pool: &Pool, text: &str) -> Option<u32> {
        let hash = self.hasher.hash_one(text) as u32;
        self.table.find(widen(hash), |entry| entry.1 == hash && pool.get(entry.0) == text).map(|entry| entry.0)
    }

    /// Adds a string that [`PoolIndex::find`] does not find.
    #[inline]
    pub fn add(&mut self, pool: &mut Pool, text: &str) -> u32 {
        let (number, hash) = (pool.push(text), self.hasher.hash_one(text) as u32);
        self.table.insert_unique(widen(hash), (number, hash), |entry| widen(entry.1));
        number
    }
}

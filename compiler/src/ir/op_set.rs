//! Sets of operations.

use std::borrow::Cow;

/// A set of operations, by their position in the grammar's tables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct OpSet(pub Vec<u64>);

impl OpSet {
    /// `count` is the number of operations in the grammar.
    pub fn new(count: usize, members: impl IntoIterator<Item = usize>) -> Self {
        let mut bits = vec![0; count.div_ceil(64)];
        members.into_iter().for_each(|op| bits[op / 64] |= 1 << (op % 64));
        Self(bits)
    }

    pub fn contains(&self, op: usize) -> bool {
        self.0.get(op / 64).is_some_and(|bits| bits >> (op % 64) & 1 != 0)
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        let occupied = self.0.iter().enumerate().filter(|(_, bits)| **bits != 0);
        occupied.flat_map(|(at, bits)| (0..64).filter(move |bit| bits >> bit & 1 != 0).map(move |bit| at * 64 + bit))
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|bits| *bits == 0)
    }

    pub fn union(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a | b)
    }

    pub fn intersection(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a & b)
    }

    pub fn without(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a & !b)
    }

    fn combine(&self, other: &Self, bits: impl Fn(u64, u64) -> u64) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(a, b)| bits(*a, *b)).collect())
    }
}

/// The sets that a program tests, side by side, so that a test reads one byte.
pub struct OpSets {
    /// The bytes of each.
    pub(super) width: usize,
    pub(super) bits: Cow<'static, [u8]>,
}

impl OpSets {
    /// `count` is the number of operations in the grammar.
    pub fn new(count: usize, sets: impl IntoIterator<Item = OpSet>) -> Self {
        let bits = sets.into_iter().flat_map(|set| set.0).flat_map(u64::to_le_bytes).collect();
        Self { width: count.div_ceil(64) * 8, bits }
    }

    pub fn get(&self, set: u32) -> OpSet {
        let bytes = &self.bits[set as usize * self.width..][..self.width];
        OpSet(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
    }

    #[inline]
    pub fn holds(&self, set: u32, op: usize) -> bool {
        op / 8 < self.width && self.bits[set as usize * self.width + op / 8] >> (op % 8) & 1 != 0
    }
}

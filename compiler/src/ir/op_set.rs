//! Sets of operations.

use std::borrow::Cow;
use std::num::NonZero;

/// A set of operations, by their position in the grammar's tables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct OpSet(pub Vec<u64>);

impl OpSet {
    /// `count` is the number of operations in the grammar.
    pub fn new(count: usize, members: impl IntoIterator<Item = usize>) -> Self {
        let mut set = Self(vec![0; count.div_ceil(64)]);
        members.into_iter().for_each(|op| set.insert(op));
        set
    }

    pub fn insert(&mut self, op: usize) {
        self.0[op / 64] |= 1 << (op % 64);
    }

    pub fn contains(&self, op: usize) -> bool {
        self.0.get(op / 64).is_some_and(|bits| bits >> (op % 64) & 1 != 0)
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(at, &bits)| Bits(bits).map(move |bit| at * 64 + bit))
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
        let mut all = Self { width: count.div_ceil(64) * 8, bits: Cow::default() };
        all.extend(sets);
        all
    }

    pub fn extend(&mut self, sets: impl IntoIterator<Item = OpSet>) {
        sets.into_iter().flat_map(|set| set.0).for_each(|word| self.bits.to_mut().extend(word.to_le_bytes()));
    }

    pub fn count(&self) -> usize {
        self.bits.len() / self.width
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

/// The positions of the bits that are set.
pub struct Bits(pub u64);

impl Iterator for Bits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let lowest = NonZero::new(self.0)?.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(lowest as usize)
    }
}

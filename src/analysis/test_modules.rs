//! Seeded randomness and a word writer, for the tests of the graph analyses.

use crate::binary::MAGIC;
use crate::grammar::Op;

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }
}

pub struct Words(pub Vec<u32>);

impl Words {
    pub fn new() -> Self {
        Self(vec![MAGIC, 0x1_0000, 0, 1 << 20, 0])
    }

    pub fn add(&mut self, op: Op, operands: &[u32]) {
        self.0.push((operands.len() as u32 + 1) << 16 | op.number());
        self.0.extend(operands);
    }
}

//! What the decoder notes of each instruction and of each result id.

use super::Id;
use crate::grammar::Op;

/// What the decoder knows about one instruction, or about one id that nothing defines.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Record {
    /// Where its operands start in the module.
    pub operands: u32,
    /// How many words they take.
    pub length: u16,
    pub op: Op,
    pub result_type: Id,
    /// Counts the instructions of its operation from 1, to index their analyses. Functions and graphs are counted
    /// together. So are all types, which hold the complement of their count.
    pub ordinal: u32,
    /// The last OpLabel of the same function, up to and including this instruction.
    pub block: Id,
    /// The OpFunction or OpGraphARM that is open, up to and including its end.
    pub function: Id,
}

impl Record {
    pub const ABSENT: Self = Self {
        operands: 0,
        length: 0,
        op: Op::Absent,
        result_type: Id::ABSENT,
        ordinal: 0,
        block: Id::ABSENT,
        function: Id::ABSENT,
    };

    #[inline]
    pub fn operand_range(&self) -> std::ops::Range<usize> {
        self.operands as usize..self.operands as usize + usize::from(self.length)
    }

    /// Counts types from 1, in no particular order. For all else it is above the number of types.
    #[inline(always)]
    pub fn type_ordinal(&self) -> usize {
        !self.ordinal as usize
    }
}

/// Bits that say what an instruction's operands are like, so that rules and analyses can skip most instructions.
pub(crate) struct Traits;

impl Traits {
    /// It may be neither a function, nor a label of the user's function, nor sure to dominate the user.
    pub const FAR: u8 = 1;
    /// It has no type, comes from a non-semantic set, or is not defined yet.
    pub const NOT_A_VALUE: u8 = 2;
    /// It is a pointer or a pointer type, or is not defined yet.
    pub const POINTER: u8 = 4;
    pub const GLOBAL_VARIABLE: u8 = 8;
    /// Or a graph.
    pub const FUNCTION: u8 = 16;
    pub const LABEL: u8 = 32;
    /// It is an OpSampledImage.
    pub const SAMPLED_IMAGE: u8 = 64;
}

/// The instruction that defines a result id.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub(crate) struct Definition {
    pub id: Id,
    /// The [`Traits`] that it gives to its users, and in the top two bits how far it is sure to dominate them.
    pub(super) traits: u32,
}

impl Definition {
    pub(super) const NONE: Self = Self { id: Id::ABSENT, traits: 0 };
    pub(super) const REACH: u32 = 3 << 30;
    pub(super) const REACHES_BLOCK: u32 = 0;
    pub(super) const REACHES_FUNCTION: u32 = 1 << 30;
    pub(super) const REACHES_MODULE: u32 = 2 << 30;
}

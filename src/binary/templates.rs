//! Remembers how instructions were laid out, so that the next one like them is decoded without a branch.
//!
//! What is remembered follows from the grammar alone, so it stays true from one module to the next.

use crate::grammar::{Enumerant, Op, Role, Tail};

const SLOTS: usize = 512;

/// A template has room for this many id operands.
pub(super) const IDS: usize = 4;

/// The layout of all instructions with one opcode, length and first enumerant.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Template {
    /// 0 in an empty slot, since no instruction has a length of 0.
    pub key: u64,
    /// Where each id operand is in the instruction, in the high half.
    pub ids: [u64; IDS],
    pub id_count: u8,
    pub op: Op,
    /// Words before the first operand.
    pub head: u8,
    /// Where the result type and the result are, or 0.
    pub type_at: u8,
    pub result_at: u8,
    pub role: Role,
    /// Where a string starts that must end with the instruction, or 0.
    pub string_at: u8,
    /// Whether `role` or `string_at` asks for more than counting.
    pub is_special: bool,
    pub enumerant: Option<Enumerant>,
    /// Of the result.
    pub traits: u32,
}

impl Template {
    /// For an instruction of `length` words with no id operands.
    pub fn new(op: Op, length: usize) -> Self {
        let shape = op.shape();
        let is_whole = usize::from(shape.head) <= length;
        Self {
            key: 0,
            ids: [0; IDS],
            id_count: 0,
            op,
            head: if is_whole { shape.head } else { length as u8 },
            type_at: u8::from(is_whole && shape.has_type),
            result_at: if is_whole && shape.has_result { 1 + u8::from(shape.has_type) } else { 0 },
            role: shape.role,
            string_at: 0,
            is_special: matches!(shape.role, Role::Opening | Role::Closing),
            enumerant: None,
            traits: shape.traits,
        }
    }
}

pub(super) struct Templates(Box<[Template; SLOTS]>);

impl Default for Templates {
    fn default() -> Self {
        let slots = vec![Template::new(Op::Absent, 1); SLOTS].into_boxed_slice();
        Self(slots.try_into().unwrap_or_else(|_| unreachable!("there are SLOTS of them")))
    }
}

impl Templates {
    /// The first word, and that of the first enumerant if there is one.
    #[inline(always)]
    pub fn key(words: &[u32], first: u32) -> u64 {
        let at = Tail::enumerant_word(first & 0xffff);
        let enumerant = words.get(std::hint::select_unpredictable(at < words.len(), at, 0)).copied().unwrap_or(0);
        u64::from(enumerant) << 32 | u64::from(first)
    }

    #[inline(always)]
    fn slot(key: u64) -> usize {
        (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOTS.ilog2())) as usize
    }

    #[inline(always)]
    pub fn get(&self, key: u64) -> Option<&Template> {
        Some(&self.0[Self::slot(key)]).filter(|template| template.key == key)
    }

    pub fn insert(&mut self, key: u64, template: Template) {
        self.0[Self::slot(key)] = Template { key, ..template };
    }
}

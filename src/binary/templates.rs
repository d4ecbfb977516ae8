//! Remembers how instructions were laid out, so that the next one like them is decoded without a branch.
//!
//! What is remembered follows from the grammar alone, so it stays true from one module to the next.

use crate::grammar::{Enumerant, Op, Role, Tail};

const SLOTS: usize = 256;

/// A template has room for this many id operands.
pub(super) const IDS: usize = 4;

/// The layout of all instructions with one opcode, length and first enumerant.
#[derive(Clone, Copy)]
pub(super) struct Template {
    /// 0 in an empty slot, since no instruction has a length of 0.
    pub key: u64,
    /// The number of the last module in which the template's operation and enumerant were noted.
    pub noted_in: u32,
    /// Where each id operand is in the instruction, in the high half.
    pub ids: [u64; IDS],
    pub id_count: u8,
    /// Words before the first operand, and from there on.
    pub head: u8,
    pub length: u16,
    pub op: Op,
    /// All ones if the second word is the result type, and if the second or the third is the result.
    pub type_mask: u32,
    pub result_masks: [u32; 2],
    /// Of the result.
    pub traits: u32,
    pub role: Role,
    /// 1 if the role has ordinals.
    pub counts: u8,
    /// Where a string starts that must end with the instruction, or 0.
    pub string_at: u8,
    /// Whether there is such a string, or the role opens or closes a function.
    pub is_special: bool,
    pub enumerant: Option<Enumerant>,
}

impl Template {
    /// For an instruction of `length` words with no id operands.
    pub fn new(op: Op, length: usize) -> Self {
        let shape = op.shape();
        let head = length.min(shape.head.into());
        let mask = |present: bool| if present && head == usize::from(shape.head) { u32::MAX } else { 0 };
        Self {
            key: 0,
            noted_in: 0,
            ids: [0; IDS],
            id_count: 0,
            head: head as u8,
            length: (length - head) as u16,
            op,
            type_mask: mask(shape.has_type),
            result_masks: [mask(shape.has_result && !shape.has_type), mask(shape.has_result && shape.has_type)],
            traits: shape.traits,
            role: shape.role,
            counts: matches!(shape.role, Role::Label | Role::Type | Role::Opening).into(),
            string_at: 0,
            is_special: matches!(shape.role, Role::Opening | Role::Closing),
            enumerant: None,
        }
    }
}

pub(super) struct Templates {
    /// Two for each hash value, the more recent first, so that two common instructions cannot keep evicting each other.
    slots: Box<[[Template; 2]; SLOTS / 2]>,
    /// Counts modules, from 1.
    pub module: u32,
}

impl Default for Templates {
    fn default() -> Self {
        let slots = vec![[Template::new(Op::Absent, 1); 2]; SLOTS / 2].into_boxed_slice();
        Self { slots: slots.try_into().unwrap_or_else(|_| unreachable!("there are that many")), module: 0 }
    }
}

impl Templates {
    /// Starts a new module, with `earlier` ones unless their count has run out.
    pub fn next(earlier: Option<Self>) -> Self {
        let mut templates = earlier.filter(|earlier| earlier.module < u32::MAX).unwrap_or_default();
        templates.module += 1;
        templates
    }

    /// The first word, and that of the first enumerant if there is one.
    #[inline(always)]
    pub fn key(words: &[u32], first: u32) -> u64 {
        let at = Tail::enumerant_word(first & 0xffff);
        let enumerant = words.get(std::hint::select_unpredictable(at < words.len(), at, 0)).copied().unwrap_or(0);
        u64::from(enumerant) << 32 | u64::from(first)
    }

    #[inline(always)]
    fn pair(&mut self, key: u64) -> &mut [Template; 2] {
        &mut self.slots[(key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - (SLOTS / 2).ilog2())) as usize]
    }

    /// The template with this key, if there is one, and otherwise any other.
    #[inline(always)]
    pub fn candidate(&mut self, key: u64) -> &mut Template {
        let [first, second] = self.pair(key);
        std::hint::select_unpredictable(first.key == key, first, second)
    }

    pub fn insert(&mut self, key: u64, template: Template) {
        let pair = self.pair(key);
        *pair = [Template { key, ..template }, pair[0]];
    }
}

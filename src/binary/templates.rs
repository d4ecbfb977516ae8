//! Remembers where instructions with an enumerant hold their ids, so that the next one like them needs no walk.
//!
//! What is remembered follows from the grammar alone, so it stays true from one module to the next.

use crate::grammar::{Enumerant, Kind, Op};

const SLOTS: usize = 256;

/// The layout of all instructions with one operation, length and first enumerant.
#[derive(Clone, Copy, Default)]
pub(super) struct Template {
    /// 0 in an empty slot.
    key: u64,
    /// A bit for each operand word that is an id.
    pub ids: u32,
    pub enumerant: Option<Enumerant>,
    /// The place and kind of a further enumerant, which can be any that has no parameters.
    pub second: Option<(u8, Kind)>,
}

impl Template {
    /// Each of these gives nothing if there is no room.
    pub fn with_id(self, at: usize) -> Option<Self> {
        Some(Self { ids: self.ids | 1u32.checked_shl(at as u32)?, ..self })
    }

    pub fn with_enumerant(self, enumerant: Enumerant) -> Option<Self> {
        self.enumerant.is_none().then_some(Self { enumerant: Some(enumerant), ..self })
    }

    pub fn with_second(self, at: usize, kind: Kind) -> Option<Self> {
        self.second.is_none().then_some(Self { second: Some((at.try_into().ok()?, kind)), ..self })
    }
}

pub(super) struct Templates([Template; SLOTS]);

impl Default for Templates {
    fn default() -> Self {
        Self([Template::default(); SLOTS])
    }
}

/// Gives the key and its slot. Small enumerants of one operation never share a slot.
#[inline(always)]
fn place(op: Op, length: usize, word: u32) -> (u64, usize) {
    let key = u64::from(word) << 32 | u64::from(op.0) << 16 | length as u64;
    (key, (usize::from(op.0) * 59 + length * 37 + word as usize) % SLOTS)
}

impl Templates {
    #[inline(always)]
    pub fn get(&self, op: Op, length: usize, word: u32) -> Option<&Template> {
        let (key, slot) = place(op, length, word);
        Some(&self.0[slot]).filter(|template| template.key == key)
    }

    pub fn insert(&mut self, op: Op, length: usize, word: u32, template: Template) {
        let (key, slot) = place(op, length, word);
        self.0[slot] = Template { key, ..template };
    }
}

//! An owned instruction that knows which of its words are ids.

use super::TooLarge;
use crate::binary;
use crate::grammar::Op;

/// One word of an instruction's operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Word {
    /// A reference to a result id.
    Id(u32),
    /// Anything else: a number, an enumerant, a mask, or four bytes of a string.
    Literal(u32),
}

impl Word {
    /// The word as it is encoded.
    pub fn value(self) -> u32 {
        let (Self::Id(value) | Self::Literal(value)) = self;
        value
    }

    /// The id, if it is one.
    pub fn id(self) -> Option<u32> {
        matches!(self, Self::Id(_)).then(|| self.value())
    }

    /// The words of a string, with its terminator.
    pub fn string(text: &str) -> Vec<Self> {
        let mut words = vec![0u32; text.len() / 4 + 1];
        bytemuck::cast_slice_mut(&mut words)[..text.len()].copy_from_slice(text.as_bytes());
        words.into_iter().map(Self::Literal).collect()
    }
}

/// One instruction of an editable [`Module`](super::Module).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// The core operation. What OpExtInst or OpSpecConstantOp embeds is among the operands.
    pub op: Op,
    /// The id of its result type.
    pub result_type: Option<u32>,
    /// Its result id.
    pub result: Option<u32>,
    /// All later words.
    pub operands: Vec<Word>,
}

impl Instruction {
    /// An instruction without a result.
    pub fn new(op: Op, operands: impl Into<Vec<Word>>) -> Self {
        Self { op, result_type: None, result: None, operands: operands.into() }
    }

    /// An instruction with a result but no type, such as a type or a label.
    pub fn defining(op: Op, result: u32, operands: impl Into<Vec<Word>>) -> Self {
        Self { result: Some(result), ..Self::new(op, operands) }
    }

    /// An instruction with a typed result.
    pub fn value(op: Op, result_type: u32, result: u32, operands: impl Into<Vec<Word>>) -> Self {
        Self { result_type: Some(result_type), ..Self::defining(op, result, operands) }
    }

    /// The operand word at this position, of either kind.
    pub fn word(&self, position: usize) -> Option<u32> {
        self.operands.get(position).map(|word| word.value())
    }

    /// The ids that it refers to: its result type, then its operands.
    pub fn uses(&self) -> impl Iterator<Item = u32> {
        self.result_type.into_iter().chain(self.operands.iter().filter_map(|word| word.id()))
    }

    /// [`Instruction::uses`], to be changed.
    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut u32> {
        let operands = self.operands.iter_mut().filter_map(|word| match word {
            Word::Id(id) => Some(id),
            Word::Literal(_) => None,
        });
        self.result_type.iter_mut().chain(operands)
    }

    /// Appends its words.
    pub fn encode(&self, words: &mut Vec<u32>) -> Result<(), TooLarge> {
        let head = self.result_type.into_iter().chain(self.result);
        let count = 1 + head.clone().count() + self.operands.len();
        let count = u16::try_from(count).map_err(|_| TooLarge::Instruction(self.op))?;
        words.push(u32::from(count) << 16 | self.op.number());
        words.extend(head);
        words.extend(self.operands.iter().map(|word| word.value()));
        Ok(())
    }
}

impl From<binary::Instruction<'_>> for Instruction {
    fn from(instruction: binary::Instruction) -> Self {
        let op = instruction.core_op();
        let mut words = instruction.words().iter().zip(instruction.id_words()).skip(1);
        let mut head = |present: bool| present.then(|| words.next()).flatten().map(|(&word, _)| word);
        let (result_type, result) = (head(op.has_type()), head(op.has_result()));
        let operands = words.map(|(&word, is_id)| if is_id { Word::Id(word) } else { Word::Literal(word) }).collect();
        Self { op, result_type, result, operands }
    }
}

//! A decoded module: the borrowed words, and an index over them.

use std::borrow::Cow;

use super::{Buffers, DecodeError, Operand, Record, walk};
use crate::grammar::{Kind, Op};

/// The first word of every module.
pub const MAGIC: u32 = 0x0723_0203;

/// Names an instruction of one module by its position. It is not a SPIR-V result id: instructions without a result
/// have one too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub(crate) u32);

impl Id {
    /// No instruction. Its record is all zeros, so following it needs no test.
    pub(crate) const ABSENT: Self = Self(0);

    /// The instruction with this 0-based number.
    pub fn from_number(number: usize) -> Self {
        Self(number as u32 + 1)
    }

    /// The instruction's 0-based number.
    pub fn number(self) -> usize {
        (self.0 as usize).wrapping_sub(1)
    }

    #[inline]
    pub(crate) fn is_present(self) -> bool {
        self.0 != 0
    }
}

/// The words that follow the magic number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// The SPIR-V version, such as 0x0001_0300 for 1.3.
    pub version: u32,
    /// The tool that wrote the module, and its version.
    pub generator: u32,
    /// One more than the largest id that the module may use.
    pub bound: u32,
    /// Reserved.
    pub schema: u32,
}

/// A module, decoded once and indexed. Decoding always gives one; [`Module::errors`] says what could not be read.
pub struct Module<'w> {
    pub(crate) words: Cow<'w, [u32]>,
    pub(crate) header: Header,
    pub(crate) index: Box<Buffers>,
    pub(crate) count: usize,
    pub(crate) type_count: usize,
    pub(crate) errors: Vec<DecodeError>,
}

impl<'w> Module<'w> {
    /// The largest module that is read: 1 GiB.
    pub const MAX_WORDS: usize = 1 << 28;

    /// Indexes words of either byte order. Only those of the opposite order are copied.
    pub fn decode(words: &'w [u32]) -> Self {
        Self::decode_into(words, Box::default())
    }

    /// Like [`Module::decode`], but fails with the first error.
    pub fn parse(words: &'w [u32]) -> Result<Self, DecodeError> {
        let module = Self::decode(words);
        module.errors.first().cloned().map_or(Ok(module), Err)
    }

    /// What could not be decoded, in order.
    pub fn errors(&self) -> &[DecodeError] {
        &self.errors
    }

    /// All the words, in the host's byte order.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The header's fields.
    pub fn header(&self) -> Header {
        self.header
    }

    /// Every instruction, in order.
    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = Instruction<'_>> + ExactSizeIterator {
        (0..self.count).map(|number| self.view(Id::from_number(number)))
    }

    /// The instruction at this position.
    pub fn instruction(&self, id: Id) -> Option<Instruction<'_>> {
        (id.number() < self.count).then(|| self.view(id))
    }

    /// The first instruction with this result id, in constant time.
    pub fn definition(&self, result: u32) -> Option<Instruction<'_>> {
        self.instruction(self.index.lookup(result).id)
    }

    /// The instructions with this operation, in order, in time that grows with their number alone.
    pub fn every(&self, op: Op) -> Vec<Instruction<'_>> {
        self.alike(op).iter().map(|&id| self.view(Id(id))).collect()
    }

    /// The same, as the numbers inside their [`Id`]s.
    #[inline]
    pub(crate) fn alike(&self, op: Op) -> &[u32] {
        let (start, end) = self.index.op_ranges[op];
        &self.index.by_op[start as usize..end as usize]
    }

    #[inline]
    pub(crate) fn alike_backwards(&self, op: Op) -> impl DoubleEndedIterator<Item = Id> {
        self.alike(op).iter().rev().map(|&id| Id(id))
    }

    #[inline]
    pub(crate) fn record(&self, id: Id) -> &Record {
        &self.index.records[id.0 as usize]
    }

    /// Beside each operand word of an instruction: the number inside the [`Id`] that it refers to, or 0.
    #[inline]
    pub(crate) fn resolved_operands(&self, id: Id) -> &[u32] {
        &self.index.resolved[self.record(id).operand_range()]
    }

    /// The number of an instruction's result id or of an undefined id, or 0.
    #[inline]
    pub(crate) fn result(&self, id: Id) -> u32 {
        if id.number() >= self.count {
            return self.index.undefined.get(id.number() - self.count).map_or(0, |undefined| undefined.result);
        }
        let (record, start) = (self.record(id), self.index.start_of(id));
        let shape = record.op.shape();
        let is_whole = record.operands as usize - start == usize::from(shape.head);
        if shape.has_result && is_whole { self.words[start + 1 + usize::from(shape.has_type)] } else { 0 }
    }

    /// The instructions from `start` with an operand that has one of these [`Traits`](super::Traits), in order.
    #[inline]
    pub(crate) fn taking(&self, traits: u8, start: Id) -> impl Iterator<Item = Id> {
        let mut groups = self.index.operand_traits[start.0 as usize..].as_chunks().0.iter().enumerate();
        let (mut first, mut found) = (0, 0);
        // Eight instructions are tested at a time, since most have none.
        std::iter::from_fn(move || {
            while found == 0 {
                let (at, group) = groups.next()?;
                (first, found) =
                    (start.0 + at as u32 * 8, u64::from_le_bytes(*group) & u64::from_le_bytes([traits; 8]));
            }
            let byte = found.trailing_zeros() / 8;
            found &= !(0xff << (byte * 8));
            Some(Id(first + byte))
        })
    }

    pub(crate) fn view(&self, id: Id) -> Instruction<'_> {
        Instruction { module: self, id, record: self.record(id) }
    }
}

/// One instruction of a [`Module`].
#[derive(Clone, Copy)]
pub struct Instruction<'m> {
    module: &'m Module<'m>,
    id: Id,
    record: &'m Record,
}

impl<'m> Instruction<'m> {
    /// Its position.
    pub fn id(self) -> Id {
        self.id
    }

    /// The module that it is in.
    pub fn module(self) -> &'m Module<'m> {
        self.module
    }

    /// Its operation. An extended instruction or OpSpecConstantOp gives the one that it embeds, where that is known.
    pub fn op(self) -> Op {
        self.record.op
    }

    /// The operation of its first word.
    pub fn core_op(self) -> Op {
        Op::from_number(self.module.words[self.offset()] & 0xffff).unwrap_or(Op::Absent)
    }

    /// Its result id.
    pub fn result(self) -> Option<u32> {
        Some(self.module.result(self.id)).filter(|&result| result != 0)
    }

    /// The declaration of its result type.
    pub fn result_type(self) -> Option<Self> {
        self.module.instruction(self.record.result_type)
    }

    /// The OpFunction or OpGraphARM that it belongs to.
    pub fn function(self) -> Option<Self> {
        self.module.instruction(self.record.function)
    }

    /// The OpLabel of its block.
    pub fn block(self) -> Option<Self> {
        self.module.instruction(self.record.block)
    }

    /// The position of its first word in the module.
    pub fn offset(self) -> usize {
        self.module.index.start_of(self.id)
    }

    /// All its words.
    pub fn words(self) -> &'m [u32] {
        &self.module.words[self.offset()..self.record.operand_range().end]
    }

    /// Beside each of [`Instruction::words`], whether it refers to an id.
    pub(crate) fn id_words(self) -> impl Iterator<Item = bool> {
        self.module.index.resolved[self.offset()..self.record.operand_range().end].iter().map(|&id| id != 0)
    }

    /// The words of [`Op::operands`].
    pub fn operand_words(self) -> &'m [u32] {
        &self.module.words[self.record.operand_range()]
    }

    /// The definition of the id in this one of the operand words.
    pub fn operand_definition(self, offset: usize) -> Option<Self> {
        self.module.instruction(Id(*self.module.index.resolved[self.record.operand_range()].get(offset)?))
    }

    /// Its operands, or those before the fault if it is malformed.
    pub fn operands(self) -> Vec<Operand<'m>> {
        let mut operands = Vec::new();
        self.for_each_operand(|operand| operands.push(operand));
        operands
    }

    /// [`Instruction::operands`], without the allocation.
    pub fn for_each_operand(self, mut visit: impl FnMut(Operand<'m>)) {
        let (op, words) = (self.op(), self.operand_words());
        let end = walk(op, words, self.switch_literal_words(), |operand, _| {
            if !operand.words.is_empty() {
                visit(operand);
            }
        });
        // A non-semantic instruction may end in further ids.
        let resolved = &self.module.index.resolved[self.record.operand_range()];
        for offset in (end.unwrap_or(words.len())..words.len()).filter(|&offset| resolved[offset] != 0) {
            let (words, index) = (&words[offset..=offset], op.operands().len());
            visit(Operand { kind: Kind::IdRef, words, offset, index, parameter_of: None });
        }
    }

    /// How many words each literal of an OpSwitch takes.
    pub(crate) fn switch_literal_words(self) -> Option<usize> {
        let selector = self.operand_definition(0).filter(|_| self.op() == Op::Switch)?;
        self.module.index.literal_words(&self.module.words, selector.id)
    }
}

//! The decoder's first pass: where each instruction lies, what it defines, and which block and function hold it.

use super::decode::HEADER_WORDS;
use super::error::Errors;
use super::index::{ByOp, Import, Picks};
use super::{Buffers, DecodeError, Definition, Id, Malformed, Record, Traits, string_bytes, string_words};
use crate::grammar::{ExtendedSet, Op, Role};

/// What this pass needs to know of an operation. Its numbers stand in for branches, which nothing could predict.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Frame {
    /// Added to an instruction's start and length, gives a record's `operands`, `length` and `op`.
    place: u64,
    /// As in a definition.
    traits: u32,
    /// 1 or 0.
    has_type: u32,
    has_result: u32,
    /// The place of its count.
    slot: u16,
    /// The least first word of a [`usual`] instruction, and how many lengths it can have. For some operations, none.
    shortest_usual: u32,
    usual_lengths: u32,
}

/// By opcode, for the low ones that make up nearly all of any module.
static FRAMES: [Frame; 512] = {
    let (mut frames, mut opcode) = ([Frame::of(Op::Absent); _], 0);
    while opcode < frames.len() {
        if let Some(op) = Op::from_number(opcode as u32) {
            frames[opcode] = Frame::of(op);
            frames[opcode].shortest_usual |= opcode as u32;
        }
        opcode += 1;
    }
    frames
};

impl Frame {
    const fn of(op: Op) -> Self {
        Self::with_head(op, op.shape().head)
    }

    /// `head` counts the words before the first operand. With too few, there is no type or result.
    const fn with_head(op: Op, head: u8) -> Self {
        let shape = op.shape();
        let (has_type, has_result) = (shape.has_type && head == shape.head, shape.has_result && head == shape.head);
        let shortest = head as u32 + if shape.holds_only_numbers() { shape.least as u32 } else { 0 };
        let unbounded = (1 << 16) - shortest;
        Self {
            place: ((op.0 as u64) << 48 | head as u64).wrapping_sub((head as u64) << 32),
            traits: shape.traits as u32 | Definition::REACH,
            has_type: has_type as u32,
            has_result: has_result as u32,
            slot: op.0,
            shortest_usual: shortest << 16,
            usual_lengths: match shape.role {
                Role::Ordinary | Role::Type
                    if shape.holds_only_numbers() && (shape.plain_lengths() as u32) < unbounded =>
                {
                    shape.plain_lengths() as u32
                }
                Role::Ordinary | Role::Type => unbounded,
                _ => 0,
            },
        }
    }

    /// One comparison tests the opcode and the length, since any difference in the opcode is rotated to the top.
    #[inline(always)]
    fn is_usual(&self, first_word: u32) -> bool {
        first_word.wrapping_sub(self.shortest_usual).rotate_right(16) < self.usual_lengths
    }

    /// Notes what an instruction defines and gives its type, unless either needs more care.
    #[inline(always)]
    fn try_define(&self, id: Id, head: &[u32; 4], scope: Scope, definitions: &mut [Definition]) -> Option<Id> {
        // The id 0 never has a definition, so it stands in where the instruction has no type or no result.
        let result_type = *definitions.get((head[1] * self.has_type) as usize).filter(|ty| ty.id.0 >= self.has_type)?;
        let result =
            Some(head[1 + self.has_type as usize % 2] * self.has_result).filter(|&id| id >= self.has_result)?;
        let slot = definitions.get_mut(result as usize).filter(|slot| !slot.id.is_present())?;
        *slot = self.definition(id, result_type, scope);
        Some(result_type.id)
    }

    #[inline(always)]
    fn definition(&self, id: Id, result_type: Definition, scope: Scope) -> Definition {
        let traits = self.traits & scope.traits | result_type.traits & Traits::POINTER as u32;
        Definition { id: Id(id.0 * self.has_result), traits }
    }

    #[inline(always)]
    fn record(&self, start: usize, length: usize, result_type: Id, scope: Scope, counts: &mut Counts) -> Record {
        let count = &mut counts[Op(self.slot)].1;
        *count += 1;
        let place = self.place.wrapping_add(start as u64 + ((length as u64) << 32));
        Record {
            operands: place as u32,
            length: (place >> 32) as u16,
            op: Op((place >> 48) as u16),
            result_type,
            ordinal: *count,
            block: scope.block,
            function: scope.function,
        }
    }
}

type Counts = ByOp<(u32, u32)>;

/// What the next instruction is part of.
#[derive(Clone, Copy)]
struct Scope {
    block: Id,
    function: Id,
    /// Which traits a definition can have here, and its reach.
    traits: u32,
}

impl Scope {
    const LOCAL: u32 = (Traits::NOT_A_VALUE | Traits::POINTER | Traits::LABEL | Traits::SAMPLED_IMAGE) as u32;
    const MODULE: Self = Self {
        block: Id::ABSENT,
        function: Id::ABSENT,
        traits: Self::LOCAL | (Traits::GLOBAL_VARIABLE | Traits::FUNCTION) as u32 | Definition::REACHES_MODULE,
    };

    #[inline(always)]
    fn in_block(self, label: Id) -> Self {
        let is_first = !self.block.is_present() || !self.function.is_present();
        Self {
            block: label,
            traits: if is_first { self.traits } else { Self::LOCAL | Definition::REACHES_BLOCK },
            ..self
        }
    }
}

pub(super) fn instructions(words: &[u32], index: &mut Buffers, errors: &mut Errors) {
    let mut framer = Framer { words, index, errors, start: HEADER_WORDS, scope: Scope::MODULE };
    while framer.start < words.len() && !framer.errors.is_full() {
        let Buffers { records, definitions, op_ranges, firsts, .. } = framer.index;
        framer.start = usual(words, framer.start, &mut framer.scope, records, definitions, op_ranges, firsts);
        if let Err((op, cause)) = framer.any() {
            return framer.fail(op, cause);
        }
    }
}

/// Records instructions until one needs more care, and gives its start.
#[inline(never)]
fn usual(
    words: &[u32],
    mut start: usize,
    scope: &mut Scope,
    records: &mut Vec<Record>,
    definitions: &mut [Definition],
    counts: &mut Counts,
    firsts: &mut Picks,
) -> usize {
    let head_at = |start: usize| words.get(start..start + 4)?.first_chunk::<4>();
    let Some(mut head) = head_at(start) else { return start };
    // Locals can stay in registers.
    let (mut recorded, mut current) = (std::mem::take(records), *scope);
    while recorded.len() != recorded.capacity() {
        let id = Id(recorded.len() as u32);
        let (frame, length) = (&FRAMES[head[0] as usize % FRAMES.len()], (head[0] >> 16) as usize);
        let Some(next) = head_at(start + length) else { break };
        let record = if frame.is_usual(head[0]) {
            let Some(result_type) = frame.try_define(id, head, current, definitions) else { break };
            frame.record(start, length, result_type, current, counts)
        } else {
            let (label, inner) = (const { Frame::of(Op::Label) }, current.in_block(id));
            let is_label = frame.slot == label.slot && head[0] == frame.shortest_usual;
            if !is_label || label.try_define(id, head, inner, definitions).is_none() {
                break;
            }
            current = inner;
            label.record(start, length, Id::ABSENT, inner, counts)
        };
        recorded.push(record);
        firsts.push_if(id.0, record.ordinal == 1);
        (start, head) = (start + length, next);
    }
    (*records, *scope) = (recorded, current);
    start
}

struct Framer<'a> {
    words: &'a [u32],
    index: &'a mut Buffers,
    errors: &'a mut Errors,
    /// Of the next instruction.
    start: usize,
    scope: Scope,
}

impl Framer<'_> {
    /// Records the next instruction, if there is one. After an error, there is no telling where another starts.
    fn any(&mut self) -> Result<(), (Option<Op>, Malformed)> {
        let rest @ &[first, ..] = &self.words[self.start..] else { return Ok(()) };
        let (core, id) = (Op::from_number(first & 0xffff), Id(self.index.records.len() as u32));
        let words = match (first >> 16) as usize {
            0 => return Err((core, Malformed::ZeroWordCount)),
            claimed => rest.get(..claimed).ok_or((core, Malformed::Truncated { claimed, left: rest.len() }))?,
        };
        let core = core.unwrap_or(Op::Absent);
        let (mut op, mut non_semantic, mut next_scope) = (core, false, None);
        match core.shape().role {
            Role::Label => self.scope = self.scope.in_block(id),
            Role::Embedding => (op, non_semantic) = self.embedded(core, words),
            Role::Opening => {
                self.scope = Scope { function: id, ..Scope::MODULE };
                next_scope = Some(Scope { traits: Scope::LOCAL | Definition::REACHES_FUNCTION, ..self.scope });
            }
            Role::Closing => (self.scope.block, next_scope) = (Id::ABSENT, Some(Scope::MODULE)),
            Role::Import => self.import(words),
            Role::Unknown => self.fail(None, Malformed::UnknownOpcode(first & 0xffff)),
            Role::Ordinary | Role::Type => {}
        }
        if words.len() < usize::from(op.shape().head) {
            self.fail(Some(op), Malformed::MissingOperand("result"));
        }
        let mut frame = Frame::with_head(op, words.len().min(op.shape().head.into()) as u8);
        frame.traits |= if non_semantic { Traits::NOT_A_VALUE.into() } else { 0 };
        let result_type = if frame.has_type == 1 { self.index.result_type(id, words[1]) } else { Definition::NONE };
        match (frame.has_result == 1).then(|| words[1 + frame.has_type as usize]) {
            Some(0) => self.fail(Some(op), Malformed::ZeroResult),
            Some(result) => self.index.define(result, frame.definition(id, result_type, self.scope)),
            None => {}
        }
        let record = frame.record(self.start, words.len(), result_type.id, self.scope, &mut self.index.op_ranges);
        self.index.records.push(record);
        self.index.firsts.push_if(id.0, record.ordinal == 1);
        self.index.has_misfits |= op.shape().holds_only_numbers() && !op.shape().is_plain(record.length.into());
        (self.start, self.scope) = (self.start + words.len(), next_scope.unwrap_or(self.scope));
        Ok(())
    }

    /// Reports the instruction that is about to be recorded.
    #[cold]
    fn fail(&mut self, op: Option<Op>, cause: Malformed) {
        self.errors.note(DecodeError { instruction: Some(self.index.records.len() - 1), word: self.start, op, cause });
    }

    /// The operation inside `core`, and whether it is of a non-semantic set.
    fn embedded(&mut self, core: Op, words: &[u32]) -> (Op, bool) {
        let cause = match (core, words) {
            (Op::SpecConstantOp, &[_, _, _, number, ..]) => match Op::spec_constant(number) {
                Some(op) => return (op, false),
                None => Malformed::UnknownSpecConstantOperation(number),
            },
            (_, &[_, _, _, set_id, number, ..]) => match self.index.import(set_id) {
                Some(Import { id, set, non_semantic }) => match set.and_then(|set| set.op(number)) {
                    Some(op) => {
                        self.index.resolved[self.start + 3] = id.0;
                        return (op, non_semantic);
                    }
                    // An import that was itself unknown has been reported already.
                    None if non_semantic || set.is_none() => return (core, non_semantic),
                    None => Malformed::UnknownExtendedInstruction(number),
                },
                None => Malformed::NotAnImport(set_id),
            },
            _ => return (core, false),
        };
        self.fail(Some(core), cause);
        (core, false)
    }

    fn import(&mut self, words: &[u32]) {
        let [_, result, name @ ..] = words else { return };
        let is_whole = string_words(name).is_some();
        let name = string_bytes(name);
        let non_semantic = name.starts_with(ExtendedSet::NON_SEMANTIC.as_bytes());
        let set = ExtendedSet::from_import(name);
        if set.is_none() && !non_semantic && is_whole {
            self.fail(Some(Op::ExtInstImport), Malformed::UnknownImport(String::from_utf8_lossy(name).into()));
        }
        let id = Some(self.index.lookup(*result).id).filter(|earlier| earlier.is_present());
        let id = id.unwrap_or(Id(self.index.records.len() as u32));
        self.index.imports.insert(*result, Import { id, set, non_semantic });
    }
}

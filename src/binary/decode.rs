//! The one pass over a module's words that builds its index.

use std::borrow::Cow;

use hashbrown::HashMap;

use super::{Buffers, DecodeError, Header, Id, MAGIC, Malformed, Module, Record, string_bytes, walk};
use crate::grammar::{self, Category, Enumerant, ExtendedSet, Op};

pub(super) const HEADER_WORDS: usize = 5;

/// Ids up to this many times the number of words are indexed by an array, and the rest by a hash table. A tiny
/// module with huge ids then stays cheap.
const DENSE_IDS_PER_WORD: usize = 2;

/// Decoding stops after this many errors.
const MAX_ERRORS: usize = 10_000;

#[derive(Clone, Copy)]
struct Import {
    set: Option<ExtendedSet>,
    non_semantic: bool,
}

struct Decoder<'w> {
    words: &'w [u32],
    index: Buffers,
    errors: Vec<DecodeError>,
    imports: HashMap<u32, Import>,
    seen_enumerants: [bool; Enumerant::COUNT],
    block: Id,
    function: Id,
    types: u32,
    blocks: u32,
    functions: u32,
    largest_id: u32,
}

impl<'w> Module<'w> {
    pub(crate) fn decode_into(words: &'w [u32], mut index: Buffers) -> Self {
        let words: Cow<[u32]> = match words.first() {
            Some(first) if first.swap_bytes() == MAGIC => words.iter().map(|word| word.swap_bytes()).collect(),
            _ => words.into(),
        };
        let header = read_header(&words);
        index.reset(if header.is_ok() { words.len() } else { 0 }, header.as_ref().map_or(0, |header| header.bound));
        let mut decoder = Decoder {
            words: &words,
            index,
            errors: Vec::new(),
            imports: HashMap::new(),
            seen_enumerants: [false; Enumerant::COUNT],
            block: Id::ABSENT,
            function: Id::ABSENT,
            types: 0,
            blocks: 0,
            functions: 0,
            largest_id: 0,
        };
        match &header {
            Ok(_) => decoder.instructions(),
            Err(cause) => {
                decoder.errors.push(DecodeError { instruction: None, word: 0, op: None, cause: cause.clone() })
            }
        }
        let count = decoder.index.records.len() - 1;
        decoder.resolve_forward_references();
        let Decoder { index, errors, types, largest_id, .. } = decoder;
        Self { words, header: header.unwrap_or_default(), index, count, type_count: types as usize, largest_id, errors }
    }
}

fn read_header(words: &[u32]) -> Result<Header, Malformed> {
    match *words {
        [magic, ..] if magic != MAGIC => Err(Malformed::Magic(magic)),
        _ if words.len() > Module::MAX_WORDS => Err(Malformed::TooLarge { words: words.len() }),
        [_, version, generator, bound, schema, ..] => {
            let known = version & 0xff == 0 && (0x1_0000..=grammar::VERSION).contains(&version);
            known.then_some(Header { version, generator, bound, schema }).ok_or(Malformed::Version(version))
        }
        _ => Err(Malformed::ShortHeader { words: words.len() }),
    }
}

fn refill<T: Clone + Default>(buffer: &mut Vec<T>, length: usize) {
    buffer.clear();
    buffer.resize(length, T::default());
}

impl Buffers {
    fn reset(&mut self, words: usize, bound: u32) {
        self.records.clear();
        self.records.reserve(words / 4 + 1);
        self.records.push(Record::ABSENT);
        refill(&mut self.resolved, words);
        refill(&mut self.definitions, (bound as usize).min(words * DENSE_IDS_PER_WORD));
        refill(&mut self.last_alike, Op::COUNT);
        self.sparse_definitions.clear();
        self.first_of_each_op.clear();
        self.enumerants.clear();
        self.forward.clear();
        self.redefinitions.clear();
    }

    /// Gives `result` its definition, unless it has one.
    #[inline]
    fn define(&mut self, result: u32, id: Id) {
        let slot = match self.definitions.get_mut(result as usize) {
            Some(slot) => slot,
            None => self.sparse_definitions.entry(result).or_default(),
        };
        if slot.is_present() {
            self.redefinitions.push(id.0);
        } else {
            *slot = id;
        }
    }

    /// Notes that `user` refers to the id `result` in the word at `position`.
    #[inline(always)]
    fn refer(&mut self, user: Id, position: usize, result: u32) -> Id {
        let definition = self.lookup(result);
        if !definition.is_present() {
            self.forward.push((user, position as u32));
        }
        self.resolved[position] = definition.0;
        definition
    }
}

impl Decoder<'_> {
    fn instructions(&mut self) {
        let words = self.words;
        let mut start = HEADER_WORDS;
        while let Some(&first) = words.get(start) {
            let (claimed, left) = ((first >> 16) as usize, words.len() - start);
            let op = Op::from_number(first & 0xffff);
            if claimed == 0 || claimed > left {
                let cause =
                    if claimed == 0 { Malformed::ZeroWordCount } else { Malformed::Truncated { claimed, left } };
                return self.fail(start, op, cause);
            }
            if op.is_none() {
                self.fail(start, None, Malformed::UnknownOpcode(first & 0xffff));
            }
            self.instruction(op.unwrap_or(Op::Absent), start, start + claimed);
            if self.errors.len() >= MAX_ERRORS {
                return;
            }
            start += claimed;
        }
    }

    /// Reports the instruction that is about to be recorded, unless it already has an error.
    #[cold]
    fn fail(&mut self, word: usize, op: Option<Op>, cause: Malformed) {
        if self.errors.last().is_none_or(|last| last.word != word) {
            self.errors.push(DecodeError { instruction: Some(self.index.records.len() - 1), word, op, cause });
        }
    }

    #[inline(always)]
    fn instruction(&mut self, core: Op, start: usize, end: usize) {
        let words = self.words;
        let id = Id(self.index.records.len() as u32);
        let (op, open_ended) = match core {
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR | Op::SpecConstantOp => self.embedded(core, id, start, end),
            _ => (core, false),
        };
        let shape = op.shape();
        let mut operands = start + usize::from(shape.head);
        let (mut result, mut result_type) = (0, Id::ABSENT);
        if operands > end {
            self.fail(start, Some(op), Malformed::MissingOperand("result"));
            operands = end;
        } else if shape.has_result {
            if shape.has_type {
                result_type = self.index.refer(id, start + 1, words[start + 1]);
            }
            result = words[start + 1 + usize::from(shape.has_type)];
        }

        let length = end - operands;
        if (usize::from(shape.least)..=usize::from(shape.most)).contains(&length) {
            // The arithmetic shift repeats the top bit, which stands for all later words.
            let mut ids = shape.ids as i32;
            for (position, &word) in (operands..).zip(&words[operands..end]) {
                if ids & 1 != 0 {
                    self.index.refer(id, position, word);
                }
                ids >>= 1;
            }
        } else if let Err(cause) = self.walk_operands(op, id, operands, end, open_ended) {
            self.fail(start, Some(op), cause);
        }

        // Defined after its operands were read, so that a reference to itself counts as a forward one.
        if result != 0 {
            self.index.define(result, id);
            self.largest_id = self.largest_id.max(result);
        } else if shape.has_result {
            self.fail(start, Some(op), Malformed::ZeroResult);
        }

        self.types += u32::from(shape.declares_type);
        let previous_alike = std::mem::replace(&mut self.index.last_alike[usize::from(op.0)], id);
        if !previous_alike.is_present() {
            self.index.first_of_each_op.push(id.0);
        }
        let mut record = Record {
            operands: operands as u32,
            length: length as u16,
            op,
            result,
            result_type,
            block: self.block,
            function: self.function,
            previous_alike,
            ordinal: if shape.declares_type { self.types } else { 0 },
        };
        match op {
            Op::Label => {
                (self.block, self.blocks) = (id, self.blocks + 1);
                (record.block, record.ordinal) = (id, self.blocks);
            }
            Op::Function | Op::GraphARM => {
                (self.function, self.block, self.functions) = (id, Id::ABSENT, self.functions + 1);
                (record.function, record.block, record.ordinal) = (id, Id::ABSENT, self.functions);
            }
            Op::FunctionEnd | Op::GraphEndARM => {
                (self.function, self.block, record.block) = (Id::ABSENT, Id::ABSENT, Id::ABSENT);
            }
            Op::ExtInstImport => self.import(start, result, &words[operands..end]),
            _ => {}
        }
        self.index.records.push(record);
    }

    /// The operation inside `core`, and whether further ids may follow its operands.
    #[inline(never)]
    fn embedded(&mut self, core: Op, id: Id, start: usize, end: usize) -> (Op, bool) {
        let cause = match (core, &self.words[start..end]) {
            (Op::SpecConstantOp, &[_, _, _, number, ..]) => match Op::spec_constant(number) {
                Some(op) => return (op, false),
                None => Malformed::UnknownSpecConstantOperation(number),
            },
            (_, &[_, _, _, set_id, number, ..]) => match self.imports.get(&set_id) {
                Some(&Import { set, non_semantic }) => match set.and_then(|set| set.op(number)) {
                    Some(op) => {
                        self.index.refer(id, start + 3, set_id);
                        return (op, non_semantic);
                    }
                    // An import that was itself unknown has been reported already.
                    None if non_semantic || set.is_none() => return (core, false),
                    None => Malformed::UnknownExtendedInstruction(number),
                },
                None => Malformed::NotAnImport(set_id),
            },
            _ => return (core, false),
        };
        self.fail(start, Some(core), cause);
        (core, false)
    }

    #[cold]
    fn import(&mut self, start: usize, result: u32, name: &[u32]) {
        let name = string_bytes(name);
        let non_semantic = name.starts_with(ExtendedSet::NON_SEMANTIC.as_bytes());
        let set = ExtendedSet::from_import(name);
        if set.is_none() && !non_semantic {
            self.fail(start, Some(Op::ExtInstImport), Malformed::UnknownImport(String::from_utf8_lossy(name).into()));
        }
        self.imports.insert(result, Import { set, non_semantic });
    }

    #[inline(never)]
    fn walk_operands(&mut self, op: Op, id: Id, start: usize, end: usize, open_ended: bool) -> Result<(), Malformed> {
        let words = &self.words[start..end];
        let number_words = match (op, words) {
            (Op::Switch, &[selector, _, _, ..]) => {
                let width = self.index.literal_words(self.words, self.index.lookup(selector));
                Some(width.ok_or(Malformed::SelectorNotInteger(selector))?)
            }
            _ => None,
        };
        let taken = walk(op, words, number_words, |operand, enumerant| match enumerant {
            Some(enumerant) => {
                if !std::mem::replace(&mut self.seen_enumerants[usize::from(enumerant.0)], true) {
                    self.index.enumerants.push((enumerant, id));
                }
            }
            None if operand.kind.category() == Category::Id => {
                self.index.refer(id, start + operand.offset, operand.words[0]);
            }
            None => {}
        })?;
        if taken < words.len() && !open_ended {
            return Err(Malformed::ExtraWords(words.len() - taken));
        }
        for position in start + taken..end {
            self.index.refer(id, position, self.words[position]);
        }
        Ok(())
    }

    /// An id that is never defined gets a record of its own, so that rules can name it and nothing needs a test.
    fn resolve_forward_references(&mut self) {
        let index = &mut self.index;
        for reference in 0..index.forward.len() {
            let (user, position) = index.forward[reference];
            let result = self.words[position as usize];
            let mut definition = index.lookup(result);
            if !definition.is_present() {
                definition = Id(index.records.len() as u32);
                index.records.push(Record { op: Op::Undefined, result, ..Record::ABSENT });
                index.define(result, definition);
            }
            index.resolved[position as usize] = definition.0;
            let record = &mut index.records[user.0 as usize];
            if position < record.operands {
                record.result_type = definition;
            }
        }
    }
}

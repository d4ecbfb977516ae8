//! The arrays that the decoder fills.

use std::ops::{Index, IndexMut};

use hashbrown::HashMap;

use super::decode::HEADER_WORDS;
use super::templates::Templates;
use super::{Definition, Id, Presence, Record};
use crate::grammar::{Enumerant, ExtendedSet, Op};

/// Ids up to this many times the number of words are indexed by an array, and the rest by a hash table. A tiny
/// module with huge ids then stays cheap.
const DENSE_IDS_PER_WORD: usize = 2;

/// An id that is used and never defined.
pub(crate) struct Undefined {
    pub result: u32,
    pub first_user: Id,
}

#[derive(Clone, Copy)]
pub(super) struct Import {
    pub id: Id,
    pub set: Option<ExtendedSet>,
    pub non_semantic: bool,
}

/// The enumerants that operands hold.
pub(crate) struct Enumerants {
    /// Each of them, once.
    pub all: Vec<Enumerant>,
    /// By enumerant: the first instruction that holds it.
    pub first_users: Box<[Id]>,
}

impl Default for Enumerants {
    fn default() -> Self {
        Self { all: Vec::with_capacity(32), first_users: vec![Id::ABSENT; Enumerant::COUNT].into() }
    }
}

impl Enumerants {
    #[inline(always)]
    pub(super) fn note(&mut self, enumerant: Enumerant, user: Id) {
        let first = &mut self.first_users[usize::from(enumerant.0)];
        // The absent id has the highest number.
        if user.number() < first.number() && !std::mem::replace(first, user).is_present() {
            self.all.push(enumerant);
        }
    }
}

/// A value for each operation, found without a bounds test.
pub(crate) struct ByOp<T>(Box<[T; OP_SLOTS]>);

const OP_SLOTS: usize = Op::COUNT.next_power_of_two();

impl<T: Copy + Default> Default for ByOp<T> {
    fn default() -> Self {
        Self(vec![T::default(); OP_SLOTS].try_into().unwrap_or_else(|_| unreachable!("there are that many")))
    }
}

impl<T> Index<Op> for ByOp<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, op: Op) -> &T {
        &self.0[usize::from(op.0) % OP_SLOTS]
    }
}

impl<T> IndexMut<Op> for ByOp<T> {
    #[inline(always)]
    fn index_mut(&mut self, op: Op) -> &mut T {
        &mut self.0[usize::from(op.0) % OP_SLOTS]
    }
}

/// A list of at most one number for each operation, which is filled without a branch.
#[derive(Default)]
pub(crate) struct Picks {
    numbers: ByOp<u32>,
    count: usize,
}

impl Picks {
    #[inline(always)]
    pub(super) fn push_if(&mut self, number: u32, is_picked: bool) {
        self.numbers.0[self.count % OP_SLOTS] = number;
        self.count += usize::from(is_picked);
    }

    #[inline]
    pub fn all(&self) -> &[u32] {
        &self.numbers.0[..self.count]
    }
}

/// The index, apart from the words so that its memory can serve the next module.
#[derive(Default)]
pub(crate) struct Buffers {
    /// By [`Id`]: the absent record, the instructions, then one record for each of `undefined`.
    pub records: Vec<Record>,
    /// By [`Id`]: each of the [`Traits`](super::Traits) that an operand has. Eight zeros follow.
    pub operand_traits: Vec<u8>,
    /// Beside each word: the [`Id`] that it refers to, or 0 if it is a result type or refers to none.
    pub resolved: Vec<u32>,
    /// By result id, for ids that are small for a module of this size.
    pub definitions: Vec<Definition>,
    pub sparse_definitions: HashMap<u32, Definition>,
    /// The instructions, grouped by operation and then in order.
    pub by_op: Vec<u32>,
    /// For each operation, its range of `by_op`. In the first pass, the end counts its instructions.
    pub op_ranges: ByOp<(u32, u32)>,
    /// The first instruction of each operation that occurs, in order.
    pub firsts: Picks,
    /// The operations that occur, in ascending order, which the processor predicts better than the module's.
    pub ops: Vec<Op>,
    /// Those of them that the second pass must read.
    pub(super) unresolved: Picks,
    pub presence: Presence,
    /// Whether an instruction that can only hold numbers has too few or too many.
    pub(super) has_misfits: bool,
    pub enumerants: Enumerants,
    /// Each instruction whose result type came before any definition, and that type's result id.
    pub(super) forward_types: Vec<(Id, u32)>,
    /// Instructions whose result id an earlier one has.
    pub redefinitions: Vec<u32>,
    pub undefined: Vec<Undefined>,
    /// By result id.
    pub(super) imports: HashMap<u32, Import>,
    pub(super) templates: Templates,
}

/// `reserve` would copy the old contents.
fn clear_for<T>(buffer: &mut Vec<T>, length: usize) {
    buffer.clear();
    if buffer.capacity() < length {
        buffer.shrink_to_fit();
        buffer.reserve_exact(length);
    }
}

fn refill<T: Clone>(buffer: &mut Vec<T>, length: usize, value: T) {
    clear_for(buffer, length);
    buffer.resize(length, value);
}

/// Puts each instruction at its ordinal within the range of its operation.
#[inline(never)]
fn scatter(records: &[Record], ranges: &[(u32, u32); OP_SLOTS], by_op: &mut [u32]) {
    for (id, record) in (1..).zip(records) {
        by_op[(ranges[usize::from(record.op.0) % OP_SLOTS].0 + record.ordinal - 1) as usize] = id;
    }
}

impl Buffers {
    pub(super) fn reset(&mut self, words: usize, bound: u32) {
        // These two tables are long and sparsely used, so only what the last module set is cleared.
        for op in self.ops.drain(..) {
            self.op_ranges[op] = (0, 0);
        }
        for enumerant in self.enumerants.all.drain(..) {
            self.enumerants.first_users[usize::from(enumerant.0)] = Id::ABSENT;
        }
        (self.firsts.count, self.unresolved.count, self.presence, self.has_misfits) = Default::default();
        refill(&mut self.resolved, words, 0);
        refill(&mut self.definitions, (bound as usize).min(words * DENSE_IDS_PER_WORD).max(1), Definition::NONE);
        clear_for(&mut self.records, words / 3 + 1);
        self.records.push(Record::ABSENT);
        self.sparse_definitions.clear();
        self.forward_types.clear();
        self.redefinitions.clear();
        self.undefined.clear();
        self.imports.clear();
    }

    #[inline(always)]
    pub fn lookup(&self, result: u32) -> Definition {
        match self.definitions.get(result as usize) {
            Some(&definition) => definition,
            None => self.lookup_sparse(result),
        }
    }

    #[cold]
    fn lookup_sparse(&self, result: u32) -> Definition {
        self.sparse_definitions.get(&result).copied().unwrap_or(Definition::NONE)
    }

    /// Looks up the result type of `user`, and has the second pass try again if it has no definition yet.
    pub(super) fn result_type(&mut self, user: Id, result: u32) -> Definition {
        let definition = self.lookup(result);
        if !definition.id.is_present() {
            self.forward_types.push((user, result));
        }
        definition
    }

    /// Gives `result` its definition, unless it has one.
    pub(super) fn define(&mut self, result: u32, definition: Definition) {
        let slot = match self.definitions.get_mut(result as usize) {
            Some(slot) => slot,
            None => self.sparse_definitions.entry(result).or_insert(Definition::NONE),
        };
        if slot.id.is_present() { self.redefinitions.push(definition.id.0) } else { *slot = definition }
    }

    pub(super) fn import(&self, result: u32) -> Option<Import> {
        self.imports.get(&result).copied()
    }

    /// Fills `by_op`, and settles the ordinals. Gives the number of types.
    #[inline(never)]
    pub(super) fn group_by_op(&mut self) -> usize {
        refill(&mut self.operand_traits, self.records.len() + 8, 0);
        self.by_op.resize(self.records.len() - 1, 0);
        let (ranges, by_op) = (&mut self.op_ranges, &mut self.by_op[..]);
        // The types go to the front, and all else to the back.
        let (mut types, mut others) = (0, by_op.len() as u32);
        self.firsts.all().iter().for_each(|&first| self.presence.add_op(self.records[first as usize].op));
        self.presence.for_each_op(|op| {
            let (count, is_type) = (ranges[op].1, op.declares_type());
            let start = std::hint::select_unpredictable(is_type, types, others - count);
            (types, others) = (types + count * u32::from(is_type), others - count * u32::from(!is_type));
            ranges[op] = (start, start + count);
            self.unresolved.push_if(op.0.into(), !op.shape().holds_only_numbers() | self.has_misfits);
            self.ops.push(op);
        });
        scatter(&self.records[1..], &ranges.0, by_op);
        for (ordinal, &id) in (1u32..).zip(&by_op[..types as usize]) {
            self.records[id as usize].ordinal = !ordinal;
        }
        let alike = |op: Op| &by_op[ranges[op].0 as usize..ranges[op].1 as usize];
        if !alike(Op::GraphARM).is_empty() {
            let mut openings = [alike(Op::Function), alike(Op::GraphARM)].concat();
            openings.sort_unstable();
            (1..).zip(openings).for_each(|(ordinal, id)| self.records[id as usize].ordinal = ordinal);
        }
        types as usize
    }

    /// The position of an instruction's first word.
    #[inline]
    pub fn start_of(&self, id: Id) -> usize {
        // Each instruction starts where the last one ends, even one too short for its own result.
        self.records[id.number()].operand_range().end.max(HEADER_WORDS)
    }

    /// How many words a literal takes when its type is that of `value`, which must be an integer scalar.
    pub fn literal_words(&self, words: &[u32], value: Id) -> Option<usize> {
        let ty = self.records.get(self.records.get(value.0 as usize)?.result_type.0 as usize)?;
        let width = words[ty.operand_range()].first().filter(|&&width| ty.op == Op::TypeInt && width != 0)?;
        Some(width.div_ceil(32) as usize)
    }
}

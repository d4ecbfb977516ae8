//! The arrays that the decoder fills.

use std::ops::{Index, IndexMut};

use hashbrown::HashMap;

use super::Id;
use super::templates::Templates;
use crate::grammar::{Enumerant, Op};

/// Ids up to this many times the number of words are indexed by an array, and the rest by a hash table. A tiny
/// module with huge ids then stays cheap.
const DENSE_IDS_PER_WORD: usize = 2;

/// What the decoder knows about one instruction, or about one id that nothing defines.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Record {
    /// Where its operands start in the module.
    pub operands: u32,
    /// How many words they take.
    pub length: u16,
    pub op: Op,
    pub result: u32,
    pub result_type: Id,
    /// The last OpLabel of the same function, up to and including this instruction.
    pub block: Id,
    /// The OpFunction or OpGraphARM that is open, up to and including its end.
    pub function: Id,
    /// Has each of [`Definition::TRAITS`] that an operand has, so that rules on all operands can skip most instructions.
    pub operand_traits: u32,
    /// Counts types, blocks and functions, each from 1, to index their analyses. It is 0 for all else.
    pub ordinal: u32,
}

impl Record {
    pub const ABSENT: Self = Self {
        operands: 0,
        length: 0,
        op: Op::Absent,
        result: 0,
        result_type: Id::ABSENT,
        block: Id::ABSENT,
        function: Id::ABSENT,
        operand_traits: 0,
        ordinal: 0,
    };

    #[inline]
    pub fn operand_range(&self) -> std::ops::Range<usize> {
        self.operands as usize..self.operands as usize + usize::from(self.length)
    }
}

/// An [`Id`], with some traits of its result in the bits that no module is large enough to need.
#[derive(Clone, Copy, Default)]
pub(crate) struct Definition(pub u32);

impl Definition {
    /// It has no type, comes from a non-semantic set, or is not defined yet.
    pub const NOT_A_VALUE: u32 = 1 << 31;
    /// It is a pointer or a pointer type, or is not defined yet.
    pub const POINTER: u32 = 1 << 30;
    pub const TRAITS: u32 = Self::NOT_A_VALUE | Self::POINTER;

    #[inline(always)]
    pub fn id(self) -> Id {
        Id(self.0 & !Self::TRAITS)
    }
}

/// One id operand. Result types are not among them.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub(crate) struct Reference {
    pub user: Id,
    /// Until the whole module is read, this holds the position of the word instead.
    pub definition: Id,
}

impl Reference {
    /// From the word's position in the high half, and the user in the low.
    #[inline(always)]
    pub(super) fn unresolved(halves: u64) -> Self {
        Self { user: Id(halves as u32), definition: Id((halves >> 32) as u32) }
    }

    #[inline(always)]
    pub(super) fn position(self) -> usize {
        self.definition.0 as usize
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

/// The index, apart from the words so that its memory can serve the next module.
#[derive(Default)]
pub(crate) struct Buffers {
    /// By [`Id`]: the absent record, the instructions, then one record for each undefined id.
    pub records: Vec<Record>,
    /// Beside each word: the [`Id`] that it refers to, or 0 if it is a result type or refers to none.
    pub resolved: Vec<u32>,
    /// Every id operand, in order.
    pub references: Vec<Reference>,
    /// By result id, for ids that are small for a module of this size.
    pub definitions: Vec<Definition>,
    pub sparse_definitions: HashMap<u32, Definition>,
    /// The instructions, grouped by operation and then in order.
    pub by_op: Vec<u32>,
    /// For each operation, its range of `by_op`. While decoding, the end counts its instructions.
    pub op_ranges: ByOp<(u32, u32)>,
    /// The first instruction of each operation that occurs.
    pub first_of_each_op: Vec<u32>,
    /// Each enumerant that occurs, with its first user.
    pub enumerants: Vec<(Enumerant, Id)>,
    /// By enumerant.
    pub has_enumerant: Vec<bool>,
    /// Each instruction whose result type came before any definition, and that type's result id.
    pub forward_types: Vec<(Id, u32)>,
    /// Instructions whose result id an earlier one has.
    pub redefinitions: Vec<u32>,
    /// The first user of each undefined id.
    pub first_users_of_undefined: Vec<Id>,
    pub(super) templates: Option<Templates>,
}

#[inline(always)]
fn resolve(reference: &mut Reference, definition: Definition, resolved: &mut [u32], records: &mut [Record]) {
    let (id, user) = (definition.id(), reference.user);
    resolved[reference.position()] = id.0;
    records[user.0 as usize].operand_traits |=
        std::hint::select_unpredictable(id < user, definition.0, Definition::TRAITS);
    reference.definition = id;
}

fn refill<T: Clone + Default>(buffer: &mut Vec<T>, length: usize) {
    buffer.clear();
    buffer.resize(length, T::default());
}

impl Buffers {
    pub(super) fn reset(&mut self, words: usize, bound: u32) {
        // These two tables are long and sparsely used, so only what the last module set is cleared.
        for first in self.first_of_each_op.drain(..) {
            self.op_ranges[self.records[first as usize].op] = (0, 0);
        }
        self.has_enumerant.resize(Enumerant::COUNT, false);
        for (enumerant, _) in self.enumerants.drain(..) {
            self.has_enumerant[usize::from(enumerant.0)] = false;
        }
        self.records.clear();
        self.records.reserve(words / 3 + 1);
        self.records.push(Record::ABSENT);
        self.references.clear();
        self.references.reserve(words / 2);
        refill(&mut self.resolved, words);
        refill(&mut self.definitions, (bound as usize).min(words * DENSE_IDS_PER_WORD).max(1));
        self.sparse_definitions.clear();
        self.forward_types.clear();
        self.redefinitions.clear();
        self.first_users_of_undefined.clear();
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
        self.sparse_definitions.get(&result).copied().unwrap_or_default()
    }

    /// Gives `result` its definition, unless it has one.
    #[inline(always)]
    pub(super) fn define(&mut self, result: u32, definition: Definition) {
        match self.definitions.get_mut(result as usize) {
            Some(slot) if slot.0 == 0 => *slot = definition,
            _ => self.define_sparse_or_again(result, definition),
        }
    }

    #[cold]
    fn define_sparse_or_again(&mut self, result: u32, definition: Definition) {
        match self.lookup(result).0 {
            0 => _ = self.sparse_definitions.insert(result, definition),
            _ => self.redefinitions.push(definition.id().0),
        }
    }

    #[inline(always)]
    pub(super) fn note_enumerant(&mut self, enumerant: Enumerant, user: Id) {
        if !std::mem::replace(&mut self.has_enumerant[usize::from(enumerant.0)], true) {
            self.enumerants.push((enumerant, user));
        }
    }

    #[inline(never)]
    pub(super) fn note_first_uses(&mut self, op: Op, enumerant: Option<Enumerant>, user: Id) {
        if self.op_ranges[op].1 == 0 {
            self.first_of_each_op.push(user.0);
        }
        enumerant.into_iter().for_each(|enumerant| self.note_enumerant(enumerant, user));
    }

    #[cold]
    pub(super) fn note_forward_type(&mut self, user: Id, result: u32) {
        self.forward_types.push((user, result));
    }

    /// Notes that the word at `position` is an id operand of `user`.
    #[inline]
    pub(super) fn refer(&mut self, user: Id, position: usize) {
        self.references.push(Reference { user, definition: Id(position as u32) });
    }

    /// Resolves the references, and groups the instructions by operation.
    pub(super) fn finish(&mut self, words: &[u32]) {
        let mut start = 0;
        for &first in &self.first_of_each_op {
            let range = &mut self.op_ranges[self.records[first as usize].op];
            (*range, start) = ((start, start), start + range.1);
        }
        self.by_op.resize(start as usize, 0);
        let (ranges, by_op) = (&mut self.op_ranges, &mut self.by_op[..]);
        for (id, record) in (1..).zip(&self.records[1..]) {
            let end = &mut ranges[record.op].1;
            by_op[*end as usize] = id;
            *end += 1;
        }
        for at in 0..self.forward_types.len() {
            let (user, result) = self.forward_types[at];
            self.records[user.0 as usize].result_type = self.resolve_rare(result, user).id();
        }
        let mut references = std::mem::take(&mut self.references);
        let mut pending = &mut references[..];
        while let Some((rare, rest)) = self.resolve_dense(pending, words).split_first_mut() {
            let definition = self.resolve_rare(words[rare.position()], rare.user);
            resolve(rare, definition, &mut self.resolved, &mut self.records);
            pending = rest;
        }
        self.references = references;
    }

    /// Stops at the first reference to an id that is sparse or undefined, and gives the rest from there.
    #[inline(never)]
    fn resolve_dense<'r>(&mut self, references: &'r mut [Reference], words: &[u32]) -> &'r mut [Reference] {
        let (definitions, resolved, records) =
            (&self.definitions[..], &mut self.resolved[..words.len()], &mut self.records[..]);
        let stopped = references.iter_mut().position(|reference| {
            let definition =
                definitions.get(words[reference.position()] as usize).filter(|definition| definition.0 != 0);
            definition.map(|definition| resolve(reference, *definition, resolved, records)).is_none()
        });
        let done = stopped.unwrap_or(references.len());
        &mut references[done..]
    }

    /// An id that is never defined gets a record of its own, so that rules can name it and nothing needs a test. It
    /// is kept among the sparse ids, so that each of its uses comes here.
    fn resolve_rare(&mut self, result: u32, user: Id) -> Definition {
        let defined = self.lookup(result);
        if (1..=self.by_op.len()).contains(&(defined.id().0 as usize)) {
            return defined;
        }
        let placeholder = *self.sparse_definitions.entry(result).or_insert_with(|| {
            self.records.push(Record { op: Op::Undefined, result, ..Record::ABSENT });
            self.first_users_of_undefined.push(user);
            Definition(self.records.len() as u32 - 1)
        });
        let first_user = &mut self.first_users_of_undefined[placeholder.id().number() - self.by_op.len()];
        *first_user = user.min(*first_user);
        placeholder
    }

    /// How many words a literal takes when its type is that of `value`, which must be an integer scalar.
    pub fn literal_words(&self, words: &[u32], value: Id) -> Option<usize> {
        let ty = &self.records[self.records[value.0 as usize].result_type.0 as usize];
        let width = words[ty.operand_range()].first().filter(|&&width| ty.op == Op::TypeInt && width != 0)?;
        Some(width.div_ceil(32) as usize)
    }
}

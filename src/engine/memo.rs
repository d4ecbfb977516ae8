//! What definitions have computed for this module, and the tuples behind keys and records.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, Hasher};

use bumpalo::Bump;
use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use spirule_compiler::ir::{ABSENT, CacheKey, LEAST};

use super::compiled::{ARGUMENT_CACHES, MODULE_CACHES, TYPE_CACHES};
use crate::binary::{Id, Presence};
use crate::facts::{Facts, Handle, List, Reads, Scalar};

const EMPTY: i64 = LEAST - 1;

/// Recursion follows the module's depth, so it moves to a new piece of stack when this little is left.
const STACK_RESERVE: usize = 96 * 1024;
/// Finding the end of the stack is slow the first time, so it waits until recursion has taken this much.
const STACK_UNWATCHED: usize = 24 * 1024;
const STACK_PIECE: usize = 2 * 1024 * 1024;

/// A definition can recurse on numbers without end. No descent through a module needs more levels than this for each
/// of its instructions, and a deeper call abandons the module.
const LEVELS_PER_INSTRUCTION: usize = 8;
const EXTRA_LEVELS: usize = 10_000;

/// Where results are kept, by cache and arguments. It is not in the arena, which would keep each outgrown table.
type Places<'f> = HashMap<(u32, i64), &'f Cell<i64>>;

pub(super) struct Memo<'f> {
    facts: &'f Facts<'f>,
    pub presence: Presence,
    /// The built-in rules' caches are found without a bounds test. Further ones go through the hash table.
    for_module: [Cell<i64>; MODULE_CACHES],
    /// For each cache, by the type's ordinal.
    for_types: [Cell<&'f [Cell<i64>]>; TYPE_CACHES],
    /// For each cache, the first key and its place. Most are by entry point, and most modules have one.
    for_first_arguments: [(Cell<i64>, Cell<i64>); ARGUMENT_CACHES],
    for_arguments: RefCell<Places<'f>>,
    /// A cache holds a list as its position here.
    lists: RefCell<Vec<List<'f>>>,
    tuples: RefCell<Tuples<'f>>,
    hasher: DefaultHashBuilder,
    levels_left: Cell<usize>,
    abandoned: Cell<bool>,
}

struct Tuples<'f> {
    all: bumpalo::collections::Vec<'f, &'f [i64]>,
    /// Each tuple's hash, and its position in `all`.
    table: HashTable<(u32, u32), &'f Bump>,
}

/// A value that a cache can hold.
pub(super) trait Remembered<'f> {
    fn store(self, memo: &Memo<'f>) -> i64;
    fn load(memo: &Memo<'f>, stored: i64) -> Self;
}

impl<'f, T: Scalar> Remembered<'f> for T {
    #[inline(always)]
    fn store(self, _: &Memo) -> i64 {
        self.raw()
    }

    #[inline(always)]
    fn load(_: &Memo, stored: i64) -> Self {
        Self::from_raw(stored)
    }
}

impl<'f> Remembered<'f> for List<'f> {
    #[inline]
    fn store(self, memo: &Memo<'f>) -> i64 {
        if self.is_empty() { 0 } else { memo.keep(self) }
    }

    #[inline]
    fn load(memo: &Memo<'f>, stored: i64) -> Self {
        if stored == 0 { List::EMPTY } else { memo.lists.borrow()[stored as usize - 1] }
    }
}

impl<'f> Memo<'f> {
    #[inline(always)]
    pub fn new(facts: &'f Facts<'f>) -> Self {
        // Enough for a small module, so that its tables never grow.
        const ROOM: usize = 112;
        let (arena, hasher) = (facts.arena, DefaultHashBuilder::default());
        Self {
            facts,
            presence: facts.module.index.presence,
            for_module: [const { Cell::new(EMPTY) }; _],
            for_types: [const { Cell::new(&[] as &[_]) }; _],
            for_first_arguments: [const { (Cell::new(EMPTY), Cell::new(EMPTY)) }; _],
            for_arguments: HashMap::with_hasher(hasher.clone()).into(),
            lists: Vec::with_capacity(ROOM / 4).into(),
            tuples: RefCell::new(Tuples {
                all: bumpalo::collections::Vec::with_capacity_in(ROOM, arena),
                table: HashTable::with_capacity_in(ROOM, arena),
            }),
            hasher,
            levels_left: Cell::new(facts.module.count * LEVELS_PER_INSTRUCTION + EXTRA_LEVELS),
            abandoned: Cell::new(false),
        }
    }

    /// Stops all recursion, for a rule that would not end.
    pub fn abandon(&self) {
        self.abandoned.set(true);
    }

    pub fn is_abandoned(&self) -> bool {
        self.abandoned.get()
    }

    fn keep(&self, list: List<'f>) -> i64 {
        let mut lists = self.lists.borrow_mut();
        lists.push(list);
        lists.len() as i64
    }

    #[inline(always)]
    pub fn for_module(&self, cache: u16) -> &Cell<i64> {
        self.for_module.get(usize::from(cache)).unwrap_or_else(|| self.for_key(CacheKey::Module, cache, 0))
    }

    #[inline(always)]
    pub fn for_type(&self, cache: u16, ty: Id) -> &'f Cell<i64> {
        let places = self.for_types.get(usize::from(cache)).map_or(&[][..], Cell::get);
        places.get(self.facts.record(ty).type_ordinal()).unwrap_or_else(|| self.for_unusual_type(cache, ty))
    }

    /// For the first type that a cache meets, and for what is no type.
    #[cold]
    #[inline(never)]
    fn for_unusual_type(&self, cache: u16, ty: Id) -> &'f Cell<i64> {
        let (facts, record) = (self.facts, self.facts.record(ty));
        match self.for_types.get(usize::from(cache)) {
            // The absent type has the ordinal 0.
            Some(places) if record.op.declares_type() || !ty.is_present() => {
                if places.get().is_empty() {
                    places.set(
                        Cell::from_mut(facts.arena.alloc_slice_fill_copy(facts.module.type_count + 1, EMPTY))
                            .as_slice_of_cells(),
                    );
                }
                &places.get()[if ty.is_present() { record.type_ordinal() } else { 0 }]
            }
            _ => self.for_key(CacheKey::Type, cache, ty.raw()),
        }
    }

    #[inline(always)]
    pub fn for_arguments(&self, cache: u16, arguments: &[i64]) -> &Cell<i64> {
        let key = if let [only] = arguments { *only } else { self.key(arguments) };
        match self.for_first_arguments.get(usize::from(cache)) {
            Some((first, place)) if (first.get() == key) | Self::lacks(first) => {
                first.set(key);
                place
            }
            _ => self.for_key(CacheKey::Arguments, cache, key),
        }
    }

    fn for_key(&self, kind: CacheKey, cache: u16, key: i64) -> &'f Cell<i64> {
        let cache = (kind as u32) << 16 | u32::from(cache);
        self.for_arguments.borrow_mut().entry((cache, key)).or_insert_with(|| self.facts.arena.alloc(Cell::new(EMPTY)))
    }

    #[inline(always)]
    pub fn lacks(place: &Cell<i64>) -> bool {
        place.get() == EMPTY
    }

    #[inline(always)]
    pub fn load<T: Remembered<'f>>(&self, place: &Cell<i64>) -> T {
        T::load(self, place.get())
    }

    /// Computes the value of an empty place. Meanwhile a `recursive` definition finds `on_cycle` there.
    #[inline(always)]
    pub fn fill<T: Remembered<'f>>(
        &self,
        place: &Cell<i64>,
        on_cycle: i64,
        recursive: bool,
        mut compute: impl FnMut() -> T,
    ) {
        if !recursive {
            return place.set(compute().store(self));
        }
        place.set(on_cycle);
        let levels = self.levels_left.get();
        if levels == 0 || self.is_abandoned() {
            return self.abandon();
        }
        self.levels_left.set(levels - 1);
        let is_shallow = std::ptr::from_ref(self).addr().abs_diff(std::ptr::from_ref(&levels).addr()) < STACK_UNWATCHED;
        place.set(if is_shallow { compute().store(self) } else { with_stack(&mut || compute().store(self)) });
        self.levels_left.set(levels);
    }

    /// The same number, from 1, for equal tuples.
    #[inline(always)]
    pub fn intern(&self, tuple: &[i64]) -> i64 {
        let mut state = self.hasher.build_hasher();
        tuple.iter().for_each(|&part| state.write_i64(part));
        self.intern_hashed(tuple, state.finish() as u32)
    }

    #[inline(never)]
    fn intern_hashed(&self, tuple: &[i64], hash: u32) -> i64 {
        let Tuples { all, table } = &mut *self.tuples.borrow_mut();
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let is_same = |&(own, at): &(u32, u32)| own == hash && all[at as usize] == tuple;
        let entry = table.entry(spread(hash), is_same, |&(own, _)| spread(own)).or_insert_with(|| {
            all.push(self.facts.arena.alloc_slice_copy(tuple));
            (hash, all.len() as u32 - 1)
        });
        i64::from(entry.get().1) + 1
    }

    /// The same number for equal tuples, which cannot be taken apart again. Most are small enough to be their own.
    #[inline(always)]
    pub fn key(&self, tuple: &[i64]) -> i64 {
        packed(tuple.iter().copied()).unwrap_or_else(|| self.intern(tuple))
    }

    pub fn list_key(&self, list: List) -> i64 {
        let short = match list.plain_words() {
            Some(words) => packed(words.iter().map(|&word| word.into())),
            None => packed(list.raw()),
        };
        short.unwrap_or_else(|| self.intern(self.facts.arena.alloc_slice_fill_iter(list.raw())))
    }

    /// One field of a record.
    #[inline]
    pub fn part<T: Scalar>(&self, record: Handle, field: usize) -> T {
        let tuples = self.tuples.borrow();
        T::from_raw(tuples.all.get((record.0 as usize).wrapping_sub(1)).map_or(ABSENT, |tuple| tuple[field]))
    }
}

#[cold]
#[inline(never)]
fn with_stack(compute: &mut dyn FnMut() -> i64) -> i64 {
    stacker::maybe_grow(STACK_RESERVE, STACK_PIECE, compute)
}

/// Up to four small numbers, and how many they are, as one number that no interned tuple has.
#[inline(always)]
fn packed(mut parts: impl ExactSizeIterator<Item = i64>) -> Option<i64> {
    let length = parts.len();
    let bits = *[0, 56, 28, 19, 14].get(length)?;
    let joined = parts.try_fold(0, |joined, part| {
        let part = if part == ABSENT { 0 } else { u64::try_from(part).ok()? + 1 };
        (part >> bits == 0).then_some(joined << bits | part)
    })?;
    Some(-1 - (joined << 3 | length as u64) as i64)
}

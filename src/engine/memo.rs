//! What definitions have computed for this module, and the tuples behind keys and records.

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use spirule_compiler::ir::{ABSENT, LEAST};

use crate::binary::Id;
use crate::facts::{Facts, Handle, List, Scalar};

const EMPTY: i64 = LEAST - 1;

/// Recursion follows the module's depth, so it moves to a new piece of stack when this little is left.
const STACK_RESERVE: usize = 96 * 1024;
const STACK_PIECE: usize = 2 * 1024 * 1024;

/// A definition can recurse on numbers without end. No descent through a module needs more levels than this for each
/// of its instructions, and deeper calls are treated as cycles.
const LEVELS_PER_INSTRUCTION: usize = 8;
const EXTRA_LEVELS: usize = 10_000;

pub(super) struct Memo<'f> {
    facts: &'f Facts<'f>,
    for_module: &'f [Cell<i64>],
    /// For each cache, by the type's ordinal.
    for_types: &'f [Cell<&'f [Cell<i64>]>],
    for_arguments: RefCell<HashMap<(u16, i64), &'f Cell<i64>>>,
    /// A cache holds a list as its position here, from 1.
    lists: RefCell<Vec<List<'f>>>,
    tuples: RefCell<Tuples<'f>>,
    levels_left: Cell<usize>,
}

#[derive(Default)]
struct Tuples<'f> {
    all: Vec<&'f [i64]>,
    table: HashTable<u32>,
    hasher: DefaultHashBuilder,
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
    fn store(self, memo: &Memo<'f>) -> i64 {
        if self.is_empty() {
            return 0;
        }
        let mut lists = memo.lists.borrow_mut();
        lists.push(self);
        lists.len() as i64
    }

    #[inline]
    fn load(memo: &Memo<'f>, stored: i64) -> Self {
        if stored == 0 { List::EMPTY } else { memo.lists.borrow()[stored as usize - 1] }
    }
}

impl<'f> Memo<'f> {
    pub fn new(facts: &'f Facts<'f>, caches: u16) -> Self {
        Self {
            facts,
            for_module: facts.arena.alloc_slice_fill_clone(caches.into(), &Cell::new(EMPTY)),
            for_types: facts.arena.alloc_slice_fill_default(caches.into()),
            for_arguments: RefCell::default(),
            lists: RefCell::default(),
            tuples: RefCell::default(),
            levels_left: Cell::new(facts.module.count * LEVELS_PER_INSTRUCTION + EXTRA_LEVELS),
        }
    }

    #[inline(always)]
    pub fn for_module(&self, cache: u16) -> &'f Cell<i64> {
        &self.for_module[usize::from(cache)]
    }

    #[inline]
    pub fn for_type(&self, cache: u16, ty: Id) -> &'f Cell<i64> {
        let record = self.facts.record(ty);
        // The absent type has the ordinal 0.
        if !record.op.declares_type() && ty.is_present() {
            return self.for_arguments(cache, &[ty.raw()]);
        }
        let ordinal = record.ordinal as usize;
        self.for_types[usize::from(cache)].get().get(ordinal).unwrap_or_else(|| &self.start_type_cache(cache)[ordinal])
    }

    #[cold]
    fn start_type_cache(&self, cache: u16) -> &'f [Cell<i64>] {
        let places = self.facts.arena.alloc_slice_fill_clone(self.facts.module.type_count + 1, &Cell::new(EMPTY));
        self.for_types[usize::from(cache)].set(places);
        places
    }

    pub fn for_arguments(&self, cache: u16, arguments: &[i64]) -> &'f Cell<i64> {
        let key = if let [only] = arguments { *only } else { self.intern(arguments) };
        self.for_arguments.borrow_mut().entry((cache, key)).or_insert_with(|| self.facts.arena.alloc(Cell::new(EMPTY)))
    }

    /// The value in `place`, computed if it is empty. Meanwhile the place holds `on_cycle`.
    #[inline(always)]
    pub fn remember<T: Remembered<'f>>(&self, place: &Cell<i64>, on_cycle: i64, mut compute: impl FnMut() -> T) -> T {
        if place.get() == EMPTY {
            self.fill(place, on_cycle, &mut || compute().store(self));
        }
        T::load(self, place.get())
    }

    #[inline(never)]
    fn fill(&self, place: &Cell<i64>, on_cycle: i64, compute: &mut dyn FnMut() -> i64) {
        place.set(on_cycle);
        let levels = self.levels_left.get();
        if levels > 0 {
            self.levels_left.set(levels - 1);
            place.set(stacker::maybe_grow(STACK_RESERVE, STACK_PIECE, compute));
            self.levels_left.set(levels);
        }
    }

    /// The same number, from 1, for equal tuples.
    pub fn intern(&self, tuple: &[i64]) -> i64 {
        let Tuples { all, table, hasher } = &mut *self.tuples.borrow_mut();
        let hash = hasher.hash_one(tuple);
        if let Some(&found) = table.find(hash, |&each| all[each as usize] == tuple) {
            return i64::from(found) + 1;
        }
        all.push(self.facts.arena.alloc_slice_copy(tuple));
        table.insert_unique(hash, all.len() as u32 - 1, |&each| hasher.hash_one(all[each as usize]));
        all.len() as i64
    }

    pub fn intern_list(&self, list: List) -> i64 {
        self.intern(self.facts.arena.alloc_slice_fill_iter(list.raw()))
    }

    /// One field of a record.
    #[inline]
    pub fn part<T: Scalar>(&self, record: Handle, field: usize) -> T {
        let tuples = self.tuples.borrow();
        T::from_raw(tuples.all.get((record.0 as usize).wrapping_sub(1)).map_or(ABSENT, |tuple| tuple[field]))
    }
}

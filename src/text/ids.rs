//! Tables by id, and the numbering of the ids in assembly.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use super::lexer::Lexer;
use super::number::parse_word;
use super::pool::{Pool, PoolIndex};

/// A value for each id. Ids below a limit that follows the input's size index an array, and the rest are hashed.
#[derive(Clone, Debug, Default)]
pub struct IdMap<T> {
    dense: Vec<T>,
    sparse: HashMap<u32, T>,
    dense_limit: usize,
}

impl<T: Copy + Default> IdMap<T> {
    pub fn new(dense_limit: usize) -> Self {
        Self { dense: Vec::new(), sparse: HashMap::new(), dense_limit }
    }

    #[inline]
    pub fn get(&self, id: u32) -> T {
        self.dense.get(id as usize).or_else(|| self.sparse.get(&id)).copied().unwrap_or_default()
    }

    #[inline]
    pub fn slot(&mut self, id: u32) -> &mut T {
        let index = id as usize;
        if index >= self.dense_limit {
            return self.sparse.entry(id).or_default();
        }
        if index >= self.dense.len() {
            self.dense.resize((index + 1024).min(self.dense_limit), T::default());
        }
        &mut self.dense[index]
    }
}

/// The number that `name` spells, if it is the way that a disassembler would spell it.
#[inline]
pub fn plain_number(name: &str) -> Option<u32> {
    let digits = name.as_bytes();
    if !matches!(digits, [b'0'] | [b'1'..=b'9', ..]) || digits.len() > 10 {
        return None;
    }
    let append = |number: u64, digit: &u8| digit.is_ascii_digit().then(|| number * 10 + u64::from(digit - b'0'));
    digits.iter().try_fold(0, append)?.try_into().ok()
}

/// Never stops early, which spares a branch for each byte.
pub fn is_name(bytes: &[u8]) -> bool {
    bytes.iter().fold(!bytes.is_empty(), |all, &byte| all & is_name_byte(byte))
}

#[inline]
pub fn is_name_byte(byte: u8) -> bool {
    static IN_NAMES: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    IN_NAMES[usize::from(byte)]
}

/// Numbers names from 1, in the order of their first mention.
pub struct Numbering<'s> {
    source: &'s str,
    preserve_numeric: bool,
    /// Whether `names` also gets the names that are numbers.
    list_numbers: bool,
    /// The numbers that the source spells out, which no other name may take. Found when first needed.
    reserved: Option<BTreeSet<u32>>,
    by_name: PoolIndex,
    /// Most names in a disassembly are numbers, and these need no hashing.
    by_number: IdMap<u32>,
    last_given: u32,
    pub bound: u32,
    /// The names that were given a number here, and beside them those numbers.
    pub names: Pool,
    pub named_ids: Vec<u32>,
}

impl<'s> Numbering<'s> {
    pub fn new(source: &'s str, preserve_numeric: bool, list_numbers: bool) -> Self {
        Self {
            source,
            preserve_numeric,
            list_numbers,
            reserved: None,
            by_name: PoolIndex::with_capacity((source.len() / 256).min(1 << 16)),
            by_number: IdMap::new(source.len() / 4),
            last_given: 0,
            bound: 1,
            names: Pool::default(),
            named_ids: Vec::new(),
        }
    }

    /// The id for the name after a `%`, unless that is no name.
    #[inline]
    pub fn id(&mut self, name: &'s str) -> Option<u32> {
        let Some(number) = plain_number(name) else {
            let vacancy = match self.by_name.find(&self.names, name) {
                Ok(at) => return Some(self.named_ids[at as usize]),
                Err(_) if !is_name(name.as_bytes()) => return None,
                Err(vacancy) => vacancy,
            };
            // Octal and hexadecimal numbers are preserved too.
            if let Some(number) = self.preserve_numeric.then(|| parse_word(name)).flatten() {
                return Some(self.admit(number));
            }
            let id = self.fresh();
            self.by_name.add(&mut self.names, name, vacancy);
            self.named_ids.push(id);
            return Some(id);
        };
        if self.preserve_numeric {
            return Some(self.admit(number));
        }
        let mut id = self.by_number.get(number);
        if id == 0 {
            id = self.fresh();
            *self.by_number.slot(number) = id;
            if self.list_numbers {
                self.names.push(name);
                self.named_ids.push(id);
            }
        }
        Some(id)
    }

    #[inline]
    fn fresh(&mut self) -> u32 {
        self.last_given += 1;
        if self.preserve_numeric {
            self.skip_reserved();
        }
        self.admit(self.last_given)
    }

    #[inline(never)]
    fn skip_reserved(&mut self) {
        let numbers = || Lexer::tokens(self.source).filter_map(|token| parse_word(token.text.strip_prefix('%')?));
        let reserved = self.reserved.get_or_insert_with(|| numbers().collect());
        let run = reserved.range(self.last_given..).zip(self.last_given..).take_while(|(taken, id)| *taken == id);
        self.last_given += run.count() as u32;
    }

    fn admit(&mut self, id: u32) -> u32 {
        self.bound = self.bound.max(id.saturating_add(1));
        id
    }
}

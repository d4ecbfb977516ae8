//! The decoder's second pass: checks each instruction's operands against the grammar, and looks up its ids.

use super::error::Errors;
use super::index::{Enumerants, Undefined};
use super::templates::{Template, Templates};
use super::{Bits, Buffers, DecodeError, Definition, Id, Malformed, Record, Traits, string_words, walk};
use crate::grammar::{Category, Form, Kind, Op, Shape, Tail};

pub(super) fn operands(words: &[u32], index: &mut Buffers, errors: &mut Errors) {
    for at in 0..index.forward_types.len() {
        let (user, result) = index.forward_types[at];
        index.records[user.0 as usize].result_type = index.lookup_or_invent(result, user).id;
    }
    for at in 0..index.unresolved.all().len() {
        let op = Op(index.unresolved.all()[at] as u16);
        let (mut next, end) = index.op_ranges[op];
        while next < end {
            next += usual(Batch { words, op, next }, index);
            if next < end {
                any(words, Id(index.by_op[next as usize]), index, errors);
                next += 1;
            }
        }
    }
    let placeholders = index.undefined.iter().map(|_| Record { op: Op::Undefined, ..Record::ABSENT });
    index.records.extend(placeholders);
    index.operand_traits.resize(index.records.len() + 8, 0);
}

/// The instructions of one operation, from a place in `by_op`.
#[derive(Clone, Copy)]
struct Batch<'a> {
    words: &'a [u32],
    op: Op,
    next: u32,
}

/// Gathers the [`Traits`] of one instruction's operands.
struct User {
    id: Id,
    /// By the reach of a definition: the first one with that reach that is sure to dominate the user.
    earliest: [Id; 4],
    traits: u32,
}

impl User {
    #[inline(always)]
    fn new(id: Id, record: &Record) -> Self {
        Self { id, earliest: [record.block, record.function, Id::ABSENT, Id::ABSENT], traits: 0 }
    }

    #[inline(always)]
    fn takes(&mut self, operand: Definition, records: &[Record]) {
        let [block, function, ..] = self.earliest;
        self.traits |= operand.traits;
        let is_far = if operand.id < self.id {
            operand.id < self.earliest[(operand.traits >> 30) as usize]
        } else {
            self.traits |= u32::from(Traits::NOT_A_VALUE | Traits::POINTER);
            let is_own = |label: &Record| label.function == function;
            block.is_present()
                && operand.traits as u8 & Traits::FUNCTION == 0
                && !(operand.traits as u8 & Traits::LABEL != 0
                    && records.get(operand.id.0 as usize).is_some_and(is_own))
        };
        self.traits |= u32::from(u8::from(is_far) * Traits::FAR);
    }
}

/// Resolves instructions until one needs more care, and says how many it did.
#[inline(always)]
fn usual(batch: Batch, index: &mut Buffers) -> u32 {
    type Way = fn(&[u32], Op, u32, &mut Buffers) -> u32;
    const fn ways<const FIRST: usize>() -> [Way; 5] {
        [id_pairs, ids::<FIRST, true>, ids::<FIRST, false>, string::<FIRST>, templated::<FIRST>]
    }
    static WAYS: [[Way; 5]; 3] = [ways::<0>(), ways::<1>(), ways::<2>()];
    // The ids that every such instruction starts with need no inner loop.
    static CHOICES: [(u8, u8); Op::COUNT] = {
        let (mut choices, mut op) = ([(0, 0); _], 0);
        while op < choices.len() {
            let &Shape { least, leading_ids, tail, .. } = Op(op as u16).shape();
            let first = if least < leading_ids { least } else { leading_ids };
            let first = if first < 2 { first } else { 2 };
            let way = match tail {
                Tail::IdPairs => 0,
                Tail::None if leading_ids == first => 1,
                Tail::None => 2,
                Tail::String if leading_ids == first => 3,
                Tail::String | Tail::Other => 4,
            };
            choices[op] = (first as u8, way);
            op += 1;
        }
        choices
    };
    let (first, way) = CHOICES[usize::from(batch.op.0)];
    WAYS[usize::from(first)][usize::from(way)](batch.words, batch.op, batch.next, index)
}

fn id_pairs(words: &[u32], op: Op, next: u32, index: &mut Buffers) -> u32 {
    run::<0, _>(Batch { words, op, next }, index, |words, _, _, _| {
        words.len().is_multiple_of(2).then_some(0..words.len())
    })
}

/// For ids and then numbers. The `FIRST` ids may be `ALL` that there are.
fn ids<const FIRST: usize, const ALL: bool>(words: &[u32], op: Op, next: u32, index: &mut Buffers) -> u32 {
    let shape = *op.shape();
    run::<FIRST, _>(Batch { words, op, next }, index, move |words, _, _, _| {
        let end = if ALL { FIRST } else { words.len().min(shape.leading_ids.into()) };
        shape.is_plain(words.len()).then_some(FIRST..end)
    })
}

fn string<const FIRST: usize>(words: &[u32], op: Op, next: u32, index: &mut Buffers) -> u32 {
    let start = usize::from(op.shape().most);
    run::<FIRST, _>(Batch { words, op, next }, index, move |words, _, _, _| {
        let string = words.get(start..)?;
        (string_words(string)? == string.len()).then_some(0..0)
    })
}

/// What follows the plain words must be like that of an earlier instruction.
fn templated<const FIRST: usize>(words: &[u32], op: Op, next: u32, index: &mut Buffers) -> u32 {
    let (shape, mut last) = (*op.shape(), (0, 0, 0));
    let leading_ids = usize::from(shape.leading_ids);
    run::<FIRST, _>(Batch { words, op, next }, index, move |words, user, templates, enumerants| {
        let ids = match words.get(usize::from(shape.most)) {
            None if leading_ids == FIRST && shape.is_plain(words.len()) => 0,
            None => shape.is_plain(words.len()).then(|| !(u32::MAX << leading_ids.min(words.len())))?,
            Some(&word) if (words.len(), word) == (last.0, last.1) => last.2,
            Some(&word) => {
                let template = templates.get(op, words.len(), word)?;
                template.enumerant.into_iter().for_each(|enumerant| enumerants.note(enumerant, user));
                match template.second {
                    Some((at, kind)) => note_plain(kind, words[usize::from(at)], user, enumerants)?,
                    None => last = (words.len(), word, template.ids),
                }
                template.ids
            }
        };
        Some(Bits((ids >> FIRST << FIRST).into()))
    })
}

/// Notes an enumerant, if there is one with this value and it has no parameters.
#[inline(never)]
fn note_plain(kind: Kind, value: u32, user: Id, enumerants: &mut Enumerants) -> Option<()> {
    kind.enumerant(value).filter(|each| each.parameters().is_empty()).map(|each| enumerants.note(each, user))
}

/// For operands that are well formed, `further_ids` gives the places of the ids after the `FIRST`.
#[inline(always)]
fn run<const FIRST: usize, Places: Iterator<Item = usize>>(
    Batch { words, op, next }: Batch,
    index: &mut Buffers,
    mut further_ids: impl FnMut(&[u32], Id, &Templates, &mut Enumerants) -> Option<Places>,
) -> u32 {
    let Buffers { records, definitions, resolved, operand_traits, by_op, op_ranges, templates, enumerants, .. } = index;
    let (records, definitions, batch) =
        (&records[..], &definitions[..], &by_op[next as usize..op_ranges[op].1 as usize]);
    // With equal lengths, one bounds test serves for two arrays.
    let (resolved, operand_traits) = (&mut resolved[..words.len()], &mut operand_traits[..records.len()]);
    let mut resolve = |id: Id| {
        let record = &records[id.0 as usize];
        let (words, resolved) = (&words[record.operand_range()], &mut resolved[record.operand_range()]);
        let mut user = User::new(id, record);
        let mut take = |at: usize| {
            let operand = *definitions.get(*words.get(at)? as usize).filter(|operand| operand.id.is_present())?;
            resolved[at] = operand.id.0;
            user.takes(operand, records);
            Some(())
        };
        let mut further = further_ids(Some(words).filter(|words| words.len() >= FIRST)?, id, templates, enumerants)?;
        (0..FIRST).try_for_each(&mut take)?;
        further.try_for_each(take)?;
        operand_traits[id.0 as usize] = user.traits as u8;
        Some(())
    };
    batch.iter().position(|&user| resolve(Id(user)).is_none()).unwrap_or(batch.len()) as u32
}

/// Resolves one instruction through the grammar, and keeps its layout if that will serve for others.
#[inline(never)]
fn any(module: &[u32], user: Id, index: &mut Buffers, errors: &mut Errors) {
    let record = index.records[user.0 as usize];
    let (op, first, words) = (record.op, record.operands as usize, &module[record.operand_range()]);
    let start = index.start_of(user);
    let mut fail =
        |cause| errors.note(DecodeError { instruction: Some(user.number()), word: start, op: Some(op), cause });
    // The first pass has reported one that ends before its operands start.
    if first - start < usize::from(op.shape().head) {
        return;
    }
    let mut number_words = None;
    if let (Op::Switch, &[selector, _, _, ..]) = (op, words) {
        let earlier = Some(index.lookup(selector).id).filter(|&selector| selector < user);
        number_words = earlier.and_then(|selector| index.literal_words(module, selector));
        if number_words.is_none() {
            return fail(Malformed::SelectorNotInteger(selector));
        }
    }
    let (key_at, mut template) = (usize::from(op.shape().most), Some(Template::default()));
    let walked = walk(op, words, number_words, |operand, enumerant| {
        match operand.kind.category() {
            Category::Id => {
                index.refer(user, first + operand.offset, operand.words[0]);
                template = template.and_then(|template| template.with_id(operand.offset));
            }
            Category::Word => {}
            Category::Value | Category::Mask if operand.offset == key_at => {}
            Category::Value if enumerant.is_some_and(|own| own.parameters().is_empty()) => {
                template = template.and_then(|template| template.with_second(operand.offset, operand.kind));
            }
            _ => template = None,
        }
        if let Some(enumerant) = enumerant {
            index.enumerants.note(enumerant, user);
            if operand.offset == key_at {
                template = template.and_then(|template| template.with_enumerant(enumerant));
            }
        }
    });
    let is_extended =
        matches!(op.form(), Form::Extended(_)) || matches!(op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR);
    match walked {
        Ok(taken) if taken == words.len() => {
            if let Some((template, &key)) = template.zip(words.get(key_at)) {
                index.templates.insert(op, words.len(), key, template);
            }
        }
        // A non-semantic instruction may end in further ids.
        Ok(taken) if is_extended && index.import(module[start + 3]).is_some_and(|import| import.non_semantic) => {
            (taken..words.len()).for_each(|at| index.refer(user, first + at, words[at]));
        }
        Ok(taken) => fail(Malformed::ExtraWords(words.len() - taken)),
        Err(cause) => fail(cause),
    }
}

impl Buffers {
    /// Notes that `user` refers to `result` in the word at `position`.
    fn refer(&mut self, user: Id, position: usize, result: u32) {
        let operand = self.lookup_or_invent(result, user);
        self.resolved[position] = operand.id.0;
        let mut taker = User::new(user, &self.records[user.0 as usize]);
        taker.takes(operand, &self.records);
        self.operand_traits[user.0 as usize] |= taker.traits as u8;
    }

    #[inline]
    fn lookup_or_invent(&mut self, result: u32, user: Id) -> Definition {
        match self.definitions.get(result as usize) {
            Some(&definition) if definition.id.is_present() => definition,
            _ => self.sparse_or_placeholder(result, user),
        }
    }

    /// An id that is never defined gets a record of its own, so that rules can name it and nothing needs a test. It
    /// is kept among the sparse ids, so that each of its uses comes here.
    #[cold]
    fn sparse_or_placeholder(&mut self, result: u32, user: Id) -> Definition {
        let first_placeholder = self.records.len();
        let definition = *self.sparse_definitions.entry(result).or_insert_with(|| {
            self.undefined.push(Undefined { result, first_user: user });
            Definition { id: Id((first_placeholder + self.undefined.len() - 1) as u32), traits: 0 }
        });
        if let Some(undefined) = self.undefined.get_mut((definition.id.0 as usize).wrapping_sub(first_placeholder)) {
            undefined.first_user = undefined.first_user.min(user);
        }
        definition
    }
}

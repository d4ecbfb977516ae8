//! The one pass over a module's words that builds its index.
//!
//! Most instructions are like an earlier one and follow its template. That path has hardly a branch that depends on the
//! opcode, since the processor could not predict it. The rest are analysed through the grammar.

use std::borrow::Cow;
use std::hint::select_unpredictable;

use hashbrown::HashMap;

use super::templates::{self, Template, Templates};
use super::{
    Buffers, DecodeError, Definition, Header, Id, MAGIC, Malformed, Module, Record, Reference, string_bytes,
    string_words, walk,
};
use crate::grammar::{self, Category, ExtendedSet, Op, Role, Tail};

pub(super) const HEADER_WORDS: usize = 5;

/// Decoding stops after this many errors.
const MAX_ERRORS: usize = 10_000;

#[derive(Clone, Copy)]
struct Import {
    set: Option<ExtendedSet>,
    non_semantic: bool,
}

const ROLES: usize = Role::Unknown as usize + 1;

struct Decoder<'w> {
    words: &'w [u32],
    index: Buffers,
    errors: Vec<DecodeError>,
    imports: HashMap<u32, Import>,
    /// How many instructions of each [`Role`] there have been. Those that need no ordinal stay at 0.
    ordinals: [u32; ROLES],
    function: Id,
}

impl<'w> Module<'w> {
    pub(crate) fn decode_into(words: &'w [u32], mut index: Buffers) -> Self {
        let words: Cow<[u32]> = match words.first() {
            Some(first) if first.swap_bytes() == MAGIC => words.iter().map(|word| word.swap_bytes()).collect(),
            _ => words.into(),
        };
        let header = read_header(&words);
        index.reset(if header.is_ok() { words.len() } else { 0 }, header.as_ref().map_or(0, |header| header.bound));
        let mut templates = Templates::next(index.templates.take());
        let mut decoder = Decoder {
            words: &words,
            index,
            errors: Vec::new(),
            imports: HashMap::new(),
            ordinals: [0; ROLES],
            function: Id::ABSENT,
        };
        match &header {
            Ok(_) => decoder.instructions(&mut templates),
            Err(cause) => {
                decoder.errors.push(DecodeError { instruction: None, word: 0, op: None, cause: cause.clone() })
            }
        }
        let Decoder { mut index, errors, ordinals, .. } = decoder;
        index.templates = Some(templates);
        index.finish(if header.is_ok() { &words } else { &[] });
        let count = index.by_op.len();
        Self {
            words,
            header: header.unwrap_or_default(),
            index,
            count,
            type_count: ordinals[Role::Type as usize] as usize,
            errors,
        }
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

impl Decoder<'_> {
    #[inline(never)]
    fn instructions(&mut self, templates: &mut Templates) {
        let (mut start, mut block, module) = (HEADER_WORDS, Id::ABSENT, templates.module);
        let mut analysed;
        while let Some(rest @ &[first, ..]) = self.words.get(start..) {
            let Some(words) = rest.get(..(first >> 16) as usize).filter(|words| !words.is_empty()) else {
                return self.fail_framing(start, rest);
            };
            let id = Id(self.index.records.len() as u32);
            let key = Templates::key(words, first);
            let mut template = templates.candidate(key);
            if template.key != key || template.is_special && !has_whole_string(template, words) {
                if self.errors.len() >= MAX_ERRORS {
                    return;
                }
                analysed = self.analyse(templates, key, start, words);
                template = &mut analysed;
            }
            if template.noted_in != module {
                template.noted_in = module;
                self.index.note_first_uses(template.op, template.enumerant, id);
            }
            let mut function = self.function;
            if template.is_special && template.string_at == 0 {
                self.function = if template.role == Role::Opening { id } else { Id::ABSENT };
                (block, function) = (Id::ABSENT, function.max(self.function));
            }
            block = select_unpredictable(template.role == Role::Label, id, block);
            let head = rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
            self.record(template, start, head, (id, block, function));
            start += words.len();
        }
    }

    #[inline(always)]
    fn record(
        &mut self,
        template: &Template,
        start: usize,
        [_, second, third]: [u32; 3],
        (id, block, function): (Id, Id, Id),
    ) {
        // The id 0 never has a definition, so it stands in where the instruction has no type or no result.
        let result_type = self.index.lookup(second & template.type_mask);
        if result_type.0 | !template.type_mask == 0 {
            self.index.note_forward_type(id, second);
        }
        let [in_second, in_third] = template.result_masks;
        let result = second & in_second | third & in_third;
        if result | !(in_second | in_third) == 0 {
            self.fail(start, Some(template.op), Malformed::ZeroResult);
        } else {
            let definition = id.0 | template.traits | result_type.0 & Definition::POINTER;
            self.index.define(result, Definition(definition & (in_second | in_third)));
        }

        let here = (start as u64) << 32 | u64::from(id.0);
        let references = &mut self.index.references;
        let count = references.len() + usize::from(template.id_count);
        references.extend_from_slice(&template.ids.map(|at| Reference::unresolved(here + at)));
        references.truncate(count);

        self.index.op_ranges[template.op].1 += 1;
        let ordinal = &mut self.ordinals[template.role as usize];
        *ordinal += u32::from(template.counts);
        self.index.records.push(Record {
            operands: start as u32 + u32::from(template.head),
            length: template.length,
            op: template.op,
            result,
            result_type: result_type.id(),
            block,
            function,
            operand_traits: 0,
            ordinal: *ordinal,
        });
    }

    #[cold]
    fn fail_framing(&mut self, start: usize, rest: &[u32]) {
        let cause = match (rest[0] >> 16) as usize {
            0 => Malformed::ZeroWordCount,
            claimed => Malformed::Truncated { claimed, left: rest.len() },
        };
        self.fail(start, Op::from_number(rest[0] & 0xffff), cause);
    }

    /// Reports the instruction that is about to be recorded, unless it already has an error.
    #[cold]
    fn fail(&mut self, word: usize, op: Option<Op>, cause: Malformed) {
        if self.errors.len() < MAX_ERRORS && self.errors.last().is_none_or(|last| last.word != word) {
            self.errors.push(DecodeError { instruction: Some(self.index.records.len() - 1), word, op, cause });
        }
    }

    /// Works out an instruction's layout, and keeps it if the key alone decides it. What the template that it gives has
    /// no room for, it notes itself.
    #[inline(never)]
    fn analyse(&mut self, templates: &mut Templates, key: u64, start: usize, words: &[u32]) -> Template {
        let core = Op::from_number(words[0] & 0xffff).unwrap_or(Op::Absent);
        let (op, non_semantic) =
            if core.shape().role == Role::Embedding { self.embedded(core, start, words) } else { (core, false) };
        let (shape, mut template) = (op.shape(), Template::new(op, words.len()));
        template.traits |= if non_semantic { Definition::NOT_A_VALUE } else { 0 };
        match shape.role {
            Role::Import => self.import(start, words),
            Role::Unknown => self.fail(start, None, Malformed::UnknownOpcode(words[0] & 0xffff)),
            _ => {}
        }
        let Some(operands) = words.get(usize::from(shape.head)..) else {
            self.fail(start, Some(op), Malformed::MissingOperand("result"));
            return template;
        };

        let (id, first, before) =
            (Id(self.index.records.len() as u32), start + usize::from(shape.head), self.index.references.len());
        let string = operands.get(usize::from(shape.most)..).filter(|_| shape.tail == Tail::String);
        let has_string = string.is_some_and(|string| string_words(string) == Some(string.len()));
        let mut is_reusable = !matches!(core.shape().role, Role::Embedding | Role::Import | Role::Unknown);
        if has_string || (shape.least..=shape.most).contains(&(operands.len() as u16)) {
            // The top bit stands for all later words.
            let is_id = |at: &usize| shape.ids >> (*at).min(u32::BITS as usize - 1) & 1 != 0;
            (0..operands.len().min(shape.most.into())).filter(is_id).for_each(|at| self.index.refer(id, first + at));
            if has_string {
                (template.string_at, template.is_special) = (shape.head + shape.most as u8, true);
            }
        } else {
            is_reusable &= self.walk_operands(&mut template, id, start, operands, non_semantic);
        }

        let references = &self.index.references[before..];
        if is_reusable && references.len() <= templates::IDS {
            let mut kept = Template { id_count: references.len() as u8, ..template };
            (kept.ids.iter_mut().zip(references))
                .for_each(|(at, reference)| *at = ((reference.position() - start) as u64) << 32);
            templates.insert(key, kept);
        }
        template
    }

    /// The operation inside `core`, and whether it is of a non-semantic set.
    #[inline(never)]
    fn embedded(&mut self, core: Op, start: usize, words: &[u32]) -> (Op, bool) {
        let cause = match (core, words) {
            (Op::SpecConstantOp, &[_, _, _, number, ..]) => match Op::spec_constant(number) {
                Some(op) => return (op, false),
                None => Malformed::UnknownSpecConstantOperation(number),
            },
            (_, &[_, _, _, set_id, number, ..]) => match self.imports.get(&set_id) {
                Some(&Import { set, non_semantic }) => match set.and_then(|set| set.op(number)) {
                    Some(op) => {
                        self.index.resolved[start + 3] = self.index.lookup(set_id).id().0;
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
        self.fail(start, Some(core), cause);
        (core, false)
    }

    #[inline(never)]
    fn import(&mut self, start: usize, words: &[u32]) {
        let [_, result, name @ ..] = words else { return };
        let is_whole = string_words(name).is_some();
        let name = string_bytes(name);
        let non_semantic = name.starts_with(ExtendedSet::NON_SEMANTIC.as_bytes());
        let set = ExtendedSet::from_import(name);
        if set.is_none() && !non_semantic && is_whole {
            self.fail(start, Some(Op::ExtInstImport), Malformed::UnknownImport(String::from_utf8_lossy(name).into()));
        }
        self.imports.insert(*result, Import { set, non_semantic });
    }

    /// Notes each id and enumerant. With `open_ended`, further ids may follow. Says whether the instruction is well
    /// formed, and one word at the key's place decides its layout and names at most one enumerant.
    #[inline(never)]
    fn walk_operands(
        &mut self,
        template: &mut Template,
        id: Id,
        start: usize,
        words: &[u32],
        open_ended: bool,
    ) -> bool {
        let (op, first) = (template.op, start + usize::from(template.head));
        let number_words = match (op, words) {
            (Op::Switch, &[selector, _, _, ..]) => {
                let width = self.index.literal_words(self.words, self.index.lookup(selector).id());
                if width.is_none() {
                    self.fail(start, Some(op), Malformed::SelectorNotInteger(selector));
                    return false;
                }
                width
            }
            _ => None,
        };
        let mut fits = true;
        let walked = walk(op, words, number_words, |operand, enumerant| {
            match operand.kind.category() {
                Category::Id => self.index.refer(id, first + operand.offset),
                Category::Word => {}
                Category::Value | Category::Mask => fits &= operand.offset == usize::from(op.shape().most),
                _ => fits = false,
            }
            if let Some(enumerant) = enumerant {
                self.index.note_enumerant(enumerant, id);
                fits &= template.enumerant.replace(enumerant).is_none();
            }
        });
        match walked {
            Ok(taken) if taken == words.len() => return fits,
            Ok(taken) if open_ended => {
                (first + taken..first + words.len()).for_each(|position| self.index.refer(id, position))
            }
            Ok(taken) => self.fail(start, Some(op), Malformed::ExtraWords(words.len() - taken)),
            Err(cause) => self.fail(start, Some(op), cause),
        }
        false
    }
}

#[inline(always)]
fn has_whole_string(template: &Template, words: &[u32]) -> bool {
    let string = words.get(usize::from(template.string_at)..).unwrap_or_default();
    template.string_at == 0 || string_words(string) == Some(string.len())
}

/// The last words of a module, and zeros after them.
#[cold]
fn padded(rest: &[u32]) -> [u32; 3] {
    std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0))
}

//! Turns assembly into words, an instruction at a time.

use std::ops::Range;

use hashbrown::HashMap;

use super::error::{AssembleError, Parsed};
use super::float::Float;
use super::header::stated_environment;
use super::ids::{IdMap, Numbering};
use super::lexer::{Lexer, Token};
use super::number::{NumberType, parse_word};
use super::pool::Pool;
use crate::Environment;
use crate::binary::MAGIC;
use crate::grammar::{Enumerant, ExtendedSet, Form, Kind, Op};

/// Khronos's registry has no number for this assembler, and 0 is the one that any tool may use.
const GENERATOR: u32 = 0;

const BOUND_WORD: usize = 3;

/// The options of `spirule as`.
#[derive(Clone, Copy, Debug, Default)]
pub struct AssembleOptions {
    /// Decides the module's version. Without one, a leading `; Version: 1.3` comment does, or else it is the newest.
    pub environment: Option<Environment>,
    /// Gives `%7` the number 7. Other names fill the gaps.
    pub preserve_numeric_ids: bool,
}

/// An assembled module, and where its parts came from.
#[derive(Clone, Debug)]
pub struct Assembly {
    /// The module.
    pub words: Vec<u32>,
    /// The bytes of the source that hold each instruction, in order.
    pub spans: Vec<Range<usize>>,
    names: Pool,
    named_ids: Vec<u32>,
}

impl Assembly {
    /// Each id and the source's name for it, without the `%`. Ids whose numbers were preserved are left out.
    pub fn names(&self) -> impl Iterator<Item = (u32, &str)> {
        self.named_ids.iter().zip(0..u32::MAX).map(|(&id, number)| (id, self.names.get(number)))
    }
}

/// Assembles `source`, and stops at its first error. It checks only what encoding needs.
pub fn assemble(source: &str, options: &AssembleOptions) -> Result<Assembly, AssembleError> {
    run(source, options, true)
}

/// The words of [`assemble`] alone, without the memory for where they came from.
pub(crate) fn assemble_words(source: &str, options: &AssembleOptions) -> Result<Vec<u32>, AssembleError> {
    Ok(run(source, options, false)?.words)
}

fn run(source: &str, options: &AssembleOptions, keep_origins: bool) -> Result<Assembly, AssembleError> {
    let environment = options.environment.or_else(|| stated_environment(source)).unwrap_or_default();
    let mut assembler = Assembler {
        lexer: Lexer::new(source),
        crlf_lines: None,
        environment,
        words: Vec::with_capacity(source.len() / 8),
        spans: keep_origins.then(Vec::new),
        ids: Numbering::new(source, options.preserve_numeric_ids, keep_origins),
        types: HashMap::new(),
        value_types: IdMap::new(source.len() / 4),
        imports: HashMap::new(),
        ops: HashMap::new(),
        enumerants: HashMap::new(),
        op: Op::Absent,
        start: 0,
        unchecked: false,
    };
    assembler.words.extend([MAGIC, environment.spirv_version(), GENERATOR, 0, 0]);
    while !assembler.lexer.at_end() {
        assembler.instruction().map_err(|error| *error)?;
    }
    let Assembler { mut words, spans, ids, .. } = assembler;
    words[BOUND_WORD] = ids.bound;
    Ok(Assembly { words, spans: spans.unwrap_or_default(), names: ids.names, named_ids: ids.named_ids })
}

#[derive(Clone, Copy)]
pub(super) struct Import {
    pub set: Option<ExtendedSet>,
    pub non_semantic: bool,
}

pub(super) struct Assembler<'s> {
    pub lexer: Lexer<'s>,
    /// Whether lines end in CRLF. Found when first needed.
    pub crlf_lines: Option<bool>,
    environment: Environment,
    pub words: Vec<u32>,
    spans: Option<Vec<Range<usize>>>,
    pub ids: Numbering<'s>,
    /// Each declared type, and how it encodes literals if it is a number.
    pub types: HashMap<u32, Option<NumberType>>,
    /// The result type of each value.
    pub value_types: IdMap<u32>,
    pub imports: HashMap<u32, Import>,
    /// The names met so far, by the set that has them. Searching the grammar again would be slower.
    pub ops: HashMap<(Option<ExtendedSet>, &'s str), Op>,
    pub enumerants: HashMap<(Kind, &'s str), Enumerant>,
    /// The instruction being read, and the position of its first word.
    pub op: Op,
    pub start: usize,
    /// Whether a `!` word has put the rest of the instruction beyond the grammar.
    pub unchecked: bool,
}

impl<'s> Assembler<'s> {
    fn instruction(&mut self) -> Parsed {
        let first = self.lexer.current;
        (self.start, self.unchecked) = (self.words.len(), false);
        match first.text.as_bytes() {
            [b'!', ..] => return self.raw_instructions(),
            b"OpUnknown" => self.unknown_instruction()?,
            _ if first.is_opcode() => self.named_instruction(None)?,
            [b'%', ..] if !self.lexer.at_operand() => {
                if !self.lexer.bump_with_equals() {
                    self.punctuation("=")?;
                }
                self.named_instruction(Some(first))?;
            }
            _ => return Err(self.stray(first)),
        }
        if let Some(spans) = &mut self.spans {
            spans.push(first.start..self.lexer.previous_end);
        }
        Ok(())
    }

    #[cold]
    fn stray(&self, token: Token) -> Box<AssembleError> {
        let before = &self.lexer.source[self.lexer.previous_end..token.start];
        token.error(if token.text.starts_with('%') && token.text.contains('=') {
            format!("{token} needs a space on each side of its `=`")
        } else if self.op != Op::Absent && !before.contains('\n') {
            format!("{} takes no more operands, but {token} follows", self.op.name())
        } else if token.text.starts_with('%') {
            format!("{token} starts an instruction, so `=` and an opcode must follow")
        } else {
            format!("an instruction starts with an opcode or `%name =`, not with {token}")
        })
    }

    fn punctuation(&mut self, expected: &str) -> Parsed {
        match self.lexer.bump() {
            token if token.text == expected => Ok(()),
            token => Err(token.error(format!("expected `{expected}` on its own, found {token}"))),
        }
    }

    fn opcode(&mut self, name: Token<'s>) -> Parsed<Op> {
        if let Some(&op) = self.ops.get(&(None, name.text)) {
            return Ok(op);
        }
        if name.text == "OpUnknown" {
            return Err(name.error("OpUnknown takes its result as an operand, not before `=`".to_owned()));
        }
        let known = || Op::all().filter(|op| op.form() == Form::Core).flat_map(Op::names);
        let op = Op::from_name(name.text).ok_or_else(|| name.unknown("an opcode", known()))?;
        let (needs, environment) = (op.needs(), self.environment);
        let version = environment.spirv_version();
        let in_core = needs.version.is_some_and(|first| first <= version)
            && needs.last_version.is_none_or(|last| version <= last);
        if !in_core && needs.capabilities().is_empty() && needs.extensions().is_empty() {
            let [_, minor, major, _] = version.to_le_bytes();
            return Err(name.error(format!("{name} is not in SPIR-V {major}.{minor}, the version of {environment}")));
        }
        self.ops.insert((None, name.text), op);
        Ok(op)
    }

    fn named_instruction(&mut self, result: Option<Token<'s>>) -> Parsed {
        let name = self.lexer.bump();
        let op = self.opcode(name)?;
        self.op = op;
        match (result, op.has_result()) {
            (Some(result), false) => return Err(result.error(format!("{name} has no result to call {result}"))),
            (None, true) => return Err(name.error(format!("{name} has a result, so `%name =` must come before it"))),
            _ => {}
        }
        self.words.push(0);
        if op.has_type() {
            self.required(None, Kind::IdResultType)?;
        }
        if let Some(result) = result {
            self.id(result)?;
        }
        self.operands(op.operands())?;
        while self.unchecked && self.lexer.at_operand() {
            self.unchecked_operand()?;
        }
        let length = self.words.len() - self.start;
        if length > usize::from(u16::MAX) {
            return Err(name.error(format!("this {name} takes {length} words, past the limit of {}", u16::MAX)));
        }
        self.words[self.start] = (length as u32) << 16 | op.number();
        match result {
            Some(result) if op.declares_type() => self.declare_type(name, result)?,
            Some(_) if op.has_type() => {
                let known = self.value_types.slot(self.words[self.start + 2]);
                if *known == 0 {
                    *known = self.words[self.start + 1];
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn declare_type(&mut self, name: Token, result: Token) -> Parsed {
        let number = NumberType::declared_by(self.op, &self.words[self.start + 2..]);
        match number {
            None if matches!(self.op, Op::TypeInt | Op::TypeFloat) => {
                return Err(name.error(format!("this {name} has the wrong number of words")));
            }
            Some(NumberType::Float { width, encoding: Some(encoding) }) => {
                let unknown = || name.error(format!("{encoding} is not a value of FPEncoding"));
                let encoding_name = Kind::FPEncoding.enumerant(encoding).ok_or_else(unknown)?.name();
                let expected = Float::encoded(encoding).map_or(width, |(_, float)| float.width());
                if expected != width {
                    return Err(name.error(format!("{encoding_name} is {expected} bits wide, not {width}")));
                }
            }
            _ => {}
        }
        match self.types.insert(self.words[self.start + 1], number) {
            Some(_) => Err(result.error(format!("{result} already names a type"))),
            None => Ok(()),
        }
    }

    /// Reads `OpUnknown(opcode, word count)` and its operands.
    fn unknown_instruction(&mut self) -> Parsed {
        let name = self.lexer.bump();
        let mut half = |before: &str, what: &str, least: u32| -> Parsed<u32> {
            self.punctuation(before)?;
            let token = self.lexer.bump();
            let number = parse_word(token.text).filter(|number| (least..=0xffff).contains(number));
            number.ok_or_else(|| token.error(format!("expected {what} from {least} to 65535, found {token}")))
        };
        let (opcode, count) = (half("(", "an opcode", 0)?, half(",", "a word count", 1)?);
        self.punctuation(")")?;
        self.op = Op::Absent;
        self.words.push(count << 16 | opcode);
        while self.words.len() - self.start < count as usize && self.lexer.at_operand() {
            self.unchecked_operand()?;
        }
        match self.words.len() - self.start {
            found if found == count as usize => Ok(()),
            found => Err(name.error(format!("this OpUnknown states {count} words, but has {found}"))),
        }
    }

    /// Reads words up to the next named instruction. Their own word counts divide them into instructions.
    fn raw_instructions(&mut self) -> Parsed {
        self.op = Op::Absent;
        let mut next = self.start;
        while self.lexer.at_operand() {
            let token = self.lexer.current;
            self.unchecked_operand()?;
            let Some(spans) = &mut self.spans else { continue };
            while let Some(first) = self.words.get(next) {
                spans.push(token.span());
                next += (first >> 16).max(1) as usize;
            }
            if let Some(span) = spans.last_mut() {
                span.end = token.span().end;
            }
        }
        Ok(())
    }
}

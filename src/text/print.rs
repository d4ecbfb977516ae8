//! Writes one instruction as text.

use std::fmt::Write;

use super::names::Names;
use super::number::{NumberType, write_decimal};
use crate::binary::{Instruction, Operand, string_bytes};
use crate::grammar::{Category, Form, Kind, Op};

/// [`instruction_text`] cuts a line at this many bytes.
const LONGEST_LINE: usize = 1000;

/// One instruction on one line, for a message. Control characters are escaped, words that cannot be decoded appear as
/// `!0x...`, and a line of over 1000 bytes is cut short with `...`.
pub fn instruction_text(instruction: Instruction, names: &Names) -> String {
    let mut printer = Printer::new(names, Strings::OneLine, false);
    if let Some(result) = instruction.result() {
        printer.id(result, Color::Result);
        printer.out.push_str(" = ");
    }
    printer.operation(instruction);
    let mut line = printer.out;
    if line.len() > LONGEST_LINE {
        line.truncate(line.floor_char_boundary(LONGEST_LINE));
        line.push_str("...");
    }
    line
}

/// How strings are written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Strings {
    /// So that they assemble to the same words.
    Exact,
    /// With control characters escaped, apart from line feeds and tabs.
    Terminal,
    /// With all control characters escaped.
    OneLine,
}

#[derive(Clone, Copy)]
pub(super) enum Color {
    Result,
    Id,
    Number,
    Text,
    Comment,
}

pub(super) struct Printer<'n> {
    pub out: String,
    pub names: &'n Names,
    pub strings: Strings,
    pub colored: bool,
    /// How many of the bytes written so far set colours, and so take no room.
    pub invisible: usize,
    /// Whether the instruction has had a `!` word, after which an assembler reads no names of enumerants.
    unchecked: bool,
}

impl<'n> Printer<'n> {
    pub fn new(names: &'n Names, strings: Strings, colored: bool) -> Self {
        Self { out: String::with_capacity(128), names, strings, colored, invisible: 0, unchecked: false }
    }

    #[inline(always)]
    pub fn paint<T>(&mut self, color: Color, write: impl FnOnce(&mut String) -> T) -> T {
        const RESET: &str = "\x1b[0m";
        if !self.colored {
            return write(&mut self.out);
        }
        let code = match color {
            Color::Result => "\x1b[34m",
            Color::Id => "\x1b[33m",
            Color::Number => "\x1b[31m",
            Color::Text => "\x1b[32m",
            Color::Comment => "\x1b[1;30m",
        };
        self.out.push_str(code);
        let written = write(&mut self.out);
        self.out.push_str(RESET);
        self.invisible += code.len() + RESET.len();
        written
    }

    #[inline]
    pub fn id(&mut self, id: u32, color: Color) {
        let names = self.names;
        self.paint(color, |out| names.write(id, out));
    }

    /// Writes all that follows the `=`.
    pub fn operation(&mut self, instruction: Instruction) {
        let (op, words) = (instruction.op(), instruction.words());
        if op == Op::Absent {
            return self.unknown(words);
        }
        let form = op.form();
        self.out.push_str(if form == Form::Core { op } else { instruction.core_op() }.name());
        if words.len() < usize::from(op.shape().head) {
            return self.raw(&words[1..]);
        }
        if op.has_type() {
            self.out.push(' ');
            self.id(words[1], Color::Id);
        }
        if let Form::Extended(_) = form {
            self.out.push(' ');
            self.id(words[3], Color::Id);
        }
        if form != Form::Core {
            let name = if form == Form::SpecConstant { &op.name()["Op".len()..] } else { op.name() };
            self.out.push(' ');
            self.paint(Color::Number, |out| out.push_str(name));
        }
        // Most instructions hold ids alone, and need no walk through the grammar.
        let (shape, operands) = (op.shape(), instruction.operand_words());
        if (shape.least..=shape.leading_ids).contains(&(operands.len() as u16)) {
            for &id in operands {
                self.out.push(' ');
                self.id(id, Color::Id);
            }
        } else {
            self.operands(instruction, 0);
        }
    }

    /// Writes an instruction as OpUnknown.
    pub fn unknown(&mut self, words: &[u32]) {
        let _ = write!(self.out, "OpUnknown({}, {})", words[0] & 0xffff, words.len());
        for &word in &words[1..] {
            self.out.push(' ');
            write_decimal(word.into(), &mut self.out);
        }
    }

    /// Writes the operands from the word `first` on, each after a space.
    pub fn operands(&mut self, instruction: Instruction, first: usize) {
        let words = instruction.operand_words();
        let limit = if self.strings == Strings::OneLine { LONGEST_LINE } else { usize::MAX };
        let mut done = first;
        self.unchecked = false;
        instruction.for_each_operand(|operand| {
            if operand.offset < done || self.out.len() > limit {
                return;
            }
            self.raw(&words[done..operand.offset]);
            let before = self.out.len();
            self.out.push(' ');
            if !self.operand(instruction, operand) {
                self.out.truncate(before);
                self.raw(operand.words);
            }
            done = operand.offset + operand.words.len();
        });
        self.raw(&words[done..words.len().min(done.saturating_add(limit))]);
    }

    #[inline]
    fn raw(&mut self, words: &[u32]) {
        for word in words {
            self.unchecked = true;
            self.out.push(' ');
            let _ = self.paint(Color::Number, |out| write!(out, "!{word:#010x}"));
        }
    }

    /// Returns false if the operand has no spelling but its raw words.
    #[inline]
    fn operand(&mut self, instruction: Instruction, Operand { kind, words, .. }: Operand) -> bool {
        match kind.category() {
            Category::Id => self.id(words[0], Color::Id),
            Category::Text => return self.string(words),
            _ if self.unchecked => return false,
            Category::Word | Category::Pair(..) => return self.number(NumberType::of_kind(kind), words),
            Category::Number => return literal_type(instruction).is_some_and(|ty| self.number(ty, words)),
            Category::Value => return self.enumerant(kind, words[0]),
            Category::Mask => return self.mask(kind, words[0]),
        }
        true
    }

    fn number(&mut self, ty: NumberType, words: &[u32]) -> bool {
        let invisible = self.invisible;
        let written = self.paint(Color::Number, |out| ty.write(words, out));
        if !written {
            self.invisible = invisible;
        }
        written
    }

    fn enumerant(&mut self, kind: Kind, value: u32) -> bool {
        kind.enumerant(value).map(|enumerant| self.out.push_str(enumerant.name())).is_some()
    }

    fn mask(&mut self, kind: Kind, mut mask: u32) -> bool {
        while self.enumerant(kind, mask.isolate_lowest_one()) {
            mask &= mask.wrapping_sub(1);
            if mask == 0 {
                return true;
            }
            self.out.push('|');
        }
        false
    }

    fn string(&mut self, words: &[u32]) -> bool {
        let (bytes, strings) = (string_bytes(words), self.strings);
        let padding = &bytemuck::cast_slice::<u32, u8>(words)[bytes.len()..];
        let text = match std::str::from_utf8(bytes) {
            Ok(text) if padding.iter().all(|&byte| byte == 0) => text.into(),
            _ if strings == Strings::OneLine => String::from_utf8_lossy(bytes),
            _ => return false,
        };
        self.out.push('"');
        self.paint(Color::Text, |out| write_escaped(&text, strings, out));
        self.out.push('"');
        true
    }
}

/// The type of a constant's literal, or of a case of OpSwitch.
fn literal_type(instruction: Instruction) -> Option<NumberType> {
    let value = if instruction.op() == Op::Switch { instruction.operand_definition(0)? } else { instruction };
    let ty = value.result_type().filter(|ty| ty.id() < instruction.id())?;
    NumberType::declared_by(ty.op(), ty.operand_words())
}

fn write_escaped(text: &str, strings: Strings, out: &mut String) {
    let mut written = 0;
    if strings == Strings::Exact {
        for (at, _) in text.bytes().enumerate().filter(|(_, byte)| matches!(byte, b'"' | b'\\')) {
            out.push_str(&text[written..at]);
            out.push('\\');
            written = at;
        }
        return out.push_str(&text[written..]);
    }
    for character in text.chars().take(if strings == Strings::OneLine { LONGEST_LINE } else { usize::MAX }) {
        match character {
            '\n' | '\t' if strings == Strings::Terminal => out.push(character),
            // The last two ranges break lines and reverse the direction of text.
            '"' | '\\' | '\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                out.extend(character.escape_default());
            }
            _ => out.push(character),
        }
    }
}

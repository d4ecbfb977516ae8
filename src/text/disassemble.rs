//! Lays out a whole module as text.

use std::fmt::{self, Write};

use hashbrown::HashMap;

use super::names::Names;
use super::print::{Color, Printer, Strings};
use super::{blocks, header};
use crate::binary::{DecodeError, Instruction, Malformed, Module};
use crate::grammar::Op;

/// The column of opcodes.
const INDENT: usize = 15;
/// Comments start no further left than this, and line up with those above them as far right as this.
const COMMENT_COLUMNS: (usize, usize) = (50, 256);
/// Text is handed over once there is this much, which a pipe takes in one piece.
const PART_BYTES: usize = 60_000;

/// The options of `spirule dis`. The default is its default for a file.
#[derive(Clone, Copy, Debug, Default)]
pub struct DisassembleOptions {
    /// Calls ids by their numbers, not by friendly names.
    pub raw_ids: bool,
    /// Starts each instruction in the first column.
    pub no_indent: bool,
    /// Leaves out the comments that stand for the header.
    pub no_header: bool,
    /// Gives each instruction's byte offset in a comment.
    pub offsets: bool,
    /// Adds section headings, and each id's decorations beside its definition.
    pub comments: bool,
    /// Indents blocks by how deeply they are nested.
    pub nested_indent: bool,
    /// Prints blocks in the order of their structured control flow.
    pub reorder_blocks: bool,
    /// Prints what the grammar does not know as OpUnknown, and does not fail.
    pub handle_unknown_opcodes: bool,
    /// Colours the text with ANSI codes.
    pub color: bool,
    /// Escapes control characters in strings, for a terminal. Such a string does not assemble to the same bytes.
    pub escape_controls: bool,
}

/// The text of a module, or the first thing in it that could not be decoded.
pub fn disassemble(module: &Module, options: &DisassembleOptions) -> Result<String, DecodeError> {
    Ok(Disassembly::new(module, options)?.to_string())
}

/// The text of a module. Displaying it writes some lines at a time, so the whole need never be in memory.
pub struct Disassembly<'m> {
    module: &'m Module<'m>,
    options: DisassembleOptions,
    unknown: Vec<usize>,
}

impl<'m> Disassembly<'m> {
    /// Fails with the first thing in the module that could not be decoded.
    pub fn new(module: &'m Module<'m>, options: &DisassembleOptions) -> Result<Self, DecodeError> {
        Ok(Self { module, options: *options, unknown: unknown_instructions(module, options)? })
    }
}

impl fmt::Display for Disassembly<'_> {
    fn fmt(&self, sink: &mut fmt::Formatter) -> fmt::Result {
        let Self { module, options, unknown } = self;
        let names = if options.raw_ids { Names::default() } else { Names::friendly(module) };
        let strings = if options.escape_controls { Strings::Terminal } else { Strings::Exact };
        let mut page = Page {
            printer: Printer::new(&names, strings, options.color),
            options,
            sink,
            indent: if options.no_indent { 0 } else { INDENT },
            unknown,
            headings: Vec::new(),
            decorations: HashMap::new(),
            comment_column: 0,
        };
        if !options.no_header {
            page.printer.out.push_str(&header::comments(module.header()));
        }
        let by_blocks = options.nested_indent || options.reorder_blocks;
        let mut body = Vec::new();
        for instruction in module.instructions() {
            if instruction.op() == Op::FunctionEnd {
                page.body(&std::mem::take(&mut body))?;
            }
            if by_blocks && (instruction.op() == Op::Label || !body.is_empty()) {
                body.push(instruction);
            } else {
                page.line(instruction, 0)?;
            }
        }
        page.body(&body)?;
        page.flush()
    }
}

/// The numbers of the instructions to print as OpUnknown, in order.
fn unknown_instructions(module: &Module, options: &DisassembleOptions) -> Result<Vec<usize>, DecodeError> {
    use Malformed::*;
    // The decoder gives up after many errors, and the text must not silently end there.
    let end = module.instructions().next_back().map(|last| last.offset() + last.words().len());
    let tolerant = options.handle_unknown_opcodes && end == Some(module.words().len());
    let number = |error: &DecodeError| match (&error.cause, error.instruction) {
        (UnknownOpcode(_) | UnknownExtendedInstruction(_) | UnknownEnumerant(..), Some(number)) if tolerant => {
            Ok(number)
        }
        _ => Err(error.clone()),
    };
    module.errors().iter().map(number).collect()
}

struct Page<'a> {
    printer: Printer<'a>,
    options: &'a DisassembleOptions,
    sink: &'a mut dyn Write,
    indent: usize,
    unknown: &'a [usize],
    /// The headings printed so far.
    headings: Vec<&'static str>,
    /// By id, the text of the decorations met so far.
    decorations: HashMap<u32, String>,
    /// Where the comment of the line above starts, or 0.
    comment_column: usize,
}

impl Page<'_> {
    fn flush(&mut self) -> fmt::Result {
        self.sink.write_str(&self.printer.out)?;
        self.printer.out.clear();
        self.printer.invisible = 0;
        Ok(())
    }

    fn body(&mut self, body: &[Instruction]) -> fmt::Result {
        if body.is_empty() {
            return Ok(());
        }
        for block in blocks::arrange(body, self.options.reorder_blocks) {
            for &instruction in &body[block.instructions] {
                let depth = block.depth + usize::from(instruction.op() != Op::Label);
                self.line(instruction, if self.options.nested_indent { depth * 2 } else { 0 })?;
            }
        }
        Ok(())
    }

    #[inline]
    fn spaces(&mut self, mut count: usize) {
        const SPACES: &str = "                                ";
        while count > 0 {
            let some = count.min(SPACES.len());
            self.printer.out.push_str(&SPACES[..some]);
            count -= some;
        }
    }

    fn line(&mut self, instruction: Instruction, nesting: usize) -> fmt::Result {
        if self.printer.out.len() >= PART_BYTES {
            self.flush()?;
        }
        if self.options.comments {
            self.heading(instruction);
        }
        if self.unknown.binary_search(&instruction.id().number()).is_ok() {
            self.spaces(self.indent);
            self.printer.unknown(instruction.words());
            self.printer.out.push_str("  ; ids here are plain numbers, which the bound does not count\n");
            self.comment_column = 0;
            return Ok(());
        }
        if self.options.nested_indent && instruction.op() == Op::Label {
            self.printer.out.push('\n');
        }
        let start = self.printer.out.len() - self.printer.invisible;
        match instruction.result() {
            Some(result) => {
                let width = self.printer.names.spelling(result).map_or(result.ilog10() as usize + 1, str::len);
                self.spaces(self.indent.saturating_sub(width + "% = ".len()));
                self.printer.id(result, Color::Result);
                self.printer.out.push_str(" = ");
            }
            None => self.spaces(self.indent),
        }
        self.spaces(nesting);
        self.printer.operation(instruction);
        if self.options.offsets || self.options.comments {
            self.comment(instruction, self.printer.out.len() - self.printer.invisible - start);
        }
        self.printer.out.write_char('\n')
    }

    fn heading(&mut self, instruction: Instruction) {
        let heading = match instruction.op() {
            Op::Function => "Function ",
            Op::DecorationGroup => return,
            op if op.declares_type() => "Types, variables and constants",
            op if op.class() == "Annotation" => "Annotations",
            op if op.class() == "Debug" => "Debug Information",
            _ => return,
        };
        let function = instruction.result().filter(|_| instruction.op() == Op::Function);
        if function.is_none() {
            if self.headings.contains(&heading) {
                return;
            }
            self.headings.push(heading);
        }
        let gap = if function.is_some() && self.options.nested_indent { "\n\n" } else { "\n" };
        let name = function.map(|function| self.printer.names.get(function)).unwrap_or_default();
        let _ = writeln!(self.printer.out, "{gap}{:1$}; {heading}{name}", "", self.indent);
    }

    /// Ends a line that is `width` wide with its comment, if it has one.
    fn comment(&mut self, instruction: Instruction, width: usize) {
        let note = if self.options.comments { self.note(instruction) } else { None };
        if note.is_none() && !self.options.offsets {
            self.comment_column = 0;
            return;
        }
        let column = (width + 2).max(self.comment_column).max(COMMENT_COLUMNS.0).next_multiple_of(4);
        self.comment_column = column.min(COMMENT_COLUMNS.1);
        self.spaces(column - width);
        self.printer.out.push_str("; ");
        if self.options.offsets {
            let _ = self.printer.paint(Color::Comment, |out| write!(out, "{:#010x}", instruction.offset() * 4));
            self.printer.out.push_str(if note.is_some() { ", " } else { "" });
        }
        self.printer.out.push_str(&note.unwrap_or_default());
    }

    /// What `--comment` says beside an instruction.
    fn note(&mut self, instruction: Instruction) -> Option<String> {
        match (instruction.op(), instruction.operand_words()) {
            (Op::Name, [target, ..]) => Some(format!("id %{target}")),
            (Op::Decorate, [target, ..]) => {
                // A line break in a string would end the comment.
                let mut printer = Printer::new(self.printer.names, Strings::OneLine, false);
                printer.operands(instruction, 1);
                let text = self.decorations.entry(*target).or_default();
                text.push_str(if text.is_empty() { "" } else { ", " });
                text.push_str(printer.out.trim_start());
                None
            }
            _ => self.decorations.remove(&instruction.result()?),
        }
    }
}

//! Where in the shader's own source an instruction came from.

use std::borrow::Cow;
use std::sync::OnceLock;

use hashbrown::HashMap;

use super::integer_constant;
use crate::binary::{Id, Instruction, Module, string_bytes};
use crate::grammar::{ExtendedSet, Form, Op};

/// A place in the shader's source. The strings are the module's own, so escape them before display.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLocation<'a> {
    /// The file's name.
    pub file: Cow<'a, str>,
    /// The line, from 1.
    pub line: u32,
    /// The column, or 0 if the compiler gave none.
    pub column: u32,
    /// The line without its ending, if the module embeds the source.
    pub text: Option<&'a str>,
}

/// The embedded lines of each file, by name and line number.
type Texts = HashMap<String, HashMap<u32, String>>;

/// The source location of every instruction, from OpLine and from NonSemantic.Shader.DebugInfo's DebugLine.
pub struct SourceLines {
    /// From each of these instructions on, the given OpLine or DebugLine applies, or none.
    changes: Vec<(Id, Id)>,
    texts: OnceLock<Texts>,
}

impl SourceLines {
    /// Finds the reach of each line instruction, in one pass.
    pub fn new(module: &Module) -> Self {
        let mut changes = vec![(Id::ABSENT, Id::ABSENT)];
        let (mut core, mut debug) = (Id::ABSENT, Id::ABSENT);
        let mut firsts = module.index.firsts.all().iter().map(|&first| module.view(Id(first)));
        let first_line = firsts.find(|&first| first.op() == Op::Line || shader_debug_name(first) == "DebugLine");
        for instruction in first_line.iter().flat_map(|first| module.instructions().skip(first.id().number())) {
            match (instruction.op(), shader_debug_name(instruction)) {
                (Op::Line, _) => core = instruction.id(),
                (Op::NoLine, _) => core = Id::ABSENT,
                (_, "DebugLine") => debug = instruction.id(),
                (_, "DebugNoLine") => debug = Id::ABSENT,
                _ => {}
            }
            let current = if debug.is_present() { debug } else { core };
            if changes.last().is_some_and(|&(_, last)| last != current) {
                changes.push((instruction.id(), current));
            }
            if ends_block(instruction.op()) {
                (core, debug) = (Id::ABSENT, Id::ABSENT);
            }
        }
        Self { changes, texts: OnceLock::new() }
    }

    /// Where this instruction came from, if the module says.
    pub fn locate<'a>(&'a self, module: &'a Module, instruction: Id) -> Option<SourceLocation<'a>> {
        let after = self.changes.partition_point(|&(start, _)| start <= instruction);
        let marker = module.instruction(self.changes[after - 1].1)?;
        let (name, line, column) = if marker.op() == Op::Line {
            let &[_, line, column] = marker.operand_words() else { return None };
            (marker.operand_definition(0)?, line, column)
        } else {
            let number = |index| u32::try_from(integer_constant(marker.operand_definition(index)?)?).ok();
            (marker.operand_definition(0)?.operand_definition(0)?, number(1)?, number(3).unwrap_or(0))
        };
        let file = String::from_utf8_lossy(string(name)?);
        let lines = self.texts.get_or_init(|| embedded_texts(module)).get(&*file);
        Some(SourceLocation { file, line, column, text: lines.and_then(|lines| lines.get(&line)).map(String::as_str) })
    }
}

/// The name of a NonSemantic.Shader.DebugInfo instruction, and an empty one for any other.
pub(crate) fn shader_debug_name(instruction: Instruction) -> &'static str {
    if instruction.op().form() == Form::Extended(ExtendedSet::ShaderDebug) { instruction.op().name() } else { "" }
}

fn ends_block(op: Op) -> bool {
    matches!(
        op,
        Op::Branch
            | Op::BranchConditional
            | Op::Switch
            | Op::Return
            | Op::ReturnValue
            | Op::Kill
            | Op::Unreachable
            | Op::TerminateInvocation
            | Op::IgnoreIntersectionKHR
            | Op::TerminateRayKHR
            | Op::EmitMeshTasksEXT
            | Op::AbortKHR
            | Op::FunctionEnd
    )
}

fn string(instruction: Instruction<'_>) -> Option<&[u8]> {
    (instruction.op() == Op::String).then(|| string_bytes(instruction.operand_words()))
}

fn embedded_texts(module: &Module) -> Texts {
    // Pieces are joined as bytes, because a compiler may cut the text inside a character.
    let mut sources: Vec<(&[u8], Vec<u8>)> = Vec::new();
    // Many instructions can name one long string. No real module embeds more text than it holds.
    let mut budget = size_of_val(module.words()) * 2;
    for instruction in module.instructions() {
        let named = |index| instruction.operand_definition(index).and_then(string).unwrap_or_default();
        let inline = |from| string_bytes(instruction.operand_words().get(from..).unwrap_or_default());
        let (new_file, piece) = match (instruction.op(), shader_debug_name(instruction)) {
            (Op::Source, _) => (Some(named(2)), inline(3)),
            (Op::SourceContinued, _) => (None, inline(0)),
            (_, "DebugSource") => (Some(named(0)), named(1)),
            (_, "DebugSourceContinued") => (None, named(0)),
            _ => continue,
        };
        let Some(left) = budget.checked_sub(piece.len() + new_file.map_or(0, <[u8]>::len)) else { break };
        budget = left;
        sources.extend(new_file.map(|name| (name, Vec::new())));
        if let Some((_, text)) = sources.last_mut() {
            text.extend_from_slice(piece);
        }
    }
    let mut texts = Texts::new();
    for (name, text) in sources {
        number_lines(&mut texts, &String::from_utf8_lossy(name), &encoding_rs::UTF_8.decode(&text).0);
    }
    texts
}

/// Line numbers follow `#line`, with which compilers also step over a preamble of their own.
fn number_lines(texts: &mut Texts, name: &str, text: &str) {
    let mut file = texts.entry_ref(name).or_default();
    let mut number = 1u32;
    for line in text.lines() {
        if let Some((next, other_file)) = line_directive(line) {
            number = next;
            if let Some(name) = other_file {
                file = texts.entry_ref(name).or_default();
            }
        } else {
            file.insert(number, line.to_owned());
            number = number.saturating_add(1);
        }
    }
}

fn line_directive(line: &str) -> Option<(u32, Option<&str>)> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("line")?;
    Some((rest.split_whitespace().next()?.parse().ok()?, rest.split('"').nth(1)))
}

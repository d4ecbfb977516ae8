//! How messages print values.

use std::cell::OnceCell;

use spirule_compiler::ir::{ABSENT, Catalog, Style, Ty};

use super::value::Value;
use crate::binary::{Id, Module};
use crate::facts::{Facts, Handle, List, Reads, enumerant_of};
use crate::grammar::{Category, Form, Kind, Op};
use crate::text::{Assembly, Names};

/// A message prints at most this many elements of a list, and this many characters of a module's string.
const MAX_ELEMENTS: usize = 24;
const MAX_QUOTED: usize = 200;

/// Types are spelt out to this depth, and named below it.
const TYPE_DEPTH: usize = 3;

/// Writes control characters, and those that reorder text, as escapes.
pub fn escaped(text: &str) -> String {
    if text.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~')) {
        return text.to_owned();
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            true => shown.extend(character.escape_default()),
            false => shown.push(character),
        }
    }
    shown
}

pub(crate) struct Wording<'m> {
    module: &'m Module<'m>,
    /// Where ids go by the user's own names.
    assembly: Option<&'m Assembly>,
    names: OnceCell<Names>,
}

impl<'m> Wording<'m> {
    pub fn new(module: &'m Module<'m>, assembly: Option<&'m Assembly>) -> Self {
        Self { module, assembly, names: OnceCell::new() }
    }

    /// Leaves ids as numbers, for callers that read no message.
    pub fn without_names(module: &'m Module<'m>) -> Self {
        Self { module, assembly: None, names: Names::default().into() }
    }

    pub fn names(&self) -> &Names {
        self.names.get_or_init(|| {
            self.assembly.map_or_else(|| Names::friendly(self.module), |assembly| assembly.names().collect())
        })
    }

    /// Prints a value, and adds the instructions that it names to `named`.
    pub(super) fn value(
        &self,
        f: &Facts,
        catalog: &Catalog,
        value: Value,
        ty: &Ty,
        style: Style,
        named: &mut Vec<Id>,
    ) -> String {
        let raw: i64 = value.get();
        match ty {
            Ty::Text => {
                let text = String::from_utf8_lossy(value.get::<List>().bytes());
                if style == Style::Prose {
                    escaped(&text)
                } else {
                    format!("{:?}", text.chars().take(MAX_QUOTED).collect::<String>())
                }
            }
            Ty::List(element) => {
                let list: List = value.get();
                let shown = list.raw().filter(|&raw| raw != element.repr().absent()).take(MAX_ELEMENTS);
                let parts =
                    shown.map(|raw| self.value(f, catalog, Value::Scalar(raw), element, style, named)).collect();
                joined(parts, list.len().saturating_sub(MAX_ELEMENTS), style)
            }
            Ty::Index(_) => "an index".to_owned(),
            Ty::Bool => (raw != 0).to_string(),
            _ if raw == ty.repr().absent() || raw == ABSENT => "none".to_owned(),
            Ty::Int if style == Style::Hex => format!("{raw:#x}"),
            Ty::Int | Ty::Generic => raw.to_string(),
            Ty::Version => format!("{}.{}", raw >> 16, raw >> 8 & 0xff),
            Ty::Vuid => catalog.vuid(raw as u32).unwrap_or_default().to_owned(),
            Ty::Opcode if (0..Op::COUNT as i64).contains(&raw) => operation(Op(raw as u16)),
            Ty::Opcode => raw.to_string(),
            Ty::Enum(kind) => match kind.checked_sub(catalog.first_enum) {
                Some(own) => {
                    catalog.enums[usize::from(own)].1.get(raw as usize).cloned().unwrap_or_else(|| raw.to_string())
                }
                None => enumerant(Kind(*kind), raw as u32),
            },
            Ty::Id | Ty::Type => {
                named.push(value.get());
                self.instruction(f, value.get(), if style == Style::Name { 0 } else { TYPE_DEPTH })
            }
            Ty::Row(table) => catalog.tables[usize::from(*table)].rows[raw as usize - 1].0.clone(),
            Ty::Record(record) => format!("{} #{raw}", catalog.records[usize::from(*record)].0),
            Ty::Opaque(opaque) => match (catalog.opaques[usize::from(*opaque)].as_str(), value.get::<Handle>()) {
                ("Applied", applied) => {
                    named.push(f.decoration_applier(applied));
                    enumerant(Kind::Decoration, f.decoration_kind(applied) as u32)
                }
                ("Enumerant", handle) => {
                    enumerant_of(handle).map(|e| format!("{} {}", e.kind().name(), e.name())).unwrap_or_default()
                }
                (name, _) => format!("{name} #{raw}"),
            },
        }
    }

    /// A numeric type by its shape, since its name often says nothing; anything else by its name.
    fn instruction(&self, f: &Facts, id: Id, depth: usize) -> String {
        let (record, result) = (f.record(id), f.module.result(id));
        let name = || ["%", &escaped(&self.names().get(result))].concat();
        let inner = |at: i64| self.instruction(f, f.id_at(id, at), depth - 1);
        match (record.op, f.words(id).words()) {
            (Op::EntryPoint, _) => format!("entry point {:?}", String::from_utf8_lossy(f.text_at(id, 2).bytes())),
            (op, _) if result == 0 && op != Op::Undefined => operation(op),
            _ if depth == 0 => name(),
            (Op::TypeVoid, _) => "void".to_owned(),
            (Op::TypeBool, _) => "bool".to_owned(),
            (Op::TypeInt, [width, signed]) => format!("{}{width}", if *signed == 0 { 'u' } else { 'i' }),
            (Op::TypeFloat, [width]) => format!("f{width}"),
            (Op::TypeFloat, [_, encoding]) => enumerant(Kind::FPEncoding, *encoding),
            (Op::TypeVector, [_, count]) => format!("vec{count}<{}>", inner(0)),
            (Op::TypeMatrix, [_, count]) => format!("mat{count}<{}>", inner(0)),
            (Op::TypePointer, [class, _]) => {
                [&name(), " (ptr<", &enumerant(Kind::StorageClass, *class), ", ", &inner(1), ">)"].concat()
            }
            _ => name(),
        }
    }
}

fn operation(op: Op) -> String {
    match op.form() {
        Form::Placeholder => "nothing".to_owned(),
        Form::SpecConstant => format!("OpSpecConstantOp {}", op.name().trim_start_matches("Op")),
        Form::Core => op.name().to_owned(),
        Form::Extended(_) => format!("{op:?}"),
    }
}

fn enumerant(kind: Kind, value: u32) -> String {
    let name = |value: u32| kind.enumerant(value).map_or_else(|| value.to_string(), |known| known.name().to_owned());
    if kind.category() != Category::Mask || value == 0 {
        return name(value);
    }
    (0..32).map(|bit| 1 << bit).filter(|bit| value & bit != 0).map(name).collect::<Vec<_>>().join("|")
}

fn joined(mut parts: Vec<String>, left_out: usize, style: Style) -> String {
    if left_out > 0 {
        parts.push(format!("{left_out} more"));
    }
    match (style, &parts[..]) {
        (_, []) => "none".to_owned(),
        (Style::Path, _) => parts.join(" -> "),
        (Style::Or, [first @ .., last]) if !first.is_empty() => format!("{} or {last}", first.join(", ")),
        (Style::And, [first @ .., last]) if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => parts.join(", "),
    }
}

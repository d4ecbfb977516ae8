//! Emits the grammar as static tables, for src/grammar.rs.
//!
//! Rows hold spans into shared pools and no pointers, so a process starts without relocating them.

use std::fmt::Write;

use codegen::Scope;

use crate::grammar::{Category, Form, Grammar, Needs, Op, Operand, Quantifier};

#[derive(Default)]
struct Pools {
    text: String,
    words: Vec<String>,
    operands: Vec<String>,
}

fn span(start: usize, end: usize) -> String {
    format!("Span({start}, {end})")
}

pub(super) fn array(scope: &mut Scope, name: &str, element: &str, rows: &[String]) {
    scope.raw(format!("static {name}: [{element}; {}] = [\n{}];", rows.len(), rows.join(",\n")));
}

impl Pools {
    fn text(&mut self, text: &str) -> String {
        self.text.push_str(text);
        span(self.text.len() - text.len(), self.text.len())
    }

    fn values(&mut self, grammar: &Grammar, kind: &str, names: &[String]) -> String {
        let start = self.words.len();
        let kind = grammar.kind_named(kind).map(|kind| &grammar.kinds[kind]);
        self.words.extend(names.iter().filter_map(|name| Some(kind?.enumerant(name)?.value.to_string())));
        span(start, self.words.len())
    }

    fn needs(&mut self, grammar: &Grammar, needs: &Needs) -> String {
        format!(
            "Needs {{ capabilities: {}, extensions: {}, version: {:?}, last_version: {:?} }}",
            self.values(grammar, "Capability", &needs.capabilities),
            self.values(grammar, "Extension", &needs.extensions),
            needs.version,
            needs.last_version,
        )
    }

    fn operands(&mut self, operands: &[Operand]) -> String {
        let start = self.operands.len();
        for Operand { names, kind, quantifier } in operands {
            let name = self.text(&names.join(", "));
            self.operands.push(format!(
                "OperandSpec {{ name: {name}, kind: Kind({kind}), quantifier: Quantifier::{quantifier:?} }}"
            ));
        }
        span(start, self.operands.len())
    }
}

pub fn tables(grammar: &Grammar) -> String {
    let mut scope = Scope::new();
    let mut pools = Pools::default();
    ops(&mut scope, &mut pools, grammar);
    kinds(&mut scope, &mut pools, grammar);
    let sets: Vec<String> = (grammar.sets.iter())
        .map(|set| {
            let (name, import) = (pools.text(&set.name), pools.text(&set.import));
            format!("SetRow {{ name: {name}, import: {import}, guessed: {} }}", set.guessed)
        })
        .collect();
    array(&mut scope, "SETS", "SetRow", &sets);
    scope.raw(constants("ExtendedSet", grammar.sets.iter().map(|set| set.name.as_str()).enumerate()));
    array(&mut scope, "WORDS", "u32", &pools.words);
    array(&mut scope, "OPERANDS", "OperandSpec", &pools.operands);
    scope.raw(format!("static TEXT: &str = {:?};", pools.text));
    scope.raw(format!(
        "/// The newest SPIR-V version, as a header spells it.\npub const VERSION: u32 = {:#x};",
        grammar.version
    ));
    let capabilities = grammar.kind_named("Capability").map_or(&[][..], |kind| &grammar.kinds[kind].enumerants);
    let largest = capabilities.last().map_or(0, |capability| capability.value);
    scope.raw(format!("pub(crate) const LARGEST_CAPABILITY: u32 = {largest};"));
    scope.to_string()
}

/// Enumerants such as `2D` start with a digit.
fn identifier(name: &str) -> String {
    if name.starts_with(|c: char| c.is_ascii_digit()) { format!("_{name}") } else { name.to_owned() }
}

fn constants<'a>(ty: &str, names: impl Iterator<Item = (usize, &'a str)>) -> String {
    let lines: String =
        names.map(|(index, name)| format!("pub const {}: Self = Self({index});\n", identifier(name))).collect();
    format!("#[allow(non_upper_case_globals, missing_docs)]\nimpl {ty} {{\n{lines}}}")
}

fn ops(scope: &mut Scope, pools: &mut Pools, grammar: &Grammar) {
    let mut rows = Vec::new();
    let mut by_number = Vec::new();
    let mut by_name = Vec::new();
    let mut families = vec![(0, 0); grammar.sets.len() + 1];
    for (index, op) in grammar.ops.iter().enumerate() {
        let (form, family) = match op.form {
            Form::Extended(set) => (format!("Extended(ExtendedSet({set}))"), Some(set + 1)),
            Form::SpecConstant => ("SpecConstant".to_owned(), Some(0)),
            form => (format!("{form:?}"), None),
        };
        if let Some(family) = family {
            let first = if families[family].1 == 0 { index } else { families[family].0 };
            families[family] = (first, index + 1);
        }
        if op.form == Form::Core {
            by_number.resize(op.number as usize, 0);
            by_number.push(index);
        }
        if matches!(op.form, Form::Core | Form::Placeholder) {
            by_name.extend(op.names.iter().map(|name| (name.strip_prefix("Op").unwrap_or(name), index)));
        }
        rows.push(format!(
            "OpRow {{ names: {}, class: {}, number: {}, form: Form::{form}, operands: {}, needs: {} }}",
            pools.text(&op.names.join(" ")),
            pools.text(&op.class),
            op.number,
            pools.operands(&op.operands),
            pools.needs(grammar, &op.needs),
        ));
    }
    array(scope, "OPS", "OpRow", &rows);
    array(scope, "SHAPES", "Shape", &grammar.ops.iter().map(|op| shape(grammar, op)).collect::<Vec<_>>());
    let by_number: Vec<String> = by_number.iter().map(usize::to_string).collect();
    array(scope, "OPS_BY_NUMBER", "u16", &by_number);
    array(scope, "EMBEDDED", "Span", &families.iter().map(|&(start, end)| span(start, end)).collect::<Vec<_>>());
    by_name.sort();
    let named: Vec<String> =
        by_name.iter().map(|(name, index)| format!("({}, Op({index}))", pools.text(name))).collect();
    array(scope, "OPS_BY_NAME", "(Span, Op)", &named);
    scope.raw(constants("Op", by_name.iter().map(|&(name, index)| (index, name))));
}

/// Describes the operand counts at which an instruction is plain ids and numbers, and so needs no walk.
fn shape(grammar: &Grammar, op: &Op) -> String {
    const WIDEST: usize = 16;
    let category = |operand: &Operand| grammar.kinds[operand.kind].category;
    let least = op.required_operands();
    let (mut most, mut leading_ids) = (0, 0);
    for operand in op.operands.iter().take(WIDEST) {
        let is_leading_id = category(operand) == Category::Id && leading_ids == most;
        if !is_leading_id && !matches!(category(operand), Category::Word | Category::Number) {
            break;
        }
        let repeats = operand.quantifier == Quantifier::Many || category(operand) == Category::Number;
        most = if repeats { u16::MAX.into() } else { most + 1 };
        leading_ids = if is_leading_id { most } else { leading_ids };
        if repeats {
            break;
        }
    }
    let selectors = match op.form {
        Form::Extended(_) => 2,
        Form::SpecConstant => 1,
        _ => 0,
    };
    let head = 1 + u8::from(op.has_type) + u8::from(op.has_result) + selectors;
    let name = if op.form == Form::Core { op.names[0].as_str() } else { "" };
    let role = match name {
        "OpLabel" => "Label",
        "OpExtInst" | "OpExtInstWithForwardRefsKHR" | "OpSpecConstantOp" => "Embedding",
        "OpFunction" | "OpGraphARM" => "Opening",
        "OpFunctionEnd" | "OpGraphEndARM" => "Closing",
        "OpExtInstImport" => "Import",
        _ if op.declares_type() => "Type",
        _ if op.form == Form::Placeholder => "Unknown",
        _ => "Ordinary",
    };
    let traits = match name {
        "OpTypePointer" | "OpTypeUntypedPointerKHR" => "Traits::NOT_A_VALUE | Traits::POINTER",
        "OpVariable" | "OpUntypedVariableKHR" => "Traits::GLOBAL_VARIABLE",
        "OpLabel" => "Traits::NOT_A_VALUE | Traits::LABEL",
        "OpSampledImage" => "Traits::SAMPLED_IMAGE",
        _ if role == "Opening" => "Traits::FUNCTION",
        _ if !op.has_type => "Traits::NOT_A_VALUE",
        _ => "0",
    };
    let is_id = |kind: usize| grammar.kinds[kind].category == Category::Id;
    let tail = match op.operands.get(most).map(category) {
        None => "None",
        Some(Category::Text) if least == most + 1 && op.operands.len() == least => "String",
        Some(Category::Pair(a, b)) if is_id(a) && is_id(b) && (least, op.operands.len()) == (0, 1) => "IdPairs",
        _ => "Other",
    };
    let Op { has_type, has_result, .. } = op;
    format!(
        "Shape {{ has_type: {has_type}, has_result: {has_result}, role: Role::{role}, head: {head}, least: {least}, \
         most: {most}, tail: Tail::{tail}, leading_ids: {leading_ids}, traits: {traits} }}"
    )
}

fn kinds(scope: &mut Scope, pools: &mut Pools, grammar: &Grammar) {
    let (mut rows, mut enumerants) = (Vec::new(), Vec::new());
    let mut modules = String::new();
    for (index, kind) in grammar.kinds.iter().enumerate() {
        let start = enumerants.len();
        let mut values = String::new();
        for enumerant in &kind.enumerants {
            enumerants.push(format!(
                "EnumerantRow {{ names: {}, kind: Kind({index}), value: {}, parameters: {}, needs: {} }}",
                pools.text(&enumerant.names.join(" ")),
                enumerant.value,
                pools.operands(&enumerant.parameters),
                pools.needs(grammar, &enumerant.needs),
            ));
            for name in &enumerant.names {
                let _ = writeln!(values, "pub const {}: u32 = {};", identifier(name), enumerant.value);
            }
        }
        if !values.is_empty() {
            let _ = writeln!(modules, "pub mod {} {{\n{values}}}", kind.name);
        }
        let category = match kind.category {
            Category::Pair(first, second) => format!("Pair(Kind({first}), Kind({second}))"),
            category => format!("{category:?}"),
        };
        let (name, members) = (pools.text(&kind.name), span(start, enumerants.len()));
        rows.push(format!("KindRow {{ name: {name}, category: Category::{category}, enumerants: {members} }}"));
    }
    array(scope, "KINDS", "KindRow", &rows);
    array(scope, "ENUMERANTS", "EnumerantRow", &enumerants);
    scope.raw(constants("Kind", grammar.kinds.iter().map(|kind| kind.name.as_str()).enumerate()));
    scope.raw(format!(
        "/// The value of each enumerant, as `values::StorageClass::Function`.\n\
         #[allow(non_snake_case, non_upper_case_globals, missing_docs)]\npub mod values {{\n{modules}}}"
    ));
}

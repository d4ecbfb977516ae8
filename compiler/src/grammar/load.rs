//! Builds the grammar model from its files.

use std::collections::BTreeSet;

use super::overlay::{Overlay, SetNames, camel_case, snake_case};
use super::{
    Category, Enumerant, ExtendedSet, Form, Grammar, GrammarFiles, Kind, Needs, Op, Operand, Quantifier, json,
};

const CORE_FILE: &str = "spirv.core.grammar.json";

struct Loader {
    grammar: Grammar,
    overlay: Overlay,
    /// Qualifies the operand kinds of the extended set being read, whose names other sets reuse.
    prefix: String,
}

pub fn grammar(files: &GrammarFiles) -> Result<Grammar, String> {
    let overlay = ron::from_str(&files.overlay).map_err(|error| format!("overlay.ron:{error}"))?;
    let parse = |name: &str, text: &str| serde_json::from_str(text).map_err(|error| format!("{name}: {error}"));
    let (_, core) = files.json.iter().find(|(name, _)| name == CORE_FILE).ok_or(format!("{CORE_FILE} is missing"))?;
    let core: json::File = parse(CORE_FILE, core)?;
    let grammar = Grammar {
        version: core.major_version << 16 | core.minor_version << 8,
        ops: vec![placeholder("Absent"), placeholder("Undefined")],
        kinds: Vec::new(),
        sets: Vec::new(),
    };
    let mut loader = Loader { grammar, overlay, prefix: String::new() };
    loader.add_file(core, Form::Core)?;
    loader.add_spec_constant_operations()?;
    for (name, text) in &files.json {
        if let Some(stem) = name.strip_prefix("extinst.").and_then(|name| name.strip_suffix(".grammar.json")) {
            loader.add_set(stem, || parse(name, text))?;
        }
    }
    loader.add_extension_kind();
    match loader.overlay.stale_rename() {
        Some((owner, old)) => {
            Err(format!("overlay.ron renames the operand `{old}` of {owner}, which the grammar lacks"))
        }
        None => Ok(loader.grammar),
    }
}

fn placeholder(name: &str) -> Op {
    Op {
        names: vec![name.to_owned()],
        number: 0,
        form: Form::Placeholder,
        class: String::new(),
        has_type: false,
        has_result: false,
        operands: Vec::new(),
        needs: Needs::default(),
    }
}

fn version(text: &str) -> Option<u32> {
    let (major, minor) = text.split_once('.')?;
    Some(major.parse::<u32>().ok()? << 16 | minor.parse::<u32>().ok()? << 8)
}

fn needs(capabilities: Vec<String>, extensions: Vec<String>, first: Option<String>, last: Option<String>) -> Needs {
    let (first, last) = (first.as_deref().unwrap_or("1.0"), last.as_deref().unwrap_or_default());
    Needs { capabilities, extensions, version: version(first), last_version: version(last) }
}

impl Loader {
    fn add_set(&mut self, stem: &str, parse: impl Fn() -> Result<json::File, String>) -> Result<(), String> {
        let listed = self.overlay.sets.get(stem).cloned();
        let guessed = listed.is_none();
        let SetNames { name, import } =
            listed.unwrap_or_else(|| SetNames { name: camel_case(stem), import: format!("{stem}*") });
        if import.is_empty() {
            return Ok(());
        }
        self.prefix = name.clone();
        self.grammar.sets.push(ExtendedSet { name, import, guessed });
        self.add_file(parse()?, Form::Extended(self.grammar.sets.len() - 1))
    }

    fn add_file(&mut self, mut file: json::File, form: Form) -> Result<(), String> {
        // Kinds refer to each other in any order, so all are named before any is filled.
        let first = self.grammar.kinds.len();
        for kind in &file.operand_kinds {
            let name = format!("{}{}", self.prefix, kind.kind);
            self.grammar.kinds.push(Kind { name, category: Category::Word, enumerants: Vec::new() });
        }
        for (index, kind) in (first..).zip(&file.operand_kinds) {
            self.grammar.kinds[index].category = self.category(kind)?;
        }
        for (index, kind) in (first..).zip(file.operand_kinds) {
            self.grammar.kinds[index].enumerants = self.enumerants(kind)?;
        }
        file.instructions.sort_by_key(|instruction| instruction.opcode);
        for instruction in file.instructions {
            let op = self.op(instruction, form)?;
            self.grammar.ops.push(op);
        }
        Ok(())
    }

    fn kind(&self, name: &str) -> Result<usize, String> {
        let own = self.grammar.kind_named(&format!("{}{name}", self.prefix));
        own.or_else(|| self.grammar.kind_named(name)).ok_or_else(|| format!("the operand kind {name} is not declared"))
    }

    fn category(&self, kind: &json::OperandKind) -> Result<Category, String> {
        Ok(match (kind.category.as_str(), kind.kind.as_str(), kind.bases.as_slice()) {
            ("Id", ..) => Category::Id,
            ("ValueEnum", ..) => Category::Value,
            ("BitEnum", ..) => Category::Mask,
            ("Literal", "LiteralString", _) => Category::Text,
            ("Literal", "LiteralContextDependentNumber", _) => Category::Number,
            ("Literal", ..) => Category::Word,
            // Only OpSwitch has this pair, and its literals are as wide as the selector.
            ("Composite", "PairLiteralIntegerIdRef", [_, label]) => {
                Category::Pair(self.kind("LiteralContextDependentNumber")?, self.kind(label)?)
            }
            ("Composite", _, [first, second]) => Category::Pair(self.kind(first)?, self.kind(second)?),
            (category, name, _) => return Err(format!("the operand kind {name} has the unknown category {category}")),
        })
    }

    fn enumerants(&self, kind: json::OperandKind) -> Result<Vec<Enumerant>, String> {
        let mut enumerants = Vec::new();
        for each in kind.enumerants {
            let value = each.number().ok_or_else(|| format!("{} has no valid value", each.enumerant))?;
            let names = [vec![each.enumerant], each.aliases].concat();
            let owners: Vec<String> = names.iter().map(|name| format!("{}.{name}", kind.kind)).collect();
            let named_after = (kind.category == "BitEnum").then_some(names[0].as_str());
            let parameters = self.operands(&each.parameters, &owners, named_after)?;
            let needs = needs(each.capabilities, each.extensions, each.version, each.last_version);
            enumerants.push(Enumerant { names, value, parameters, needs });
        }
        enumerants.sort_by_key(|enumerant| enumerant.value);
        Ok(enumerants)
    }

    fn op(&self, instruction: json::Instruction, form: Form) -> Result<Op, String> {
        let json::Instruction { capabilities, extensions, version, last_version, .. } = instruction;
        let names = [vec![instruction.opname], instruction.aliases].concat();
        let has = |kind: &str| form != Form::Core || instruction.operands.iter().any(|operand| operand.kind == kind);
        let own = instruction.operands.iter().skip_while(|operand| operand.kind.starts_with("IdResult"));
        Ok(Op {
            number: instruction.opcode,
            form,
            class: instruction.class,
            has_type: has("IdResultType"),
            has_result: has("IdResult"),
            operands: self.operands(own, &names, None)?,
            needs: needs(capabilities, extensions, version, last_version),
            names,
        })
    }

    fn operands<'a>(
        &self,
        listed: impl IntoIterator<Item = &'a json::Operand>,
        owner: &[String],
        named_after: Option<&str>,
    ) -> Result<Vec<Operand>, String> {
        let mut defaults = Vec::new();
        let mut operands = Vec::new();
        for operand in listed {
            let kind = self.kind(&operand.kind)?;
            let mut default = snake_case(named_after.or(operand.name.as_deref()).unwrap_or(&operand.kind));
            defaults.push(default.clone());
            let repeats = defaults.iter().filter(|earlier| **earlier == default).count();
            if repeats > 1 {
                default += &repeats.to_string();
            }
            let mut names: Vec<String> =
                self.overlay.operand_name(owner, &default).split(", ").map(str::to_owned).collect();
            if matches!(self.grammar.kinds[kind].category, Category::Pair(..)) && names.len() == 1 {
                names.push(format!("{}_second", names[0]));
            }
            let quantifier = match operand.quantifier.as_deref() {
                Some("?") => Quantifier::Optional,
                Some("*") => Quantifier::Many,
                _ => Quantifier::One,
            };
            operands.push(Operand { names, kind, quantifier });
        }
        Ok(operands)
    }

    fn add_spec_constant_operations(&mut self) -> Result<(), String> {
        let mut embedded = Vec::new();
        for name in &self.overlay.spec_constant_operations {
            let core = self.grammar.ops.iter().find(|op| op.names.contains(name));
            let core = core.ok_or_else(|| format!("overlay.ron lists {name}, which the grammar lacks"))?;
            embedded.push(Op { form: Form::SpecConstant, ..core.clone() });
        }
        embedded.sort_by_key(|op| op.number);
        self.grammar.ops.extend(embedded);
        Ok(())
    }

    /// Extensions become one more enum, so that a misspelt one is caught like any other name.
    fn add_extension_kind(&mut self) {
        let Grammar { ops, kinds, .. } = &mut self.grammar;
        let enumerants = kinds.iter().flat_map(|kind| &kind.enumerants);
        let needs = ops.iter().map(|op| &op.needs).chain(enumerants.map(|enumerant| &enumerant.needs));
        let names: BTreeSet<&String> =
            needs.flat_map(|needs| &needs.extensions).chain(&self.overlay.extensions).collect();
        let enumerant = |(value, name): (u32, &String)| Enumerant {
            names: vec![name.clone()],
            value,
            parameters: Vec::new(),
            needs: Needs::default(),
        };
        let enumerants = (0..).zip(names).map(enumerant).collect();
        kinds.push(Kind { name: "Extension".to_owned(), category: Category::Value, enumerants });
    }
}

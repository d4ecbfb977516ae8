//! What another revision of the grammar changes, and which rules that touches.

use std::collections::{BTreeMap, BTreeSet};

use spirule_compiler::check::{self, Compiled};
use spirule_compiler::grammar::{Form, Grammar, Needs, Operand, Quantifier};
use spirule_compiler::ir::Subject;
use spirule_compiler::source::{Mistake, Sources};

use super::GENERAL_RULE_OPS;

/// One opcode or enumerant that differs.
#[derive(Default)]
pub struct Change {
    /// `added`, `removed`, `renamed` or `changed`.
    pub verb: &'static str,
    /// As the old grammar has it, unless it is new.
    pub name: String,
    /// Each way in which it differs.
    pub differences: Vec<String>,
    /// The ids of the rules that run on it.
    pub rules: BTreeSet<String>,
    /// Each `path:line` that names it.
    pub places: BTreeSet<String>,
}

/// The result of a comparison.
pub struct GrammarDiff {
    /// Opcodes, then enumerants.
    pub changes: Vec<Change>,
    /// New instructions that only the rules on instructions in general would check.
    pub without_rules: Vec<String>,
    /// What would stop the rules from loading with the new grammar.
    pub mistakes: Vec<Mistake>,
}

/// An opcode or enumerant, as far as a comparison goes.
struct Entry {
    /// As rules spell them.
    names: Vec<String>,
    operands: String,
    needs: String,
    /// For an opcode, its position in the grammar.
    op: Option<usize>,
}

/// Each entry by its family and number, which a rename leaves alone.
fn entries(grammar: &Grammar) -> BTreeMap<(bool, String, u32), Entry> {
    let operands = |operands: &[Operand]| {
        let shown = |operand: &Operand| {
            let repeats = match operand.quantifier {
                Quantifier::One => "",
                Quantifier::Optional => "?",
                Quantifier::Many => "*",
            };
            format!("{}: {}{repeats}", operand.names.join(", "), grammar.kinds[operand.kind].name)
        };
        operands.iter().map(shown).collect::<Vec<_>>().join("; ")
    };
    let needs = |needs: &Needs| {
        let version = |word: &str, version: Option<u32>| {
            version.map(|version| format!("{word} {}.{}", version >> 16, version >> 8 & 0xff))
        };
        let versions = version("since", needs.version).into_iter().chain(version("until", needs.last_version));
        needs.capabilities.iter().chain(&needs.extensions).cloned().chain(versions).collect::<Vec<_>>().join(", ")
    };
    let mut all = BTreeMap::new();
    for (position, op) in grammar.ops.iter().enumerate() {
        let family = match op.form {
            Form::Core => String::new(),
            Form::Extended(set) => grammar.sets[set].name.clone(),
            Form::Placeholder | Form::SpecConstant => continue,
        };
        let entry = Entry {
            names: grammar.spellings(op),
            operands: operands(&op.operands),
            needs: needs(&op.needs),
            op: Some(position),
        };
        all.insert((false, family, op.number), entry);
    }
    for kind in &grammar.kinds {
        for each in &kind.enumerants {
            // Extensions are numbered by the alphabet, so only their names identify them.
            let key = if kind.name == "Extension" {
                (true, format!("Extension {}", each.names[0]), 0)
            } else {
                (true, kind.name.clone(), each.value)
            };
            let names = each.names.iter().map(|name| format!("{}.{name}", kind.name)).collect();
            all.insert(key, Entry { names, operands: operands(&each.parameters), needs: needs(&each.needs), op: None });
        }
    }
    all
}

fn rules_on(compiled: &Compiled, op: usize) -> impl Iterator<Item = String> {
    let program = &compiled.program;
    let is_about = move |subject: &Subject| match subject {
        Subject::Instructions(set) => {
            let ops = program.op_sets.get(*set);
            ops.contains(op) && ops.iter().count() < GENERAL_RULE_OPS
        }
        _ => false,
    };
    program.rules.iter().filter(move |rule| is_about(&rule.subject)).map(|rule| rule.id.clone())
}

impl GrammarDiff {
    /// Compares `new` with `old`, against which `compiled` was checked from `sources`.
    pub fn new(old: &Grammar, new: &Grammar, sources: &Sources, compiled: &Compiled) -> Self {
        let (before, after) = (entries(old), entries(new));
        let upgraded = check::compile(new, sources);
        let mut diff = Self { changes: Vec::new(), without_rules: Vec::new(), mistakes: Vec::new() };
        for key in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
            let Some(was) = before.get(key) else {
                let Entry { names, op, .. } = &after[key];
                diff.changes.push(Change { verb: "added", name: names[0].clone(), ..Change::default() });
                let is_checked =
                    |op: &usize| upgraded.as_ref().is_ok_and(|upgraded| rules_on(upgraded, *op).next().is_some());
                diff.without_rules.extend(op.filter(|op| !is_checked(op)).map(|_| names[0].clone()));
                continue;
            };
            let mut differences = Vec::new();
            let mut verb = if after.contains_key(key) { "changed" } else { "removed" };
            if let Some(is) = after.get(key) {
                if was.names[0] != is.names[0] {
                    let alias = if is.names.contains(&was.names[0]) { "still works" } else { "is gone" };
                    differences.push(format!("to {}; the old name {alias}", is.names[0]));
                    verb = "renamed";
                }
                let lost = was.names[1..].iter().filter(|name| !is.names.contains(name));
                differences.extend(lost.map(|name| format!("the alias {name} is gone")));
                for (what, was, is) in [("operands", &was.operands, &is.operands), ("needs", &was.needs, &is.needs)] {
                    differences.extend((was != is).then(|| format!("{what} ({was}) became ({is})")));
                }
                if differences.is_empty() {
                    continue;
                }
            }
            let spellings = was.names.iter().filter_map(|name| name.rsplit('.').next());
            diff.changes.push(Change {
                verb,
                name: was.names[0].clone(),
                differences,
                rules: was.op.into_iter().flat_map(|op| rules_on(compiled, op)).collect(),
                places: spellings.flat_map(|name| sources.mentions(name)).map(|span| sources.cite(span)).collect(),
            });
        }
        diff.mistakes = upgraded.err().unwrap_or_default();
        diff
    }
}

//! Emits the checkers: one function for each rule and definition, and the tables that dispatch to them.
//!
//! A checker only says which subjects fail. The interpreter then runs the rule again to word the message.

use std::collections::{BTreeMap, BTreeSet};

use codegen::{Block, Function, Scope};

use super::expression::{Printer, mentions, runs};
use super::rust_type;
use crate::check::Compiled;
use crate::ir::{Clause, Def, Expr, Node, Rule, Span, Subject, Ty};
use crate::source::Sources;

/// Rules go into modules of this many, which rustc compiles in parallel.
const RULES_PER_MODULE: usize = 64;

/// A definition of at most this many nodes may be inlined into its callers.
const INLINE_NODES: usize = 24;

/// A rule on at least this many operations is tried before the table, to keep it out of every arm.
const WIDE_RULE_OPS: usize = 200;

pub fn checkers(compiled: &Compiled, sources: &Sources) -> String {
    let program = &compiled.program;
    let mut printer = Printer::new(compiled);
    let mut scope = Scope::new();
    let cite = |name: &str, span: Span| format!("{name:?}, {:?}", sources.cite(span));
    for (number, rule) in program.rules.iter().enumerate() {
        let module = scope.get_or_new_module(&format!("rules_{}", number / RULES_PER_MODULE)).import("super", "*");
        module.push_fn(checker(&mut printer, number, rule).doc(cite(&rule.id, rule.span)).clone());
    }
    dispatch(&mut scope, &mut printer);
    let mut emitted = BTreeSet::new();
    while let Some(&number) = printer.called.difference(&emitted).next() {
        emitted.insert(number);
        let def = &program.defs[number as usize];
        let module =
            scope.get_or_new_module(&format!("defs_{}", number as usize / RULES_PER_MODULE)).import("super", "*");
        module.push_fn(definition(&mut printer, number, def).doc(cite(&def.name, def.span)).clone());
    }
    for module in emitted.iter().map(|&number| number as usize / RULES_PER_MODULE).collect::<BTreeSet<_>>() {
        scope.import(&format!("defs_{module}"), "*");
    }
    for module in 0..program.rules.len().div_ceil(RULES_PER_MODULE) {
        scope.import(&format!("rules_{module}"), "*");
    }
    scope.raw(format!(
        "pub const RULES: usize = {};\npub const CACHES: u16 = {};",
        program.rules.len(),
        program.caches
    ));
    for set in &printer.bit_tables {
        let bits = &program.op_sets[*set as usize].0;
        scope.raw(format!("static OPS_{set}: [u64; {}] = {bits:?};", bits.len()));
    }
    scope.to_string()
}

fn function(name: &str) -> Function {
    let mut function = Function::new(name);
    function.vis("pub").generic("'f").arg("f", "&'f Facts<'f>").arg("m", "&Memo<'f>");
    function
}

fn batch_function(name: &str) -> Function {
    let mut function = function(name);
    function.arg("batch", "&[u32]").arg("failed", "&mut Failures");
    function
}

fn checker(printer: &mut Printer, number: usize, rule: &Rule) -> Function {
    let (gates, clauses) = rule.clauses.split_at(rule.gates);
    // The last bindings move down to the first check that needs them.
    let (steering, bindings) =
        clauses.split_at(clauses.iter().rposition(|clause| !matches!(clause, Clause::Let(..))).map_or(0, |at| at + 1));
    let mut checks = Vec::new();
    for check in &rule.checks {
        let fail =
            format!("if !{} {{ failed.note({number}, subject); continue 'subjects; }}", printer.print(&check.require));
        let test = printer.nest(&check.clauses, fail);
        checks.push(if check.strict.constant() == Some(1) {
            format!("if f.runs_strict {{ {test} }}")
        } else {
            format!("{{ {test} }}")
        });
    }
    for binding in bindings.iter().rev() {
        let Clause::Let(slot, _) = binding else { continue };
        if let Some(first) = checks.iter_mut().find(|check| mentions(check, *slot)) {
            *first = printer.nest(std::slice::from_ref(binding), std::mem::take(first));
        }
    }
    let subject = if matches!(rule.subject, Subject::Decorations(_)) { "Handle" } else { "Id" };
    let body = printer.nest(steering, checks.join("\n"));
    let mut body =
        printer.nest(gates, format!("'subjects: for &subject in batch {{ let v0 = {subject}(subject);\n{body} }}"));
    if rule.checks.iter().all(|check| check.strict.constant() == Some(1)) {
        body = format!("if f.runs_strict {{ {body} }}");
    }
    let mut function = batch_function(&format!("rule_{number}"));
    function.attr("inline(never)").line(body);
    function
}

fn definition(printer: &mut Printer, number: u32, def: &Def) -> Function {
    let mut function = function(&format!("def_{number}"));
    for (slot, ty) in def.parameters.iter().enumerate() {
        function.arg(&format!("v{slot}"), rust_type(ty.repr()));
    }
    function.ret(rust_type(def.body.ty.repr()));
    let body = printer.print(&def.body);
    let Some(cache) = def.cache else {
        let mut nodes = 0;
        def.body.walk(&mut |_| nodes += 1);
        if nodes <= INLINE_NODES {
            function.attr("inline");
        }
        function.line(body);
        return function;
    };
    let arguments: Vec<String> =
        (0..).zip(&def.parameters).map(|(slot, ty)| printer.raw(&Expr::new(Node::Local(slot), ty.clone()))).collect();
    let place = match def.parameters[..] {
        [] => format!("m.for_module({cache})"),
        [Ty::Type] => format!("m.for_type({cache}, v0)"),
        _ => format!("m.for_arguments({cache}, &[{}])", arguments.join(", ")),
    };
    function.attr("inline").line(format!("m.remember({place}, {}, || {body})", def.on_cycle));
    function
}

fn dispatch(scope: &mut Scope, printer: &mut Printer) {
    let program = &printer.compiled.program;
    let call = |number: usize| format!("rule_{number}(f, m, batch, failed);");
    let mut instructions = batch_function("check_instructions");
    let mut decorations = batch_function("check_decorations");
    let mut module = batch_function("check_module");
    let (mut by_op, mut by_kind) = (BTreeMap::<i64, String>::new(), BTreeMap::<i64, String>::new());
    for (number, rule) in program.rules.iter().enumerate() {
        match &rule.subject {
            Subject::Module => drop(module.line(call(number))),
            Subject::Decorations(kinds) if kinds.is_empty() => drop(decorations.line(call(number))),
            Subject::Decorations(kinds) => {
                kinds.iter().for_each(|&kind| *by_kind.entry(kind.into()).or_default() += &call(number))
            }
            Subject::Instructions(set) => match program.op_sets[*set as usize].iter().collect::<Vec<_>>() {
                ops if ops.len() >= WIDE_RULE_OPS => {
                    instructions.line(format!("if {} {{ {} }}", printer.in_ops("op", *set), call(number)));
                }
                ops => ops.iter().for_each(|&op| *by_op.entry(op as i64).or_default() += &call(number)),
            },
        }
    }
    instructions.arg("op", "u16").push_block(match_table("op", by_op));
    decorations.arg("kind", "u32").push_block(match_table("kind", by_kind));
    scope.push_fn(instructions).push_fn(decorations).push_fn(module);
}

/// One arm for each distinct list of calls.
fn match_table(subject: &str, calls: BTreeMap<i64, String>) -> Block {
    let mut arms: BTreeMap<String, Vec<i64>> = BTreeMap::new();
    calls.into_iter().for_each(|(key, calls)| arms.entry(calls).or_default().push(key));
    let mut block = Block::new(&format!("match {subject}"));
    for (calls, keys) in arms {
        block.line(format!("{} => {{ {calls} }}", runs(&keys).join(" | ")));
    }
    block.line("_ => {}");
    block
}

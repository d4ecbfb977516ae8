//! Emits the checkers: one function for each rule and definition, and the tables that dispatch to them.
//!
//! A checker only says which subjects fail. The interpreter then runs the rule again to word the message.

use std::collections::{BTreeMap, BTreeSet};

use codegen::{Block, Function, Scope};

use super::expression::{Printer, mentions, runs};
use super::rust_type;
use super::specialize::Specializer;
use crate::check::Compiled;
use crate::grammar::{Form, Grammar};
use crate::ir::{Clause, Def, Expr, Node, Rule, Span, Subject, Ty};
use crate::source::Sources;

/// Functions go into modules of this many, which rustc compiles in parallel.
const PER_MODULE: usize = 64;

/// A definition of at most this many nodes may be inlined into its callers.
const INLINE_NODES: usize = 32;

/// A rule on at least this many operations is tried before the table, to keep it out of every arm.
const WIDE_RULE_OPS: usize = 200;

/// Nine in ten instructions of real modules. Each gets one loop with all its rules, simplified for it; the rules' own
/// checkers run only if that finds a failure.
const COMMON_OPS: &str = "OpName OpMemberName OpDecorate OpMemberDecorate OpTypePointer OpConstant OpVariable \
    OpFunctionParameter OpFunctionCall OpLabel OpBranch OpBranchConditional OpSelectionMerge OpPhi OpLoad OpStore \
    OpAccessChain OpInBoundsPtrAccessChain OpCompositeExtract OpCompositeConstruct OpIAdd OpIMul OpFAdd OpFSub OpFMul";

struct Emitter<'c> {
    printer: Printer<'c>,
    specializer: Specializer<'c>,
    scope: Scope,
    modules: BTreeSet<String>,
}

pub fn checkers(grammar: &Grammar, compiled: &Compiled, sources: &Sources) -> String {
    let program = &compiled.program;
    let (printer, specializer) = (Printer::new(compiled), Specializer::new(compiled));
    let mut emitter = Emitter { printer, specializer, scope: Scope::new(), modules: BTreeSet::new() };
    let cite = |name: &str, span: Span| format!("{name:?}, {:?}", sources.cite(span));
    for (number, rule) in program.rules.iter().enumerate() {
        let mut checker = emitter.checker(number, rule);
        checker.doc(cite(&rule.id, rule.span));
        emitter.add(format!("rules_{}", number / PER_MODULE), checker);
    }
    emitter.dispatch(grammar);
    let mut emitted = BTreeSet::new();
    while let Some(&number) = emitter.printer.called.difference(&emitted).next() {
        emitted.insert(number);
        let def = emitter.specializer.def(number);
        let mut definition = definition(&mut emitter.printer, number, def);
        definition.doc(cite(&def.name, def.span));
        emitter.add(format!("defs_{}", number as usize / PER_MODULE), definition);
    }
    let Emitter { mut scope, modules, printer, .. } = emitter;
    modules.iter().for_each(|module| _ = scope.import(module, "*"));
    scope.raw(format!("pub const RULES: usize = {};", program.rules.len()));
    let caches = program.defs.iter().filter(|def| def.cache.is_some()).count();
    scope.raw(format!("pub const CACHES: u16 = {caches};"));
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

impl Emitter<'_> {
    fn add(&mut self, module: String, function: Function) {
        self.scope.get_or_new_module(&module).import("super", "*").push_fn(function);
        self.modules.insert(module);
    }

    /// What must hold of the module for the rule to be worth running.
    fn gate(&mut self, rule: &Rule) -> String {
        let is_strict = rule.checks.iter().all(|check| check.strict.constant() == Some(1));
        let tests =
            rule.clauses[..rule.gates].iter().flat_map(Clause::expressions).map(|test| self.printer.print(test));
        let tests: Vec<String> = is_strict.then(|| "f.runs_strict".to_owned()).into_iter().chain(tests).collect();
        if tests.is_empty() { "true".to_owned() } else { tests.join(" && ") }
    }

    /// Statements that run `on_failure` if the subject in `v0` fails a check.
    fn checks(&mut self, rule: &Rule, on_failure: &str) -> String {
        let (printer, clauses) = (&mut self.printer, &rule.clauses[rule.gates..]);
        let mut checks = Vec::new();
        for check in &rule.checks {
            let fail = format!("if !{} {{ {on_failure} }}", printer.print(&check.require));
            let condition = if check.strict.constant() == Some(1) { "if f.runs_strict " } else { "" };
            checks.push(format!("{condition}{{ {} }}", printer.nest(&check.clauses, fail)));
        }
        // The last bindings move down to the first check that needs them.
        let steering = clauses.iter().rposition(|clause| !matches!(clause, Clause::Let(..))).map_or(0, |at| at + 1);
        for binding in clauses[steering..].iter().rev() {
            let Clause::Let(slot, _) = binding else { continue };
            if let Some(first) = checks.iter_mut().find(|check| mentions(check, *slot)) {
                *first = printer.nest(std::slice::from_ref(binding), std::mem::take(first));
            }
        }
        printer.nest(&clauses[..steering], checks.join("\n"))
    }

    fn checker(&mut self, number: usize, rule: &Rule) -> Function {
        let subject = if matches!(rule.subject, Subject::Decorations(_)) { "Handle" } else { "Id" };
        let checks = self.checks(rule, &format!("failed.note({number}, subject); continue 'subjects;"));
        let mut function = batch_function(&format!("rule_{number}"));
        function
            .attr("inline(never)")
            .line(format!("'subjects: for &subject in batch {{ let v0 = {subject}(subject);\n{checks} }}"));
        function
    }

    /// Says whether a batch of one common operation passes every rule. Rules behind one gate share a loop.
    fn screen(&mut self, op: usize) -> Function {
        let program = &self.printer.compiled.program;
        let applies = |rule: &&Rule| matches!(rule.subject, Subject::Instructions(set) if program.op_sets[set as usize].contains(op));
        let mut loops = BTreeMap::<String, String>::new();
        for rule in program.rules.iter().map(|rule| &**rule).filter(applies) {
            if let Some(rule) = self.specializer.rule(rule, op) {
                let checks = self.checks(&rule, "return false;");
                *loops.entry(self.gate(&rule)).or_default() += &format!("// {}\n{{ {checks} }}\n", rule.id);
            }
        }
        let mut function = function(&format!("screen_{op}"));
        function.arg("batch", "&[u32]").ret("bool").attr("inline(never)");
        for (gate, checks) in loops {
            function.line(format!("if {gate} {{ for &subject in batch {{ let v0 = Id(subject);\n{checks} }} }}"));
        }
        function.line("true");
        function
    }

    fn dispatch(&mut self, grammar: &Grammar) {
        let program = &self.printer.compiled.program;
        let mut screens = BTreeMap::new();
        for (op, row) in grammar.ops.iter().enumerate() {
            if row.form == Form::Core && COMMON_OPS.split_whitespace().any(|name| name == row.names[0]) {
                let mut screen = self.screen(op);
                screen.doc(format!("{:?}", row.names[0]));
                self.add("screens".to_owned(), screen);
                screens.insert(op as i64, format!("if screen_{op}(f, m, batch) {{ return; }}"));
            }
        }
        let mut instructions = batch_function("check_instructions");
        instructions.arg("op", "u16").push_block(match_table("op", screens));
        let mut decorations = batch_function("check_decorations");
        let mut module = batch_function("check_module");
        let (mut by_op, mut by_kind) = (BTreeMap::<i64, String>::new(), BTreeMap::<i64, String>::new());
        for (number, rule) in program.rules.iter().enumerate() {
            let call = format!("if {} {{ rule_{number}(f, m, batch, failed); }}", self.gate(rule));
            match &rule.subject {
                Subject::Module => _ = module.line(call),
                Subject::Decorations(kinds) if kinds.is_empty() => _ = decorations.line(call),
                Subject::Decorations(kinds) => {
                    kinds.iter().for_each(|&kind| *by_kind.entry(kind.into()).or_default() += &call)
                }
                Subject::Instructions(set) => match program.op_sets[*set as usize].iter().collect::<Vec<_>>() {
                    ops if ops.len() >= WIDE_RULE_OPS => {
                        instructions.line(format!("if {} {{ {call} }}", self.printer.in_ops("op", *set)));
                    }
                    ops => ops.iter().for_each(|&op| *by_op.entry(op as i64).or_default() += &call),
                },
            }
        }
        instructions.push_block(match_table("op", by_op));
        decorations.arg("kind", "u32").push_block(match_table("kind", by_kind));
        self.scope.push_fn(instructions).push_fn(decorations).push_fn(module);
    }
}

fn definition(printer: &mut Printer, number: u32, def: &Def) -> Function {
    let mut function = function(&format!("def_{number}"));
    for (slot, ty) in def.parameters.iter().enumerate() {
        function.arg(format!("v{slot}"), rust_type(ty.repr()));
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
    let mut argument = |(slot, ty): (u16, &Ty)| printer.raw(&Expr::new(Node::Local(slot), ty.clone()));
    let arguments: Vec<String> = (0..).zip(&def.parameters).map(&mut argument).collect();
    let place = match def.parameters[..] {
        [] => format!("m.for_module({cache})"),
        [Ty::Type] => format!("m.for_type({cache}, v0)"),
        _ => format!("m.for_arguments({cache}, &[{}])", arguments.join(", ")),
    };
    // The body is a function of its own, so that it is compiled once however often the look-up is inlined.
    let parameters: String =
        (0..).zip(&def.parameters).map(|(slot, ty)| format!("v{slot}: {}, ", rust_type(ty.repr()))).collect();
    let names: String = (0..def.parameters.len()).map(|slot| format!("v{slot}, ")).collect();
    let result = rust_type(def.body.ty.repr());
    function.attr("inline");
    function.line(format!(
        "#[inline(never)] fn fill<'f>(f: &'f Facts<'f>, m: &Memo<'f>, place: &Cell<i64>, {parameters}) {{"
    ));
    function.line(format!("m.fill(place, {}, {}, || -> {result} {{ {body} }}) }}", def.on_cycle, def.recursive));
    function
        .line(format!("let place = {place}; if Memo::lacks(place) {{ fill(f, m, place, {names}); }} m.load(place)"));
    function
}

/// One arm for each distinct list of calls.
fn match_table(subject: &str, calls: BTreeMap<i64, String>) -> Block {
    let mut arms: BTreeMap<String, Vec<i64>> = BTreeMap::new();
    calls.into_iter().for_each(|(key, calls)| arms.entry(calls).or_default().push(key));
    let mut block = Block::new(format!("match {subject}"));
    for (calls, keys) in arms {
        block.line(format!("{} => {{ {calls} }}", runs(&keys).join(" | ")));
    }
    block.line("_ => {}");
    block
}

//! Emits the checkers: one function for each rule and definition, and the tables that dispatch to them.
//!
//! A checker only says which subjects fail. The interpreter then runs the rule again to word the message.

use std::collections::{BTreeMap, BTreeSet};

use codegen::{Block, Function, Scope};

use super::evidence::{Evidence, Feature, Features};
use super::expression::{Printer, mentions, runs};
use super::preconditions::{Answers, Inquiry, Outcome};
use super::specialize::Specializer;
use super::{definition, function};
use crate::check::Compiled;
use crate::grammar::{Form, Grammar};
use crate::ir::{CacheKey, Check, Clause, Expr, Node, Rule, Span, Subject};
use crate::source::Sources;

/// Functions go into modules of this many, which rustc compiles in parallel.
const PER_MODULE: usize = 64;

/// A rule on at least this many operations is tried before the table, to keep it out of every arm.
const WIDE_RULE_OPS: usize = 200;

/// Nearly all instructions of real modules. Each gets one loop with all its rules, simplified for it; the rules' own
/// checkers run only if that finds a failure.
const COMMON_OPS: &str = "OpCapability OpExtInstImport OpMemoryModel OpEntryPoint OpExecutionMode OpSource OpName \
    OpMemberName OpDecorate OpMemberDecorate OpTypeVoid OpTypeBool OpTypeInt OpTypeFloat OpTypeVector OpTypeMatrix \
    OpTypeArray OpTypeRuntimeArray OpTypeStruct OpTypePointer OpTypeFunction OpConstant OpConstantComposite OpVariable \
    OpFunction OpFunctionParameter OpFunctionCall OpFunctionEnd OpLabel OpBranch OpBranchConditional OpSelectionMerge \
    OpLoopMerge OpReturn OpReturnValue OpPhi OpLoad OpStore OpAccessChain OpInBoundsPtrAccessChain OpCompositeExtract \
    OpCompositeConstruct OpVectorShuffle OpBitcast OpUConvert OpIAdd OpISub OpIMul OpFAdd OpFSub OpFMul OpFDiv \
    OpVectorTimesScalar OpBitwiseAnd OpIEqual OpSLessThan OpULessThan OpSelect";

struct Emitter<'c> {
    printer: Printer<'c>,
    specializer: Specializer<'c>,
    features: Features<'c>,
    answers: Answers,
    scope: Scope,
    /// How many functions are usual, and how many rare. The linker keeps the former together.
    counts: [usize; 2],
    modules: BTreeSet<String>,
}

/// A rule as Rust.
struct Printed {
    /// What must hold of the module for it to be worth running.
    gate: String,
    /// Whether the gate looks for something that few modules have.
    is_selective: bool,
    /// Whether its code will seldom run.
    is_rare: bool,
    /// Statements on the subject in `v0`.
    checks: String,
}

pub fn checkers(grammar: &Grammar, compiled: &Compiled, sources: &Sources) -> String {
    let program = &compiled.program;
    let mut emitter = Emitter {
        printer: Printer::new(compiled),
        specializer: Specializer::new(compiled),
        features: Features::new(grammar),
        answers: Answers::new(),
        scope: Scope::new(),
        counts: [0; 2],
        modules: BTreeSet::new(),
    };
    let cite = |name: &str, span: Span| format!("{name:?}, {:?}", sources.cite(span));
    let is_common = |op: &usize| {
        let row = &grammar.ops[*op];
        row.form == Form::Core && COMMON_OPS.split_whitespace().any(|name| name == row.names[0])
    };
    let screened: Vec<usize> = (0..grammar.ops.len()).filter(is_common).collect();
    screened.iter().for_each(|&op| emitter.screen(op, &grammar.ops[op].names[0]));
    let rules = program.rules.iter().enumerate();
    let calls: Vec<String> =
        rules.map(|(number, rule)| emitter.checker(number, rule, &screened, cite(&rule.id, rule.span))).collect();
    emitter.dispatch(&screened, &calls);
    let mut emitted = BTreeSet::new();
    // What usual code calls comes first, so that only what is left is rare.
    while let Some((number, is_rare)) = emitter.printer.next_called(&emitted) {
        emitted.insert(number);
        emitter.definition(number, is_rare, cite);
    }
    let Emitter { mut scope, modules, printer, .. } = emitter;
    modules.iter().for_each(|module| _ = scope.import(module, "*").vis("pub"));
    scope.raw(format!("pub const RULES: usize = {};", program.rules.len()));
    for (name, key) in [("MODULE_CACHES", CacheKey::Module), ("TYPE_CACHES", CacheKey::Type)] {
        let caches = program.defs.iter().filter(|def| def.cache.is_some() && def.cache_key() == key).count();
        scope.raw(format!("pub const {name}: usize = {caches};"));
    }
    scope.raw(printer.op_sets_table(grammar.ops.len()));
    scope.to_string()
}

fn batch_function(name: &str) -> Function {
    let mut function = function(name);
    function.arg("batch", "&[u32]").arg("failed", "&mut Failures");
    function
}

fn screen_function(name: &str, before: &str, checks: &str) -> Function {
    let mut function = function(name);
    function.arg("batch", "&[u32]").ret("bool").attr("inline(never)").line(before);
    function.line(format!("for &subject in batch {{ let v0 = Id(subject);\n{checks} }} true"));
    function
}

/// Whether a check does enough work to be worth a test that may skip it.
fn is_costly(check: &Check) -> bool {
    let mut nodes = 0;
    let mut weigh = |expr: &Expr| nodes += if matches!(expr.node, Node::Call(..) | Node::Loop(..)) { 8 } else { 1 };
    check.clauses.iter().flat_map(Clause::expressions).chain([&check.require]).for_each(|expr| expr.walk(&mut weigh));
    nodes > 8
}

impl Emitter<'_> {
    fn add(&mut self, is_rare: bool, function: Function) {
        let count = &mut self.counts[usize::from(is_rare)];
        let module = format!("{}_{}", if is_rare { "rare" } else { "usual" }, *count / PER_MODULE);
        *count += 1;
        self.scope.get_or_new_module(&module).import("super", "*").push_fn(function);
        self.modules.insert(module);
    }

    fn inquiry(&mut self) -> Inquiry<'_> {
        Inquiry::new(&self.specializer, &self.features, &mut self.answers)
    }

    /// `on_failure` runs when a check fails. The module is `known` to have the subject.
    fn print(&mut self, rule: &Rule, known: Evidence, is_rare: bool, on_failure: &str) -> Printed {
        let (gates, clauses) = rule.clauses.split_at(rule.gates);
        let gated = self.inquiry().of_passing(gates);
        let mut of_failure =
            |check: &Check| self.inquiry().of_failure(rule.clauses.iter().chain(&check.clauses), &check.require);
        let evidence: Vec<Evidence> = rule.checks.iter().map(&mut of_failure).collect();
        let shared = evidence.iter().cloned().fold(Evidence::impossible(), Evidence::or).beyond(&known);
        let required = shared.clone().and(gated.clone());
        let is_rare = is_rare || self.features.is_rarely_met(&required);

        self.printer.is_rare = is_rare;
        let mut tests = self.features.tests(&shared.beyond(&gated));
        if rule.checks.iter().all(|check| check.strict.constant() == Some(1)) {
            tests.push("f.runs_strict".to_owned());
        }
        tests.extend(gates.iter().flat_map(Clause::expressions).map(|test| self.printer.print(test)));
        let gate = if tests.is_empty() { "true".to_owned() } else { tests.join(" && ") };

        // Checks that go through the same list share a loop, since the processor mispredicts the end of each.
        let mut groups: Vec<(Option<&Expr>, String)> = Vec::new();
        let (position, item) = (rule.slots, rule.slots + 1);
        for (check, evidence) in rule.checks.iter().zip(evidence) {
            let evidence = if is_costly(check) { evidence.beyond(&required).beyond(&known) } else { Evidence::NONE };
            let (mut tests, is_rarely_met) = (self.features.tests(&evidence), self.features.is_rarely_met(&evidence));
            tests.extend((check.strict.constant() == Some(1)).then(|| "f.runs_strict".to_owned()));
            self.printer.is_rare = is_rare || is_rarely_met;
            let (list, names, clauses) = match &check.clauses[..] {
                [Clause::For { position: at, item: own, list }, rest @ ..]
                    if evidence.is_none() && matches!(list.node, Node::Fact(..) | Node::Local(_)) =>
                {
                    let at = at.map(|at| format!("let v{at} = v{position};")).unwrap_or_default();
                    (Some(list), format!("{at} let v{own} = v{item};"), rest)
                }
                all => (None, String::new(), all),
            };
            let fail = format!("if !{} {{ {on_failure} }}", self.printer.print(&check.require));
            let condition = if tests.is_empty() { String::new() } else { format!("if {} ", tests.join(" && ")) };
            let hint = if is_rarely_met { "rarely();" } else { "" };
            let code = format!("{condition}{{ {hint} {names} {} }}\n", self.printer.nest(clauses, fail));
            let mut is_same =
                |other: &Expr| list.is_some_and(|own| self.printer.print(own) == self.printer.print(other));
            match groups.iter_mut().find(|(other, _)| other.is_some_and(&mut is_same)) {
                Some((_, shared)) => *shared += &code,
                None => groups.push((list, code)),
            }
        }
        self.printer.is_rare = is_rare;
        let looped = |(list, code): (Option<&Expr>, String)| {
            let clause = list.map(|list| Clause::For { position: Some(position), item, list: list.clone() });
            self.printer.nest(clause.as_slice(), code)
        };
        let mut checks: Vec<String> = groups.into_iter().map(looped).collect();
        // The last bindings move down to the first check that needs them.
        let steering = clauses.iter().rposition(|clause| !matches!(clause, Clause::Let(..))).map_or(0, |at| at + 1);
        for binding in clauses[steering..].iter().rev() {
            let Clause::Let(slot, _) = binding else { continue };
            if let Some(first) = checks.iter_mut().find(|check| mentions(check, *slot)) {
                *first = self.printer.nest(std::slice::from_ref(binding), std::mem::take(first));
            }
        }
        let checks = self.printer.nest(&clauses[..steering], checks.join("\n"));
        let searches = gates.iter().flat_map(Clause::expressions).any(|test| self.specializer.searches(test));
        Printed { gate, is_selective: searches || self.features.is_rarely_met(&required), is_rare, checks }
    }

    /// Adds a rule's own function, and gives the statement that calls it.
    fn checker(&mut self, number: usize, rule: &Rule, screened: &[usize], citation: String) -> String {
        let (subject, is_rare) = match rule.subject {
            Subject::Instructions(set) => {
                let mut ops = self.printer.compiled.program.op_sets[set as usize].iter();
                ("Id", ops.all(|op| screened.contains(&op) || self.features.is_rare(Feature::Op(op))))
            }
            Subject::Decorations(_) => ("Handle", false),
            Subject::Module => ("Id", false),
        };
        let on_failure = format!("failed.note({number}, subject); continue 'subjects;");
        let Printed { gate, is_rare, checks, .. } = self.print(rule, Evidence::NONE, is_rare, &on_failure);
        let mut function = batch_function(&format!("rule_{number}"));
        function.doc(citation).attr("inline(never)");
        function.line(format!("'subjects: for &subject in batch {{ let v0 = {subject}(subject);\n{checks} }}"));
        self.add(is_rare, function);
        format!("if {gate} {{ rule_{number}(f, m, batch, failed); }}")
    }

    /// Adds the function that says whether a batch of one common operation passes every rule. Selective
    /// rules get a loop for each gate, and all others share one.
    fn screen(&mut self, op: usize, name: &str) {
        let program = &self.printer.compiled.program;
        let applies = |rule: &&Rule| matches!(rule.subject, Subject::Instructions(set) if program.op_sets[set as usize].contains(op));
        let mut loops = BTreeMap::<(bool, bool, String), String>::new();
        for rule in program.rules.iter().map(|rule| &**rule).filter(applies) {
            let Some(rule) = self.specializer.rule(rule, op) else { continue };
            let known = Evidence::one_of([Feature::Op(op)], &self.features);
            let Printed { gate, is_selective, is_rare, checks } =
                self.print(&rule, known, false, "rarely(); return false;");
            *loops.entry((is_selective, is_rare, gate)).or_default() += &format!("// {}\n{{ {checks} }}\n", rule.id);
        }
        let (mut before, mut shared) = (String::new(), String::new());
        for (number, ((is_selective, is_rare, gate), checks)) in loops.into_iter().enumerate() {
            if is_selective {
                let part = format!("screen_{op}_{number}");
                let hint = if is_rare { "rarely();" } else { "" };
                before += &format!("if {gate} {{ {hint} if !{part}(f, m, batch) {{ return false; }} }}\n");
                self.add(is_rare, screen_function(&part, "", &checks));
            } else {
                before += &format!("let gate_{number} = {gate};\n");
                shared += &format!("if gate_{number} {{ {checks} }}\n");
            }
        }
        let mut screen = screen_function(&format!("screen_{op}"), &before, &shared);
        screen.doc(format!("{name:?}"));
        self.add(false, screen);
    }

    fn definition(&mut self, number: u32, is_rare: bool, cite: impl Fn(&str, Span) -> String) {
        let def = self.specializer.def(number);
        let is_cached = def.cache.is_some();
        let evidence = if is_cached { self.inquiry().of_cached(number, &Outcome::Something) } else { Evidence::NONE };
        self.printer.is_rare = is_rare || self.features.is_rarely_met(&evidence);
        let def = self.specializer.def(number);
        let mut function = definition::of(&mut self.printer, number, def, &self.features.tests(&evidence));
        function.doc(cite(&def.name, def.span));
        self.add(self.printer.is_rare, function);
    }

    /// `calls` has the statement that runs each rule.
    fn dispatch(&mut self, screened: &[usize], calls: &[String]) {
        let program = &self.printer.compiled.program;
        let mut screens = function("passes_screen");
        screens.arg("batch", "&[u32]").arg("op", "u16").ret("bool").attr("inline");
        let arms = screened.iter().map(|&op| (op as i64, format!("return screen_{op}(f, m, batch);")));
        screens.push_block(match_table("op", arms.collect())).line("false");
        let mut instructions = batch_function("check_instructions");
        let mut decorations = batch_function("check_decorations");
        let mut module = batch_function("check_module");
        let (mut by_op, mut by_kind) = (BTreeMap::<i64, String>::new(), BTreeMap::<i64, String>::new());
        for (rule, call) in program.rules.iter().zip(calls) {
            match &rule.subject {
                Subject::Module => _ = module.line(call),
                Subject::Decorations(kinds) if kinds.is_empty() => _ = decorations.line(call),
                Subject::Decorations(kinds) => {
                    kinds.iter().for_each(|&kind| *by_kind.entry(kind.into()).or_default() += call)
                }
                Subject::Instructions(set) => match program.op_sets[*set as usize].iter().collect::<Vec<_>>() {
                    ops if ops.len() >= WIDE_RULE_OPS => {
                        instructions.line(format!("if {} {{ {call} }}", self.printer.in_ops("op", *set)));
                    }
                    ops => ops.iter().for_each(|&op| *by_op.entry(op as i64).or_default() += call),
                },
            }
        }
        instructions.arg("op", "u16").attr("inline(never)").push_block(match_table("op", by_op));
        decorations.arg("kind", "u32").push_block(match_table("kind", by_kind));
        [screens, instructions, decorations, module].into_iter().for_each(|function| self.add(false, function));
    }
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

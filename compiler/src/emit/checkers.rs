//! Emits the checkers: one function for each rule and definition, and the tables that dispatch to them.
//!
//! A checker only says which subjects fail. The interpreter then runs the rule again to word the message.

use std::collections::{BTreeMap, BTreeSet};

use codegen::{Block, Function, Scope};

use super::evidence::{Evidence, Feature, Features};
use super::expression::{Printer, runs};
use super::preconditions::{Answers, Inquiry, Outcome};
use super::rule::{OnFailure, Printed};
use super::specialize::Specializer;
use super::{definition, function, name};
use crate::check::Compiled;
use crate::grammar::{Form, Grammar, Op};
use crate::ir::{CacheKey, Rule, Span, Subject};
use crate::source::Sources;

/// Functions go into modules of this many, which rustc compiles in parallel.
const PER_MODULE: usize = 64;

/// A rule on at least this many operations is wide. Those share one loop, and stay out of the table's arms.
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

pub(super) struct Emitter<'c> {
    pub printer: Printer<'c>,
    pub specializer: Specializer<'c>,
    pub features: Features<'c>,
    answers: Answers,
    scope: Scope,
    /// How many functions are usual, and how many rare. The linker keeps the former together.
    counts: [usize; 2],
    modules: BTreeSet<String>,
}

pub fn checkers(grammar: &Grammar, compiled: &Compiled, sources: &Sources) -> String {
    let program = &compiled.program;
    let mut emitter = Emitter {
        printer: Printer::new(compiled),
        specializer: Specializer::new(compiled, grammar),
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
    let screens = screened.iter().map(|&op| (op as i64, emitter.screen(op, &grammar.ops[op]))).collect();
    emitter.wide_screen();
    let rules = program.rules.iter().enumerate();
    let calls: Vec<String> =
        rules.map(|(number, rule)| emitter.checker(number, rule, &screened, cite(&rule.id, rule.span))).collect();
    emitter.dispatch(screens, &calls);
    let mut emitted = BTreeSet::new();
    // What usual code calls comes first, so that only what is left is rare.
    while let Some((number, is_rare)) = emitter.printer.next_called(&emitted) {
        emitted.insert(number);
        emitter.definition(number, is_rare, cite);
    }
    let Emitter { mut scope, modules, printer, .. } = emitter;
    modules.iter().for_each(|module| _ = scope.import(module, "*").vis("pub"));
    scope.raw(format!("pub const RULES: usize = {};", program.rules.len()));
    for (name, key) in [("MODULE", CacheKey::Module), ("TYPE", CacheKey::Type), ("ARGUMENT", CacheKey::Arguments)] {
        scope.raw(format!("pub const {name}_CACHES: usize = {};", program.caches[key as usize]));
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
    function.arg("batch", "&[u32]").ret("bool").attr("inline(always)");
    function.line("f.with_fixed_contents(#[inline(always)] move |f| {").line(before);
    function.line(format!("for &subject in batch {{ let v0 = Id(subject);\n{checks} }} true }})"));
    function
}

impl Emitter<'_> {
    fn add(&mut self, is_rare: bool, function: Function) {
        let count = &mut self.counts[usize::from(is_rare)];
        let module = format!("{}_{}", if is_rare { "rare" } else { "usual" }, *count / PER_MODULE);
        *count += 1;
        self.scope.get_or_new_module(&module).import("super", "*").push_fn(function);
        self.modules.insert(module);
    }

    pub fn inquiry(&mut self) -> Inquiry<'_> {
        Inquiry::new(&self.specializer, &self.features, &mut self.answers)
    }

    /// Adds a rule's own function, and gives the statement that calls it.
    fn checker(&mut self, number: usize, rule: &Rule, screened: &[usize], citation: String) -> String {
        let (subject, is_rare) = match rule.subject {
            _ if self.wide_set(rule).is_some() => ("Id", true),
            Subject::Instructions(set) => {
                let ops = self.printer.compiled.program.op_sets.get(set);
                ("Id", ops.iter().all(|op| screened.contains(&op) || self.features.is_rare(Feature::Op(op))))
            }
            Subject::Decorations(_) => ("Handle", false),
            Subject::Module => ("Id", false),
        };
        let Printed { gate, is_rare, checks, .. } = self.print(rule, Evidence::NONE, is_rare, OnFailure::Note(number));
        let name = name("rule", &rule.id, number);
        let mut function = batch_function(&name);
        function.doc(citation).attr("inline(never)");
        function.line(format!("'subjects: for &subject in batch {{ let v0 = {subject}(subject);\n{checks} }}"));
        self.add(is_rare, function);
        format!("if {gate} {{ {name}(f, m, batch, failed); }}")
    }

    /// Adds the function that says whether a batch of one common operation passes every rule, and gives the statement
    /// that returns its answer.
    fn screen(&mut self, op: usize, row: &Op) -> String {
        let (program, label) = (&self.printer.compiled.program, &row.names[0]);
        let applies =
            |rule: &&Rule| matches!(rule.subject, Subject::Instructions(set) if program.op_sets.holds(set, op));
        let mut rules = Vec::new();
        for rule in program.rules.iter().map(|rule| &**rule).filter(applies) {
            let Some(simplified) = self.specializer.rule(rule, op) else { continue };
            let known = Evidence::one_of([Feature::Op(op)], &self.features);
            rules.push((rule, self.print(&simplified, known, false, OnFailure::Reject)));
        }
        // Past this test, the compiler knows that the required operands are there, and reads each of them once.
        let opening = format!("if f.len(f.words(v0)) < {} {{ {} }}\n", row.required_operands(), OnFailure::Reject);
        let name = name("screen", label, op);
        let screen = self.joined(&name, label, opening, rules);
        self.add(false, screen);
        format!("return {name}(f, m, batch);")
    }

    /// Adds the function that says whether a batch of any other operation passes the wide rules.
    fn wide_screen(&mut self) {
        let mut rules = Vec::new();
        for rule in &self.printer.compiled.program.rules {
            let Some(set) = self.wide_set(rule) else { continue };
            let printed = self.print(rule, Evidence::NONE, false, OnFailure::Reject);
            let gate = format!("{} && {}", self.printer.in_ops("op", set), printed.gate);
            rules.push((&**rule, Printed { gate, ..printed }));
        }
        let mut screen = self.joined("screen_wide", "wide", String::new(), rules);
        screen.arg("op", "u16");
        self.add(false, screen);
    }

    /// The operations of a rule, if it is a wide one.
    pub fn wide_set(&self, rule: &Rule) -> Option<u32> {
        let Subject::Instructions(set) = rule.subject else { return None };
        (self.printer.compiled.program.op_sets.get(set).iter().count() >= WIDE_RULE_OPS).then_some(set)
    }

    /// Selective rules get a loop for each gate, and all others share one, which starts with `opening`.
    fn joined(&mut self, whole: &str, label: &str, opening: String, rules: Vec<(&Rule, Printed)>) -> Function {
        let mut loops = BTreeMap::<(bool, bool, String), (&str, String)>::new();
        for (rule, Printed { gate, is_selective, is_rare, checks }) in rules {
            let (_, all) = loops.entry((is_selective, is_rare, gate)).or_insert((&rule.id, String::new()));
            *all += &format!("// {}\n{{ {checks} }}\n", rule.id);
        }
        let (mut before, mut shared) = (String::new(), String::new());
        let mut always = opening;
        for (number, ((is_selective, is_rare, gate), (first_rule, checks))) in loops.into_iter().enumerate() {
            if is_selective {
                let part = name("screen", &format!("{label}_{first_rule}"), number);
                let hint = if is_rare { "cold_path();" } else { "" };
                before += &format!("if {gate} {{ {hint} if !{part}(f, m, batch) {{ return false; }} }}\n");
                self.add(is_rare, screen_function(&part, "", &checks));
            } else if gate == "true" {
                always += &checks;
            } else {
                before += &format!("let gate_{number} = {gate};\n");
                shared += &format!("if gate_{number} {{ {checks} }}\n");
            }
        }
        // What always runs comes first, so that the rest can reuse its look-ups.
        screen_function(whole, &before, &(always + &shared))
    }

    fn definition(&mut self, number: u32, is_rare: bool, cite: impl Fn(&str, Span) -> String) {
        let def = self.specializer.def(number);
        let is_cached = def.cache.is_some();
        let evidence = if is_cached { self.inquiry().of_cached(number, &Outcome::Something) } else { Evidence::NONE };
        self.printer.is_rare = is_rare || self.features.is_rarely_met(&evidence);
        let def = self.specializer.def(number);
        let name = name("def", &def.name, number as usize);
        self.scope.raw(format!("use {name} as def_{number};"));
        let mut function = definition::of(&mut self.printer, &name, def, &self.features.tests(&evidence));
        function.doc(cite(&def.name, def.span));
        self.add(self.printer.is_rare, function);
    }

    /// `screened` has the statement that screens each common operation, and `calls` the one that runs each rule.
    fn dispatch(&mut self, screened: BTreeMap<i64, String>, calls: &[String]) {
        let program = &self.printer.compiled.program;
        let mut screens = function("passes_screen");
        screens.arg("batch", "&[u32]").arg("op", "u16").ret("bool").attr("inline(always)");
        screens.push_block(match_table("op", screened.clone(), "")).line("false");
        let mut instructions = batch_function("check_instructions");
        let mut decorations = batch_function("check_decorations");
        let mut module = batch_function("check_module");
        let (mut by_op, mut by_kind) = (BTreeMap::<i64, String>::new(), BTreeMap::<i64, String>::new());
        let mut wide = String::new();
        for (rule, call) in program.rules.iter().zip(calls) {
            match &rule.subject {
                Subject::Module => _ = module.line(call),
                Subject::Decorations(kinds) if kinds.is_empty() => _ = decorations.line(call),
                Subject::Decorations(kinds) => {
                    kinds.iter().for_each(|&kind| *by_kind.entry(kind.into()).or_default() += call)
                }
                Subject::Instructions(set) if self.wide_set(rule).is_some() => {
                    wide += &format!("if {} {{ {call} }}\n", self.printer.in_ops("op", *set));
                }
                Subject::Instructions(set) => {
                    program.op_sets.get(*set).iter().for_each(|op| *by_op.entry(op as i64).or_default() += call)
                }
            }
        }
        instructions.line(format!("if !screen_wide(f, m, batch, op) {{ cold_path(); {wide} }}"));
        // Most arms are for rare operations, or for those that have failed their screen.
        let is_usual = |op: i64| !screened.contains_key(&op) && !self.features.is_rare(Feature::Op(op as usize));
        let (usual, rare) = by_op.into_iter().partition(|&(op, _)| is_usual(op));
        let mut others = batch_function("check_rare_instructions");
        others.arg("op", "u16").attr("inline(never)").push_block(match_table("op", rare, ""));
        let otherwise = "check_rare_instructions(f, m, batch, failed, op)";
        instructions.arg("op", "u16").attr("inline(never)").push_block(match_table("op", usual, otherwise));
        self.add(true, others);
        decorations.arg("kind", "u32").push_block(match_table("kind", by_kind, ""));
        [screens, instructions, decorations, module].into_iter().for_each(|function| self.add(false, function));
    }
}

/// One arm for each distinct list of calls.
fn match_table(subject: &str, calls: BTreeMap<i64, String>, otherwise: &str) -> Block {
    let mut arms: BTreeMap<String, Vec<i64>> = BTreeMap::new();
    calls.into_iter().for_each(|(key, calls)| arms.entry(calls).or_default().push(key));
    let mut block = Block::new(format!("match {subject}"));
    for (calls, keys) in arms {
        block.line(format!("{} => {{ {calls} }}", runs(&keys).join(" | ")));
    }
    block.line(format!("_ => {{ {otherwise} }}"));
    block
}

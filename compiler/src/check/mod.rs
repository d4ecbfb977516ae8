//! Type-checks rule files against the grammar and lowers them to the IR.

mod calls;
mod declare;
mod defs;
mod expression;
mod finish;
mod limits;
mod loops;
mod message;
mod names;
mod operands;
mod operators;
mod pattern;
mod rules;
mod scope;
mod sets;
mod signatures;
mod tables;

use foldhash::{HashMap, HashSet};
use std::rc::Rc;

use crate::grammar::Grammar;
use crate::ir::{Catalog, Def, OpSet, Program, Rule, Span, Ty};
use crate::source::{Mistake, Sources};
use crate::syntax::Parser;
use crate::syntax::items::{self, Item};

/// The checked rules, and what tools need to know beyond running them.
pub struct Compiled {
    pub program: Program,
    /// By the number in `Node::Fact`.
    pub facts: Vec<Fact>,
    pub declarations: Vec<Declaration>,
}

/// A function that Rust provides.
pub struct Fact {
    /// The method of `Facts`.
    pub rust: String,
    pub parameters: Vec<Ty>,
    pub result: Ty,
}

/// Anything that a file gives a name to, other than a rule.
pub struct Declaration {
    /// `Def`, `Set`, `Fact` and so on.
    pub form: &'static str,
    pub name: String,
    /// Its `name` field.
    pub span: Span,
    pub doc: String,
    pub used: bool,
}

type Checked<T> = Result<T, Mistake>;

struct Checker<'a> {
    grammar: &'a Grammar,
    sources: &'a Sources,
    parser: Parser<'a>,

    // What has a name.
    types: HashMap<&'a str, Ty>,
    /// Each enum that has a member of this name, with the member's value.
    enumerants: HashMap<&'a str, Vec<(Ty, i64)>>,
    ops: HashMap<String, OpSet>,
    families: sets::Families,
    sets: HashMap<&'a str, sets::Set<'a>>,
    operands: HashMap<String, Vec<operands::Accessor>>,
    functions: HashMap<&'a str, Vec<calls::Function>>,
    patterns: HashMap<(&'a str, usize), Rc<pattern::Pattern<'a>>>,
    tables: Vec<tables::Table<'a>>,
    declarations: Vec<Declaration>,
    used: HashSet<&'a str>,

    // The result so far.
    facts: Vec<Fact>,
    defs: Vec<Def>,
    rules: Vec<Rule>,
    rule_ids: HashMap<&'a str, Span>,
    /// The names in each rule's `after`.
    awaited: Vec<&'a str>,
    op_sets: HashMap<OpSet, u32>,
    /// Patterns and lists that mention no variable become one definition for all their uses.
    shared: HashMap<(&'a str, Ty), pattern::Test>,
    catalog: Catalog,
    mistakes: Vec<Mistake>,

    // The rule or definition being checked.
    scope: scope::Scope<'a>,
    slots: u16,
    expressions: usize,
    expansion_depth: usize,
}

/// Checks every file and reports every mistake. Rules are numbered in the order of the files.
pub fn compile(grammar: &Grammar, sources: &Sources) -> Result<Compiled, Vec<Mistake>> {
    // Enough for all that is within the limits, on any thread. Only the pages in use cost anything.
    const STACK: usize = 128 << 20;
    stacker::grow(STACK, || compile_files(grammar, sources))
}

fn compile_files(grammar: &Grammar, sources: &Sources) -> Result<Compiled, Vec<Mistake>> {
    let (mut items, mut unreadable): (Vec<Item>, _) = (Vec::new(), Vec::new());
    for file in sources.files() {
        match items::read(sources, file) {
            Ok(read) => items.extend(read),
            Err(mistake) => unreadable.push(mistake),
        }
    }
    // Going on would report each use of what those files declare.
    if !unreadable.is_empty() {
        return Err(unreadable);
    }
    let mut checker = Checker::new(grammar, sources);
    let bodies = checker.declare(&items);
    for body in bodies {
        checker.attempt(|checker| checker.define(body));
    }
    for item in &items {
        match item {
            Item::Rule { .. } => checker.attempt(|checker| checker.rule(item)),
            Item::Signatures { .. } => checker.attempt(|checker| checker.signatures(item)),
            _ => {}
        }
    }
    if let Err(mistake) = checker.check_limits() {
        return Err(vec![mistake]);
    }
    checker.finish()
}

impl<'a> Checker<'a> {
    fn new(grammar: &'a Grammar, sources: &'a Sources) -> Self {
        Self {
            grammar,
            sources,
            parser: Parser(sources),
            types: HashMap::default(),
            enumerants: HashMap::default(),
            ops: sets::named_operations(grammar),
            families: sets::Families::of(grammar),
            sets: HashMap::default(),
            operands: operands::accessors(grammar),
            functions: HashMap::default(),
            patterns: HashMap::default(),
            tables: Vec::new(),
            declarations: Vec::new(),
            used: HashSet::default(),
            facts: Vec::new(),
            defs: Vec::new(),
            rules: Vec::new(),
            rule_ids: HashMap::default(),
            awaited: Vec::new(),
            op_sets: HashMap::default(),
            shared: HashMap::default(),
            catalog: Catalog { first_enum: grammar.kinds.len() as u16, ..Catalog::default() },
            mistakes: Vec::new(),
            scope: scope::Scope::default(),
            slots: 0,
            expressions: 0,
            expansion_depth: 0,
        }
    }

    /// Notes a failure and carries on, so that one run reports every mistake.
    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Checked<()>) {
        self.expressions = 0;
        if let Err(mistake) = work(self) {
            self.mistakes.push(mistake);
        }
    }

    fn mistake(&self, at: &str, message: impl Into<String>) -> Mistake {
        Mistake::new(self.sources.span(at), message)
    }
}

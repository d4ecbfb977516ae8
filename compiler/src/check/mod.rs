//! Type-checks rule files against the grammar and lowers them to the IR.

mod calls;
mod declare;
mod defs;
mod directory;
mod expression;
mod finish;
mod limits;
mod loops;
mod message;
mod names;
mod namespace;
mod operands;
mod operators;
mod pattern;
mod rules;
mod scope;
mod sets;
mod signatures;
mod tables;

use std::borrow::Cow;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use crate::grammar::Grammar;
use crate::ir::{Catalog, Def, OpSet, OpSets, Program, Rule, Span, Ty};
use crate::source::{Layer, Mistake, Sources};
use crate::syntax::Parser;
use crate::syntax::items::{self, Item};
pub use directory::Directory;
use namespace::Namespace;

/// The checked rules, and what tools need to know beyond running them.
pub struct Compiled {
    pub program: Program,
    /// By the number in `Node::Fact`.
    pub facts: Vec<Fact>,
    pub declarations: Vec<Declaration>,
    /// A warning for each declaration that hides one of a lower layer.
    pub hiding: Vec<Mistake>,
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
    types: Namespace<'a, Ty>,
    /// Each enum that has a member of this name, with the member's value.
    enumerants: Namespace<'a, (Ty, i64)>,
    ops: HashMap<String, Vec<usize>>,
    families: sets::Families,
    sets: Namespace<'a, sets::Set<'a>>,
    operands: HashMap<Cow<'a, str>, Vec<operands::Accessor>>,
    functions: Namespace<'a, calls::Function>,
    patterns: Namespace<'a, Rc<pattern::Pattern<'a>>>,
    tables: HashMap<usize, tables::Table<'a>>,
    declarations: Vec<Declaration>,
    hiding: Vec<Mistake>,
    used: HashSet<&'a str>,

    /// What the result is added to. Its definitions, sets of operations and caches are numbered first.
    earlier: Program,

    // The result so far.
    facts: Vec<Fact>,
    defs: Vec<Def>,
    rules: Vec<Rule>,
    rule_ids: HashMap<&'a str, Span>,
    /// The names in each rule's `after`.
    awaited: Vec<&'a str>,
    op_sets: HashMap<OpSet, u32>,
    /// Patterns and lists that mention no variable become one definition for all their uses.
    shared: HashMap<(Layer, &'a str, Ty), pattern::Test>,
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
    let nothing = Program {
        rules: Vec::new(),
        ids: Vec::new().into(),
        defs: Vec::new(),
        caches: [0; 3],
        op_sets: OpSets::new(grammar.ops.len(), []),
        catalog: Catalog { first_enum: grammar.kinds.len() as u16, ..Catalog::default() }.into(),
    };
    with_stack(|| compile_items(grammar, sources, &read_files(sources, sources.files())?, nothing))
}

/// Adds the rules of the top layer to the `program` of those below, which is far quicker than [`compile`]. It checks
/// a copy of each declaration that they use, and knows no others, so [`compile`] is the one to say what is wrong.
pub fn extend(grammar: &Grammar, sources: &Sources, program: Program, directory: &Directory) -> Option<Program> {
    let layer = |own| read_files(sources, sources.files().filter(move |file| sources.layer(file) == own)).ok();
    with_stack(|| {
        let mut items = layer(Layer::Facts)?;
        for text in directory.needed(sources) {
            items.push(items::read(sources, text).ok()?);
        }
        items.extend(layer(Layer::Additions)?);
        Some(compile_items(grammar, sources, &items, program).ok()?.program)
    })
}

fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    // Enough for all that is within the limits, on any thread. Only the pages in use cost anything.
    const STACK: usize = 128 << 20;
    stacker::grow(STACK, work)
}

fn read_files<'a>(sources: &Sources, files: impl Iterator<Item = &'a str>) -> Result<Vec<Item<'a>>, Vec<Mistake>> {
    let (mut items, mut unreadable) = (Vec::new(), Vec::new());
    for file in files {
        match items::read::<Vec<Item>>(sources, file) {
            Ok(read) => items.extend(read),
            Err(mistake) => unreadable.push(mistake),
        }
    }
    // Going on would report each use of what those files declare.
    if unreadable.is_empty() { Ok(items) } else { Err(unreadable) }
}

fn compile_items(
    grammar: &Grammar,
    sources: &Sources,
    items: &[Item],
    earlier: Program,
) -> Result<Compiled, Vec<Mistake>> {
    let mut checker = Checker::new(grammar, sources, earlier);
    let bodies = checker.declare(items);
    for body in bodies {
        checker.attempt(|checker| checker.define(body));
    }
    for item in items {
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
    fn new(grammar: &'a Grammar, sources: &'a Sources, earlier: Program) -> Self {
        Self {
            grammar,
            sources,
            parser: Parser(sources),
            types: Namespace::new(sources),
            enumerants: Namespace::new(sources),
            ops: sets::named_operations(grammar),
            families: sets::Families::of(grammar),
            sets: Namespace::new(sources),
            operands: operands::accessors(grammar),
            functions: Namespace::new(sources),
            patterns: Namespace::new(sources),
            tables: HashMap::default(),
            declarations: Vec::new(),
            hiding: Vec::new(),
            used: HashSet::default(),
            facts: Vec::new(),
            defs: Vec::new(),
            rules: Vec::new(),
            rule_ids: HashMap::default(),
            awaited: Vec::new(),
            op_sets: HashMap::default(),
            shared: HashMap::default(),
            catalog: Catalog::clone(&earlier.catalog),
            earlier,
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

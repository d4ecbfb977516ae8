//! The typed form of the rules, which the emitter compiles and the interpreter runs.

mod expr;
mod op_set;
mod stored;

use serde::{Deserialize, Serialize};

pub use expr::{ABSENT, Aggregate, Arithmetic, Clause, Comparison, Expr, LEAST, Node, Repr, Slot, Style, Ty};
pub use op_set::{Bits, OpSet, OpSets};
pub use stored::Lazy;

/// A range of the concatenated rule files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span(pub u32, pub u32);

pub struct Program {
    pub rules: Vec<Lazy<Rule>>,
    /// Beside each rule, so that a search for one need not decode them all.
    pub ids: Lazy<Vec<String>>,
    pub defs: Vec<Lazy<Def>>,
    /// How many definitions have a cache with each [`CacheKey`].
    pub caches: [u16; 3],
    pub op_sets: OpSets,
    pub catalog: Lazy<Catalog>,
}

impl Program {
    /// The rules with this id, or whose id starts with these words.
    pub fn group(&self, group: &str) -> impl Iterator<Item = &Rule> {
        self.ids.iter().zip(&self.rules).filter(move |(id, _)| is_in_group(id, group)).map(|(_, rule)| &**rule)
    }
}

/// The names behind the numbers in expressions.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Catalog {
    /// Enums that rule files declare, with their members. [`Ty::Enum`] counts them after the grammar's kinds.
    pub enums: Vec<(String, Vec<String>)>,
    pub first_enum: u16,
    pub opaques: Vec<String>,
    pub records: Vec<(String, Vec<(String, Ty)>)>,
    pub tables: Vec<Table>,
    /// Each VUID's number and full name, sorted.
    pub vuids: Vec<(u32, String)>,
    /// VUIDs that no rule can decide, with the reason.
    pub undecidable: Vec<(u32, String)>,
}

impl Catalog {
    pub fn vuid(&self, number: u32) -> Option<&str> {
        Some(&self.vuids[self.vuids.binary_search_by_key(&number, |(each, _)| *each).ok()?].1)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Table {
    pub name: String,
    /// Each row's key, as written.
    pub rows: Vec<(String, Span)>,
}

/// What a rule runs on. The subject is in slot 0.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Subject {
    Module,
    /// Each instruction in this member of [`Program::op_sets`].
    Instructions(u32),
    /// Each applied decoration of these kinds, or of any kind if none is listed.
    Decorations(Vec<u32>),
}

/// Whether `group` is a rule's id, or its first words.
pub fn is_in_group(id: &str, group: &str) -> bool {
    id.strip_prefix(group).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Rule {
    pub id: String,
    pub doc: String,
    /// The `id` of a rule, or the first cell of a signature's row.
    pub span: Span,
    /// Whether it is one row of `Signatures`, whose other rows share its id.
    pub is_signature: bool,
    pub subject: Subject,
    /// Rules or groups whose error in the same function explains a failure of this one.
    pub after: Vec<String>,
    /// The checks run once for each way through these.
    pub clauses: Vec<Clause>,
    /// How many of the first clauses are conditions on the module alone, and so need no test for each subject.
    pub gates: usize,
    pub checks: Vec<Check>,
    pub slots: Slot,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Check {
    pub span: Span,
    pub spec: String,
    pub clauses: Vec<Clause>,
    pub require: Expr,
    pub message: Expr,
    pub help: Option<Expr>,
    /// A VUID, or a list of them.
    pub vuid: Option<Expr>,
    /// Every VUID that `vuid` can give.
    pub vuids: Vec<u32>,
    /// Whether a failure is one that spirv-val lets through.
    pub strict: Expr,
    pub warning: bool,
    pub at: Option<Expr>,
    pub see: Vec<Expr>,
    /// The instruction that a failure leaves meaningless, so that errors which follow from it are dropped.
    pub poisons: Option<Expr>,
}

/// A function of the rule language. Its arguments are in the first slots.
#[derive(Clone, Serialize, Deserialize)]
pub struct Def {
    pub name: String,
    pub span: Span,
    pub parameters: Vec<Ty>,
    pub body: Expr,
    pub slots: Slot,
    /// The cache that keeps its results for the rest of the module, numbered among those with the same kind of key. A
    /// recursive one always has one.
    pub cache: Option<u16>,
    pub recursive: bool,
    /// The result of a call that is already under way.
    pub on_cycle: i64,
}

/// What a cache tells its results apart by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum CacheKey {
    Module,
    Type,
    Arguments,
}

impl Def {
    pub fn cache_key(&self) -> CacheKey {
        match self.parameters[..] {
            [] => CacheKey::Module,
            [Ty::Type] => CacheKey::Type,
            _ => CacheKey::Arguments,
        }
    }
}

//! Tools for those who write rules.

mod cases;
mod certainty;
mod coverage;
mod grammar_diff;
mod html;
mod lint;
mod reference;

pub use cases::{CaseFile, Expectation, Mismatch, Outcome};
pub use coverage::{Coverage, Gap};
pub use grammar_diff::{Change, GrammarDiff};
pub use html::pages;
pub use lint::lints;
pub use reference::{CheckEntry, Example, Reference, RuleEntry};

/// A rule on this many operations is about instructions in general, and is not listed under each.
const GENERAL_RULE_OPS: usize = 200;

//! Tools for those who write rules.

mod cases;
mod coverage;

pub use cases::{CaseFile, Expectation, Mismatch, Outcome};
pub use coverage::{Coverage, Gap};

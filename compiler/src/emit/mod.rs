//! Generates the Rust that the validator includes.

mod checkers;
mod expression;
mod fact_calls;
mod specialize;
mod tables;

pub use checkers::checkers;
pub use fact_calls::fact_calls;
pub use tables::tables;

use crate::ir::Repr;

fn rust_type(repr: Repr) -> &'static str {
    match repr {
        Repr::Bool => "bool",
        Repr::Int => "i64",
        Repr::Id => "Id",
        Repr::Handle => "Handle",
        Repr::List => "List<'f>",
    }
}

//! Generates the Rust that the validator includes.

mod checkers;
mod definition;
mod evidence;
mod expression;
mod fact_calls;
mod preconditions;
mod rule;
mod specialize;
mod tables;

pub use checkers::checkers;
pub use fact_calls::fact_calls;
pub use tables::tables;

use crate::ir::Repr;

/// A function that takes the facts and the caches.
fn function(name: &str) -> codegen::Function {
    let mut function = codegen::Function::new(name);
    function.vis("pub").generic("'f").arg("f", "&'f Facts<'f>").arg("m", "&Memo<'f>");
    function
}

fn rust_type(repr: Repr) -> &'static str {
    match repr {
        Repr::Bool => "bool",
        Repr::Int => "i64",
        Repr::Id => "Id",
        Repr::Handle => "Handle",
        Repr::List => "List<'f>",
    }
}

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

use crate::check::Compiled;
use crate::ir::{Expr, Node, Repr};

/// A function that takes the facts and the caches.
fn function(name: &str) -> codegen::Function {
    let mut function = codegen::Function::new(name);
    function.vis("pub").generic("'f").arg("f", "&View<'f>").arg("m", "&Memo<'f>");
    function
}

/// The name of a generated function. Its label shows in profiles, and lets the linker find it whatever its number.
fn name(kind: &str, label: &str, number: usize) -> String {
    format!("{kind}_{}_{number}", label.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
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

impl Compiled {
    /// The arguments, if `expr` calls the fact whose method has this name.
    fn arguments_of<'e>(&self, method: &str, expr: &'e Expr) -> Option<&'e [Expr]> {
        let Node::Fact(fact, arguments) = &expr.node else { return None };
        (self.facts[usize::from(*fact)].rust == method).then_some(arguments)
    }
}

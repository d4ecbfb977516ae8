//! Emits the function through which the interpreter calls facts by number.

use codegen::{Block, Scope};

use super::rust_type;
use crate::check::Fact;

pub fn fact_calls(facts: &[Fact]) -> String {
    let mut arms = Block::new("match fact");
    for (number, Fact { rust, parameters, result }) in facts.iter().enumerate() {
        let arguments: Vec<String> = (0..parameters.len()).map(|at| format!("arguments[{at}].get()")).collect();
        arms.line(format!(
            "{number} => Value::of::<{}>(f.{rust}({})),",
            rust_type(result.repr()),
            arguments.join(", ")
        ));
    }
    arms.line("_ => unreachable!(\"rules are checked against this build's facts\"),");
    let mut scope = Scope::new();
    (scope.new_fn("call_fact").generic("'f"))
        .arg("f", "&'f Facts<'f>")
        .arg("fact", "u16")
        .arg("arguments", "&[Value<'f>]")
        .ret("Value<'f>")
        .push_block(arms);
    scope.to_string()
}

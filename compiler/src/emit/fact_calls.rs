//! Emits the function through which the interpreter calls facts by number.

use codegen::{Block, Scope};

use super::rust_type;
use super::tables::array;
use crate::check::Fact;
use crate::ir::Repr;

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
        .arg("arguments", "&[Value<'f>; MAX_FACT_PARAMETERS]")
        .ret("Value<'f>")
        .push_block(arms);
    let most = facts.iter().map(|fact| fact.parameters.len()).max().unwrap_or(0);
    scope.raw(format!("const MAX_FACT_PARAMETERS: usize = {most};"));
    let rows: Vec<String> = facts.iter().map(on_numbers).collect();
    scope.raw("type OnNumbers = fn(&Facts, i64, i64, i64) -> i64;");
    array(&mut scope, "FACTS_ON_NUMBERS", "Option<OnNumbers>", &rows);
    scope.to_string()
}

/// A fact that takes and gives no list can be called with its arguments in registers.
fn on_numbers(Fact { rust, parameters, result }: &Fact) -> String {
    let names = ["_a", "_b", "_c"];
    if parameters.len() > names.len() || parameters.iter().chain([result]).any(|ty| ty.repr() == Repr::List) {
        return "None".to_owned();
    }
    let arguments: Vec<String> =
        names[..parameters.len()].iter().map(|name| format!("Scalar::from_raw({name})")).collect();
    format!("Some(|f, {}| f.{rust}({}).raw())", names.join(", "), arguments.join(", "))
}

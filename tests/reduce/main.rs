//! Reducing modules.
#![cfg(feature = "cli")]

#[cfg(unix)]
mod command;
mod custom_passes;
mod passes;
mod search;

use std::sync::LazyLock;

use spirule::binary::Module;
use spirule::grammar::Op;
use spirule::text::{AssembleOptions, assemble};
use spirule::{Options, Rules, Validator};

const RULES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/reduce/rules");
const SHADER: &str = include_str!("shader.spvasm");

fn words(source: &str) -> Vec<u32> {
    assemble(source, &AssembleOptions::default()).unwrap().words
}

/// The id that a name of the shader has.
fn id(name: &str) -> u32 {
    let assembly = assemble(SHADER, &AssembleOptions::default()).unwrap();
    assembly.names().find(|(_, own)| *own == name).unwrap().0
}

fn validator() -> Validator {
    validator_with(Options::default())
}

fn validator_with(options: Options) -> Validator {
    static LOADED: LazyLock<Rules> = LazyLock::new(|| Rules::load(&[RULES.into()]).unwrap());
    Validator::with_rules(LOADED.clone(), options).unwrap()
}

fn count(words: &[u32], op: Op) -> usize {
    Module::decode(words).every(op).len()
}

fn has(op: Op) -> impl Fn(&[u32]) -> bool {
    move |words| count(words, op) > 0
}

/// The operations of the first function's blocks, and of all later functions.
fn code(words: &[u32]) -> Vec<Op> {
    Module::decode(words).instructions().map(|each| each.op()).skip_while(|&op| op != Op::Label).collect()
}

/// The shader with one error, of the rule `test.square`.
fn broken() -> String {
    SHADER.replace("OpFMul %float %negated %sum", "OpFMul %float %negated %negated")
}

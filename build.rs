use spirule_compiler::grammar::{Grammar, GrammarFiles};
fn main() {
    println!("cargo::rerun-if-changed=grammar");
    let grammar = Grammar::load(&GrammarFiles::read("grammar".as_ref(), "").unwrap()).unwrap();
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/grammar.rs", spirule_compiler::emit::tables(&grammar))
        .unwrap();
}

//! Compiles grammar/ into tables, and rules/ into checkers.

use std::path::{Path, PathBuf};
use std::{env, fs};

use spirule_compiler::grammar::{Grammar, GrammarFiles};
use spirule_compiler::source::{RuleFile, Sources};
use spirule_compiler::{check, emit, fingerprint};

fn main() {
    if let Err(reason) = build() {
        eprintln!("{reason}");
        std::process::exit(1);
    }
}

fn build() -> Result<(), Box<dyn std::error::Error>> {
    let folder = env::var_os("SPIRULE_GRAMMAR").map_or("grammar".into(), PathBuf::from);
    println!("cargo::rerun-if-env-changed=SPIRULE_GRAMMAR");
    for input in [&folder, Path::new("grammar"), Path::new("rules"), Path::new("facts")] {
        println!("cargo::rerun-if-changed={}", input.display());
    }
    let grammar_files = GrammarFiles::read(&folder, &fs::read_to_string("grammar/overlay.ron")?)?;
    let grammar = Grammar::load(&grammar_files)?;
    let (facts, rules) = (RuleFile::read_folder("facts".as_ref())?, RuleFile::read_folder("rules".as_ref())?);
    let sources = Sources::new(facts.iter().chain(&rules));
    let compiled = check::compile(&grammar, &sources).map_err(|mistakes| sources.render_errors(&mistakes))?;

    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("grammar.rs"), emit::tables(&grammar))?;
    fs::write(out.join("checkers.rs"), emit::checkers(&grammar, &compiled, &sources))?;
    fs::write(out.join("fact_calls.rs"), emit::fact_calls(&compiled.facts))?;
    fs::write(out.join("program.bin"), compiled.program.to_bytes())?;
    let inputs = spirule_compiler::inputs::Inputs { grammar: grammar_files, facts, rules }.to_bytes();
    fs::write(out.join("inputs.bin"), &inputs)?;

    // All that decides a verdict, for the cache's UUID. The command line only passes on words and options.
    let mut library = fs::read_dir("src")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    library.retain(|path| !path.ends_with("cli") && !path.ends_with("main.rs"));
    library.push("build.rs".into());
    let build = fingerprint::of(library, &[spirule_compiler::FINGERPRINT.as_bytes(), &inputs])?;
    println!("cargo::rustc-env=SPIRULE_BUILD={build}");
    Ok(())
}

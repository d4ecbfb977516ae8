//! Compiles grammar/ into tables, and rules/ into checkers.

use std::path::{Path, PathBuf};
use std::{env, fs};

use spirule_compiler::grammar::{Grammar, GrammarFiles};
use spirule_compiler::inputs::Inputs;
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
    let sources = Sources::new([&Vec::from_iter(&facts), &Vec::from_iter(&rules), &[]]);
    let compiled = check::compile(&grammar, &sources).map_err(|mistakes| sources.render_errors(&mistakes))?;

    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("grammar.rs"), emit::tables(&grammar))?;
    fs::write(out.join("checkers.rs"), emit::checkers(&grammar, &compiled, &sources))?;
    fs::write(out.join("fact_calls.rs"), emit::fact_calls(&compiled.facts))?;
    fs::write(out.join("program.bin"), compiled.program.to_bytes())?;
    fs::write(out.join("parses.bin"), sources.parses.to_bytes())?;
    let directory = check::Directory::of(&sources);
    let inputs = Inputs { grammar, overlay: grammar_files.overlay, facts, rules, directory }.to_bytes();
    fs::write(out.join("inputs.bin"), &inputs)?;

    // All that decides a verdict, for the cache's UUID. The command line only passes on words and options.
    let mut library = fs::read_dir("src")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    library.retain(|path| !path.ends_with("cli") && !path.ends_with("main.rs"));
    library.push("build.rs".into());
    let build = fingerprint::of(library, &[spirule_compiler::FINGERPRINT.as_bytes(), &inputs])?;
    println!("cargo::rustc-env=SPIRULE_BUILD={build}");
    link_command_statically(&out)
}

/// Loading glibc takes a quarter of a typical run, so a native release build of the command links it statically where
/// the toolchain can. `-C target-feature=+crt-static` would do the same, but to the whole workspace, and it rules out
/// the shared libspirule.
fn link_command_statically(out: &Path) -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-env-changed=SPIRULE_DYNAMIC");
    let target = env::var("TARGET")?;
    let is_plain_build = target == env::var("HOST")? && env::var("CARGO_ENCODED_RUSTFLAGS")?.is_empty();
    let is_wanted = env::var("PROFILE")? == "release" && env::var_os("SPIRULE_DYNAMIC").is_none();
    let has = |file: &str| {
        let found = std::process::Command::new("cc").arg(format!("-print-file-name={file}")).output();
        found.is_ok_and(|found| found.stdout.starts_with(b"/"))
    };
    if !(is_wanted
        && is_plain_build
        && target.ends_with("linux-gnu")
        && ["libc.a", "libm.a", "libgcc_eh.a", "rcrt1.o"].into_iter().all(has))
    {
        return Ok(());
    }
    // rustc asks for the shared libraries by name. These linker scripts are found first, and name the archives.
    let scripts = out.join("static");
    fs::create_dir_all(&scripts)?;
    for library in ["c", "m", "gcc_s", "util", "rt", "pthread", "dl"] {
        fs::write(scripts.join(format!("lib{library}.so")), "GROUP(-l:libm.a -l:libc.a -l:libgcc_eh.a -l:libgcc.a)")?;
    }
    println!("cargo::rustc-link-arg-bins=-L{}", scripts.display());
    println!("cargo::rustc-link-arg-bins=-static-pie");
    println!("cargo::rerun-if-changed=src/cli/layout.ld");
    println!("cargo::rustc-link-arg-bins=-T{}", std::path::absolute("src/cli/layout.ld")?.display());
    Ok(())
}

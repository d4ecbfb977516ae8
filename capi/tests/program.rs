//! Compiles program.c against each library, and runs it.
#![cfg(target_os = "linux")]

use std::path::Path;
use std::process::Command;

/// Returns its standard error.
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{command:?}: {}\n{stdout}{stderr}", output.status);
    stderr
}

#[test]
fn a_c_program_links_and_runs() {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let (profile, output) = if cfg!(debug_assertions) { ("dev", "debug") } else { ("release", "release") };
    let libraries = &target.join(output);
    // `cargo test` builds no C libraries. With the workspace's packages, this shares the build of the Rust library.
    run(Command::new(env!("CARGO"))
        .args(["build", "--offline", "--lib", "--profile", profile, "--target-dir"])
        .arg(target)
        .current_dir(package.parent().filter(|root| root.join("Cargo.toml").exists()).unwrap_or(package)));

    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("program");
    for library in ["-lspirule", "-l:libspirule.a"] {
        run(Command::new("cc")
            .args(["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-Iinclude", "tests/program.c", "-L"])
            .arg(libraries)
            .args([library, "-lpthread", "-ldl", "-lm", "-o"])
            .arg(&program)
            .current_dir(package));
        let printed = run(Command::new(&program).env("LD_LIBRARY_PATH", libraries));
        assert_eq!(printed, "error: 7: ours\nerror: 2: 3: ours\n");
    }
}

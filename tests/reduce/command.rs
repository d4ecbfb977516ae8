//! `spirule reduce`, with real scripts.

use std::assert_matches;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::Duration;

use spirule::workbench::CaseFile;
use tempfile::TempDir;

use super::*;

/// Succeeds while the module in the last argument divides.
const DIVIDES: &str = r#"for last; do :; done; "$SPIRULE" dis "$last" | grep -q OpFDiv"#;

struct Folder(TempDir);

impl Folder {
    fn new(source: &str, script: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::write(folder.0.path().join("in.spvasm"), source).unwrap();
        // Another process writes the script: a file that this one held open could be busy in a parallel test's fork.
        let mut write = Command::new("sh");
        write.current_dir(&folder.0).args(["-c", r#"printf '#!/bin/sh\n%s\n' "$0" > 'a test.sh'"#, script]);
        assert!(write.status().unwrap().success());
        fs::set_permissions(folder.0.path().join("a test.sh"), fs::Permissions::from_mode(0o755)).unwrap();
        folder
    }

    /// The exit status, and standard error.
    fn reduce(&self, arguments: &[&str]) -> (i32, String) {
        let spirule = env!("CARGO_BIN_EXE_spirule");
        let mut command = Command::new(spirule);
        command.current_dir(&self.0).env("SPIRULE", spirule).args([
            "reduce",
            "in.spvasm",
            "-o",
            "out",
            "--rules",
            RULES,
        ]);
        let output = command.args(arguments).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn result(&self) -> Vec<u32> {
        bytemuck::pod_collect_to_vec(&self.read("out"))
    }

    /// The files that the run left.
    fn added(&self) -> Vec<String> {
        let names = fs::read_dir(&self.0).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names.filter(|name| name != "in.spvasm" && name != "a test.sh").collect();
        names.sort();
        names
    }
}

#[test]
fn the_script_gets_its_arguments_untouched_and_no_file_is_harmed() {
    let folder = Folder::new(SHADER, &format!(r#"[ "$1" = '$(touch x); -o' ] && [ $# = 2 ] || exit 1; {DIVIDES}"#));
    fs::write(folder.0.path().join("my 0001.spv"), "mine").unwrap();
    let (status, said) = folder.reduce(&["--temp-file-prefix=my ", "-j3", "--", "./a test.sh", "$(touch x); -o"]);
    assert_eq!(status, 0, "{said}");
    assert!(said.starts_with("complete: "), "{said}");
    assert_eq!(code(&folder.result()), [Op::Label, Op::FDiv, Op::Return, Op::FunctionEnd]);
    assert_eq!(folder.added(), ["my 0001.spv", "out"]);
    assert_eq!(folder.read("my 0001.spv"), b"mine");
}

#[test]
fn each_outcome_is_printed() {
    let runs: [(&str, &str, &[&str], i32, &str); 5] = [
        (SHADER, DIVIDES, &["--step-limit=2", "./a test.sh"], 0, "reached the step limit: "),
        (SHADER, "exit 1", &["./a test.sh"], 1, "initial state not interesting: the script"),
        (&broken(), DIVIDES, &["./a test.sh"], 1, "initial state invalid: "),
        (&broken(), DIVIDES, &["--allow-invalid", "./a test.sh"], 0, "complete: "),
        (SHADER, DIVIDES, &["./absent.sh"], 2, "error: cannot run \"./absent.sh\""),
    ];
    for (source, script, arguments, expected, start) in runs {
        let folder = Folder::new(source, script);
        let (status, said) = folder.reduce(arguments);
        assert!(status == expected && said.starts_with(start), "{status}: {said}");
        assert_eq!(folder.added(), &["out"][..usize::from(status == 0)]);
    }
}

#[test]
fn a_timeout_stops_the_script_and_its_children() {
    let folder = Folder::new(SHADER, "(sleep 1; touch survived) >/dev/null 2>&1 & wait");
    let (status, said) = folder.reduce(&["--timeout", "0.1", "./a test.sh"]);
    assert!(status == 1 && said.contains("timed out"), "{said}");
    std::thread::sleep(Duration::from_millis(1500));
    assert_eq!(folder.added(), [""; 0]);
}

#[test]
fn an_interrupt_keeps_the_best_result_and_cleans_up() {
    let folder = Folder::new(SHADER, &format!("[ $1 = temp_0005.spv ] && kill -INT $PPID && sleep 60; {DIVIDES}"));
    assert_eq!(folder.reduce(&["./a test.sh"]), (2, "error: interrupted\n".into()));
    assert_eq!(folder.added(), ["out"]);
    assert!(has(Op::FDiv)(&folder.result()) && folder.result().len() < words(SHADER).len());
}

#[test]
fn a_kept_error_becomes_a_case() {
    let (folder, rule) = (Folder::new(&broken(), ""), &validator().validate(&words(&broken())).diagnostics[0].rule);
    let (status, said) = folder.reduce(&["--keep", "no.such-rule"]);
    assert!(status == 1 && said.contains(&rule[..]), "{said}");

    assert_eq!(folder.reduce(&["--keep", rule, "--as-case", "--target-env=vulkan1.3", "--skip-block-layout"]).0, 0);
    let case = String::from_utf8(folder.read("out")).unwrap();
    assert!(case.lines().any(|line| line == "; options: --target-env vulkan1.3 --skip-block-layout"), "{case}");
    let expecting: Vec<_> = case.lines().filter(|line| line.contains("; error[")).collect();
    assert_matches!(expecting[..], [line] if line.contains("OpFMul") && line.contains(&rule[..]), "{case}");
    let outcome = CaseFile { path: "out".into(), text: case }.run(validator().rules());
    assert!(outcome.met.len() == 1 && outcome.mismatches.is_empty(), "{:?}", outcome.mismatches);
}

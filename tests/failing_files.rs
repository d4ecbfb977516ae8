//! Every command ends cleanly when it cannot read or write, and leaves earlier output as it was.
#![cfg(all(feature = "cli", target_os = "linux"))]

mod support;

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Stdio;

use support::{Folder, HEADER, ROOT, Run};

const PROGRAM: &str = env!("CARGO_BIN_EXE_spirule");

/// Commands that make one file from another.
const WRITERS: [&str; 6] = [
    "as {in} -o {out}",
    "dis {in} -o {out}",
    "flatten {in} -o {out}",
    "instrument {in} -o {out}",
    "reduce {in} -o {out} -- true",
    "cache merge {in}.cache -o {out}",
];
const READERS: [&str; 8] = [
    "val {in}",
    "val --cache {in} good",
    "val --rules {in} good",
    "faults {in}",
    "cache info {in}",
    "rules check {in}",
    "rules test {in}",
    "grammar diff {in}",
];
const PRINTERS: [&str; 14] = [
    "val --format json good",
    "as good -o -",
    "dis good",
    "flatten good -o -",
    "instrument good -o -",
    "reduce good -o - -- true",
    "faults --format json records",
    "cache info good.cache",
    "completions bash",
    "rules check",
    "rules test good",
    "rules list",
    "rules explain OpLoad",
    "rules facts",
];

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("good", format!("{HEADER}%int = OpTypeInt 32 0")).write("bad", "OpReturn").write("records", [0; 64]);
    folder.run("val --cache good.cache good").expect(0, &[]);
    for name in ["loop", "loop.cache"] {
        symlink(name, folder.path(name)).unwrap();
    }
    folder
}

fn filled(command: &str, input: &str, output: &str) -> String {
    command.replace("{in}", input).replace("{out}", output)
}

fn closed_pipe() -> Stdio {
    std::io::pipe().unwrap().1.into()
}

fn full_disk() -> Stdio {
    File::options().write(true).open("/dev/full").unwrap().into()
}

fn names(folder: &Folder) -> std::collections::BTreeSet<std::ffi::OsString> {
    fs::read_dir(folder.path("")).unwrap().map(|entry| entry.unwrap().file_name()).collect()
}

#[test]
fn a_closed_output_is_no_error_and_a_full_one_is() {
    let folder = folder();
    for arguments in PRINTERS {
        let into = |output: Stdio| {
            let mut command = folder.command(PROGRAM, arguments);
            command.stdout(output);
            Run::of(command, b"")
        };
        into(closed_pipe()).expect(0, &[]).lacks("error:");
        into(full_disk()).expect(2, &["cannot write", "No space left"]);
    }
}

#[test]
fn the_status_stands_when_errors_cannot_be_printed() {
    let folder = folder();
    let writers = WRITERS.map(|command| ["good", "bad", "missing"].map(|input| filled(command, input, "out")));
    for arguments in writers.as_flattened().iter().map(String::as_str).chain(["val good", "val bad", "val --wrong"]) {
        let status = |errors: Stdio| {
            let _ = fs::remove_file(folder.path("out"));
            let mut command = folder.command(PROGRAM, arguments);
            command.stderr(errors);
            Run::of(command, b"").status
        };
        assert_eq!([closed_pipe(), full_disk()].map(status), [status(Stdio::null()); 2], "{arguments}");
    }
}

#[test]
fn input_that_cannot_be_read_is_named_and_the_output_is_kept() {
    let folder = folder();
    folder.write("out", "earlier");
    // Permissions do not stop root, so a path through a file stands for what may not be read.
    for input in ["loop", "good/inside"] {
        for command in WRITERS.iter().chain(&READERS) {
            folder.run(&filled(command, input, "out")).expect(2, &["error:", input]);
        }
    }
    assert_eq!(folder.read("out"), "earlier");
}

#[test]
fn a_loop_inside_a_folder_is_named() {
    let folder = folder();
    folder.write("tree/good.spvasm", HEADER);
    symlink("..", folder.path("tree/up")).unwrap();
    for command in ["val tree", "rules check tree", "rules test tree"] {
        folder.run(command).expect(2, &["loop"]);
    }
}

#[test]
fn a_broken_link_inside_a_folder_is_named_with_the_cause() {
    let folder = folder();
    folder.write("tree/good.spvasm", HEADER);
    symlink("missing", folder.path("tree/broken")).unwrap();
    for command in ["val tree", "rules check tree", "rules test tree"] {
        folder.run(command).expect(2, &["tree/broken: No such file"]);
    }
}

#[test]
fn output_that_cannot_be_written_is_named_and_kept() {
    let folder = folder();
    for command in WRITERS {
        for output in ["loop", "good/inside", "missing/out", "/dev/full"] {
            folder.run(&filled(command, "good", output)).expect(2, &["error:", output]);
        }
    }
    assert!(folder.path("loop").is_symlink());
    folder.run("rules docs -o loop").expect(2, &["error:", "loop"]);
}

/// A limit on the size of files fails a write as a full disk does.
fn run_with_room(folder: &Folder, blocks: u32, arguments: &str) -> Run {
    folder.write("limited.sh", format!("trap '' XFSZ; ulimit -f {blocks}; exec '{PROGRAM}' {arguments}"));
    Run::of(folder.command("sh", "limited.sh"), b"")
}

#[test]
fn a_failed_write_leaves_the_old_file_and_no_other() {
    let folder = folder();
    folder.write("out", "").write("limited.sh", "");
    let before = names(&folder);
    for command in WRITERS {
        let earlier = if command.starts_with("cache") { "" } else { "earlier" };
        folder.write("out", earlier);
        run_with_room(&folder, 0, &filled(command, "good", "out")).expect(2, &["too large"]);
        assert_eq!(folder.read("out"), earlier);
        run_with_room(&folder, 0, &filled(command, "good", "new")).expect(2, &["too large"]);
        assert_eq!(names(&folder), before, "{command}");
    }
}

#[test]
fn a_grammar_is_replaced_whole_or_not_at_all() {
    let folder = Folder::new();
    folder.copy("grammar", "old");
    folder.copy("grammar", "new");
    let small = "extinst.debuginfo.grammar.json";
    folder.write(&format!("new/{small}"), folder.read(&format!("new/{small}")) + "\n");
    // There is room for each file but the core grammar.
    run_with_room(&folder, 300, "grammar update new --revision next --into old").expect(2, &["too large"]);
    for entry in fs::read_dir(folder.path("old")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(folder.read(&format!("old/{name}")) == fs::read_to_string(format!("{ROOT}/grammar/{name}")).unwrap());
    }
}

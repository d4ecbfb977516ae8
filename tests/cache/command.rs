//! `val --cache` and `spirule cache`.

use std::fs;
use std::process::{Command, Stdio};

use super::{INVALID, WARNED, filled, valid};

const SPIRULE: &str = env!("CARGO_BIN_EXE_spirule");

/// Holds 0.spvasm and so on.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with_modules(count: usize) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        (0..count).for_each(|number| folder.write(&format!("{number}.spvasm"), valid(number)));
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(SPIRULE);
        command.args(arguments.split(' ')).current_dir(&self.0);
        command
    }

    fn run(&self, arguments: &str) -> (i32, String) {
        let output = self.command(arguments).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }
}

#[test]
fn output_is_the_same_cold_and_warm() {
    let folder = Folder::with_modules(3);
    folder.write("invalid.spvasm", INVALID);
    folder.write("warned.spvasm", WARNED);
    for format in ["human", "human", "json"] {
        let plain = folder.run(&format!("val --format {format} ."));
        assert_eq!(plain.0, 1);
        assert_eq!(folder.run(&format!("val --format {format} --cache c .")), plain);
        assert_eq!(folder.read("c"), filled(0..3).to_bytes());
    }
    assert_eq!(folder.run("val --cache c --max-id-bound 1 0.spvasm").0, 1);
}

#[test]
fn a_stale_or_damaged_file_is_replaced() {
    let (folder, good) = (Folder::with_modules(1), filled(5..8).to_bytes());
    let flipped = |position: usize| [&good[..position], &[!good[position]], &good[position + 1..]].concat();
    for (bytes, state) in
        [(flipped(8), "stale"), (flipped(70), "damaged"), (good[..5].into(), "damaged"), (vec![], "current")]
    {
        folder.write("c", bytes);
        let (_, info) = folder.run("cache info c");
        assert!(info.starts_with(&format!("state: {state}")) && info.ends_with("entries: 0\n"), "{info}");
        assert_eq!(folder.run("val -q --cache c ."), (0, String::new()));
        assert_eq!(folder.read("c"), filled(0..1).to_bytes());
    }
}

#[test]
fn another_kind_of_file_is_left_alone() {
    let folder = Folder::with_modules(1);
    folder.write("c", filled(0..1).to_bytes());
    for arguments in ["val --cache 0.spvasm .", "cache merge c -o 0.spvasm", "cache info 0.spvasm"] {
        let (status, text) = folder.run(arguments);
        assert!(status == 2 && text.contains("not a validation cache"), "{text}");
        assert_eq!(folder.read("0.spvasm"), valid(0).as_bytes());
    }
}

#[test]
fn a_cache_that_cannot_be_written_leaves_the_verdict() {
    let (status, text) = Folder::with_modules(1).run("val -q --cache missing/c .");
    assert!(status == 0 && text.starts_with("warning: cannot write the cache"), "{text}");
}

#[test]
fn merge_adds_to_its_output() {
    let folder = Folder::with_modules(0);
    [("a", 0..2), ("b", 1..3), ("out", 3..4)]
        .into_iter()
        .for_each(|(name, numbers)| folder.write(name, filled(numbers).to_bytes()));
    folder.write("cut", &filled(7..9).to_bytes()[..60]);
    assert_eq!(folder.run("cache merge a b cut -o out"), (0, "warning: \"cut\" adds nothing: it is damaged\n".into()));
    assert_eq!(folder.read("out"), filled(0..4).to_bytes());
    assert!(folder.run("cache info out").1.ends_with("entries: 4\n"));
    assert_eq!(folder.run("cache merge a missing -o out").0, 2);
}

#[cfg(unix)]
#[test]
fn a_warm_cache_is_not_written_again() {
    use std::os::unix::fs::MetadataExt;
    let folder = Folder::with_modules(2);
    let inodes = [(); 2].map(|()| {
        assert_eq!(folder.run("val --cache c .").0, 0);
        folder.0.path().join("c").metadata().unwrap().ino()
    });
    assert_eq!(inodes[0], inodes[1]);
}

#[cfg(unix)]
#[test]
fn parallel_processes_lose_no_entry() {
    let folder = Folder::with_modules(24);
    let start = |number| folder.command(&format!("val -q --cache c {number}.spvasm")).stderr(Stdio::piped()).spawn();
    for child in (0..24).map(start).collect::<Vec<_>>() {
        let output = child.unwrap().wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
    assert_eq!(folder.read("c"), filled(0..24).to_bytes());
}

#[cfg(unix)]
#[test]
fn a_kill_in_mid_write_leaves_the_old_cache() {
    use std::os::unix::process::ExitStatusExt;
    let (folder, old) = (Folder::with_modules(60), filled(0..2).to_bytes());
    folder.write("c", &old);
    // The kernel kills a process that writes past this limit, which is at most 1 KiB.
    let script = r#"ulimit -c 0; ulimit -f 1; exec "$0" val -q --cache c ."#;
    let output = Command::new("sh").args(["-c", script, SPIRULE]).current_dir(&folder.0).output().unwrap();
    assert!(output.status.signal().is_some(), "{output:?}");
    assert_eq!(folder.read("c"), old);
    assert_eq!(folder.run("val --cache c .").0, 0);
    assert_eq!(folder.read("c"), filled(0..60).to_bytes());
}

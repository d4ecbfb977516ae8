//! Runs the real binary in a scratch folder.
#![allow(dead_code, reason = "each test crate uses its own part")]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The least that a valid module holds, on three lines.
pub const HEADER: &str = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n";

pub struct Folder(tempfile::TempDir);

#[derive(Debug, PartialEq)]
pub struct Run {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Copies a folder of the repository.
    pub fn copy(&self, from: &str, to: &str) {
        let from = Path::new(ROOT).join(from);
        for entry in walkdir::WalkDir::new(&from).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
            let name = Path::new(to).join(entry.path().strip_prefix(&from).unwrap());
            self.write(name.to_str().unwrap(), std::fs::read(entry.path()).unwrap());
        }
    }

    /// The arguments are split at spaces.
    pub fn command(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(arguments.split(' ')).current_dir(&self.0).env_remove("CLICOLOR_FORCE");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.pipe(arguments, b"")
    }

    pub fn pipe(&self, arguments: &str, input: &[u8]) -> Run {
        Run::of(self.command(env!("CARGO_BIN_EXE_spirule"), arguments), input)
    }
}

impl Run {
    pub fn of(mut command: Command, input: &[u8]) -> Self {
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let done = child.wait_with_output().unwrap();
        let text = |bytes| {
            let text = String::from_utf8(bytes).unwrap();
            if cfg!(windows) { text.replace('\\', "/") } else { text }
        };
        Self { status: done.status.code().unwrap(), out: text(done.stdout), err: text(done.stderr) }
    }

    /// Asserts the status, and that the output holds these in this order.
    #[track_caller]
    pub fn expect(&self, status: i32, parts: &[&str]) -> &Self {
        let all = self.all();
        assert_eq!(self.status, status, "{all}");
        parts.iter().fold(&all[..], |rest, part| {
            rest.split_once(part).unwrap_or_else(|| panic!("{part:?} is missing or out of order in:\n{all}")).1
        });
        self
    }

    #[track_caller]
    pub fn lacks(&self, part: &str) -> &Self {
        assert!(!self.all().contains(part), "{part:?} is in:\n{}", self.all());
        self
    }

    /// Standard error, then standard output.
    pub fn all(&self) -> String {
        format!("{}{}", self.err, self.out)
    }
}

/// The text as each kind of editor and shell saves it.
pub fn as_saved(text: &str) -> Vec<Vec<u8>> {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect();
    let crlf = text.replace('\n', "\r\n");
    vec![text.into(), crlf.into(), windows.clone().into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
}

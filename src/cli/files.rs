//! Reads and writes what a command names, where `-` is standard input or output.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::LazyLock;

use anstream::ColorChoice;

use super::{Failure, Outcome};

pub fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    let end = read_into(path, &mut bytes, 0, true).map_err(Failure::CouldNotRun)?;
    bytes.truncate(end);
    Ok(bytes)
}

/// Puts the contents at `start` in a `buffer` that can serve many files, and says where they end.
pub fn read_into(path: &Path, buffer: &mut Vec<u8>, start: usize, is_only_file: bool) -> Result<usize, String> {
    let end = match is_stream(path) {
        true => read_module(io::stdin(), buffer, start, is_only_file, || Ok(0)),
        false => File::open(path)
            .and_then(|file| read_module(&file, buffer, start, is_only_file, || Ok(file.metadata()?.len()))),
    };
    end.map_err(|error| format!("cannot read {path:?}: {error}"))
}

/// Reads most files with one system call and a second that finds the end. `read_to_end` would first ask for the `size`,
/// or else start with small reads.
fn read_module(
    mut input: impl Read,
    buffer: &mut Vec<u8>,
    start: usize,
    is_only_file: bool,
    size: impl Fn() -> io::Result<u64>,
) -> io::Result<usize> {
    const FIRST: usize = 8 << 10;
    const LARGE: usize = 64 << 10;
    const MEMORY_PER_BYTE: usize = 5;
    const MEMORY_PER_RUN: usize = 40 << 10;
    // One word more than any module, so that the decoder refuses an endless input.
    const MOST: usize = spirule::binary::Module::MAX_WORDS * 4 + 4;
    let mut length = 0;
    while length < MOST {
        if start + length >= buffer.len() {
            let known = if length == 0 { FIRST } else { size()?.min(MOST as u64) as usize + 1 };
            let room = if known > length { known } else { 2 * length }.min(MOST);
            if room > FIRST {
                let memory = room.saturating_mul(MEMORY_PER_BYTE) + MEMORY_PER_RUN;
                // Where one of many files is large, larger ones may follow.
                super::pages::expect(if is_only_file || room <= LARGE { memory } else { usize::MAX });
            }
            buffer.try_reserve_exact(start + room - buffer.len())?;
            buffer.resize(start + room, 0);
        }
        match input.read(&mut buffer[start + length..]) {
            Ok(0) => break,
            Ok(count) => length += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(start + length)
}

/// Replaces a file all at once, so that a failed run leaves the old one whole.
pub fn write(path: &Path, bytes: &[u8]) -> Outcome {
    write_with(path, |out| out.write_all(bytes))
}

/// Like [`write`], for contents that `fill` writes in parts.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
    let written = match is_stream(path) {
        true => fill(&mut io::stdout()).and_then(|()| io::stdout().flush()),
        false => spirule::write_atomically_with(path, fill),
    };
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::CouldNotRun(format!("cannot write {path:?}: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes lines to standard output.
pub fn print_lines(lines: impl IntoIterator<Item = impl std::fmt::Display>) -> Outcome {
    write("-".as_ref(), lines.into_iter().map(|line| format!("{line}\n")).collect::<String>().as_bytes())
}

pub fn errors_are_colored() -> bool {
    static CHOICE: LazyLock<ColorChoice> = LazyLock::new(|| anstream::AutoStream::choice(&io::stderr()));
    *CHOICE != ColorChoice::Never
}

/// Writes to standard error, in colour only on a terminal. If that is closed there is nobody to tell.
pub fn print_error(text: &str) {
    let _ = match text.contains('\x1b') && !errors_are_colored() {
        true => io::stderr().write_all(anstream::adapter::strip_str(text).to_string().as_bytes()),
        false => io::stderr().write_all(text.as_bytes()),
    };
}

/// Like `eprintln!`, which would panic if standard error were closed or full.
macro_rules! note {
    ($($format:tt)*) => { $crate::cli::files::print_error(&(format!($($format)*) + "\n")) };
}
pub(crate) use note;

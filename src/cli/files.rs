//! Reads and writes what a command names, where `-` is standard input or output.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use anstream::ColorChoice;

use super::buffer::Buffer;
use super::{Failure, Outcome};

pub fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn read(path: &Path) -> Result<Buffer, Failure> {
    let mut buffer = Buffer::default();
    read_into(path, &mut buffer, true).map_err(Failure::CouldNotRun)?;
    Ok(buffer)
}

/// Adds the contents to `buffer`, and says where they are.
pub fn read_into(path: &Path, buffer: &mut Buffer, is_only_file: bool) -> Result<Range<usize>, String> {
    let place = match is_stream(path) {
        true => buffer.append(io::stdin(), is_only_file, || Ok(0)),
        false => File::open(path).and_then(|file| buffer.append(&file, is_only_file, || Ok(file.metadata()?.len()))),
    };
    place.map_err(|error| format!("cannot read {path:?}: {error}"))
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

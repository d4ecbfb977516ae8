//! Reads and writes what a command names, where `-` is standard input or output.

use std::io::{self, Read, Write};
use std::path::Path;

use super::{Failure, Outcome};

pub fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    let read = match is_stream(path) {
        true => io::stdin().read_to_end(&mut bytes),
        false => std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    read.map_err(|error| Failure::CouldNotRun(format!("cannot read {path:?}: {error}")))?;
    Ok(bytes)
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

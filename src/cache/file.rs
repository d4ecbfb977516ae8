//! A cache in a file that many processes share.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::{Cache, State, blob};
use crate::{Rules, write_atomically};

impl Cache {
    /// Reads a file, and says what state it is in. A stale or damaged one gives an empty cache.
    ///
    /// # Errors
    ///
    /// [`io::ErrorKind::InvalidData`] if the file is not a cache, and any error in reading it.
    pub fn read(rules: &Rules, path: &Path) -> io::Result<(Self, State)> {
        Ok(Self::new(rules).sibling(&read(path)?))
    }

    /// Like [`Cache::read`], but a missing file is an empty cache.
    pub fn open(rules: &Rules, path: &Path) -> io::Result<Self> {
        Ok(Self::from_bytes(rules, &read_if_present(path)?))
    }

    /// Adds the entries to what the file holds now, all at once. A file that has them all is left alone.
    ///
    /// # Errors
    ///
    /// As [`Cache::read`], and any error in writing. The file then holds what it did.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        let is_new = path.symlink_metadata().is_err();
        #[cfg(unix)]
        let _turn = lock(path)?;
        let bytes = read_if_present(path)?;
        let (stored, state) = self.sibling(&bytes);
        stored.merge(self);
        if state == State::Current && !bytes.is_empty() && !stored.has_additions() {
            return Ok(());
        }
        write_atomically(path, &stored.to_bytes()).inspect_err(|_| {
            // Locking made an empty file.
            if is_new && bytes.is_empty() {
                let _ = std::fs::remove_file(path);
            }
        })
    }
}

/// Looks at the start first, so that a large or endless file of another kind is refused at once.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    (&file).take(blob::SIGNATURE.len() as u64).read_to_end(&mut bytes)?;
    if !blob::is_cache(&bytes) {
        return Err(io::Error::new(io::ErrorKind::InvalidData, "it is not a validation cache, and was left as it is"));
    }
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn read_if_present(path: &Path) -> io::Result<Vec<u8>> {
    read(path).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(Vec::new()) } else { Err(error) })
}

/// Waits for other writers, so that none loses another's entries. Readers need no lock.
#[cfg(unix)]
fn lock(path: &Path) -> io::Result<File> {
    use std::os::unix::fs::MetadataExt;
    loop {
        let file = File::options().append(true).create(true).open(path)?;
        file.lock()?;
        // The writer that we waited for has put another file at this path.
        let locked = file.metadata()?;
        if path.metadata().is_ok_and(|current| (locked.dev(), locked.ino()) == (current.dev(), current.ino())) {
            return Ok(file);
        }
    }
}

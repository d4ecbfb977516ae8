//! Replaces a file all at once.

use std::io::{self, Write};
use std::path::Path;

/// Writes `bytes` so that a failure or a kill leaves the old file whole. A link is followed, and the old file's
/// permissions are kept.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_atomically_with(path, |file| file.write_all(bytes))
}

/// Like [`write_atomically`], for contents that `fill` writes in parts.
pub fn write_atomically_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let existing = match path.metadata() {
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        found => found.ok(),
    };
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        // A device or pipe, such as /dev/null, must not be replaced by a file.
        return fill(&mut std::fs::File::create(path)?);
    }
    let path = if existing.is_some() { path.canonicalize()? } else { std::path::absolute(path)? };
    let create = |name: &Path| std::fs::File::create_new(name);
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create)?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    fill(&mut file)?;
    file.persist(path)?;
    Ok(())
}

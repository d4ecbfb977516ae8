//! Digests source files in a build script, so that a validation cache can tell one build from another.

use std::io;
use std::path::PathBuf;

/// A digest of `parts` and of each file at or under `paths`. Tells Cargo to run the script again if one changes.
pub fn of(mut paths: Vec<PathBuf>, parts: &[&[u8]]) -> io::Result<String> {
    let mut whole = blake3::Hasher::new();
    let mut add = |part: &[u8]| {
        whole.update(blake3::hash(part).as_bytes());
    };
    parts.iter().for_each(|part| add(part));
    // An editor's swap files are not sources, and may be gone in a moment.
    let is_hidden = |path: &std::path::Path| path.file_name().is_some_and(|name| name.as_encoded_bytes()[0] == b'.');
    paths.retain(|path| !is_hidden(path));
    paths.sort();
    for path in paths {
        println!("cargo::rerun-if-changed={}", path.display());
        let walk = walkdir::WalkDir::new(path).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(|entry| !is_hidden(entry.path())) {
            let file = entry?.into_path();
            if file.is_file() {
                add(file.as_os_str().as_encoded_bytes());
                add(&std::fs::read(file)?);
            }
        }
    }
    Ok(whole.finalize().to_string())
}

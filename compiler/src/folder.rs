//! Searches the folders that users name.

use std::io;
use std::path::Path;

use walkdir::WalkDir;

/// Without a limit, a deep folder could use up the process's file descriptors.
const MOST_OPEN: usize = 64;

/// A walk that follows links.
pub fn walk(folder: &Path) -> WalkDir {
    WalkDir::new(folder).follow_links(true).max_open(MOST_OPEN)
}

/// Names the path and the cause. The error's own text leaves out the cause.
pub fn explained(error: walkdir::Error) -> io::Error {
    match (error.path(), error.io_error()) {
        (Some(path), Some(cause)) => io::Error::new(cause.kind(), format!("{}: {cause}", path.display())),
        (None, Some(cause)) => io::Error::new(cause.kind(), cause.to_string()),
        (_, None) => error.into(),
    }
}

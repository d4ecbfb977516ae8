//! Finds and reads the files that `spirule val` checks.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use super::files;

/// What a folder is searched for.
const EXTENSIONS: [&str; 2] = ["spv", "spvasm"];

/// Files are read until they fill this much, and then checked. Otherwise the kernel's code and the rules would push
/// each other out of the processor's caches at each small file.
const READ_AHEAD: usize = 24 << 10;

/// A file to check, or why a folder could not be searched.
pub type Found = Result<PathBuf, String>;

/// The file itself, or the modules under a folder by name.
pub fn find(path: &Path, as_spirv_val: bool) -> Vec<Found> {
    if files::is_stream(path) || !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let extensions = if as_spirv_val { &EXTENSIONS[..1] } else { &EXTENSIONS };
    let is_module = |entry: &walkdir::DirEntry| {
        entry.file_type().is_file()
            && entry.path().extension().is_some_and(|own| extensions.iter().any(|each| own.eq_ignore_ascii_case(each)))
    };
    let walk =
        walkdir::WalkDir::new(path).follow_links(true).sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()));
    let found: Vec<_> = (walk.into_iter())
        .filter(|entry| entry.as_ref().map_or(true, is_module))
        .map(|entry| {
            entry.map(walkdir::DirEntry::into_path).map_err(|error| error.to_string().escape_debug().to_string())
        })
        .collect();
    if found.is_empty() && !as_spirv_val { vec![Err(format!("{path:?} holds no .spv or .spvasm file"))] } else { found }
}

/// Gives each file's contents in order, or why it cannot be read.
pub fn read_each(files: &[Found], is_only_file: bool, mut visit: impl FnMut(Result<(&Path, &[u8]), String>)) {
    thread_local!(static BYTES: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
    BYTES.with_borrow_mut(|buffer| {
        let (mut read, mut start) = (Vec::new(), 0);
        for (number, file) in (1..).zip(files) {
            read.push(file.as_ref().map_err(String::clone).and_then(|path| {
                let end = files::read_into(path, buffer, start, is_only_file)?;
                Ok((path, std::mem::replace(&mut start, end.next_multiple_of(size_of::<u32>()))..end))
            }));
            if start >= READ_AHEAD || number == files.len() {
                read.drain(..).for_each(|file| visit(file.map(|(path, place)| (&**path, &buffer[place]))));
                start = 0;
            }
        }
    });
}

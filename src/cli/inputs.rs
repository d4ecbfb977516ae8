//! Finds and reads the files that `spirule val` checks.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use spirule_compiler::folder;

use super::buffer::Buffer;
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
    let walk = folder::walk(path).sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()));
    let found: Vec<_> = (walk.into_iter())
        .filter(|entry| entry.as_ref().map_or(true, is_module))
        .map(|entry| {
            entry
                .map(walkdir::DirEntry::into_path)
                .map_err(|error| folder::explained(error).to_string().escape_debug().to_string())
        })
        .collect();
    if found.is_empty() && !as_spirv_val { vec![Err(format!("{path:?} holds no .spv or .spvasm file"))] } else { found }
}

/// Gives each file's contents in order, or why it cannot be read.
pub fn read_each(files: &[Found], is_only_file: bool, mut visit: impl FnMut(Result<(&Path, &[u8]), String>)) {
    thread_local!(static BUFFER: RefCell<Buffer> = RefCell::default());
    BUFFER.with_borrow_mut(|buffer| {
        let mut read = Vec::new();
        for (number, file) in (1..).zip(files) {
            let path = file.as_deref().map_err(String::clone);
            read.push(path.and_then(|path| Ok((path, files::read_into(path, buffer, is_only_file)?))));
            if buffer.len() >= READ_AHEAD || number == files.len() {
                read.drain(..).for_each(|file| visit(file.map(|(path, place)| (path, &buffer[place]))));
                buffer.clear();
            }
        }
    });
}

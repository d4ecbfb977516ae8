//! The inputs of the benchmark: valid modules of one size, their assembly, and a broken copy of each.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use spirule::Validator;
use spirule::binary::Module;
use spirule::grammar::Op;
use spirule::text::{DisassembleOptions, disassemble};
use tempfile::TempDir;

pub struct Samples {
    pub root: TempDir,
    pub words: Vec<Vec<u32>>,
    pub valid: PathBuf,
    pub assembly: PathBuf,
    pub invalid: PathBuf,
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.expect("the folder is readable"));
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

/// At most `count` files, evenly spaced.
pub fn spread(folder: &Path, count: usize) -> Vec<PathBuf> {
    let all = files(folder);
    all.iter().step_by(all.len().div_ceil(count).max(1)).cloned().collect()
}

/// Gives the middle load the type of its own pointer.
fn broken(module: &Module) -> Option<Vec<u32>> {
    let loads = module.every(Op::Load);
    let load = loads.get(loads.len() / 2)?;
    let mut words = module.words().to_vec();
    words[load.offset() + 1] = load.operand_definition(0)?.result_type()?.result()?;
    Some(words)
}

impl Samples {
    pub fn gather(folder: &Path, sizes: Range<usize>, validator: &Validator) -> Self {
        let root = TempDir::new().expect("there is a temporary folder");
        let [valid, assembly, invalid] = ["valid", "assembly", "invalid"].map(|name| root.path().join(name));
        let write = |folder: &Path, name: String, bytes: &[u8]| {
            fs::create_dir_all(folder)
                .and_then(|()| fs::write(folder.join(name), bytes))
                .expect("the samples can be written");
        };
        let contents = files(folder).into_iter().map(|path| fs::read(path).expect("the modules are readable"));
        let modules =
            contents.filter(|bytes| sizes.contains(&bytes.len())).map(|bytes| bytemuck::pod_collect_to_vec(&bytes));
        let words: Vec<Vec<u32>> = modules.filter(|words: &Vec<u32>| validator.is_valid(words)).collect();
        for (number, words) in words.iter().enumerate() {
            let module = Module::decode(words);
            let text = disassemble(&module, &DisassembleOptions::default()).expect("a valid module disassembles");
            write(&valid, format!("{number}.spv"), bytemuck::cast_slice(words));
            write(&assembly, format!("{number}.spvasm"), text.as_bytes());
            broken(&module).inspect(|words| write(&invalid, format!("{number}.spv"), bytemuck::cast_slice(words)));
        }
        Self { root, words, valid, assembly, invalid }
    }
}

//! Khronos's grammar and our overlay, as one model.

mod json;
mod load;
mod overlay;

use std::path::Path;

use serde::{Deserialize, Serialize};

pub use overlay::snake_case;

/// Positions in [`Grammar::ops`] that stand for no instruction of the grammar.
pub const ABSENT_OP: usize = 0;
pub const UNDEFINED_OP: usize = 1;

#[derive(Serialize, Deserialize)]
pub struct Grammar {
    /// The newest SPIR-V version, as a header spells it.
    pub version: u32,
    /// Core opcodes by number, then embedded operations: those of OpSpecConstantOp and of each extended set.
    pub ops: Vec<Op>,
    pub kinds: Vec<Kind>,
    pub sets: Vec<ExtendedSet>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Op {
    /// The name and its aliases, as assembly spells them.
    pub names: Vec<String>,
    pub number: u32,
    pub form: Form,
    pub class: String,
    pub has_type: bool,
    pub has_result: bool,
    /// Without the result type, the result, and whatever selects an embedded operation.
    pub operands: Vec<Operand>,
    pub needs: Needs,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Form {
    /// Stands for an absent or undefined id.
    Placeholder,
    Core,
    SpecConstant,
    /// An instruction of this member of [`Grammar::sets`].
    Extended(usize),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Operand {
    /// What rules call it: one name, or two for a pair.
    pub names: Vec<String>,
    pub kind: usize,
    pub quantifier: Quantifier,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Quantifier {
    One,
    Optional,
    Many,
}

/// What a module must have to use an opcode or enumerant.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Needs {
    pub capabilities: Vec<String>,
    pub extensions: Vec<String>,
    /// None where no version has it in the core.
    pub version: Option<u32>,
    pub last_version: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct Kind {
    pub name: String,
    pub category: Category,
    /// Sorted by value.
    pub enumerants: Vec<Enumerant>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Category {
    Id,
    /// A number of one word.
    Word,
    /// A number as wide as its type.
    Number,
    Text,
    Value,
    Mask,
    Pair(usize, usize),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Enumerant {
    pub names: Vec<String>,
    pub value: u32,
    pub parameters: Vec<Operand>,
    pub needs: Needs,
}

#[derive(Serialize, Deserialize)]
pub struct ExtendedSet {
    pub name: String,
    /// The string of OpExtInstImport, where a final `*` stands for any ending.
    pub import: String,
    /// Whether `import` is a guess from the file's name, to be compared without case and punctuation.
    pub guessed: bool,
}

/// The text of a grammar folder.
pub struct GrammarFiles {
    /// Each `*.grammar.json` as its name and contents, sorted by name.
    pub json: Vec<(String, String)>,
    pub overlay: String,
}

impl GrammarFiles {
    /// Reads a folder of grammar files, or a SPIRV-Headers checkout. Its own overlay.ron, if any, replaces `overlay`.
    pub fn read(folder: &Path, overlay: &str) -> Result<Self, String> {
        let checkout = folder.join("include/spirv/unified1");
        let folder = if checkout.is_dir() { &checkout } else { folder };
        let unreadable = |path: &Path, error: std::io::Error| format!("cannot read {}: {error}", path.display());
        let mut files = Self { json: Vec::new(), overlay: overlay.to_owned() };
        for entry in folder.read_dir().map_err(|error| unreadable(folder, error))? {
            let entry = entry.map_err(|error| unreadable(folder, error))?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let text = || crate::source::read_text(&entry.path()).map_err(|error| unreadable(&entry.path(), error));
            if name.ends_with(".grammar.json") {
                files.json.push((name, text()?));
            } else if name == "overlay.ron" {
                files.overlay = text()?;
            }
        }
        files.json.sort();
        Ok(files)
    }
}

impl Grammar {
    pub fn load(files: &GrammarFiles) -> Result<Self, String> {
        load::grammar(files)
    }

    pub fn kind_named(&self, name: &str) -> Option<usize> {
        self.kinds.iter().position(|kind| kind.name == name)
    }

    /// Each way that a rule can spell the operation: `OpIAdd`, `Spec.OpIAdd`, `GLSL.Sqrt`.
    pub fn spellings(&self, op: &Op) -> Vec<String> {
        let qualified = |name: &String| match op.form {
            Form::Placeholder | Form::Core => name.clone(),
            Form::SpecConstant => format!("Spec.{name}"),
            Form::Extended(set) => format!("{}.{name}", self.sets[set].name),
        };
        op.names.iter().map(qualified).collect()
    }
}

impl Op {
    pub fn required_operands(&self) -> usize {
        self.operands.iter().filter(|operand| operand.quantifier == Quantifier::One).count()
    }

    pub fn declares_type(&self) -> bool {
        self.has_result && self.form == Form::Core && self.names[0].starts_with("OpType")
    }
}

impl Kind {
    pub fn enumerant(&self, name: &str) -> Option<&Enumerant> {
        self.enumerants.iter().find(|enumerant| enumerant.names.iter().any(|spelling| spelling == name))
    }
}

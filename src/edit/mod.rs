//! The editable form of a module, which flattening, reducing and instrumenting share.
//!
//! It is a plain list, so any module that decodes comes back word for word, valid or not. Until the list is changed,
//! its positions are the instruction numbers of [`binary::Module`], its analyses and diagnostics.
//!
//! ```
//! use spirule::edit::{Additions, Module, Word};
//! use spirule::grammar::{Op, values::Capability};
//!
//! let mut module = Module::parse(&[0x0723_0203, 0x0001_0000, 0, 1, 0])?;
//! let mut additions = Additions::new(&module);
//! let int = additions.type_id(Op::TypeInt, [Word::Literal(32), Word::Literal(0)]);
//! let seven = additions.constant(Op::Constant, int, [Word::Literal(7)]);
//! assert_eq!(additions.constant(Op::Constant, int, [Word::Literal(7)]), seven);
//! additions.capability(Capability::Shader);
//! additions.apply(&mut module)?;
//!
//! let ops: Vec<Op> = module.instructions.iter().map(|each| each.op).collect();
//! assert_eq!(ops, [Op::Capability, Op::TypeInt, Op::Constant]);
//! assert_eq!(Module::parse(&module.to_words()?)?, module);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod additions;
mod instruction;
mod section;

use std::fmt;

pub use additions::Additions;
use hashbrown::HashMap;
pub use instruction::{Instruction, Word};
pub use section::Section;

use crate::binary::{self, DecodeError, Header, MAGIC};
use crate::grammar::Op;

/// A module that owns its instructions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    /// The words after the magic number.
    pub header: Header,
    /// Every instruction, in order.
    pub instructions: Vec<Instruction>,
}

impl Module {
    /// Decodes words of either byte order.
    pub fn parse(words: &[u32]) -> Result<Self, DecodeError> {
        Ok(Self::new(&binary::Module::parse(words)?))
    }

    /// Copies a module that decoded without errors.
    pub fn new(module: &binary::Module) -> Self {
        Self { header: module.header(), instructions: module.instructions().map(Instruction::from).collect() }
    }

    /// Encodes the module, in the host's byte order.
    pub fn to_words(&self) -> Result<Vec<u32>, TooLarge> {
        let Header { version, generator, bound, schema } = self.header;
        let mut words = vec![MAGIC, version, generator, bound, schema];
        self.instructions.iter().try_for_each(|instruction| instruction.encode(&mut words))?;
        Ok(words)
    }

    /// The position that follows a section's last instruction.
    pub fn section_end(&self, section: Section) -> usize {
        let later = self.instructions.iter().position(|instruction| Section::of(instruction.op) > section);
        later.unwrap_or(self.instructions.len())
    }

    /// Inserts instructions at the end of a section.
    pub fn insert(&mut self, section: Section, instructions: impl IntoIterator<Item = Instruction>) {
        let end = self.section_end(section);
        self.instructions.splice(end..end, instructions);
    }

    /// Renumbers ids from 1, in the order of their first mention, and lowers the bound to fit.
    pub fn compact_ids(&mut self) {
        let mut numbers: HashMap<u32, u32> = HashMap::new();
        let mut renumber = |id: &mut u32| {
            let next = numbers.len() as u32 + 1;
            *id = *numbers.entry(*id).or_insert(next);
        };
        for instruction in &mut self.instructions {
            instruction.result.iter_mut().for_each(&mut renumber);
            instruction.uses_mut().for_each(&mut renumber);
        }
        self.header.bound = numbers.len() as u32 + 1;
    }
}

/// An edit went past what the binary form can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TooLarge {
    /// An instruction has more than 65,535 words.
    Instruction(Op),
    /// No id is left.
    Bound,
}

impl fmt::Display for TooLarge {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Instruction(op) => write!(out, "an {} would take more than 65535 words", op.name()),
            Self::Bound => out.write_str("the module's id bound leaves no room for new ids"),
        }
    }
}

impl std::error::Error for TooLarge {}

//! The text form: assembly, disassembly and hex dumps.

mod assemble;
mod blocks;
mod disassemble;
mod error;
mod float;
mod generators;
mod header;
pub(crate) mod hex;
mod ids;
pub(crate) mod lexer;
mod names;
mod number;
mod operands;
mod pool;
mod print;

pub(crate) use assemble::assemble_words;
pub use assemble::{AssembleOptions, Assembly, assemble};
pub use disassemble::{DisassembleOptions, Disassembly, disassemble};
pub use error::AssembleError;
pub(crate) use header::{stated_environment, stated_schema};
pub use names::Names;
pub use print::instruction_text;

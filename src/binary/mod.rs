//! The binary form: decoding words into an indexed module.

mod decode;
mod error;
mod frame;
mod index;
mod module;
mod operands;
mod presence;
mod record;
mod resolve;
mod templates;

pub use error::{DecodeError, Malformed};
pub(crate) use index::Buffers;
pub use module::{Header, Id, Instruction, MAGIC, Module};
pub use operands::{Operand, string_bytes};
pub(crate) use operands::{string_words, walk};
pub(crate) use presence::Presence;
pub(crate) use record::{Definition, Record, Traits};
pub(crate) use spirule_compiler::ir::Bits;

#[cfg(target_endian = "big")]
compile_error!("strings are read in place from words, which needs a little-endian host");

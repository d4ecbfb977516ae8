//! What can be computed from a module. Each analysis tolerates invalid input and judges nothing.

mod calls;
mod decorations;
mod flow;
mod layout;
mod lists;
mod search;
mod source_lines;
#[cfg(test)]
mod test_modules;
mod uses;

pub use calls::{CallGraph, EntryPoint, EntryPoints, Function, StaticUses};
pub use decorations::{Applied, Decorations};
pub(crate) use flow::FunctionBlocks;
pub use flow::{Block, Cfg, Construct, ConstructKind, Constructs};
pub use layout::{Layouts, MatrixLayout, MemberLayout, element_count, integer_constant};
pub use source_lines::{SourceLines, SourceLocation};
pub use uses::Uses;

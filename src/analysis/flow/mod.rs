//! Control flow within functions: the graph, dominance and structured constructs.

mod blocks;
mod constructs;
mod far_uses;
mod graph;
#[cfg(test)]
mod tests;
mod tree;

pub(crate) use blocks::FunctionBlocks;
pub use constructs::{Construct, ConstructKind, Constructs};
pub use far_uses::FarUses;
pub use graph::{Block, Cfg};

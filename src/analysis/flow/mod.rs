//! Control flow within functions: the graph, dominance and structured constructs.

mod blocks;
mod constructs;
mod graph;
#[cfg(test)]
mod tests;
mod tree;

pub(crate) use blocks::FunctionBlocks;
pub use constructs::{Construct, ConstructKind, Constructs};
pub use graph::{Block, Cfg};

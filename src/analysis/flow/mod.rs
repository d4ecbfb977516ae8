//! Control flow within functions: the graph, dominance and structured constructs.

mod constructs;
mod graph;
#[cfg(test)]
mod tests;
mod tree;

pub use constructs::{Construct, ConstructKind, Constructs};
pub use graph::{Block, Cfg};

//! What calls what, and what each entry point reaches.

mod entry_points;
mod graph;
mod static_uses;
#[cfg(test)]
mod tests;

pub use entry_points::{EntryPoint, EntryPoints};
pub use graph::{CallGraph, Function};
pub use static_uses::StaticUses;

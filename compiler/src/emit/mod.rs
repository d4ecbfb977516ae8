//! Generates the Rust that the validator includes.

mod tables;

pub use tables::tables;

//! A SPIR-V validator whose rules are data.

pub mod analysis;
mod atomic_file;
pub mod binary;
pub mod edit;
mod environment;
pub mod grammar;
mod input;
pub mod instrument;
pub mod text;

pub use atomic_file::{write_atomically, write_atomically_with};
pub use environment::{Api, Environment};
pub use input::{Input, InputError};

//! Compiles the SPIR-V grammar and spirule's rule files.

#[cfg(feature = "emit")]
pub mod emit;
#[cfg(feature = "front-end")]
pub mod grammar;
#[cfg(feature = "front-end")]
pub mod source;

//! Compiles the SPIR-V grammar and spirule's rule files.
//!
//! [`grammar`] reads Khronos's JSON; [`syntax`] reads rule files; [`check`] types them against the grammar into the
//! [`ir`]; and `emit` turns that into Rust for build.rs.

#[cfg(feature = "front-end")]
pub mod check;
#[cfg(feature = "emit")]
pub mod emit;
#[cfg(feature = "emit")]
pub mod fingerprint;
#[cfg(feature = "front-end")]
pub mod folder;
#[cfg(feature = "front-end")]
pub mod grammar;
#[cfg(feature = "front-end")]
pub mod inputs;
pub mod ir;
#[cfg(feature = "front-end")]
pub mod source;
#[cfg(feature = "front-end")]
pub mod syntax;

/// A digest of this crate's sources.
pub const FINGERPRINT: &str = env!("FINGERPRINT");

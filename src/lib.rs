//! A SPIR-V validator whose rules are data.

pub mod analysis;
mod atomic_file;
pub mod binary;
pub mod edit;
mod engine;
mod environment;
mod facts;
mod flatten;
pub mod grammar;
mod input;
pub mod instrument;
#[cfg(feature = "load-rules")]
pub mod loader;
mod options;
pub mod reduce;
mod report;
pub mod text;
mod validator;
#[cfg(feature = "cli")]
pub mod workbench;

pub use atomic_file::{write_atomically, write_atomically_with};
pub use engine::{MAX_DIAGNOSTICS, Rules, Trace};
pub use environment::{Api, Environment};
pub use flatten::{FlattenError, flatten};
pub use input::{Input, InputError};
pub use options::{DescriptorLayout, Options};
pub use report::{Diagnostic, Origin, Renderer, Report, Severity, ShaderLine};
pub use validator::{SetupError, Validator};

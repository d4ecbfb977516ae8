//! A SPIR-V validator whose rules are data.
//!
//! Make one [`Validator`] and use it for any number of modules, from any number of threads. It takes words
//! ([`Validator::validate`]), bytes ([`Validator::validate_bytes`]) or assembly ([`Input`]), and reports every
//! independent error. No input makes it panic.
//!
//! ```
//! use spirule::{Input, Options, Validator};
//!
//! let validator = Validator::new(Options { environment: "vulkan1.3".parse()?, ..Options::default() })?;
//! let source = r#"
//!     OpCapability Shader
//!     OpMemoryModel Logical GLSL450
//!     OpEntryPoint Fragment %main "main"
//!     OpExecutionMode %main OriginUpperLeft
//!     %void = OpTypeVoid
//!     %signature = OpTypeFunction %void
//!     %main = OpFunction %void None %signature
//!     %start = OpLabel
//!     OpReturn
//!     OpFunctionEnd"#;
//! let shader = Input::from_bytes(source.as_bytes(), None)?;
//! validator.validate(shader.words()).into_result()?;
//!
//! let flipped = source.replace("OriginUpperLeft", "OriginLowerLeft");
//! let report = validator.validate_input(&Input::from_bytes(flipped.as_bytes(), None)?);
//! assert!(report.errors().any(|error| error.vuids == ["VUID-StandaloneSpirv-OriginLowerLeft-04653"]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Reading a module
//!
//! [`binary::Module`] is the index that the validator itself uses, and [`analysis`] builds on it.
//!
//! ```
//! use spirule::analysis::Decorations;
//! use spirule::binary::Module;
//! use spirule::grammar::{Kind, Op};
//!
//! let source = b"OpDecorate %depth Location 3
//!     %float = OpTypeFloat 32
//!     %pointer = OpTypePointer Input %float
//!     %depth = OpVariable %pointer Input";
//! let input = spirule::Input::from_bytes(source, None)?;
//! let module = Module::parse(input.words())?;
//!
//! let variable = module.instructions().find(|each| each.op() == Op::Variable).unwrap();
//! assert_eq!(variable.offset(), 16);
//! assert_eq!(variable.operands()[0].kind, Kind::StorageClass);
//! assert_eq!(variable.result_type().unwrap().op(), Op::TypePointer);
//! assert_eq!(module.definition(variable.result().unwrap()).unwrap().id(), variable.id());
//! assert_eq!(Decorations::new(&module).of(variable.id())[0].parameters(&module), [3]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Features
//!
//! | Feature | Default | What it adds |
//! |---|---|---|
//! | `cli` | on | The `spirule` command and its dependencies. A library turns it off |
//! | `load-rules` | with `cli` | Reading [`Options::rules`] at run time. The built-in rules need no feature |
//! | `rspirv` | off | `Validator::validate_rspirv` |

#![warn(missing_docs)]

/// A file that build.rs wrote. As a static it has a name, by which the linker keeps it apart from the tables.
macro_rules! embedded {
    ($file:literal) => {{
        const BYTES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/", $file));
        static EMBEDDED_FILE: [u8; BYTES.len()] = *BYTES.first_chunk().expect("it has its own length");
        &EMBEDDED_FILE
    }};
}

pub mod analysis;
mod atomic_file;
pub mod binary;
pub mod cache;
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
pub use engine::{MAX_DIAGNOSTICS, Rules, Trace, escaped};
pub use environment::{Api, Environment};
pub use flatten::{FlattenError, flatten};
pub use input::{Input, InputError};
pub use options::{DescriptorLayout, Options};
pub use report::{Diagnostic, Origin, Renderer, Report, Severity, ShaderLine};
pub use validator::{SetupError, Validator};

//! All that a build was compiled from, kept in the binary so that rules can be checked again at run time.

use serde::{Deserialize, Serialize};

use crate::check::Directory;
use crate::grammar::Grammar;
use crate::source::RuleFile;

#[derive(Serialize, Deserialize)]
pub struct Inputs {
    pub grammar: Grammar,
    /// The text of the overlay that it was read with.
    pub overlay: String,
    /// The declarations of what Rust provides, which no folder can replace.
    pub facts: Vec<RuleFile>,
    pub rules: Vec<RuleFile>,
    /// Of those files.
    pub directory: Directory,
}

impl Inputs {
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_vec(self).expect("the inputs are plain data")
    }

    /// Reads what [`Inputs::to_bytes`] wrote in the same build.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        postcard::from_bytes_exact(bytes).expect("this build wrote these bytes")
    }
}

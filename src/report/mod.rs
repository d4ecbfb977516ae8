//! What validation found, and the ways to print it.

mod draw;
mod render;

use std::fmt;

use serde::Serialize;

pub use render::Renderer;

use crate::analysis::SourceLocation;
use crate::engine::escaped;

/// Whether a diagnostic makes the module invalid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It does.
    Error,
    /// It does not.
    Warning,
}

impl fmt::Display for Severity {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(if *self == Self::Error { "error" } else { "warning" })
    }
}

/// One mistake in a module. Its strings hold no control characters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The id of the rule, such as `constant.null`.
    pub rule: String,
    /// Whether it makes the module invalid.
    pub severity: Severity,
    /// Whether it is in the group `strict`: required by a specification, but not checked by spirv-val.
    pub strict: bool,
    /// What was found, and what was expected.
    pub message: String,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The section of a specification that has the requirement.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spec: Option<String>,
    /// Vulkan's ids for the requirement, in a Vulkan environment.
    pub vuids: Vec<String>,
    /// 0-based instruction numbers: the culprit, then related ones. A mistake in the header has none.
    pub instructions: Vec<usize>,
    /// Each of `instructions` as assembly.
    pub excerpts: Vec<String>,
    /// Where the culprit came from, if the module has line information.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shader_line: Option<ShaderLine>,
    /// The check that failed, unless the module could not be decoded.
    #[serde(skip)]
    pub origin: Option<Origin>,
}

/// Positions in [`Rules::program`](crate::Rules::program).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The rule.
    pub rule: usize,
    /// The check within it.
    pub check: usize,
    /// Each table and row that the check read.
    pub rows: Vec<(usize, usize)>,
}

/// A line of the shader's own source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ShaderLine {
    /// The file, as the module names it.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, as the compiler counted it.
    pub column: u32,
    /// The line itself, if the module embeds its source.
    pub text: Option<String>,
}

impl From<SourceLocation<'_>> for ShaderLine {
    fn from(SourceLocation { file, line, column, text }: SourceLocation) -> Self {
        Self { file: escaped(&file), line, column, text: text.map(|text| escaped(&text.replace('\t', "    "))) }
    }
}

impl Diagnostic {
    /// The `rule` of words that cannot be decoded. It cannot be allowed.
    pub const ENCODING: &str = "binary.encoding";
    /// The `rule` of a file that holds no module. It cannot be allowed.
    pub const INPUT: &str = "input";
    /// The id of the error that ends a rule which would not finish. It cannot be allowed.
    pub const RUNAWAY: &str = "limit.runaway-rule";

    /// An error that points at no instruction.
    pub fn error(rule: &str, message: String) -> Self {
        Self {
            rule: rule.to_owned(),
            severity: Severity::Error,
            strict: false,
            message,
            help: None,
            spec: None,
            vuids: Vec::new(),
            instructions: Vec::new(),
            excerpts: Vec::new(),
            shader_line: None,
            origin: None,
        }
    }
}

/// One line: `error[rule]: [VUID] message`.
impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}[{}]: ", self.severity, self.rule)?;
        self.vuids.iter().try_for_each(|vuid| write!(out, "[{vuid}] "))?;
        out.write_str(&self.message)
    }
}

/// All that is wrong with one module.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Report {
    /// In the order of their culprits.
    pub diagnostics: Vec<Diagnostic>,
    /// Whether validation stopped at [`MAX_DIAGNOSTICS`](crate::MAX_DIAGNOSTICS) errors.
    pub truncated: bool,
}

impl Report {
    /// The diagnostics that make the module invalid.
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// Whether there is no error. There may be warnings.
    pub fn is_valid(&self) -> bool {
        self.errors().next().is_none()
    }

    /// The report as an error if the module is invalid, for use with `?`. A valid module gives its warnings.
    pub fn into_result(self) -> Result<Vec<Diagnostic>, Self> {
        if self.is_valid() { Ok(self.diagnostics) } else { Err(self) }
    }
}

/// One line for each diagnostic.
impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.diagnostics.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Report {}

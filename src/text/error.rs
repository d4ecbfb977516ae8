//! What can be wrong with assembly.

use std::fmt;
use std::ops::Range;

use super::lexer::Token;

/// Text that cannot be assembled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssembleError {
    /// What is wrong. It holds no control characters.
    pub message: String,
    /// The bytes of the source that are at fault.
    pub span: Range<usize>,
}

impl fmt::Display for AssembleError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for AssembleError {}

/// The error is boxed to keep results small on the path that succeeds.
pub(super) type Parsed<T = ()> = Result<T, Box<AssembleError>>;

/// Messages quote no more than this many characters of a token.
const LONGEST_QUOTE: usize = 80;

impl Token<'_> {
    #[cold]
    pub(super) fn error(self, message: String) -> Box<AssembleError> {
        Box::new(AssembleError { message, span: self.span() })
    }

    /// The error for a name that is none of `known`, which suggests the nearest.
    #[cold]
    pub(super) fn unknown<'k>(self, what: &str, known: impl Iterator<Item = &'k str>) -> Box<AssembleError> {
        let written: String = self.text.chars().take(LONGEST_QUOTE).flat_map(char::to_lowercase).collect();
        let distance = |name: &str| strsim::osa_distance(&written, &name.to_lowercase());
        let allowed = written.len().div_ceil(3);
        let candidates = known.filter(|name| name.len().abs_diff(written.len()) <= allowed);
        let advice = match candidates.map(|name| (distance(name), name)).min().filter(|nearest| nearest.0 <= allowed) {
            Some((_, name)) => format!("; did you mean `{name}`?"),
            None => String::new(),
        };
        self.error(format!("{self} is not {what}{advice}"))
    }
}

/// Quotes the token for a message.
impl fmt::Display for Token<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.text.is_empty() {
            return out.write_str("the end of the text");
        }
        let mut characters = self.text.chars();
        out.write_str("`")?;
        for character in characters.by_ref().take(LONGEST_QUOTE) {
            match character {
                '"' | '\'' | '\\' => write!(out, "{character}")?,
                _ => write!(out, "{}", character.escape_debug())?,
            }
        }
        out.write_str(if characters.next().is_some() { "...`" } else { "`" })
    }
}

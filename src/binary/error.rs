//! What can be wrong with the encoding itself.

use std::fmt;

use crate::grammar::{Kind, Op};

/// Words that cannot be read as the grammar prescribes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DecodeError {
    /// The 0-based number of the instruction, unless the header is at fault.
    pub instruction: Option<usize>,
    /// The position in the module of the instruction's first word.
    pub word: usize,
    /// The instruction's operation, if that much could be read.
    pub op: Option<Op>,
    /// What is wrong.
    pub cause: Malformed,
}

/// The kinds of [`DecodeError`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the messages below say it")]
#[non_exhaustive]
pub enum Malformed {
    ShortHeader { words: usize },
    Magic(u32),
    Version(u32),
    TooLarge { words: usize },
    ZeroWordCount,
    Truncated { claimed: usize, left: usize },
    UnknownOpcode(u32),
    MissingOperand(&'static str),
    ExtraWords(usize),
    UnterminatedString,
    UnknownEnumerant(Kind, u32),
    ZeroResult,
    UnknownImport(String),
    NotAnImport(u32),
    UnknownExtendedInstruction(u32),
    UnknownSpecConstantOperation(u32),
    SelectorNotInteger(u32),
}

impl Malformed {
    /// Whether the rest of the module cannot be trusted, because ids or instructions may have gone unseen.
    pub fn is_fatal(&self) -> bool {
        use Malformed::*;
        matches!(
            self,
            ShortHeader { .. }
                | Magic(_)
                | Version(_)
                | TooLarge { .. }
                | ZeroWordCount
                | Truncated { .. }
                | UnknownOpcode(_)
        )
    }
}

/// The errors of one module, which the decoder finds in no particular order.
#[derive(Default)]
pub(super) struct Errors(Vec<DecodeError>);

impl Errors {
    /// No more than this many are kept.
    const MOST: usize = 10_000;

    #[cold]
    pub fn note(&mut self, error: DecodeError) {
        if self.0.len() == 2 * Self::MOST {
            self.0 = std::mem::take(self).earliest();
        }
        self.0.push(error);
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= Self::MOST
    }

    /// In order, and one for each instruction.
    pub fn earliest(mut self) -> Vec<DecodeError> {
        // The wrong length is the likelier cause of a result of 0.
        self.0.sort_by_key(|error| (error.word, error.cause == Malformed::ZeroResult));
        self.0.dedup_by_key(|error| error.word);
        self.0.truncate(Self::MOST);
        self.0
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let word = self.word;
        let op = self.op.map_or("the instruction", Op::name);
        match &self.cause {
            Malformed::ShortHeader { words } => {
                write!(out, "the module has {words} words, but the header alone takes 5: it may be truncated")
            }
            Malformed::Magic(found) => {
                write!(out, "the first word is {found:#010x}, not SPIR-V's magic number {:#010x}", super::MAGIC)
            }
            Malformed::Version(found) => {
                let [_, minor, major, _] = crate::grammar::VERSION.to_le_bytes();
                write!(out, "the version word {found:#010x} names no SPIR-V version from 1.0 to {major}.{minor}")
            }
            Malformed::TooLarge { words } => {
                write!(out, "the module has {words} words, past the limit of {}", super::Module::MAX_WORDS)
            }
            Malformed::ZeroWordCount => {
                write!(out, "the instruction at word {word} has a word count of 0: the file may be padded or damaged")
            }
            Malformed::Truncated { claimed, left } => {
                write!(
                    out,
                    "{op} at word {word} takes {claimed} words, but only {left} remain: the file may be truncated"
                )
            }
            Malformed::UnknownOpcode(number) => {
                write!(out, "opcode {number} at word {word} is not in the grammar: it may come from a newer revision")
            }
            Malformed::MissingOperand(name) => write!(out, "{op} ends before its operand `{name}`"),
            Malformed::ExtraWords(count) => write!(out, "{op} has {count} word(s) left over after its last operand"),
            Malformed::UnterminatedString => write!(out, "{op} ends in the middle of a string, with no zero byte"),
            Malformed::UnknownEnumerant(kind, value) => {
                write!(out, "{op} holds {value} ({value:#x}), which is no {} of the grammar", kind.name())
            }
            Malformed::ZeroResult => write!(out, "{op} has 0 as its result id; ids start at 1"),
            Malformed::UnknownImport(name) => write!(out, "{name:?} is not a known extended instruction set"),
            Malformed::NotAnImport(id) => {
                write!(out, "{op} takes its set from %{id}, which is no earlier OpExtInstImport")
            }
            Malformed::UnknownExtendedInstruction(number) => {
                write!(out, "the imported set has no instruction {number}")
            }
            Malformed::UnknownSpecConstantOperation(number) => match Op::from_number(*number) {
                Some(inner) => write!(out, "{op} cannot perform {}", inner.name()),
                None => write!(out, "{op} cannot perform opcode {number}"),
            },
            Malformed::SelectorNotInteger(id) => {
                write!(out, "{op} selects on %{id}, which is no earlier integer scalar, so its literals have no width")
            }
        }
    }
}

impl std::error::Error for DecodeError {}

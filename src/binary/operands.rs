//! Splits an instruction's words into operands, as the grammar prescribes.

use super::Malformed;
use crate::grammar::{Category, Enumerant, Kind, Op, OperandSpec, Quantifier};

/// One decoded operand. The halves of a pair and the parameters of an enumerant are operands of their own.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'w> {
    /// What it holds.
    pub kind: Kind,
    /// Its words.
    pub words: &'w [u32],
    /// The position of its first word among the instruction's operand words.
    pub offset: usize,
    /// The member of [`Op::operands`] that it is, or is a parameter of.
    pub index: usize,
    /// The enumerant whose parameter it is.
    pub parameter_of: Option<Enumerant>,
}

/// The bytes of the string that starts at `words`, up to its terminator.
pub fn string_bytes(words: &[u32]) -> &[u8] {
    let bytes: &[u8] = bytemuck::cast_slice(words);
    let Some(last) = string_words(words).map(|length| length - 1) else { return bytes };
    &bytes[..4 * last + zero_bytes(words[last]).trailing_zeros() as usize / 8]
}

/// Not 0 if the word has a zero byte. Its lowest bit is then in the first of them.
#[inline(always)]
fn zero_bytes(word: u32) -> u32 {
    word.wrapping_sub(0x0101_0101) & !word & 0x8080_8080
}

/// The number of words in the string that starts at `words`, if it ends.
#[inline]
pub(crate) fn string_words(words: &[u32]) -> Option<usize> {
    words.iter().position(|&word| zero_bytes(word) != 0).map(|last| last + 1)
}

/// Visits each operand in `words` and returns how many words they took. `number_words` is the width of a literal
/// whose type decides it; without one it takes the rest.
#[inline]
pub(crate) fn walk<'w>(
    op: Op,
    words: &'w [u32],
    number_words: Option<usize>,
    visit: impl FnMut(Operand<'w>, Option<Enumerant>),
) -> Result<usize, Malformed> {
    let mut walker = Walker { words, at: 0, index: 0, number_words, visit };
    for (index, spec) in op.operands().iter().enumerate() {
        walker.index = index;
        walker.quantified(spec, None)?;
    }
    Ok(walker.at)
}

struct Walker<'w, V> {
    words: &'w [u32],
    at: usize,
    index: usize,
    number_words: Option<usize>,
    /// Also receives each enumerant: a value's with its operand, and a mask's bits as operands of no words.
    visit: V,
}

impl<'w, V: FnMut(Operand<'w>, Option<Enumerant>)> Walker<'w, V> {
    #[inline(always)]
    fn quantified(&mut self, spec: &OperandSpec, parent: Option<Enumerant>) -> Result<(), Malformed> {
        if spec.quantifier != Quantifier::One && self.at == self.words.len() {
            return Ok(());
        }
        loop {
            if let Category::Pair(first, second) = spec.kind.category() {
                self.half(spec, first, parent)?;
                self.half(spec, second, parent)?;
            } else {
                self.one(spec, spec.kind, parent)?;
            }
            if spec.quantifier != Quantifier::Many || self.at == self.words.len() {
                return Ok(());
            }
        }
    }

    #[inline(never)]
    fn half(&mut self, spec: &OperandSpec, kind: Kind, parent: Option<Enumerant>) -> Result<(), Malformed> {
        self.one(spec, kind, parent)
    }

    #[inline(never)]
    fn parameters(&mut self, enumerant: Enumerant) -> Result<(), Malformed> {
        enumerant.parameters().iter().try_for_each(|parameter| self.quantified(parameter, Some(enumerant)))
    }

    #[inline(always)]
    fn one(&mut self, spec: &OperandSpec, kind: Kind, parent: Option<Enumerant>) -> Result<(), Malformed> {
        let rest = &self.words[self.at..];
        let missing = || Malformed::MissingOperand(spec.name());
        let &word = rest.first().ok_or_else(missing)?;
        let known = |value: u32| kind.enumerant(value).ok_or(Malformed::UnknownEnumerant(kind, value));
        let (length, value) = match kind.category() {
            Category::Text => (string_words(rest).ok_or(Malformed::UnterminatedString)?, None),
            Category::Number => (self.number_words.unwrap_or(rest.len()), None),
            Category::Value => (1, Some(known(word)?)),
            _ => (1, None),
        };
        let words = rest.get(..length).ok_or_else(missing)?;
        let operand = Operand { kind, words, offset: self.at, index: self.index, parameter_of: parent };
        (self.visit)(operand, value);
        self.at += length;
        if let Some(value) = value.filter(|value| !value.parameters().is_empty()) {
            self.parameters(value)?;
        } else if kind.category() == Category::Mask {
            let mut bits = word;
            while bits != 0 {
                let bit = known(1 << bits.trailing_zeros())?;
                (self.visit)(Operand { words: &[], ..operand }, Some(bit));
                self.parameters(bit)?;
                bits &= bits - 1;
            }
        }
        Ok(())
    }
}

//! Reads and writes numeric literals.

use core::fmt::NumBuffer;

use super::float::Float;
use crate::grammar::{Kind, Op};

/// The type that decides how a literal is encoded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NumberType {
    Integer { width: u32, signed: bool },
    Float { width: u32, encoding: Option<u32> },
}

impl NumberType {
    pub const UNSIGNED: Self = Self::Integer { width: 32, signed: false };
    pub const SIGNED: Self = Self::Integer { width: 32, signed: true };
    pub const FLOAT: Self = Self::Float { width: 32, encoding: None };

    /// The type that this instruction declares, if it is a scalar number.
    pub fn declared_by(op: Op, operands: &[u32]) -> Option<Self> {
        match (op, operands) {
            (Op::TypeInt, &[width, signedness]) => Some(Self::Integer { width, signed: signedness != 0 }),
            (Op::TypeFloat, &[width]) => Some(Self::Float { width, encoding: None }),
            (Op::TypeFloat, &[width, encoding]) => Some(Self::Float { width, encoding: Some(encoding) }),
            _ => None,
        }
    }

    /// The type of a literal of one word.
    pub fn of_kind(kind: Kind) -> Self {
        if kind == Kind::LiteralFloat { Self::FLOAT } else { Self::UNSIGNED }
    }

    fn words(self) -> usize {
        let (Self::Integer { width, .. } | Self::Float { width, .. }) = self;
        if width > 32 { 2 } else { 1 }
    }

    /// Appends the words of the literal `text`, or gives the rest of a sentence that starts with it.
    pub fn encode(self, text: &str, words: &mut Vec<u32>) -> Result<(), String> {
        let bits = match self {
            Self::Integer { width, signed } => integer_bits(text, width, signed)?,
            Self::Float { width, encoding } => match Float::new(width, encoding) {
                Some(float) => float.parse(text).map_err(|fault| format!("{fault} {width}-bit float"))?,
                None => {
                    return Err(format!("is for a {width}-bit float of no known encoding; write its words with `!`"));
                }
            },
        };
        words.push(bits as u32);
        if self.words() == 2 {
            words.push((bits >> 32) as u32);
        }
        Ok(())
    }

    /// Appends the literal that assembles to exactly `words`. If there is none, appends nothing and returns false.
    pub fn write(self, words: &[u32], out: &mut String) -> bool {
        if words.len() != self.words() {
            return false;
        }
        let bits = words.iter().rfold(0, |high, &word| high << 32 | u64::from(word));
        match self {
            Self::Integer { width, signed } => {
                let value = match (signed, words) {
                    (false, _) => i128::from(bits),
                    (true, &[word]) => i128::from(word as i32),
                    (true, _) => i128::from(bits as i64),
                };
                let fits = (1..=64).contains(&width) && range(width, signed).contains(&value);
                if fits {
                    out.push_str(if value < 0 { "-" } else { "" });
                    write_decimal(value.unsigned_abs() as u64, out);
                }
                fits
            }
            Self::Float { width, encoding } => Float::new(width, encoding).is_some_and(|float| float.write(bits, out)),
        }
    }
}

#[inline]
pub fn write_decimal(number: u64, out: &mut String) {
    out.push_str(number.format_into(&mut NumBuffer::new()));
}

fn range(width: u32, signed: bool) -> std::ops::Range<i128> {
    let count = 1 << width;
    if signed { -count / 2..(count + 1) / 2 } else { 0..count }
}

pub fn split_sign(text: &str) -> (bool, &str) {
    match text.strip_prefix('-') {
        Some(rest) => (true, rest),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

pub fn strip_hex_prefix(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"))
}

/// Reads an integer as C spells it: decimal, hexadecimal after `0x`, or octal after `0`. A huge one saturates.
fn parse_integer(text: &str) -> Option<i128> {
    let (negative, unsigned) = split_sign(text);
    let (radix, digits) = match strip_hex_prefix(unsigned) {
        Some(digits) => (16, digits),
        None => (if unsigned.starts_with('0') { 8 } else { 10 }, unsigned),
    };
    let mut magnitude: i128 = 0;
    for digit in digits.bytes() {
        magnitude = (magnitude * i128::from(radix) + i128::from(char::from(digit).to_digit(radix)?)).min(1 << 65);
    }
    (!digits.is_empty()).then_some(if negative { -magnitude } else { magnitude })
}

pub fn parse_word(text: &str) -> Option<u32> {
    parse_integer(text)?.try_into().ok()
}

fn integer_bits(text: &str, width: u32, signed: bool) -> Result<u64, String> {
    if width > 64 {
        return Err(format!("is for a {width}-bit integer, but literals stop at 64 bits; write its words with `!`"));
    }
    let mut value = parse_integer(text).ok_or("is not an integer")?;
    if !signed && text.starts_with('-') {
        return Err("is negative, but this integer is unsigned".to_owned());
    }
    let range = range(width, signed);
    // A hexadecimal literal gives the bits, so its top one is the sign.
    if signed && strip_hex_prefix(text).is_some() && (range.end..1 << width).contains(&value) {
        value -= 1 << width;
    }
    if !range.contains(&value) {
        let sign = if signed { "a signed" } else { "an unsigned" };
        return Err(format!(
            "does not fit {sign} {width}-bit integer, which holds {} to {}",
            range.start,
            range.end - 1
        ));
    }
    Ok(value as u64)
}

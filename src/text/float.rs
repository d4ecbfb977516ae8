//! Reads and writes floating-point literals, in every encoding.
//!
//! A hexadecimal literal is cut toward zero, and its largest exponent spells infinities and NaNs. A decimal one is
//! rounded to the nearest 32- or 64-bit float, and from there cut toward zero.

use core::fmt::NumBuffer;
use std::fmt::Write;

use super::number::{split_sign, strip_hex_prefix, write_decimal};
use crate::grammar::Kind;

const MALFORMED: &str = "is not a literal for a";
const OUT_OF_RANGE: &str = "is out of range for this";

/// An encoding of floating-point numbers.
#[derive(Clone, Copy, PartialEq)]
pub enum Float {
    Binary(Layout),
    /// 8 bits of exponent alone.
    PowerOfTwo,
    /// A signed byte that counts 64ths.
    Fixed,
}

/// A sign, an exponent and a fraction, as in IEEE 754.
#[derive(Clone, Copy, PartialEq)]
pub struct Layout {
    exponent_bits: u32,
    fraction_bits: u32,
    /// The largest number, where the encoding has no infinity.
    largest: Option<f32>,
}

const fn layout(exponent_bits: u32, fraction_bits: u32, largest: Option<f32>) -> Layout {
    Layout { exponent_bits, fraction_bits, largest }
}

const SINGLE: Layout = layout(8, 23, None);
const DOUBLE: Layout = layout(11, 52, None);

/// Each FPEncoding, with the friendly name of its type. They go by name because the grammar may lack some.
const ENCODINGS: [(&str, &str, Float); 8] = [
    ("BFloat16KHR", "bfloat16", Float::Binary(layout(8, 7, None))),
    ("Float8E4M3EXT", "fp8e4m3", Float::Binary(layout(4, 3, Some(448.0)))),
    ("Float8E5M2EXT", "fp8e5m2", Float::Binary(layout(5, 2, None))),
    ("Float6E2M3EXT", "fp6e2m3", Float::Binary(layout(2, 3, Some(7.5)))),
    ("Float6E3M2EXT", "fp6e3m2", Float::Binary(layout(3, 2, Some(28.0)))),
    ("Float4E2M1EXT", "fp4e2m1", Float::Binary(layout(2, 1, Some(6.0)))),
    ("Float8UnsignedE8M0EXT", "fp8e8m0", Float::PowerOfTwo),
    ("MXInt8EXT", "mxint8", Float::Fixed),
];

/// The number `mantissa * 2^exponent`.
#[derive(Clone, Copy)]
struct Exact {
    negative: bool,
    mantissa: u64,
    exponent: i64,
}

impl Float {
    pub fn new(width: u32, encoding: Option<u32>) -> Option<Self> {
        match (encoding, width) {
            (Some(encoding), _) => Self::encoded(encoding).map(|(_, float)| float).filter(|it| it.width() == width),
            (None, 16) => Some(Self::Binary(layout(5, 10, None))),
            (None, 32) => Some(Self::Binary(SINGLE)),
            (None, 64) => Some(Self::Binary(DOUBLE)),
            (None, _) => None,
        }
    }

    /// The friendly name and the meaning of a value of FPEncoding.
    pub fn encoded(encoding: u32) -> Option<(&'static str, Self)> {
        let enumerant = Kind::FPEncoding.enumerant(encoding)?;
        let row = ENCODINGS.iter().find(|row| enumerant.names().any(|name| name == row.0))?;
        Some((row.1, row.2))
    }

    pub fn width(self) -> u32 {
        match self {
            Self::Binary(layout) => 1 + layout.exponent_bits + layout.fraction_bits,
            Self::PowerOfTwo | Self::Fixed => 8,
        }
    }

    /// The bits of a literal, or the words that go between it and its type in a message.
    pub fn parse(self, text: &str) -> Result<u64, &'static str> {
        let Self::Binary(layout) = self else {
            let bits = DOUBLE.parse(text)?;
            return match (self, f64::from_bits(bits)) {
                (Self::Fixed, value @ -2.0..=1.984375) => Ok(u64::from((value * 64.0) as i8 as u8)),
                (Self::PowerOfTwo, value) if (2f64.powi(-127)..=2f64.powi(127)).contains(&value) => {
                    Ok((bits >> DOUBLE.fraction_bits) + 127 - DOUBLE.bias() as u64)
                }
                _ => Err(OUT_OF_RANGE),
            };
        };
        layout.parse(text)
    }

    /// Appends the literal that assembles to exactly `bits`. If there is none, appends nothing and returns false.
    pub fn write(self, bits: u64, out: &mut String) -> bool {
        let start = out.len();
        let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
        match self {
            Self::Binary(SINGLE) if single.is_normal() || single == 0.0 => write_single(single, out),
            Self::Binary(DOUBLE) if double.is_normal() || double == 0.0 => write_general(double, 17, out),
            Self::Binary(layout) => write_hex(layout.decode(bits), out),
            Self::PowerOfTwo => write_hex(Exact { negative: false, mantissa: 1, exponent: bits as i64 - 127 }, out),
            Self::Fixed => write_hex(SINGLE.decode((f32::from(bits as i8) / 64.0).to_bits().into()), out),
        }
        // A narrow number may have stray bits above it.
        let exact = self.width() >= 32 || self.parse(&out[start..]) == Ok(bits);
        if !exact {
            out.truncate(start);
        }
        exact
    }
}

impl Layout {
    fn bias(self) -> i64 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    fn top_exponent(self) -> u64 {
        (1 << self.exponent_bits) - 1
    }

    fn biased_exponent(self, bits: u64) -> u64 {
        bits >> self.fraction_bits & self.top_exponent()
    }

    fn parse(self, text: &str) -> Result<u64, &'static str> {
        let (negative, unsigned) = split_sign(text);
        if let Some(digits) = strip_hex_prefix(unsigned) {
            return Ok(self.encode(parse_hex(negative, digits).ok_or(MALFORMED)?));
        }
        // Rust would also take `inf` and `nan`.
        if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            return Err(MALFORMED);
        }
        if self == DOUBLE {
            let value: f64 = text.parse().map_err(|_| MALFORMED)?;
            return value.is_finite().then_some(value.to_bits()).ok_or(OUT_OF_RANGE);
        }
        let value: f32 = text.parse().map_err(|_| MALFORMED)?;
        let bits = self.encode(SINGLE.decode(value.to_bits().into()));
        let fits = match self.largest {
            Some(largest) => value.abs() <= largest,
            None => self.biased_exponent(bits) != self.top_exponent(),
        };
        fits.then_some(bits).ok_or(OUT_OF_RANGE)
    }

    fn decode(self, bits: u64) -> Exact {
        let biased = self.biased_exponent(bits);
        Exact {
            negative: bits >> (self.exponent_bits + self.fraction_bits) & 1 != 0,
            mantissa: bits & ((1 << self.fraction_bits) - 1) | u64::from(biased != 0) << self.fraction_bits,
            exponent: biased.max(1) as i64 - self.bias() - i64::from(self.fraction_bits),
        }
    }

    /// Cuts toward zero. A number past the top exponent gets that exponent and no fraction.
    fn encode(self, Exact { negative, mantissa, exponent }: Exact) -> u64 {
        let sign = u64::from(negative) << (self.exponent_bits + self.fraction_bits);
        let Some(top_bit) = mantissa.checked_ilog2() else { return sign };
        let biased = exponent + i64::from(top_bit) + self.bias();
        if biased > self.top_exponent() as i64 {
            return sign | self.top_exponent() << self.fraction_bits;
        }
        let significand = mantissa << (63 - top_bit) >> (63 - self.fraction_bits);
        match biased {
            // The significand's leading one carries into the exponent.
            1.. => sign | (((biased as u64 - 1) << self.fraction_bits) + significand),
            _ => sign | significand >> (1 - biased).min(63),
        }
    }
}

/// Reads what follows `0x`.
fn parse_hex(negative: bool, text: &str) -> Option<Exact> {
    let (digits, power) = text.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let (downward, power) = split_sign(power);
    let append = |number: i64, digit: char| Some((number * 10 + i64::from(digit.to_digit(10)?)).min(1 << 48));
    let power = power.chars().try_fold(0, append).filter(|_| !power.is_empty())?;
    let (mut mantissa, mut exponent) = (0, if downward { -power } else { power } - 4 * fraction.len() as i64);
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            exponent += 4;
        }
    }
    Some(Exact { negative, mantissa, exponent })
}

fn write_hex(Exact { negative, mantissa, exponent }: Exact, out: &mut String) {
    out.push_str(if negative { "-0x" } else { "0x" });
    let Some(top_bit) = mantissa.checked_ilog2() else { return out.push_str("0p+0") };
    let fraction = format!("{:016x}", mantissa << (63 - top_bit) << 1);
    let fraction = fraction.trim_end_matches('0');
    let point = if fraction.is_empty() { "" } else { "." };
    let _ = write!(out, "1{point}{fraction}p{:+}", exponent + i64::from(top_bit));
}

/// Writes like C's `%.9g`.
fn write_single(value: f32, out: &mut String) {
    // Times a power of ten up to the twelfth, 24 bits still fit a double's 53, so this finds nine digits exactly.
    let scaled = |decimals: u32| f64::from(value.abs()) * 10u64.pow(decimals) as f64;
    let Some(decimals) = (0..=12).find(|&decimals| value == 0.0 || (1e8..1e9).contains(&scaled(decimals))) else {
        return write_general(value.into(), 9, out);
    };
    let (digits, unit) = (scaled(decimals).round_ties_even() as u64, 10u64.pow(decimals));
    out.push_str(if value.is_sign_negative() { "-" } else { "" });
    write_decimal(digits / unit, out);
    if digits % unit != 0 {
        // The added unit keeps the fraction's leading zeros.
        out.push('.');
        out.push_str((unit + digits % unit).format_into(&mut NumBuffer::new())[1..].trim_end_matches('0'));
    }
}

/// Writes like C's `%.{digits}g`.
fn write_general(value: f64, digits: usize, out: &mut String) {
    fn trimmed(number: &str) -> &str {
        if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
    }
    let scientific = format!("{value:.*e}", digits - 1);
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    let exponent: isize = exponent.parse().unwrap_or_default();
    match (digits - 1).checked_add_signed(-exponent).filter(|_| exponent >= -4) {
        Some(decimals) => out.push_str(trimmed(&format!("{value:.decimals$}"))),
        None => _ = write!(out, "{}e{exponent:+03}", trimmed(mantissa)),
    }
}

#[test]
fn the_short_way_to_write_a_single_agrees_with_the_general_one() {
    let near_tens = (-6..11).flat_map(|power| (0..5).map(move |step| 10f32.powi(power).to_bits() + step - 2));
    let halves = (0..2000).map(|step| (1_000_000.0 + step as f32 / 16.0).to_bits());
    for bits in (0x3500_0000..0x5000_0000).step_by(9973).chain(near_tens).chain(halves) {
        let (mut short, mut general) = (String::new(), String::new());
        write_single(f32::from_bits(bits), &mut short);
        write_general(f32::from_bits(bits).into(), 9, &mut general);
        assert_eq!(short, general);
    }
}

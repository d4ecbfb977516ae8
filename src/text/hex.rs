//! Reads a module that is spelled in hexadecimal.

use super::AssembleError;
use super::lexer::Token;
use super::number::strip_hex_prefix;

/// The numbers in a dump. Compilers put braces around them and `//` comments before them.
fn tokens(source: &str) -> impl Iterator<Item = Token<'_>> {
    let is_separator = |character: char| character.is_whitespace() || matches!(character, ',' | '{' | '}' | '\0');
    (source.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code)))
        .flat_map(move |line| line.split(is_separator))
        .filter(|text| !text.is_empty())
        .map(|text| Token { text, start: text.as_ptr().addr() - source.as_ptr().addr() })
}

/// Whether `source` starts as only a dump can.
pub fn is_dump(source: &str) -> bool {
    tokens(source).next().is_some_and(|first| first.text.starts_with(['0', 'x', 'X']))
}

fn prefixed(text: &str) -> Option<&str> {
    strip_hex_prefix(text).or_else(|| text.strip_prefix(['x', 'X']))
}

/// The bytes of a dump of words (`0x07230203`), of bytes (`0x03, 0x02`) or of bare pairs of digits (`0302 2307`).
pub fn parse(source: &str) -> Result<Vec<u8>, AssembleError> {
    let first = tokens(source).next().unwrap_or_default();
    let (bare, size) = match prefixed(first.text) {
        Some(digits) => (false, if digits.len() > 2 { 4 } else { 1 }),
        None => (true, 1),
    };
    let mut bytes = Vec::new();
    let mut append = |digits: &[u8]| -> Option<()> {
        let shift_in = |number: u32, &digit: &u8| Some(number << 4 | char::from(digit).to_digit(16)?);
        let fits = if bare { digits.len() == 2 } else { (1..=size * 2).contains(&digits.len()) };
        let number = digits.iter().try_fold(0, shift_in).filter(|_| fits)?;
        bytes.extend_from_slice(&number.to_le_bytes()[..size]);
        Some(())
    };
    for token in tokens(source) {
        let (read, expected) = match (bare, size) {
            (true, _) => (token.text.as_bytes().chunks(2).try_for_each(&mut append), "pairs of hexadecimal digits"),
            (_, 1) => (prefixed(token.text).and_then(|it| append(it.as_bytes())), "bytes such as 0x03"),
            _ => (prefixed(token.text).and_then(|it| append(it.as_bytes())), "words such as 0x07230203"),
        };
        read.ok_or_else(|| *token.error(format!("this hex dump is made of {expected}, but holds {token}")))?;
    }
    Ok(bytes)
}

//! Splits assembly into tokens.

use std::ops::Range;

/// A word, a string with its quotes, or one of `(`, `,` and `)`. It is empty at the end of the source.
#[derive(Clone, Copy, Default)]
pub struct Token<'s> {
    pub text: &'s str,
    pub start: usize,
}

impl Token<'_> {
    pub fn span(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is_opcode(self) -> bool {
        matches!(self.text.as_bytes(), [b'O', b'p', b'A'..=b'Z', ..])
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Word,
    Space,
    Comment,
    Punctuation,
    Quote,
    Backslash,
}

static CLASSES: [Class; 256] = {
    let mut classes = [Class::Word; 256];
    let mut byte = 0;
    while byte < classes.len() {
        classes[byte] = match byte as u8 {
            b' ' | b'\t' | b'\r' | b'\n' | 0 => Class::Space,
            b';' => Class::Comment,
            b'(' | b',' | b')' => Class::Punctuation,
            b'"' => Class::Quote,
            b'\\' => Class::Backslash,
            _ => Class::Word,
        };
        byte += 1;
    }
    classes
};

const fn each(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// How many of these bytes, from the first, are certainly of [`Class::Word`].
#[inline(always)]
fn plain_word_bytes(bytes: u64) -> usize {
    let below = |bytes: u64, limit: u8| bytes.wrapping_sub(each(limit)) & !bytes & each(0x80);
    let doubtful = below(bytes, b'-') | below(bytes ^ each(b';'), 1) | below(bytes ^ each(b'\\'), 1);
    doubtful.trailing_zeros() as usize / 8
}

pub struct Lexer<'s> {
    pub source: &'s str,
    /// The token that [`Lexer::bump`] gives next.
    pub current: Token<'s>,
    /// Where the token before `current` ends.
    pub previous_end: usize,
    /// Where the token after `current` starts.
    following: usize,
}

impl<'s> Lexer<'s> {
    pub fn new(source: &'s str) -> Self {
        let mut lexer = Self { source, current: Token::default(), previous_end: 0, following: 0 };
        lexer.following = lexer.skip_space(0);
        lexer.bump();
        lexer
    }

    pub fn tokens(source: &'s str) -> impl Iterator<Item = Token<'s>> {
        let mut lexer = Self::new(source);
        std::iter::from_fn(move || (!lexer.at_end()).then(|| lexer.bump()))
    }

    #[inline(always)]
    pub fn bump(&mut self) -> Token<'s> {
        let start = self.following;
        let end = self.token_end(start);
        self.following = self.skip_space(end);
        self.previous_end = self.current.span().end;
        std::mem::replace(&mut self.current, Token { text: &self.source[start..end], start })
    }

    /// Passes the current token, and returns whether it also passed a `= ` after it. A shortcut for the commonest token.
    #[inline]
    pub fn bump_with_equals(&mut self) -> bool {
        let found = self.source.as_bytes()[self.following..].starts_with(b"= ");
        if found {
            self.following = self.skip_space(self.following + 2);
        }
        self.bump();
        found
    }

    pub fn at_end(&self) -> bool {
        self.current.text.is_empty()
    }

    /// Whether the current token is an operand, and not the start of the next instruction.
    #[inline]
    pub fn at_operand(&self) -> bool {
        match self.current.text.as_bytes() {
            [] => false,
            [b'%', ..] => self.source.as_bytes().get(self.following) != Some(&b'='),
            _ => !self.current.is_opcode(),
        }
    }

    #[inline(always)]
    fn class(&self, at: usize) -> Option<Class> {
        self.source.as_bytes().get(at).map(|&byte| CLASSES[usize::from(byte)])
    }

    #[inline(always)]
    fn eight(&self, at: usize) -> Option<u64> {
        self.source.as_bytes().get(at..)?.first_chunk().copied().map(u64::from_le_bytes)
    }

    #[inline(always)]
    fn skip_space(&self, mut at: usize) -> usize {
        loop {
            match self.class(at) {
                Some(Class::Space) => {
                    at += 1;
                    // Indentation goes by eight bytes at a time.
                    at += self.eight(at).map_or(0, |bytes| (bytes ^ each(b' ')).trailing_zeros() as usize / 8);
                }
                Some(Class::Comment) => at = self.source[at..].find('\n').map_or(self.source.len(), |end| at + end),
                _ => return at,
            }
        }
    }

    #[inline(always)]
    fn token_end(&self, start: usize) -> usize {
        let mut at = start;
        while self.class(at) == Some(Class::Word) {
            at += 1;
            at += self.eight(at).map_or(0, plain_word_bytes);
        }
        match self.class(at) {
            Some(Class::Quote | Class::Backslash) => self.quoted_end(at),
            Some(Class::Punctuation) if at == start => at + 1,
            _ => at,
        }
    }

    #[inline(never)]
    fn quoted_end(&self, mut at: usize) -> usize {
        let mut quoted = false;
        while let Some(class) = self.class(at) {
            match class {
                Class::Backslash => at += 1,
                Class::Quote => quoted = !quoted,
                Class::Space | Class::Comment | Class::Punctuation if !quoted => break,
                _ => {}
            }
            at += 1;
        }
        at.min(self.source.len())
    }

    /// Whether the first line break outside a string is CRLF.
    pub fn has_crlf_lines(source: &'s str) -> bool {
        let mut lexer = Self::new(source);
        loop {
            match source[lexer.previous_end..lexer.current.start].split_once('\n') {
                Some((line, _)) => return line.ends_with('\r'),
                None if lexer.at_end() => return false,
                None => lexer.bump(),
            };
        }
    }
}

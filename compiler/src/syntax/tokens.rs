//! What pest finds in a string, in a flat form that can be kept.
//!
//! Parsing takes over half the time of loading rules. Most strings are those of the built-in files, so the build
//! stores their tokens.

use std::collections::BTreeMap;
use std::sync::Mutex;

use foldhash::HashMap;
use pest::error::Error;
use pest::iterators::Pairs;

#[derive(pest_derive::Parser)]
#[grammar = "syntax/expression.pest"]
struct Grammar;

/// `let`, `if` and `!` nest without brackets, as deeply as a string's length lets them. With at most three tokens for
/// each byte, this also keeps every field of one within 16 bits.
pub(super) const MAX_BYTES: usize = 16 * 1024;

/// Four numbers: its rule, its start, its end, and how many of the following tokens lie inside it.
type Token = [[u8; 2]; 4];

/// The tokens of strings, by the rule that they were parsed with.
#[derive(Default)]
pub struct Parses {
    stored: HashMap<(u16, &'static [u8]), &'static [Token]>,
    fresh: Mutex<BTreeMap<(u16, String), Vec<Token>>>,
}

impl Parses {
    /// Those that have been parsed so far.
    pub fn to_bytes(&self) -> Vec<u8> {
        let fresh = self.fresh.lock().expect("no parse has panicked");
        let all: Vec<_> = fresh.iter().map(|(key, tokens)| (key, tokens.as_flattened().as_flattened())).collect();
        postcard::to_vec(&all).expect("tokens are plain data")
    }

    /// Reads what [`Parses::to_bytes`] wrote in the same build.
    pub fn from_bytes(bytes: &'static [u8]) -> Self {
        let all: Vec<(_, &[u8])> = postcard::from_bytes_exact(bytes).expect("this build wrote these bytes");
        let stored = all.into_iter().map(|(key, bytes)| (key, bytes.as_chunks().0.as_chunks().0)).collect();
        Self { stored, ..Self::default() }
    }

    /// Gives `read` the outermost parts of `text`, which has at most [`MAX_BYTES`].
    pub(super) fn parse<'a, T>(
        &self,
        rule: Rule,
        text: &'a str,
        read: impl FnOnce(Parts<'a, '_>) -> T,
    ) -> Result<T, Box<Error<Rule>>> {
        if let Some(tokens) = self.stored.get(&(rule as u16, text.as_bytes())) {
            return Ok(read(Parts { text, tokens }));
        }
        let mut tokens = Vec::new();
        flatten(<Grammar as pest::Parser<Rule>>::parse(rule, text)?, &mut tokens);
        let result = read(Parts { text, tokens: &tokens });
        self.fresh.lock().expect("no parse has panicked").insert((rule as u16, text.to_owned()), tokens);
        Ok(result)
    }
}

fn flatten(pairs: Pairs<Rule>, tokens: &mut Vec<Token>) {
    for pair in pairs {
        // This leaves out the end of the input.
        let Some(rule) = Rule::all_rules().iter().position(|&rule| rule == pair.as_rule()) else { continue };
        let (at, span) = (tokens.len(), pair.as_span());
        tokens.push(Token::default());
        flatten(pair.into_inner(), tokens);
        tokens[at] = [rule, span.start(), span.end(), tokens.len() - at - 1].map(|n| (n as u16).to_le_bytes());
    }
}

/// What one rule of the pest grammar matched.
#[derive(Clone, Copy)]
pub(super) struct Matched<'a, 't> {
    pub rule: Rule,
    pub text: &'a str,
    pub parts: Parts<'a, 't>,
}

/// Matches that follow each other.
#[derive(Clone, Copy)]
pub(super) struct Parts<'a, 't> {
    /// The whole string.
    text: &'a str,
    tokens: &'t [Token],
}

impl<'a, 't> Parts<'a, 't> {
    pub fn required(&mut self) -> Matched<'a, 't> {
        self.next().expect("the pest grammar requires this part")
    }
}

impl<'a, 't> Iterator for Parts<'a, 't> {
    type Item = Matched<'a, 't>;

    fn next(&mut self) -> Option<Self::Item> {
        let (token, rest) = self.tokens.split_first()?;
        let [rule, start, end, inside] = token.map(|number| usize::from(u16::from_le_bytes(number)));
        let inner;
        (inner, self.tokens) = rest.split_at(inside);
        Some(Matched {
            rule: Rule::all_rules()[rule],
            text: &self.text[start..end],
            parts: Self { tokens: inner, ..*self },
        })
    }
}

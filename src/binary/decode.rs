//! Decoding takes two passes. [`frame`] splits the words into instructions and notes what each defines. [`resolve`]
//! then reads the operands, one operation at a time, so that the processor can predict its branches.

use std::borrow::Cow;

use super::error::Errors;
use super::{Buffers, DecodeError, Header, MAGIC, Malformed, Module, Presence, frame, resolve};
use crate::grammar;

pub(super) const HEADER_WORDS: usize = 5;

impl<'w> Module<'w> {
    pub(crate) fn decode_into(words: &'w [u32], mut index: Box<Buffers>) -> Self {
        let words: Cow<[u32]> = match words.first() {
            Some(first) if first.swap_bytes() == MAGIC => words.iter().map(|word| word.swap_bytes()).collect(),
            _ => words.into(),
        };
        let mut errors = Errors::default();
        let (header, readable) = match read_header(&words) {
            Ok(header) => (header, &words[..]),
            Err(cause) => {
                errors.note(DecodeError { instruction: None, word: 0, op: None, cause });
                Default::default()
            }
        };
        index.reset(readable.len(), header.bound);
        frame::instructions(readable, &mut index, &mut errors);
        let type_count = index.group_by_op();
        resolve::operands(readable, &mut index, &mut errors);
        let errors = errors.earliest();
        index.enumerants.all.iter().for_each(|&enumerant| index.presence.add_enumerant(enumerant));
        // What follows an error is not noted, but rules can still read it.
        if !errors.is_empty() {
            index.presence = Presence::EVERYTHING;
        }
        Self { words, header, count: index.by_op.len(), index, type_count, errors }
    }
}

fn read_header(words: &[u32]) -> Result<Header, Malformed> {
    match *words {
        [magic, ..] if magic != MAGIC => Err(Malformed::Magic(magic)),
        _ if words.len() > Module::MAX_WORDS => Err(Malformed::TooLarge { words: words.len() }),
        [_, version, generator, bound, schema, ..] => {
            let known = version & 0xff == 0 && (0x1_0000..=grammar::VERSION).contains(&version);
            known.then_some(Header { version, generator, bound, schema }).ok_or(Malformed::Version(version))
        }
        _ => Err(Malformed::ShortHeader { words: words.len() }),
    }
}

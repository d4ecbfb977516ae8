//! A cache as bytes: VK_EXT_validation_cache's header, then a checksum and the sorted entries if there are any.

use super::Digest;

/// The header's length and its version, each least significant byte first.
pub const SIGNATURE: [u8; 8] = [HEADER as u8, 0, 0, 0, 1, 0, 0, 0];
const HEADER: usize = 24;
const DIGEST: usize = size_of::<Digest>();

/// What a blob turned out to be. Only a current one gives entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// It is sound and has this build's UUID, or it has no bytes at all.
    Current,
    /// It is from another build or other rules, which have this UUID.
    Stale([u8; 16]),
    /// It was cut short or changed.
    Damaged,
}

/// Whether these bytes are a cache, or the start of one.
pub fn is_cache(bytes: &[u8]) -> bool {
    bytes.iter().zip(SIGNATURE).all(|(&found, expected)| found == expected)
}

pub fn size(entries: usize) -> usize {
    if entries == 0 { HEADER } else { HEADER + DIGEST + entries * DIGEST }
}

pub fn read<'b>(uuid: &[u8; 16], bytes: &'b [u8]) -> (&'b [Digest], State) {
    let Some((found, body)) = bytes.strip_prefix(&SIGNATURE).and_then(<[u8]>::split_first_chunk) else {
        return (&[], if bytes.is_empty() { State::Current } else { State::Damaged });
    };
    match body.as_chunks::<DIGEST>() {
        _ if found != uuid => (&[], State::Stale(*found)),
        ([], []) => (&[], State::Current),
        ([checksum, entries @ ..], []) if blake3::hash(entries.as_flattened()) == *checksum => {
            (entries, State::Current)
        }
        _ => (&[], State::Damaged),
    }
}

/// Writes as many entries as fit, and returns the size of the blob.
pub fn write(uuid: &[u8; 16], entries: &[Digest], buffer: &mut [u8]) -> usize {
    let Some((header, body)) = buffer.split_at_mut_checked(HEADER) else { return 0 };
    header.copy_from_slice(&[&SIGNATURE[..], uuid].concat());
    let Some((checksum, room)) = body.as_chunks_mut::<DIGEST>().0.split_first_mut() else { return HEADER };
    let entries = &entries[..entries.len().min(room.len())];
    if !entries.is_empty() {
        *checksum = blake3::hash(entries.as_flattened()).into();
        room[..entries.len()].copy_from_slice(entries);
    }
    size(entries.len())
}

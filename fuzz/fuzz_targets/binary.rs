//! The decoder, and validation, rendering, `dis`, `flatten` and `instrument` behind it.
#![no_main]

#[path = "../../tests/properties/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise::module(&[&spirule::binary::MAGIC.to_le_bytes(), &bytes[..bytes.len() & !3]].concat());
});

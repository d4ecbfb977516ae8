//! The readers of assembly and hex dumps, and all that comes behind the decoder.
#![no_main]

#[path = "../../tests/properties/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise::module(bytes);
});

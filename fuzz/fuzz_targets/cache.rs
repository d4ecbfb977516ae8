//! The reader of cache blobs.
#![no_main]

#[path = "../../tests/properties/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise::cache(bytes);
});

//! What the fuzzers have found, cut down to the cause.

use spirule::binary::MAGIC;

use super::{exercise, on_a_new_small_stack};

/// A new thread has no buffers from an earlier module, which can hide a read past their end.
fn survives(words: &[u32]) {
    on_a_new_small_stack(|| exercise::module(bytemuck::cast_slice(words)));
}

#[test]
fn an_unknown_version_as_a_thread_s_first_module() {
    survives(&[MAGIC, 0x0009_0900, 0, 1, 0]);
}

#[test]
fn a_tiny_module_that_claims_every_id() {
    const TYPE_VOID: u32 = 2 << 16 | 19;
    survives(&[MAGIC, 0x0001_0000, 0, u32::MAX, 0, TYPE_VOID, u32::MAX - 1]);
}

#[test]
fn caches_that_are_cut_short() {
    (0..100).for_each(|size| exercise::cache(&vec![24; size]));
}

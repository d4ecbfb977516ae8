//! Spares a run most of its page faults.

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn expect(_: usize) {}

/// Prepares the heap for what this thread is about to allocate.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn expect(bytes: usize) {
    use std::cell::Cell;

    /// For less than this, clearing one huge page costs more than the page faults that it saves.
    const LARGE: usize = 320 << 10;

    thread_local!(static PREPARED: Cell<Option<bool>> = const { Cell::new(None) });
    let is_large = bytes > LARGE;
    if PREPARED.get() < Some(is_large) {
        PREPARED.set(Some(is_large));
        if is_large { glibc::use_huge_pages(bytes) } else { glibc::map_at_once(bytes) }
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(
    unsafe_code,
    reason = "a tenth less time on folders of large modules, a quarter less on one of 0.2 MB, and 5% on a few of 10 KB"
)]
mod glibc {
    /// The most of the heap that is advised. glibc serves no larger allocation from its heap than 32 MiB.
    const ROOM: usize = 24 << 20;
    const HUGE_PAGE: usize = 2 << 20;

    /// Has the next allocations come from transparent huge pages: at least one, but no more than they will fill.
    pub fn use_huge_pages(bytes: usize) {
        keep_freed();
        let mut room = Vec::with_capacity(ROOM);
        let length = (bytes / HUGE_PAGE * HUGE_PAGE).clamp(HUGE_PAGE, ROOM - HUGE_PAGE);
        let skipped = advise(&mut room, HUGE_PAGE, length, libc::MADV_HUGEPAGE);
        // The advised part becomes the top of the heap again. What lies before it stays taken, and is never touched.
        room.shrink_to(skipped);
        room.leak();
    }

    /// Maps the top of the heap with one call.
    pub fn map_at_once(bytes: usize) {
        const PAGE: usize = 4 << 10;

        keep_freed();
        advise(&mut Vec::with_capacity(bytes + PAGE), PAGE, bytes, libc::MADV_POPULATE_WRITE);
    }

    /// Has the heap serve large allocations too, and keep them when they are freed.
    fn keep_freed() {
        // SAFETY: both settings only tune the allocator, which takes its own lock to change them.
        unsafe {
            libc::mallopt(libc::M_MMAP_THRESHOLD, (ROOM + HUGE_PAGE) as libc::c_int);
            libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * ROOM as libc::c_int);
        }
    }

    /// Gives advice on `length` bytes from the first aligned one, and says which that is.
    fn advise(room: &mut Vec<u8>, alignment: usize, length: usize, advice: libc::c_int) -> usize {
        let skipped = room.as_ptr().align_offset(alignment);
        let aligned = &mut room.spare_capacity_mut()[skipped..][..length];
        // SAFETY: the range lies within `room`, and neither advice changes contents. A refusal is harmless.
        unsafe { libc::madvise(aligned.as_mut_ptr().cast(), aligned.len(), advice) };
        skipped
    }
}

//! Spares a run on a large module most of its page faults.

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn prepare(_: usize) {}

/// Has what this thread allocates next come from transparent huge pages: at least one, but no more than it is
/// expected to fill.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "a tenth less time on folders of large modules, and a quarter less on one of 0.2 MB")]
pub fn prepare(expected_bytes: usize) {
    use std::cell::Cell;

    /// How much of the heap is advised. glibc serves no larger allocation from its heap than 32 MiB.
    const ROOM: usize = 24 << 20;
    const HUGE_PAGE: usize = 2 << 20;

    thread_local!(static PREPARED: Cell<bool> = const { Cell::new(false) });
    if PREPARED.replace(true) {
        return;
    }
    // SAFETY: both settings only tune the allocator, which takes its own lock to change them.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, (ROOM + HUGE_PAGE) as libc::c_int);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * ROOM as libc::c_int);
    }
    let mut room = Vec::<u8>::with_capacity(ROOM);
    let skipped = room.as_ptr().align_offset(HUGE_PAGE);
    let aligned = &mut room.spare_capacity_mut()[skipped..]
        [..(expected_bytes / HUGE_PAGE * HUGE_PAGE).clamp(HUGE_PAGE, ROOM - HUGE_PAGE)];
    // SAFETY: the range lies within `room`, and this advice changes no contents. It may be refused, which is harmless.
    unsafe { libc::madvise(aligned.as_mut_ptr().cast(), aligned.len(), libc::MADV_HUGEPAGE) };
    // The advised part becomes the top of the heap again. What lies before it stays taken, and is never touched.
    room.shrink_to(skipped);
    room.leak();
}

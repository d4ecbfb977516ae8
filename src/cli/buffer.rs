//! Memory that files are read into.

use std::io::{self, Read};
use std::ops::{Deref, Range};

/// The allocator puts a large buffer 16 bytes past the start of a page. Some AMD processors take nine times as long to
/// read a file to there.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
struct Aligned([u8; STEP]);

const STEP: usize = 32;

/// The contents of one file or of several.
#[derive(Default)]
pub struct Buffer {
    room: Vec<Aligned>,
    end: usize,
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.room)[..self.end]
    }
}

impl Buffer {
    /// Keeps the memory for further files.
    pub fn clear(&mut self) {
        self.end = 0;
    }

    /// Reads most files with one system call and a second that finds the end, and says where it put them.
    /// `read_to_end` would first ask for the `size`, or else start with small reads.
    pub fn append(
        &mut self,
        mut input: impl Read,
        is_only_file: bool,
        size: impl Fn() -> io::Result<u64>,
    ) -> io::Result<Range<usize>> {
        const FIRST: usize = 8 << 10;
        const LARGE: usize = 64 << 10;
        const MEMORY_PER_BYTE: usize = 5;
        const MEMORY_PER_RUN: usize = 40 << 10;
        // One word more than any module, so that the decoder refuses an endless input.
        const MOST: usize = spirule::binary::Module::MAX_WORDS * 4 + 4;
        let (start, mut length) = (self.end.next_multiple_of(STEP), 0);
        while length < MOST {
            if start + length >= self.room.len() * STEP {
                let known = if length == 0 { FIRST } else { size()?.min(MOST as u64) as usize + 1 };
                let room = if known > length { known } else { 2 * length }.min(MOST);
                if room > FIRST {
                    let memory = room.saturating_mul(MEMORY_PER_BYTE) + MEMORY_PER_RUN;
                    // Where one of many files is large, larger ones may follow.
                    super::pages::expect(if is_only_file || room <= LARGE { memory } else { usize::MAX });
                }
                let steps = (start + room).div_ceil(STEP);
                self.room.try_reserve_exact(steps - self.room.len())?;
                self.room.resize(steps, Aligned::default());
            }
            match input.read(&mut bytemuck::cast_slice_mut(&mut self.room)[start + length..]) {
                Ok(0) => break,
                Ok(count) => length += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        self.end = start + length.min(MOST);
        Ok(start..self.end)
    }
}

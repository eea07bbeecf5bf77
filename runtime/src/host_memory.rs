//! Memory that Rust does not own: the application's, and mapped device memory.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::boxes::{offset_at, packed_pitches, volume};

/// Bytes that are only ever copied, never borrowed, since their owner may change them.
#[derive(Clone, Copy, Debug)]
pub struct HostMemory {
    start: *mut u8,
    len: usize,
}

// SAFETY: whoever made it promised that the bytes stay valid, on any thread.
unsafe impl Send for HostMemory {}
// SAFETY: as above.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    /// # Safety
    /// The bytes must stay valid until the command, or the object, that is given them is done. They must be writable
    /// if they are a destination.
    pub unsafe fn new(start: *mut u8, len: usize) -> Self {
        Self { start, len }
    }

    /// Lends a slice as a source.
    pub(crate) fn with_bytes<T>(bytes: &[u8], work: impl FnOnce(Self) -> T) -> T {
        work(Self { start: bytes.as_ptr().cast_mut(), len: bytes.len() })
    }

    pub(crate) fn pointer(self) -> *mut u8 {
        self.start
    }

    pub(crate) fn addresses(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len
    }

    pub(crate) fn part(self, offset: usize, len: usize) -> Self {
        assert!(offset <= self.len && len <= self.len - offset);
        Self { start: self.start.wrapping_add(offset), len }
    }

    pub(crate) fn advanced(self, offset: usize) -> Self {
        self.part(offset, self.len.saturating_sub(offset))
    }

    pub(crate) fn write_words(self, words: &[u32]) {
        self.part(0, size_of_val(words))
            .copy_run(Self { start: words.as_ptr().cast_mut().cast(), len: size_of_val(words) });
    }

    pub(crate) fn read_words(self, first: usize, count: usize) -> Vec<u32> {
        let mut words = vec![0u32; count];
        Self { start: words.as_mut_ptr().cast(), len: count * 4 }.copy_run(self.part(first * 4, count * 4));
        words
    }

    /// Repeats a pattern whose size divides ours. Never reads the destination, which may be uncached.
    pub(crate) fn fill(self, pattern: &[u8]) {
        let tile = pattern.repeat(self.len.min(4096).div_ceil(pattern.len()).max(1));
        for offset in (0..self.len).step_by(tile.len()) {
            let len = tile.len().min(self.len - offset);
            Self::with_bytes(&tile[..len], |tile| self.part(offset, len).copy_run(tile));
        }
    }

    fn copy_run(self, from: Self) {
        assert_eq!(self.len, from.len);
        // SAFETY: both are valid for this length, and `copy` lets them overlap.
        unsafe { std::ptr::copy(from.start, self.start, self.len) }
    }
}

/// A box of bytes that starts at the start of `memory`.
#[derive(Clone, Copy)]
pub(crate) struct HostRect {
    pub memory: HostMemory,
    pub pitches: [usize; 2],
}

/// What a thread takes of a large copy at a time.
const SHARE_BYTES: usize = 128 << 10;

/// One core cannot keep up with the memory bus, or with a GPU's.
fn copy_threads() -> Option<&'static ThreadPool> {
    static THREADS: OnceLock<Option<ThreadPool>> = OnceLock::new();
    let start = || {
        let cores = std::thread::available_parallelism().ok()?.get();
        let count = (cores / 2).max(cores.saturating_sub(4)).min(12);
        let builder = ThreadPoolBuilder::new().num_threads(count).thread_name(|_| "clvk copy".into());
        (count > 1).then(|| builder.build().ok())?
    };
    THREADS.get_or_init(start).as_ref()
}

impl HostRect {
    pub fn packed(memory: HostMemory, extent: [usize; 3]) -> Self {
        Self { memory, pitches: packed_pitches(extent) }
    }

    pub fn at(self, origin: [usize; 3]) -> Self {
        Self { memory: self.memory.advanced(offset_at(self.pitches, origin)), ..self }
    }

    pub fn copy_from(self, from: Self, extent: [usize; 3]) {
        if self.memory.start == from.memory.start && self.pitches == from.pitches {
            return;
        }
        let shares = volume(extent) / SHARE_BYTES;
        let Some(threads) = (shares >= 8).then(copy_threads).flatten() else { return self.copy_rows(from, extent) };
        let axis = (1..3).rev().find(|&axis| extent[axis] >= shares).unwrap_or(0);
        let step = extent[axis].div_ceil(shares).next_multiple_of(if axis == 0 { 64 } else { 1 });
        // Threads take shares as they come free, since cores differ in speed and in how soon they wake.
        let next = AtomicUsize::new(0);
        let copy_shares = || {
            let starts = std::iter::repeat_with(|| next.fetch_add(step, Ordering::Relaxed));
            for start in starts.take_while(|&start| start < extent[axis]) {
                let (mut origin, mut size) = ([0; 3], extent);
                (origin[axis], size[axis]) = (start, step.min(extent[axis] - start));
                self.at(origin).copy_rows(from.at(origin), size);
            }
        };
        threads.in_place_scope(|scope| {
            (0..threads.current_num_threads().min(shares / 2 - 1)).for_each(|_| scope.spawn(|_| copy_shares()));
            copy_shares();
        });
    }

    fn copy_rows(self, from: Self, [width, height, depth]: [usize; 3]) {
        let is_contiguous = self.pitches[0] == width && from.pitches[0] == width;
        let (width, height) = if is_contiguous { (width * height, 1) } else { (width, height) };
        for z in 0..depth {
            for y in 0..height {
                self.at([0, y, z]).memory.part(0, width).copy_run(from.at([0, y, z]).memory.part(0, width));
            }
        }
    }
}

//! Memory that Rust does not own: the application's, and mapped device memory.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::boxes::{offset_at, packed_pitches, volume};

/// No system protects memory in smaller units.
const SMALLEST_PAGE_BYTES: usize = 4096;

/// Host memory that a command or an object may keep: it stays valid for as long as this value does.
#[derive(Clone)]
pub struct HostMemory {
    bytes: HostView<'static>,
    /// What frees the memory, where that is not the application.
    owner: Option<Arc<dyn Send + Sync>>,
}

impl HostMemory {
    /// Wraps memory that someone else frees.
    ///
    /// # Safety
    /// The bytes must stay valid, on any thread, until this value and its clones have gone or the command that has
    /// them is done. They must be writable if they are a destination.
    pub unsafe fn new(start: *mut u8, len: usize) -> Self {
        Self { bytes: HostView { start, len, writes: Writes::Allowed, lifetime: PhantomData }, owner: None }
    }

    /// Keeps `owner` for as long as the memory is in use.
    pub(crate) fn owned_by(self, owner: Arc<dyn Send + Sync>) -> Self {
        Self { owner: Some(owner), ..self }
    }

    /// A copy to the result leaves alone each page that already holds its bytes, so that page may be read-only.
    pub(crate) fn sparing_pages(&self) -> Self {
        Self { bytes: HostView { writes: Writes::OnlyChanges, ..self.bytes }, owner: self.owner.clone() }
    }

    pub(crate) fn view(&self) -> HostView<'_> {
        self.bytes
    }

    pub(crate) fn part(&self, offset: usize, len: usize) -> Self {
        Self { bytes: self.bytes.part(offset, len), owner: self.owner.clone() }
    }

    pub(crate) fn advanced(&self, offset: usize) -> Self {
        Self { bytes: self.bytes.advanced(offset), owner: self.owner.clone() }
    }

    pub(crate) fn addresses(&self) -> Range<usize> {
        self.bytes.addresses()
    }
}

/// Borrowed host memory. It is only ever copied, never made a slice, since its owner or the device may change it.
#[derive(Clone, Copy)]
pub(crate) struct HostView<'a> {
    start: *mut u8,
    len: usize,
    writes: Writes,
    lifetime: PhantomData<&'a [u8]>,
}

#[derive(Clone, Copy)]
enum Writes {
    Allowed,
    OnlyChanges,
    Forbidden,
}

// SAFETY: a view is of a shared slice, which it never writes, or of a `HostMemory`, which is valid on any thread.
unsafe impl Send for HostView<'_> {}
// SAFETY: as above.
unsafe impl Sync for HostView<'_> {}

impl<'a> HostView<'a> {
    /// Lends a slice as a source.
    pub fn of(bytes: &'a [u8]) -> Self {
        Self { start: bytes.as_ptr().cast_mut(), len: bytes.len(), writes: Writes::Forbidden, lifetime: PhantomData }
    }

    pub fn pointer(self) -> *mut u8 {
        self.start
    }

    pub fn addresses(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len
    }

    pub fn part(self, offset: usize, len: usize) -> Self {
        assert!(offset <= self.len && len <= self.len - offset);
        Self { start: self.start.wrapping_add(offset), len, ..self }
    }

    pub fn advanced(self, offset: usize) -> Self {
        self.part(offset, self.len.saturating_sub(offset))
    }

    pub fn write_words(self, words: &[u32]) {
        self.part(0, size_of_val(words)).copy_run(HostView::of(bytemuck::cast_slice(words)));
    }

    pub fn read_words(self, first: usize, count: usize) -> Vec<u32> {
        let (source, mut words) = (self.part(first * 4, count * 4), vec![0u32; count]);
        // SAFETY: both are valid for this length, and the vector is new.
        unsafe { std::ptr::copy_nonoverlapping(source.start, words.as_mut_ptr().cast(), source.len) };
        words
    }

    pub fn to_vec(self) -> Vec<u8> {
        let mut bytes = vec![0; self.len];
        // SAFETY: both are valid for this length, and the vector is new.
        unsafe { std::ptr::copy_nonoverlapping(self.start, bytes.as_mut_ptr(), self.len) };
        bytes
    }

    /// Repeats a pattern whose size divides ours. Never reads the destination, which may be uncached.
    pub fn fill(self, pattern: &[u8]) {
        let tile = pattern.repeat(self.len.min(4096).div_ceil(pattern.len()).max(1));
        for offset in (0..self.len).step_by(tile.len()) {
            let len = tile.len().min(self.len - offset);
            self.part(offset, len).copy_run(HostView::of(&tile[..len]));
        }
    }

    fn copy_run(self, from: HostView) {
        assert_eq!(self.len, from.len);
        match self.writes {
            // SAFETY: both are valid for this length, and `copy` lets them overlap.
            Writes::Allowed => unsafe { std::ptr::copy(from.start, self.start, self.len) },
            Writes::OnlyChanges => self.copy_changes(from),
            Writes::Forbidden => panic!("a borrowed slice cannot be a destination"),
        }
    }

    /// A comparison ends at the first difference, so this costs no more than a plain copy.
    fn copy_changes(self, from: HostView) {
        let mut done = 0;
        while done < self.len {
            let len = (SMALLEST_PAGE_BYTES - (self.start.addr() + done) % SMALLEST_PAGE_BYTES).min(self.len - done);
            let (page, source) = (self.part(done, len), from.part(done, len));
            // SAFETY: both are valid for this length.
            if unsafe { libc::memcmp(page.start.cast(), source.start.cast(), len) } != 0 {
                Self { writes: Writes::Allowed, ..page }.copy_run(source);
            }
            done += len;
        }
    }
}

/// A box of bytes that starts at the start of `memory`.
#[derive(Clone, Copy)]
pub(crate) struct HostRect<'a> {
    pub memory: HostView<'a>,
    pub pitches: [usize; 2],
}

/// What a thread takes of a large copy at a time.
const SHARE_BYTES: usize = 128 << 10;

/// One core cannot keep up with the memory bus, or with a GPU's.
fn copy_threads() -> Option<&'static ThreadPool> {
    static THREADS: OnceLock<Option<ThreadPool>> = OnceLock::new();
    static HAVE_STARTED: AtomicBool = AtomicBool::new(false);
    let start = || {
        let cores = std::thread::available_parallelism().ok()?.get();
        let count = (cores / 2).max(cores.saturating_sub(4)).min(12);
        let builder = ThreadPoolBuilder::new().num_threads(count).thread_name(|_| "clvk copy".into());
        (count > 1).then(|| builder.start_handler(|_| HAVE_STARTED.store(true, Ordering::Relaxed)).build().ok())?
    };
    // Under a plug-in's constructor they cannot start, since that takes the dynamic loader's lock.
    THREADS.get_or_init(start).as_ref().filter(|_| HAVE_STARTED.load(Ordering::Relaxed))
}

impl<'a> HostRect<'a> {
    pub fn packed(memory: HostView<'a>, extent: [usize; 3]) -> Self {
        Self { memory, pitches: packed_pitches(extent) }
    }

    pub fn at(self, origin: [usize; 3]) -> Self {
        Self { memory: self.memory.advanced(offset_at(self.pitches, origin)), ..self }
    }

    pub fn copy_from(self, from: HostRect, extent: [usize; 3]) {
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

    fn copy_rows(self, from: HostRect, [width, height, depth]: [usize; 3]) {
        let is_contiguous = self.pitches[0] == width && from.pitches[0] == width;
        let (width, height) = if is_contiguous { (width * height, 1) } else { (width, height) };
        for z in 0..depth {
            for y in 0..height {
                self.at([0, y, z]).memory.part(0, width).copy_run(from.at([0, y, z]).memory.part(0, width));
            }
        }
    }
}

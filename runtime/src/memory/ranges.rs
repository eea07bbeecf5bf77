//! Hands out parts of a range of bytes, each in constant time.

use offset_allocator::{Allocation, Allocator};

/// The largest alignment that Vulkan lets a device ask of a buffer's offset, or of a range that is not coherent.
pub const GRANULE: u64 = 256;

pub struct Ranges {
    granules: Allocator,
    size: u64,
    taken: usize,
    is_taken_whole: bool,
}

/// A part that must be given back to the [`Ranges`] that it came from.
pub struct Part {
    pub start: u64,
    /// `None` for the whole range.
    granules: Option<Allocation>,
}

impl Ranges {
    /// `pieces` bounds the number of taken and free parts together. Each costs 32 bytes at once.
    pub fn new(size: u64, pieces: u64) -> Self {
        let granules = Allocator::with_max_allocs((size / GRANULE) as u32, pieces.min(size / GRANULE) as u32 + 2);
        Self { granules, size, taken: 0, is_taken_whole: false }
    }

    pub fn is_unused(&self) -> bool {
        self.taken == 0
    }

    pub fn take(&mut self, bytes: u64, align: u64) -> Option<Part> {
        if self.is_taken_whole || bytes > self.size {
            return None;
        }
        let padding = if self.is_unused() { 0 } else { align.saturating_sub(GRANULE) };
        let granules = self.granules.allocate((bytes + padding).div_ceil(GRANULE) as u32);
        // The allocator rounds sizes to classes, and so misses a part that only just fits.
        if granules.is_none() && !self.is_unused() {
            return None;
        }
        self.is_taken_whole = granules.is_none();
        self.taken += 1;
        Some(Part { start: granules.map_or(0, |it| u64::from(it.offset) * GRANULE).next_multiple_of(align), granules })
    }

    pub fn give_back(&mut self, part: Part) {
        self.taken -= 1;
        match part.granules {
            Some(granules) => self.granules.free(granules),
            None => self.is_taken_whole = false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_of_any_size_holds_one_part_of_that_size() {
        for size in (1..200).map(|granules| granules * GRANULE) {
            let mut ranges = Ranges::new(size, 8);
            let whole = ranges.take(size, 1 << 16).unwrap();
            assert!(whole.start == 0 && ranges.take(1, 1).is_none());
            ranges.give_back(whole);
            assert!(ranges.is_unused() && ranges.take(size + 1, 1).is_none() && ranges.take(1, 1).is_some());
        }
    }

    #[test]
    fn parts_are_aligned_and_apart() {
        const SIZE: u64 = 1 << 20;
        let (mut ranges, mut held) = (Ranges::new(SIZE, 64), Vec::<(Part, u64)>::new());
        let mut taken = 0;
        for step in 1..2000u64 {
            let (bytes, align) = (step * 7919 % 50_000 + 1, 1 << (step % 15));
            let Some(part) = ranges.take(bytes, align) else {
                ranges.give_back(held.swap_remove(step as usize % held.len()).0);
                continue;
            };
            assert!(part.start.is_multiple_of(align) && part.start + bytes <= SIZE);
            assert!(
                held.iter().all(|(other, size)| other.start + size <= part.start || part.start + bytes <= other.start)
            );
            held.push((part, bytes));
            taken += 1;
        }
        assert!(taken > 500);
    }
}

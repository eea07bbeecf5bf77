//! Records fills. Vulkan fills only whole words with one value, so the rest is made of copies.

use std::sync::Arc;

use super::Recorder;
use super::copy::End;
use crate::command::{pieces, volume};
use crate::{Buffer, Place, Result};

/// How much of a long pattern comes from the host.
const SEED_BYTES: usize = 16 << 10;
/// Each round of copying makes the filled part this many times longer.
const GROWTH: usize = 32;
/// Of the filled buffer that is copied over an image.
const TILE_BYTES: usize = 4 << 20;

impl Recorder {
    pub(super) fn fill(&mut self, to: &Place, extent: [usize; 3], pattern: &[u8]) -> Result<()> {
        if let (Place::Buffer { buffer, offset, .. }, [bytes, 1, 1]) = (to, extent) {
            return self.fill_range(buffer, *offset, bytes, pattern);
        }
        let tile = self.scratch(volume(extent).min(TILE_BYTES))?;
        self.fill_range(&tile, 0, tile.size(), pattern)?;
        pieces(extent, TILE_BYTES)
            .try_for_each(|(origin, size)| self.copy(&Place::linear(&tile, 0, size), &to.at(origin), size))
    }

    /// `offset` and `bytes` are multiples of the pattern's size.
    pub(super) fn fill_range(
        &mut self,
        buffer: &Arc<Buffer>,
        offset: usize,
        bytes: usize,
        pattern: &[u8],
    ) -> Result<()> {
        let word: [u8; 4] = std::array::from_fn(|index| pattern[index % pattern.len()]);
        if pattern.iter().enumerate().any(|(index, &byte)| byte != word[index % 4]) {
            return self.fill_by_copying(buffer, offset, bytes, pattern);
        }
        let (start, end) = (offset.next_multiple_of(4), (offset + bytes) & !3);
        if start >= end {
            return self.seed(buffer, offset, bytes, pattern);
        }
        let span = self.touch_buffer(buffer, start, end - start, true)?;
        self.begin_transfer(bytes)?.fill(span, (end - start) as u64, u32::from_le_bytes(word));
        self.seed(buffer, offset, start - offset, pattern)?;
        self.seed(buffer, end, offset + bytes - end, pattern)
    }

    fn fill_by_copying(&mut self, buffer: &Arc<Buffer>, offset: usize, bytes: usize, pattern: &[u8]) -> Result<()> {
        let mut filled = bytes.min(SEED_BYTES);
        self.seed(buffer, offset, filled, pattern)?;
        while filled < bytes {
            let length = filled.min(bytes - filled);
            let extent = [length, ((bytes - filled) / length).min(GROWTH - 1), 1];
            let repeated = Place::Buffer { buffer: buffer.clone(), offset, pitches: [0; 2] };
            self.copy(&repeated, &Place::linear(buffer, offset + filled, extent), extent)?;
            filled += volume(extent);
        }
        Ok(())
    }

    fn seed(&mut self, buffer: &Arc<Buffer>, offset: usize, bytes: usize, pattern: &[u8]) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let extent = [bytes, 1, 1];
        let (staged, memory) = self.stage(bytes)?;
        memory.fill(pattern);
        let to = self.touch_buffer(buffer, offset, bytes, true)?;
        self.copy_ends(End::packed(staged, extent), End::packed(to, extent), extent)
    }
}

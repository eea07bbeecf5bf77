//! Records fills. Vulkan fills only whole words with one value, so the rest takes a kernel, or copies.

use std::sync::Arc;

use super::Recorder;
use crate::boxes::{pieces, volume};
use crate::{Buffer, Place, Result};

/// How much of a long pattern comes from the host.
const SEED_BYTES: usize = 16 << 10;
/// Each round of copying makes the filled part this many times longer.
const GROWTH: usize = 32;
/// Of the filled buffer that is copied over an image.
const TILE_BYTES: usize = 4 << 20;

/// The pattern as `N` bytes, if it repeats within so few.
fn repeated<const N: usize>(pattern: &[u8]) -> Option<[u8; N]> {
    let period = std::array::from_fn(|index| pattern[index % pattern.len()]);
    pattern.iter().enumerate().all(|(index, &byte)| byte == period[index % N]).then_some(period)
}

impl Recorder {
    pub(super) fn fill(&mut self, to: &Place, extent: [usize; 3], pattern: &[u8]) -> Result<()> {
        if let (Place::Buffer { buffer, offset, .. }, [bytes, 1, 1]) = (to, extent) {
            return self.fill_range(buffer, *offset, bytes, pattern);
        }
        if let Place::Image { image, .. } = to
            && extent == image.in_bytes(image.description().extent)
            && let Some((texture, colour)) = image.texture().zip(image.clear_colour(pattern))
        {
            self.touch_image(image, true)?;
            self.begin_transfer(volume(extent))?.clear_texture(texture, colour);
            return Ok(());
        }
        let tile = self.scratch(volume(extent).min(TILE_BYTES))?;
        self.fill_range(&tile, 0, tile.size(), pattern)?;
        pieces(extent, TILE_BYTES)
            .try_for_each(|(origin, size)| self.copy(&Place::linear(&tile, 0, size), &to.at(origin), size))
    }

    /// `offset` and `bytes` are multiples of the pattern's size.
    fn fill_range(&mut self, buffer: &Arc<Buffer>, offset: usize, bytes: usize, pattern: &[u8]) -> Result<()> {
        let Some(vector) = repeated(pattern).filter(|_| buffer.is_aligned()) else {
            return self.fill_by_copying(buffer, offset, bytes, pattern);
        };
        pieces([bytes, 1, 1], self.helpers.max_reach()).try_for_each(|([start, ..], [bytes, ..])| {
            match self.helpers.fill(buffer, offset + start, bytes, vector)? {
                Some(launch) => self.launch(&launch).and_then(|()| self.note_use(buffer, false)),
                None => self.fill_without_kernel(buffer, offset + start, bytes, pattern),
            }
        })
    }

    fn fill_without_kernel(&mut self, buffer: &Arc<Buffer>, offset: usize, bytes: usize, pattern: &[u8]) -> Result<()> {
        let (start, end) = (offset.next_multiple_of(4), (offset + bytes) & !3);
        let Some(word) = repeated(pattern).filter(|_| start < end) else {
            return self.fill_by_copying(buffer, offset, bytes, pattern);
        };
        self.fill_words(buffer, start, end - start, word)?;
        self.seed(buffer, offset, start - offset, pattern)?;
        self.seed(buffer, end, offset + bytes - end, pattern)
    }

    pub(super) fn fill_words(
        &mut self,
        buffer: &Arc<Buffer>,
        offset: usize,
        bytes: usize,
        word: [u8; 4],
    ) -> Result<()> {
        let span = self.touch_buffer(buffer, offset, bytes, true)?;
        self.transfer(bytes, move |list| list.fill(span, bytes as u64, u32::from_le_bytes(word)))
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
        let staged = self.stage_upload(extent)?;
        staged.host().memory.fill(pattern);
        self.copy(&staged, &Place::linear(buffer, offset, extent), extent)
    }
}

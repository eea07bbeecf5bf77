//! Records copies among buffers, images and staging memory.

use std::sync::Arc;

use super::Recorder;
use crate::command::{pieces, reach, volume};
use crate::vulkan::{MemoryClass, Region, Span, Stages, Texture};
use crate::{Buffer, ErrorKind, Image, Place, Result};

/// Of the buffer that a copy goes through when Vulkan cannot make it directly.
const DETOUR_BYTES: usize = 16 << 20;

/// One end of a copy, whose access has been noted.
#[derive(Clone, Copy)]
pub(super) enum End<'a> {
    Linear { start: Span, pitches: [usize; 2] },
    Texels { image: &'a Image, texture: &'a Texture, origin: [usize; 3] },
}

impl End<'_> {
    pub fn packed(start: Span, [width, height, _]: [usize; 3]) -> Self {
        Self::Linear { start, pitches: [width, width * height] }
    }
}

/// Whether Vulkan can copy between an image and bytes that lie like this.
fn suits_image(image: &Image, offset: usize, pitches: [usize; 2], [_, height, depth]: [usize; 3]) -> bool {
    offset.is_multiple_of(image.texel_bytes.max(4))
        && (height == 1 || (pitches[0].is_multiple_of(image.texel_bytes) && pitches[0] <= i32::MAX as usize))
        && (depth == 1 || (height > 1 && pitches[1] == pitches[0] * height))
}

fn is_direct(from: &Place, to: &Place, extent: [usize; 3]) -> bool {
    match (from, to) {
        (Place::Image { image, .. }, Place::Image { image: other, .. }) => {
            let kind = |image: &Image| (image.description().shape, image.widened(extent));
            kind(image) == kind(other) && !Arc::ptr_eq(image, other)
        }
        (Place::Image { image, .. }, &Place::Buffer { offset, pitches, .. })
        | (&Place::Buffer { offset, pitches, .. }, Place::Image { image, .. }) => {
            let is_packed = pitches == [extent[0], extent[0] * extent[1]];
            suits_image(image, offset, pitches, if is_packed { [extent[0], 1, 1] } else { extent })
        }
        _ => true,
    }
}

/// The longest runs that are contiguous at both ends.
fn runs(
    from: [usize; 2],
    to: [usize; 2],
    [mut width, mut height, mut depth]: [usize; 3],
) -> impl Iterator<Item = Region> {
    if height == 1 || [from[0], to[0]] == [width; 2] {
        (width, height) = (width * height, 1);
        if [from[1], to[1]] == [width; 2] {
            (width, depth) = (width * depth, 1);
        }
    }
    (0..depth).flat_map(move |z| {
        (0..height).map(move |y| Region {
            from: (y * from[0] + z * from[1]) as u64,
            to: (y * to[0] + z * to[1]) as u64,
            bytes: width as u64,
        })
    })
}

impl Recorder {
    pub(super) fn copy(&mut self, from: &Place, to: &Place, extent: [usize; 3]) -> Result<()> {
        if is_direct(from, to, extent) {
            let (from, to) = (self.end(from, extent, false)?, self.end(to, extent, true)?);
            return self.copy_ends(from, to, extent);
        }
        let detour = self.scratch(volume(extent).min(DETOUR_BYTES))?;
        pieces(extent, DETOUR_BYTES).try_for_each(|(origin, size)| {
            let middle = Place::linear(&detour, 0, size);
            self.copy(&from.at(origin), &middle, size)?;
            self.copy(&middle, &to.at(origin), size)
        })
    }

    /// It is held by the batch once it is touched.
    pub(super) fn scratch(&self, bytes: usize) -> Result<Arc<Buffer>> {
        Buffer::internal(&self.pool, MemoryClass::Device, bytes)
    }

    pub(super) fn end<'a>(&mut self, place: &'a Place, extent: [usize; 3], writes: bool) -> Result<End<'a>> {
        match *place {
            Place::Buffer { ref buffer, offset, pitches } => {
                Ok(End::Linear { start: self.touch_buffer(buffer, offset, reach(pitches, extent), writes)?, pitches })
            }
            Place::Image { ref image, origin } => {
                self.touch_image(image, writes)?;
                let texture = image.texture().expect("a texel buffer is copied as a buffer");
                Ok(End::Texels { image, texture, origin })
            }
            Place::Host { .. } => Err(ErrorKind::InvalidValue.because("a recorded command cannot touch host memory")),
        }
    }

    pub(super) fn copy_ends(&mut self, from: End, to: End, extent: [usize; 3]) -> Result<()> {
        let ((End::Linear { start, pitches }, End::Texels { image, .. })
        | (End::Texels { image, .. }, End::Linear { start, pitches })) = (from, to)
        else {
            return self.copy_as_stored(from, to, extent);
        };
        let Some(wide) = image.widened(extent) else { return self.copy_as_stored(from, to, extent) };
        let scratch = self.scratch(volume(wide))?;
        let middle = self.touch_buffer(&scratch, 0, scratch.size(), true)?;
        let (narrow_bytes, wide_bytes) = (image.texel_bytes, image.texel_bytes * wide[0] / extent[0]);
        let is_inwards = matches!(from, End::Linear { .. });
        let texels = pieces(extent, narrow_bytes).zip((0..).step_by(wide_bytes)).map(|(([x, y, z], _), wide)| {
            let narrow = (x + y * pitches[0] + z * pitches[1]) as u64;
            let (from, to) = if is_inwards { (narrow, wide) } else { (wide, narrow) };
            Region { from, to, bytes: narrow_bytes as u64 }
        });
        // Only the first step has its accesses noted, so the spreading stands alone between barriers.
        if is_inwards {
            self.begin_with(Stages::TRANSFER, true)?.copy(start, middle, texels);
            self.touch_buffer(&scratch, 0, scratch.size(), false)?;
            self.copy_as_stored(End::packed(middle, extent), to, extent)
        } else {
            self.copy_as_stored(from, End::packed(middle, extent), extent)?;
            self.begin_with(Stages::TRANSFER, true)?.copy(middle, start, texels);
            Ok(())
        }
    }

    /// Beside a texture, bytes are texels of its Vulkan format, though pitches count them as OpenCL's.
    pub(super) fn copy_as_stored(&mut self, from: End, to: End, extent: [usize; 3]) -> Result<()> {
        let list = self.begin_transfer(volume(extent))?;
        let row_texels = |image: &Image, pitch| if extent[1] > 1 { (pitch / image.texel_bytes) as u32 } else { 0 };
        match (from, to) {
            (End::Linear { start: from, pitches }, End::Linear { start: to, pitches: to_pitches }) => {
                list.copy(from, to, runs(pitches, to_pitches, extent));
            }
            (End::Linear { start, pitches }, End::Texels { image, texture, origin }) => {
                list.copy_to_texture(start, row_texels(image, pitches[0]), texture, image.texel_box(origin, extent));
            }
            (End::Texels { image, texture, origin }, End::Linear { start, pitches }) => {
                list.copy_from_texture(texture, image.texel_box(origin, extent), start, row_texels(image, pitches[0]));
            }
            (End::Texels { image, texture, origin }, End::Texels { texture: to, origin: to_origin, .. }) => {
                list.copy_texture(texture, image.texel_box(origin, extent), to, to_origin);
            }
        }
        Ok(())
    }
}

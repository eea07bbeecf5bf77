//! Records copies among buffers and images.

use std::sync::Arc;

use super::Recorder;
use super::helpers::{Rows, Texels};
use crate::boxes::{offset_at, packed_pitches, pieces, reach, volume};
use crate::vulkan::{MemoryClass, Region, Span, Texture};
use crate::{Buffer, ErrorKind, Image, Place, Result};

/// Of the buffer that a copy goes through when Vulkan cannot make it directly.
const DETOUR_BYTES: usize = 16 << 20;

#[derive(Clone, Copy)]
enum End<'a> {
    Rows(Rows<'a>),
    Texels(Texels<'a>),
}

impl<'a> End<'a> {
    fn of(place: &'a Place) -> Result<Self> {
        match *place {
            Place::Buffer { ref buffer, offset, pitches } => Ok(Self::Rows(Rows { buffer, offset, pitches })),
            Place::Image { ref image, origin } => Ok(Self::Texels(Texels { image, origin })),
            Place::Host { .. } => Err(ErrorKind::InvalidValue.because("a recorded command cannot touch host memory")),
        }
    }
}

impl Texels<'_> {
    fn texture(&self) -> &Texture {
        self.image.texture().expect("a texel buffer is copied as a buffer")
    }

    /// Whether Vulkan can copy between these texels and bytes that lie like this.
    fn suit(self, Rows { buffer, offset, pitches: [row, slice] }: Rows, [width, height, depth]: [usize; 3]) -> bool {
        let texel_bytes = self.image.texel_bytes;
        (buffer.span.offset + offset as u64).is_multiple_of(texel_bytes.max(4) as u64)
            && (height == 1 || (row.is_multiple_of(texel_bytes) && row <= i32::MAX as usize))
            && (depth == 1 || slice == if height == 1 { width } else { row * height })
    }

    fn are_like(self, other: Self) -> bool {
        let kind = |image: &Image| (image.description().shape, image.widening());
        kind(self.image) == kind(other.image) && !Arc::ptr_eq(self.image, other.image)
    }
}

/// Joins the rows, and then the slices, that follow one another at both ends.
fn joined(from: [usize; 2], to: [usize; 2], [mut width, mut height, mut depth]: [usize; 3]) -> [usize; 3] {
    if height == 1 || [from[0], to[0]] == [width; 2] {
        (width, height) = (width * height, 1);
        if [from[1], to[1]] == [width; 2] {
            (width, depth) = (width * depth, 1);
        }
    }
    [width, height, depth]
}

impl Recorder {
    pub(super) fn copy(&mut self, from: &Place, to: &Place, extent: [usize; 3]) -> Result<()> {
        match (End::of(from)?, End::of(to)?) {
            (End::Rows(from), End::Rows(to)) => self.copy_rows(from, to, extent),
            (End::Texels(from), End::Texels(to)) if from.are_like(to) => self.copy_texels(from, to, extent),
            (End::Rows(rows), End::Texels(texels)) | (End::Texels(texels), End::Rows(rows))
                if texels.image.widening() > 1 || texels.suit(rows, extent) =>
            {
                self.exchange(rows, texels, extent, matches!(from, Place::Buffer { .. }))
            }
            _ => {
                let detour = self.scratch(volume(extent).min(DETOUR_BYTES))?;
                pieces(extent, DETOUR_BYTES).try_for_each(|(origin, size)| {
                    let middle = Place::linear(&detour, 0, size);
                    self.copy(&from.at(origin), &middle, size)?;
                    self.copy(&middle, &to.at(origin), size)
                })
            }
        }
    }

    /// It is held by the batch once it is touched.
    pub(super) fn scratch(&self, bytes: usize) -> Result<Arc<Buffer>> {
        Buffer::internal(&self.pool, MemoryClass::Device, bytes)
    }

    fn touch_rows(&mut self, rows: Rows, extent: [usize; 3], writes: bool) -> Result<Span> {
        self.touch_buffer(rows.buffer, rows.offset, reach(rows.pitches, extent), writes)
    }

    fn copy_rows(&mut self, from: Rows, to: Rows, extent: [usize; 3]) -> Result<()> {
        let extent = joined(from.pitches, to.pitches, extent);

        for (origin, size) in pieces(extent, self.helpers.max_reach() / 4) {
            let [from, to] =
                [from, to].map(|rows| Rows { offset: rows.offset + offset_at(rows.pitches, origin), ..rows });
            self.direction = self.helpers.crossing(from.buffer, to.buffer, size).filter(|_| self.reorders);
            let overlapping = self.direction.map_or(Ok(None), |_| self.helpers.copy_over_bus(from, to, size[0]))?;
            if let Some(launch) = overlapping.map_or_else(|| self.helpers.copy(from, to, size), |it| Ok(Some(it)))? {
                self.launch(&launch)?;
                [from, to].into_iter().try_for_each(|rows| self.note_use(rows.buffer, false))?;
                continue;
            }
            let (from_start, to_start) = (self.touch_rows(from, size, false)?, self.touch_rows(to, size, true)?);
            let (from_pitches, to_pitches) = (from.pitches, to.pitches);
            let rows = (0..size[2]).flat_map(move |z| (0..size[1]).map(move |y| [0, y, z]));
            let regions = rows.map(move |at| Region {
                from: offset_at(from_pitches, at) as u64,
                to: offset_at(to_pitches, at) as u64,
                bytes: size[0] as u64,
            });
            self.transfer(volume(size), move |list| list.copy(from_start, to_start, regions))?;
        }
        Ok(())
    }

    fn copy_texels(&mut self, from: Texels, to: Texels, extent: [usize; 3]) -> Result<()> {
        self.touch_image(from.image, false)?;
        self.touch_image(to.image, true)?;
        let texels = from.image.texel_box(from.origin, extent);
        self.begin_transfer(volume(extent))?.copy_texture(from.texture(), texels, to.texture(), to.origin);
        Ok(())
    }

    /// Copies rows into texels or out of them, spreading or gathering them if the texture's are wider.
    fn exchange(&mut self, rows: Rows, texels: Texels, extent: [usize; 3], inwards: bool) -> Result<()> {
        let (texel_bytes, widening) = (texels.image.texel_bytes, texels.image.widening());
        if widening == 1 {
            let Some(launch) = self.helpers.exchange(rows, texels, extent, inwards)? else {
                return self.exchange_as_stored(rows, texels, extent, inwards);
            };
            // Not as a launch, which would first refresh a shadowed image by this very copy.
            self.dispatch(&launch)?;
            return self.note_use(rows.buffer, false);
        }
        let [width, height, depth] = extent;
        let buffer = &self.scratch(volume(extent) * widening)?;
        let stored = Rows { buffer, offset: 0, pitches: packed_pitches(extent) };
        if !inwards {
            self.exchange_as_stored(stored, texels, extent, false)?;
        }
        for z in 0..depth {
            // Each texel is a row of this copy.
            let narrow =
                Rows { offset: rows.offset + z * rows.pitches[1], pitches: [texel_bytes, rows.pitches[0]], ..rows };
            let wide = Rows {
                buffer,
                offset: z * width * height * widening,
                pitches: [texel_bytes * widening, width * widening],
            };
            let (from, to) = if inwards { (narrow, wide) } else { (wide, narrow) };
            self.copy_rows(from, to, [texel_bytes, width / texel_bytes, height])?;
        }
        if inwards { self.exchange_as_stored(stored, texels, extent, true) } else { Ok(()) }
    }

    /// The rows hold texels of the Vulkan format, though their pitches count them as OpenCL's.
    fn exchange_as_stored(&mut self, rows: Rows, texels: Texels, extent: [usize; 3], inwards: bool) -> Result<()> {
        let Texels { image, origin } = texels;
        let start =
            self.touch_buffer(rows.buffer, rows.offset, reach(rows.pitches, extent) * image.widening(), !inwards)?;
        self.touch_image(image, inwards)?;
        let row_texels = if extent[1] > 1 { (rows.pitches[0] / image.texel_bytes) as u32 } else { 0 };
        let list = self.begin_transfer(volume(extent))?;
        if inwards {
            list.copy_to_texture(start, row_texels, texels.texture(), image.texel_box(origin, extent));
        } else {
            list.copy_from_texture(texels.texture(), image.texel_box(origin, extent), start, row_texels);
        }
        Ok(())
    }
}

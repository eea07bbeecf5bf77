//! Boxes of bytes in host memory, buffers and images.

use std::sync::Arc;

use crate::host_memory::HostRect;
use crate::memory::Pool;
use crate::{Buffer, HostMemory, Image};

/// One end of a copy. Pitches are the bytes between steps of the extent's second and third axis.
#[derive(Clone)]
pub enum Place {
    /// `memory` starts at the first byte that is copied.
    Host {
        memory: HostMemory,
        pitches: [usize; 2],
    },
    Buffer {
        buffer: Arc<Buffer>,
        offset: usize,
        pitches: [usize; 2],
    },
    /// `origin` is in texels, as OpenCL gives it.
    Image {
        image: Arc<Image>,
        origin: [usize; 3],
    },
}

/// The bytes from the first of a box to just past its last.
pub(crate) fn reach(pitches: [usize; 2], [width, height, depth]: [usize; 3]) -> usize {
    width + (height - 1) * pitches[0] + (depth - 1) * pitches[1]
}

pub(crate) fn volume(extent: [usize; 3]) -> usize {
    extent.iter().product()
}

/// Cuts a box into pieces of at most `bytes`, a power of two: whole slices, else whole rows, else parts of a row.
pub(crate) fn pieces(extent: [usize; 3], bytes: usize) -> impl Iterator<Item = ([usize; 3], [usize; 3])> {
    let [width, height, _] = extent;
    let steps = [bytes, (bytes / width).max(1), (bytes / (width * height)).max(1)];
    let along = move |axis: usize| (0..extent[axis]).step_by(steps[axis]);
    let origins = along(2).flat_map(move |z| along(1).flat_map(move |y| along(0).map(move |x| [x, y, z])));
    origins.map(move |origin| (origin, std::array::from_fn(|axis| steps[axis].min(extent[axis] - origin[axis]))))
}

impl Place {
    /// A box with no gaps.
    pub(crate) fn linear(buffer: &Arc<Buffer>, offset: usize, [width, height, _]: [usize; 3]) -> Self {
        Self::Buffer { buffer: buffer.clone(), offset, pitches: [width, width * height] }
    }

    /// Where a texel truly is, if that is in the image's buffer or in another image.
    pub(crate) fn under(image: &Image, origin: [usize; 3]) -> Option<Self> {
        if let Some(original) = &image.original {
            return Some(Self::Image { image: original.clone(), origin });
        }
        let buffer = image.buffer.clone()?;
        Some(Self::Buffer { buffer, offset: image.offset_of(origin), pitches: image.description().pitches })
    }

    /// Moved by bytes, rows and slices.
    pub(crate) fn at(&self, [x, y, z]: [usize; 3]) -> Self {
        let mut moved = self.clone();
        match &mut moved {
            Self::Host { memory, pitches } => *memory = memory.from(x + y * pitches[0] + z * pitches[1]),
            Self::Buffer { offset, pitches, .. } => *offset += x + y * pitches[0] + z * pitches[1],
            Self::Image { image, origin } => {
                *origin = [origin[0] + x / image.texel_bytes, origin[1] + y, origin[2] + z]
            }
        }
        moved
    }

    /// The bytes as the host can write them.
    pub(crate) fn on_host(&self) -> Option<HostRect> {
        match *self {
            Self::Host { memory, pitches } => Some(HostRect { memory, pitches }),
            Self::Buffer { ref buffer, offset, pitches } => {
                Some(HostRect { memory: buffer.mapped?.from(offset), pitches })
            }
            Self::Image { .. } => None,
        }
    }

    /// Names the buffer that the place is really in, if there is one.
    pub(crate) fn resolve(&mut self, pool: &Pool) {
        let resolved = match *self {
            Self::Image { ref image, origin } => Self::under(image, origin),
            Self::Host { memory, pitches } => {
                pool.find_mirror(memory).map(|(buffer, offset)| Self::Buffer { buffer, offset, pitches })
            }
            Self::Buffer { .. } => None,
        };
        if let Some(resolved) = resolved {
            *self = resolved;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_a_box_once_and_stay_small() {
        for (extent, bytes) in [([100, 1, 1], 32), ([10, 7, 3], 32), ([4, 2, 9], 32), ([33, 2, 2], 32), ([3, 3, 3], 64)]
        {
            let mut seen = vec![0; volume(extent)];
            for ([x, y, z], size) in pieces(extent, bytes) {
                assert!(volume(size) <= bytes);
                for index in 0..volume(size) {
                    let (dx, dy, dz) = (index % size[0], index / size[0] % size[1], index / size[0] / size[1]);
                    seen[x + dx + extent[0] * (y + dy + extent[1] * (z + dz))] += 1;
                }
            }
            assert!(seen.iter().all(|&count| count == 1), "{extent:?}");
        }
    }
}

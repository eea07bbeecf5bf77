//! Where a box of bytes starts: in host memory, a buffer or an image.

use std::sync::Arc;

use crate::boxes::{offset_at, packed_pitches};
use crate::host_memory::HostRect;
use crate::memory::Pool;
use crate::{Buffer, HostMemory, Image, Result};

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

impl Place {
    /// A box with no gaps.
    pub(crate) fn linear(buffer: &Arc<Buffer>, offset: usize, extent: [usize; 3]) -> Self {
        Self::Buffer { buffer: buffer.clone(), offset, pitches: packed_pitches(extent) }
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
    pub(crate) fn at(&self, by @ [x, y, z]: [usize; 3]) -> Self {
        let mut moved = self.clone();
        match &mut moved {
            Self::Host { memory, pitches } => *memory = memory.advanced(offset_at(*pitches, by)),
            Self::Buffer { offset, pitches, .. } => *offset += offset_at(*pitches, by),
            Self::Image { image, origin } => {
                *origin = [origin[0] + x / image.texel_bytes, origin[1] + y, origin[2] + z]
            }
        }
        moved
    }

    /// The bytes as the host can write them.
    pub(crate) fn on_host(&self) -> Option<HostRect<'_>> {
        match *self {
            Self::Host { ref memory, pitches } => Some(HostRect { memory: memory.view(), pitches }),
            Self::Buffer { ref buffer, offset, pitches } => {
                Some(HostRect { memory: buffer.mapped()?.advanced(offset), pitches })
            }
            Self::Image { .. } => None,
        }
    }

    /// The bytes of a place that the host is known to reach.
    pub(crate) fn host(&self) -> HostRect<'_> {
        self.on_host().expect("the place is mapped")
    }

    /// The bytes of staging memory that a finished batch has written.
    pub(crate) fn downloaded(&self) -> Result<HostRect<'_>> {
        if let Self::Buffer { buffer, .. } = self {
            buffer.show_to_host()?;
        }
        Ok(self.host())
    }

    /// Names the buffer that the place is really in, if there is one.
    pub(crate) fn resolve(&mut self, pool: &Pool) {
        let resolved = match *self {
            Self::Image { ref image, origin } => Self::under(image, origin),
            Self::Host { ref memory, pitches } => {
                pool.find_mirror(memory).map(|(buffer, offset)| Self::Buffer { buffer, offset, pitches })
            }
            Self::Buffer { .. } => None,
        };
        if let Some(resolved) = resolved {
            *self = resolved;
        }
    }
}

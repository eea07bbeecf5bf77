//! Boxes of bytes in linear memory, with arithmetic that cannot overflow.

use std::ops::Range;

use runtime::{Buffer, HostMemory, Place};

use crate::api::prelude::*;

/// `extent[2]` slices of `extent[1]` rows of `extent[0]` bytes. Rows never overlap and lie in ascending order.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    name: &'static str,
    start: usize,
    end: usize,
    pub extent: [usize; 3],
    pub pitches: [usize; 2],
}

impl Layout {
    pub fn range(name: &'static str, offset: usize, size: usize) -> Result<Self> {
        Self::new(name, [offset, 0, 0], [size, 1, 1], [0, 0])
    }

    /// A pitch of zero is the tightest one. Only `extent[0]` may be zero.
    pub fn new(name: &'static str, origin: [usize; 3], extent: [usize; 3], [row, slice]: [usize; 2]) -> Result<Self> {
        let overflow = || error!(CL_INVALID_VALUE, "the region of {name} reaches past the end of memory");
        let row = if row == 0 { extent[0] } else { row };
        ensure!(
            row >= extent[0],
            CL_INVALID_VALUE,
            "the pitch {row} of {name} is less than a row's {} bytes",
            extent[0]
        );
        let rows = row.checked_mul(extent[1]).ok_or_else(overflow)?;
        let slice = if slice == 0 { rows } else { slice };
        ensure!(
            slice >= rows,
            CL_INVALID_VALUE,
            "the slice pitch {slice} of {name} is less than a slice's {rows} bytes"
        );
        let offset = |[x, y, z]: [usize; 3]| x.checked_add(y.checked_mul(row)?)?.checked_add(z.checked_mul(slice)?);
        let start = offset(origin).ok_or_else(overflow)?;
        let end = offset([extent[0], extent[1] - 1, extent[2] - 1]).and_then(|span| start.checked_add(span));
        let end = end.filter(|&end| isize::try_from(end).is_ok()).ok_or_else(overflow)?;
        Ok(Self { name, start, end, extent, pitches: [row, slice] })
    }

    /// A rectangle as the `clEnqueue*BufferRect` functions give it.
    pub fn rectangle(name: &'static str, origin: &Triple, region: &Triple, pitches: [usize; 2]) -> Result<Self> {
        let layout = Self::new(name, origin.get()?, region.region()?, pitches)?;
        let [row, slice] = layout.pitches;
        ensure!(slice % row == 0, CL_INVALID_VALUE, "the slice pitch {slice} of {name} is not a multiple of {row}");
        Ok(layout)
    }

    /// From the first byte to the last.
    pub fn span(&self) -> Range<usize> {
        self.start..self.end
    }

    pub fn check_fits(&self, buffer: &Buffer) -> Result {
        let (name, size) = (self.name, buffer.size());
        ensure!(self.end <= size, CL_INVALID_VALUE, "the bytes {:?} are outside {name}, which has {size}", self.span());
        Ok(())
    }

    pub fn in_buffer(&self, buffer: &Arc<Buffer>) -> Result<Place> {
        self.check_fits(buffer)?;
        Ok(Place::Buffer { buffer: buffer.clone(), offset: self.start, pitches: self.pitches })
    }

    /// # Safety
    /// `pointer` is null, or the layout's bytes are valid from it until the command that gets the place is done.
    pub unsafe fn in_host(&self, pointer: *const c_void) -> Result<Place> {
        ensure!(!pointer.is_null(), CL_INVALID_VALUE, "{} is null", self.name);
        let first = pointer.cast::<u8>().cast_mut().wrapping_add(self.start);
        // SAFETY: the caller's promise.
        Ok(Place::Host { memory: unsafe { HostMemory::new(first, self.span().len()) }, pitches: self.pitches })
    }

    #[must_use]
    pub fn moved_by(self, bytes: usize) -> Self {
        Self { start: self.start + bytes, end: self.end + bytes, ..self }
    }

    fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        let ([width, height, depth], [row, slice], start) = (self.extent, self.pitches, self.start);
        (0..depth)
            .flat_map(move |z| (0..height).map(move |y| start + z * slice + y * row))
            .map(move |at| at..at + width)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        if !ranges_overlap(&self.span(), &other.span()) {
            return false;
        }
        let mut others = other.rows().peekable();
        self.rows().any(|row| {
            while others.next_if(|other| other.end <= row.start).is_some() {}
            others.peek().is_some_and(|other| other.start < row.end)
        })
    }
}

fn ranges_overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

/// Whether two boxes in the same image or buffer overlap. Each is an origin and a region.
pub fn boxes_overlap(a: [[usize; 3]; 2], b: [[usize; 3]; 2]) -> bool {
    let side = |[origin, region]: [[usize; 3]; 2], axis: usize| origin[axis]..origin[axis] + region[axis];
    (0..3).all(|axis| ranges_overlap(&side(a, axis), &side(b, axis)))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn layouts_overlap_exactly_when_they_share_a_byte() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut make = || {
            let (origin, extent) = ([random.usize(..40), 0, 0], [(); 3].map(|()| random.usize(1..4)));
            let row = extent[0] + random.usize(..6);
            let slice = row * extent[1] + random.usize(..12);
            let byte = |index: usize| {
                let (x, y, z) = (index % extent[0], index / extent[0] % extent[1], index / extent[0] / extent[1]);
                origin[0] + x + y * row + z * slice
            };
            let bytes: HashSet<_> = (0..extent.iter().product()).map(byte).collect();
            (Layout::new("", origin, extent, [row, slice]).map_err(|error| error.code()).unwrap(), bytes)
        };
        for _ in 0..5000 {
            let ((a, a_bytes), (b, b_bytes)) = (make(), make());
            assert_eq!(a.overlaps(&b), !a_bytes.is_disjoint(&b_bytes), "{a:?} {b:?}");
        }
    }
}

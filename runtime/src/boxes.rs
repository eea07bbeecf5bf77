//! Arithmetic on boxes of bytes. An extent counts bytes, rows and slices; pitches are the bytes between rows and slices.

/// Of a byte, from the first of its box.
pub(crate) fn offset_at(pitches: [usize; 2], [x, y, z]: [usize; 3]) -> usize {
    x + y * pitches[0] + z * pitches[1]
}

/// Those of a box with no gaps.
pub(crate) fn packed_pitches([width, height, _]: [usize; 3]) -> [usize; 2] {
    [width, width * height]
}

/// The bytes from the first of a box to just past its last.
pub(crate) fn reach(pitches: [usize; 2], [width, height, depth]: [usize; 3]) -> usize {
    offset_at(pitches, [width, height - 1, depth - 1])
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

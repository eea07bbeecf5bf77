//! Checks the local size that an application gives, and chooses one where it gives none.

use clvk_compiler_bridge::KernelSignature;

use super::NdRange;
use crate::{Capabilities, ErrorKind, Result};

/// A row of this many work-items makes whole memory transactions.
const WIDE: u32 = 32;

/// A size of at most `budget` work-items that divides the range. Powers of two come first.
pub(super) fn dividing(global: [u64; 3], mut budget: u32, limits: [u32; 3]) -> [u32; 3] {
    let power_dividing = |size: u64, most: u32| 1 << size.trailing_zeros().min(most.ilog2());
    let mut local = [1; 3];
    for axis in 0..3 {
        let later = (axis + 1..3).fold(1, |taken, axis| taken * power_dividing(global[axis], budget / taken));
        let most = (budget / later).max(WIDE).min(budget).min(limits[axis]);
        let (power, so_far) = (power_dividing(global[axis], most), local.iter().product::<u32>());
        local[axis] = if power >= most.min(WIDE) || so_far * power >= 2 * WIDE {
            power
        } else {
            (1..=most).rev().find(|&it| global[axis].is_multiple_of(it.into())).unwrap_or(1)
        };
        budget /= local[axis];
    }
    local
}

/// One of a few shapes of `budget` work-items, whose groups reach little past the range's ends.
pub(super) fn covering(global: [u64; 3], budget: u32, limits: [u32; 3]) -> [u32; 3] {
    let shapes = [
        [WIDE, budget / WIDE, 1],
        [budget, 1, 1],
        [8, budget / 8, 1],
        [8, 4, budget / 32],
        [1, budget, 1],
        [2, 2, budget / 4],
        [1, 1, budget],
    ];
    let shapes = shapes.map(|shape| std::array::from_fn(|axis| shape[axis].clamp(1, limits[axis])));
    let groups =
        |shape: &[u32; 3]| (0..3).map(|axis| global[axis].div_ceil(shape[axis].into()) as f64).product::<f64>();
    let fewest = shapes.iter().map(groups).fold(f64::MAX, f64::min);
    let is_line = global[1] == 1 && global[2] == 1;
    shapes.into_iter().skip(is_line.into()).find(|shape| groups(shape) <= 1.25 * fewest).unwrap_or(shapes[1])
}

pub(super) fn check(device: &Capabilities, kernel: &KernelSignature, range: &NdRange, local: [u64; 3]) -> Result<()> {
    let refuse =
        |kind: ErrorKind, why: String| Err(kind.because(format!("{}: the local size {local:?} {why}", kernel.name)));
    let wrong_size = |why| refuse(ErrorKind::InvalidWorkGroupSize, why);
    if let Some(required) = kernel.required_work_group_size.filter(|required| required.map(u64::from) != local) {
        return wrong_size(format!("is not the required {required:?}"));
    }
    if local.contains(&0) {
        return wrong_size("is empty".into());
    }
    let limits = device.max_work_item_sizes;
    if (0..3).any(|axis| local[axis] > limits[axis].into()) {
        return refuse(ErrorKind::InvalidWorkItemSize, format!("is past the device's {limits:?}"));
    }
    if local.iter().product::<u64>() > device.max_work_group_size.into() {
        return wrong_size(format!("has more than the device's {} work-items", device.max_work_group_size));
    }
    if kernel.uniform_work_groups && (0..3).any(|axis| !range.global[axis].is_multiple_of(local[axis])) {
        return wrong_size(format!("does not divide the global size {:?}", range.global));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: [u32; 3] = [256, 256, 64];

    #[test]
    fn usual_ranges_get_full_groups() {
        assert_eq!(dividing([1 << 20, 1, 1], 256, LIMITS), [256, 1, 1]);
        assert_eq!(dividing([1024, 1024, 1], 256, LIMITS), [32, 8, 1]);
        assert_eq!(dividing([1000, 1, 1], 256, LIMITS), [250, 1, 1]);
        assert_eq!(covering([1_000_003, 1, 1], 256, LIMITS), [256, 1, 1]);
        assert_eq!(covering([337, 253, 1], 256, LIMITS), [32, 8, 1]);
        assert_eq!(covering([1, 9999, 1], 256, LIMITS), [1, 256, 1]);
    }

    #[test]
    fn chosen_sizes_keep_within_the_limits() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let global = [0; 3].map(|_| random.u32(0..17)).map(|bits| random.u64(1..=1 << bits));
            let sizes = [dividing, covering].map(|choose| choose(global, 256, LIMITS));
            assert!(sizes.iter().all(|local| local.iter().product::<u32>() <= 256 && local[2] <= 64));
            assert!((0..3).all(|axis| global[axis].is_multiple_of(sizes[0][axis].into())));
        }
    }
}

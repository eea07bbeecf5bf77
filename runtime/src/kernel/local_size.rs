//! Checks the local size that an application gives, and chooses one where it gives none.

use clvk_compiler_bridge::{KernelSignature, KernelUsage, Tuning};

use super::{NdRange, overflow};
use crate::{Capabilities, ErrorKind, Result};

/// A row of this many work-items makes whole memory transactions.
const WIDE: u32 = 32;

/// A device starts groups of any usual size faster than they can run this many instructions.
pub(super) const LONG_KERNEL: u32 = 512;
/// The one group of a long kernel that cannot observe its groups. Every device allows it.
const LONG_KERNELS_GROUP: [u32; 3] = [128, 1, 1];

/// The size of a launch's groups, and whether they are padded. A kernel that cannot observe its groups may be given any.
pub(super) fn choose(
    device: &Capabilities,
    tuning: &Tuning,
    kernel: &KernelSignature,
    usage: &KernelUsage,
    range: &NdRange,
) -> Result<([u32; 3], bool)> {
    let (limits, items, most_items) =
        (device.max_work_item_sizes, range.work_items(), overflow::most_work_items(device, usage.private_bytes));
    let required = kernel.required_work_group_size.map(|sizes| sizes.map(u64::from));
    let given = range.local.or(required);
    given.map_or(Ok(()), |local| check(device, kernel, range, local, most_items))?;
    // Work-items that wait for each other ask for groups that keep them from running in lockstep, often of one.
    let may_lock = given == Some([1; 3]) && !usage.has_independent_groups;
    let stays_apart = (may_lock || given.is_some() && usage.may_wait) && items > 1;
    let is_free = !usage.observes_work_groups && required.is_none() && !range.is_huge() && !stays_apart;
    let is_long_line = usage.instructions >= LONG_KERNEL && range.global[0] == items && most_items == u32::MAX;
    let budget = |tuning: &Tuning| tuning.group_size.min(device.target.max_invocations).min(most_items);
    if is_free && items > 0 && !usage.may_wait {
        let size = if is_sparse(device, tuning, usage, items, WIDE) {
            spread(device, items, budget(tuning))
        } else {
            budget(tuning)
        };
        let usual_row = given.map_or(WIDE, |local| local[0].min(WIDE.into()) as u32);
        if let Some(row) =
            better_row(usage, usual_row).filter(|row| tuning.narrows_groups && range.global[1] >= u64::from(size / row))
        {
            return Ok(([row.min(size), (size / row).clamp(1, limits[1]), 1], true));
        }
        if size < budget(tuning) && given.is_none_or(|local| local.iter().product::<u64>() > size.into()) {
            return Ok((covering(range.global, size, limits), true));
        }
    }
    // With few groups, small ones at least spread over the device.
    let wastes_lanes = |local: [u64; 3]| {
        let size = local.iter().product::<u64>();
        size < device.simd_width.into() && items / size >= u64::from(WIDE * device.model.compute_units)
    };
    Ok(match given.filter(|_| !(is_free && tuning.regroups)) {
        Some([1, 1, 1]) if is_free && wastes_lanes([1; 3]) => (covering(range.global, budget(tuning), limits), true),
        Some(local) if is_free && wastes_lanes(local) => (grown(local, range.global, budget(tuning), limits), true),
        Some(_) if is_free && is_long_line => (LONG_KERNELS_GROUP, true),
        Some(local) => (local.map(|size| size as u32), false),
        None if items == 0 => ([1; 3], false),
        // Results may depend on a size that the kernel observes, so that one is never tuned.
        None if usage.observes_work_groups => (dividing(range.global, budget(&device.target.tuning), limits), false),
        None => {
            let local = covering(range.global, budget(tuning), limits);
            let is_ragged = (0..3).any(|axis| !range.global[axis].is_multiple_of(local[axis].into()));
            // A small range does not notice the guard, and all its sizes then share a variant.
            (local, is_free && (is_ragged || items < tuning.fewest_to_coarsen))
        }
    })
}

/// See `Grid::is_sparse`. The work-items of a large group share too few registers to gain by it.
pub(super) fn is_sparse(
    device: &Capabilities,
    tuning: &Tuning,
    usage: &KernelUsage,
    invocations: u64,
    group: u32,
) -> bool {
    let most = tuning.sparse_work_items;
    usage.streams && group <= most && invocations <= u64::from(most) * u64::from(device.model.compute_units)
}

/// The size of groups that leaves the fewest compute units idle: one row, unless `usual` gives each unit two.
fn spread(device: &Capabilities, items: u64, usual: u32) -> u32 {
    if items < 2 * u64::from(usual * device.model.compute_units) { WIDE.min(usual) } else { usual }
}

/// The length of a group's rows with which the kernel touches far less memory than with `usual`, if there is one.
fn better_row(usage: &KernelUsage, usual: u32) -> Option<u32> {
    let (&least, power) = usage.traffic.iter().zip(0..6).rev().min_by_key(|&(&traffic, _)| traffic)?;
    (least < usage.traffic[usual.ilog2() as usize] / 3 * 2).then_some(1 << power)
}

/// Lengthens a small group along the axes on which the application made it longer than one, the first as far as it goes.
fn grown(local: [u64; 3], global: [u64; 3], budget: u32, limits: [u32; 3]) -> [u32; 3] {
    let mut sizes = [1; 3];
    for axis in (0..3).filter(|&axis| local[axis] > 1).chain((0..3).filter(|&axis| local[axis] == 1)) {
        let most = (budget / sizes.iter().product::<u32>()).min(1 << limits[axis].ilog2());
        sizes[axis] = global[axis].next_power_of_two().min(most.into()) as u32;
    }
    sizes
}

/// A size of at most `budget` work-items that divides the range. Powers of two come first.
fn dividing(global: [u64; 3], mut budget: u32, limits: [u32; 3]) -> [u32; 3] {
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
fn covering(global: [u64; 3], budget: u32, limits: [u32; 3]) -> [u32; 3] {
    let shapes = [
        [WIDE, budget / WIDE, 1],
        [budget, 1, 1],
        [8, budget / 8, 1],
        [8, 4.min(budget / 8), budget / 32],
        [1, budget, 1],
        [2, 2.min(budget / 2), budget / 4],
        [1, 1, budget],
    ];
    let shapes = shapes.map(|shape| std::array::from_fn(|axis| shape[axis].clamp(1, limits[axis].min(budget))));
    let groups =
        |shape: &[u32; 3]| (0..3).map(|axis| global[axis].div_ceil(shape[axis].into()) as f64).product::<f64>();
    let fewest = shapes.iter().map(groups).fold(f64::MAX, f64::min);
    let is_line = global[1] == 1 && global[2] == 1;
    shapes.into_iter().skip(is_line.into()).find(|shape| groups(shape) <= 1.25 * fewest).unwrap_or(shapes[1])
}

fn check(
    device: &Capabilities,
    kernel: &KernelSignature,
    range: &NdRange,
    local: [u64; 3],
    most_items: u32,
) -> Result<()> {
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
    if local.iter().product::<u64>() > most_items.into() {
        return wrong_size(format!(
            "has more than the {most_items} work-items that the kernel's private memory allows"
        ));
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
    fn rows_are_shortened_only_for_a_clear_gain() {
        let row = |traffic| better_row(&KernelUsage { traffic, ..KernelUsage::default() }, WIDE);
        assert_eq!(row([8, 12, 20, 40, 80, 160]), Some(1));
        assert_eq!(row([165, 90, 60, 60, 90, 165]), Some(8));
        assert_eq!(row([80, 40, 20, 14, 13, 16]), None);
        assert_eq!(row([0; 6]), None);
    }

    #[test]
    fn chosen_sizes_keep_within_the_limits() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let global = [0; 3].map(|_| random.u32(0..17)).map(|bits| random.u64(1..=1 << bits));
            let budget = 1 << random.u32(0..=9);
            let sizes = [dividing, covering].map(|choose| choose(global, budget, LIMITS));
            assert!(sizes.iter().all(|local| local.iter().product::<u32>() <= budget && local[2] <= 64));
            assert!((0..3).all(|axis| global[axis].is_multiple_of(sizes[0][axis].into())));
        }
    }
}

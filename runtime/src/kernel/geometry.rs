//! Chooses work-group sizes, and cuts a range into the dispatches that Vulkan can run.

use clvk_compiler_bridge::{Coarsening, Grid, KernelSignature, KernelUsage};

use crate::{Capabilities, DeviceKind, ErrorKind, Result};

/// Far more than any range that finishes in a day needs.
const MAX_DISPATCHES: u64 = 1 << 20;

/// A smaller range needs all its work-items as invocations to fill a large GPU.
const FEWEST_TO_SHARE: u64 = 1 << 20;

/// The one work-group size of a padded range. Every device allows it.
const PADDED_GROUP: u32 = 128;

/// Unused axes have offset 0 and sizes 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: Option<[u64; 3]>,
}

#[derive(Clone)]
pub(super) struct Geometry {
    pub range: NdRange,
    pub local: [u32; 3],
    /// On these axes what is left over runs as groups of one, which need no variant for each size of range.
    singles: [bool; 3],
    max_groups: [u32; 3],
    /// The only dispatch, in the usual case that there is just one, of whole groups.
    whole: Option<[Segment; 3]>,
    /// Invocations take several work-items along this axis.
    coarsened_axis: Option<usize>,
    is_padded: bool,
}

/// What one dispatch covers of one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Segment {
    pub first_group: u64,
    pub groups: u32,
    pub local: u32,
    pub enqueued_local: u32,
}

impl Geometry {
    /// A kernel that cannot observe its work-groups may be cut up in any way.
    pub fn new(device: &Capabilities, kernel: &KernelSignature, usage: &KernelUsage, range: &NdRange) -> Result<Self> {
        let observes = usage.observes_work_groups;
        let mut geometry = Self {
            range: *range,
            local: [1; 3],
            singles: [false; 3],
            max_groups: device.max_group_counts,
            whole: None,
            coarsened_axis: None,
            is_padded: false,
        };
        let required = kernel.required_work_group_size.map(|sizes| sizes.map(u64::from));
        match range.local.or(required) {
            Some(local) => {
                check_local_size(device, kernel, range, local)?;
                geometry.local = local.map(|size| size as u32);
            }
            None if range.global.contains(&0) => {}
            None => {
                let usual = if device.identity.kind == DeviceKind::IntegratedGpu { 128 } else { 256 };
                geometry.choose_local_size(
                    usual.min(device.target.max_invocations),
                    device.max_work_item_sizes,
                    observes,
                );
            }
        }
        geometry.coarsened_axis = usage.coarsened_axis.map(usize::from).filter(|&axis| {
            range.global.into_iter().fold(1, u64::saturating_mul) >= FEWEST_TO_SHARE
                && range.global[axis] >= u64::from(4 * Coarsening::WORK_ITEMS * geometry.local[axis])
                && geometry.local.iter().product::<u32>() <= device.target.max_invocations
                && matches!(geometry.grid(), Grid { has_offset: false, is_huge: false, .. })
        });
        geometry.whole = geometry.as_one_dispatch();
        if geometry.whole.is_none() && geometry.dispatch_count() > MAX_DISPATCHES {
            let message = format!("the global size {:?} needs more than {MAX_DISPATCHES} dispatches", range.global);
            return Err(ErrorKind::OutOfResources.because(message));
        }
        if usage.is_long
            && !observes
            && range.local.is_some()
            && required.is_none()
            && geometry.coarsened_axis.is_none()
        {
            geometry.pad();
        }
        Ok(geometry)
    }

    /// Lets all sizes of a one-dimensional range share one variant. Programs that tune their local size would otherwise
    /// wait for the driver's compiler at each step.
    fn pad(&mut self) {
        let [size, 1, 1] = self.range.global else { return };
        let groups = size.div_ceil(PADDED_GROUP.into());
        // Work-items that wait for each other ask for groups of one, so as not to run in lockstep.
        let stays_apart = self.range.local == Some([1; 3]) && size > 1;
        if stays_apart || self.grid().is_huge || !(1..=self.max_groups[0].into()).contains(&groups) {
            return;
        }
        let segment = |groups, local| Segment { first_group: 0, groups, local, enqueued_local: local };
        self.whole = Some([segment(groups as u32, PADDED_GROUP), segment(1, 1), segment(1, 1)]);
        self.is_padded = true;
    }

    /// Every new size costs a compilation, so powers of two come first.
    fn choose_local_size(&mut self, mut budget: u32, limits: [u32; 3], observes: bool) {
        const WIDE: u32 = 32;
        let global = self.range.global;
        let power_dividing = |size: u64, most: u32| 1 << size.trailing_zeros().min(most.ilog2());
        for axis in 0..3 {
            let later = (axis + 1..3).fold(1, |taken, axis| taken * power_dividing(global[axis], budget / taken));
            let most = (budget / later).max(WIDE).min(budget).min(limits[axis]);
            let size = global[axis];
            let power = power_dividing(size, most);
            let others =
                (0..3).filter(|&other| other != axis).fold(1u64, |all, other| all.saturating_mul(global[other]));
            let so_far: u32 = self.local.iter().product();
            self.local[axis] = if power >= most.min(WIDE) || so_far * power >= 2 * WIDE {
                power
            } else if !observes && others <= 16 {
                self.singles[axis] = size > 256;
                let main = if size < 1 << 16 { 64 } else { 128 };
                if self.singles[axis] { most.min(main) } else { power }
            } else {
                let divisor = (1..=most).rev().find(|&it| size.is_multiple_of(it.into())).unwrap_or(1);
                if observes || u64::from(2 * divisor) >= size.min(most.into()) { divisor } else { most }
            };
            budget /= self.local[axis];
        }
    }

    /// The full groups of invocations along an axis, and how many invocations are left over.
    fn groups(&self, axis: usize) -> (u64, u32) {
        let (size, local) = (self.range.global[axis], u64::from(self.local[axis]));
        if self.coarsened_axis == Some(axis) {
            // The shader skips the work-items past the end.
            return (size.div_ceil(local * u64::from(Coarsening::WORK_ITEMS)), 0);
        }
        (size / local, (size % local) as u32)
    }

    fn as_one_dispatch(&self) -> Option<[Segment; 3]> {
        let segment = |axis: usize| {
            let ((groups, rest), local) = (self.groups(axis), self.local[axis]);
            let fits = rest == 0 && (1..=self.max_groups[axis].into()).contains(&groups);
            (fits && self.range.global[axis] <= u32::MAX.into()).then_some(Segment {
                first_group: 0,
                groups: groups as u32,
                local,
                enqueued_local: local,
            })
        };
        Some([segment(0)?, segment(1)?, segment(2)?])
    }

    fn dispatch_count(&self) -> u64 {
        (0..3).fold(1, |count: u64, axis| {
            let (whole, rest) = self.groups(axis);
            count.saturating_mul(whole.div_ceil(self.max_groups[axis].into()) + u64::from(rest != 0))
        })
    }

    pub fn grid(&self) -> Grid {
        let NdRange { offset, global, .. } = self.range;
        Grid {
            has_offset: offset != [0; 3],
            is_part: self.whole.is_none(),
            is_huge: (0..3).any(|axis| offset[axis].saturating_add(global[axis]) > i32::MAX as u64),
            is_padded: self.is_padded,
            coarsening: match self.coarsened_axis {
                None => Coarsening::None,
                Some(axis) if global[axis].is_multiple_of((self.local[axis] * Coarsening::WORK_ITEMS).into()) => {
                    Coarsening::Even
                }
                Some(_) => Coarsening::Ragged,
            },
        }
    }

    fn segments(&self, axis: usize) -> impl Iterator<Item = Segment> {
        let (size, local, most) = (self.range.global[axis], self.local[axis], self.max_groups[axis]);
        let (whole, rest) = self.groups(axis);
        let full = (0..whole).step_by(most as usize).map(move |first_group| Segment {
            first_group,
            groups: (whole - first_group).min(most.into()) as u32,
            local,
            enqueued_local: local,
        });
        let edge = if self.singles[axis] {
            Segment { first_group: size - u64::from(rest), groups: rest, local: 1, enqueued_local: 1 }
        } else {
            Segment { first_group: whole, groups: 1, local: rest, enqueued_local: local }
        };
        full.chain((rest > 0).then_some(edge))
    }

    pub fn for_each_dispatch(&self, mut visit: impl FnMut(&[Segment; 3]) -> Result<()>) -> Result<()> {
        if let Some(whole) = &self.whole {
            return visit(whole);
        }
        for z in self.segments(2) {
            for y in self.segments(1) {
                self.segments(0).try_for_each(|x| visit(&[x, y, z]))?;
            }
        }
        Ok(())
    }
}

fn check_local_size(device: &Capabilities, kernel: &KernelSignature, range: &NdRange, local: [u64; 3]) -> Result<()> {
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

    fn chosen(global: [u64; 3], observes: bool) -> Geometry {
        let range = NdRange { dimensions: 3, offset: [0; 3], global, local: None };
        let mut geometry = Geometry {
            range,
            local: [1; 3],
            singles: [false; 3],
            max_groups: [300; 3],
            whole: None,
            coarsened_axis: None,
            is_padded: false,
        };
        geometry.choose_local_size(256, [256, 256, 64], observes);
        geometry
    }

    #[test]
    fn usual_ranges_get_full_groups() {
        assert_eq!(chosen([1 << 20, 1, 1], true).local, [256, 1, 1]);
        assert_eq!(chosen([1024, 1024, 1], true).local, [32, 8, 1]);
        assert_eq!(chosen([1000, 1, 1], true).local, [250, 1, 1]);
        assert_eq!(chosen([1_000_003, 1, 1], false).local, [128, 1, 1]);
    }

    #[test]
    fn segments_cover_each_axis_once_within_the_limits() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let global = [0; 3].map(|_| {
                let bits = random.u32(0..17);
                random.u64(1..=1 << bits)
            });
            let observes = random.bool();
            let geometry = chosen(global, observes);
            assert!(geometry.local.iter().product::<u32>() <= 256 && geometry.local[2] <= 64);
            for (axis, size) in global.into_iter().enumerate() {
                let mut next = 0;
                for segment in geometry.segments(axis) {
                    assert_eq!(segment.first_group * u64::from(segment.enqueued_local), next);
                    assert!(segment.groups <= 300 && (!observes || segment.local == geometry.local[axis]));
                    next += u64::from(segment.groups * segment.local);
                }
                assert_eq!(next, size);
            }
        }
    }
}

//! Cuts a range into the dispatches that Vulkan can run.

use std::time::Duration;

use clvk_compiler_bridge::{Coarsening, Counting, Grid, Halvings, KernelSignature, KernelUsage, Tuning};

use super::{estimate, local_size, overflow};
use crate::{Capabilities, DeviceKind, ErrorKind, Result};

/// Far more than any range that finishes in a day needs.
const MAX_DISPATCHES: u64 = 1 << 20;

/// A GPU that also draws the screen gets a long range in pieces of about this time, so that a submission can end
/// between them. Each piece still fills the GPU.
const PIECE_TIME: Duration = Duration::from_millis(10);
const MOST_PIECES: u64 = 64;
const FEWEST_IN_A_PIECE: u64 = 1 << 15;

/// For a group that has its own counters: its fewest work-items for each, and the most groups that it runs in turn.
const ITEMS_A_COUNTER: u32 = 4;
const MOST_TURNS: u32 = 1024;
/// Enough invocations for a compute unit to even out its groups' times.
const COUNTING_ITEMS_A_UNIT: u32 = 4096;

/// At most four groups along an axis run as one.
const MOST_HALVINGS: u32 = 2;

/// Unused axes have offset 0 and sizes 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: Option<[u64; 3]>,
}

impl NdRange {
    pub(super) fn work_items(&self) -> u64 {
        self.global.into_iter().fold(1, u64::saturating_mul)
    }

    pub(super) fn is_huge(&self) -> bool {
        (0..3).any(|axis| self.offset[axis].saturating_add(self.global[axis]) > i32::MAX as u64)
    }
}

#[derive(Clone)]
pub(super) struct Geometry {
    pub range: NdRange,
    pub local: [u32; 3],
    /// How long the whole launch is expected to take.
    pub estimated_time: Duration,
    /// Whether the launch may run long enough to gain from constants and tuning, and has only one variant.
    pub is_worth_watching: bool,
    pub sizes: ArgumentSizes,
    /// Each group's share of the overflow buffer.
    pub overflow_bytes: u32,
    max_groups: [u32; 3],
    /// The only dispatch, in the usual case that there is just one, of whole groups.
    whole: Option<[Segment; 3]>,
    /// Invocations take several work-items along this axis.
    coarsened_axis: Option<usize>,
    is_padded: bool,
    subgroup_size: Option<u8>,
    is_sparse: bool,
    is_crowded: bool,
    halvings: Halvings,
    counting: Option<Counting>,
}

/// What a geometry depends on of a launch's arguments.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct ArgumentSizes {
    /// The local memory may be more than the device holds.
    pub overflows_local: bool,
    /// A power of two that no buffer of `KernelUsage::counter_arguments` is larger than.
    pub counter_bytes: Option<u32>,
}

/// What one dispatch covers of one axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Segment {
    pub first_group: u64,
    pub groups: u32,
    pub local: u32,
}

impl Geometry {
    pub fn new(
        device: &Capabilities,
        tuning: &Tuning,
        kernel: &KernelSignature,
        usage: &KernelUsage,
        range: &NdRange,
        sizes: ArgumentSizes,
    ) -> Result<Self> {
        let (items, (local, is_padded)) =
            (range.work_items(), local_size::choose(device, tuning, kernel, usage, range)?);
        let coarsened_axis = usage.coarsened_axis.map(usize::from).filter(|&axis| {
            items >= tuning.fewest_to_coarsen
                && range.global[axis] >= u64::from(4 * Coarsening::WORK_ITEMS * local[axis])
                && local.iter().product::<u32>() <= device.target.max_invocations
                && range.offset == [0; 3]
                && !range.is_huge()
        });
        let invocations = items / if coarsened_axis.is_some() { Coarsening::WORK_ITEMS.into() } else { 1 };
        let (estimated_time, max_groups) = (estimate::running(device, usage, items), device.max_group_counts);
        // A loop may be far longer than the estimate has it.
        let is_worth_watching = estimated_time > estimate::SHORTEST_LAUNCH || usage.cost / 16 > usage.instructions;
        let mut geometry = Self {
            range: *range,
            local,
            estimated_time,
            is_worth_watching,
            sizes,
            overflow_bytes: overflow::group_bytes(device, usage, sizes.overflows_local, local.iter().product()),
            max_groups,
            whole: None,
            coarsened_axis,
            is_padded,
            subgroup_size: device.target.row_subgroup_size(kernel, local).filter(|_| usage.uses_subgroups),
            is_crowded: usage.may_coarsen_groups
                && tuning.least_shared_percent < 100
                && items >= tuning.fewest_to_coarsen / 2,
            halvings: Halvings::default(),
            is_sparse: local_size::is_sparse(device, tuning, usage, invocations, local.iter().product()),
            counting: None,
        };
        if device.identity.kind == DeviceKind::IntegratedGpu {
            let pieces = estimated_time.div_duration_f32(PIECE_TIME) as u64;
            geometry.cut_into(pieces.min(MOST_PIECES).min(items / FEWEST_IN_A_PIECE));
        }
        if geometry.overflow_bytes > 0 {
            geometry.limit_groups(overflow::most_groups(device, geometry.overflow_bytes));
        }
        geometry.whole = geometry.as_one_dispatch();
        if let Some(whole) = geometry.whole.filter(|_| geometry.is_crowded) {
            let along = [0, 1].map(|axis| whole[axis].groups.trailing_zeros().min(MOST_HALVINGS) as u8);
            let spare = (items / (tuning.fewest_to_coarsen / 8).max(1)).max(1).ilog2() as u8;
            geometry.halvings = Halvings { along, in_all: spare.min(along[0] + along[1]) };
        }
        geometry.is_worth_watching &= items > 0 && geometry.overflow_bytes == 0 && !geometry.has_edges();
        let slowest = geometry.whole.and_then(|segments| segments.iter().rposition(|it| it.groups > 1));
        if let Some(axis) = slowest.filter(|_| geometry.is_worth_watching && !range.is_huge()) {
            let most = tuning.counter_bytes.min(device.target.local_memory_bytes / 2);
            if let Some(bytes) =
                sizes.counter_bytes.filter(|&bytes| bytes <= most / usage.counter_arguments.len() as u32)
            {
                geometry.count_in_groups(device, Counting { axis: axis as u8, bytes });
            }
        }
        if geometry.whole.is_none() && geometry.dispatch_count() > MAX_DISPATCHES {
            let message = format!("the global size {:?} needs more than {MAX_DISPATCHES} dispatches", range.global);
            return Err(ErrorKind::OutOfResources.because(message));
        }
        Ok(geometry)
    }

    /// Dispatches so few groups that each has many work-items for each of its counters, if those still fill the device.
    fn count_in_groups(&mut self, device: &Capabilities, counting: Counting) {
        let (units, group) = (u64::from(device.model.compute_units), self.local.iter().product::<u32>());
        let items_a_group = u64::from(ITEMS_A_COUNTER * (counting.bytes / 4).max(group));
        let wanted = (self.range.work_items() / items_a_group).min(units * u64::from(COUNTING_ITEMS_A_UNIT / group));
        let Some(segments) = self.whole.as_mut().filter(|_| wanted >= units && group <= device.target.max_invocations)
        else {
            return;
        };
        let across: u64 = segments[..counting.axis.into()].iter().map(|it| u64::from(it.groups)).product();
        let along = &mut segments[usize::from(counting.axis)].groups;
        let fewer = wanted.div_ceil(across).max(along.div_ceil(MOST_TURNS).into());
        if fewer <= u64::from(*along / 2) {
            (*along, self.counting) = (fewer as u32, Some(counting));
        }
    }

    /// Cuts the last axes first, so that groups start in the order of their linear ids.
    fn cut_into(&mut self, mut pieces: u64) {
        for axis in (0..3).rev() {
            let groups = self.groups(axis).0.max(1);
            let most = groups.div_ceil(pieces.max(1));
            self.max_groups[axis] = most.min(self.max_groups[axis].into()) as u32;
            pieces /= groups;
        }
    }

    /// Keeps each dispatch to this many groups.
    fn limit_groups(&mut self, mut most: u64) {
        for axis in 0..3 {
            let groups = self.groups(axis).0.clamp(1, most).min(self.max_groups[axis].into());
            self.max_groups[axis] = groups as u32;
            most /= groups;
        }
    }

    /// The size that the overflow buffer needs.
    pub fn overflow_buffer_bytes(&self) -> usize {
        self.max_groups.iter().fold(self.overflow_bytes as usize, |bytes, &groups| bytes * groups as usize)
    }

    /// The full groups of invocations along an axis, and how many invocations are left over.
    fn groups(&self, axis: usize) -> (u64, u32) {
        let (size, local) = (self.range.global[axis], u64::from(self.local[axis]));
        // In the first two cases the shader skips the work-items past the end.
        match self.coarsened_axis {
            Some(coarsened) if coarsened == axis => (size.div_ceil(local * u64::from(Coarsening::WORK_ITEMS)), 0),
            _ if self.is_padded => (size.div_ceil(local), 0),
            _ => (size / local, (size % local) as u32),
        }
    }

    fn as_one_dispatch(&self) -> Option<[Segment; 3]> {
        let segment = |axis: usize| {
            let ((groups, rest), local) = (self.groups(axis), self.local[axis]);
            let fits = rest == 0 && (1..=self.max_groups[axis].into()).contains(&groups);
            (fits && self.range.global[axis] <= u32::MAX.into()).then_some(Segment {
                first_group: 0,
                groups: groups as u32,
                local,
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

    /// The only dispatch, if there is just one.
    pub fn whole(&self) -> Option<&[Segment; 3]> {
        self.whole.as_ref()
    }

    /// Whether some groups are smaller than the enqueued size.
    pub fn has_edges(&self) -> bool {
        self.whole.is_none() && (0..3).any(|axis| self.groups(axis).1 != 0)
    }

    pub fn grid(&self) -> Grid {
        let NdRange { offset, global, .. } = self.range;
        Grid {
            has_offset: offset != [0; 3],
            is_part: self.whole.is_none(),
            is_huge: self.range.is_huge(),
            is_padded: self.is_padded,
            has_spares: false,
            subgroup_size: self.subgroup_size,
            is_sparse: self.is_sparse,
            is_crowded: self.is_crowded,
            counting: self.counting,
            halvings: self.halvings,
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
        let (local, most, (whole, rest)) = (self.local[axis], self.max_groups[axis], self.groups(axis));
        let full = (0..whole).step_by(most as usize).map(move |first_group| Segment {
            first_group,
            groups: (whole - first_group).min(most.into()) as u32,
            local,
        });
        full.chain((rest > 0).then_some(Segment { first_group: whole, groups: 1, local: rest }))
    }

    pub fn for_each_dispatch<E>(&self, mut visit: impl FnMut(&[Segment; 3]) -> Result<(), E>) -> Result<(), E> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn segments_cover_each_axis_once_within_the_limits() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let global = [0; 3].map(|_| random.u32(0..17)).map(|bits| random.u64(1..=1 << bits));
            let mut geometry = Geometry {
                subgroup_size: None,
                range: NdRange { dimensions: 3, offset: [0; 3], global, local: None },
                local: [0; 3].map(|_| random.u32(1..=16)),
                estimated_time: Duration::ZERO,
                is_worth_watching: false,
                sizes: ArgumentSizes::default(),
                overflow_bytes: 0,
                max_groups: [300; 3],
                whole: None,
                coarsened_axis: None,
                is_padded: random.bool(),
                is_sparse: false,
                is_crowded: false,
                counting: None,
                halvings: Halvings::default(),
            };
            geometry.cut_into(random.u64(0..=MOST_PIECES));
            for (axis, (size, local)) in global.into_iter().zip(geometry.local.map(u64::from)).enumerate() {
                let mut next = 0;
                for segment in geometry.segments(axis) {
                    assert_eq!(segment.first_group * local, next);
                    assert!(segment.groups <= 300);
                    next += u64::from(segment.groups * segment.local);
                }
                assert_eq!(next, if geometry.is_padded { size.next_multiple_of(local) } else { size });
            }
        }
    }
}

//! Decides which commands need a barrier before them.
//!
//! Barriers are global, so all that matters is what has been touched since the last one.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::vulkan::Stages;

/// Past these a barrier is cheaper than keeping track.
const MAX_ALLOCATIONS: usize = 512;
const MAX_RANGES: usize = 64;

#[derive(Clone, Debug)]
pub(super) struct Touch {
    /// Names an allocation.
    pub memory: usize,
    pub range: Range<usize>,
    pub writes: bool,
}

/// A range, and whether it is written.
type Access = (Range<usize>, bool);

#[derive(Default)]
pub(super) struct Hazards {
    touched: FxHashMap<usize, SmallVec<[Access; 2]>>,
    /// Some command since the last barrier may have touched anything.
    is_unbounded: bool,
    /// The stages that ran since the last barrier that held back both.
    unsettled: Stages,
    /// The stage that the last barrier let run ahead.
    not_held_back: Stages,
}

impl Hazards {
    /// Notes a command, and gives the stages on either side of the barrier that must come before it.
    pub fn add(&mut self, stage: Stages, touches: &[Touch], is_unbounded: bool) -> Option<(Stages, Stages)> {
        let conflicts = self.is_unbounded
            || is_unbounded
            || self.not_held_back.intersects(stage)
            || self.touched.len() > MAX_ALLOCATIONS
            || touches.iter().any(|touch| self.conflicts_with(touch));
        let barrier = (conflicts && !self.unsettled.is_empty()).then(|| self.barrier_before(stage));
        self.is_unbounded = is_unbounded;
        self.unsettled |= stage;
        for touch in touches {
            let ranges = self.touched.entry(touch.memory).or_default();
            let entry = (touch.range.clone(), touch.writes);
            if !ranges.contains(&entry) {
                ranges.push(entry);
            }
        }
        barrier
    }

    fn conflicts_with(&self, touch: &Touch) -> bool {
        let clashes = |(range, writes): &Access| {
            (*writes || touch.writes) && range.start < touch.range.end && touch.range.start < range.end
        };
        self.touched.get(&touch.memory).is_some_and(|ranges| ranges.len() > MAX_RANGES || ranges.iter().any(clashes))
    }

    /// Between two kernels the barrier names only their stage, which is the cheapest kind.
    fn barrier_before(&mut self, stage: Stages) -> (Stages, Stages) {
        let earlier = self.unsettled;
        self.clear();
        if earlier | stage != Stages::COMPUTE {
            return (earlier, Stages::DEVICE);
        }
        self.not_held_back = Stages::TRANSFER;
        (Stages::COMPUTE, Stages::COMPUTE)
    }

    /// The stages that may still be running.
    pub fn unsettled(&self) -> Option<Stages> {
        Some(self.unsettled).filter(|stages| !stages.is_empty())
    }

    /// Everything so far is done, or is behind a full barrier.
    pub fn clear(&mut self) {
        self.touched.clear();
        self.is_unbounded = false;
        self.unsettled = Stages::empty();
        self.not_held_back = Stages::empty();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COMPUTE: Stages = Stages::COMPUTE;
    const TRANSFER: Stages = Stages::TRANSFER;

    fn touch(memory: usize, range: Range<usize>, writes: bool) -> [Touch; 1] {
        [Touch { memory, range, writes }]
    }

    #[test]
    fn only_conflicts_need_a_barrier() {
        let mut hazards = Hazards::default();
        assert_eq!(hazards.add(COMPUTE, &touch(1, 0..16, true), false), None);
        assert_eq!(hazards.add(COMPUTE, &touch(1, 16..32, false), false), None);
        assert_eq!(hazards.add(COMPUTE, &touch(1, 16..32, false), false), None);
        assert_eq!(hazards.add(COMPUTE, &touch(2, 0..16, true), false), None);
        assert_eq!(hazards.add(COMPUTE, &touch(1, 28..36, true), false), Some((COMPUTE, COMPUTE)));
        assert_eq!(hazards.add(COMPUTE, &touch(2, 0..16, true), false), None);
    }

    #[test]
    fn a_narrow_barrier_does_not_cover_transfers() {
        let mut hazards = Hazards::default();
        hazards.add(COMPUTE, &touch(1, 0..16, true), false);
        hazards.add(COMPUTE, &touch(2, 0..16, true), false);
        hazards.add(COMPUTE, &touch(2, 0..16, true), false);
        assert_eq!(hazards.add(TRANSFER, &touch(1, 0..16, false), false), Some((COMPUTE, Stages::DEVICE)));
    }

    #[test]
    fn an_unbounded_command_has_a_barrier_on_each_side() {
        let mut hazards = Hazards::default();
        hazards.add(COMPUTE, &touch(1, 0..16, false), false);
        assert!(hazards.add(COMPUTE, &[], true).is_some());
        assert!(hazards.add(COMPUTE, &touch(3, 0..16, false), false).is_some());
    }
}

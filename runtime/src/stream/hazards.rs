//! Decides which commands need a barrier before them.
//!
//! Barriers are global, so all that matters is what has been touched since the last one.

use std::ops::Range;

use crate::vulkan::Stages;

/// Past this a barrier is cheaper than keeping track.
const MAX_TOUCHES: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Touch {
    /// Names an allocation.
    pub memory: usize,
    pub range: Range<usize>,
    pub writes: bool,
}

impl Touch {
    /// Whether two touches of one allocation must be ordered.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        (self.writes || other.writes) && self.range.start < other.range.end && other.range.start < self.range.end
    }
}

#[derive(Default)]
pub(super) struct Hazards {
    touched: Vec<Touch>,
    /// Has a bit set for each allocation in `touched`, so that most others need no search.
    filter: [u64; 16],
    /// Some command since the last barrier may have touched anything.
    is_unbounded: bool,
    /// The stages that ran since the last barrier that held back both.
    unsettled: Stages,
    /// The stage that the last barrier let run ahead.
    not_held_back: Stages,
}

fn filter_bit(memory: usize) -> (usize, u64) {
    let hash = (memory as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 54;
    (hash as usize / 64, 1 << (hash % 64))
}

impl Hazards {
    /// Notes a command, and gives the stages on either side of the barrier that must come before it.
    pub fn add(&mut self, stage: Stages, touches: &[Touch], is_unbounded: bool) -> Option<(Stages, Stages)> {
        let conflicts = self.is_unbounded
            || is_unbounded
            || self.not_held_back.intersects(stage)
            || self.touched.len() > MAX_TOUCHES
            || touches.iter().any(|touch| self.conflicts_with(touch));
        let barrier = (conflicts && !self.unsettled.is_empty()).then(|| self.barrier_before(stage));
        self.is_unbounded = is_unbounded;
        self.unsettled |= stage;
        for touch in touches {
            if !self.touches_of(touch.memory).any(|earlier| earlier == touch) {
                let (word, bit) = filter_bit(touch.memory);
                self.filter[word] |= bit;
                self.touched.push(touch.clone());
            }
        }
        barrier
    }

    fn touches_of(&self, memory: usize) -> impl Iterator<Item = &Touch> {
        let (word, bit) = filter_bit(memory);
        let candidates = if self.filter[word] & bit == 0 { &[] } else { &self.touched[..] };
        candidates.iter().filter(move |touch| touch.memory == memory)
    }

    fn conflicts_with(&self, touch: &Touch) -> bool {
        self.touches_of(touch.memory).any(|earlier| earlier.conflicts_with(touch))
    }

    /// Puts a barrier before the next command, whatever it touches.
    pub fn end_level(&mut self) {
        self.is_unbounded = true;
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
        self.filter = Default::default();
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

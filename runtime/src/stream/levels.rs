//! Reorders the operations of a batch so that independent chains share their barriers.
//!
//! A Vulkan barrier holds up everything after it, so chains that are recorded one after another run one after another.
//! Here each operation gets the lowest level that is above all that it conflicts with, and levels are recorded in turn.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::hazards::Touch;
use crate::Result;
use crate::vulkan::{CommandList, Stages};

/// Which way a large transfer crosses a discrete GPU's bus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Direction {
    Upload,
    Download,
}

pub(super) type Record = Box<dyn FnOnce(&mut CommandList) -> Result<()> + Send + Sync>;

pub(super) struct Operation {
    pub level: usize,
    pub stage: Stages,
    pub touches: SmallVec<[Touch; 4]>,
    direction: Option<Direction>,
    pub record: Record,
}

#[derive(Default)]
pub(super) struct Levels {
    operations: Vec<Operation>,
    /// By memory: each distinct touch, with the highest level that makes it.
    touched: FxHashMap<usize, SmallVec<[(Touch, usize); 2]>>,
    /// For each direction, the first level at which the bus is free.
    bus_free_at: [usize; 2],
    depth: usize,
}

impl Levels {
    pub fn is_empty(&self) -> bool {
        self.operations.is_empty()
    }

    /// How many levels there are.
    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn uses_bus(&self) -> bool {
        self.bus_free_at != [0; 2]
    }

    /// A level has one transfer in each direction. That staggers chains which each go up, compute and come down, so
    /// that the three overlap.
    pub fn add(&mut self, stage: Stages, touches: &[Touch], direction: Option<Direction>, record: Record) {
        let above = |touch: &Touch| {
            let earlier = self.touched.get(&touch.memory)?.iter();
            earlier.filter(|(earlier, _)| earlier.conflicts_with(touch)).map(|(_, level)| level + 1).max()
        };
        let mut level = touches.iter().filter_map(above).max().unwrap_or(0);
        if let Some(direction) = direction {
            level = level.max(self.bus_free_at[direction as usize]);
            self.bus_free_at[direction as usize] = level + 1;
        }
        for touch in touches {
            let earlier = self.touched.entry(touch.memory).or_default();
            match earlier.iter_mut().find(|(earlier, _)| earlier == touch) {
                Some((_, highest)) => *highest = level.max(*highest),
                None => earlier.push((touch.clone(), level)),
            }
        }
        self.depth = self.depth.max(level + 1);
        self.operations.push(Operation { level, stage, touches: touches.into(), direction, record });
    }

    /// Takes the operations, in the order to record them. Transfers lead their level: a large kernel that came first
    /// would leave them no core, and a barrier that is made for a kernel does not cover them.
    pub fn drain(&mut self) -> impl Iterator<Item = Operation> {
        self.touched.clear();
        (self.bus_free_at, self.depth) = ([0; 2], 0);
        self.operations.sort_by_key(|it| (it.level, it.direction.is_none(), it.direction, it.stage == Stages::COMPUTE));
        self.operations.drain(..)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add(levels: &mut Levels, direction: Option<Direction>, touches: &[(usize, bool)]) {
        let touches: Vec<_> = touches.iter().map(|&(memory, writes)| Touch { memory, range: 0..4, writes }).collect();
        levels.add(Stages::COMPUTE, &touches, direction, Box::new(|_| Ok(())));
    }

    /// Each operation's level, and the first memory that it touches.
    fn order(mut levels: Levels) -> Vec<(usize, usize)> {
        levels.drain().map(|it| (it.level, it.touches[0].memory)).collect()
    }

    #[test]
    fn independent_chains_share_levels() {
        let mut levels = Levels::default();
        [1, 1, 2, 2].into_iter().for_each(|memory| add(&mut levels, None, &[(memory, true), (9, false)]));
        add(&mut levels, None, &[(9, true)]);
        assert_eq!(order(levels), [(0, 1), (0, 2), (1, 1), (1, 2), (2, 9)]);
    }

    #[test]
    fn transfers_stagger_their_chains() {
        let mut levels = Levels::default();
        for memory in 1..=3 {
            for direction in [Some(Direction::Upload), None, Some(Direction::Download)] {
                add(&mut levels, direction, &[(memory, true)]);
            }
        }
        assert_eq!(order(levels), [(0, 1), (1, 2), (1, 1), (2, 3), (2, 1), (2, 2), (3, 2), (3, 3), (4, 3)]);
    }
}

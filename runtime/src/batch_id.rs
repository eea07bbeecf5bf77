//! Names for batches, and for how far the work on each lane of a stream has come.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The most lanes that a stream has.
pub(crate) const MAX_LANES: usize = 4;

/// A lane and the serial of a batch on it. Serials start at 1, so [`BatchId::NONE`] is always done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct BatchId(pub u64);

impl BatchId {
    pub const NONE: Self = Self(0);

    pub fn new(lane: usize, serial: u64) -> Self {
        Self(serial * MAX_LANES as u64 + lane as u64)
    }

    pub fn lane(self) -> usize {
        (self.0 % MAX_LANES as u64) as usize
    }

    pub fn serial(self) -> u64 {
        self.0 / MAX_LANES as u64
    }
}

/// The last batch of some kind on each lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Frontier([u64; MAX_LANES]);

impl Frontier {
    pub fn include(&mut self, batch: BatchId) {
        self.0[batch.lane()] = self.0[batch.lane()].max(batch.serial());
    }

    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|lane| self.0[lane].max(other.0[lane])))
    }

    pub fn on(self, lane: usize) -> BatchId {
        BatchId::new(lane, self.0[lane])
    }
}

impl FromIterator<BatchId> for Frontier {
    fn from_iter<T: IntoIterator<Item = BatchId>>(batches: T) -> Self {
        let mut frontier = Self::default();
        batches.into_iter().for_each(|batch| frontier.include(batch));
        frontier
    }
}

/// A frontier in a shared object. It changes only under the stream's lock.
#[derive(Default)]
pub(crate) struct SharedFrontier([AtomicU64; MAX_LANES]);

impl SharedFrontier {
    pub fn include(&self, batch: BatchId) {
        let last = &self.0[batch.lane()];
        last.store(last.load(Relaxed).max(batch.serial()), Relaxed);
    }

    pub fn ends_with(&self, batch: BatchId) -> bool {
        self.0[batch.lane()].load(Relaxed) == batch.serial()
    }

    pub fn get(&self) -> Frontier {
        Frontier(self.0.each_ref().map(|last| last.load(Relaxed)))
    }
}

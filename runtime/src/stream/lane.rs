//! A sequence of batches that run in order on one Vulkan queue.

use std::collections::VecDeque;

use super::Recorder;
use super::batch::Batch;
use super::profiling::DeviceClock;
use super::submit::FIRST_BATCH_WEIGHT;
use crate::batch_id::BatchId;

pub(super) struct Lane {
    pub recorder: Recorder,
    pub in_flight: VecDeque<Box<Batch>>,
    /// Batches up to this serial have retired.
    pub completed: u64,
    /// The weight at which the open batch is submitted.
    pub batch_weight: u64,
    pub clock: DeviceClock,
    /// When the last batch with a timetable was seen to end.
    pub last_timed_end: u64,
    /// Threads that are waiting for the device, and so retire batches themselves.
    pub waiters: usize,
}

impl Lane {
    pub fn new(recorder: Recorder) -> Self {
        Self {
            recorder,
            in_flight: VecDeque::new(),
            completed: 0,
            batch_weight: FIRST_BATCH_WEIGHT,
            clock: DeviceClock::default(),
            last_timed_end: 0,
            waiters: 0,
        }
    }

    /// The last batch that exists.
    pub fn tail(&self) -> BatchId {
        let next = self.recorder.id;
        BatchId::new(next.lane(), next.serial() - u64::from(self.recorder.open.is_none()))
    }

    /// The first batch that is not done, if one exists.
    pub fn head(&self) -> BatchId {
        BatchId::new(self.recorder.id.lane(), self.completed + 1)
    }

    pub fn is_idle(&self) -> bool {
        self.in_flight.is_empty() && self.recorder.open.is_none()
    }

    /// Has batches in flight that no thread waits for.
    pub fn is_unattended(&self) -> bool {
        self.waiters == 0 && !self.in_flight.is_empty()
    }

    pub fn batches(&self) -> impl DoubleEndedIterator<Item = &Batch> {
        self.in_flight.iter().chain(&self.recorder.open).map(|batch| &**batch)
    }

    /// Counts memory that was staged for a batch before it was known.
    pub fn count_staged(&mut self, batch: BatchId, bytes: usize) {
        if let Some(batch) = self.batch_mut(batch.serial()) {
            batch.staged_bytes += bytes;
            self.recorder.staged_bytes += bytes;
        }
    }

    pub fn batch_mut(&mut self, serial: u64) -> Option<&mut Batch> {
        let index = serial.checked_sub(self.completed + 1)?;
        self.in_flight.get_mut(index as usize).or(self.recorder.open.as_mut()).map(|batch| &mut **batch)
    }
}

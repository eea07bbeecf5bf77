//! Times commands with the device's timer, and puts the readings on the host's clock.

use std::sync::Arc;

use super::State;
use super::batch::{Batch, Completion};
use super::schedule::Job;
use crate::batch_id::BatchId;
use crate::kernel::Stopwatch;
use crate::vulkan::Timestamps;
use crate::{Command, Event, Launch, Result, Times, now};

const WORK_ITEMS_THAT_FILL_A_DEVICE: u64 = 1 << 20;

/// A batch runs between its submission and the moment that it is seen to be done. That bounds the distance between
/// the clocks, with no need of an extension, and follows their drift.
#[derive(Default)]
pub(super) struct DeviceClock {
    /// From the device's time to the host's.
    offset: Option<u64>,
    latest: u64,
}

impl DeviceClock {
    /// The timestamps of a batch that has run, on the host's clock.
    pub fn read(&mut self, batch: &Batch) -> Result<Vec<u64>> {
        let Some(timestamps) = batch.timestamps.as_ref().filter(|it| it.used() > 0) else {
            return Ok(Vec::new());
        };
        let (first, mut times) = timestamps.read()?;
        let length = times.last().copied().unwrap_or(0);
        let earliest = batch.submitted_at.max(self.latest);
        let expected = self.offset.map_or(earliest, |offset| first.wrapping_add(offset));
        let start = expected.min(now().saturating_sub(length)).max(earliest);
        self.offset = Some(start.wrapping_sub(first));
        self.latest = start + length;
        times.iter_mut().for_each(|time| *time += start);
        Ok(times)
    }
}

impl State {
    /// Without a timer, a command runs alone and the host's clock times it. It then waits for this batch.
    #[inline]
    pub(super) fn timing_blocker(&mut self, lane: usize, job: Job) -> Option<BatchId> {
        job.timed().filter(|_| job.is_first_piece && self.capabilities().timestamp_period.is_none())?;
        self.submit(lane);
        self.retire_finished();
        Some(self.lanes[lane].tail()).filter(|&batch| !self.is_done(batch))
    }

    /// For a command of a profiling queue, which overlaps no other of its lane.
    pub(super) fn start_timing(&mut self, lane: usize, job: Job) -> Result<()> {
        let recorder = &mut self.lanes[lane].recorder;
        if let (Command::Launch(launch), Some(_)) = (job.command, job.timed())
            && self.pool.device.workarounds().compiles_at_first_dispatch
        {
            recorder.rehearse(launch)?;
        }
        recorder.separate()?;
        job.timed().filter(|_| job.is_first_piece).map_or(Ok(()), |event| self.time(lane, event, false))
    }

    pub(super) fn time(&mut self, lane: usize, event: &Arc<Event>, is_end: bool) -> Result<()> {
        let index = match self.capabilities().timestamp_period {
            Some(_) => Some(self.read_timer(lane, is_end)?),
            None if is_end => None,
            None => {
                event.set_times(Times::start_now);
                return Ok(());
            }
        };
        let batch = self.lanes[lane].recorder.batch()?;
        batch.completions.push(Completion::Timestamp { event: event.clone(), index, is_end });
        Ok(())
    }

    /// A timed launch runs alone, so none is timed that gains by running beside other queues' chains.
    #[inline]
    pub(super) fn stopwatch_to_start<'a>(&self, lane: usize, job: Job, launch: &'a Launch) -> Option<&'a Stopwatch> {
        launch.stopwatch.as_ref().filter(|_| {
            !self.placement.overlaps_launches()
                || job.queue.is_some_and(|queue| queue.properties().profiling)
                || (launch.work_items >= WORK_ITEMS_THAT_FILL_A_DEVICE && !self.lanes[lane].recorder.uses_bus())
        })
    }

    /// Runs a launch apart from the lane's other commands, for the search for its kernel's best tuning.
    #[cold]
    pub(super) fn record_timed(&mut self, lane: usize, launch: &Command, stopwatch: &Stopwatch) -> Result<()> {
        self.lanes[lane].recorder.separate()?;
        let start = self.read_timer(lane, false)?;
        self.lanes[lane].recorder.record_with_host(launch)?;
        let end = self.read_timer(lane, true)?;
        let recorder = &mut self.lanes[lane].recorder;
        recorder.batch()?.completions.push(Completion::Lap { stopwatch: stopwatch.clone(), start, end });
        recorder.separate()
    }

    fn read_timer(&mut self, lane: usize, is_end: bool) -> Result<usize> {
        // A start leaves room for its own end, and for that of a transfer whose earlier pieces are in other batches.
        let is_full = |it: &Timestamps| it.used() + if is_end { 1 } else { 3 } > Timestamps::CAPACITY;
        if self.lanes[lane].recorder.batch()?.timestamps.as_ref().is_some_and(is_full) {
            self.submit(lane);
        }
        let recorder = &mut self.lanes[lane].recorder;
        recorder.list()?;
        let batch = recorder.batch()?;
        let timestamps = match &mut batch.timestamps {
            Some(timestamps) => timestamps,
            empty => empty.insert(Timestamps::new(batch.gpu)?),
        };
        Ok(timestamps.record(&mut batch.list))
    }
}

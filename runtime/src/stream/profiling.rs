//! Times commands with the device's timer, and puts the readings on the host's clock.

use std::sync::Arc;

use super::State;
use super::batch::{Batch, Completion};
use crate::vulkan::Timestamps;
use crate::{Event, Result, now};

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
    /// Without a timer, the command is run alone and the host's clock times it.
    pub(super) fn time(&mut self, event: &Arc<Event>, is_end: bool) -> Result<()> {
        if self.capabilities().timestamp_period.is_none() {
            while !self.is_done(self.tail()) {
                self.retire_oldest();
            }
            event.set_times(|times| if is_end { times.ended = now() } else { times.start_now() });
            return Ok(());
        }
        // The end of a command is timed in the batch of its start, unless the command is itself in several.
        let room = if is_end { 1 } else { 2 };
        if self.recorder.batch()?.timestamps.as_ref().is_some_and(|it| it.used() + room > Timestamps::CAPACITY) {
            self.submit();
        }
        let batch = self.recorder.batch()?;
        let timestamps = match &mut batch.timestamps {
            Some(timestamps) => timestamps,
            empty => empty.insert(Timestamps::new(batch.gpu)?),
        };
        let index = timestamps.record(&mut batch.list);
        batch.completions.push(Completion::Timestamp { event: event.clone(), index, is_end });
        Ok(())
    }
}

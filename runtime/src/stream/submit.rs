//! Decides when an open batch goes to the device, and sends it.

use std::time::Duration;

use super::State;
use super::batch::{Batch, Completion};
use super::lane::Lane;
use super::worker::Worker;
use crate::batch_id::BatchId;
use crate::event::SUBMITTED;
use crate::vulkan::Stages;
use crate::{Hint, Queue, Result, now, trace};

/// An idle device gets work early. Batches then double, to spread the cost of submitting.
pub(super) const FIRST_BATCH_WEIGHT: u64 = 32;
const LAST_BATCH_WEIGHT: u64 = 256;
/// A batch that is held back is submitted all the same at so many commands.
const MAX_BATCH_COMMANDS: usize = 256;
/// With so many in flight the device has work enough, and further batches are left to fill.
const ENOUGH_BATCHES: usize = 16;
/// While several queues are at work, a batch that is due waits this long for each further command, so that
/// independent chains are recorded side by side.
pub(super) const LINGER: Duration = Duration::from_micros(100);
const LONGEST_LINGER: Duration = Duration::from_millis(1);

impl Lane {
    pub fn is_backed_up(&self) -> bool {
        self.in_flight.len() >= ENOUGH_BATCHES
    }

    /// Whether the lane's open batch should be submitted soon.
    pub fn is_lingering(&self) -> bool {
        !self.is_backed_up() && self.recorder.open.as_ref().is_some_and(|batch| batch.due_since.is_some())
    }
}

impl State {
    pub fn flush(&mut self, queue: &Queue) -> Result<()> {
        for lane in 0..self.lanes.len() {
            if self.is_open(queue.placed.get().on(lane)) {
                // A batch with no barrier overlaps the next one as it is.
                let gains = self.lanes[lane].recorder.has_chain() && queue.hints.priority != Hint::High;
                self.submit_soon(lane, gains);
            }
        }
        self.retire_finished();
        self.check_health()
    }

    pub(super) fn is_open(&self, batch: BatchId) -> bool {
        batch == self.lanes[batch.lane()].recorder.id
    }

    #[inline]
    pub(super) fn submit_if_heavy(&mut self, lane: usize) {
        let Lane { recorder, batch_weight, .. } = &mut self.lanes[lane];
        let Some(batch) = &recorder.open else { return };
        let (is_heavy, is_full) = (batch.weight >= *batch_weight, batch.ledger.len() >= MAX_BATCH_COMMANDS);
        if is_heavy || is_full {
            *batch_weight = (2 * *batch_weight).min(LAST_BATCH_WEIGHT);
            let reorders = recorder.reorders;
            if is_full {
                self.submit(lane)
            } else {
                self.submit_soon(lane, reorders)
            }
            if self.lanes[lane].recorder.open.is_none() {
                self.retire_finished();
            }
        }
    }

    /// At once, unless the device has work enough, or the batch gains by lingering and the worker can see to it.
    fn submit_soon(&mut self, lane: usize, gains_by_lingering: bool) {
        let waits = self.lanes[lane].is_backed_up() || (gains_by_lingering && self.worker != Worker::Away);
        match &mut self.lanes[lane].recorder.open {
            Some(batch) if waits && !self.is_closing => _ = batch.due_since.get_or_insert_with(now),
            _ => self.submit(lane),
        }
    }

    /// For the worker, once every [`LINGER`]: submits the due batches that have stopped growing.
    pub(super) fn submit_lingering(&mut self) {
        for lane in 0..self.lanes.len() {
            let is_lingering = self.lanes[lane].is_lingering();
            let Some(batch) = self.lanes[lane].recorder.open.as_mut().filter(|_| is_lingering) else { continue };
            let has_grown = std::mem::replace(&mut batch.commands_seen, batch.ledger.len()) < batch.ledger.len();
            let is_late = batch.due_since.is_some_and(|since| now() - since > LONGEST_LINGER.as_nanos() as u64);
            if !has_grown || is_late {
                self.submit(lane);
            }
        }
    }

    pub(super) fn submit_through(&mut self, batch: BatchId) {
        if self.is_open(batch) {
            self.submit(batch.lane());
        }
    }

    /// For a batch that no thread waits for. Many small ones behind a long kernel would soon make enqueues wait.
    pub(super) fn flush_through(&mut self, batch: BatchId) {
        if self.is_open(batch) {
            self.submit_soon(batch.lane(), false);
        }
    }

    pub(super) fn submit_all(&mut self) {
        (0..self.lanes.len()).for_each(|lane| self.submit(lane));
    }

    /// A failure is reported when the batch retires, in its turn.
    pub(super) fn submit(&mut self, lane: usize) {
        let Some(mut batch) = self.lanes[lane].recorder.close() else { return };
        let _span = trace::span("submit");
        if batch.host_reads_results {
            batch.list.barrier(Stages::DEVICE, Stages::HOST);
        }
        for completion in &batch.completions {
            if let Completion::Event { event, .. } | Completion::Timestamp { event, .. } = completion {
                event.advance(SUBMITTED, &mut self.after_unlock.callbacks);
            }
        }
        batch.submitted_at = now();
        batch.error = batch.error.take().or_else(|| self.check_health().and_then(|()| self.send(&mut batch)).err());
        if batch.error.is_some() {
            // Barriers that earlier batches need were lost with this one, and so were refreshes of shadow copies.
            self.lanes[lane].recorder.hazards.add(Stages::DEVICE, &[], true);
            self.anything.note_change();
            self.fallible.include(batch.id);
        }
        let tries_again = batch.error.is_some() && self.check_health().is_ok() && !self.is_closing;
        let new_images = std::mem::take(&mut batch.new_images);
        batch.gpu.note_load(lane, 1);
        self.lanes[lane].in_flight.push_back(batch);
        // No command would fail for a lost change of layout, and every later use of the image counts on it.
        for image in new_images.iter().filter(|_| tries_again) {
            self.lanes[lane].recorder.initialise(image).unwrap_or_else(|error| log::error!("{error}"));
        }
    }

    fn send(&self, batch: &mut Batch) -> Result<()> {
        batch.list.end()?;
        let submit = || batch.gpu.submit(batch.id.lane(), &batch.waits, &batch.list, &batch.signals, &batch.fence);
        // A submission that runs out of memory changes nothing, so it can be tried again.
        submit().or_else(|error| {
            self.check_health().map_err(|_| error)?;
            self.pool.trim(0);
            submit()
        })
    }
}

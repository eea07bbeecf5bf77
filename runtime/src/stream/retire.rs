//! Submits batches, and finishes their commands once the device has run them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::State;
use super::batch::{Batch, Completion};
use crate::event::{COMPLETE, SUBMITTED};
use crate::vulkan::Stages;
use crate::{Error, ErrorKind, Event, Result, exit, now, trace};

/// An idle device gets work early. Batches then double, to spread the cost of submitting, up to a size that keeps a
/// phone's display and watchdog happy.
pub(super) const FIRST_BATCH_WEIGHT: u64 = 32;
const LAST_BATCH_WEIGHT: u64 = 256;
const SPARE_BATCHES: usize = 16;

impl State {
    pub fn flush(&mut self) -> Result<()> {
        self.submit();
        self.retire_finished();
        self.check_device()
    }

    pub(super) fn check_device(&self) -> Result<()> {
        if self.recorder.pool.is_lost() { Err(device_lost()) } else { Ok(()) }
    }

    pub(super) fn submit_if_heavy(&mut self) {
        if self.recorder.open.as_ref().is_some_and(|batch| batch.weight >= self.batch_weight) {
            self.submit();
            self.batch_weight = (2 * self.batch_weight).min(LAST_BATCH_WEIGHT);
            self.retire_finished();
        }
    }

    pub(super) fn submit_through(&mut self, serial: u64) {
        if serial >= self.recorder.serial {
            self.submit();
        }
    }

    /// A failure is reported when the batch retires, in its turn.
    pub(super) fn submit(&mut self) {
        let Some(mut batch) = self.recorder.open.take() else { return };
        let _span = trace::span("submit");
        if batch.host_reads_results {
            batch.list.barrier(Stages::DEVICE, Stages::HOST);
        }
        for completion in &batch.completions {
            if let Completion::Event { event, .. } | Completion::Timestamp { event, .. } = completion {
                event.advance(SUBMITTED, &mut self.aftermath.callbacks);
            }
        }
        if batch.timestamps.is_some() {
            batch.submitted_at = now();
        }
        batch.error = self.check_device().and_then(|()| self.send(&mut batch)).err();
        if batch.error.is_some() {
            // Barriers that earlier batches need were lost with this one.
            self.recorder.hazards.add(Stages::DEVICE, &[], true);
        }
        self.recorder.serial += 1;
        self.in_flight.push_back(batch);
    }

    fn send(&self, batch: &mut Batch) -> Result<()> {
        batch.list.end()?;
        let submit = || batch.gpu.submit(&batch.waits, &batch.list, &batch.signals, &batch.fence);
        // A submission that runs out of memory changes nothing, so it can be tried again.
        submit().or_else(|error| {
            self.check_device().map_err(|_| error)?;
            self.recorder.pool.trim(0);
            submit()
        })
    }

    pub fn retire_finished(&mut self) {
        while self.retire_if_finished() {}
    }

    pub(super) fn retire_if_finished(&mut self) -> bool {
        let Some(batch) = self.in_flight.front() else { return false };
        let has_finished = batch.error.is_some() || batch.fence.is_signalled();
        if has_finished {
            self.retire_first();
        }
        has_finished
    }

    /// The device is done with it.
    pub(super) fn retire_first(&mut self) {
        let Some(mut batch) = self.in_flight.pop_front() else { return };
        let mut error = batch.error.take().or_else(|| self.check_device().err());
        let is_gone = batch.gpu.is_gone();
        if is_gone
            && batch.completions.iter().any(|it| matches!(it, Completion::Download { .. } | Completion::Report { .. }))
        {
            error = Some(exit::too_late());
        }
        let mut collect_results = || {
            batch.staging.iter().try_for_each(|buffer| buffer.show_to_host())?;
            self.clock.read(&batch)
        };
        let results = if error.is_none() && !is_gone { collect_results() } else { Ok(Vec::new()) };
        let times = results.unwrap_or_else(|why| {
            error = Some(why);
            Vec::new()
        });
        if let Some(error) = &error {
            self.note_failure(error);
        }
        let mut failed_report: Option<(usize, Error)> = None;
        for (position, completion) in batch.completions.drain(..).enumerate() {
            match completion {
                Completion::Download { from, to, extent } if error.is_none() => {
                    to.host().copy_from(from.host(), extent);
                }
                Completion::Download { .. } => {}
                Completion::Report { report, copy } => {
                    if let Some(why) = error.is_none().then(|| report.deliver(copy.host().memory).err()).flatten() {
                        self.note_failure(&why);
                        failed_report = Some((position, why));
                    }
                    self.aftermath.released.push(report);
                }
                Completion::Timestamp { event, index, is_end } => {
                    let time = times.get(index).copied().unwrap_or(0);
                    event.set_times(|times| *(if is_end { &mut times.ended } else { &mut times.started }) = time);
                    self.aftermath.released.push(event);
                }
                Completion::Event { event, after, covers } => {
                    let own = failed_report.as_ref().filter(|(at, _)| at + covers >= position).map(|(_, why)| why);
                    self.end_event(event, after, error.as_ref().or(own));
                }
            }
        }
        self.aftermath.released.append(&mut batch.held);
        self.completed = batch.serial;
        self.recorder.staged_bytes -= batch.staged_bytes;
        self.has_changed = true;
        if self.is_done(self.tail()) {
            // A fence's signal, then a submission, order all memory.
            self.recorder.hazards.clear();
        }
        batch.clear();
        if self.recorder.spare.len() < SPARE_BATCHES && error.is_none() {
            // The last of the spares may have been prepared, and is used first.
            self.recorder.spare.insert(0, batch);
        }
    }

    pub(super) fn end_event(&mut self, event: Arc<Event>, after: Vec<Arc<Event>>, error: Option<&Error>) {
        let due = &mut self.aftermath.callbacks;
        // This command may pass on what a failed one left, and its event may be all that the application looks at.
        let is_unreported = |count| event.queue().is_some_and(|queue| queue.reported_failures.load(Relaxed) < count);
        let unreported = self.failure.as_ref().filter(|(count, _)| is_unreported(*count)).map(|(_, why)| why);
        match error.or(unreported) {
            Some(error) => event.fail(error, due),
            None if after.iter().any(|event| event.has_failed()) => event.fail(&wait_list_failed(), due),
            None => event.advance(COMPLETE, due),
        }
        self.aftermath.released.push(event);
        self.aftermath.released.extend(after.into_iter().map(|event| event as _));
    }

    pub(super) fn note_failure(&mut self, error: &Error) {
        log::error!("{error}");
        self.failure = Some((self.failure_count() + 1, error.clone()));
    }
}

fn device_lost() -> Error {
    ErrorKind::OutOfResources.because("the Vulkan device was lost; release the context and make a new one")
}

pub(super) fn wait_list_failed() -> Error {
    ErrorKind::WaitListFailed.because("an event in the command's wait list failed")
}

//! Finishes the commands of a batch once the device has run it.

use std::sync::Arc;

use super::batch::{Batch, Completion, Download};
use super::{Locked, State};
use crate::event::COMPLETE;
use crate::{Error, ErrorKind, Event, Result, exit, now};

const SPARE_BATCHES: usize = 16;

impl Locked<'_> {
    /// Retires the oldest batch, which the device is done with. Large downloads are copied without the lock.
    pub(super) fn deliver_and_retire(&mut self, lane: usize) {
        let is_healthy = self.check_health().is_ok();
        let Some(batch) = self.lanes[lane].in_flight.front_mut().filter(|batch| !batch.is_delivering) else { return };
        if batch.has_bulk_downloads() && batch.error.is_none() && is_healthy {
            batch.is_delivering = true;
            let (downloads, is_gone) = (std::mem::take(&mut batch.downloads), batch.gpu.is_gone());
            let outcome = self.unlocked(move || deliver(&downloads, is_gone));
            let Some(batch) = self.lanes[lane].in_flight.front_mut() else { return };
            batch.error = outcome.err();
        }
        self.retire_first(lane);
    }
}

fn deliver(downloads: &[Download], is_gone: bool) -> Result<()> {
    downloads.iter().try_for_each(|download| if is_gone { Err(exit::too_late()) } else { download.deliver() })
}

impl State {
    /// Leaves a batch with large downloads to a thread that has time for them.
    pub fn retire_finished(&mut self) {
        let is_closing = self.is_closing;
        let is_quick = |batch: &Batch| !batch.is_delivering && (is_closing || !batch.has_bulk_downloads());
        for lane in 0..self.lanes.len() {
            while self.lanes[lane].in_flight.front().is_some_and(|batch| is_quick(batch) && batch.has_finished()) {
                self.retire_first(lane);
            }
        }
    }

    fn retire_first(&mut self, lane: usize) {
        let Some(mut batch) = self.lanes[lane].in_flight.pop_front() else { return };
        batch.gpu.note_load(lane, -1);
        self.note_time_taken(&mut batch);
        let error = batch.error.take().or_else(|| self.collect_results(&mut batch).err());
        error.iter().for_each(|error| log::error!("{error}"));
        let mut verdicts = batch.ledger.judge(error.as_ref(), &batch.memories, &self.poisoned);
        for completion in batch.completions.drain(..) {
            match completion {
                Completion::Event { event, after, entry, is_marker } => {
                    self.end_event(event, after, verdicts.advance_to(entry), is_marker);
                }
                Completion::Piece { event, entry } => {
                    verdicts.advance_to(entry).inspect(|error| event.note_failure(error));
                    self.after_unlock.released.push(event);
                }
                Completion::Report { report, .. } => self.after_unlock.released.push(report),
                Completion::Timestamp { event, .. } => self.after_unlock.released.push(event),
                Completion::Lap { .. } => {}
            }
        }
        verdicts.advance_to(usize::MAX);
        batch.clear(&mut self.after_unlock.released);
        self.has_changed = true;
        let lane = &mut self.lanes[lane];
        lane.completed = batch.id.serial();
        lane.recorder.staged_bytes -= std::mem::take(&mut batch.staged_bytes);
        if lane.in_flight.is_empty() && !lane.recorder.has_recorded() {
            // A fence's signal, then a submission, order all memory.
            lane.recorder.hazards.clear();
        }
        if lane.recorder.spare.len() < SPARE_BATCHES && error.is_none() {
            // The last of the spares may have been prepared, and is used first.
            lane.recorder.spare.insert(0, batch);
        }
    }

    /// Gives the host what the batch has for it: data, times and launches' reports.
    fn collect_results(&mut self, batch: &mut Batch) -> Result<()> {
        self.check_health()?;
        let is_gone = batch.gpu.is_gone();
        deliver(&batch.downloads, is_gone)?;
        let times = if is_gone { Vec::new() } else { self.lanes[batch.id.lane()].clock.read(batch)? };
        for (entry, marked) in batch.marked.iter().filter(|_| !is_gone) {
            batch.ledger.note_rewritten(*entry, marked.rewritten()?);
        }
        for completion in &batch.completions {
            match completion {
                Completion::Report { .. } if is_gone => return Err(exit::too_late()),
                Completion::Report { report, copy, entry } => {
                    if let Err(why) = report.deliver(copy.downloaded()?.memory) {
                        log::error!("{why}");
                        batch.ledger.fail(*entry, why);
                    }
                }
                Completion::Timestamp { event, index, is_end } => {
                    let time = index.and_then(|index| times.get(index).copied()).unwrap_or_else(now);
                    event.set_times(|times| *(if *is_end { &mut times.ended } else { &mut times.started }) = time);
                }
                Completion::Lap { stopwatch, start, end } => {
                    stopwatch.add(times.get(*end).map_or(0, |end| end.saturating_sub(times[*start])));
                }
                Completion::Event { .. } | Completion::Piece { .. } => {}
            }
        }
        Ok(())
    }

    /// `after` holds the events of its wait list that had not completed when it was recorded.
    pub(super) fn end_event(&mut self, event: Arc<Event>, after: Vec<Arc<Event>>, own: Option<Error>, is_marker: bool) {
        let due = &mut self.after_unlock.callbacks;
        // Its event may be all that the application looks at.
        let earlier = || event.queue().and_then(|queue| queue.unreported.peek(is_marker));
        match own.or_else(|| event.failure()).or_else(earlier).or_else(|| inherited_failure(&after)) {
            Some(error) => event.fail(&error, due),
            None if after.iter().any(|event| event.has_failed()) => event.cancel(due),
            None => event.advance(COMPLETE, due),
        }
        self.after_unlock.released.push(event);
        self.after_unlock.released.extend(after.into_iter().map(|event| event as _));
    }
}

/// What a command gets from a wait list in which another command has failed, and was not just cancelled.
pub(super) fn inherited_failure(wait_list: &[Arc<Event>]) -> Option<Error> {
    let cause = wait_list.iter().filter(|event| event.has_failed()).find_map(|event| event.failure())?;
    Some(ErrorKind::WaitListFailed.because(cause.message))
}

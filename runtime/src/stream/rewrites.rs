//! Finds out which poisoned bytes a kernel writes afresh.
//!
//! Nothing but running it tells where a kernel stores. So the bad bytes, which nobody may read, are filled with a mark
//! before the launch, and those that no longer hold it afterwards are good again. The kernel may store the mark itself,
//! so a trial run over another mark comes first, and is undone.

use std::ops::Range;

use super::{Recorder, State};
use crate::access::{Access, Memory};
use crate::batch_id::{BatchId, Frontier};
use crate::boxes::volume;
use crate::{Command, Launch, Place, Result};

const TRIAL_MARK: u8 = 0;
/// Repeated, it is a NaN.
const MARK: u8 = 0xff;
/// Past so many separate runs, the rest stays poisoned.
const MAX_RUNS: usize = 1 << 16;

/// A buffer or an image that a launch may write, and room to keep its contents during the trial.
struct Written {
    place: Place,
    extent: [usize; 3],
    kept: Place,
}

/// One that has poisoned bytes, and that the launch does not read.
pub(super) struct Marked {
    /// That of its history.
    key: usize,
    /// Where `place` is in the root buffer.
    start: usize,
    place: Place,
    extent: [usize; 3],
    /// Counted from `place`.
    poisoned: Vec<Range<usize>>,
    after_trial: Place,
    after_launch: Place,
}

impl Marked {
    /// The key of the memory's history, and the runs of poisoned bytes that were written.
    pub fn rewritten(&self) -> Result<(usize, Vec<Range<usize>>)> {
        let (after_trial, after_launch) =
            (self.after_trial.downloaded()?.memory, self.after_launch.downloaded()?.memory);
        let mut runs: Vec<Range<usize>> = Vec::new();
        for part in &self.poisoned {
            let [trial, launch] = [after_trial, after_launch].map(|it| it.part(part.start, part.len()).to_vec());
            for at in (0..part.len()).filter(|&at| launch[at] != MARK || trial[at] == MARK) {
                let (at, is_full) = (self.start + part.start + at, runs.len() == MAX_RUNS);
                match runs.last_mut() {
                    Some(run) if run.end == at => run.end += 1,
                    _ if is_full => break,
                    _ => runs.push(at..at + 1),
                }
            }
        }
        Ok((self.key, runs))
    }
}

impl State {
    /// Whether any command's data may be bad, or turn out to be.
    #[inline]
    pub(super) fn has_doubtful_data(&self) -> bool {
        !self.poisoned.is_zero() || self.pending(self.fallible).next().is_some()
    }

    /// Marks can only go where the poison is known, so a launch waits for the earlier writers of its outputs.
    pub(super) fn rewrite_blocker(&mut self, command: &Command) -> Option<BatchId> {
        let mut writers = Frontier::default();
        for part in command.parts() {
            part.for_each_access(|Access { memory, flow, .. }| {
                if flow.is_some_and(|flow| flow.is_pure_output()) {
                    writers = writers.union(memory.root_history().blockers(false));
                }
            });
        }
        self.pending(writers).next()?;
        (0..self.lanes.len()).for_each(|lane| self.submit_through(writers.on(lane)));
        self.retire_finished();
        self.pending(writers).next()
    }

    /// Call this before recording a command. Memory that an unfinished command writes is left as it is.
    #[cold]
    pub(super) fn mark_poisoned_outputs(&mut self, lane: usize, command: &Command) -> Result<Vec<Marked>> {
        // A trial cannot be undone in unknown places, nor where the host may be writing too.
        let can_be_undone = |launch: &&Launch| !launch.stores_through_pointers() && !command.feeds_host();
        let Some(launch) = command.as_launch().filter(can_be_undone) else { return Ok(Vec::new()) };
        let mut outputs = Vec::new();
        command.for_each_access(|Access { memory, flow, .. }| {
            if let Some(flow) = flow.filter(|flow| flow.writes.is_some()) {
                let history = memory.root_history();
                let is_marked = flow.is_pure_output() && self.pending(history.blockers(false)).next().is_none();
                outputs.push((
                    memory,
                    flow.range.start,
                    if is_marked { history.poison.within(&flow.range) } else { Vec::new() },
                ));
            }
        });
        if outputs.iter().all(|(.., poisoned)| poisoned.is_empty()) {
            return Ok(Vec::new());
        }
        let recorder = &mut self.lanes[lane].recorder;
        let (mut written, mut marked) = (Vec::new(), Vec::new());
        for (memory, start, mut poisoned) in outputs {
            let (place, extent) = whole(memory);
            let kept = Place::linear(&recorder.scratch(volume(extent))?, 0, extent);
            // Those that are marked come first, in the same order.
            let at = if poisoned.is_empty() { written.len() } else { marked.len() };
            written.insert(at, Written { place: place.clone(), extent, kept });
            if !poisoned.is_empty() {
                poisoned.iter_mut().for_each(|part| *part = part.start - start..part.end - start);
                let (after_trial, after_launch) = (recorder.stage_download(extent)?, recorder.stage_download(extent)?);
                let key = memory.root_history().key();
                marked.push(Marked { key, start, place, extent, poisoned, after_trial, after_launch });
            }
        }
        if let Err(error) = recorder.try_out(launch, &written, &marked) {
            // Half a trial must not run.
            recorder.batch()?.error.get_or_insert_with(|| error.clone());
            return Err(error);
        }
        Ok(marked)
    }
}

fn whole(memory: Memory) -> (Place, [usize; 3]) {
    match memory {
        Memory::Buffer(buffer) => (Place::linear(buffer, 0, [buffer.size(), 1, 1]), [buffer.size(), 1, 1]),
        Memory::Image(image) => {
            (Place::Image { image: image.clone(), origin: [0; 3] }, image.in_bytes(image.description().extent))
        }
    }
}

impl Recorder {
    /// Leaves all memory as it was, but for the marks.
    fn try_out(&mut self, launch: &Launch, written: &[Written], marked: &[Marked]) -> Result<()> {
        written.iter().try_for_each(|it| self.copy(&it.place, &it.kept, it.extent))?;
        self.restore(&written[..marked.len()], marked, TRIAL_MARK)?;
        self.launch_unreported(launch)?;
        marked.iter().try_for_each(|it| self.copy(&it.place, &it.after_trial, it.extent))?;
        self.restore(written, marked, MARK)
    }

    /// The marked memory is restored last, since other arguments may overlap it.
    fn restore(&mut self, written: &[Written], marked: &[Marked], mark: u8) -> Result<()> {
        for (Written { kept, .. }, Marked { poisoned, .. }) in written.iter().zip(marked) {
            for part in poisoned {
                self.fill(&kept.at([part.start, 0, 0]), [part.len(), 1, 1], &[mark])?;
            }
        }
        written.iter().rev().try_for_each(|it| self.copy(&it.kept, &it.place, it.extent))
    }

    /// Call this after recording the command.
    pub(super) fn fetch_marked(&mut self, all: Vec<Marked>) -> Result<()> {
        for marked in all {
            self.copy(&marked.place, &marked.after_launch, marked.extent)?;
            let batch = self.batch()?;
            batch.marked.push((batch.ledger.len(), marked));
        }
        Ok(())
    }
}

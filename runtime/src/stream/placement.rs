//! Chooses the lane of each command, and notices when several queues are at work.

use std::sync::Arc;
use std::time::Duration;

use super::lane::Lane;
use super::{Recorder, State};
use crate::access::Memory;
use crate::batch_id::{BatchId, Frontier};
use crate::{Command, Hint, Image, Queue, Result, now};

/// A context counts as having one queue again after so many commands in a row from it.
const COMMANDS_UNTIL_ALONE: u32 = 256;
/// Work that has run this long is worth getting past, even if the two lanes must be joined afterwards.
const LONG_WORK: Duration = Duration::from_micros(500);

#[derive(Default)]
pub(super) struct Placement {
    has_all_lanes: bool,
    /// The address of the queue that gave the last command.
    last_queue: usize,
    commands_until_alone: u32,
    /// The same two for launches alone.
    last_launcher: usize,
    launches_until_alone: u32,
    /// That of the last command.
    pub last_lane: usize,
    /// Some command has had to wait on the host for two lanes, so this application's queues are not independent.
    has_joined: bool,
}

impl Placement {
    /// Whether commands of several queues, or of an out-of-order one, are arriving.
    pub fn is_mixed(&self) -> bool {
        self.commands_until_alone > 0
    }

    /// Whether the last commands all came from this queue, which runs them in order.
    pub fn is_only(&self, queue: &Queue) -> bool {
        !self.is_mixed() && self.last_queue == std::ptr::from_ref(queue).addr() && !queue.properties().out_of_order
    }

    /// Whether launches may be running side by side.
    pub fn overlaps_launches(&self) -> bool {
        self.is_mixed() && self.launches_until_alone > 0
    }

    fn note_command(&mut self, queue: &Queue, command: &Command) {
        let address = std::ptr::from_ref(queue).addr();
        let count = |last: &mut usize, until_alone: &mut u32| {
            let is_mixed = ![0, address].contains(&std::mem::replace(last, address)) || queue.properties().out_of_order;
            *until_alone = if is_mixed { COMMANDS_UNTIL_ALONE } else { until_alone.saturating_sub(1) };
        };
        count(&mut self.last_queue, &mut self.commands_until_alone);
        if command.as_launch().is_some() {
            count(&mut self.last_launcher, &mut self.launches_until_alone);
        }
    }
}

impl State {
    /// Opens the device, which decides how many lanes there are.
    #[inline]
    pub(super) fn open_lanes(&mut self) -> Result<()> {
        if !self.placement.has_all_lanes {
            let recorder = |lane| Recorder::new(&self.pool, &self.helpers, &self.anything, lane);
            self.lanes.extend((1..self.pool.gpu()?.lanes).map(recorder).map(Lane::new));
            self.placement.has_all_lanes = true;
        }
        Ok(())
    }

    /// The one unfinished batch of a frontier, or [`BatchId::NONE`]. The error is a batch to wait for, if several lanes
    /// have one: only the host orders lanes.
    #[inline]
    pub(super) fn join(&mut self, frontier: Frontier) -> Result<BatchId, BatchId> {
        if self.lanes.len() == 1 {
            return Ok(frontier.on(0));
        }
        if self.pending(frontier).nth(1).is_some() {
            self.placement.has_joined = true;
            (0..self.lanes.len()).for_each(|lane| self.submit_through(frontier.on(lane)));
            self.retire_finished();
        }
        let mut pending = self.pending(frontier);
        match (pending.next(), pending.next()) {
            (Some(first), Some(_)) => Err(first),
            (only, _) => Ok(only.unwrap_or(BatchId::NONE)),
        }
    }

    /// The lane for a command that comes after these batches, or else a batch that it must wait for.
    #[inline]
    pub(super) fn choose_lane(
        &mut self,
        queue: Option<&Queue>,
        command: &Command,
        after: Frontier,
    ) -> Result<usize, BatchId> {
        queue.inspect(|queue| self.placement.note_command(queue, command));
        let lane = if self.lanes.len() == 1 { 0 } else { self.choose_among_lanes(queue, command, after)? };
        self.lanes[lane].recorder.reorders = self.placement.is_mixed();
        self.placement.last_lane = lane;
        Ok(lane)
    }

    fn choose_among_lanes(
        &mut self,
        queue: Option<&Queue>,
        command: &Command,
        mut after: Frontier,
    ) -> Result<usize, BatchId> {
        after = after.union(if command.is_unbounded() { self.tails() } else { self.anything.blockers(false) });
        for part in command.parts() {
            part.for_each_access(|access| {
                // Even a read may change an image's layout.
                let is_exclusive = access.writes || matches!(access.memory, Memory::Image(_));
                after = after.union(access.memory.root_history().blockers(is_exclusive));
            });
        }
        if self.placement.is_mixed() && self.pending(after).all(|batch| !self.is_open(batch)) {
            self.retire_finished();
        }
        let last = self.join(after)?;
        // Transfers overlap one another and large kernels only within one lane.
        let stays = self.helpers.bus_direction(command).is_some();
        Ok(match self.is_done(last) {
            false => last.lane(),
            true if stays => 0,
            true => self.least_busy_lane(queue),
        })
    }

    /// Gives a new image the layout that it has between commands.
    pub fn initialise(&mut self, image: &Arc<Image>) -> Result<()> {
        self.open_lanes()?;
        let lane = self.least_busy_lane(None);
        self.lanes[lane].recorder.initialise(image)
    }

    /// For a command that depends on nothing unfinished.
    fn least_busy_lane(&self, queue: Option<&Queue>) -> usize {
        let first = usize::from(self.lanes.len() > 1 && queue.is_some_and(|it| it.hints.priority == Hint::Low));
        let (now, negligible) = (now(), if self.placement.has_joined { LONG_WORK.as_nanos() as u64 } else { 0 });
        let busy_for = |lane: usize| {
            let Lane { in_flight, recorder, .. } = &self.lanes[lane];
            let since = in_flight.front().map(|batch| batch.submitted_at);
            let own = since.or(recorder.open.as_ref().and_then(|batch| batch.due_since));
            // Of another context's work we know only that it is there.
            let is_taken = self.pool.gpu().is_ok_and(|gpu| gpu.is_busy(lane));
            own.map_or(u64::from(is_taken), |since| (now + 1).saturating_sub(since + negligible))
        };
        (first..self.lanes.len()).min_by_key(|&lane| busy_for(lane)).unwrap_or(0)
    }
}

//! Decides who runs a command: the host, in place, or the device, through staging memory where it must.

use std::ops::Range;

use super::schedule::{Attempt, Job, run_on_host};
use super::{Locked, State};
use crate::batch_id::{BatchId, Frontier};
use crate::boxes::{reach, volume};
use crate::memory::Tracked;
use crate::{Buffer, Command, MapAccess, Place, Result, exit};

/// The most that a lane's unfinished batches stage.
pub(super) const STAGING_BYTES: usize = 32 << 20;
/// Up to this size, copying twice or reading uncached memory costs less than waiting for the device.
const SMALL_BYTES: usize = 64 << 10;
/// Past this size, a discrete GPU fetches staged pieces faster than the host writes through its window.
const WINDOW_WRITE_BYTES: usize = 8 << 20;
/// Up to this size, the host reads through the window sooner than the device copies to staging memory.
const WINDOW_READ_BYTES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    /// The host does it now, and often there is nothing to do. The command ends with this batch.
    Host(BatchId),
    Device,
    /// Not until this batch is done.
    After(BatchId),
}

const HOST: Route = Route::Host(BatchId::NONE);

impl Locked<'_> {
    /// A blocking read of a word or two that an open batch writes, such as a kernel's sum, waits for that batch and
    /// then reads in place. `None` if the command is no such read, or other threads' commands got in between.
    pub(super) fn read_when_written(&mut self, job: Job, polls: bool) -> Option<Attempt> {
        let Command::Copy { from: Place::Buffer { buffer, .. }, to: to @ Place::Host { .. }, extent } = job.command
        else {
            return None;
        };
        let is_plain = job.wait_for.is_empty() && job.timed().is_none() && self.backlog.is_empty();
        buffer.mapped().filter(|_| is_plain && volume(*extent) <= WINDOW_READ_BYTES && !self.pool.is_gone())?;
        let queue = job.queue?;
        let blockers = |state: &State| {
            let writers = buffer.root_history().blockers(false).union(state.anything.blockers(false));
            Some(writers.union(state.host_blockers(to, *extent, true)?).union(queue.placed.get()))
        };
        let before = blockers(self)?;
        let writer = self.pending(buffer.root_history().blockers(false)).next().filter(|&it| self.is_open(it))?;
        self.pending(before).all(|batch| batch == writer).then_some(())?;
        self.batch_mut(writer)?.host_reads_results = true;
        self.wait_for_batch(writer, polls);
        (blockers(self)? == before && self.backlog.is_empty() && self.check_health().is_ok()).then_some(())?;
        let progress = self.judge_host_work(job.command);
        run_on_host(job, &progress);
        Some(self.place(job, BatchId::NONE, progress))
    }
}

impl State {
    /// For a command that comes after these batches.
    #[inline]
    pub(super) fn route(&mut self, job: Job, after: Frontier) -> Result<Route> {
        if self.pool.is_gone() {
            // Exit handlers may still finish, unmap and release.
            let is_harmless = job.command.is_empty() || matches!(job.command, Command::Unmap(_));
            self.submit_all();
            self.retire_finished();
            return if is_harmless { Ok(HOST) } else { Err(exit::too_late()) };
        }
        if matches!(job.command, Command::Launch(_) | Command::Replay(_)) {
            return Ok(Route::Device);
        }
        let route = self.route_in_order(job, after);
        let Route::After(batch) = route else { return Ok(route) };
        self.submit_through(batch);
        self.retire_finished();
        Ok(self.route_in_order(job, after))
    }

    fn route_in_order(&mut self, job: Job, after: Frontier) -> Route {
        let route = self.route_by_memory(job.command);
        if route != HOST {
            return route;
        }
        match self.join(after) {
            // A timed command must not be seen to start before the commands that it follows have ended.
            Ok(batch) if job.timed().is_none() || self.is_done(batch) => Route::Host(batch),
            Ok(_) if job.command.is_marker() => Route::Device,
            Ok(batch) | Err(batch) => Route::After(batch),
        }
    }

    fn unless_waiting(&self, blockers: Frontier, route: Route) -> Route {
        self.pending(blockers).next().map_or(route, Route::After)
    }

    fn route_by_memory(&self, command: &Command) -> Route {
        let route = match (command, command.as_copy()) {
            (_, Some((from, to, extent))) => self.route_copy(from, to, extent),
            (Command::Fill { to: Place::Host { memory, .. }, .. }, _) => {
                self.unless_waiting(self.last_writers_of(memory.addresses()), HOST)
            }
            (Command::Fill { .. } | Command::Acquire(_) | Command::Release(_), _) => Route::Device,
            (Command::WaitSemaphores(all) | Command::SignalSemaphores(all), _)
                if all.iter().any(|it| it.is_shared()) =>
            {
                Route::Device
            }
            _ => HOST,
        };
        let (mapping, host_may_write) = match command {
            Command::Map(mapping) => (mapping, mapping.access == MapAccess::Overwrite),
            Command::Unmap(mapping) => (mapping, mapping.access != MapAccess::Read),
            _ => return route,
        };
        let route = if mapping.pinned.is_some() && command.as_copy().is_some() { Route::Device } else { route };
        // An earlier read may still be on its way into the mapped memory, or the device be copying pinned pages.
        if host_may_write || mapping.pinned.is_some() {
            return self.unless_waiting(self.last_writers_of(mapping.addresses.clone()), route);
        }
        route
    }

    fn route_copy(&self, from: &Place, to: &Place, extent: [usize; 3]) -> Route {
        let (is_upload, is_download) = (matches!(from, Place::Host { .. }), matches!(to, Place::Host { .. }));
        // For each end that the host reaches, the batch that is in its way.
        let blocker = |place, writes| Some(self.pending(self.host_blockers(place, extent, writes)?).next());
        if !is_upload && !is_download {
            // Little from pinned memory, as an unmap often has, is written sooner than a batch is run.
            let is_small_write = !self.capabilities().unified_memory && volume(extent) <= SMALL_BYTES;
            let in_place = is_small_write && blocker(from, false) == Some(None) && blocker(to, true) == Some(None);
            return if in_place { HOST } else { Route::Device };
        }
        match (blocker(from, false), blocker(to, true)) {
            (Some(Some(batch)), _) if is_upload => Route::After(batch),
            (Some(source), Some(destination)) => match source.or(destination) {
                None => HOST,
                Some(batch) if (is_upload && is_download) || self.must_wait(from, to, extent) => Route::After(batch),
                Some(_) => Route::Device,
            },
            _ => Route::Device,
        }
    }

    /// Staging would cost too much, or would write old contents over a buffer that lives in the host's memory.
    fn must_wait(&self, from: &Place, to: &Place, extent: [usize; 3]) -> bool {
        let start = |place: &Place| place.on_host().map(|rect| rect.memory.pointer());
        (self.capabilities().unified_memory && volume(extent) > SMALL_BYTES) || start(from) == start(to)
    }

    /// The batches that must be done before the host reaches a place directly, if it can at all.
    fn host_blockers(&self, place: &Place, extent: [usize; 3], writes: bool) -> Option<Frontier> {
        match place {
            Place::Host { memory, pitches } => {
                Some(self.last_writers_of(memory.view().part(0, reach(*pitches, extent)).addresses()))
            }
            Place::Buffer { buffer, .. } if self.reaches_in_place(buffer, volume(extent), writes) => {
                Some(buffer.root_history().blockers(writes).union(self.anything.blockers(writes)))
            }
            _ => None,
        }
    }

    fn reaches_in_place(&self, buffer: &Buffer, bytes: usize, writes: bool) -> bool {
        let writes_well = || self.capabilities().unified_memory || bytes <= WINDOW_WRITE_BYTES;
        let reads_well = || bytes <= SMALL_BYTES && buffer.is_shared_with_host();
        buffer.reads_fast || (buffer.mapped().is_some() && if writes { writes_well() } else { reads_well() })
    }

    /// The last batches that fill some of this host memory.
    fn last_writers_of(&self, addresses: Range<usize>) -> Frontier {
        let last = self.lanes.iter().filter_map(|lane| lane.batches().rfind(|it| it.unwritten.overlaps(&addresses)));
        last.map(|batch| batch.id).collect()
    }

    /// The batch whose end makes room for what a command stages. The command is put off, rather than keep its caller.
    #[inline]
    pub(super) fn staging_blocker(&mut self, lane: usize, command: &Command) -> Option<BatchId> {
        let bytes = match (command, command.as_copy()) {
            (Command::Launch(launch), _) => launch.report.as_ref()?.bytes(),
            (Command::Replay(_), _) => 0,
            (_, Some((.., extent))) if command.is_staged() => volume(extent),
            _ => return None,
        };
        self.room_blocker(lane, bytes, STAGING_BYTES)
    }

    pub(super) fn room_blocker(&mut self, lane: usize, bytes: usize, most: usize) -> Option<BatchId> {
        let is_full = |state: &Self| {
            let lane = &state.lanes[lane];
            lane.recorder.staged_bytes + bytes > most && !lane.is_idle()
        };
        if is_full(self) {
            self.submit(lane);
            self.retire_finished();
        }
        is_full(self).then(|| self.lanes[lane].head())
    }

    /// Shadow copies of the buffer are now out of date.
    pub(super) fn note_host_work(&self, command: &Command) {
        command.for_each_access(|access| {
            if access.writes {
                access.memory.root_history().note_change();
            }
        });
    }
}

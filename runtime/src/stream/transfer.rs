//! Moves data between the host and the device: in place where the host can, else through staging memory.

use std::ops::Range;
use std::sync::Arc;

use super::batch::Completion;
use super::{Recorder, State};
use crate::boxes::{pieces, reach, volume};
use crate::host_memory::HostRect;
use crate::memory::Tracked;
use crate::{Buffer, Command, MapAccess, Mapping, Place, Result};

/// While the device moves one piece, the host copies the next.
const PIECE_BYTES: usize = 4 << 20;
const STAGING_BYTES: usize = 32 << 20;
/// Up to this size, copying twice or reading uncached memory costs less than waiting for the device.
const SMALL_BYTES: usize = 64 << 10;
/// Past this size, a discrete GPU fetches staged pieces faster than the host writes through its window.
const WINDOW_WRITE_BYTES: usize = 8 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    /// The host does it now; often there is nothing to do.
    Host,
    Device,
    /// Not until this batch is done.
    After(u64),
}

impl State {
    pub(super) fn route(&self, command: &Command) -> Route {
        let unless_waiting = |serial, route| if self.is_done(serial) { route } else { Route::After(serial) };
        let route = match (command, command.as_copy()) {
            (_, Some((from, to, extent))) => self.route_copy(from, to, extent),
            (Command::Fill { to: Place::Host { memory, .. }, .. }, _) => {
                unless_waiting(self.last_writer_of(memory.addresses()), Route::Host)
            }
            (Command::Launch(launch), _) => {
                launch.report.as_ref().map_or(Route::Device, |report| self.route_staged(report.bytes()))
            }
            (Command::Replay(_), _) => self.route_staged(0),
            (Command::Fill { .. } | Command::Acquire(_) | Command::Release(_), _) => Route::Device,
            (Command::WaitSemaphores(all) | Command::SignalSemaphores(all), _)
                if all.iter().any(|it| it.is_shared()) =>
            {
                Route::Device
            }
            _ => Route::Host,
        };
        let (mapping, host_may_write) = match command {
            Command::Map(mapping) => (mapping, mapping.access == MapAccess::Overwrite),
            Command::Unmap(mapping) => (mapping, mapping.access != MapAccess::Read),
            _ => return route,
        };
        let route = if mapping.pinned.is_some() && command.as_copy().is_some() { Route::Device } else { route };
        // An earlier read may still be on its way into the mapped memory, or the device be copying pinned pages.
        if host_may_write || mapping.pinned.is_some() {
            return unless_waiting(self.last_writer_of(mapping.addresses.clone()), route);
        }
        route
    }

    fn route_copy(&self, from: &Place, to: &Place, extent: [usize; 3]) -> Route {
        let (is_upload, is_download) = (matches!(from, Place::Host { .. }), matches!(to, Place::Host { .. }));
        if !is_upload && !is_download {
            // Little from pinned memory, as an unmap often has, is written sooner than a batch is run.
            let is_small_write = !self.capabilities().unified_memory && volume(extent) <= SMALL_BYTES;
            let is_ready = |place, writes| self.host_blocker(place, extent, writes).is_some_and(|it| self.is_done(it));
            let in_place = is_small_write && is_ready(from, false) && is_ready(to, true);
            return if in_place { Route::Host } else { Route::Device };
        }
        let source = self.host_blocker(from, extent, false);
        if let Some(serial) = source.filter(|&serial| is_upload && !self.is_done(serial)) {
            return Route::After(serial);
        }
        match source.zip(self.host_blocker(to, extent, true)).map(|(from, to)| from.max(to)) {
            Some(serial) if self.is_done(serial) => Route::Host,
            Some(serial) if (is_upload && is_download) || self.must_wait(from, to, extent) => Route::After(serial),
            _ => self.route_staged(volume(extent)),
        }
    }

    /// Staging would cost too much, or would write old contents over a buffer that lives in the host's memory.
    fn must_wait(&self, from: &Place, to: &Place, extent: [usize; 3]) -> bool {
        let start = |place: &Place| place.on_host().map(|rect| rect.memory.pointer());
        (self.capabilities().unified_memory && volume(extent) > SMALL_BYTES) || start(from) == start(to)
    }

    /// The batch that must be done before the host reaches a place directly, if it can at all.
    fn host_blocker(&self, place: &Place, extent: [usize; 3], writes: bool) -> Option<u64> {
        match place {
            Place::Host { memory, pitches } => {
                Some(self.last_writer_of(memory.part(0, reach(*pitches, extent)).addresses()))
            }
            Place::Buffer { buffer, .. } if self.reaches_in_place(buffer, volume(extent), writes) => {
                Some(buffer.root_history().blocker(writes).max(self.recorder.anything.blocker(writes)))
            }
            _ => None,
        }
    }

    fn reaches_in_place(&self, buffer: &Buffer, bytes: usize, writes: bool) -> bool {
        let writes_well = || self.capabilities().unified_memory || bytes <= WINDOW_WRITE_BYTES;
        let reads_well = || bytes <= SMALL_BYTES && buffer.is_shared_with_host();
        buffer.reads_fast || (buffer.mapped().is_some() && if writes { writes_well() } else { reads_well() })
    }

    /// The last batch that fills some of this host memory, or zero.
    fn last_writer_of(&self, addresses: Range<usize>) -> u64 {
        let mut batches = self.in_flight.iter().chain(&self.recorder.open).rev();
        batches.find(|batch| batch.unwritten.overlaps(&addresses)).map_or(0, |batch| batch.serial)
    }

    /// A transfer that would have to wait for staging memory is put off, rather than keep its caller.
    fn route_staged(&self, bytes: usize) -> Route {
        let fits = self.recorder.staged_bytes + bytes <= STAGING_BYTES;
        if fits || self.is_done(self.tail()) { Route::Device } else { Route::After(self.tail()) }
    }

    pub(super) fn run_on_host(&mut self, command: &Command) {
        let changed = match (command, command.as_copy()) {
            (_, Some((from, to, extent))) => {
                to.host().copy_from(from.host(), extent);
                to
            }
            (Command::Fill { to, extent, pattern }, _) => return to.host().memory.part(0, extent[0]).fill(pattern),
            (Command::Unmap(mapping), _) if mapping.access != MapAccess::Read => &mapping.source,
            _ => return,
        };
        if let Place::Buffer { buffer, .. } = changed {
            buffer.root_history().note_change();
        }
    }

    pub(super) fn run_on_device(&mut self, command: &Command) -> Result<()> {
        if let Command::Map(mapping) | Command::Unmap(mapping) = command
            && let Some(pinned) = &mapping.pinned
        {
            return self.copy_pinned(mapping, pinned, matches!(command, Command::Map(_)));
        }
        match command.as_copy() {
            Some((from @ Place::Host { .. }, to, extent)) => self.upload(from.host(), to, extent),
            Some((from, to @ Place::Host { .. }, extent)) => self.download(from, to, extent),
            _ => {
                if matches!(command, Command::WaitSemaphores(_)) {
                    // A wait holds up its whole batch.
                    self.submit();
                }
                self.recorder.record(command)
            }
        }
    }

    fn copy_pinned(&mut self, mapping: &Mapping, pinned: &Place, is_download: bool) -> Result<()> {
        // In either direction, the host keeps off the pages until the batch is done.
        self.recorder.batch()?.unwritten.add(mapping.addresses.clone());
        let (from, to) = if is_download { (&mapping.source, pinned) } else { (pinned, &mapping.source) };
        let result = self.recorder.copy(from, to, mapping.extent);
        // The batch lets go in this order: the pages are unpinned before a callback of the source can free them.
        self.recorder.hold(Arc::new(mapping.clone())).and(result)
    }

    /// The source has been copied when this returns.
    pub fn upload(&mut self, from: HostRect, to: &Place, extent: [usize; 3]) -> Result<()> {
        self.in_pieces(extent, |recorder, origin, size| {
            let staged = recorder.stage_upload(size)?;
            staged.host().copy_from(from.at(origin), size);
            recorder.copy(&staged, &to.at(origin), size)
        })
    }

    fn download(&mut self, from: &Place, to: &Place, extent: [usize; 3]) -> Result<()> {
        self.in_pieces(extent, |recorder, origin, size| {
            let staged = recorder.stage_download(size)?;
            recorder.copy(&from.at(origin), &staged, size)?;
            let (batch, to) = (recorder.batch()?, to.at(origin));
            batch.unwritten.add(to.host().memory.part(0, reach(to.host().pitches, size)).addresses());
            batch.completions.push(Completion::Download { from: staged, to, extent: size });
            Ok(())
        })
    }

    fn in_pieces(
        &mut self,
        extent: [usize; 3],
        mut record: impl FnMut(&mut Recorder, [usize; 3], [usize; 3]) -> Result<()>,
    ) -> Result<()> {
        for (origin, size) in pieces(extent, PIECE_BYTES) {
            if origin != [0; 3] {
                self.submit();
            }
            while self.recorder.staged_bytes + volume(size) > STAGING_BYTES {
                self.retire_oldest();
            }
            record(&mut self.recorder, origin, size)?;
        }
        Ok(())
    }
}

//! Transfers so large that the host copies them without the stream's lock.
//!
//! Such a command always enters the backlog, which keeps its queue's later commands behind it while the lock is let
//! go. It is run by the thread that enqueues it, by one that waits for its queue, or by the worker: never by a thread
//! that only happens to pass.

use std::cell::OnceCell;

use super::Locked;
use super::backlog::{Deferred, Ticket};
use super::route::{Route, STAGING_BYTES};
use super::schedule::{Attempt, Job, run_on_host};
use crate::batch_id::{BatchId, Frontier};
use crate::boxes::{pieces, volume};
use crate::host_memory::HostRect;
use crate::vulkan::MemoryClass;
use crate::{Buffer, Command, Place, Result, exit};

/// The most that is copied under the lock: some ten microseconds' worth.
pub(super) const BULK_BYTES: usize = 256 << 10;
/// While the device moves one piece, the host copies the next.
const PIECE_BYTES: usize = 4 << 20;
/// First contents cannot be put off, so they take more staging memory rather than wait for another queue's kernel.
const CREATION_STAGING_BYTES: usize = 256 << 20;

/// How far a staged transfer has come.
#[derive(Clone, Copy, Default)]
pub(super) struct Pieces {
    done: usize,
    last: BatchId,
}

/// The two ends of a staged transfer.
#[derive(Clone, Copy)]
enum Staged<'a> {
    Upload(HostRect<'a>, &'a Place),
    Download(&'a Place, &'a Place),
}

impl Command {
    pub(super) fn is_bulk(&self) -> bool {
        match self {
            Self::Launch(_) => false,
            Self::Fill { to: Place::Host { .. }, extent, .. } => volume(*extent) > BULK_BYTES,
            _ => self.is_staged() && self.as_copy().is_some_and(|(.., extent)| volume(extent) > BULK_BYTES),
        }
    }
}

impl Locked<'_> {
    /// Takes the first wanted bulk transfer that can go on as far as it can go. Says whether there was one.
    pub(super) fn run_bulk(&mut self, is_wanted: impl Fn(Ticket, &Deferred) -> bool) -> bool {
        let Some((ticket, deferred)) = self.next_bulk(is_wanted) else { return false };
        let mut pieces = deferred.pieces.lock().take().unwrap_or_default();
        let event = deferred.event.clone().into();
        let job = deferred.job(ticket, &event);
        let outcome = self.attempt_bulk(job, &mut pieces);
        match outcome.unwrap_or_else(|error| self.place_failed(job, error)) {
            Attempt::NotYet(blocker) => {
                deferred.event.set_blocker(blocker);
                *deferred.pieces.lock() = Some(pieces);
            }
            Attempt::Placed(_) => {
                self.backlog.remove(ticket);
                self.has_changed = true;
            }
        }
        self.after_unlock.released.push(deferred.clone());
        true
    }

    fn attempt_bulk(&mut self, job: Job, pieces: &mut Pieces) -> Result<Attempt> {
        // A wait list that fails once pieces are on their way only fails the event, as for any recorded command.
        let waiting = if pieces.done == 0 { job } else { Job { wait_for: &[], ..job } };
        let after = match self.predecessors(waiting) {
            Ok(after) => after,
            Err(attempt) => return Ok(attempt),
        };
        match if pieces.done == 0 { self.route(job, after)? } else { Route::Device } {
            Route::After(batch) => Ok(Attempt::NotYet(batch)),
            _ if job.command.ends_a_failed_map() => self.attempt(Job { command: &Command::Nothing, ..job }),
            Route::Host(batch) => {
                let progress = self.judge_host_work(job.command);
                self.unlocked(|| run_on_host(job, &progress));
                self.note_host_work(job.command);
                Ok(self.place(job, batch, progress))
            }
            Route::Device => {
                let (from, to, extent) = job.command.as_copy().expect("only copies are staged");
                let is_upload = matches!(from, Place::Host { .. });
                let ends = if is_upload { Staged::Upload(from.host(), to) } else { Staged::Download(from, to) };
                self.stage_pieces(job, ends, extent, after, pieces)
            }
        }
    }

    /// Gives a buffer or an image that no command has seen its first contents, which are copied when this returns.
    pub fn upload(&mut self, from: HostRect, to: &Place, extent: [usize; 3]) -> Result<()> {
        let (event, mut pieces) = (OnceCell::new(), Pieces::default());
        let (job, ends) = (Job::new(None, &Command::Nothing, &event), Staged::Upload(from, to));
        while let Attempt::NotYet(batch) = self.stage_pieces(job, ends, extent, Frontier::default(), &mut pieces)? {
            self.wait_for_batch(batch, true);
        }
        Ok(())
    }

    /// Records pieces until all are recorded or one must wait.
    fn stage_pieces(
        &mut self,
        job: Job,
        ends: Staged,
        extent: [usize; 3],
        mut after: Frontier,
        progress: &mut Pieces,
    ) -> Result<Attempt> {
        let mut rest = pieces(extent, PIECE_BYTES).skip(progress.done).peekable();
        while let Some((origin, size)) = rest.next() {
            self.check_health()?;
            after.include(progress.last);
            let piece = match ends {
                Staged::Download(from, to) => Command::Copy { from: from.at(origin), to: to.at(origin), extent: size },
                Staged::Upload(from, to) => {
                    if let Some(batch) = self.upload_blocker(job, to, size, after)? {
                        return Ok(Attempt::NotYet(batch));
                    }
                    Command::Copy {
                        from: self.copy_to_staging(from.at(origin), size)?,
                        to: to.at(origin),
                        extent: size,
                    }
                }
            };
            let (is_first_piece, is_last_piece) = (progress.done == 0, rest.peek().is_none());
            let batch =
                match self.attempt_on_device(Job { command: &piece, is_first_piece, is_last_piece, ..job }, after)? {
                    Attempt::Placed(batch) => batch,
                    not_yet => return Ok(not_yet),
                };
            *progress = Pieces { done: progress.done + 1, last: batch };
            if let Staged::Upload(..) = ends {
                self.lanes[batch.lane()].count_staged(batch, volume(size));
            }
            if volume(extent) > BULK_BYTES {
                self.flush_through(batch);
            }
        }
        Ok(Attempt::Placed(progress.last))
    }

    /// What a piece would have to wait for, found before the host spends time on copying it.
    fn upload_blocker(&mut self, job: Job, to: &Place, size: [usize; 3], after: Frontier) -> Result<Option<BatchId>> {
        if self.pool.is_gone() {
            return Err(exit::too_late());
        }
        self.open_lanes()?;
        let write = Command::Fill { to: to.clone(), extent: size, pattern: Default::default() };
        let lane = self.choose_lane(job.queue, &write, after);
        Ok(lane.map_or_else(Some, |lane| {
            let is_behind_others = self.lanes[lane].in_flight.front().is_some_and(|batch| batch.staged_bytes == 0);
            let most = if job.queue.is_none() && is_behind_others { CREATION_STAGING_BYTES } else { STAGING_BYTES };
            self.room_blocker(lane, volume(size), most)
        }))
    }

    fn copy_to_staging(&mut self, from: HostRect, size: [usize; 3]) -> Result<Place> {
        let pool = self.pool.clone();
        self.unlocked(|| {
            let staged = Place::linear(&Buffer::internal(&pool, MemoryClass::Staging, volume(size))?, 0, size);
            staged.host().copy_from(from, size);
            Ok(staged)
        })
    }
}

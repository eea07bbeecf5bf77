//! The thread that moves work along while the application makes no call.
//!
//! Waking a thread costs more than a launch, so while commands keep coming it looks in on a timer and is not woken.
//! It sleeps for good once the stream is quiet, or is in the hands of waiting threads.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use smallvec::SmallVec;

use super::backlog::{Deferred, Ticket};
use super::lane::Lane;
use super::submit::LINGER;
use super::{Locked, State, Stream};
use crate::batch_id::{Frontier, MAX_LANES};
use crate::callbacks::spawn_calling_thread;
use crate::vulkan::Fence;

/// A command that is never flushed starts after one or two of these.
const NAP: Duration = Duration::from_millis(1);
/// Nothing can wake a thread that sleeps on a fence, so it looks this often whether a second queue has come.
const LONGEST_ABSENCE: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Worker {
    Absent,
    /// It will look at everything within [`LINGER`].
    Alert,
    Napping,
    /// It is copying, or asleep on a fence.
    Away,
    Parked,
}

fn is_unattended(_: Ticket, deferred: &Deferred) -> bool {
    deferred.queue.waiters.load(Relaxed) == 0
}

impl State {
    /// The application may be watching for the end of a batch that no thread waits for.
    fn awaits_a_batch(&self) -> bool {
        let is_watched = |lane: &Lane| !self.backlog.is_empty() || lane.in_flight.iter().any(|it| it.is_watched());
        self.lanes.iter().any(|lane| lane.is_unattended() && is_watched(lane))
    }

    fn has_urgent_work(&mut self) -> bool {
        self.lanes.iter().any(Lane::is_lingering) || self.awaits_a_batch() || self.next_bulk(is_unattended).is_some()
    }

    fn has_batches_to_move(&self) -> bool {
        self.lanes.iter().any(|lane| lane.is_unattended() || (lane.recorder.open.is_some() && !lane.is_backed_up()))
    }
}

impl Locked<'_> {
    #[inline]
    pub(super) fn call_worker_if_needed(&mut self) {
        let is_needed = match self.worker {
            _ if self.is_closing => false,
            Worker::Absent | Worker::Parked => self.has_batches_to_move() || self.has_urgent_work(),
            Worker::Napping => self.has_urgent_work(),
            Worker::Alert | Worker::Away => false,
        };
        if !is_needed {
            return;
        }
        if std::mem::replace(&mut self.worker, Worker::Alert) != Worker::Absent {
            self.stream.wake_worker.notify_one();
            return;
        }
        let stream = self.stream.clone();
        if let Err(why) = spawn_calling_thread("clvk retire", move || work(&stream)) {
            log::error!("cannot start the thread that retires commands, so calls must do that: {why}");
            (self.worker, self.is_closing) = (Worker::Absent, true);
            self.submit_all();
        }
    }

    fn serve(&mut self) {
        // The last batches as they were a nap ago.
        let mut seen = Frontier::default();
        while !self.is_closing {
            if self.is_abandoned && self.lanes.iter().all(Lane::is_idle) {
                return self.free_everything();
            }
            self.worker = Worker::Away;
            if self.retire_unattended() || self.run_bulk(is_unattended) {
                continue;
            }
            self.worker = Worker::Alert;
            self.submit_lingering();
            for lane in 0..self.lanes.len() {
                if !self.lanes[lane].is_backed_up() {
                    self.submit_through(seen.on(lane));
                }
            }
            if self.settle_before_sleep() {
                self.rest(&mut seen);
            }
        }
    }

    /// Says whether a batch had finished.
    fn retire_unattended(&mut self) -> bool {
        let is_ready =
            |lane: &Lane| lane.is_unattended() && !lane.in_flight[0].is_delivering && lane.in_flight[0].has_finished();
        self.lanes.iter().position(is_ready).map(|lane| self.deliver_and_retire(lane)).is_some()
    }

    fn rest(&mut self, seen: &mut Frontier) {
        let (tails, start, wake) = (self.tails(), Instant::now(), &self.stream.wake_worker);
        let is_quiet = tails == *seen;
        if self.lanes.iter().any(Lane::is_lingering) {
            self.sleep_on(wake, Some(LINGER));
        } else if self.awaits_a_batch() || (is_quiet && self.lanes.iter().any(Lane::is_unattended)) {
            self.worker = Worker::Away;
            self.sleep_on_fences();
        } else if is_quiet {
            self.worker = Worker::Parked;
            self.sleep_on(wake, None);
            *seen = Frontier::default();
            return;
        } else {
            self.worker = Worker::Napping;
            self.sleep_on(wake, Some(NAP));
        }
        if start.elapsed() >= NAP {
            *seen = tails;
        }
    }

    fn sleep_on_fences(&mut self) {
        let oldest = self.lanes.iter().filter(|lane| lane.is_unattended()).map(|lane| &lane.in_flight[0]);
        let fences: SmallVec<[_; MAX_LANES]> =
            oldest.filter(|it| it.error.is_none()).map(|it| it.fence.clone()).collect();
        let has_other_work = self.placement.is_mixed() || self.lanes.iter().any(|lane| lane.recorder.open.is_some());
        let longest = if has_other_work { NAP } else { LONGEST_ABSENCE };
        self.unlocked(move || Fence::wait_for_any(&fences, longest));
    }
}

/// A panic breaks the stream as it unwinds, which fails the events that this thread would have ended.
fn work(stream: &Arc<Stream>) {
    catch_unwind(AssertUnwindSafe(|| stream.lock().serve())).ok();
    stream.state.lock().worker = Worker::Absent;
    stream.changed.notify_all();
}

//! The thread that moves work along while the application makes no call.
//!
//! Waking a thread costs more than a launch, so while commands keep coming it looks in on a timer and is not woken.
//! It sleeps for good once the stream is quiet, or is in the hands of a waiting thread.

use std::time::Duration;

use super::{Locked, State};
use crate::callbacks::spawn_calling_thread;

/// A command that is never flushed starts after one or two of these.
const NAP: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Worker {
    Unstarted,
    Busy,
    Napping,
    Parked,
    Dismissed,
}

impl State {
    fn has_unattended_batches(&self) -> bool {
        self.waiters == 0 && !self.in_flight.is_empty()
    }

    /// The application may be watching for the end of a batch that no thread waits for.
    fn is_urgent(&self) -> bool {
        self.has_unattended_batches()
            && (!self.backlog.is_empty() || self.in_flight.iter().any(|batch| !batch.completions.is_empty()))
    }

    fn has_work_for_worker(&self) -> bool {
        self.recorder.open.is_some() || self.has_unattended_batches()
    }
}

impl Locked<'_> {
    pub(super) fn call_worker_if_needed(&mut self) {
        let is_needed = match self.worker {
            Worker::Unstarted | Worker::Parked => self.has_work_for_worker(),
            Worker::Napping => self.is_urgent(),
            Worker::Busy | Worker::Dismissed => false,
        };
        if !is_needed {
            return;
        }
        if std::mem::replace(&mut self.worker, Worker::Busy) != Worker::Unstarted {
            self.stream.wake_worker.notify_one();
            return;
        }
        crate::exit::watch_stream(self.stream);
        let stream = self.stream.clone();
        if let Err(why) = spawn_calling_thread("clvk retire", move || stream.lock().serve()) {
            log::error!("cannot start the thread that retires commands: {why}");
            self.worker = Worker::Unstarted;
        }
    }

    fn serve(&mut self) {
        // The last batch at the last look.
        let mut seen = 0;
        while self.worker != Worker::Dismissed {
            self.worker = Worker::Busy;
            if self.waiters == 0 {
                self.retire_finished();
            }
            if !self.settle_before_sleep() {
                continue;
            }
            let is_quiet = self.tail() == seen;
            if is_quiet && self.recorder.open.is_some() {
                self.submit();
            } else if self.is_urgent() || (is_quiet && self.has_unattended_batches()) {
                self.sleep_on_oldest();
            } else if is_quiet {
                self.worker = Worker::Parked;
                self.stream.wake_worker.wait(&mut self.state);
                seen = 0;
            } else {
                self.worker = Worker::Napping;
                let tail = self.tail();
                if self.stream.wake_worker.wait_for(&mut self.state, NAP).timed_out() {
                    seen = tail;
                }
            }
        }
    }

    fn sleep_on_oldest(&mut self) {
        if let Some(fence) = self.in_flight.front().filter(|it| it.error.is_none()).map(|it| it.fence.clone()) {
            self.unlocked(move || fence.wait());
        }
    }
}

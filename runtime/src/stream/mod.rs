//! A context's one stream of work. Commands are recorded as they are enqueued, and run in batches.
//!
//! Since every queue feeds the same Vulkan queue, a command only has to come after those it depends on; hazard
//! tracking then adds a barrier where their memory conflicts. A command that cannot be recorded yet is deferred.

mod backlog;
mod batch;
mod copy;
mod dispatch;
mod exit;
mod fill;
mod hazards;
mod helpers;
mod profiling;
mod recorder;
mod retire;
mod schedule;
mod semaphores;
mod transfer;
mod wait;
mod worker;

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Duration;

use backlog::Backlog;
pub(crate) use backlog::Ticket;
use batch::{Batch, Held};
pub(crate) use helpers::Helpers;
use parking_lot::{Condvar, Mutex, MutexGuard};
use profiling::DeviceClock;
pub(crate) use recorder::{Recorder, Recording};
use worker::Worker;

use crate::memory::Pool;
use crate::{Callback, Capabilities, Error, callbacks};

pub(crate) struct Stream {
    state: Mutex<State>,
    /// Tells threads that wait for a deferred command or a user event to look again.
    changed: Condvar,
    wake_worker: Condvar,
}

pub(crate) struct State {
    pub recorder: Recorder,
    in_flight: VecDeque<Box<Batch>>,
    /// Batches up to this one have retired.
    completed: u64,
    /// The weight at which the open batch is submitted.
    batch_weight: u64,
    /// Commands that wait for a user event, a semaphore or the device.
    pub backlog: Backlog,
    /// Something happened that a deferred command or a sleeping thread may wait for.
    has_changed: bool,
    /// The last failure, and its number. Each queue reports it once, since wrong data may have reached any of them.
    failure: Option<(u64, Error)>,
    clock: DeviceClock,
    /// Threads that are waiting for the device, and so retire batches themselves.
    waiters: usize,
    last_long_wait: Duration,
    worker: Worker,
    aftermath: Aftermath,
}

/// What must not happen under the lock, because it may call back in.
#[derive(Default)]
struct Aftermath {
    released: Vec<Held>,
    callbacks: Vec<Callback>,
}

impl Drop for Aftermath {
    fn drop(&mut self) {
        if !self.callbacks.is_empty() {
            callbacks::run_callbacks(std::mem::take(&mut self.callbacks));
        }
    }
}

/// The stream's lock. Whatever became possible while it was held is set going when it is let go.
pub(crate) struct Locked<'a> {
    stream: &'a Arc<Stream>,
    state: MutexGuard<'a, State>,
    /// Dropped after the guard.
    afterwards: Option<Aftermath>,
}

impl Stream {
    pub fn new(pool: &Arc<Pool>, helpers: &Arc<Helpers>) -> Arc<Self> {
        let state = State {
            recorder: Recorder::new(pool, helpers),
            in_flight: VecDeque::new(),
            completed: 0,
            batch_weight: retire::FIRST_BATCH_WEIGHT,
            backlog: Backlog::default(),
            has_changed: false,
            failure: None,
            clock: DeviceClock::default(),
            waiters: 0,
            last_long_wait: Duration::ZERO,
            worker: Worker::Unstarted,
            aftermath: Aftermath::default(),
        };
        Arc::new(Self { state: state.into(), changed: Condvar::new(), wake_worker: Condvar::new() })
    }

    pub fn lock<'a>(self: &'a Arc<Self>) -> Locked<'a> {
        Locked { stream: self, state: self.state.lock(), afterwards: None }
    }

    /// Moves a batch along, without waiting for it or for the lock.
    pub fn poll(self: &Arc<Self>, serial: u64) {
        if let Some(state) = self.state.try_lock() {
            let mut locked = Locked { stream: self, state, afterwards: None };
            locked.submit_through(serial);
            locked.retire_finished();
        }
    }

    /// Finishes the work, and frees the driver's objects on this thread: the process may be about to exit.
    pub fn close(self: &Arc<Self>) {
        let mut locked = self.lock();
        locked.drain();
        locked.recorder.spare.clear();
        locked.recorder.helpers.close();
        locked.recorder.pool.close();
        locked.worker = Worker::Dismissed;
        self.wake_worker.notify_one();
    }
}

impl State {
    fn capabilities(&self) -> &'static Capabilities {
        self.recorder.pool.capabilities()
    }

    pub fn failure_count(&self) -> u64 {
        self.failure.as_ref().map_or(0, |failure| failure.0)
    }

    pub fn is_done(&self, serial: u64) -> bool {
        serial <= self.completed
    }

    /// The last batch that exists.
    fn tail(&self) -> u64 {
        self.recorder.serial - u64::from(self.recorder.open.is_none())
    }

    pub fn note_change(&mut self) {
        self.has_changed = true;
    }

    fn batch_numbered(&mut self, serial: u64) -> Option<&mut Batch> {
        let index = serial.checked_sub(self.completed + 1)?;
        self.in_flight.get_mut(index as usize).or(self.recorder.open.as_mut()).map(|batch| &mut **batch)
    }
}

impl Locked<'_> {
    /// Runs the deferred commands that can now run, and tells the threads that have something to do.
    fn settle(&mut self) {
        if self.has_changed {
            while std::mem::take(&mut self.has_changed) {
                self.run_deferred();
            }
            self.stream.changed.notify_all();
        }
        self.call_worker_if_needed();
    }

    fn take_aftermath(&mut self) -> Option<Aftermath> {
        let pending = &mut self.state.aftermath;
        (!pending.released.is_empty() || !pending.callbacks.is_empty()).then(|| std::mem::take(pending))
    }

    fn unlocked<T>(&mut self, work: impl FnOnce() -> T) -> T {
        self.settle();
        let aftermath = self.take_aftermath();
        MutexGuard::unlocked(&mut self.state, || {
            drop(aftermath);
            work()
        })
    }

    /// Says whether the lock was held throughout, so that what the caller saw before still holds.
    fn settle_before_sleep(&mut self) -> bool {
        let was_quiet = !self.has_changed;
        self.settle();
        let Some(aftermath) = self.take_aftermath() else { return was_quiet };
        MutexGuard::unlocked(&mut self.state, || drop(aftermath));
        false
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        self.settle();
        self.afterwards = self.take_aftermath();
    }
}

impl Deref for Locked<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut State {
        &mut self.state
    }
}

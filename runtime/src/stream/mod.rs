//! A context's stream of work. Commands are recorded as they are enqueued, and run in batches on one or more lanes.
//!
//! A command goes to the lane that has the unfinished work that it depends on, where order and a barrier are enough.
//! One that cannot be recorded yet, or that depends on two lanes, is deferred. The lock is let go for every wait and
//! every large copy.

mod backlog;
mod batch;
mod bulk;
mod copy;
mod dispatch;
mod fill;
mod hazards;
mod helpers;
mod lane;
mod ledger;
mod levels;
mod pacing;
mod placement;
mod profiling;
mod recorder;
mod retire;
mod rewrites;
mod route;
mod schedule;
mod semaphores;
mod shutdown;
mod staging;
mod submit;
mod users;
mod wait;
mod worker;

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use backlog::Backlog;
pub(crate) use backlog::Ticket;
use batch::{Batch, Held};
pub(crate) use helpers::Helpers;
use lane::Lane;
pub(crate) use ledger::Unreported;
pub(crate) use pacing::Slowness;
use parking_lot::{Condvar, Mutex, MutexGuard};
use placement::Placement;
pub(crate) use recorder::{Recorder, Recording};
use worker::Worker;

use crate::batch_id::{BatchId, Frontier};
use crate::memory::{History, PoisonCount, Pool};
use crate::{Callback, Capabilities, DeviceKind, ErrorKind, Event, Result, callbacks, exit};

/// A few turns with the lock take less than this. A thread that sleeps on it is slow to wake, and slows its waker.
const LOCK_SPIN: Duration = Duration::from_micros(200);

pub(crate) struct Stream {
    state: Mutex<State>,
    /// Not on a CPU, which needs the core.
    spins: bool,
    /// How many threads are spinning on the lock.
    contenders: AtomicUsize,
    /// Tells threads that wait for a deferred command, a user event or another thread's copy to look again.
    changed: Condvar,
    wake_worker: Condvar,
}

/// It shares no cache line with its lock, on which other threads spin.
#[repr(align(128))]
pub(crate) struct State {
    pool: Arc<Pool>,
    helpers: Arc<Helpers>,
    /// There is one until the device has been opened.
    lanes: Vec<Lane>,
    /// Stands for every buffer, in launches that follow unknown pointers.
    anything: Arc<History>,
    placement: Placement,
    /// Commands that wait for a user event, a semaphore or the device.
    pub backlog: Backlog,
    /// Something happened that a deferred command or a sleeping thread may wait for.
    has_changed: bool,
    poisoned: PoisonCount,
    /// The last batches that have failed, or have a launch that may.
    fallible: Frontier,
    last_long_wait: Duration,
    worker: Worker,
    /// The worker is to end, so callers must move all work along themselves.
    is_closing: bool,
    /// The context has gone, and the worker closes the stream after the last batch.
    is_abandoned: bool,
    /// A panic has left the state in doubt.
    is_broken: bool,
    after_unlock: AfterUnlock,
}

/// What must not happen under the lock, because it may call back in.
#[derive(Default)]
struct AfterUnlock {
    released: Vec<Held>,
    callbacks: Vec<Callback>,
}

impl Drop for AfterUnlock {
    fn drop(&mut self) {
        if !self.callbacks.is_empty() {
            callbacks::run_callbacks(std::mem::take(&mut self.callbacks));
        }
    }
}

/// The stream's lock. Whatever became possible while it was held is set going when it is let go.
pub(crate) struct Locked<'a> {
    stream: &'a Arc<Stream>,
    /// Empty only inside [`Locked::unlocked`].
    state: Option<MutexGuard<'a, State>>,
}

impl Stream {
    pub fn new(pool: &Arc<Pool>, helpers: &Arc<Helpers>) -> Arc<Self> {
        let anything = Arc::default();
        let state = State {
            pool: pool.clone(),
            helpers: helpers.clone(),
            lanes: vec![Lane::new(Recorder::new(pool, helpers, &anything, 0))],
            anything,
            placement: Placement::default(),
            backlog: Backlog::default(),
            has_changed: false,
            poisoned: PoisonCount::default(),
            fallible: Frontier::default(),
            last_long_wait: Duration::ZERO,
            worker: Worker::Absent,
            is_closing: false,
            is_abandoned: false,
            is_broken: false,
            after_unlock: AfterUnlock::default(),
        };
        let kind = pool.capabilities().identity.kind;
        let stream = Arc::new(Self {
            state: state.into(),
            spins: kind != DeviceKind::Cpu,
            contenders: 0.into(),
            changed: Condvar::new(),
            wake_worker: Condvar::new(),
        });
        exit::watch_stream(&stream, kind);
        stream
    }

    #[inline]
    pub fn lock<'a>(self: &'a Arc<Self>) -> Locked<'a> {
        Locked { stream: self, state: Some(self.acquire()) }
    }

    #[inline]
    fn acquire(&self) -> MutexGuard<'_, State> {
        self.state.try_lock().unwrap_or_else(|| self.acquire_contended())
    }

    #[cold]
    fn acquire_contended(&self) -> MutexGuard<'_, State> {
        let spin = || {
            let start = Instant::now();
            self.contenders.fetch_add(1, Relaxed);
            let mut turns = std::iter::repeat_with(std::hint::spin_loop).take_while(|()| start.elapsed() < LOCK_SPIN);
            let state = turns.find_map(|()| self.state.try_lock());
            self.contenders.fetch_sub(1, Relaxed);
            state
        };
        self.spins.then(spin).flatten().unwrap_or_else(|| self.state.lock())
    }

    /// Moves an event's batch along, without waiting for it or for the lock.
    pub fn poll(self: &Arc<Self>, event: &Event) {
        if let Some(batch) = event.batch()
            && let Some(state) = self.state.try_lock()
        {
            let mut locked = Locked { stream: self, state: Some(state) };
            locked.fail_if_broken(event);
            locked.flush_through(batch);
            locked.retire_finished();
        }
    }
}

impl State {
    fn capabilities(&self) -> &'static Capabilities {
        self.pool.capabilities()
    }

    fn check_health(&self) -> Result<()> {
        let cause = match (self.pool.is_lost(), self.is_broken) {
            (true, _) => "the Vulkan device was lost",
            (_, true) => "an internal error stopped the context's commands",
            _ => return Ok(()),
        };
        Err(ErrorKind::OutOfResources.because(format!("{cause}; release the context and make a new one")))
    }

    /// Whether the process's exit keeps this thread from recording.
    #[inline]
    fn is_too_late(&self) -> bool {
        self.pool.is_gone() || exit::shuts_out_this_thread()
    }

    pub fn is_done(&self, batch: BatchId) -> bool {
        batch.serial() <= self.lanes[batch.lane()].completed
    }

    /// The batches of a frontier that are not done.
    fn pending(&self, frontier: Frontier) -> impl Iterator<Item = BatchId> {
        (0..self.lanes.len()).map(move |lane| frontier.on(lane)).filter(|&batch| !self.is_done(batch))
    }

    /// The last batch that exists on each lane.
    fn tails(&self) -> Frontier {
        self.lanes.iter().map(Lane::tail).collect()
    }

    pub fn note_change(&mut self) {
        self.has_changed = true;
    }

    /// `None` if it is done.
    fn batch_mut(&mut self, batch: BatchId) -> Option<&mut Batch> {
        self.lanes[batch.lane()].batch_mut(batch.serial())
    }
}

impl Locked<'_> {
    /// Runs the deferred commands that can now run, and tells the threads that have something to do.
    fn settle(&mut self) {
        if self.has_changed {
            while std::mem::take(&mut self.has_changed) && !self.is_broken {
                self.run_deferred();
            }
            self.stream.changed.notify_all();
        }
        self.call_worker_if_needed();
    }

    fn has_work_after_unlock(&self) -> bool {
        !self.after_unlock.released.is_empty() || !self.after_unlock.callbacks.is_empty()
    }

    fn unlock(&mut self) {
        let work = self.has_work_after_unlock().then(|| std::mem::take(&mut self.after_unlock));
        self.state = None;
        drop(work);
    }

    fn unlocked<T>(&mut self, work: impl FnOnce() -> T) -> T {
        self.settle();
        self.unlock();
        let result = work();
        self.state = Some(self.stream.acquire());
        result
    }

    /// Says whether the lock was held throughout, so that what the caller saw before still holds.
    fn settle_before_sleep(&mut self) -> bool {
        let was_quiet = !self.has_changed;
        self.settle();
        if self.has_work_after_unlock() {
            self.unlocked(|| ());
            return false;
        }
        was_quiet
    }

    /// Returns early if the state may have changed, so the caller must look again.
    fn sleep_until_changed(&mut self) {
        if self.settle_before_sleep() {
            self.sleep_on(&self.stream.changed, None);
        }
    }

    /// Says whether the time ran out.
    fn sleep_on(&mut self, signal: &Condvar, longest: Option<Duration>) -> bool {
        let state = self.state.as_mut().expect("the lock is held");
        match longest {
            Some(longest) => signal.wait_for(state, longest).timed_out(),
            None => {
                signal.wait(state);
                false
            }
        }
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.state.get_or_insert_with(|| self.stream.acquire()).break_down();
        }
        self.settle();
        self.unlock();
    }
}

impl Deref for Locked<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        self.state.as_ref().expect("the lock is held")
    }
}

impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut State {
        self.state.as_mut().expect("the lock is held")
    }
}

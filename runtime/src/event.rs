//! Events, their callbacks and their times.

use std::sync::Arc;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering};

use parking_lot::Mutex;

use crate::batch_id::BatchId;
use crate::stream::Ticket;
use crate::{Callback, Context, Error, ErrorKind, Queue, Result, now};

/// OpenCL's execution status: 3 (queued) down to 0 (complete), or a negative error code.
pub type Status = i32;

pub(crate) const COMPLETE: Status = 0;
pub(crate) const SUBMITTED: Status = 2;
const QUEUED: Status = 3;

/// The batch of an event whose command is not in the stream yet.
const UNPLACED: u64 = u64::MAX;

type StatusCallback = Box<dyn FnOnce(Status) + Send>;

/// When a command reached each of its four states, in nanoseconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    pub queued: u64,
    pub submitted: u64,
    pub started: u64,
    pub ended: u64,
}

/// The status of a command, or a status that the application sets.
pub struct Event {
    context: Arc<Context>,
    /// `None` for a user event.
    queue: Option<Arc<Queue>>,
    pub(crate) is_timed: bool,
    status: AtomicI32,
    /// The batch that ends the command.
    batch: AtomicU64,
    /// The batch that a deferred command last had to wait for.
    blocker: AtomicU64,
    details: Mutex<Details>,
}

#[derive(Default)]
struct Details {
    callbacks: Vec<(Status, StatusCallback)>,
    /// A time that is not known yet is zero.
    times: Times,
    /// Not set where the application itself ended the event, or one that it waited for.
    error: Option<Error>,
    /// The deferred commands that wait for it to enter the stream.
    dependants: Vec<Ticket>,
}

impl Event {
    pub fn user(context: &Arc<Context>) -> Arc<Self> {
        Self::new(context, None, SUBMITTED, false)
    }

    pub(crate) fn of_command(queue: &Arc<Queue>) -> Arc<Self> {
        Self::new(&queue.context, Some(queue), QUEUED, queue.properties().profiling)
    }

    /// For a call that needs only its command's outcome.
    pub(crate) fn untimed(queue: &Arc<Queue>) -> Arc<Self> {
        Self::new(&queue.context, Some(queue), QUEUED, false)
    }

    fn new(context: &Arc<Context>, queue: Option<&Arc<Queue>>, status: Status, is_timed: bool) -> Arc<Self> {
        let times = Times { queued: if is_timed { now() } else { 0 }, ..Times::default() };
        Arc::new(Self {
            context: context.clone(),
            queue: queue.cloned(),
            is_timed,
            status: status.into(),
            batch: UNPLACED.into(),
            blocker: 0.into(),
            details: Details { times, ..Details::default() }.into(),
        })
    }

    /// Ends a user event.
    pub fn set_status(&self, status: Status) -> Result<()> {
        let mut callbacks = Vec::new();
        let mut stream = self.context.stream.lock();
        if self.has_ended() {
            return Err(ErrorKind::InvalidOperation.because("the user event's status was already set"));
        }
        self.advance(status, &mut callbacks);
        stream.backlog.wake_dependants(self);
        stream.note_change();
        drop(stream);
        callbacks.into_iter().for_each(|callback| callback());
        Ok(())
    }

    /// The command's status. Asking also flushes, so that a loop that polls an event ends.
    pub fn status(&self) -> Status {
        if !self.has_ended() {
            self.context.stream.poll(self);
        }
        let status = self.last_status();
        if status < COMPLETE {
            self.acknowledge_failure();
        }
        status
    }

    /// The application has seen that this event failed, so its queue need not tell it again.
    pub fn acknowledge_failure(&self) {
        if let Some(queue) = self.queue().filter(|_| self.failure().is_some()) {
            queue.unreported.acknowledge(false);
        }
    }

    pub(crate) fn queue(&self) -> Option<&Queue> {
        self.queue.as_deref()
    }

    /// Flushes, and waits.
    pub fn wait(&self) -> Result<()> {
        if !self.has_ended() {
            self.context.stream.lock().wait_for_event(self);
        }
        self.outcome().map_err(|why| {
            self.acknowledge_failure();
            ErrorKind::WaitListFailed.because(why.message)
        })
    }

    /// Runs when the status is `status` or lower, with no lock held. It is given `status`, or the error code.
    pub fn on_status(&self, status: Status, callback: Box<dyn FnOnce(Status) + Send>) {
        let mut details = self.details.lock();
        let current = self.last_status();
        if current > status {
            details.callbacks.push((status, callback));
        } else {
            drop(details);
            callback(if current < COMPLETE { current } else { status });
        }
    }

    /// The profiling times, which only a complete command of a profiling queue has.
    pub fn times(&self) -> Option<Times> {
        (self.is_timed && self.status() == COMPLETE).then(|| self.details.lock().times)
    }

    pub(crate) fn last_status(&self) -> Status {
        self.status.load(Ordering::Acquire)
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.last_status() <= COMPLETE
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.last_status() < COMPLETE
    }

    /// The batch that ends its command, once that is in the stream.
    pub(crate) fn batch(&self) -> Option<BatchId> {
        Some(self.batch.load(Ordering::Relaxed)).filter(|&batch| batch != UNPLACED).map(BatchId)
    }

    pub(crate) fn place(&self, batch: BatchId) {
        self.batch.store(batch.0, Ordering::Relaxed);
    }

    pub(crate) fn blocker(&self) -> BatchId {
        BatchId(self.blocker.load(Ordering::Relaxed))
    }

    pub(crate) fn set_blocker(&self, batch: BatchId) {
        self.blocker.store(batch.0, Ordering::Relaxed);
    }

    pub(crate) fn add_dependant(&self, ticket: Ticket) {
        self.details.lock().dependants.push(ticket);
    }

    pub(crate) fn take_dependants(&self) -> Vec<Ticket> {
        std::mem::take(&mut self.details.lock().dependants)
    }

    /// Of an event that has ended.
    pub(crate) fn outcome(&self) -> Result<()> {
        if self.has_failed() { Err(self.failure().unwrap_or_else(wait_list_failed)) } else { Ok(()) }
    }

    /// Why its command failed or will fail, unless it was only cancelled.
    pub(crate) fn failure(&self) -> Option<Error> {
        self.details.lock().error.clone()
    }

    pub(crate) fn set_times(&self, change: impl FnOnce(&mut Times)) {
        change(&mut self.details.lock().times);
    }

    /// Makes it fail when it ends.
    pub(crate) fn note_failure(&self, error: &Error) {
        self.details.lock().error.get_or_insert_with(|| error.clone());
    }

    pub(crate) fn fail(&self, error: &Error, due: &mut Vec<Callback>) {
        self.note_failure(error);
        self.advance(error.code(), due);
    }

    /// Ends it because the application set a user event that it waited for to an error.
    pub(crate) fn cancel(&self, due: &mut Vec<Callback>) {
        self.advance(ErrorKind::WaitListFailed as Status, due);
    }

    /// Lowers the status, and moves the callbacks that it reaches to `due`.
    pub(crate) fn advance(&self, status: Status, due: &mut Vec<Callback>) {
        let mut details = self.details.lock();
        if self.has_ended() || status >= self.last_status() {
            return;
        }
        if self.is_timed {
            details.times.fill_in(status);
        }
        self.status.store(status, Ordering::Release);
        tiny_sort::stable::sort_by_key(&mut details.callbacks, |&(wanted, _)| -wanted);
        let reached = details.callbacks.partition_point(|&(wanted, _)| status <= wanted);
        for (wanted, callback) in details.callbacks.drain(..reached) {
            due.push(Box::new(move || callback(if status < COMPLETE { status } else { wanted })));
        }
    }
}

pub(crate) fn wait_list_failed() -> Error {
    ErrorKind::WaitListFailed.because("a user event was set to an error")
}

impl Times {
    pub(crate) fn start_now(&mut self) {
        self.started = now();
        self.submitted = self.started;
    }

    /// What the device did not time happens now.
    fn fill_in(&mut self, status: Status) {
        let now = now();
        let mut earlier = self.queued;
        let stages = if status <= COMPLETE { 3 } else { 1 };
        for time in [&mut self.submitted, &mut self.started, &mut self.ended].into_iter().take(stages) {
            *time = if *time == 0 { now } else { *time }.max(earlier);
            earlier = *time;
        }
    }
}

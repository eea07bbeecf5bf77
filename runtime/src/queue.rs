//! Command queues. All of a context's queues feed its stream.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crate::batch_id::SharedFrontier;
use crate::stream::Unreported;
use crate::{Command, Context, Event, Result};

/// The properties of a queue that can change.
#[derive(Clone, Copy, Debug, Default)]
pub struct QueueProperties {
    pub out_of_order: bool,
    pub profiling: bool,
}

/// A level of `cl_khr_priority_hints` or `cl_khr_throttle_hints`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hint {
    High,
    #[default]
    Medium,
    Low,
}

/// What the application wishes for a queue. Neither hint changes a result.
#[derive(Clone, Copy, Debug, Default)]
pub struct QueueHints {
    /// A high one's flush is never held back for other queues' work. A low one leaves the first lane to the others.
    pub priority: Hint,
    /// A low one's waits sleep, and never poll.
    pub throttle: Hint,
}

/// How a command is enqueued.
#[derive(Clone, Copy, Default)]
pub struct Submission<'a> {
    pub wait_for: &'a [Arc<Event>],
    pub blocking: bool,
    pub wants_event: bool,
}

/// An OpenCL command queue. Its counters change only under the stream's lock.
pub struct Queue {
    pub(crate) context: Arc<Context>,
    out_of_order: AtomicBool,
    profiling: AtomicBool,
    pub(crate) hints: QueueHints,
    /// How many Vulkan queues it could keep busy.
    demand: usize,
    /// The batches that end its work so far, apart from what is deferred.
    pub(crate) placed: SharedFrontier,
    /// Those that end its barriers.
    pub(crate) barriers: SharedFrontier,
    /// Threads that wait for one of its events, and so run its bulk transfers themselves.
    pub(crate) waiters: AtomicUsize,
    pub(crate) unreported: Arc<Unreported>,
}

impl Queue {
    pub fn new(context: &Arc<Context>, properties: QueueProperties, hints: QueueHints) -> Arc<Self> {
        let demand = 1 + usize::from(properties.out_of_order || hints.priority != Hint::Medium);
        context.device().queue_demand.fetch_add(demand, Relaxed);
        context.device().open_ahead();
        Arc::new(Self {
            context: context.clone(),
            out_of_order: properties.out_of_order.into(),
            profiling: properties.profiling.into(),
            hints,
            demand,
            placed: SharedFrontier::default(),
            barriers: SharedFrontier::default(),
            waiters: 0.into(),
            unreported: Arc::default(),
        })
    }

    pub fn properties(&self) -> QueueProperties {
        QueueProperties { out_of_order: self.out_of_order.load(Relaxed), profiling: self.profiling.load(Relaxed) }
    }

    /// Finishes the queue first.
    pub fn set_properties(self: &Arc<Self>, properties: QueueProperties) -> Result<()> {
        self.finish()?;
        self.out_of_order.store(properties.out_of_order, Relaxed);
        self.profiling.store(properties.profiling, Relaxed);
        Ok(())
    }

    /// Gives an event if one is wanted. A blocking command that fails gives the error instead.
    pub fn enqueue(self: &Arc<Self>, command: Command, submission: Submission) -> Result<Option<Arc<Event>>> {
        self.context.stream.enqueue(self, command, submission)
    }

    pub fn flush(&self) -> Result<()> {
        self.context.stream.lock().flush(self)
    }

    pub fn finish(self: &Arc<Self>) -> Result<()> {
        self.enqueue(Command::Marker, Submission { blocking: true, ..Submission::default() }).map(drop)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.context.device().queue_demand.fetch_sub(self.demand, Relaxed);
    }
}

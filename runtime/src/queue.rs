//! Command queues. All of a context's queues feed its one stream.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::{Command, Context, Event, Result};

#[derive(Clone, Copy, Debug, Default)]
pub struct QueueProperties {
    pub out_of_order: bool,
    pub profiling: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Submission<'a> {
    pub wait_for: &'a [Arc<Event>],
    pub blocking: bool,
    pub wants_event: bool,
}

/// The counters change only under the stream's lock.
pub struct Queue {
    pub(crate) context: Arc<Context>,
    out_of_order: AtomicBool,
    profiling: AtomicBool,
    /// The batch that ends this queue's work so far, apart from what is deferred.
    pub(crate) last_serial: AtomicU64,
    /// How many of the stream's failures this queue has reported, or came after.
    pub(crate) reported_failures: AtomicU64,
}

impl Queue {
    pub fn new(context: &Arc<Context>, properties: QueueProperties) -> Arc<Self> {
        Arc::new(Self {
            context: context.clone(),
            out_of_order: properties.out_of_order.into(),
            profiling: properties.profiling.into(),
            last_serial: 0.into(),
            reported_failures: context.stream.lock().failure_count().into(),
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
        self.context.stream.lock().flush()
    }

    pub fn finish(self: &Arc<Self>) -> Result<()> {
        self.enqueue(Command::Marker, Submission { blocking: true, ..Submission::default() }).map(drop)
    }
}

//! The three ends of a stream: its context is released, the process exits, or a panic breaks it.

use std::sync::Arc;
use std::time::Instant;

use super::batch::Completion;
use super::worker::Worker;
use super::{State, Stream};
use crate::{Event, callbacks};

impl Stream {
    /// Finishes the work, and frees the driver's objects on this thread: the process may be about to exit.
    pub fn close(self: &Arc<Self>) {
        let mut locked = self.lock();
        locked.drain();
        locked.lanes.iter_mut().for_each(|lane| lane.recorder.spare.clear());
        locked.helpers.close();
        locked.pool.close();
        locked.is_closing = true;
        self.wake_worker.notify_one();
    }

    /// Lets the device finish, and the stream's thread end, since it may be in a destructor callback. Nothing more is
    /// retired: a read's destination may have been on the stack of `main`.
    pub fn quiet(&self, deadline: Instant) {
        let Some(mut state) = self.state.try_lock_until(deadline) else { return };
        state.is_closing = true;
        state.submit_all();
        for batch in state.lanes.iter().flat_map(|lane| &lane.in_flight).filter(|batch| batch.error.is_none()) {
            batch.fence.wait_at_most(deadline.saturating_duration_since(Instant::now()));
        }
        self.wake_worker.notify_one();
        if !callbacks::is_calling_thread() {
            self.changed.wait_while_until(&mut state, |state| state.worker != Worker::Absent, deadline);
        }
    }
}

impl State {
    /// For an event that [`Self::break_down`] could not find, because its batch was being retired.
    pub(super) fn fail_if_broken(&mut self, event: &Event) -> bool {
        if let Some(error) = self.is_broken.then(|| self.check_health().err()).flatten() {
            event.fail(&error, &mut self.after_unlock.callbacks);
        }
        self.is_broken
    }

    /// Fails every event, so that no thread waits for ever. Batches are leaked, since the device may still use them.
    pub(super) fn break_down(&mut self) {
        (self.is_broken, self.is_closing, self.has_changed) = (true, true, true);
        let Err(error) = self.check_health() else { return };
        log::error!("{error}");
        let due = &mut self.after_unlock.callbacks;
        for lane in &mut self.lanes {
            for batch in lane.in_flight.drain(..).chain(lane.recorder.open.take()).map(Box::leak) {
                for completion in &batch.completions {
                    if let Completion::Event { event, .. } = completion {
                        event.fail(&error, due);
                    }
                }
            }
        }
        self.backlog.events().for_each(|event| event.fail(&error, due));
    }
}

//! The three ends of a stream: its context is released, the process exits, or a panic breaks it.

use std::sync::Arc;
use std::time::Instant;

use super::batch::{Batch, Completion};
use super::lane::Lane;
use super::worker::Worker;
use super::{State, Stream};
use crate::{Event, callbacks};

impl Stream {
    /// Finishes the work, and frees the driver's objects on this thread: the process may be about to exit. If that
    /// could mean waiting for another context, and the application cannot tell, the worker does it later.
    pub fn close(self: &Arc<Self>, has_callbacks: bool) {
        let mut locked = self.lock();
        locked.submit_all();
        locked.retire_finished();
        let has_worker = locked.worker != Worker::Absent && !locked.is_closing;
        if has_worker && !has_callbacks && locked.shares_the_device() && locked.has_only_private_work() {
            locked.is_abandoned = true;
        } else {
            locked.drain();
            locked.free_everything();
        }
        self.wake_worker.notify_one();
    }

    /// Nothing is retired: a read's destination may have been on the stack of `main`.
    pub fn let_device_finish(&self, deadline: Instant) {
        if let Some(mut state) = self.state.try_lock_until(deadline) {
            state.let_device_finish(deadline);
        }
    }

    /// Lets the device finish, and the stream's thread end, since it may be in a destructor callback.
    pub fn quiet(&self, deadline: Instant) {
        let Some(mut state) = self.state.try_lock_until(deadline) else { return };
        state.is_closing = true;
        state.let_device_finish(deadline);
        self.wake_worker.notify_one();
        if !callbacks::is_calling_thread() {
            self.changed.wait_while_until(&mut state, |state| state.worker != Worker::Absent, deadline);
        }
    }
}

impl State {
    fn let_device_finish(&mut self, deadline: Instant) {
        self.submit_all();
        for batch in self.lanes.iter().flat_map(|lane| &lane.in_flight).filter(|batch| batch.error.is_none()) {
            batch.fence.wait_at_most(deadline.saturating_duration_since(Instant::now()));
        }
    }

    /// Whether both we and another context have work on the device.
    fn shares_the_device(&self) -> bool {
        let ours: usize = self.lanes.iter().map(|lane| lane.in_flight.len()).sum();
        let first = self.lanes.iter().find_map(|lane| lane.in_flight.front());
        first.is_some_and(|batch| batch.gpu.load() > ours as isize)
    }

    /// Whether the application could not tell if the unfinished batches have run.
    fn has_only_private_work(&self) -> bool {
        self.pending(self.anything.blockers(true)).next().is_none()
            && self.lanes.iter().flat_map(Lane::batches).all(Batch::is_private)
    }

    /// For a stream whose batches have all retired.
    pub(super) fn free_everything(&mut self) {
        self.lanes.iter_mut().for_each(|lane| lane.recorder.spare.clear());
        self.helpers.close();
        self.pool.close();
        self.is_closing = true;
    }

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

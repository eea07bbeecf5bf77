//! What a stream does when the process exits.

use std::time::Instant;

use super::Stream;
use super::worker::Worker;

impl Stream {
    /// Lets the device finish, and stops the stream's thread. Nothing is retired: a read's destination may have been
    /// on the stack of `main`.
    pub fn quiet(&self, deadline: Instant) {
        let Some(mut state) = self.state.try_lock_until(deadline) else { return };
        state.worker = Worker::Dismissed;
        state.submit();
        for batch in state.in_flight.iter().filter(|batch| batch.error.is_none()) {
            batch.fence.wait_at_most(deadline.saturating_duration_since(Instant::now()));
        }
    }
}

//! Takes a launch's time on the device.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering, fence};
use std::time::Duration;

/// Whoever asks for the time keeps one handle. The launch has another, and so has each of its parts that is running.
#[derive(Clone, Default)]
pub(crate) struct Stopwatch(Arc<AtomicU64>);

impl Stopwatch {
    /// Counts a part of the launch, which the device ran with nothing else of its queue.
    pub fn add(&self, nanoseconds: u64) {
        self.0.fetch_add(nanoseconds, Ordering::Relaxed);
    }

    /// `None` until the launch has ended. One that never ran took no time.
    pub(super) fn reading(&self) -> Option<Duration> {
        (Arc::strong_count(&self.0) == 1).then(|| {
            // Dropping a handle releases what was added through it.
            fence(Ordering::Acquire);
            Duration::from_nanos(self.0.load(Ordering::Relaxed))
        })
    }
}

//! Quiets every stream when the process exits, since drivers tear themselves down under work that still runs.
//!
//! Nothing is destroyed: later exit handlers may still wait for commands and release objects.

use std::sync::{Arc, Once, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Stream;
use super::worker::Worker;

/// A kernel that never ends must not keep the process.
const PATIENCE: Duration = Duration::from_secs(5);

/// Each with the process that made it: a forked child has neither its threads nor its device.
static STREAMS: Mutex<Vec<(u32, Weak<Stream>)>> = Mutex::new(Vec::new());

pub(super) fn watch(stream: &Arc<Stream>) {
    static REGISTER: Once = Once::new();
    // The driver is loaded by now, so this runs before the handlers that it registered.
    // SAFETY: the library is never unloaded, so the function stays valid.
    REGISTER.call_once(|| _ = unsafe { libc::atexit(quiet_all) });
    let mut streams = STREAMS.lock();
    streams.retain(|(_, stream)| stream.strong_count() > 0);
    streams.push((std::process::id(), Arc::downgrade(stream)));
}

extern "C" fn quiet_all() {
    let deadline = Instant::now() + PATIENCE;
    let Some(streams) = STREAMS.try_lock() else { return };
    for stream in streams.iter().filter(|it| it.0 == std::process::id()).filter_map(|it| it.1.upgrade()) {
        let Some(mut state) = stream.state.try_lock_until(deadline) else { continue };
        state.worker = Worker::Dismissed;
        // They are not retired: a read's destination may have been on the stack of `main`.
        for batch in state.in_flight.iter().filter(|batch| batch.error.is_none()) {
            batch.fence.wait_at_most(deadline.saturating_duration_since(Instant::now()));
        }
    }
}

//! Keeps clear of drivers that tear themselves down at exit, under work that still runs and before the application's
//! own handlers release their objects.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::stream::Stream;
use crate::vulkan::Gpu;
use crate::{Error, ErrorKind, callbacks, opening};

/// A kernel or a callback that never ends must not keep the process.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

struct Watched {
    /// A forked child has neither our threads nor the device.
    process: u32,
    gpus: Vec<&'static Gpu>,
    streams: Vec<Weak<Stream>>,
}

static WATCHED: Mutex<Watched> = Mutex::new(Watched { process: 0, gpus: Vec::new(), streams: Vec::new() });

/// The driver has registered its handlers by now, so ours runs before them.
pub(crate) fn watch_gpu(gpu: &'static Gpu) {
    WATCHED.lock().gpus.push(gpu);
    register_handler();
}

/// Makes sure that our handler runs, also in a process that opens no device.
pub(crate) fn watch_process() {
    if WATCHED.lock().process == 0 {
        register_handler();
    }
}

fn register_handler() {
    WATCHED.lock().process = std::process::id();
    // SAFETY: the library is never unloaded, so the function stays valid.
    unsafe { libc::atexit(quiet_all) };
}

pub(crate) fn watch_stream(stream: &Arc<Stream>) {
    let streams = &mut WATCHED.lock().streams;
    streams.retain(|stream| stream.strong_count() > 0);
    streams.push(Arc::downgrade(stream));
}

extern "C" fn quiet_all() {
    let deadline = Instant::now() + LONGEST_WAIT;
    let Some(mut watched) = WATCHED.try_lock().filter(|it| it.process == std::process::id()) else { return };
    let (streams, gpus) = (std::mem::take(&mut watched.streams), std::mem::take(&mut watched.gpus));
    drop(watched);
    opening::stop_opening_ahead();
    streams.iter().filter_map(Weak::upgrade).for_each(|stream| stream.quiet(deadline));
    // A callback that calls `exit` would be waiting for itself.
    if !callbacks::is_calling_thread() {
        callbacks::finish_callbacks(deadline);
    }
    gpus.into_iter().for_each(Gpu::note_exit);
}

pub(crate) fn too_late() -> Error {
    ErrorKind::OutOfResources.because("the process is exiting, and the Vulkan driver may have shut down")
}

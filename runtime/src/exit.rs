//! Keeps clear of drivers that tear themselves down at exit, under work that still runs and before the application's
//! own handlers release their objects.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock, RwLockReadGuard};

use crate::stream::Stream;
use crate::vulkan::Gpu;
use crate::{DeviceKind, Error, ErrorKind, Result, callbacks, opening};

/// A kernel or a callback that never ends must not keep the process.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

struct Watched {
    gpus: Vec<&'static Gpu>,
    streams: Vec<Weak<Stream>>,
    has_cpu_device: bool,
}

static WATCHED: Mutex<Watched> = Mutex::new(Watched { gpus: Vec::new(), streams: Vec::new(), has_cpu_device: false });
/// A forked child has neither our threads nor the device.
static PROCESS: AtomicU32 = AtomicU32::new(0);
/// It is set before the exit takes `IN_DRIVER` and each stream's lock, and read under those.
static IS_EXITING: AtomicBool = AtomicBool::new(false);
/// Each thread that is in a long call of the driver holds this for reading.
static IN_DRIVER: RwLock<()> = RwLock::new(());

thread_local! {
    static RUNS_THE_EXIT: Cell<bool> = const { Cell::new(false) };
    static MAIN_THREAD: MainThread = const { MainThread };
}

/// Under glibc the main thread's destructors run only at its exit, and before every handler.
struct MainThread;

impl Drop for MainThread {
    /// A CPU's driver has LLVM, which registers handlers while it compiles, and so after ours.
    fn drop(&mut self) {
        if PROCESS.load(Relaxed) == std::process::id() && WATCHED.lock().has_cpu_device {
            let (deadline, streams) = stop_other_threads();
            streams.iter().for_each(|stream| stream.let_device_finish(deadline));
        }
    }
}

/// Sees to it that the main thread, if this is it, tells of its exit at once.
pub(crate) fn watch_thread() {
    // SAFETY: the call has no preconditions.
    if cfg!(target_env = "gnu") && unsafe { libc::syscall(libc::SYS_gettid) } as u32 == std::process::id() {
        MAIN_THREAD.try_with(|_| ()).ok();
    }
}

/// The driver has registered its handlers by now, so ours runs before them.
pub(crate) fn watch_gpu(gpu: &'static Gpu) {
    WATCHED.lock().gpus.push(gpu);
    register_handler();
}

/// Makes sure that our handler runs, also in a process that opens no device.
pub(crate) fn watch_process() {
    if PROCESS.load(Relaxed) == 0 {
        register_handler();
    }
}

fn register_handler() {
    PROCESS.store(std::process::id(), Relaxed);
    // SAFETY: the library is never unloaded, so the function stays valid.
    unsafe { libc::atexit(quiet_all) };
}

pub(crate) fn watch_stream(stream: &Arc<Stream>, kind: DeviceKind) {
    watch_process();
    watch_thread();
    let mut watched = WATCHED.lock();
    watched.has_cpu_device |= kind == DeviceKind::Cpu;
    watched.streams.retain(|stream| stream.strong_count() > 0);
    watched.streams.push(Arc::downgrade(stream));
}

/// Whether another thread is ending the process, so that this one must give the driver nothing new.
#[inline]
pub(crate) fn shuts_out_this_thread() -> bool {
    IS_EXITING.load(Relaxed) && !RUNS_THE_EXIT.get() && !callbacks::is_calling_thread()
}

/// Hold the result while the driver opens a device, allocates or compiles. An exit waits for that.
pub(crate) fn enter_driver() -> Result<RwLockReadGuard<'static, ()>> {
    // The first test keeps threads that try again and again from holding up the exit.
    let pass = (!shuts_out_this_thread()).then(|| IN_DRIVER.read_recursive());
    pass.filter(|_| !shuts_out_this_thread()).ok_or_else(too_late)
}

fn stop_other_threads() -> (Instant, Vec<Arc<Stream>>) {
    let deadline = Instant::now() + LONGEST_WAIT;
    RUNS_THE_EXIT.set(true);
    IS_EXITING.store(true, Relaxed);
    opening::stop_opening_ahead();
    drop(IN_DRIVER.try_write_until(deadline));
    (deadline, WATCHED.lock().streams.iter().filter_map(Weak::upgrade).collect())
}

extern "C" fn quiet_all() {
    if PROCESS.load(Relaxed) != std::process::id() {
        return;
    }
    let (deadline, streams) = stop_other_threads();
    streams.iter().for_each(|stream| stream.quiet(deadline));
    // A callback that calls `exit` would be waiting for itself.
    if !callbacks::is_calling_thread() {
        callbacks::finish_callbacks(deadline);
    }
    let mut watched = WATCHED.lock();
    watched.gpus.drain(..).for_each(Gpu::note_exit);
    // This handler may run again, after the driver's.
    watched.streams.clear();
}

pub(crate) fn too_late() -> Error {
    ErrorKind::OutOfResources.because("the process is exiting, and the Vulkan driver may have shut down")
}

//! The threads that compile while the application goes on. They run at low priority, and last only while there is
//! work, so an idle process has none.

use std::cell::Cell;
use std::collections::VecDeque;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::thread;
use std::time::Duration;

use parking_lot::{Mutex, RwLock, RwLockReadGuard};

use crate::{Capabilities, DeviceKind, Result, exit};

/// Android gives its own background work this niceness.
const NICENESS: i32 = 10;
/// Drivers' compilers are written for a main thread's stack.
const STACK_BYTES: usize = 8 << 20;
const LONGEST_WAIT_AT_EXIT: Duration = Duration::from_secs(5);

type Job = Box<dyn FnOnce() + Send>;

struct Work {
    jobs: VecDeque<Job>,
    threads: usize,
}

static WORK: Mutex<Work> = Mutex::new(Work { jobs: VecDeque::new(), threads: 0 });
/// The one that has the threads, which a forked child does not.
static PROCESS: AtomicU32 = AtomicU32::new(0);
static IS_EXITING: AtomicBool = AtomicBool::new(false);
/// Each thread that is in the driver holds this for reading.
static IN_DRIVER: RwLock<()> = RwLock::new(());

thread_local! {
    static IS_BACKGROUND: Cell<bool> = const { Cell::new(false) };
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    /// Launches are running without its result.
    Now,
    /// It is a guess at what launches will need.
    Perhaps,
}

/// A machine with a discrete GPU spares all cores but one. Others mostly run on a battery, and in little memory.
pub(super) fn most_threads(device: &Capabilities) -> usize {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    if device.identity.kind == DeviceKind::DiscreteGpu { cores - 1 } else { cores / 4 }.clamp(1, 16)
}

/// Runs `job` in time, unless the process exits first or can start no thread.
pub(super) fn run(most_threads: usize, need: Need, job: impl FnOnce() + Send + 'static) {
    let process = std::process::id();
    match PROCESS.compare_exchange(0, process, Ordering::Relaxed, Ordering::Relaxed) {
        // SAFETY: the library is never unloaded. The device is open by now, so this runs before the driver's handlers.
        Ok(_) => _ = unsafe { libc::atexit(leave_driver) },
        Err(owner) if owner != process => return,
        Err(_) => {}
    }
    let mut work = WORK.lock();
    let position = if need == Need::Now { 0 } else { work.jobs.len() };
    work.jobs.insert(position, Box::new(job));
    if work.threads < most_threads {
        let started = thread::Builder::new().name("clvk-background".into()).stack_size(STACK_BYTES).spawn(serve);
        work.threads += usize::from(started.is_ok());
    }
}

fn serve() {
    IS_BACKGROUND.set(true);
    // SAFETY: the call has no preconditions. On Linux it changes this thread alone, and those that it starts.
    unsafe { libc::nice(NICENESS) };
    loop {
        let mut work = WORK.lock();
        let Some(job) = work.jobs.pop_front().filter(|_| !IS_EXITING.load(Ordering::Relaxed)) else {
            work.threads -= 1;
            return;
        };
        drop(work);
        // The panic hook has logged a job that fails, and a launch that needs its result does the work again.
        let _ = std::panic::catch_unwind(AssertUnwindSafe(job));
    }
}

pub(super) fn is_this_thread() -> bool {
    IS_BACKGROUND.get()
}

/// Hold the result while calling the driver's compiler, which must not be torn down under a background thread.
pub(super) fn enter_driver() -> Result<Option<RwLockReadGuard<'static, ()>>> {
    let guard = is_this_thread().then(|| IN_DRIVER.read());
    if guard.is_some() && IS_EXITING.load(Ordering::Relaxed) { Err(exit::too_late()) } else { Ok(guard) }
}

/// Waits only for calls that the driver has begun. Queued jobs, and our own compiler, are abandoned.
extern "C" fn leave_driver() {
    if PROCESS.load(Ordering::Relaxed) == std::process::id() {
        IS_EXITING.store(true, Ordering::Relaxed);
        drop(IN_DRIVER.try_write_for(LONGEST_WAIT_AT_EXIT));
    }
}

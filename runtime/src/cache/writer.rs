//! The background thread that keeps cache writes off the path of a build.

use std::mem::MaybeUninit;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{OnceLock, mpsc};
use std::time::Duration;

use crate::settings;

type Job = Box<dyn FnOnce() + Send>;

/// A hung disk must not keep a process from exiting.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

struct Writer {
    jobs: mpsc::Sender<Job>,
    /// A forked child does not have the thread.
    process: u32,
}

static WRITER: OnceLock<Option<Writer>> = OnceLock::new();
/// Once the process is exiting, a job could call a Vulkan driver that has shut down.
static IS_CLOSED: AtomicBool = AtomicBool::new(false);

impl Writer {
    fn start() -> Option<Self> {
        let (jobs, received) = mpsc::channel::<Job>();
        let run = move || {
            block_signals();
            // The panic hook has already logged a job that fails; the others still run.
            received.into_iter().for_each(|job| drop(std::panic::catch_unwind(AssertUnwindSafe(job))));
        };
        std::thread::Builder::new().name("clvk-cache".into()).spawn(run).ok()?;
        // SAFETY: the library is linked with `nodelete`, so the handler stays mapped. It is registered after the
        // Vulkan driver was loaded, so it runs before the driver's own.
        unsafe { libc::atexit(finish) };
        Some(Self { jobs, process: std::process::id() })
    }

    fn send(&self, job: Job) {
        if self.process == std::process::id() && !IS_CLOSED.load(Ordering::Relaxed) {
            // The thread never ends, so the channel is open.
            let _ = self.jobs.send(job);
        }
    }
}

/// A write past the process's limit on file sizes would otherwise end the application, with `SIGXFSZ`.
fn block_signals() {
    let mut all = MaybeUninit::uninit();
    // SAFETY: the first call fills the set, and the second changes only this thread's mask.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_BLOCK, all.as_ptr(), std::ptr::null_mut());
    }
}

pub(crate) fn start_writer() {
    if settings::get().cache {
        WRITER.get_or_init(Writer::start);
    }
}

pub(super) fn submit(job: Job) {
    if let Some(writer) = WRITER.get_or_init(Writer::start) {
        writer.send(job);
    }
}

extern "C" fn finish() {
    if let Some(Some(writer)) = WRITER.get() {
        // Dropping the sender ends the wait, whether the job ran or was refused.
        let (sender, dropped) = mpsc::channel::<()>();
        writer.send(Box::new(move || drop(sender)));
        IS_CLOSED.store(true, Ordering::Relaxed);
        let _ = dropped.recv_timeout(LONGEST_WAIT);
    }
}

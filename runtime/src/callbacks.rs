//! The application's callbacks: when an object's run, and on which thread a command's do.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{OnceLock, mpsc};
use std::time::Instant;

use parking_lot::Mutex;

use crate::exit;

/// Application code that the library runs once, on any thread.
pub type Callback = Box<dyn FnOnce() + Send>;

/// Callbacks that run, latest first, when their owner is dropped.
#[derive(Default)]
pub(crate) struct Destructors(Mutex<Vec<Callback>>);

impl Destructors {
    pub fn push(&self, callback: Callback) {
        self.0.lock().push(callback);
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).rev().for_each(run_alone);
    }
}

thread_local! {
    static IS_OURS: Cell<bool> = const { Cell::new(false) };
}

static SENDER: OnceLock<mpsc::Sender<Vec<Callback>>> = OnceLock::new();

/// Starts a thread that may call the application, whose code expects the stack of a C thread.
pub(crate) fn spawn_calling_thread(name: &str, work: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    exit::watch_process();
    let builder = std::thread::Builder::new().name(name.into()).stack_size(8 << 20);
    let run = move || {
        IS_OURS.set(true);
        work();
    };
    builder.spawn(run).map(drop)
}

/// Whether this is a thread that [`spawn_calling_thread`] started.
pub(crate) fn is_calling_thread() -> bool {
    IS_OURS.get()
}

/// A panic in one callback must not take the others with it.
fn run_alone(callback: Callback) {
    if catch_unwind(AssertUnwindSafe(callback)).is_err() {
        log::error!("a callback ended with an internal error");
    }
}

/// Callbacks of commands have a thread of their own: the thread that retires one may hold a lock that it takes.
pub(crate) fn run_callbacks(callbacks: Vec<Callback>) {
    let sender = SENDER.get_or_init(|| {
        let (sender, receiver) = mpsc::channel::<Vec<Callback>>();
        let serve = move || receiver.into_iter().flatten().for_each(run_alone);
        if let Err(why) = spawn_calling_thread("clvk callbacks", serve) {
            log::error!("cannot start the thread for callbacks: {why}");
        }
        sender
    });
    if let Err(mpsc::SendError(callbacks)) = sender.send(callbacks) {
        callbacks.into_iter().for_each(run_alone);
    }
}

/// Waits for the callbacks that are due.
pub(crate) fn finish_callbacks(deadline: Instant) {
    if SENDER.get().is_some() {
        let (done, is_done) = mpsc::channel();
        run_callbacks(vec![Box::new(move || _ = done.send(()))]);
        is_done.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok();
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn callbacks_run_on_after_one_panics() {
        let (sender, receiver) = mpsc::channel();
        run_callbacks(vec![Box::new(|| panic!("on purpose")), Box::new(move || sender.send(7).unwrap())]);
        finish_callbacks(Instant::now() + Duration::from_secs(60));
        assert_eq!(receiver.try_recv(), Ok(7));
    }
}

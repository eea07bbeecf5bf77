//! The application's callbacks: when an object's run, and on which thread a command's do.

use std::sync::{OnceLock, mpsc};

use parking_lot::Mutex;

pub type Callback = Box<dyn FnOnce() + Send>;

/// Callbacks that run, latest first, when their owner is dropped.
#[derive(Default)]
pub(crate) struct Destructors(Mutex<Vec<Callback>>);

impl Destructors {
    pub fn push(&self, callback: Callback) {
        self.0.lock().push(callback);
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).rev().for_each(|callback| callback());
    }
}

/// A thread that may call the application, whose code expects the stack of a C thread.
pub(crate) fn callback_thread(name: &str) -> std::thread::Builder {
    std::thread::Builder::new().name(name.into()).stack_size(8 << 20)
}

/// Callbacks of commands have a thread of their own: the thread that retires one may hold a lock that it takes.
pub(crate) fn run_callbacks(callbacks: Vec<Callback>) {
    static SENDER: OnceLock<mpsc::Sender<Vec<Callback>>> = OnceLock::new();
    let sender = SENDER.get_or_init(|| {
        let (sender, receiver) = mpsc::channel::<Vec<Callback>>();
        let serve = move || receiver.into_iter().flatten().for_each(|callback| callback());
        if let Err(why) = callback_thread("clvk callbacks").spawn(serve) {
            log::error!("cannot start the thread for callbacks: {why}");
        }
        sender
    });
    if let Err(mpsc::SendError(callbacks)) = sender.send(callbacks) {
        callbacks.into_iter().for_each(|callback| callback());
    }
}

//! Host memory, pooled device memory, and the buffers in it.

mod buffer;
mod host;
mod mapping;
mod pool;
mod shared;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub use buffer::{Buffer, Contents};
pub use host::HostMemory;
pub(crate) use host::HostRect;
pub use mapping::{MapAccess, Mapping};
use parking_lot::Mutex;
pub(crate) use pool::{Allocation, Pool};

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

/// Which batches last touched some memory. It changes only under the stream's lock.
#[derive(Default)]
pub(crate) struct History {
    last_use: AtomicU64,
    last_write: AtomicU64,
    version: AtomicU64,
}

impl History {
    pub fn note(&self, serial: u64, writes: bool) {
        self.last_use.store(serial, Relaxed);
        if writes {
            self.last_write.store(serial, Relaxed);
            self.note_change();
        }
    }

    pub fn note_change(&self) {
        self.version.store(self.version() + 1, Relaxed);
    }

    /// The batch that must be done before the host makes this access.
    pub fn blocker(&self, writes: bool) -> u64 {
        if writes { &self.last_use } else { &self.last_write }.load(Relaxed)
    }

    pub fn is_used_by(&self, serial: u64) -> bool {
        self.last_use.load(Relaxed) == serial
    }

    /// Grows with every write.
    pub fn version(&self) -> u64 {
        self.version.load(Relaxed)
    }
}

/// A buffer or an image.
pub(crate) trait Tracked: Send + Sync {
    fn history(&self) -> &History;

    fn is_held_by(&self, serial: u64) -> bool {
        self.history().is_used_by(serial)
    }

    /// That of the whole allocation, which is also its identity.
    fn root_history(&self) -> &History {
        self.history()
    }
}

//! Which batches last used a buffer or an image.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// It changes only under the stream's lock.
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

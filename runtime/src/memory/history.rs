//! Which batches last used a buffer or an image, and which of its bytes are bad.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Poison;
use crate::batch_id::{BatchId, Frontier, SharedFrontier};

/// It changes only under the stream's lock.
#[derive(Default)]
pub(crate) struct History {
    last_use: SharedFrontier,
    last_write: SharedFrontier,
    version: AtomicU64,
    pub poison: Poison,
}

impl History {
    pub fn note(&self, batch: BatchId, writes: bool) {
        self.last_use.include(batch);
        if writes {
            self.last_write.include(batch);
            self.note_change();
        }
    }

    pub fn note_change(&self) {
        self.version.store(self.version() + 1, Relaxed);
    }

    /// The batches that this access must come after.
    pub fn blockers(&self, writes: bool) -> Frontier {
        if writes { &self.last_use } else { &self.last_write }.get()
    }

    pub fn is_used_by(&self, batch: BatchId) -> bool {
        self.last_use.ends_with(batch)
    }

    /// Grows with every write.
    pub fn version(&self) -> u64 {
        self.version.load(Relaxed)
    }

    /// Names the allocation for as long as it lives.
    pub fn key(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

/// A buffer or an image.
pub(crate) trait Tracked: Send + Sync {
    fn history(&self) -> &History;

    /// Only commands reach its memory, and no callback tells of its end.
    fn is_private(&self) -> bool;

    fn is_held_by(&self, batch: BatchId) -> bool {
        self.history().is_used_by(batch)
    }

    /// That of the whole allocation, which is also its identity.
    fn root_history(&self) -> &History {
        self.history()
    }
}

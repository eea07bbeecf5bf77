//! Binary semaphores. Within a context they only order commands; one that is shared also has a Vulkan semaphore.

use std::collections::VecDeque;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::batch_id::BatchId;
use crate::{Context, ErrorKind, HandleKind, Result, vulkan};

/// A binary semaphore, which may be shared with another API.
pub struct Semaphore {
    context: Arc<Context>,
    payload: Mutex<Payload>,
}

#[derive(Default)]
struct Payload {
    /// The batch of each signal that no wait has taken.
    signals: VecDeque<BatchId>,
    shared: Option<Arc<vulkan::Semaphore>>,
    /// An imported sync file, which stands in for the rest until a wait takes it.
    temporary: Option<Arc<vulkan::Semaphore>>,
    /// Another API may signal `shared`.
    has_other_users: bool,
}

impl Semaphore {
    pub fn new(context: &Arc<Context>, export: Option<HandleKind>) -> Result<Arc<Self>> {
        let shared = export.map(|_| vulkan::Semaphore::new(context.pool.gpu()?, export).map(Arc::new)).transpose()?;
        Ok(Arc::new(Self { context: context.clone(), payload: Payload { shared, ..Payload::default() }.into() }))
    }

    /// Replaces the payload. `None` is a sync file that is already signalled.
    pub fn import(&self, kind: HandleKind, fd: Option<OwnedFd>) -> Result<()> {
        if !self.context.pool.capabilities().semaphore_imports.contains(&kind) {
            return Err(ErrorKind::InvalidProperty.because(format!("the device cannot import {kind:?} semaphores")));
        }
        let imported = Some(Arc::new(vulkan::Semaphore::import(self.context.pool.gpu()?, kind, fd)?));
        let mut stream = self.context.stream.lock();
        let mut payload = self.payload.lock();
        match kind {
            HandleKind::SyncFd => payload.temporary = imported,
            _ => *payload = Payload { shared: imported, has_other_users: true, ..Payload::default() },
        }
        stream.note_change();
        Ok(())
    }

    /// Gives a handle of the kind that the semaphore was made for. A sync file is `None` if it is already signalled.
    pub fn export(&self, kind: HandleKind) -> Result<Option<OwnedFd>> {
        let mut stream = self.context.stream.lock();
        let mut payload = self.payload.lock();
        let shared = payload.shared.clone().ok_or_else(|| ErrorKind::InvalidValue.because("it is not exportable"))?;
        if kind == HandleKind::SyncFd && payload.signals.is_empty() {
            return Err(ErrorKind::InvalidOperation.because("a sync file needs a signal that waits for no user event"));
        }
        let fd = shared.export(kind)?;
        match kind {
            HandleKind::SyncFd => _ = payload.signals.pop_front(),
            _ => payload.has_other_users = true,
        }
        stream.note_change();
        Ok(fd)
    }

    pub fn is_signalled(&self) -> bool {
        let mut stream = self.context.stream.lock();
        stream.retire_finished();
        self.payload.lock().signals.front().is_some_and(|&batch| stream.is_done(batch))
    }

    pub(crate) fn is_shared(&self) -> bool {
        let payload = self.payload.lock();
        payload.shared.is_some() || payload.temporary.is_some()
    }

    /// The batch that a wait comes after, if its signal has been given. A signal from outside is taken on trust,
    /// unless one of ours is yet to reach the device: a wait in front of that would never end.
    pub(crate) fn awaited(&self, signal_is_deferred: bool) -> Option<BatchId> {
        let payload = self.payload.lock();
        let comes_from_outside = payload.temporary.is_some() || (payload.has_other_users && !signal_is_deferred);
        payload.signals.front().copied().or(comes_from_outside.then_some(BatchId::NONE))
    }

    /// Gives what the device must wait for, if anything.
    pub(crate) fn take_signal(&self) -> Option<Arc<vulkan::Semaphore>> {
        let mut payload = self.payload.lock();
        payload.temporary.take().or_else(|| {
            payload.signals.pop_front();
            payload.shared.clone()
        })
    }

    /// Gives what the device must signal, if anything.
    pub(crate) fn give_signal(&self, batch: BatchId) -> Option<Arc<vulkan::Semaphore>> {
        let mut payload = self.payload.lock();
        if payload.has_other_users {
            // A binary semaphore is signalled again only after a wait, so one from outside took the earlier signal.
            payload.signals.clear();
        }
        payload.signals.push_back(batch);
        payload.shared.clone()
    }
}

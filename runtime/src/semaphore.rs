//! Binary semaphores.

use std::collections::VecDeque;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::stream::Stream;
use crate::{Context, ErrorKind, HandleKind, Result};

pub struct Semaphore {
    stream: Arc<Stream>,
    /// The batch of each signal that no wait has taken.
    pub(crate) signals: Mutex<VecDeque<u64>>,
}

impl Semaphore {
    pub fn new(context: &Arc<Context>, _export: Option<HandleKind>) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { stream: context.stream.clone(), signals: Mutex::default() }))
    }

    /// Replaces the payload. `None` is a sync file that is already signalled.
    pub fn import(&self, kind: HandleKind, _fd: Option<OwnedFd>) -> Result<()> {
        Err(ErrorKind::InvalidProperty.because(format!("the device cannot import {kind:?} semaphores")))
    }

    pub fn export(&self, kind: HandleKind) -> Result<Option<OwnedFd>> {
        Err(ErrorKind::InvalidValue.because(format!("the device cannot export {kind:?} semaphores")))
    }

    pub fn is_signalled(&self) -> bool {
        let mut stream = self.stream.lock();
        stream.retire_finished();
        self.signals.lock().front().is_some_and(|&serial| stream.is_done(serial))
    }
}

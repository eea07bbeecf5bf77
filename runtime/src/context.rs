//! A context: its memory and its stream of work, neither of which it shares with another.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;

use crate::callbacks::Destructors;
use crate::kernel::{ExpectedKernels, RecentKernels};
use crate::memory::Pool;
use crate::printf::Printer;
use crate::stream::{Helpers, Stream};
use crate::{Buffer, Callback, Device};

/// An OpenCL context, which owns a pool of memory and a stream of work.
pub struct Context {
    pub(crate) pool: Arc<Pool>,
    pub(crate) helpers: Arc<Helpers>,
    pub(crate) stream: Arc<Stream>,
    /// Shared virtual memory, by address.
    pub(crate) shared: RwLock<BTreeMap<usize, Arc<Buffer>>>,
    pub(crate) recent_kernels: RecentKernels,
    pub(crate) expected_kernels: ExpectedKernels,
    /// Takes the place of the standard output for `printf`.
    pub printer: OnceLock<Printer>,
    /// Last, so that they run after everything else has gone.
    destructors: Destructors,
}

impl Context {
    /// The Vulkan device is not opened until there is a queue, or memory needs it.
    pub fn new(device: &'static Device) -> Arc<Self> {
        let pool = Pool::new(device);
        let helpers = Helpers::new(&pool);
        let stream = Stream::new(&pool, &helpers);
        Arc::new(Self {
            stream,
            helpers,
            pool,
            shared: RwLock::default(),
            recent_kernels: RecentKernels::default(),
            expected_kernels: ExpectedKernels::default(),
            printer: OnceLock::new(),
            destructors: Destructors::default(),
        })
    }

    pub fn device(&self) -> &'static Device {
        self.pool.device
    }

    /// Runs, latest first, once the context's last command is done and its last object has gone.
    pub fn on_destroy(&self, callback: Callback) {
        self.destructors.push(callback);
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.stream.close(!self.destructors.is_empty());
    }
}

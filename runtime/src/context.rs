//! A context: its memory and its stream of work, neither of which it shares with another.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::RwLock;

use crate::memory::Pool;
use crate::stream::Stream;
use crate::vulkan::Gpu;
use crate::{Buffer, Device, Result};

pub struct Context {
    device: &'static Device,
    pub(crate) gpu: &'static Gpu,
    pub(crate) pool: Arc<Pool>,
    pub(crate) stream: Arc<Stream>,
    /// Shared virtual memory, by address.
    pub(crate) shared: RwLock<BTreeMap<usize, Arc<Buffer>>>,
}

impl Context {
    pub fn new(device: &'static Device) -> Result<Arc<Self>> {
        let gpu = device.gpu()?;
        let pool = Pool::new(gpu);
        Ok(Arc::new(Self { device, gpu, stream: Stream::new(&pool), pool, shared: RwLock::default() }))
    }

    pub fn device(&self) -> &'static Device {
        self.device
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.stream.close();
    }
}

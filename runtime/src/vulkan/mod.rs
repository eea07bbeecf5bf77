//! Owned wrappers of Vulkan's objects. Only this module touches `ash`.
//!
//! Each wrapper destroys its object when dropped. Whoever records one into a [`CommandList`] keeps it alive until the
//! device has run that list; the stream's batches do so.

mod adapter;
mod commands;
mod descriptors;
mod external;
mod features;
mod fence;
mod formats;
mod gpu;
mod hardware_buffer;
mod host_addresses;
mod instance;
mod memory;
mod memory_types;
mod pipeline;
mod pipeline_gate;
mod sparse;
mod texture;
mod timestamps;

pub use adapter::Adapter;
use ash::vk;
pub use commands::{CommandList, Region, Stages};
pub use descriptors::Descriptor;
pub use external::Semaphore;
pub use fence::Fence;
pub use formats::Format;
pub use gpu::Gpu;
pub use host_addresses::HostAddresses;
pub use instance::{LOADER, adapters};
pub use memory::{Block, Span};
pub use memory_types::MemoryClass;
pub use pipeline::Pipeline;
pub use texture::{TexelBox, TexelBuffer, Texture, View};
pub use timestamps::Timestamps;

use crate::{Error, ErrorKind, Result};

trait Check<T> {
    /// Names the failed call in an OpenCL error.
    fn check(self, call: &str) -> Result<T>;
}

impl<T> Check<T> for ash::prelude::VkResult<T> {
    #[inline]
    fn check(self, call: &str) -> Result<T> {
        self.map_err(|result| failure(call, result))
    }
}

#[cold]
fn failure(call: &str, result: vk::Result) -> Error {
    let kind = match result {
        vk::Result::ERROR_OUT_OF_HOST_MEMORY => ErrorKind::OutOfHostMemory,
        _ => ErrorKind::OutOfResources,
    };
    kind.because(format!("the Vulkan driver failed {call} with {result:?}"))
}

//! Buffers and images that are larger than one allocation may be. Their memory is several, bound end to end.

use ash::vk;

use super::{Block, Check, Fence, Gpu};
use crate::Result;

impl Gpu {
    /// How large the pieces of so much memory are, if it needs several.
    pub fn piece_bytes(&self, bytes: u64) -> Option<u64> {
        self.adapter.sparse_beyond.filter(|&most| bytes > most).map(|most| 1 << most.ilog2())
    }
}

impl Block {
    fn binds(&self) -> Vec<vk::SparseMemoryBind> {
        let bind = |offset: &mut u64, &(memory, size): &(vk::DeviceMemory, u64)| {
            let resource_offset = std::mem::replace(offset, *offset + size);
            Some(vk::SparseMemoryBind { resource_offset, size, memory, ..Default::default() })
        };
        self.pieces.iter().scan(0, bind).collect()
    }

    /// For a sparse buffer that the pieces were allocated for.
    pub(super) fn bind_pieces_to_buffer(&self, gpu: &'static Gpu, buffer: vk::Buffer) -> Result<()> {
        let binds = self.binds();
        let buffers = [vk::SparseBufferMemoryBindInfo::default().buffer(buffer).binds(&binds)];
        bind_and_wait(gpu, vk::BindSparseInfo::default().buffer_binds(&buffers))
    }

    /// For a sparse image that the pieces were allocated for.
    pub(super) fn bind_pieces_to_image(&self, gpu: &'static Gpu, image: vk::Image) -> Result<()> {
        let binds = self.binds();
        let images = [vk::SparseImageOpaqueMemoryBindInfo::default().image(image).binds(&binds)];
        bind_and_wait(gpu, vk::BindSparseInfo::default().image_opaque_binds(&images))
    }
}

/// Binding is not ordered with the queue's other work, so nothing may use the resource until it is done.
fn bind_and_wait(gpu: &'static Gpu, info: vk::BindSparseInfo) -> Result<()> {
    let fence = Fence::new(gpu)?;
    let bound = {
        let (queue, _pass) = (gpu.queues[0].raw.lock(), gpu.pipeline_gate.submitting());
        // SAFETY: the lock gives us the queue, which can bind; the pieces cover the resource in multiples of its alignment.
        unsafe { gpu.raw.queue_bind_sparse(*queue, &[info], fence.raw) }
    };
    gpu.noting_loss(bound).check("vkQueueBindSparse")?;
    while !fence.is_signalled() {
        fence.wait();
    }
    Ok(())
}

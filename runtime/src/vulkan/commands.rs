//! Command buffers. Callers keep ranges within their buffers and images, and put in the barriers.

use ash::vk::{self, AccessFlags as Access, ImageLayout as Layout, PipelineStageFlags as Stage};

use super::descriptors::DescriptorPools;
use super::{Check, Descriptor, Gpu, Pipeline, Span, TexelBox, Texture};
use crate::Result;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Stages: u8 {
        const COMPUTE = 1;
        const TRANSFER = 2;
        const HOST = 4;
        const DEVICE = Self::COMPUTE.bits() | Self::TRANSFER.bits();
    }
}

impl Stages {
    /// The pipeline stages, their writes and their reads.
    fn masks(self) -> (Stage, Access, Access) {
        let all = [
            (Self::COMPUTE, Stage::COMPUTE_SHADER, Access::SHADER_WRITE, Access::SHADER_READ),
            (Self::TRANSFER, Stage::TRANSFER, Access::TRANSFER_WRITE, Access::TRANSFER_READ),
            (Self::HOST, Stage::HOST, Access::HOST_WRITE, Access::HOST_READ),
        ];
        all.into_iter()
            .filter(|it| self.contains(it.0))
            .fold(Default::default(), |(stages, writes, reads), it| (stages | it.1, writes | it.2, reads | it.3))
    }
}

/// One run of a buffer copy, counted from the two spans.
#[derive(Clone, Copy)]
pub struct Region {
    pub from: u64,
    pub to: u64,
    pub bytes: u64,
}

pub struct CommandList {
    gpu: &'static Gpu,
    pool: vk::CommandPool,
    pub(super) raw: vk::CommandBuffer,
    descriptors: DescriptorPools,
    bound: vk::Pipeline,
    is_reusable: bool,
}

const SOURCE: Layout = Layout::TRANSFER_SRC_OPTIMAL;
const DESTINATION: Layout = Layout::TRANSFER_DST_OPTIMAL;

impl CommandList {
    /// A reusable list is not submitted, but run by other lists any number of times.
    pub fn new(gpu: &'static Gpu, is_reusable: bool) -> Result<Self> {
        // Arm's driver leaks from pools that lack this flag.
        let info = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER)
            .queue_family_index(gpu.adapter.queue_family);
        // SAFETY: the device has a queue of this family.
        let pool = unsafe { gpu.raw.create_command_pool(&info, None) }.check("vkCreateCommandPool")?;
        let descriptors = DescriptorPools::new(gpu);
        let mut list = Self { gpu, pool, raw: Default::default(), descriptors, bound: Default::default(), is_reusable };
        let level = if is_reusable { vk::CommandBufferLevel::SECONDARY } else { vk::CommandBufferLevel::PRIMARY };
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).level(level).command_buffer_count(1);
        // SAFETY: the pool is ours alone.
        list.raw = unsafe { gpu.raw.allocate_command_buffers(&info) }.check("vkAllocateCommandBuffers")?[0];
        Ok(list)
    }

    /// Forgets an earlier recording, which the device must be done with.
    pub fn begin(&mut self) -> Result<()> {
        self.bound = vk::Pipeline::null();
        let inheritance = vk::CommandBufferInheritanceInfo::default();
        let info = vk::CommandBufferBeginInfo::default();
        let info = if self.is_reusable {
            info.flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE).inheritance_info(&inheritance)
        } else {
            info.flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT)
        };
        self.descriptors.recycle()?;
        // SAFETY: the buffer is ours alone, is not running, and its pool lets it be reset.
        unsafe { self.gpu.raw.begin_command_buffer(self.raw, &info) }.check("vkBeginCommandBuffer")
    }

    pub fn end(&mut self) -> Result<()> {
        // SAFETY: the list is recording.
        unsafe { self.gpu.raw.end_command_buffer(self.raw) }.check("vkEndCommandBuffer")
    }

    /// Orders everything that `earlier` stages did before what `later` ones do.
    pub fn barrier(&mut self, earlier: Stages, later: Stages) {
        let (from, written, _) = earlier.masks();
        let (to, writes, reads) = later.masks();
        let barrier = vk::MemoryBarrier::default().src_access_mask(written).dst_access_mask(writes | reads);
        // SAFETY: the list is recording, and the accesses belong to their stages.
        unsafe { self.gpu.raw.cmd_pipeline_barrier(self.raw, from, to, Default::default(), &[barrier], &[], &[]) }
    }

    /// Takes an imported block from the other API that uses it, or hands it back.
    pub fn hand_over(&mut self, block: Span, acquires: bool) {
        let (stages, writes, reads) = Stages::DEVICE.masks();
        let [from, to] = self.owners(acquires);
        let barriers = [vk::BufferMemoryBarrier::default()
            .src_access_mask(writes)
            .dst_access_mask(writes | reads)
            .src_queue_family_index(from)
            .dst_queue_family_index(to)
            .buffer(block.buffer)
            .size(vk::WHOLE_SIZE)];
        // SAFETY: the list is recording, and external memory is enabled since the block was imported.
        unsafe { self.gpu.raw.cmd_pipeline_barrier(self.raw, stages, stages, Default::default(), &[], &barriers, &[]) }
    }

    /// The same for an imported texture, which is in the general layout on both sides.
    pub fn hand_over_texture(&mut self, texture: &Texture, acquires: bool) {
        self.texture_barrier(texture, Layout::GENERAL, Layout::GENERAL, self.owners(acquires));
    }

    /// The queue families that a hand-over goes from and to.
    fn owners(&self, acquires: bool) -> [u32; 2] {
        let (ours, theirs) = (self.gpu.adapter.queue_family, self.gpu.adapter.outside_queue_family());
        if acquires { [theirs, ours] } else { [ours, theirs] }
    }

    pub fn has_bound(&self, pipeline: &Pipeline) -> bool {
        self.bound == pipeline.raw
    }

    pub fn dispatch(
        &mut self,
        pipeline: &Pipeline,
        descriptors: &[Descriptor],
        pushed: &[u32],
        [x, y, z]: [u32; 3],
    ) -> Result<()> {
        let device = &self.gpu.raw;
        let compute = vk::PipelineBindPoint::COMPUTE;
        // SAFETY: the list is recording; the descriptors and words are those that the pipeline's shader lists, and
        // the counts are within the device's limits. Any `u32` may be read as bytes.
        unsafe {
            if !self.has_bound(pipeline) {
                self.bound = pipeline.raw;
                device.cmd_bind_pipeline(self.raw, compute, pipeline.raw);
            }
            if !descriptors.is_empty() {
                let set = self.descriptors.set(pipeline.set_layout, descriptors)?;
                device.cmd_bind_descriptor_sets(self.raw, compute, pipeline.layout, 0, &[set], &[]);
            }
            if !pushed.is_empty() {
                let bytes = std::slice::from_raw_parts(pushed.as_ptr().cast(), size_of_val(pushed));
                device.cmd_push_constants(self.raw, pipeline.layout, vk::ShaderStageFlags::COMPUTE, 0, bytes);
            }
            device.cmd_dispatch(self.raw, x, y, z);
        }
        Ok(())
    }

    pub fn copy(&mut self, from: Span, to: Span, regions: impl IntoIterator<Item = Region>) {
        const AT_ONCE: usize = 32;
        let mut regions = regions.into_iter().map(|it| vk::BufferCopy {
            src_offset: from.offset + it.from,
            dst_offset: to.offset + it.to,
            size: it.bytes,
        });
        loop {
            let some: smallvec::SmallVec<[_; AT_ONCE]> = regions.by_ref().take(AT_ONCE).collect();
            if some.is_empty() {
                return;
            }
            // SAFETY: the list is recording, and the regions are in range and do not overlap.
            unsafe { self.gpu.raw.cmd_copy_buffer(self.raw, from.buffer, to.buffer, &some) }
        }
    }

    /// The place and size are multiples of four.
    pub fn fill(&mut self, start: Span, bytes: u64, word: u32) {
        let lead = start.offset.wrapping_neg() % 16;
        if self.gpu.capabilities().target.faults.misplaces_long_fills && lead > 0 && bytes >= 4096 {
            self.fill(start, lead, word);
            return self.fill(start.advanced(lead), bytes - lead, word);
        }
        // SAFETY: the list is recording, and the range is in its buffer.
        unsafe { self.gpu.raw.cmd_fill_buffer(self.raw, start.buffer, start.offset, bytes, word) }
    }

    /// Puts a new texture in the layout that it has between commands.
    pub fn initialise(&mut self, texture: &Texture) {
        self.change_layout(texture, Layout::UNDEFINED, Layout::GENERAL);
    }

    fn change_layout(&mut self, texture: &Texture, old: Layout, new: Layout) {
        self.texture_barrier(texture, old, new, [vk::QUEUE_FAMILY_IGNORED; 2]);
    }

    /// Orders itself against all other uses of the texture.
    fn texture_barrier(&mut self, texture: &Texture, old: Layout, new: Layout, owners: [u32; 2]) {
        let users = |layout| match layout {
            Layout::UNDEFINED => (Stage::TOP_OF_PIPE, Access::empty(), Access::empty()),
            Layout::TRANSFER_SRC_OPTIMAL => (Stage::TRANSFER, Access::empty(), Access::TRANSFER_READ),
            Layout::TRANSFER_DST_OPTIMAL => (Stage::TRANSFER, Access::TRANSFER_WRITE, Access::empty()),
            _ => Stages::DEVICE.masks(),
        };
        let ((from, written, _), (to, writes, reads)) = (users(old), users(new));
        let barriers = [vk::ImageMemoryBarrier::default()
            .src_access_mask(written)
            .dst_access_mask(writes | reads)
            .old_layout(old)
            .new_layout(new)
            .src_queue_family_index(owners[0])
            .dst_queue_family_index(owners[1])
            .image(texture.raw)
            .subresource_range(Texture::WHOLE)];
        // SAFETY: the list is recording, and the texture is bound and has the old layout.
        unsafe { self.gpu.raw.cmd_pipeline_barrier(self.raw, from, to, Default::default(), &[], &[], &barriers) }
    }

    fn in_layout(&mut self, texture: &Texture, layout: Layout, record: impl FnOnce(&mut Self)) {
        self.change_layout(texture, Layout::GENERAL, layout);
        record(self);
        self.change_layout(texture, layout, Layout::GENERAL);
    }

    /// `from` is aligned to a texel and to a word, and has rows of `row_texels`.
    pub fn copy_to_texture(&mut self, from: Span, row_texels: u32, to: &Texture, texels: TexelBox) {
        let regions = to.buffer_copies(from, row_texels, texels);
        // SAFETY: the list is recording, and the box is within the texture and the buffer.
        self.in_layout(to, DESTINATION, |list| unsafe {
            list.gpu.raw.cmd_copy_buffer_to_image(list.raw, from.buffer, to.raw, DESTINATION, &regions);
        });
    }

    pub fn copy_from_texture(&mut self, from: &Texture, texels: TexelBox, to: Span, row_texels: u32) {
        let regions = from.buffer_copies(to, row_texels, texels);
        // SAFETY: the list is recording, and the box is within the texture and the buffer.
        self.in_layout(from, SOURCE, |list| unsafe {
            list.gpu.raw.cmd_copy_image_to_buffer(list.raw, from.raw, SOURCE, to.buffer, &regions);
        });
    }

    /// The colour is the bits of four floats or integers, as the texture's format has.
    pub fn clear_texture(&mut self, texture: &Texture, colour: [u32; 4]) {
        let colour = vk::ClearColorValue { uint32: colour };
        // SAFETY: the list is recording, and the texture is bound.
        self.in_layout(texture, DESTINATION, |list| unsafe {
            list.gpu.raw.cmd_clear_color_image(list.raw, texture.raw, DESTINATION, &colour, &[Texture::WHOLE]);
        });
    }

    /// The two textures have one shape and one format.
    pub fn copy_texture(&mut self, from: &Texture, texels: TexelBox, to: &Texture, origin: [usize; 3]) {
        let (src_subresource, src_offset, extent) = from.locate(texels);
        let (dst_subresource, dst_offset, _) = to.locate(TexelBox { origin, ..texels });
        let region = vk::ImageCopy { src_subresource, src_offset, dst_subresource, dst_offset, extent };
        self.in_layout(from, SOURCE, |list| {
            // SAFETY: the list is recording, and the boxes are within their textures.
            list.in_layout(to, DESTINATION, |list| unsafe {
                list.gpu.raw.cmd_copy_image(list.raw, from.raw, SOURCE, to.raw, DESTINATION, &[region]);
            });
        });
    }

    pub fn run(&mut self, reusable: &Self) {
        self.bound = vk::Pipeline::null();
        // SAFETY: the list is recording, and the other is a finished secondary buffer for simultaneous use.
        unsafe { self.gpu.raw.cmd_execute_commands(self.raw, &[reusable.raw]) }
    }
}

impl Drop for CommandList {
    fn drop(&mut self) {
        // SAFETY: the list is not running.
        self.gpu.destroy(|device| unsafe { device.destroy_command_pool(self.pool, None) });
    }
}

//! Device memory, in blocks that one Vulkan buffer covers.

use std::ops::Range;

use ash::vk::{self, MemoryPropertyFlags as Is};
use clvk_compiler_bridge::Addressing;
use parking_lot::Mutex;

use super::memory_types::{MAPPABLE, choose_type};
use super::{Adapter, Check, Gpu, MemoryClass};
use crate::{ErrorKind, HostMemory, HostView, Result};

/// A place in a block's buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub(super) buffer: vk::Buffer,
    pub offset: u64,
}

impl Span {
    pub fn advanced(self, bytes: u64) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }

    pub fn shares_block(self, other: Self) -> bool {
        self.buffer == other.buffer
    }
}

pub struct Block {
    gpu: &'static Gpu,
    /// With their sizes. Only a sparse resource has several.
    pub(super) pieces: Vec<(vk::DeviceMemory, u64)>,
    buffer: vk::Buffer,
    /// What another buffer must be made with to be bound to the same memory, if one can be.
    pub(super) alias_handles: Option<vk::ExternalMemoryHandleTypeFlags>,
    read_only_texels: Mutex<vk::Buffer>,
    pub size: u64,
    /// It is only lent, since it goes with the block.
    pub(super) mapped: Option<HostMemory>,
    /// Pages that the block needs the process to keep, until its memory is freed.
    pub(super) host_pages: Option<HostMemory>,
    /// The host reads `mapped` as fast as any memory that the device could copy it to.
    pub reads_fast: bool,
    is_coherent: bool,
    /// The host may read `mapped` in place.
    pub is_shared_with_host: bool,
    /// The device address, which is zero in bound mode.
    pub address: u64,
}

impl Block {
    pub fn new(gpu: &'static Gpu, class: MemoryClass, size: u64) -> Result<Self> {
        let mut block = match class {
            MemoryClass::Reserved => return Self::reserved(gpu, size),
            MemoryClass::Aliased => return Self::aliased(gpu, size),
            _ => Self::empty(gpu, size),
        };
        let piece_bytes = gpu.piece_bytes(size).filter(|_| class != MemoryClass::Staging);
        let flags = piece_bytes.map_or_else(Default::default, |_| vk::BufferCreateFlags::SPARSE_BINDING);
        let (types, padded) = match class {
            MemoryClass::Image { types } => (types, size),
            _ => block.create_buffer(vk::BufferCreateInfo::default().flags(flags))?,
        };
        let (index, flags) = choose_type(gpu, class, types)?;
        let info = vk::MemoryAllocateInfo::default().allocation_size(padded).memory_type_index(index);
        if let Some(piece_bytes) = piece_bytes {
            block.allocate_in_pieces(info, piece_bytes)?;
            return Ok(block);
        }
        let is_dedicated = matches!(class, MemoryClass::Device | MemoryClass::Window)
            && gpu.capabilities().target.tuning.dedicates_allocations
            && gpu.adapter.offer.version >= vk::API_VERSION_1_1;
        let mut owner = vk::MemoryDedicatedAllocateInfo::default().buffer(block.buffer);
        block.allocate(if is_dedicated { info.push_next(&mut owner) } else { info })?;
        block.alias_handles = (!is_dedicated).then(Default::default);
        let is_mapped = match class {
            MemoryClass::Device | MemoryClass::Shared => gpu.capabilities().unified_memory && flags.contains(MAPPABLE),
            MemoryClass::Window | MemoryClass::Staging | MemoryClass::Readback => true,
            MemoryClass::Image { .. } | MemoryClass::Reserved | MemoryClass::Aliased => false,
        };
        if is_mapped {
            block.map()?;
            block.is_shared_with_host = class != MemoryClass::Window;
            block.reads_fast = block.is_shared_with_host
                && (flags.contains(Is::HOST_CACHED) || !gpu.adapter.has_memory(Is::HOST_CACHED));
            block.is_coherent = flags.contains(Is::HOST_COHERENT);
        }
        Ok(block)
    }

    pub fn span(&self, offset: u64) -> Span {
        Span { buffer: self.buffer, offset }
    }

    /// The same bytes as a buffer whose only use is the reading of texels, which far more formats allow than writing.
    pub(super) fn read_only_texels(&self) -> Result<vk::Buffer> {
        let mut alias = self.read_only_texels.lock();
        if *alias != vk::Buffer::null() {
            return Ok(*alias);
        }
        let refusal =
            || ErrorKind::ImageFormatNotSupported.because("this buffer's memory cannot be read in that format");
        let handles = self.alias_handles.ok_or_else(refusal)?;
        let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(handles);
        let info = vk::BufferCreateInfo::default().size(self.size).usage(vk::BufferUsageFlags::UNIFORM_TEXEL_BUFFER);
        let info = if handles.is_empty() { info } else { info.push_next(&mut external) };
        // SAFETY: a buffer with a subset of another's uses accepts all memory that the other does.
        unsafe {
            let made = self.gpu.raw.create_buffer(&info, None).check("vkCreateBuffer")?;
            let bound = self.gpu.raw.bind_buffer_memory(made, self.pieces[0].0, 0);
            bound.inspect_err(|_| self.gpu.raw.destroy_buffer(made, None)).check("vkBindBufferMemory")?;
            *alias = made;
        }
        Ok(*alias)
    }

    /// Lets the host see what a finished batch wrote to a range, whose ends are multiples of 256.
    pub fn show_to_host(&self, range: Range<u64>) -> Result<()> {
        if self.is_coherent {
            return Ok(());
        }
        let range =
            vk::MappedMemoryRange::default().memory(self.pieces[0].0).offset(range.start).size(range.end - range.start);
        // SAFETY: the block is mapped, no device's atom is larger than 256 bytes, and the host never writes this memory.
        unsafe { self.gpu.raw.invalidate_mapped_memory_ranges(&[range]) }.check("vkInvalidateMappedMemoryRanges")
    }

    pub(super) fn empty(gpu: &'static Gpu, size: u64) -> Self {
        let (pieces, buffer) = (Vec::new(), vk::Buffer::null());
        Self {
            gpu,
            pieces,
            buffer,
            alias_handles: None,
            read_only_texels: Mutex::default(),
            size,
            mapped: None,
            host_pages: None,
            reads_fast: false,
            is_coherent: true,
            is_shared_with_host: false,
            address: 0,
        }
    }

    pub(super) fn usage(adapter: &Adapter) -> vk::BufferUsageFlags {
        use vk::BufferUsageFlags as Use;
        let addressed = if is_addressed(adapter) { Use::SHADER_DEVICE_ADDRESS } else { Use::empty() };
        let texels = Use::UNIFORM_TEXEL_BUFFER | Use::STORAGE_TEXEL_BUFFER;
        Use::TRANSFER_SRC | Use::TRANSFER_DST | Use::STORAGE_BUFFER | Use::UNIFORM_BUFFER | texels | addressed
    }

    /// Gives the memory types that the buffer accepts, and the size that it needs.
    pub(super) fn create_buffer(&mut self, info: vk::BufferCreateInfo) -> Result<(u32, u64)> {
        let info = info.size(self.size).usage(Self::usage(self.gpu.adapter));
        // SAFETY: the description is valid, and device addresses are asked for only where they are enabled.
        unsafe {
            self.buffer = self.gpu.raw.create_buffer(&info, None).check("vkCreateBuffer")?;
            let requirements = self.gpu.raw.get_buffer_memory_requirements(self.buffer);
            Ok((requirements.memory_type_bits, requirements.size))
        }
    }

    /// Allocates the memory, and binds the buffer if there is one.
    pub(super) fn allocate(&mut self, info: vk::MemoryAllocateInfo) -> Result<()> {
        let memory = self.add_piece(info)?;
        if self.has_buffer() {
            // SAFETY: the caller chose the type and size from the buffer's requirements, and it is not yet bound.
            unsafe { self.gpu.raw.bind_buffer_memory(self.buffer, memory, 0) }.check("vkBindBufferMemory")?;
            self.find_address();
        }
        Ok(())
    }

    fn allocate_in_pieces(&mut self, whole: vk::MemoryAllocateInfo, piece_bytes: u64) -> Result<()> {
        for piece in 0..whole.allocation_size.div_ceil(piece_bytes) {
            self.add_piece(whole.allocation_size(piece_bytes.min(whole.allocation_size - piece * piece_bytes)))?;
        }
        if self.has_buffer() {
            self.bind_pieces_to_buffer(self.gpu, self.buffer)?;
            self.find_address();
        }
        Ok(())
    }

    /// The block's bytes, if the host can write them. They are coherent, except in [`MemoryClass::Readback`].
    pub fn mapped(&self) -> Option<HostView<'_>> {
        self.mapped.as_ref().map(HostMemory::view)
    }

    fn has_buffer(&self) -> bool {
        self.buffer != vk::Buffer::null()
    }

    fn add_piece(&mut self, info: vk::MemoryAllocateInfo) -> Result<vk::DeviceMemory> {
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = if self.has_buffer() && is_addressed(self.gpu.adapter) { info.push_next(&mut flags) } else { info };
        // SAFETY: the type is one of the device's, and addresses are asked for only where they are enabled.
        let memory = unsafe { self.gpu.raw.allocate_memory(&info, None) }.check("vkAllocateMemory")?;
        self.pieces.push((memory, info.allocation_size));
        Ok(memory)
    }

    fn find_address(&mut self) {
        if is_addressed(self.gpu.adapter) {
            let info = vk::BufferDeviceAddressInfo::default().buffer(self.buffer);
            // SAFETY: the buffer is bound, and was made for this.
            self.address = unsafe { self.gpu.raw.get_buffer_device_address(&info) };
        }
    }

    fn map(&mut self) -> Result<()> {
        // SAFETY: the memory is host-visible, and stays mapped until the block is dropped.
        unsafe {
            let start = self.gpu.raw.map_memory(self.pieces[0].0, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty());
            self.mapped = Some(HostMemory::new(start.check("vkMapMemory")?.cast(), self.size as usize));
        }
        Ok(())
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: no running list uses them; null handles are ignored.
        self.gpu.destroy(|device| unsafe {
            device.destroy_buffer(*self.read_only_texels.get_mut(), None);
            device.destroy_buffer(self.buffer, None);
            self.pieces.iter().for_each(|&(memory, _)| device.free_memory(memory, None));
        });
    }
}

fn is_addressed(adapter: &Adapter) -> bool {
    adapter.capabilities.target.addressing == Addressing::Physical
}

//! Imports of Android's hardware buffers. The imported memory holds a reference to its buffer.

use std::ffi::c_void;
use std::ptr::NonNull;

use ash::vk;
use clvk_compiler_bridge::ImageShape;

use super::memory_types::choose_type;
use super::{Block, Check, Format, Gpu, MemoryClass, Texture};
use crate::{ErrorKind, Result};

const HANDLE: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::ANDROID_HARDWARE_BUFFER_ANDROID;

/// What Vulkan makes of a hardware buffer.
struct Properties {
    bytes: u64,
    types: u32,
    format: vk::Format,
}

impl Properties {
    /// # Safety
    /// `buffer` is a hardware buffer with a GPU usage, and the device imports them.
    unsafe fn of(gpu: &Gpu, buffer: NonNull<c_void>) -> Result<Self> {
        let mut image = vk::AndroidHardwareBufferFormatPropertiesANDROID::default();
        let mut found = vk::AndroidHardwareBufferPropertiesANDROID::default().push_next(&mut image);
        let ask = gpu.hardware_buffers.get_android_hardware_buffer_properties_android;
        // SAFETY: the caller's promise.
        unsafe { ask(gpu.raw.handle(), buffer.as_ptr(), &mut found) }
            .result()
            .check("vkGetAndroidHardwareBufferPropertiesANDROID")?;
        Ok(Self { bytes: found.allocation_size, types: found.memory_type_bits, format: image.format })
    }

    /// Gives a block the hardware buffer's memory, dedicated to `owner`.
    fn import(
        &self,
        gpu: &Gpu,
        block: &mut Block,
        buffer: NonNull<c_void>,
        mut owner: vk::MemoryDedicatedAllocateInfo,
    ) -> Result<()> {
        let (index, _) = choose_type(gpu, MemoryClass::Device, self.types)?;
        let mut import = vk::ImportAndroidHardwareBufferInfoANDROID::default().buffer(buffer.as_ptr());
        let info = vk::MemoryAllocateInfo::default().allocation_size(self.bytes).memory_type_index(index);
        block.allocate(info.push_next(&mut import).push_next(&mut owner))
    }
}

impl Block {
    /// # Safety
    /// `buffer` is a `BLOB` of `size` bytes with the usage `GPU_DATA_BUFFER`, and the device imports hardware buffers.
    pub unsafe fn import_hardware_buffer(gpu: &'static Gpu, buffer: NonNull<c_void>, size: u64) -> Result<Self> {
        // SAFETY: the caller's promise.
        let properties = unsafe { Properties::of(gpu, buffer) }?;
        let (mut block, _, needed) = Self::external(gpu, size.next_multiple_of(16), HANDLE)?;
        if needed > properties.bytes {
            let message = format!("the hardware buffer has {} bytes, and {needed} are needed", properties.bytes);
            return Err(ErrorKind::InvalidOperation.because(message));
        }
        block.alias_handles = None;
        let owner = vk::MemoryDedicatedAllocateInfo::default().buffer(block.span(0).buffer);
        properties.import(gpu, &mut block, buffer, owner).map(|()| block)
    }
}

impl Texture {
    /// The texture, bound, and the memory that must outlive it. Unless it is `for_kernels`, it can only be copied.
    ///
    /// # Safety
    /// `buffer` is a hardware buffer of this size whose usage allows that, and the device imports hardware buffers.
    pub unsafe fn import_hardware_buffer(
        gpu: &'static Gpu,
        buffer: NonNull<c_void>,
        shape: ImageShape,
        format: Format,
        size: [usize; 3],
        for_kernels: bool,
    ) -> Result<(Self, Block)> {
        // SAFETY: the caller's promise.
        let properties = unsafe { Properties::of(gpu, buffer) }?;
        if properties.format != format.raw {
            let message =
                format!("the driver takes the hardware buffer as {:?}, not {:?}", properties.format, format.raw);
            return Err(ErrorKind::InvalidOperation.because(message));
        }
        let mut external = vk::ExternalMemoryImageCreateInfo::default().handle_types(HANDLE);
        let info = vk::ImageCreateInfo::default().push_next(&mut external);
        let mut block = Block::empty(gpu, properties.bytes);
        let mut texture = Self::create(gpu, shape, format, size, None, for_kernels, info)?;
        properties.import(gpu, &mut block, buffer, vk::MemoryDedicatedAllocateInfo::default().image(texture.raw))?;
        texture.bind(&block, 0)?;
        Ok((texture, block))
    }
}

//! New buffers and textures whose memory another API of the same driver can import.

use std::os::fd::{FromRawFd, OwnedFd};

use ash::vk::{self, ExternalMemoryFeatureFlags as Sharing};
use clvk_compiler_bridge::ImageShape;

use super::features::MEMORY_FD;
use super::formats::{image_type, image_usage};
use super::memory_types::choose_type;
use super::{Block, Check, Format, Gpu, MemoryClass, Texture};
use crate::{ErrorKind, HandleKind, Result};

const HANDLE: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;

/// What the importer must be told of an allocation.
pub struct Exported {
    pub fd: OwnedFd,
    pub bytes: u64,
    pub is_dedicated: bool,
}

fn require(gpu: &Gpu, is_exportable: impl FnOnce() -> bool) -> Result<()> {
    let refusal = || ErrorKind::InvalidOperation.because("the Vulkan driver does not export such memory");
    (gpu.adapter.offer.has(MEMORY_FD) && is_exportable()).then_some(()).ok_or_else(refusal)
}

impl Block {
    pub fn export(gpu: &'static Gpu, size: u64) -> Result<(Self, Exported)> {
        require(gpu, || gpu.adapter.shares(HandleKind::OpaqueFd, Sharing::EXPORTABLE))?;
        let (mut block, types, bytes) = Self::external(gpu, size.next_multiple_of(16), HANDLE)?;
        block.allocate_exported(gpu, types, bytes, None).map(|exported| (block, exported))
    }

    /// Some drivers record an image's layout with memory that is dedicated to it.
    fn allocate_exported(&mut self, gpu: &Gpu, types: u32, bytes: u64, image: Option<vk::Image>) -> Result<Exported> {
        let (index, _) = choose_type(gpu, MemoryClass::Device, types)?;
        let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(HANDLE);
        let mut owner = vk::MemoryDedicatedAllocateInfo::default().image(image.unwrap_or_default());
        let info =
            vk::MemoryAllocateInfo::default().allocation_size(bytes).memory_type_index(index).push_next(&mut export);
        self.allocate(if image.is_some() { info.push_next(&mut owner) } else { info })?;
        let (request, mut fd) = (vk::MemoryGetFdInfoKHR::default().memory(self.pieces[0].0).handle_type(HANDLE), -1);
        // SAFETY: the memory was made to be exported, and the new descriptor is ours.
        unsafe {
            (gpu.memory_fd.get_memory_fd_khr)(gpu.raw.handle(), &request, &mut fd)
                .result()
                .check("vkGetMemoryFdKHR")?;
            Ok(Exported { fd: OwnedFd::from_raw_fd(fd), bytes, is_dedicated: image.is_some() })
        }
    }
}

impl Texture {
    /// The texture, bound, and the memory that must outlive it.
    pub fn export(
        gpu: &'static Gpu,
        shape: ImageShape,
        format: Format,
        size: [usize; 3],
    ) -> Result<(Self, Block, Exported)> {
        require(gpu, || {
            let mut handle = vk::PhysicalDeviceExternalImageFormatInfo::default().handle_type(HANDLE);
            let info = vk::PhysicalDeviceImageFormatInfo2::default()
                .format(format.raw)
                .ty(image_type(shape))
                .usage(image_usage(format.can_store))
                .push_next(&mut handle);
            let mut external = vk::ExternalImageFormatProperties::default();
            let mut found = vk::ImageFormatProperties2::default().push_next(&mut external);
            let (instance, device) = (&gpu.adapter.instance.raw, gpu.adapter.raw);
            // SAFETY: the extension is offered, so this is Vulkan 1.1 or later.
            unsafe { instance.get_physical_device_image_format_properties2(device, &info, &mut found) }.is_ok()
                && external.external_memory_properties.external_memory_features.contains(Sharing::EXPORTABLE)
        })?;
        let mut external = vk::ExternalMemoryImageCreateInfo::default().handle_types(HANDLE);
        let mut texture = Self::create(
            gpu,
            shape,
            format,
            size,
            None,
            true,
            vk::ImageCreateInfo::default().push_next(&mut external),
        )?;
        // SAFETY: the image is live.
        let needs = unsafe { gpu.raw.get_image_memory_requirements(texture.raw) };
        let mut block = Block::empty(gpu, needs.size);
        let exported = block.allocate_exported(gpu, needs.memory_type_bits, needs.size, Some(texture.raw))?;
        texture.bind(&block, 0)?;
        Ok((texture, block, exported))
    }
}

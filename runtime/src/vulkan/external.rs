//! Memory and semaphores that are shared with the host or with other APIs.

use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd};

use ash::vk::{
    self, ExternalMemoryFeatureFlags as Sharing, ExternalMemoryHandleTypeFlags as MemoryHandle,
    ExternalSemaphoreHandleTypeFlags as SemaphoreHandle,
};

use super::features::{DMA_BUF, FOREIGN_QUEUE, HARDWARE_BUFFER, MEMORY_FD, SEMAPHORE_FD};
use super::memory_types::{MAPPABLE, choose_type};
use super::{Adapter, Block, Check, Gpu, MemoryClass};
use crate::{ErrorKind, HandleKind, HostMemory, Result};

fn memory_handle(kind: HandleKind) -> MemoryHandle {
    match kind {
        HandleKind::DmaBuf => MemoryHandle::DMA_BUF_EXT,
        HandleKind::HardwareBuffer => MemoryHandle::ANDROID_HARDWARE_BUFFER_ANDROID,
        HandleKind::OpaqueFd | HandleKind::SyncFd => MemoryHandle::OPAQUE_FD,
    }
}

fn semaphore_handle(kind: HandleKind) -> SemaphoreHandle {
    if kind == HandleKind::SyncFd { SemaphoreHandle::SYNC_FD } else { SemaphoreHandle::OPAQUE_FD }
}

impl Adapter {
    pub(super) fn find_handle_kinds(&mut self) {
        let is_foreign = |extension| self.offer.has(extension) && self.offer.has(FOREIGN_QUEUE);
        let memory = [
            (HandleKind::OpaqueFd, self.offer.has(MEMORY_FD)),
            (HandleKind::DmaBuf, is_foreign(DMA_BUF)),
            (HandleKind::HardwareBuffer, is_foreign(HARDWARE_BUFFER)),
        ];
        let imported =
            memory.into_iter().filter(|&(kind, is_offered)| is_offered && self.shares(kind, Sharing::IMPORTABLE));
        self.capabilities.memory_imports = imported.map(|it| it.0).collect();
        self.capabilities.imports_host_memory =
            self.host_import_alignment.is_some() && self.capabilities.unified_memory;
        self.capabilities.semaphore_imports = self.semaphore_kinds(vk::ExternalSemaphoreFeatureFlags::IMPORTABLE);
        self.capabilities.semaphore_exports = self.semaphore_kinds(vk::ExternalSemaphoreFeatureFlags::EXPORTABLE);
    }

    /// Who has imported memory while we do not. The external family stands only for users of this same driver, and a
    /// dma-buf may come from a camera or a decoder.
    pub(super) fn outside_queue_family(&self) -> u32 {
        if self.offer.has(FOREIGN_QUEUE) { vk::QUEUE_FAMILY_FOREIGN_EXT } else { vk::QUEUE_FAMILY_EXTERNAL }
    }

    fn shares(&self, kind: HandleKind, wanted: Sharing) -> bool {
        let info =
            vk::PhysicalDeviceExternalBufferInfo::default().usage(Block::usage(self)).handle_type(memory_handle(kind));
        let mut found = vk::ExternalBufferProperties::default();
        // SAFETY: an extension is offered, so this is Vulkan 1.1 or later.
        unsafe { self.instance.raw.get_physical_device_external_buffer_properties(self.raw, &info, &mut found) };
        let features = found.external_memory_properties.external_memory_features;
        // Only a hardware buffer's memory is allocated for one buffer.
        features.contains(wanted) && (kind == HandleKind::HardwareBuffer || !features.contains(Sharing::DEDICATED_ONLY))
    }

    fn semaphore_kinds(&self, wanted: vk::ExternalSemaphoreFeatureFlags) -> Vec<HandleKind> {
        let has = |&kind: &HandleKind| {
            let info = vk::PhysicalDeviceExternalSemaphoreInfo::default().handle_type(semaphore_handle(kind));
            let mut found = vk::ExternalSemaphoreProperties::default();
            // SAFETY: an extension is offered, so this is Vulkan 1.1 or later.
            unsafe { self.instance.raw.get_physical_device_external_semaphore_properties(self.raw, &info, &mut found) };
            found.external_semaphore_features.contains(wanted)
        };
        [HandleKind::OpaqueFd, HandleKind::SyncFd]
            .into_iter()
            .filter(|it| self.offer.has(SEMAPHORE_FD) && has(it))
            .collect()
    }
}

impl Block {
    pub(super) fn external(gpu: &'static Gpu, size: u64, handle: MemoryHandle) -> Result<(Self, u32, u64)> {
        let mut block = Self::empty(gpu, size);
        block.alias_handles = Some(handle);
        let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(handle);
        let (types, needed) = block.create_buffer(vk::BufferCreateInfo::default().push_next(&mut external))?;
        Ok((block, types, needed))
    }

    /// New device memory, with an opaque descriptor for it and the size of its allocation.
    pub fn export(gpu: &'static Gpu, size: u64) -> Result<(Self, OwnedFd, u64)> {
        if !gpu.adapter.offer.has(MEMORY_FD) || !gpu.adapter.shares(HandleKind::OpaqueFd, Sharing::EXPORTABLE) {
            return Err(ErrorKind::InvalidOperation.because("the Vulkan driver does not export memory"));
        }
        let (mut block, types, needed) = Self::external(gpu, size.next_multiple_of(16), MemoryHandle::OPAQUE_FD)?;
        let (index, _) = choose_type(gpu, MemoryClass::Device, types)?;
        let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(MemoryHandle::OPAQUE_FD);
        let info = vk::MemoryAllocateInfo::default().allocation_size(needed).memory_type_index(index);
        block.allocate(info.push_next(&mut export))?;
        let request = vk::MemoryGetFdInfoKHR::default().memory(block.pieces[0].0).handle_type(MemoryHandle::OPAQUE_FD);
        let mut fd = -1;
        // SAFETY: the memory was made to be exported, and the new descriptor is ours.
        unsafe {
            (gpu.memory_fd.get_memory_fd_khr)(gpu.raw.handle(), &request, &mut fd)
                .result()
                .check("vkGetMemoryFdKHR")?;
            Ok((block, OwnedFd::from_raw_fd(fd), needed))
        }
    }

    /// The driver takes the descriptor if this succeeds.
    pub fn import(gpu: &'static Gpu, size: u64, kind: HandleKind, fd: OwnedFd) -> Result<Self> {
        let (handle, mut fd) = (memory_handle(kind), File::from(fd));
        let (mut block, mut types, needed) = Self::external(gpu, size.next_multiple_of(16), handle)?;
        if kind == HandleKind::DmaBuf {
            let mut found = vk::MemoryFdPropertiesKHR::default();
            let ask = gpu.memory_fd.get_memory_fd_properties_khr;
            // SAFETY: the extension is enabled, and the descriptor is open.
            unsafe { ask(gpu.raw.handle(), handle, fd.as_raw_fd(), &mut found) }
                .result()
                .check("vkGetMemoryFdPropertiesKHR")?;
            types &= found.memory_type_bits;
            // A driver need not compare the sizes, and kernels would then reach past the end.
            if let Some(bytes) = fd.seek(SeekFrom::End(0)).ok().filter(|&bytes| bytes < needed) {
                return Err(
                    ErrorKind::InvalidProperty.because(format!("it has {bytes} bytes, and {needed} are needed"))
                );
            }
        }
        let (index, _) = choose_type(gpu, MemoryClass::Device, types)?;
        let mut import = vk::ImportMemoryFdInfoKHR::default().handle_type(handle).fd(fd.as_raw_fd());
        let info = vk::MemoryAllocateInfo::default().allocation_size(needed).memory_type_index(index);
        let result = block.allocate(info.push_next(&mut import));
        if !block.pieces.is_empty() {
            let _owned_by_driver = fd.into_raw_fd();
        }
        result.map(|()| block)
    }

    /// The pages around the application's memory, and its offset in them. `None` if the driver will not have them.
    pub fn over_host(gpu: &'static Gpu, memory: &HostMemory) -> Option<(Self, u64)> {
        let page = gpu.adapter.host_import_alignment?;
        let addresses = memory.addresses();
        let lead = addresses.start % page;
        let (start, size) =
            (memory.view().pointer().wrapping_sub(lead), (lead + addresses.len()).next_multiple_of(page));
        let handle = MemoryHandle::HOST_ALLOCATION_EXT;
        let (mut block, types, needed) = Self::external(gpu, size as u64, handle).ok()?;
        let mut found = vk::MemoryHostPointerPropertiesEXT::default();
        let ask = gpu.host_memory.get_memory_host_pointer_properties_ext;
        // SAFETY: the extension is enabled, and the address is that of an aligned page of the process.
        unsafe { ask(gpu.raw.handle(), handle, start.cast(), &mut found) }.result().ok()?;
        let class = if gpu.capabilities().unified_memory { MemoryClass::Device } else { MemoryClass::Staging };
        let (index, flags) = choose_type(gpu, class, types & found.memory_type_bits).ok()?;
        if !flags.contains(MAPPABLE) || needed > size as u64 {
            return None;
        }
        let mut import = vk::ImportMemoryHostPointerInfoEXT::default().handle_type(handle).host_pointer(start.cast());
        let info = vk::MemoryAllocateInfo::default().allocation_size(size as u64).memory_type_index(index);
        let imported = block.allocate(info.push_next(&mut import));
        imported.inspect_err(|why| log::info!("the application's memory will be copied: {why}")).ok()?;
        // SAFETY: these whole pages hold memory that stays valid as long as its buffer; only that part is copied.
        block.mapped = Some(unsafe { HostMemory::new(start, size) });
        (block.reads_fast, block.is_shared_with_host) = (true, true);
        Some((block, lead as u64))
    }
}

pub struct Semaphore {
    gpu: &'static Gpu,
    pub(super) raw: vk::Semaphore,
}

impl Semaphore {
    pub fn new(gpu: &'static Gpu, export: Option<HandleKind>) -> Result<Self> {
        let mut exported = vk::ExportSemaphoreCreateInfo::default();
        let mut info = vk::SemaphoreCreateInfo::default();
        if let Some(kind) = export {
            exported.handle_types = semaphore_handle(kind);
            info = info.push_next(&mut exported);
        }
        // SAFETY: the device can export this kind.
        Ok(Self { gpu, raw: unsafe { gpu.raw.create_semaphore(&info, None) }.check("vkCreateSemaphore")? })
    }

    /// A new semaphore with another's payload. `None` is a sync file that is already signalled.
    pub fn import(gpu: &'static Gpu, kind: HandleKind, fd: Option<OwnedFd>) -> Result<Self> {
        let semaphore = Self::new(gpu, None)?;
        let lasts = if kind == HandleKind::SyncFd { vk::SemaphoreImportFlags::TEMPORARY } else { Default::default() };
        let info = vk::ImportSemaphoreFdInfoKHR::default()
            .semaphore(semaphore.raw)
            .flags(lasts)
            .handle_type(semaphore_handle(kind))
            .fd(fd.as_ref().map_or(-1, AsRawFd::as_raw_fd));
        // SAFETY: the device can import this kind, and nothing uses the semaphore yet.
        unsafe { (gpu.semaphore_fd.import_semaphore_fd_khr)(gpu.raw.handle(), &info) }
            .result()
            .map_err(|why| ErrorKind::InvalidProperty.because(format!("the driver refused the {kind:?}: {why:?}")))?;
        let _owned_by_driver = fd.map(IntoRawFd::into_raw_fd);
        Ok(semaphore)
    }

    /// A sync file needs a submitted signal, which it takes; it is `None` if that has already happened.
    pub fn export(&self, kind: HandleKind) -> Result<Option<OwnedFd>> {
        let info = vk::SemaphoreGetFdInfoKHR::default().semaphore(self.raw).handle_type(semaphore_handle(kind));
        let mut fd = -1;
        // SAFETY: the semaphore was made to export this kind, and the descriptor that the driver gives is ours.
        unsafe {
            (self.gpu.semaphore_fd.get_semaphore_fd_khr)(self.gpu.raw.handle(), &info, &mut fd)
                .result()
                .check("vkGetSemaphoreFdKHR")?;
            Ok((fd >= 0).then(|| OwnedFd::from_raw_fd(fd)))
        }
    }
}

impl Drop for Semaphore {
    fn drop(&mut self) {
        // SAFETY: the batches that used it are done.
        self.gpu.destroy(|device| unsafe { device.destroy_semaphore(self.raw, None) });
    }
}

//! The discrete GPU imports dma-bufs, which lavapipe and most virtual machines lack. Any file that can be mapped stands
//! for one, and reaches the driver as host memory.

use std::ffi::CStr;
use std::os::fd::{FromRawFd, OwnedFd};

use ash::{ext, vk};
use vk::ExternalMemoryHandleTypeFlags as Handle;

use super::below;
use super::memory::HOST_TYPES;
use crate::{find_in_chain, profile};

pub const EXTENSIONS: [&CStr; 2] = [ext::external_memory_dma_buf::NAME, ext::queue_family_foreign::NAME];

pub unsafe extern "system" fn buffer_properties(
    device: vk::PhysicalDevice,
    info: *const vk::PhysicalDeviceExternalBufferInfo,
    properties: *mut vk::ExternalBufferProperties,
) {
    // SAFETY: the caller passes a description, and a structure to be filled.
    unsafe {
        below().instance.get_physical_device_external_buffer_properties(device, &*info, &mut *properties);
        if profile::current().is_discrete() && (*info).handle_type == Handle::DMA_BUF_EXT {
            (*properties).external_memory_properties = vk::ExternalMemoryProperties::default()
                .external_memory_features(vk::ExternalMemoryFeatureFlags::IMPORTABLE)
                .compatible_handle_types(Handle::DMA_BUF_EXT);
        }
    }
}

pub unsafe extern "system" fn fd_properties(
    _: vk::Device,
    _: Handle,
    _: i32,
    properties: *mut vk::MemoryFdPropertiesKHR,
) -> vk::Result {
    // SAFETY: the caller passes a structure to be filled.
    unsafe { (*properties).memory_type_bits = HOST_TYPES };
    vk::Result::SUCCESS
}

/// Gives `allocate` the description, or if that imports a dma-buf, one that imports its pages. They stay mapped.
///
/// # Safety
/// The description is valid.
pub unsafe fn importing(
    info: vk::MemoryAllocateInfo,
    allocate: impl FnOnce(&vk::MemoryAllocateInfo) -> vk::Result,
) -> vk::Result {
    // SAFETY: the caller's promise; the chain is only read.
    let import = unsafe { find_in_chain::<vk::ImportMemoryFdInfoKHR>(info.p_next.cast_mut()) };
    let Some(fd) = import.filter(|it| it.handle_type == Handle::DMA_BUF_EXT).map(|it| it.fd) else {
        return allocate(&info);
    };
    let (bytes, access) = (info.allocation_size as usize, libc::PROT_READ | libc::PROT_WRITE);
    // SAFETY: with no address given, no mapping is replaced.
    let pages = unsafe { libc::mmap(std::ptr::null_mut(), bytes, access, libc::MAP_SHARED, fd, 0) };
    if pages == libc::MAP_FAILED {
        return vk::Result::ERROR_INVALID_EXTERNAL_HANDLE;
    }
    let mut import =
        vk::ImportMemoryHostPointerInfoEXT::default().handle_type(Handle::HOST_ALLOCATION_EXT).host_pointer(pages);
    let result = allocate(&vk::MemoryAllocateInfo { p_next: std::ptr::null(), ..info }.push_next(&mut import));
    if result == vk::Result::SUCCESS {
        // SAFETY: an import that succeeds takes the descriptor.
        drop(unsafe { OwnedFd::from_raw_fd(fd) });
    }
    result
}

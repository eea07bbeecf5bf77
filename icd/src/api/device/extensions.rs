//! The extensions that a device offers: the host API's, and the compiler's.

use clvk_compiler_bridge::language::{self, Named};
use clvk_compiler_bridge::{Addressing, GpuFamily, Target};
use clvk_runtime::{Capabilities, HandleKind, settings};
use opencl_sys::{CL_NAME_VERSION_MAX_NAME_SIZE, cl_name_version};

type Condition = fn(&Capabilities) -> bool;

const ALWAYS: Condition = |_| true;
const DMA_BUFS: Condition = |device| device.memory_imports.contains(&HandleKind::DmaBuf);
const HARDWARE_BUFFERS: Condition = |device| device.memory_imports.contains(&HandleKind::HardwareBuffer);

const HOST_EXTENSIONS: &[(&str, [u32; 3], Condition)] = &[
    ("cl_khr_icd", [2, 0, 0], ALWAYS),
    ("cl_khr_extended_versioning", [1, 0, 0], ALWAYS),
    ("cl_khr_create_command_queue", [1, 0, 0], ALWAYS),
    ("cl_khr_priority_hints", [1, 0, 0], ALWAYS),
    ("cl_khr_throttle_hints", [1, 0, 0], ALWAYS),
    ("cl_khr_suggested_local_work_size", [1, 0, 0], ALWAYS),
    ("cl_khr_il_program", [1, 0, 0], ALWAYS),
    ("cl_khr_spirv_queries", [1, 0, 0], ALWAYS),
    ("cl_ext_cxx_for_opencl", [1, 0, 0], |_| language::cxx_version().is_some()),
    ("cl_khr_image2d_from_buffer", [1, 0, 0], ALWAYS),
    ("cl_ext_immutable_memory_objects", [1, 0, 0], ALWAYS),
    ("cl_khr_device_uuid", [1, 0, 0], |device| device.identity.device_uuid.is_some()),
    ("cl_khr_pci_bus_info", [1, 0, 0], |device| device.identity.pci_address.is_some()),
    ("cl_khr_command_buffer", [0, 9, 8], ALWAYS),
    ("cl_khr_command_buffer_mutable_dispatch", [0, 9, 5], ALWAYS),
    ("cl_ext_buffer_device_address", [1, 0, 2], |device| device.target.addressing == Addressing::Physical),
    (crate::api::USM, [1, 2, 0], |device| device.target.addressing == Addressing::Physical && usize::BITS == 64),
    ("cl_khr_semaphore", [1, 0, 0], ALWAYS),
    ("cl_khr_external_semaphore", [1, 0, 1], |device| !device.semaphore_imports.is_empty()),
    ("cl_khr_external_semaphore_opaque_fd", [1, 0, 0], |device| {
        device.semaphore_imports.contains(&HandleKind::OpaqueFd)
    }),
    ("cl_khr_external_semaphore_sync_fd", [1, 0, 0], |device| device.semaphore_imports.contains(&HandleKind::SyncFd)),
    ("cl_khr_external_memory", [1, 0, 1], |device| !device.memory_imports.is_empty()),
    ("cl_khr_external_memory_opaque_fd", [1, 0, 0], |device| device.memory_imports.contains(&HandleKind::OpaqueFd)),
    ("cl_khr_external_memory_dma_buf", [1, 0, 0], DMA_BUFS),
    ("cl_khr_external_memory_android_hardware_buffer", [0, 9, 2], HARDWARE_BUFFERS),
    ("cl_arm_import_memory", [0, 0, 0], |device| {
        device.imports_host_memory || DMA_BUFS(device) || HARDWARE_BUFFERS(device)
    }),
    ("cl_arm_import_memory_host", [0, 0, 0], |device| device.imports_host_memory),
    ("cl_arm_import_memory_dma_buf", [0, 0, 0], DMA_BUFS),
    ("cl_arm_import_memory_android_hardware_buffer", [0, 0, 0], HARDWARE_BUFFERS),
    ("cl_arm_printf", [2, 0, 0], |device| device.target.presented_family == GpuFamily::Mali),
    ("cl_khr_gl_sharing", [1, 0, 0], ALWAYS),
    ("cl_khr_egl_image", [1, 0, 0], ALWAYS),
    ("cl_khr_egl_event", [1, 0, 0], ALWAYS),
];

pub fn offered(device: &Capabilities, target: &Target) -> Vec<Named> {
    let host = HOST_EXTENSIONS.iter().filter(|(.., offered)| offered(device));
    let spirv = language::SPIRV_OPENCL_EXTENSIONS.map(|name| Named { name, version: [1, 0, 0] });
    let all = host.map(|&(name, version, _)| Named { name, version }).chain(language::extensions(target)).chain(spirv);
    let masked = &settings::get().device_extensions_masked;
    all.filter(|extension| !masked.iter().any(|name| name == extension.name)).collect()
}

pub fn names(list: &[Named]) -> String {
    list.iter().map(|named| named.name).collect::<Vec<_>>().join(" ")
}

pub fn with_versions(list: &[Named]) -> Vec<cl_name_version> {
    let convert = |&Named { name: text, version: [major, minor, patch] }| {
        let mut name = [0; CL_NAME_VERSION_MAX_NAME_SIZE];
        name[..text.len()].copy_from_slice(text.as_bytes());
        cl_name_version { version: opencl_sys::make_version(major, minor, patch), name }
    };
    list.iter().map(convert).collect()
}

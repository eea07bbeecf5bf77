//! A discrete GPU's memory types, all backed by the driver's first. That suits lavapipe, whose only type does everything.

use std::ffi::{CStr, c_void};

use ash::vk::{self, MemoryPropertyFlags as Flags};

use super::{below, dma_buf, driver_function};
use crate::{find_function, find_in_chain, profile};

const ALL_TYPES: u32 = 0b111;
pub const HOST_TYPES: u32 = 0b110;

fn split(memory: &mut vk::PhysicalDeviceMemoryProperties) {
    if !profile::current().discrete_memory {
        return;
    }
    let size = memory.memory_heaps[0].size;
    let host = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
    *memory = vk::PhysicalDeviceMemoryProperties::default()
        .memory_heaps(&[
            vk::MemoryHeap { size, flags: vk::MemoryHeapFlags::DEVICE_LOCAL },
            vk::MemoryHeap::default().size(size),
        ])
        .memory_types(&[
            vk::MemoryType { property_flags: Flags::DEVICE_LOCAL, heap_index: 0 },
            vk::MemoryType { property_flags: host, heap_index: 1 },
            vk::MemoryType { property_flags: host | Flags::HOST_CACHED, heap_index: 1 },
        ]);
}

pub unsafe extern "system" fn get(device: vk::PhysicalDevice, memory: *mut vk::PhysicalDeviceMemoryProperties) {
    // SAFETY: the caller passes a structure to be filled.
    unsafe {
        *memory = below().instance.get_physical_device_memory_properties(device);
        split(&mut *memory);
    }
}

pub unsafe extern "system" fn get2(device: vk::PhysicalDevice, memory: *mut vk::PhysicalDeviceMemoryProperties2) {
    // SAFETY: the caller passes a chain to be filled.
    let budget = unsafe {
        below().instance.get_physical_device_memory_properties2(device, &mut *memory);
        split(&mut (*memory).memory_properties);
        find_in_chain::<vk::PhysicalDeviceMemoryBudgetPropertiesEXT>((*memory).p_next)
    };
    if let (Some(budget), true) = (budget, profile::current().discrete_memory) {
        budget.heap_budget[1] = budget.heap_budget[0];
    }
}

unsafe extern "system" fn allocate(
    device: vk::Device,
    info: *const vk::MemoryAllocateInfo,
    allocator: *const vk::AllocationCallbacks,
    memory: *mut vk::DeviceMemory,
) -> vk::Result {
    // SAFETY: the caller's arguments, passed on with the driver's own memory type.
    unsafe {
        let allocate: vk::PFN_vkAllocateMemory = driver_function(device, c"vkAllocateMemory");
        dma_buf::importing((*info).memory_type_index(0), |info| allocate(device, info, allocator, memory))
    }
}

unsafe extern "system" fn host_pointer_properties(
    device: vk::Device,
    kind: vk::ExternalMemoryHandleTypeFlags,
    pointer: *const c_void,
    properties: *mut vk::MemoryHostPointerPropertiesEXT,
) -> vk::Result {
    // SAFETY: the caller's arguments, passed on; it passes a structure to be filled.
    unsafe {
        let get: vk::PFN_vkGetMemoryHostPointerPropertiesEXT =
            driver_function(device, c"vkGetMemoryHostPointerPropertiesEXT");
        let result = get(device, kind, pointer, properties);
        (*properties).memory_type_bits = HOST_TYPES;
        result
    }
}

/// Defines stand-ins for the queries of memory requirements, and `find` to look up this file's device functions.
macro_rules! requirements {
    ($($name:literal $pfn:ident $function:ident($subject:ty) -> $out:ident $(.$inner:ident)?;)*) => {
        $(unsafe extern "system" fn $function(device: vk::Device, subject: $subject, out: *mut vk::$out) {
            let name = CStr::from_bytes_with_nul(concat!($name, "\0").as_bytes()).expect("one terminator");
            // SAFETY: the caller's arguments, passed on; it passes a structure to be filled.
            unsafe {
                driver_function::<vk::$pfn>(device, name)(device, subject, out);
                (*out)$(.$inner)?.memory_type_bits = ALL_TYPES;
            }
        })*

        pub fn find(name: &str) -> vk::PFN_vkVoidFunction {
            let found = find_function!(name, {
                "vkAllocateMemory" => allocate as PFN_vkAllocateMemory,
                "vkGetMemoryHostPointerPropertiesEXT" => host_pointer_properties as PFN_vkGetMemoryHostPointerPropertiesEXT,
                "vkGetMemoryFdPropertiesKHR" => dma_buf::fd_properties as PFN_vkGetMemoryFdPropertiesKHR,
                $($name => $function as $pfn,)*
            });
            found.filter(|_| profile::current().discrete_memory)
        }
    };
}

requirements! {
    "vkGetBufferMemoryRequirements" PFN_vkGetBufferMemoryRequirements for_buffer(vk::Buffer) -> MemoryRequirements;
    "vkGetImageMemoryRequirements" PFN_vkGetImageMemoryRequirements for_image(vk::Image) -> MemoryRequirements;
    "vkGetBufferMemoryRequirements2" PFN_vkGetBufferMemoryRequirements2
        for_buffer2(*const vk::BufferMemoryRequirementsInfo2) -> MemoryRequirements2.memory_requirements;
    "vkGetImageMemoryRequirements2" PFN_vkGetImageMemoryRequirements2
        for_image2(*const vk::ImageMemoryRequirementsInfo2) -> MemoryRequirements2.memory_requirements;
}

//! The profile's memory types, over a driver whose only type does everything, as lavapipe's does. A GPU keeps its own.

use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ash::vk::{self, MemoryPropertyFlags as Flags};

use super::{below, dma_buf, driver_function, host_cache};
use crate::profile::{self, Memory};
use crate::{find_function, find_in_chain};

/// Of the discrete GPU.
pub const HOST_TYPES: u32 = 0b110;

static HAS_SEVERAL_TYPES: AtomicBool = AtomicBool::new(false);

/// None if the driver's own stand.
fn types() -> Vec<Flags> {
    let (local, cached) = (Flags::DEVICE_LOCAL, Flags::HOST_VISIBLE | Flags::HOST_CACHED);
    let coherent = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
    match profile::current().memory {
        _ if HAS_SEVERAL_TYPES.load(Relaxed) => Vec::new(),
        Memory::Drivers => Vec::new(),
        Memory::Discrete => vec![local, coherent, coherent | cached],
        Memory::Uncached => vec![local | coherent],
        Memory::CoherentOrCached => vec![local | coherent, local | cached],
    }
}

fn replace_types(memory: &mut vk::PhysicalDeviceMemoryProperties) {
    HAS_SEVERAL_TYPES.store(memory.memory_type_count > 1, Relaxed);
    let describe = |property_flags: Flags| vk::MemoryType {
        property_flags,
        heap_index: u32::from(!property_flags.contains(Flags::DEVICE_LOCAL)),
    };
    let (types, size): (Vec<_>, _) = (types().into_iter().map(describe).collect(), memory.memory_heaps[0].size);
    let heaps = [vk::MemoryHeapFlags::DEVICE_LOCAL, Default::default()].map(|flags| vk::MemoryHeap { size, flags });
    if let Some(last) = types.last() {
        *memory = vk::PhysicalDeviceMemoryProperties::default()
            .memory_heaps(&heaps[..=last.heap_index as usize])
            .memory_types(&types);
    }
}

pub unsafe extern "system" fn get(device: vk::PhysicalDevice, memory: *mut vk::PhysicalDeviceMemoryProperties) {
    // SAFETY: the caller passes a structure to be filled.
    unsafe {
        *memory = below().instance.get_physical_device_memory_properties(device);
        replace_types(&mut *memory);
    }
}

pub unsafe extern "system" fn get2(device: vk::PhysicalDevice, memory: *mut vk::PhysicalDeviceMemoryProperties2) {
    // SAFETY: the caller passes a chain to be filled.
    let budget = unsafe {
        below().instance.get_physical_device_memory_properties2(device, &mut *memory);
        replace_types(&mut (*memory).memory_properties);
        find_in_chain::<vk::PhysicalDeviceMemoryBudgetPropertiesEXT>((*memory).p_next)
    };
    if let (Some(budget), true) = (budget, profile::current().is_discrete()) {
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
        let result = dma_buf::importing((*info).memory_type_index(0), |info| allocate(device, info, allocator, memory));
        let flags = types()[(*info).memory_type_index as usize];
        if result == vk::Result::SUCCESS && flags.contains(Flags::HOST_CACHED) && !flags.contains(Flags::HOST_COHERENT)
        {
            host_cache::add(*memory, (*info).allocation_size as usize);
        }
        result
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
                (*out)$(.$inner)?.memory_type_bits = (1 << types().len()) - 1;
            }
        })*

        pub fn find(name: &str) -> vk::PFN_vkVoidFunction {
            let found = find_function!(name, {
                "vkAllocateMemory" => allocate as PFN_vkAllocateMemory,
                "vkGetMemoryHostPointerPropertiesEXT" => host_pointer_properties as PFN_vkGetMemoryHostPointerPropertiesEXT,
                "vkGetMemoryFdPropertiesKHR" => dma_buf::fd_properties as PFN_vkGetMemoryFdPropertiesKHR,
                $($name => $function as $pfn,)*
            });
            found.or_else(|| host_cache::find(name)).filter(|_| !types().is_empty())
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

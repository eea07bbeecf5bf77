//! Memory that is not coherent. A map gives a copy, which meets the device's bytes only when flushed or invalidated.

use std::collections::BTreeMap;
use std::ffi::c_void;

use ash::vk;
use parking_lot::Mutex;

use super::driver_function;
use crate::{array, find_function};

struct Cached {
    on_host: Vec<u8>,
    /// Where the driver mapped the whole memory.
    on_device: usize,
}

static CACHED: Mutex<BTreeMap<vk::DeviceMemory, Cached>> = Mutex::new(BTreeMap::new());

pub fn add(memory: vk::DeviceMemory, bytes: usize) {
    CACHED.lock().insert(memory, Cached { on_host: vec![0; bytes], on_device: 0 });
}

unsafe extern "system" fn map(
    device: vk::Device,
    memory: vk::DeviceMemory,
    offset: u64,
    size: u64,
    flags: vk::MemoryMapFlags,
    out: *mut *mut c_void,
) -> vk::Result {
    // SAFETY: the caller's arguments, passed on; it passes a place for the address, and an offset in the memory.
    unsafe {
        let result =
            driver_function::<vk::PFN_vkMapMemory>(device, c"vkMapMemory")(device, memory, offset, size, flags, out);
        if let Some(cached) = CACHED.lock().get_mut(&memory).filter(|_| result == vk::Result::SUCCESS) {
            cached.on_device = (*out).expose_provenance() - offset as usize;
            *out = cached.on_host.as_mut_ptr().add(offset as usize).cast();
        }
        result
    }
}

unsafe extern "system" fn synchronise<const TO_HOST: bool>(
    _: vk::Device,
    count: u32,
    ranges: *const vk::MappedMemoryRange,
) -> vk::Result {
    // SAFETY: the caller passes so many ranges.
    for range in unsafe { array(ranges, count) } {
        if let Some(Cached { on_host, on_device }) = CACHED.lock().get_mut(&range.memory) {
            let (offset, bytes) = (range.offset as usize, range.size.min(on_host.len() as u64 - range.offset) as usize);
            let (host, device) = (on_host.as_mut_ptr(), std::ptr::with_exposed_provenance_mut::<u8>(*on_device));
            let (from, to) = if TO_HOST { (device, host) } else { (host, device) };
            // SAFETY: the range is mapped, and the copy is as large as the memory.
            unsafe { to.add(offset).copy_from_nonoverlapping(from.add(offset), bytes) };
        }
    }
    vk::Result::SUCCESS
}

unsafe extern "system" fn free(
    device: vk::Device,
    memory: vk::DeviceMemory,
    allocator: *const vk::AllocationCallbacks,
) {
    CACHED.lock().remove(&memory);
    // SAFETY: the caller's arguments, passed on.
    unsafe { driver_function::<vk::PFN_vkFreeMemory>(device, c"vkFreeMemory")(device, memory, allocator) }
}

pub fn find(name: &str) -> vk::PFN_vkVoidFunction {
    find_function!(name, {
        "vkMapMemory" => map as PFN_vkMapMemory,
        "vkFlushMappedMemoryRanges" => synchronise::<false> as PFN_vkFlushMappedMemoryRanges,
        "vkInvalidateMappedMemoryRanges" => synchronise::<true> as PFN_vkInvalidateMappedMemoryRanges,
        "vkFreeMemory" => free as PFN_vkFreeMemory,
    })
}

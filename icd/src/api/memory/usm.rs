//! `cl_intel_unified_shared_memory`. Its commands are those of shared virtual memory, and a shared allocation is a host one.

use std::collections::BTreeMap;

use runtime::{Command, Residence};

use super::{Ends, check_migration_flags, fill_pattern, svm_copy, svm_fill};
use crate::api::Request;
use crate::api::prelude::*;

pub const USM: &str = "cl_intel_unified_shared_memory";

const PLACEMENTS: cl_mem_alloc_flags_intel =
    CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;

/// What the application asked for.
#[derive(Clone, Copy)]
struct Allocation {
    kind: cl_unified_shared_memory_type_intel,
    size: usize,
    has_device: bool,
    flags: cl_mem_alloc_flags_intel,
}

/// A context's allocations, by address.
#[derive(Default)]
pub struct UsmAllocations(Mutex<BTreeMap<usize, Allocation>>);

impl UsmAllocations {
    fn holding(&self, address: usize) -> Option<(usize, Allocation)> {
        let nearest = self.0.lock().range(..=address).next_back().map(|(&start, &it)| (start, it));
        nearest.filter(|(start, it)| address - start < it.size)
    }
}

impl Device {
    /// The answer to a query of what kernels may do with a kind of allocation.
    pub fn usm_capabilities(&self, residence: Residence) -> Result<cl_device_unified_shared_memory_capabilities_intel> {
        let works = self.offers(USM) && (residence == Residence::Device || self.runtime.shares_host_addresses()?);
        Ok(if works { CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL } else { 0 })
    }
}

fn allocate(
    context: &Context,
    kind: cl_unified_shared_memory_type_intel,
    device: Option<&Object<Device>>,
    properties: &Properties<cl_mem_properties_intel>,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    device.map_or(Ok(()), |device| context.check_device(device))?;
    let residence = if kind == CL_MEM_TYPE_DEVICE_INTEL { Residence::Device } else { Residence::Host };
    let is_offered = context.device.usm_capabilities(residence)? != 0;
    ensure!(is_offered, CL_INVALID_OPERATION, "the device does not offer this kind of unified shared memory");
    let mut flags = 0;
    properties.parse(CL_INVALID_PROPERTY, &[], |name, values| {
        flags = values[0];
        Ok(name == CL_MEM_ALLOC_FLAGS_INTEL)
    })?;
    let placements = if kind == CL_MEM_TYPE_SHARED_INTEL { PLACEMENTS } else { 0 };
    let is_valid = flags & !(CL_MEM_ALLOC_WRITE_COMBINED_INTEL | placements) == 0 && flags & PLACEMENTS != PLACEMENTS;
    ensure!(is_valid, CL_INVALID_PROPERTY, "the flags {flags:#x} are not valid for this kind of allocation");
    let largest = context.device.capabilities().max_allocation_bytes;
    ensure!((1..=largest).contains(&(size as u64)), CL_INVALID_BUFFER_SIZE, "size {size} is not from 1 to {largest}");
    // The extension stops at the size of a `long16`, but SYCL lets a program ask for a page and more.
    ensure!(alignment.count_ones() <= 1, CL_INVALID_VALUE, "alignment {alignment} is not a power of two");
    let address = context.runtime.allocate_unified(residence, size, alignment as usize)?;
    context.usm.0.lock().insert(address, Allocation { kind, size, has_device: device.is_some(), flags });
    Ok(std::ptr::with_exposed_provenance_mut(address))
}

#[entry_point(clHostMemAllocINTEL)]
fn allocate_host_memory(
    context: Handle<Context>,
    properties: Properties<cl_mem_properties_intel>,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    allocate(context.get()?, CL_MEM_TYPE_HOST_INTEL, None, &properties, size, alignment)
}

#[entry_point(clDeviceMemAllocINTEL)]
fn allocate_device_memory(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: Properties<cl_mem_properties_intel>,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    allocate(context.get()?, CL_MEM_TYPE_DEVICE_INTEL, Some(device.get()?), &properties, size, alignment)
}

#[entry_point(clSharedMemAllocINTEL)]
fn allocate_shared_memory(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: Properties<cl_mem_properties_intel>,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    let context = context.get()?;
    let device = (!device.is_null()).then(|| device.get()).transpose()?;
    allocate(context, CL_MEM_TYPE_SHARED_INTEL, device, &properties, size, alignment)
}

#[entry_point(clMemFreeINTEL)]
fn free_memory(context: Handle<Context>, ptr: *mut c_void) -> Result {
    let context = context.get()?;
    let is_known = ptr.is_null() || context.usm.0.lock().remove(&ptr.addr()).is_some();
    ensure!(is_known, CL_INVALID_VALUE, "ptr {ptr:?} is not the start of an allocation");
    context.runtime.free_shared(ptr.addr());
    Ok(())
}

#[entry_point(clMemBlockingFreeINTEL)]
fn free_memory_when_idle(context: Handle<Context>, ptr: *mut c_void) -> Result {
    context.get()?.runtime.wait_for_users(ptr.addr());
    free_memory(context, ptr)
}

#[entry_point(clGetMemAllocInfoINTEL)]
fn get_allocation_info(context: Handle<Context>, ptr: *const c_void, name: cl_mem_info_intel, info: Info) -> Result {
    let context = context.get()?;
    let unknown = Allocation { kind: CL_MEM_TYPE_UNKNOWN_INTEL, size: 0, has_device: false, flags: 0 };
    let (start, allocation) = context.usm.holding(ptr.addr()).unwrap_or((0, unknown));
    match name {
        CL_MEM_ALLOC_TYPE_INTEL => info.uint(allocation.kind),
        CL_MEM_ALLOC_BASE_PTR_INTEL => info.pointer(std::ptr::with_exposed_provenance_mut(start)),
        CL_MEM_ALLOC_SIZE_INTEL => info.size(allocation.size),
        CL_MEM_ALLOC_DEVICE_INTEL => info.optional_handle(allocation.has_device.then_some(&*context.device)),
        _ if u64::from(name) == CL_MEM_ALLOC_FLAGS_INTEL => info.ulong(allocation.flags),
        _ => info.unknown(name),
    }
}

#[entry_point(clEnqueueMemcpyINTEL)]
unsafe fn enqueue_usm_copy(
    command_queue: Handle<Queue>,
    blocking: cl_bool,
    dst_ptr: *mut c_void,
    src_ptr: *const c_void,
    size: usize,
    events: Events,
) -> Result {
    let queue = command_queue.get()?;
    // SAFETY: the application keeps its memory valid until the command is done.
    let command = unsafe { svm_copy(&queue.context, Ends::new(src_ptr, dst_ptr), size) }?;
    queue.submit(Request::new(CL_COMMAND_MEMCPY_INTEL).blocking_if(blocking), command, &events)
}

#[entry_point(clEnqueueMemFillINTEL)]
unsafe fn enqueue_usm_fill(
    command_queue: Handle<Queue>,
    dst_ptr: *mut c_void,
    pattern: *const c_void,
    pattern_size: usize,
    size: usize,
    events: Events,
) -> Result {
    let queue = command_queue.get()?;
    // SAFETY: the pattern has its size, and the application keeps its memory valid until the command is done.
    let command = unsafe { svm_fill(&queue.context, dst_ptr, fill_pattern(pattern, pattern_size), size) }?;
    queue.enqueue(CL_COMMAND_MEMFILL_INTEL, command, &events)
}

#[entry_point(clEnqueueMemsetINTEL)]
unsafe fn enqueue_usm_set(
    command_queue: Handle<Queue>,
    dst_ptr: *mut c_void,
    value: cl_int,
    size: usize,
    events: Events,
) -> Result {
    // SAFETY: the same promises, and the pattern is copied during the call.
    unsafe { enqueue_usm_fill(command_queue, dst_ptr, [value as u8].as_ptr().cast(), 1, size, events) }
}

/// Allocations never move.
#[entry_point(clEnqueueMigrateMemINTEL)]
fn enqueue_usm_migrate(
    command_queue: Handle<Queue>,
    _ptr: *const c_void,
    _size: usize,
    flags: cl_mem_migration_flags,
    events: Events,
) -> Result {
    let queue = command_queue.get()?;
    check_migration_flags(flags)?;
    queue.enqueue(CL_COMMAND_MIGRATEMEM_INTEL, Command::Nothing, &events)
}

/// The extension defines no advice, and says that a device ignores what it does not support.
#[entry_point(clEnqueueMemAdviseINTEL)]
fn enqueue_usm_advice(
    command_queue: Handle<Queue>,
    _ptr: *const c_void,
    _size: usize,
    _advice: cl_mem_advice_intel,
    events: Events,
) -> Result {
    command_queue.get()?.enqueue(CL_COMMAND_MEMADVISE_INTEL, Command::Nothing, &events)
}

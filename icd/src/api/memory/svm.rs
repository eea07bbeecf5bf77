//! Coarse-grained shared virtual memory. Its commands are buffer commands on the allocation that holds the pointer.

use runtime::{Buffer, Command, Pattern, Place};

use super::flags::KERNEL_ACCESS;
use super::layout::Layout;
use super::{Ends, Flags, check_migration_flags, fill, fill_pattern, map_access};
use crate::api::Request;
use crate::api::prelude::*;

type FreeCallback = unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void);

impl Context {
    pub fn require_svm(&self) -> Result {
        let is_offered = self.device.capabilities().shared_virtual_memory;
        ensure!(is_offered, CL_INVALID_OPERATION, "the device does not offer shared virtual memory");
        Ok(())
    }

    /// Applications often free memory that is still mapped.
    fn free_shared(&self, pointer: *mut c_void) {
        if let Some((allocation, 0)) = self.runtime.find_shared(pointer.addr()) {
            self.svm_mappings.forget(pointer.addr()..pointer.addr() + allocation.size());
            self.runtime.free_shared(pointer.addr());
        }
    }

    /// The allocation that holds `size` bytes at `pointer`, and where they are in it.
    fn shared_range(&self, name: &'static str, pointer: *const c_void, size: usize) -> Result<(Arc<Buffer>, Layout)> {
        let found = self.runtime.find_shared(pointer.addr());
        let (buffer, offset) =
            found.ok_or_else(|| error!(CL_INVALID_VALUE, "{name} {pointer:?} is not shared memory"))?;
        let layout = Layout::range(name, offset, size)?;
        layout.check_fits(&buffer)?;
        Ok((buffer, layout))
    }

    /// # Safety
    /// As for [`Layout::in_host`], unless `pointer` is shared memory.
    unsafe fn shared_or_host(&self, name: &'static str, pointer: *const c_void, size: usize) -> Result<Place> {
        match self.runtime.find_shared(pointer.addr()) {
            Some((buffer, offset)) => Layout::range(name, offset, size)?.in_buffer(&buffer),
            // SAFETY: the caller's promise.
            None => unsafe { Layout::range(name, 0, size)?.in_host(pointer) },
        }
    }
}

#[entry_point(clSVMAlloc)]
fn svm_alloc(context: Handle<Context>, flags: cl_svm_mem_flags, size: usize, alignment: cl_uint) -> Result<Address> {
    let context = context.get()?;
    context.require_svm()?;
    ensure!(flags & !KERNEL_ACCESS == 0, CL_INVALID_VALUE, "flags {flags:#x} is not valid for coarse-grained memory");
    Flags::new(flags)?;
    let largest = context.device.capabilities().max_allocation_bytes;
    ensure!((1..=largest).contains(&(size as u64)), CL_INVALID_VALUE, "size {size} is not from 1 to {largest}");
    ensure!(alignment.count_ones() <= 1, CL_INVALID_VALUE, "alignment {alignment} is not a power of two");
    let address = context.runtime.allocate_shared(size, (alignment as usize).max(size_of::<[cl_long; 16]>()))?;
    Ok(Address(std::ptr::with_exposed_provenance_mut(address)))
}

#[entry_point(clSVMFree)]
fn svm_free(context: Handle<Context>, svm_pointer: *mut c_void) -> Result<Nothing> {
    let context = context.get()?;
    context.free_shared(svm_pointer);
    Ok(Nothing)
}

#[entry_point(clEnqueueSVMFree)]
unsafe fn enqueue_svm_free(
    command_queue: Handle<Queue>,
    count: cl_uint,
    svm_pointers: *mut *mut c_void,
    function: Option<FreeCallback>,
    user_data: *mut c_void,
    events: Events,
) -> Result {
    let queue = command_queue.get()?.to_ref();
    queue.context.require_svm()?;
    // SAFETY: the array has `count` pointers.
    let pointers = unsafe { counted("svm_pointers", svm_pointers, count) }?;
    let pointers: Vec<_> = pointers.iter().copied().map(UserData::new).collect();
    let (user_data, owner) = (UserData::new(user_data), queue.clone());
    let free = move || match function {
        Some(function) => {
            let mut pointers: Vec<_> = pointers.iter().map(|pointer| pointer.pointer()).collect();
            // SAFETY: the application gave this function for this purpose.
            unsafe { function(owner.handle(), count, pointers.as_mut_ptr(), user_data.pointer()) };
        }
        None => pointers.iter().for_each(|pointer| owner.context.free_shared(pointer.pointer())),
    };
    queue.enqueue_host_work(CL_COMMAND_SVM_FREE, free, &events)
}

/// # Safety
/// Each pointer is shared memory, or has `size` bytes until the command is done.
pub unsafe fn svm_copy(context: &Context, pointers: Ends<*const c_void>, size: usize) -> Result<Command> {
    // SAFETY: the caller's promise.
    let (from, to) = unsafe {
        (
            context.shared_or_host("src_ptr", pointers.source, size)?,
            context.shared_or_host("dst_ptr", pointers.destination, size)?,
        )
    };
    let distance = pointers.source.addr().abs_diff(pointers.destination.addr());
    ensure!(distance >= size, CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    Ok(Command::Copy { from, to, extent: [size, 1, 1] })
}

#[entry_point(clEnqueueSVMMemcpy)]
unsafe fn enqueue_svm_memcpy(
    command_queue: Handle<Queue>,
    blocking: cl_bool,
    dst_ptr: *mut c_void,
    src_ptr: *const c_void,
    size: usize,
    events: Events,
) -> Result {
    let queue = command_queue.get()?;
    queue.context.require_svm()?;
    // SAFETY: the application keeps its memory valid until the command is done.
    let command = unsafe { svm_copy(&queue.context, Ends::new(src_ptr, dst_ptr), size) }?;
    queue.submit(Request::new(CL_COMMAND_SVM_MEMCPY).blocking_if(blocking), command, &events)
}

/// # Safety
/// As for [`svm_copy`].
pub unsafe fn svm_fill(
    context: &Context,
    svm_ptr: *mut c_void,
    pattern: Result<Pattern>,
    size: usize,
) -> Result<Command> {
    // SAFETY: the caller's promise.
    fill(unsafe { context.shared_or_host("svm_ptr", svm_ptr, size) }?, svm_ptr.addr(), size, pattern?)
}

#[entry_point(clEnqueueSVMMemFill)]
unsafe fn enqueue_svm_fill(
    command_queue: Handle<Queue>,
    svm_ptr: *mut c_void,
    pattern: *const c_void,
    pattern_size: usize,
    size: usize,
    events: Events,
) -> Result {
    let queue = command_queue.get()?;
    queue.context.require_svm()?;
    // SAFETY: the pattern has its size, and the application keeps its memory valid until the command is done.
    let command = unsafe { svm_fill(&queue.context, svm_ptr, fill_pattern(pattern, pattern_size), size) }?;
    queue.enqueue(CL_COMMAND_SVM_MEMFILL, command, &events)
}

#[entry_point(clEnqueueSVMMap)]
fn enqueue_svm_map(
    command_queue: Handle<Queue>,
    blocking: cl_bool,
    flags: cl_map_flags,
    svm_ptr: *mut c_void,
    size: usize,
    events: Events,
) -> Result {
    let queue = command_queue.get()?;
    queue.context.require_svm()?;
    ensure!(size != 0, CL_INVALID_VALUE, "size is zero");
    let (buffer, layout) = queue.context.shared_range("svm_ptr", svm_ptr, size)?;
    let (request, mapping) = (Request::new(CL_COMMAND_SVM_MAP), buffer.map(layout.span(), map_access(flags)?)?);
    queue.context.svm_mappings.map(queue, request.blocking_if(blocking), mapping, None, &events).map(drop)
}

#[entry_point(clEnqueueSVMUnmap)]
fn enqueue_svm_unmap(command_queue: Handle<Queue>, svm_ptr: *mut c_void, events: Events) -> Result {
    let queue = command_queue.get()?;
    queue.context.require_svm()?;
    queue.context.svm_mappings.unmap(queue, CL_COMMAND_SVM_UNMAP, svm_ptr, &events)
}

#[entry_point(clEnqueueSVMMigrateMem)]
unsafe fn enqueue_svm_migrate(
    command_queue: Handle<Queue>,
    count: cl_uint,
    svm_pointers: *mut *const c_void,
    sizes: *const usize,
    flags: cl_mem_migration_flags,
    events: Events,
) -> Result {
    let queue = command_queue.get()?;
    queue.context.require_svm()?;
    ensure!(count != 0, CL_INVALID_VALUE, "num_svm_pointers is zero");
    // SAFETY: both arrays have `count` elements, unless they are null.
    let (pointers, sizes) =
        unsafe { (array("svm_pointers", svm_pointers, count as usize)?, array("", sizes, count as usize)) };
    for (&pointer, &size) in pointers.iter().zip(sizes.unwrap_or_default()).filter(|(_, size)| **size != 0) {
        queue.context.shared_range("a pointer to migrate", pointer, size)?;
    }
    check_migration_flags(flags)?;
    queue.enqueue(CL_COMMAND_SVM_MIGRATE_MEM, Command::Nothing, &events)
}

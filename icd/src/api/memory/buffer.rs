//! Creating buffers and sub-buffers.

use runtime::Buffer;

use super::layout::Layout;
use super::{Flags, Origin, Storage, check_source, parse_properties};
use crate::api::prelude::*;

#[entry_point(clCreateBuffer)]
unsafe fn create_buffer(
    context: Handle<Context>,
    flags: cl_mem_flags,
    size: usize,
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    // SAFETY: the same promises.
    unsafe { create_buffer_with_properties(context, Properties::none(), flags, size, host_ptr) }
}

#[entry_point(clCreateBufferWithProperties)]
unsafe fn create_buffer_with_properties(
    context: Handle<Context>,
    properties: Properties<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    let context = context.get()?;
    let (origin, handle) = parse_properties(context, &properties)?;
    let flags = Flags::new(flags)?;
    check_source(flags, handle)?;
    let capabilities = context.device.capabilities();
    let largest = capabilities.max_allocation_bytes;
    // SAFETY: the application lends its hardware buffer for the call.
    let outside = handle.map(|handle| unsafe { handle.hardware_buffer() }).transpose()?.flatten();
    match outside {
        Some(_) => ensure!(size == 0, CL_INVALID_BUFFER_SIZE, "size must be zero: a hardware buffer has its own"),
        None => ensure!(
            (1..=largest).contains(&(size as u64)),
            CL_INVALID_BUFFER_SIZE,
            "size {size} is not from 1 to {largest}"
        ),
    }
    // SAFETY: the application's memory has `size` bytes, and lives as long as the flags require.
    let contents = unsafe { flags.contents(host_ptr, size) }?;

    let shared = if host_ptr.is_null() { None } else { context.runtime.find_shared(host_ptr.addr()) };
    if let Some((allocation, offset)) = &shared {
        let left = allocation.size() - offset;
        ensure!(size <= left, CL_INVALID_BUFFER_SIZE, "size is {size}, but host_ptr has {left} bytes of shared memory");
    }
    let shared = shared.filter(|_| flags.has(CL_MEM_USE_HOST_PTR));
    let uses_svm = shared.is_some();
    let buffer = match (shared, handle) {
        (Some((allocation, offset)), _) => allocation.sub_buffer(offset..offset + size),
        _ if let Some(outside) = outside => outside.as_buffer(&context.runtime)?,
        (_, Some(handle)) => {
            // SAFETY: the application hands its descriptor over.
            unsafe { handle.import(|kind, fd| Buffer::import(&context.runtime, size, kind, fd)) }?
        }
        _ => Buffer::new(&context.runtime, size, contents)?,
    };
    if origin.shows_address {
        context.addressed.add(&buffer);
    }
    let imported = handle.map(|_| Storage::Buffer(buffer.clone()));
    let origin = Origin { host_address: flags.kept_address(host_ptr), uses_svm, imported, ..origin };
    Ok(Memory::create(context, Storage::Buffer(buffer), flags, origin))
}

#[entry_point(clCreateSubBuffer)]
unsafe fn create_sub_buffer(
    buffer: Handle<Memory>,
    flags: cl_mem_flags,
    create_type: cl_buffer_create_type,
    create_info: *const c_void,
) -> Result<Ref<Memory>> {
    let context = &buffer.get()?.context;
    let (parent, buffer) = buffer.buffer(context)?;
    ensure!(parent.origin.parent.is_none(), CL_INVALID_MEM_OBJECT, "buffer is itself a sub-buffer");
    let flags = parent.flags.derive(flags)?;
    ensure!(
        create_type == CL_BUFFER_CREATE_TYPE_REGION,
        CL_INVALID_VALUE,
        "buffer_create_type {create_type:#x} is not valid"
    );
    // SAFETY: this type's information is a region.
    let cl_buffer_region { origin, size } = unsafe { In::from_c("buffer_create_info", create_info.cast()) }.get()?;
    ensure!(size != 0, CL_INVALID_BUFFER_SIZE, "the region's size is zero");
    let layout = Layout::range("buffer", origin, size)?;
    layout.check_fits(buffer)?;
    let alignment = context.device.capabilities().buffer_alignment as usize;
    ensure!(
        origin % alignment == 0,
        CL_MISALIGNED_SUB_BUFFER_OFFSET,
        "origin {origin} is not a multiple of {alignment}"
    );
    Ok(Memory::create(
        context,
        Storage::Buffer(buffer.sub_buffer(layout.span())),
        flags,
        Origin::within(parent, origin),
    ))
}

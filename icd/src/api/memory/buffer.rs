//! Creating buffers and sub-buffers.

use std::os::fd::RawFd;

use runtime::{Buffer, HandleKind};

use super::flags::HOST_POINTER;
use super::layout::Layout;
use super::{Flags, Origin, Storage};
use crate::api::external::{MEMORY_HANDLES, import_descriptor};
use crate::api::prelude::*;

/// What a buffer's properties say of it, and the handle that they ask to import.
fn parse_properties(
    context: &Context,
    properties: &Properties<cl_mem_properties>,
) -> Result<(Origin, Option<(HandleKind, RawFd)>)> {
    let (mut handle, mut names_devices, mut shows_address) = (None, false, false);
    let properties = properties.parse(CL_INVALID_PROPERTY, &[CL_MEM_DEVICE_HANDLE_LIST_KHR], |name, values| {
        match name {
            CL_MEM_DEVICE_HANDLE_LIST_KHR => {
                context.check_device_list(values)?;
                names_devices = true;
            }
            CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT => {
                context.device.require("cl_ext_buffer_device_address")?;
                ensure!(values[0] <= 1, CL_INVALID_PROPERTY, "CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT is not a cl_bool");
                shows_address = values[0] == 1;
            }
            _ => {
                let Some(kind) = MEMORY_HANDLES.kind(name) else { return Ok(false) };
                let is_importable = context.device.capabilities().memory_imports.contains(&kind);
                ensure!(is_importable, CL_INVALID_DEVICE, "the device cannot import {kind:?}");
                ensure!(
                    handle.replace((kind, values[0] as RawFd)).is_none(),
                    CL_INVALID_PROPERTY,
                    "two handles are given"
                );
            }
        }
        Ok(true)
    })?;
    let is_imported = handle.is_some();
    ensure!(is_imported || !names_devices, CL_INVALID_PROPERTY, "a list of devices needs an external handle");
    Ok((Origin { properties, is_imported, shows_address, ..Origin::default() }, handle))
}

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
    ensure!(handle.is_none() || !flags.has(HOST_POINTER), CL_INVALID_VALUE, "an imported buffer takes no host pointer");
    if handle.is_none() {
        flags.check_can_be_filled()?;
    }
    let capabilities = context.device.capabilities();
    let largest = capabilities.max_allocation_bytes;
    ensure!((1..=largest).contains(&(size as u64)), CL_INVALID_BUFFER_SIZE, "size {size} is not from 1 to {largest}");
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
        (Some((allocation, offset)), _) if offset % capabilities.buffer_alignment as usize == 0 => {
            allocation.sub_buffer(offset..offset + size)
        }
        (_, Some((kind, fd))) => {
            // SAFETY: the application hands its descriptor over.
            unsafe { import_descriptor(fd, |fd| Buffer::import(&context.runtime, size, kind, fd)) }?
        }
        _ => Buffer::new(&context.runtime, size, contents)?,
    };
    if origin.shows_address {
        context.addressed.add(&buffer);
    }
    let origin = Origin { host_address: flags.kept_address(host_ptr), uses_svm, ..origin };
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

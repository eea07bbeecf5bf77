//! `cl_arm_import_memory`.

use std::os::fd::RawFd;
use std::ptr::NonNull;

use runtime::interop::{HardwareBuffer, ImplicitImport};
use runtime::{Buffer, HandleKind, HostMemory};

use super::flags::HOST_POINTER;
use super::{Flags, Origin, Storage};
use crate::api::external::duplicate;
use crate::api::prelude::*;

const WHOLE_ALLOCATION: usize = usize::MAX;

/// The kind of memory that the properties name.
fn parse_properties(properties: &Properties<cl_import_properties_arm>) -> Result<cl_import_properties_arm> {
    let mut kind = CL_IMPORT_TYPE_HOST_ARM;
    properties.parse(CL_INVALID_PROPERTY, &[], |name, values| {
        Ok(match name {
            CL_IMPORT_TYPE_ARM => {
                kind = values[0];
                true
            }
            // Only their defaults are offered.
            CL_IMPORT_TYPE_PROTECTED_ARM
            | CL_IMPORT_DMA_BUF_DATA_CONSISTENCY_WITH_HOST_ARM
            | CL_IMPORT_ANDROID_HARDWARE_BUFFER_PLANE_INDEX_ARM
            | CL_IMPORT_ANDROID_HARDWARE_BUFFER_LAYER_INDEX_ARM => values[0] == 0,
            _ => false,
        })
    })?;
    Ok(kind)
}

#[entry_point(clImportMemoryARM)]
unsafe fn import_memory(
    context: Handle<Context>,
    flags: cl_mem_flags,
    properties: Properties<cl_import_properties_arm>,
    memory: *mut c_void,
    size: usize,
) -> Result<Ref<Memory>> {
    let (context, flags) = (context.get()?, Flags::new(flags & !CL_MEM_USE_HOST_PTR)?);
    ensure!(!flags.has(HOST_POINTER), CL_INVALID_VALUE, "imported memory is neither allocated nor copied");
    let kind = parse_properties(&properties)?;
    let memory = NonNull::new(memory).ok_or_else(|| error!(CL_INVALID_VALUE, "memory is null"))?;
    let (device, runtime, watched) = (&context.device, &context.runtime, &context.watched);
    let check_size = |largest: u64| {
        ensure!(
            (1..=largest).contains(&(size as u64)),
            CL_INVALID_BUFFER_SIZE,
            "size {size} is not from 1 to {largest}"
        );
        Ok(())
    };
    let (buffer, implicit) = match kind {
        CL_IMPORT_TYPE_HOST_ARM => {
            device.require("cl_arm_import_memory_host")?;
            check_size(device.capabilities().max_allocation_bytes)?;
            // SAFETY: the application's memory has `size` bytes, and outlives the buffer.
            ImplicitImport::of_host(runtime, watched, unsafe { HostMemory::new(memory.as_ptr().cast(), size) })?
        }
        CL_IMPORT_TYPE_DMA_BUF_ARM => {
            device.require("cl_arm_import_memory_dma_buf")?;
            check_size(device.capabilities().max_allocation_bytes)?;
            // SAFETY: the memory of this type is a descriptor, which stays the application's.
            let fd = unsafe { duplicate(memory.cast::<RawFd>().read_unaligned()) }?;
            let buffer = Buffer::import(runtime, size, HandleKind::DmaBuf, fd)?;
            (buffer.clone(), Some(ImplicitImport::of_buffer(watched, &buffer)))
        }
        CL_IMPORT_TYPE_ANDROID_HARDWARE_BUFFER_ARM => {
            device.require("cl_arm_import_memory_android_hardware_buffer")?;
            // SAFETY: the memory of this type is a hardware buffer.
            let (whole, implicit) =
                ImplicitImport::of_hardware_buffer(runtime, watched, &unsafe { HardwareBuffer::new(memory) }?)?;
            let buffer = match size {
                WHOLE_ALLOCATION => whole,
                _ => check_size(whole.size() as u64).map(|()| whole.sub_buffer(0..size))?,
            };
            (buffer, Some(implicit))
        }
        _ => bail!(CL_INVALID_PROPERTY, "CL_IMPORT_TYPE_ARM is {kind:#x}, which is not valid"),
    };
    Ok(Memory::create(context, Storage::Buffer(buffer), flags, Origin { _implicit: implicit, ..Origin::default() }))
}

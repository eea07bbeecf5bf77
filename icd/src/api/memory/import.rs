//! Memory objects from external handles, and the properties that ask for them.

use runtime::Command;
use runtime::interop::HardwareBuffer;

use super::flags::HOST_POINTER;
use super::{Flags, Origin, Storage, needed_access};
use crate::api::external::{ExternalHandle, MEMORY_HANDLES};
use crate::api::prelude::*;

/// What an object's properties say of it, and the handle that they ask to import.
pub(super) fn parse_properties(
    context: &Context,
    properties: &Properties<cl_mem_properties>,
) -> Result<(Origin, Option<ExternalHandle>)> {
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
                let importable = &context.device.capabilities().memory_imports;
                return MEMORY_HANDLES.accept((name, values[0]), importable, &mut handle);
            }
        }
        Ok(true)
    })?;
    ensure!(handle.is_some() || !names_devices, CL_INVALID_PROPERTY, "a list of devices needs an external handle");
    Ok((Origin { properties, shows_address, ..Origin::default() }, handle))
}

/// Checks that an object that is not made over another has one source for its contents, if it needs one.
pub(super) fn check_source(flags: Flags, handle: Option<ExternalHandle>) -> Result {
    if handle.is_none() {
        return flags.check_can_be_filled();
    }
    ensure!(!flags.has(HOST_POINTER), CL_INVALID_VALUE, "an imported memory object takes no host pointer");
    Ok(())
}

/// An image that takes its format and size from a hardware buffer.
pub(super) fn hardware_image(
    context: &Object<Context>,
    outside: &HardwareBuffer,
    flags: Flags,
    origin: Origin,
) -> Result<Ref<Memory>> {
    let image = outside.as_image(&context.runtime, Some(needed_access(flags.bits())))?;
    let origin = Origin { imported: Some(Storage::Image(image.root().clone())), ..origin };
    Ok(Memory::create(context, Storage::Image(image), flags, origin))
}

fn hand_over(
    queue: &Object<Queue>,
    kind: cl_command_type,
    command: fn(Vec<Storage>) -> Command,
    objects: &Handles<Memory>,
    events: &Events,
) -> Result {
    let imported = |memory: &Object<Memory>| {
        queue.context.check_owns("a memory object", &memory.context)?;
        let imported = memory.origin.imported.clone();
        imported.ok_or_else(|| error!(CL_INVALID_MEM_OBJECT, "a memory object is not from an external handle"))
    };
    let imports = objects.optional()?.into_iter().map(imported).collect::<Result<_>>()?;
    queue.enqueue_handover(kind, command(imports), events)
}

#[entry_point(clEnqueueAcquireExternalMemObjectsKHR)]
fn enqueue_acquire_external(command_queue: Handle<Queue>, mem_objects: Handles<Memory>, events: Events) -> Result {
    let queue = command_queue.get()?;
    hand_over(queue, CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR, Command::Acquire, &mem_objects, &events)
}

#[entry_point(clEnqueueReleaseExternalMemObjectsKHR)]
fn enqueue_release_external(command_queue: Handle<Queue>, mem_objects: Handles<Memory>, events: Events) -> Result {
    let queue = command_queue.get()?;
    hand_over(queue, CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR, Command::Release, &mem_objects, &events)
}

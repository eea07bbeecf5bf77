//! Memory objects, and what buffers and images have in common.

mod addresses;
mod arm_import;
mod buffer;
mod buffer_commands;
mod flags;
mod image;
mod image_commands;
mod image_creation;
mod import;
mod layout;
mod map;
mod opengl;
mod svm;
mod usm;

use runtime::interop::opengl::Shared;
use runtime::interop::{ImplicitImport, MemoryObject as Storage};
use runtime::{Buffer, Command, Image};

pub use addresses::Addressed;
pub use arm_import::*;
pub use buffer::*;
pub use buffer_commands::*;
use flags::Flags;
pub use image::*;
pub use image_commands::*;
pub use image_creation::*;
pub use import::*;
pub use map::*;
pub use opengl::*;
pub use svm::*;
pub use usm::*;

use super::prelude::*;
use super::{ObjectCallback, callback_for};

pub struct Memory {
    storage: Storage,
    pub context: Ref<Context>,
    pub flags: Flags,
    origin: Origin,
    mappings: Mappings,
}

/// What an object was created with.
#[derive(Default)]
struct Origin {
    properties: Vec<cl_mem_properties>,
    /// The address of the memory that `CL_MEM_USE_HOST_PTR` named.
    host_address: usize,
    uses_svm: bool,
    /// The memory of an external handle.
    imported: Option<Storage>,
    /// Keeps an import of `cl_arm_import_memory` in step.
    _implicit: Option<Arc<ImplicitImport>>,
    opengl: Option<Arc<Shared>>,
    /// `CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT` was set.
    shows_address: bool,
    /// What a sub-buffer or an image was made over.
    parent: Option<Ref<Memory>>,
    /// Of a sub-buffer in its parent.
    offset: usize,
}

impl Origin {
    fn within(parent: &Object<Memory>, offset: usize) -> Self {
        let host_address = if parent.flags.has(CL_MEM_USE_HOST_PTR) { parent.origin.host_address + offset } else { 0 };
        Self {
            host_address,
            uses_svm: parent.origin.uses_svm,
            parent: Some(parent.to_ref()),
            offset,
            ..Self::default()
        }
    }
}

impl Kind for Memory {
    const TAG: Tag = Tag::Memory;
    const NAME: &str = "memory object";
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;

    fn context(this: &Object<Self>) -> Option<Arc<dyn Listener>> {
        Some(this.context.clone())
    }
}

impl Memory {
    fn create(context: &Object<Context>, storage: Storage, flags: Flags, origin: Origin) -> Ref<Self> {
        context.child(Self { storage, context: context.to_ref(), flags, origin, mappings: Mappings::default() })
    }

    /// The object that owns this one's bytes, and where they start in it.
    fn root(&self) -> (&Self, usize) {
        let (root, offset) = self.origin.parent.as_ref().map_or((self, 0), |parent| parent.root());
        (root, offset + self.origin.offset)
    }
}

impl Handle<Memory> {
    #[inline]
    pub fn in_context(&self, context: &Context) -> Result<&Object<Memory>> {
        let memory = self.get()?;
        context.check_owns(self.name(), &memory.context)?;
        Ok(memory)
    }

    #[inline]
    pub fn buffer(&self, context: &Context) -> Result<(&Object<Memory>, &Arc<Buffer>)> {
        let memory = self.in_context(context)?;
        let Storage::Buffer(buffer) = &memory.storage else {
            bail!(CL_INVALID_MEM_OBJECT, "{} is an image, not a buffer", self.name())
        };
        Ok((memory, buffer))
    }

    pub fn image(&self, context: &Context) -> Result<(&Object<Memory>, &Arc<Image>)> {
        let memory = self.in_context(context)?;
        let Storage::Image(image) = &memory.storage else {
            bail!(CL_INVALID_MEM_OBJECT, "{} is a buffer, not an image", self.name())
        };
        Ok((memory, image))
    }
}

#[entry_point(clRetainMemObject)]
fn retain_memory(memobj: Handle<Memory>) -> Result {
    memobj.retain()
}

#[entry_point(clReleaseMemObject)]
fn release_memory(memobj: Handle<Memory>) -> Result {
    memobj.release()
}

#[entry_point(clSetMemObjectDestructorCallback)]
fn set_memory_destructor_callback(memobj: Handle<Memory>, notify: Notify<ObjectCallback>) -> Result {
    let memory = memobj.get()?;
    // Holding the context puts its own destructor callbacks after this one.
    let (callback, context) = (callback_for(memory, notify.required()?), memory.context.clone());
    let destructor = Box::new(move || {
        callback();
        drop(context);
    });
    match &memory.storage {
        Storage::Buffer(buffer) => buffer.on_destroy(destructor),
        Storage::Image(image) => image.on_destroy(destructor),
    }
    Ok(())
}

fn check_migration_flags(flags: cl_mem_migration_flags) -> Result {
    let is_valid = flags & !(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) == 0;
    ensure!(is_valid, CL_INVALID_VALUE, "the migration flags {flags:#x} are not valid");
    Ok(())
}

/// A context has one device, so there is nowhere to move to.
#[entry_point(clEnqueueMigrateMemObjects)]
fn enqueue_migrate(
    command_queue: Handle<Queue>,
    mem_objects: Handles<Memory>,
    flags: cl_mem_migration_flags,
    events: Events,
) -> Result {
    let queue = command_queue.get()?;
    for memory in mem_objects.required()? {
        queue.context.check_owns("a memory object", &memory.context)?;
    }
    check_migration_flags(flags)?;
    queue.enqueue(CL_COMMAND_MIGRATE_MEM_OBJECTS, Command::Nothing, &events)
}

#[entry_point(clGetMemObjectInfo)]
fn get_memory_info(memobj: Handle<Memory>, name: cl_mem_info, info: Info) -> Result {
    let memory = memobj.get()?;
    let origin = &memory.origin;
    match (name, &memory.storage) {
        (CL_MEM_TYPE, Storage::Buffer(_)) => info.uint(CL_MEM_OBJECT_BUFFER),
        (CL_MEM_TYPE, Storage::Image(image)) => info.uint(object_type(image.description().shape)),
        (CL_MEM_SIZE, Storage::Buffer(buffer)) => info.size(buffer.size()),
        (CL_MEM_SIZE, Storage::Image(image)) => info.size(whole_bytes(image.description())),
        (CL_MEM_FLAGS, _) => info.ulong(memory.flags.bits()),
        (CL_MEM_HOST_PTR, _) => info.size(origin.host_address),
        (CL_MEM_MAP_COUNT, _) => info.uint(memory.mappings.count() as cl_uint),
        (CL_MEM_REFERENCE_COUNT, _) => info.uint(memory.reference_count()),
        (CL_MEM_CONTEXT, _) => info.handle(&memory.context),
        (CL_MEM_ASSOCIATED_MEMOBJECT, _) => info.optional_handle(origin.parent.as_deref()),
        (CL_MEM_OFFSET, _) => info.size(origin.offset),
        (CL_MEM_USES_SVM_POINTER, _) => info.bool(origin.uses_svm),
        (CL_MEM_DEVICE_ADDRESS_EXT, Storage::Buffer(buffer))
            if let Some(address) = buffer.device_address().filter(|_| memory.root().0.origin.shows_address) =>
        {
            info.ulong(address)
        }
        (CL_MEM_DEVICE_ADDRESS_EXT, _) => {
            bail!(CL_INVALID_OPERATION, "memobj is not a buffer with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT")
        }
        (CL_MEM_PROPERTIES, _) => info.list(&origin.properties),
        _ => info.unknown(name),
    }
}

//! Imports that the application never acquires or releases, as `cl_arm_import_memory` makes them. Each command that uses
//! one is wrapped in its own hand-over.

use std::sync::Arc;

use super::{HardwareBuffer, MemoryObject, Watch, Watched, copy};
use crate::{Buffer, Command, Contents, Context, HostMemory, Place, Result};

/// Keeps a buffer in step with memory outside OpenCL, for as long as this value lives.
pub struct ImplicitImport {
    buffer: MemoryObject,
    /// What is acquired and released.
    imported: Option<MemoryObject>,
    /// Where kernels cannot work in the outside memory: that memory, the same box in the buffer, and its extent.
    copied: Option<(Place, Place, [usize; 3])>,
}

impl ImplicitImport {
    /// The import of a buffer that is the imported memory itself.
    pub fn of_buffer(watched: &Watched, buffer: &Arc<Buffer>) -> Arc<Self> {
        let buffer = MemoryObject::Buffer(buffer.clone());
        watched.add(Self { imported: Some(buffer.clone()), buffer, copied: None })
    }

    /// A buffer with a hardware buffer's contents, in the rows that the host would see.
    pub fn of_hardware_buffer(
        context: &Arc<Context>,
        watched: &Watched,
        outside: &HardwareBuffer,
    ) -> Result<(Arc<Buffer>, Arc<Self>)> {
        if outside.is_blob() {
            let buffer = outside.as_buffer(context)?;
            return Ok((buffer.clone(), Self::of_buffer(watched, &buffer)));
        }
        // Vulkan shows an image's memory only through the image.
        let (image, pitches) = (MemoryObject::Image(outside.as_image(context, None)?), outside.host_pitches()?);
        let (start, extent) = image.whole();
        let buffer = Buffer::new(context, pitches[1] * extent[2], Contents::Undefined)?;
        let copied = Some((start, Place::Buffer { buffer: buffer.clone(), offset: 0, pitches }, extent));
        Ok((buffer.clone(), watched.add(Self { buffer: MemoryObject::Buffer(buffer), imported: Some(image), copied })))
    }

    /// A buffer of the application's memory. It needs no watching if the driver takes that memory as it is.
    pub fn of_host(
        context: &Arc<Context>,
        watched: &Watched,
        memory: HostMemory,
    ) -> Result<(Arc<Buffer>, Option<Arc<Self>>)> {
        let size = memory.addresses().len();
        if let Some(buffer) = Buffer::over_host(&context.pool, size, &memory) {
            return Ok((Arc::new(buffer), None));
        }
        log::warn!("kernels cannot work at {:#x} in place, so each use copies {size} bytes", memory.addresses().start);
        let buffer = Buffer::new(context, size, Contents::Undefined)?;
        let own = MemoryObject::Buffer(buffer.clone());
        let (start, extent) = own.whole();
        let copied = Some((Place::Host { memory, pitches: [size; 2] }, start, extent));
        Ok((buffer, Some(watched.add(Self { buffer: own, imported: None, copied }))))
    }
}

impl Watch for ImplicitImport {
    fn memory(&self) -> &MemoryObject {
        &self.buffer
    }

    fn around_use(&self, writes: bool) -> [Vec<Command>; 2] {
        let copy = |is_inward| self.copied.clone().map(|(outside, own, extent)| copy(outside, own, extent, is_inward));
        let imported = || self.imported.clone().map(|imported| vec![imported]);
        let before = imported().map(Command::Acquire).into_iter().chain(copy(true));
        let after = copy(false).filter(|_| writes).into_iter().chain(imported().map(Command::Release));
        [before.collect(), after.collect()]
    }
}

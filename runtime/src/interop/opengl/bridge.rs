//! A buffer that OpenGL and Vulkan both have, through which an object's bytes pass without visiting the host.

use std::os::fd::{IntoRawFd, OwnedFd};
use std::sync::Arc;

use super::connection::{Connection, Gl};
use super::functions::gl;
use crate::vulkan::Block;
use crate::{Buffer, Context, ErrorKind, Result};

/// OpenGL cannot be asked how much memory a buffer needs, and llvmpipe wants a little more than its size.
const SPARE_BYTES: u64 = 256;

pub struct Bridge {
    pub buffer: Arc<Buffer>,
    /// OpenGL's name for it.
    pub name: u32,
    /// Kept as long as the buffer, which on llvmpipe does not keep it itself.
    memory: u32,
    connection: Arc<Connection>,
}

impl Bridge {
    /// Fails unless OpenGL and Vulkan are one driver on one device, and can share memory.
    pub fn new(context: &Arc<Context>, connection: &Arc<Connection>, size: usize) -> Result<Self> {
        let identity = &context.pool.capabilities().identity;
        if connection
            .run(|gl| Ok(gl.uuids()))?
            .is_none_or(|uuids| uuids.map(Some) != [identity.device_uuid, identity.driver_uuid])
        {
            return Err(ErrorKind::InvalidOperation.because("OpenGL cannot import this Vulkan driver's memory"));
        }
        let (block, fd, allocated) = Block::export(context.pool.gpu()?, size as u64 + SPARE_BYTES)?;
        let buffer = Buffer::imported(context, size, |_| Ok(block))?;
        let [name, memory] = connection.run(move |gl| gl.import_buffer(fd, allocated, size))?;
        Ok(Self { buffer, name, memory, connection: connection.clone() })
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        let names = [self.name, self.memory];
        self.connection.tidy(move |gl| gl.delete_import(names));
    }
}

impl Gl {
    /// Of the device and of the driver, if it imports memory.
    fn uuids(&self) -> Option<[[u8; 16]; 2]> {
        let (mut device, mut driver) = ([0; 16], [0; 16]);
        // SAFETY: the context is current, the extension is offered, and a UUID has 16 bytes.
        unsafe {
            self.text(gl::EXTENSIONS).split(' ').find(|&name| name == "GL_EXT_memory_object_fd")?;
            self.glGetUnsignedBytei_vEXT(gl::DEVICE_UUID, 0, device.as_mut_ptr());
            self.glGetUnsignedBytevEXT(gl::DRIVER_UUID, driver.as_mut_ptr());
        }
        Some([device, driver])
    }

    /// Gives the names of the buffer and of its memory.
    fn import_buffer(&self, fd: OwnedFd, allocated: u64, size: usize) -> Result<[u32; 2]> {
        let (mut memory, mut name) = (0, 0);
        // SAFETY: the context is current and has the extension. It takes the descriptor.
        unsafe {
            self.glCreateMemoryObjectsEXT(1, &mut memory);
            self.glImportMemoryFdEXT(memory, allocated, gl::HANDLE_TYPE_OPAQUE_FD, fd.into_raw_fd());
            self.glGenBuffers(1, &mut name);
            self.glBindBuffer(gl::COPY_WRITE_BUFFER, name);
            self.glBufferStorageMemEXT(gl::COPY_WRITE_BUFFER, size, memory, 0);
            self.glBindBuffer(gl::COPY_WRITE_BUFFER, 0);
        }
        let imported = self.check(ErrorKind::OutOfResources, "import memory");
        imported.map(|()| [name, memory]).inspect_err(|_| self.delete_import([name, memory]))
    }

    fn delete_import(&self, [name, memory]: [u32; 2]) {
        // SAFETY: the context is current, and both objects are ours.
        unsafe {
            self.glDeleteBuffers(1, &name);
            self.glDeleteMemoryObjectsEXT(1, &memory);
        }
    }
}

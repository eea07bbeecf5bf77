//! A buffer that OpenGL and Vulkan both have, through which an object's bytes pass without visiting the host. Drivers
//! agree on how a buffer lies in memory, which they need not for a texture. On NVIDIA's, handing a texture over
//! loses the Vulkan device.

use std::os::fd::{IntoRawFd, OwnedFd};
use std::sync::Arc;

use super::connection::{Connection, Gl, answer};
use super::functions::gl;
use super::store::{Packed, Store};
use crate::interop::MemoryObject;
use crate::settings::{self, DriverFeatures};
use crate::vulkan::Block;
use crate::{Buffer, Command, Context, DeviceKind, ErrorKind, HandleKind, Result, Semaphore};

/// OpenGL cannot be asked how much memory a buffer needs, and llvmpipe wants a little more than its size.
const SPARE_BYTES: u64 = 256;

pub struct Bridge {
    pub buffer: Arc<Buffer>,
    /// OpenGL signals the first when it has filled the buffer, and waits for the second before it reads it.
    semaphores: Option<[Arc<Semaphore>; 2]>,
    pub far_end: FarEnd,
    connection: Arc<Connection>,
}

/// OpenGL's names for the parts of a bridge.
#[derive(Clone, Copy)]
pub struct FarEnd {
    buffer: u32,
    /// Kept as long as the buffer, which on llvmpipe does not keep it itself.
    memory: u32,
    semaphores: Option<[u32; 2]>,
}

impl Bridge {
    /// Fails unless OpenGL and Vulkan are one driver on one device, and can share memory.
    pub fn new(context: &Arc<Context>, connection: &Arc<Connection>, size: usize) -> Result<Self> {
        if settings::get().disable.features.contains(DriverFeatures::OPENGL_IMPORT) {
            return Err(ErrorKind::InvalidOperation.because("opengl_import is disabled"));
        }
        let capabilities = context.pool.capabilities();
        let uuids = [capabilities.identity.device_uuid, capabilities.identity.driver_uuid];
        let imports_semaphores = connection.run(move |gl| gl.check_imports(uuids))?;
        let kind = HandleKind::OpaqueFd;
        let (semaphores, signals) = if imports_semaphores && capabilities.semaphore_exports.contains(&kind) {
            let pair = [Semaphore::new(context, Some(kind))?, Semaphore::new(context, Some(kind))?];
            let signals = pair[0].export(kind)?.zip(pair[1].export(kind)?).map(<[_; 2]>::from);
            (Some(pair), signals)
        } else {
            (None, None)
        };
        // Only a semaphore obliges a GPU's driver to write back its caches. A CPU has none to write back.
        if signals.is_none() && capabilities.identity.kind != DeviceKind::Cpu {
            return Err(ErrorKind::InvalidOperation.because("OpenGL and Vulkan share no semaphores"));
        }
        let (block, memory, allocated) = Block::export(context.pool.gpu()?, size as u64 + SPARE_BYTES)?;
        let buffer = Buffer::imported(context, size, |_| Ok(block))?;
        let far_end = connection.run(move |gl| gl.import(memory, allocated, size, signals))?;
        Ok(Self { buffer, semaphores, far_end, connection: connection.clone() })
    }

    /// What takes the buffer once OpenGL has filled it.
    pub fn take(&self) -> impl Iterator<Item = Command> {
        let wait = self.semaphores.as_ref().map(|[filled, _]| Command::WaitSemaphores(vec![filled.clone()]));
        wait.into_iter().chain([Command::Acquire(vec![MemoryObject::Buffer(self.buffer.clone())])])
    }

    /// What hands the buffer back. OpenGL must read it next if it `is_written`, and not otherwise.
    pub fn give(&self, is_written: bool) -> impl Iterator<Item = Command> {
        let signal = self.semaphores.as_ref().map(|[_, written]| Command::SignalSemaphores(vec![written.clone()]));
        let release = Command::Release(vec![MemoryObject::Buffer(self.buffer.clone())]);
        [release].into_iter().chain(signal.filter(|_| is_written))
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        let far_end = self.far_end;
        self.connection.tidy(Box::new(move |gl| gl.delete(far_end)));
    }
}

impl Gl {
    /// Fails unless it imports memory from the device and driver with these UUIDs, and says if it imports semaphores.
    fn check_imports(&self, uuids: [Option<[u8; 16]>; 2]) -> Result<bool> {
        if !self.has_extension("GL_EXT_memory_object_fd") {
            return Err(ErrorKind::InvalidOperation.because("OpenGL lacks GL_EXT_memory_object_fd"));
        }
        let (mut device, mut driver) = ([0; 16], [0; 16]);
        // SAFETY: the context is current, the extension is offered, and a UUID has 16 bytes.
        unsafe {
            self.glGetUnsignedBytei_vEXT(gl::DEVICE_UUID, 0, device.as_mut_ptr());
            self.glGetUnsignedBytevEXT(gl::DRIVER_UUID, driver.as_mut_ptr());
        }
        if [Some(device), Some(driver)] != uuids {
            return Err(ErrorKind::InvalidOperation.because("OpenGL runs on another device or driver"));
        }
        Ok(self.has_extension("GL_EXT_semaphore_fd"))
    }

    fn import(&self, fd: OwnedFd, allocated: u64, size: usize, signals: Option<[OwnedFd; 2]>) -> Result<FarEnd> {
        // SAFETY: the context is current and has the extensions. It takes the descriptors.
        let far_end = unsafe {
            let memory = answer(|name| self.glCreateMemoryObjectsEXT(1, name));
            self.glImportMemoryFdEXT(memory, allocated, gl::HANDLE_TYPE_OPAQUE_FD, fd.into_raw_fd());
            let buffer = answer(|name| self.glGenBuffers(1, name));
            self.glBindBuffer(gl::COPY_WRITE_BUFFER, buffer);
            self.glBufferStorageMemEXT(gl::COPY_WRITE_BUFFER, size, memory, 0);
            self.glBindBuffer(gl::COPY_WRITE_BUFFER, 0);
            let import = |fd: OwnedFd| {
                let semaphore = answer(|name| self.glGenSemaphoresEXT(1, name));
                self.glImportSemaphoreFdEXT(semaphore, gl::HANDLE_TYPE_OPAQUE_FD, fd.into_raw_fd());
                semaphore
            };
            FarEnd { buffer, memory, semaphores: signals.map(|pair| pair.map(import)) }
        };
        self.check(ErrorKind::OutOfResources, "import memory").map(|()| far_end).inspect_err(|_| self.delete(far_end))
    }

    fn delete(&self, FarEnd { buffer, memory, semaphores }: FarEnd) {
        // SAFETY: the context is current, and the objects are ours.
        unsafe {
            self.glDeleteBuffers(1, &buffer);
            self.glDeleteMemoryObjectsEXT(1, &memory);
            semaphores.inspect(|names| self.glDeleteSemaphoresEXT(2, names.as_ptr()));
        }
    }

    /// Copies an object to the bridge, and hands that to Vulkan.
    pub fn send(&self, store: Store, FarEnd { buffer, semaphores, .. }: FarEnd) -> Result<()> {
        self.cross(store, buffer, true)?;
        // SAFETY: the context is current and has the extension, and one buffer is listed.
        semaphores.inspect(|&[filled, _]| unsafe { self.glSignalSemaphoreEXT(filled, 1, &buffer, 0, 0, 0) });
        Ok(())
    }

    /// The reverse.
    pub fn receive(&self, store: Store, FarEnd { buffer, semaphores, .. }: FarEnd) -> Result<()> {
        // SAFETY: the context is current and has the extension, and one buffer is listed.
        semaphores.inspect(|&[_, written]| unsafe { self.glWaitSemaphoreEXT(written, 1, &buffer, 0, 0, 0) });
        self.cross(store, buffer, false)
    }

    /// The bridge takes part only in copies between buffers. If pixels were packed in it, NVIDIA's driver would keep a
    /// copy on the host, and unpack that instead of what Vulkan has written since.
    fn cross(&self, store: Store, bridge: u32, is_read: bool) -> Result<()> {
        let (bytes, is_buffer) = (store.bytes(), matches!(store, Store::Buffer { .. }));
        let near = if let Store::Buffer { name, .. } = store { name } else { self.packing_buffer(bytes)? };
        let packing = if is_read { gl::PIXEL_PACK_BUFFER } else { gl::PIXEL_UNPACK_BUFFER };
        if !is_read {
            self.copy_between(bridge, near, bytes);
        }
        if !is_buffer {
            // SAFETY: the context is current. With a buffer bound, the address is an offset in it, and is checked.
            unsafe {
                self.glBindBuffer(packing, near);
                self.move_pixels(store, Packed::Device(near), is_read);
                self.glBindBuffer(packing, 0);
            }
        }
        if is_read {
            self.copy_between(near, bridge, bytes);
        }
        self.check(ErrorKind::OutOfResources, "copy a shared object")
    }

    fn packing_buffer(&self, bytes: usize) -> Result<u32> {
        let (mut name, room) = self.packing.get();
        if room < bytes {
            // SAFETY: the context is current, the old buffer is ours or 0, and the name has its place.
            unsafe {
                self.glDeleteBuffers(1, &name);
                self.glGenBuffers(1, &mut name);
                self.glBindBuffer(gl::COPY_READ_BUFFER, name);
                self.glBufferData(gl::COPY_READ_BUFFER, bytes, 0, gl::STATIC_COPY);
                self.glBindBuffer(gl::COPY_READ_BUFFER, 0);
            }
            let made = self.check(ErrorKind::OutOfResources, "make a buffer");
            self.packing.set((name, if made.is_ok() { bytes } else { 0 }));
            made?;
        }
        Ok(name)
    }
}

//! OpenGL's end of a bridge: a buffer or a texture in Vulkan's memory.

use std::os::fd::{IntoRawFd, OwnedFd};

use super::connection::{Gl, answer};
use super::functions::gl;
use super::store::{Store, Surface};
use crate::vulkan::Exported;
use crate::{ErrorKind, Result};

#[derive(Clone, Copy)]
pub struct Import {
    pub store: Store,
    /// Kept as long as the store, which on llvmpipe does not keep it itself.
    memory: u32,
    /// OpenGL signals the first when it has filled the store, and waits for the second before it reads it.
    semaphores: Option<[u32; 2]>,
    /// Pixels are drawn to and from the application's object, since its bits cannot be copied.
    is_drawn: bool,
}

impl Surface {
    /// The name, target, level and first layer, as `glCopyImageSubData` takes them.
    fn address(self) -> (u32, u32, i32, i32) {
        match self {
            Self::Texture { binding: binding @ gl::TEXTURE_CUBE_MAP, target, level, name } => {
                (name, binding, level, (target - gl::TEXTURE_CUBE_MAP_POSITIVE_X) as i32)
            }
            Self::Texture { binding, level, name, .. } => (name, binding, level, 0),
            Self::Renderbuffer(name) => (name, gl::RENDERBUFFER, 0, 0),
        }
    }
}

impl Gl {
    /// Fails unless it imports memory from the device and driver with these UUIDs, and says if it imports semaphores.
    pub fn check_imports(&self, uuids: [Option<[u8; 16]>; 2]) -> Result<bool> {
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

    /// Makes an object like `outside` in the memory, and tries a copy to it. `has_own_bits` is false for an EGL image,
    /// whose channels may lie in another order than its format says.
    pub fn import(
        &self,
        outside: Store,
        has_own_bits: bool,
        exported: Exported,
        signals: Option<[OwnedFd; 2]>,
    ) -> Result<Import> {
        // SAFETY: the context is current and has the extensions. It takes the descriptors.
        let mut import = unsafe {
            let memory = answer(|name| self.glCreateMemoryObjectsEXT(1, name));
            self.glMemoryObjectParameterivEXT(memory, gl::DEDICATED_MEMORY_OBJECT, &exported.is_dedicated.into());
            self.glImportMemoryFdEXT(memory, exported.bytes, gl::HANDLE_TYPE_OPAQUE_FD, exported.fd.into_raw_fd());
            let import = |fd: OwnedFd| {
                let semaphore = answer(|name| self.glGenSemaphoresEXT(1, name));
                self.glImportSemaphoreFdEXT(semaphore, gl::HANDLE_TYPE_OPAQUE_FD, fd.into_raw_fd());
                semaphore
            };
            let semaphores = signals.map(|pair| pair.map(import));
            Import { store: self.store_in(memory, outside), memory, semaphores, is_drawn: false }
        };
        let outcome = self.check(ErrorKind::OutOfResources, "import memory").and_then(|()| {
            if let Store::Pixels { format, .. } = outside {
                // OpenGL also refuses to copy the bits of a texture that lacks the mipmaps that its filter needs.
                let is_alike = has_own_bits && format.sized == format.internal as u32;
                import.is_drawn = !is_alike || self.copy(outside, import.store, false).is_err();
            }
            if import.is_drawn { self.copy(outside, import.store, true) } else { Ok(()) }
        });
        outcome.map(|()| import).inspect_err(|_| self.delete_import(import))
    }

    fn store_in(&self, memory: u32, like: Store) -> Store {
        // SAFETY: the context is current and has the extension, and each name has its place.
        unsafe {
            let Store::Pixels { surface, format, size: size @ [width, height, depth], .. } = like else {
                let (name, bytes) = (answer(|name| self.glGenBuffers(1, name)), like.bytes());
                self.glBindBuffer(gl::COPY_WRITE_BUFFER, name);
                self.glBufferStorageMemEXT(gl::COPY_WRITE_BUFFER, bytes, memory, 0);
                self.glBindBuffer(gl::COPY_WRITE_BUFFER, 0);
                return Store::Buffer { name, bytes };
            };
            let target = match surface {
                Surface::Texture { target: layered @ (gl::TEXTURE_2D_ARRAY | gl::TEXTURE_3D), .. } => layered,
                _ => gl::TEXTURE_2D,
            };
            let name = answer(|name| self.glGenTextures(1, name));
            self.with_texture(target, name, || {
                // A texture of integers is incomplete with any other filter.
                self.glTexParameteri(target, gl::TEXTURE_MIN_FILTER, gl::NEAREST);
                self.glTexParameteri(target, gl::TEXTURE_MAG_FILTER, gl::NEAREST);
                match target {
                    gl::TEXTURE_2D => self.glTexStorageMem2DEXT(target, 1, format.sized, width, height, memory, 0),
                    _ => self.glTexStorageMem3DEXT(target, 1, format.sized, width, height, depth, memory, 0),
                }
            });
            let surface = Surface::Texture { binding: target, target, level: 0, name };
            Store::Pixels { surface, format: format.with_size_named(), size, fetcher: None }
        }
    }

    pub fn delete_import(&self, Import { store, memory, semaphores, .. }: Import) {
        // SAFETY: the context is current, and the objects are ours.
        unsafe {
            match store {
                Store::Buffer { name, .. } => self.glDeleteBuffers(1, &name),
                Store::Pixels { surface, .. } => self.glDeleteTextures(1, &surface.address().0),
            }
            self.glDeleteMemoryObjectsEXT(1, &memory);
            semaphores.inspect(|names| self.glDeleteSemaphoresEXT(2, names.as_ptr()));
        }
    }

    /// Pixels never pass through an imported buffer, of which NVIDIA's driver may then use a stale copy on the host.
    fn copy(&self, from: Store, to: Store, is_drawn: bool) -> Result<()> {
        match (from, to) {
            (Store::Pixels { surface: from, size, .. }, Store::Pixels { surface: to, .. }) if is_drawn => {
                self.blit(from, to, size);
            }
            (Store::Pixels { surface: from, size: [x, y, z], .. }, Store::Pixels { surface: to, .. }) => {
                let ((from, kind, level, layer), (to, to_kind, to_level, to_layer)) = (from.address(), to.address());
                // SAFETY: the context is current.
                unsafe {
                    self.glCopyImageSubData(
                        from, kind, level, 0, 0, layer, to, to_kind, to_level, 0, 0, to_layer, x, y, z,
                    );
                }
            }
            // SAFETY: the context is current.
            (Store::Buffer { name: from, bytes }, Store::Buffer { name: to, .. }) => unsafe {
                self.glBindBuffer(gl::COPY_READ_BUFFER, from);
                self.glBindBuffer(gl::COPY_WRITE_BUFFER, to);
                self.glCopyBufferSubData(gl::COPY_READ_BUFFER, gl::COPY_WRITE_BUFFER, 0, 0, bytes);
                self.glBindBuffer(gl::COPY_READ_BUFFER, 0);
                self.glBindBuffer(gl::COPY_WRITE_BUFFER, 0);
            },
            _ => unreachable!("an import is of its object's kind"),
        }
        self.check(ErrorKind::OutOfResources, "copy a shared object")
    }

    /// Signals the first semaphore, or waits for the second.
    pub fn hand_over(&self, import: Import, is_given: bool) {
        let Some([filled, written]) = import.semaphores else { return };
        let (name, buffers, textures) = match import.store {
            Store::Buffer { name, .. } => (name, 1, 0),
            Store::Pixels { surface, .. } => (surface.address().0, 0, 1),
        };
        // SAFETY: the context is current and has the extension, and no count is above 1.
        unsafe {
            if is_given {
                self.glSignalSemaphoreEXT(filled, buffers, &name, textures, &name, &gl::LAYOUT_GENERAL);
            } else {
                self.glWaitSemaphoreEXT(written, buffers, &name, textures, &name, &gl::LAYOUT_GENERAL);
            }
        }
    }

    /// Copies an object to its import, and hands that to Vulkan.
    pub fn send(&self, outside: Store, import: Import) -> Result<()> {
        self.copy(outside, import.store, import.is_drawn).inspect(|()| self.hand_over(import, true))
    }

    /// The reverse.
    pub fn receive(&self, outside: Store, import: Import) -> Result<()> {
        self.hand_over(import, false);
        self.copy(import.store, outside, import.is_drawn)
    }
}

//! Copies between an OpenGL object and packed bytes. Nothing stays bound, so the application can still delete it.

use std::ptr::NonNull;

use super::connection::Gl;
use super::format::PixelFormat;
use super::functions::{Pointer, gl};
use crate::{ErrorKind, Result};

#[derive(Clone, Copy)]
pub enum Surface {
    /// `target` is `binding`, or a face of it.
    Texture {
        binding: u32,
        target: u32,
        level: i32,
        name: u32,
    },
    Renderbuffer(u32),
}

/// Where an object keeps its bytes.
#[derive(Clone, Copy)]
pub enum Store {
    Buffer {
        name: u32,
        bytes: usize,
    },
    /// `fetcher` is a program of ours, for pixels that only a shader can read.
    Pixels {
        surface: Surface,
        format: PixelFormat,
        size: [i32; 3],
        fetcher: Option<u32>,
    },
}

impl Store {
    pub fn bytes(self) -> usize {
        match self {
            Self::Buffer { bytes, .. } => bytes,
            Self::Pixels { format, size, .. } => format.bytes(size),
        }
    }
}

impl Gl {
    pub fn with_texture<T>(&self, binding: u32, name: u32, work: impl FnOnce() -> T) -> T {
        // SAFETY: the context is current.
        let bind = |name| unsafe { self.glBindTexture(binding, name) };
        bind(name);
        let result = work();
        bind(0);
        result
    }

    pub fn with_attached<T>(&self, framebuffer: u32, surface: Surface, layer: i32, work: impl FnOnce() -> T) -> T {
        const AT: u32 = gl::COLOR_ATTACHMENT0;
        // SAFETY: the context is current.
        unsafe {
            match surface {
                Surface::Texture { target: gl::TEXTURE_2D_ARRAY | gl::TEXTURE_3D, level, name, .. } => {
                    self.glFramebufferTextureLayer(framebuffer, AT, name, level, layer);
                }
                Surface::Texture { target, level, name, .. } => {
                    self.glFramebufferTexture2D(framebuffer, AT, target, name, level)
                }
                Surface::Renderbuffer(name) => self.glFramebufferRenderbuffer(framebuffer, AT, gl::RENDERBUFFER, name),
            }
            let result = work();
            self.glFramebufferRenderbuffer(framebuffer, AT, gl::RENDERBUFFER, 0);
            result
        }
    }

    /// Draws each layer of one surface on the same layer of another.
    pub fn blit(&self, from: Surface, to: Surface, [width, height, layers]: [i32; 3]) {
        // SAFETY: the context is current.
        let blit = || unsafe {
            self.glBlitFramebuffer(0, 0, width, height, 0, 0, width, height, gl::COLOR_BUFFER_BIT, gl::NEAREST)
        };
        for layer in 0..layers {
            let draw = || self.with_attached(gl::DRAW_FRAMEBUFFER, to, layer, blit);
            self.with_attached(gl::READ_FRAMEBUFFER, from, layer, draw);
        }
    }

    /// Copies all of an object out of OpenGL, or into it.
    ///
    /// # Safety
    /// `start` has `store.bytes()` bytes that nothing else uses meanwhile, and the object has the size it had.
    pub unsafe fn transfer(&self, store: Store, start: Pointer, is_read: bool) -> Result<()> {
        // SAFETY: the context is current, and the caller's promise covers `start`.
        unsafe {
            match store {
                Store::Buffer { name, bytes } => self.copy_buffer(name, bytes, start, is_read),
                Store::Pixels { fetcher: Some(program), .. } if is_read => self.fetch(program, store, start),
                Store::Pixels { surface, format, size, .. } if is_read => {
                    self.read_pixels(surface, format, size, start)
                }
                Store::Pixels { surface, format, size, .. } => self.write_pixels(surface, format, size, start),
            }
        }
        self.check(ErrorKind::OutOfResources, "copy a shared object")
    }

    /// A buffer with immutable storage may allow only copies from buffer to buffer, so the host's bytes pass through
    /// a buffer of our own.
    ///
    /// # Safety
    /// As for [`Self::transfer`].
    pub unsafe fn copy_buffer(&self, name: u32, bytes: usize, start: Pointer, is_read: bool) {
        let (from, to) = (gl::COPY_READ_BUFFER, gl::COPY_WRITE_BUFFER);
        let ((object, other), mut temporary) = (if is_read { (from, to) } else { (to, from) }, 0);
        // SAFETY: the caller's promise. A mapping that is not null has `bytes` bytes.
        unsafe {
            self.glBindBuffer(object, name);
            let (contents, usage) = if is_read { (0, gl::STREAM_READ) } else { (start, gl::STREAM_DRAW) };
            self.glGenBuffers(1, &mut temporary);
            self.glBindBuffer(other, temporary);
            self.glBufferData(other, bytes, contents, usage);
            self.glCopyBufferSubData(from, to, 0, 0, bytes);
            if is_read && let Some(mapped) = NonNull::new(self.glMapBufferRange(other, 0, bytes, gl::MAP_READ_BIT)) {
                mapped.as_ptr().copy_to_nonoverlapping(std::ptr::with_exposed_provenance_mut(start), bytes);
            }
            self.glBindBuffer(from, 0);
            self.glBindBuffer(to, 0);
            self.glDeleteBuffers(1, &temporary);
        }
    }

    /// # Safety
    /// `to` has room for pixels of this format and size.
    unsafe fn read_pixels(
        &self,
        surface: Surface,
        format: PixelFormat,
        [width, height, layers]: [i32; 3],
        to: Pointer,
    ) {
        let (channels, numbers) = format.transfer;
        let layer_bytes = format.bytes([width, height, 1]);
        // SAFETY: the caller's promise.
        unsafe {
            match surface {
                Surface::Texture { binding, target, level, name } if !self.is_embedded => {
                    self.with_texture(binding, name, || self.glGetTexImage(target, level, channels, numbers, to));
                }
                _ => (0..layers).for_each(|layer| {
                    let read =
                        || self.glReadPixels(0, 0, width, height, channels, numbers, to + layer as usize * layer_bytes);
                    self.with_attached(gl::READ_FRAMEBUFFER, surface, layer, read);
                }),
            }
        }
    }

    /// OpenGL ES reads only what it can draw to, and only in some formats, so one pixel is tried first.
    pub fn pixels(&self, surface: Surface, format: PixelFormat, size: [i32; 3]) -> Result<Store> {
        if !self.is_embedded {
            return Ok(Store::Pixels { surface, format, size, fetcher: None });
        }
        let (format, mut pixel) = (format.for_embedded(), [0_u32; 4]);
        // SAFETY: no pixel has more than 16 bytes, and OpenGL ES reads just the size that it is given.
        unsafe { self.read_pixels(surface, format, [1; 3], pixel.as_mut_ptr().expose_provenance()) };
        let fetcher = self.take_error().map(|_| self.fetching_program(surface, format, size)).transpose()?;
        Ok(Store::Pixels { surface, format, size, fetcher })
    }

    /// # Safety
    /// `from` has pixels of this format and size.
    unsafe fn write_pixels(
        &self,
        surface: Surface,
        format: PixelFormat,
        [width, height, depth]: [i32; 3],
        from: Pointer,
    ) {
        let (channels, numbers) = format.transfer;
        // SAFETY: the caller's promise.
        unsafe {
            if let Surface::Texture { binding, target, level, name } = surface {
                return self.with_texture(binding, name, || match target {
                    gl::TEXTURE_1D => self.glTexSubImage1D(target, level, 0, width, channels, numbers, from),
                    gl::TEXTURE_2D_ARRAY | gl::TEXTURE_3D => {
                        self.glTexSubImage3D(target, level, 0, 0, 0, width, height, depth, channels, numbers, from);
                    }
                    _ => self.glTexSubImage2D(target, level, 0, 0, width, height, channels, numbers, from),
                });
            }
            // A renderbuffer can only be drawn to.
            let (target, mut name) = (gl::TEXTURE_2D, 0);
            self.glGenTextures(1, &mut name);
            let upload = || self.glTexImage2D(target, 0, format.internal, width, height, 0, channels, numbers, from);
            self.with_texture(target, name, upload);
            self.blit(Surface::Texture { binding: target, target, level: 0, name }, surface, [width, height, 1]);
            self.glDeleteTextures(1, &name);
        }
    }
}

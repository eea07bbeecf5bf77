//! Copies between an OpenGL object and packed bytes. Nothing stays bound, so the application can still delete it.

use std::ptr::NonNull;

use clvk_compiler_bridge::channel_type::{SNORM_INT8, SNORM_INT16};

use super::connection::{Gl, answer};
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
    Buffer { name: u32, bytes: usize },
    Pixels { surface: Surface, format: PixelFormat, size: [i32; 3], reader: Reader },
}

/// How pixels are got out of a surface.
#[derive(Clone, Copy)]
pub enum Reader {
    /// From a framebuffer.
    Direct,
    /// With `glGetTexImage`, which OpenGL ES lacks.
    Whole,
    /// A program of ours fetches them.
    Shader(u32),
    /// They are drawn on a texture of ours first.
    Canvas(u32),
}

/// Where packed bytes are.
#[derive(Clone, Copy)]
pub enum Packed {
    Host(Pointer),
    /// An OpenGL buffer, which is also bound for packing or unpacking.
    Device(u32),
}

impl Surface {
    fn plain(name: u32) -> Self {
        Self::Texture { binding: gl::TEXTURE_2D, target: gl::TEXTURE_2D, level: 0, name }
    }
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
        }
        let result = work();
        self.detach(framebuffer);
        result
    }

    /// While the framebuffer that is drawn to is incomplete, NVIDIA's driver takes seconds to read a large texture.
    pub fn detach(&self, framebuffer: u32) {
        let name = if framebuffer == gl::DRAW_FRAMEBUFFER { self.placeholder } else { 0 };
        // SAFETY: the context is current.
        unsafe { self.glFramebufferTexture2D(framebuffer, gl::COLOR_ATTACHMENT0, gl::TEXTURE_2D, name, 0) };
    }

    pub fn new_placeholder(&self) -> Result<u32> {
        let format = PixelFormat::new(gl::RGBA as i32, [8; 4], gl::UNSIGNED_NORMALIZED as i32)?;
        // SAFETY: the context is current, and no pixels are given.
        Ok(unsafe { self.new_texture(format, [1; 3], 0) })
    }

    fn blit(&self, from: Surface, to: Surface, [width, height, _]: [i32; 3]) {
        // SAFETY: the context is current.
        let blit = || unsafe {
            self.glBlitFramebuffer(0, 0, width, height, 0, 0, width, height, gl::COLOR_BUFFER_BIT, gl::NEAREST)
        };
        self.with_attached(gl::READ_FRAMEBUFFER, from, 0, || self.with_attached(gl::DRAW_FRAMEBUFFER, to, 0, blit));
    }

    /// Copies all of an object to the host, or from it.
    ///
    /// # Safety
    /// `start` has `store.bytes()` bytes that nothing else uses meanwhile, and the object has the size it had.
    pub unsafe fn transfer(&self, store: Store, start: Pointer, is_read: bool) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match store {
                Store::Buffer { name, bytes } => self.copy_buffer(name, bytes, start, is_read),
                Store::Pixels { .. } => self.move_pixels(store, Packed::Host(start), is_read),
            }
        }
        self.check(ErrorKind::OutOfResources, "copy a shared object")
    }

    /// # Safety
    /// Memory of the host is as for [`Self::transfer`].
    pub unsafe fn move_pixels(&self, store: Store, packed: Packed, is_read: bool) {
        let Store::Pixels { surface, format, size, reader } = store else { return };
        let start = if let Packed::Host(start) = packed { start } else { 0 };
        // SAFETY: the caller's promise.
        unsafe {
            match reader {
                _ if !is_read => self.write_pixels(surface, format, size, start),
                Reader::Direct => self.read_pixels(surface, format, size, start),
                Reader::Whole => self.read_whole(surface, format, start),
                Reader::Shader(program) => self.fetch(program, store, packed),
                Reader::Canvas(name) => {
                    self.blit(surface, Surface::plain(name), size);
                    self.read_pixels(Surface::plain(name), format, size, start);
                }
            }
        }
    }

    pub fn copy_between(&self, from: u32, to: u32, bytes: usize) {
        // SAFETY: the context is current, and checks the sizes.
        unsafe {
            self.glBindBuffer(gl::COPY_READ_BUFFER, from);
            self.glBindBuffer(gl::COPY_WRITE_BUFFER, to);
            self.glCopyBufferSubData(gl::COPY_READ_BUFFER, gl::COPY_WRITE_BUFFER, 0, 0, bytes);
            self.glBindBuffer(gl::COPY_READ_BUFFER, 0);
            self.glBindBuffer(gl::COPY_WRITE_BUFFER, 0);
        }
    }

    /// A buffer with immutable storage may allow only copies from buffer to buffer, so the host's bytes pass through
    /// a buffer of our own.
    ///
    /// # Safety
    /// As for [`Self::transfer`].
    pub unsafe fn copy_buffer(&self, name: u32, bytes: usize, start: Pointer, is_read: bool) {
        let (contents, usage) = if is_read { (0, gl::STREAM_READ) } else { (start, gl::STREAM_DRAW) };
        // SAFETY: the caller's promise. A mapping that is not null has `bytes` bytes.
        unsafe {
            let temporary = answer(|name| self.glGenBuffers(1, name));
            self.glBindBuffer(gl::ARRAY_BUFFER, temporary);
            self.glBufferData(gl::ARRAY_BUFFER, bytes, contents, usage);
            if is_read {
                self.copy_between(name, temporary, bytes);
                if let Some(mapped) = NonNull::new(self.glMapBufferRange(gl::ARRAY_BUFFER, 0, bytes, gl::MAP_READ_BIT))
                {
                    mapped.as_ptr().copy_to_nonoverlapping(std::ptr::with_exposed_provenance_mut(start), bytes);
                }
            } else {
                self.copy_between(temporary, name, bytes);
            }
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
        for layer in 0..layers {
            let to = to + layer as usize * layer_bytes;
            // SAFETY: the caller's promise.
            let read = || unsafe { self.glReadPixels(0, 0, width, height, channels, numbers, to) };
            self.with_attached(gl::READ_FRAMEBUFFER, surface, layer, read);
        }
    }

    /// # Safety
    /// `to` has room for all the surface's pixels.
    unsafe fn read_whole(&self, surface: Surface, format: PixelFormat, to: Pointer) {
        if let (Surface::Texture { binding, target, level, name }, (channels, numbers)) = (surface, format.transfer) {
            // SAFETY: the caller's promise.
            self.with_texture(binding, name, || unsafe { self.glGetTexImage(target, level, channels, numbers, to) });
        }
    }

    /// A framebuffer shows what another context has drawn, and needs no copy on the host, so one pixel is tried that way
    /// first. It takes only what can be drawn to, and in OpenGL ES only some formats.
    pub fn pixels(&self, surface: Surface, format: PixelFormat, size: [i32; 3]) -> Result<Store> {
        let (format, mut pixel) = (if self.is_embedded { format.for_embedded() } else { format }, [0_u32; 4]);
        // SAFETY: no pixel has more than 16 bytes.
        unsafe { self.read_pixels(surface, format, [1; 3], pixel.as_mut_ptr().expose_provenance()) };
        // Mesa's OpenGL ES and NVIDIA's OpenGL clamp what is negative as they read a framebuffer.
        let is_clamped = matches!(format.opencl.channel_type, SNORM_INT8 | SNORM_INT16);
        let reader = match (self.take_error(), surface) {
            (_, Surface::Texture { target: gl::TEXTURE_1D | gl::TEXTURE_1D_ARRAY, .. }) => Reader::Whole,
            (None, _) if !is_clamped => Reader::Direct,
            (_, Surface::Texture { .. }) if !self.is_embedded => Reader::Whole,
            _ => Reader::Shader(self.fetching_program(surface, format, size)?),
        };
        Ok(Store::Pixels { surface, format, size, reader })
    }

    /// Draws an EGL image on a texture that can be read. Asked for the pixels of one, NVIDIA's driver repeats the
    /// first, though it draws them right.
    pub fn with_canvas(&self, store: Store) -> Result<Store> {
        let Store::Pixels { surface, format, size, reader: Reader::Direct } = store else { return Ok(store) };
        // SAFETY: the context is current, and no pixels are given.
        let name = unsafe { self.new_texture(format, size, 0) };
        self.blit(surface, Surface::plain(name), size);
        // SAFETY: the context is current, and the texture is ours.
        let drawn = self
            .check(ErrorKind::OutOfResources, "draw the image")
            .inspect_err(|_| unsafe { self.glDeleteTextures(1, &name) });
        drawn.map(|()| Store::Pixels { surface, format, size, reader: Reader::Canvas(name) })
    }

    /// # Safety
    /// `from` is null, or has pixels of this format and size.
    unsafe fn new_texture(&self, format: PixelFormat, [width, height, _]: [i32; 3], from: Pointer) -> u32 {
        let (target, (channels, numbers)) = (gl::TEXTURE_2D, format.transfer);
        // SAFETY: the caller's promise, and the name has its place.
        unsafe {
            let name = answer(|name| self.glGenTextures(1, name));
            let fill = || self.glTexImage2D(target, 0, format.internal, width, height, 0, channels, numbers, from);
            self.with_texture(target, name, fill);
            name
        }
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
            let name = self.new_texture(format, [width, height, 1], from);
            self.blit(Surface::plain(name), surface, [width, height, 1]);
            self.glDeleteTextures(1, &name);
        }
    }
}

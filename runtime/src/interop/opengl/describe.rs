//! Finds the size and format of an application's OpenGL object.

use clvk_compiler_bridge::ImageShape;

use super::Source;
use super::connection::{Gl, answer};
use super::format::PixelFormat;
use super::functions::gl;
use super::store::{Store, Surface};
use crate::ErrorKind::{self, InvalidGlObject};
use crate::Result;

/// An object's bytes, and the image that they make if it is not a buffer.
#[derive(Clone, Copy)]
pub struct Described {
    pub store: Store,
    pub image: Option<(ImageShape, PixelFormat, [usize; 3])>,
}

/// What a texture of this target or cube face is bound as, and its shape.
pub fn kind_of_texture(target: u32) -> Result<(u32, ImageShape)> {
    Ok(match target {
        gl::TEXTURE_1D => (target, ImageShape::D1),
        gl::TEXTURE_1D_ARRAY => (target, ImageShape::D1Array),
        gl::TEXTURE_BUFFER => (target, ImageShape::D1Buffer),
        gl::TEXTURE_2D | gl::TEXTURE_RECTANGLE => (target, ImageShape::D2),
        gl::TEXTURE_CUBE_MAP_POSITIVE_X..=gl::TEXTURE_CUBE_MAP_NEGATIVE_Z => (gl::TEXTURE_CUBE_MAP, ImageShape::D2),
        gl::TEXTURE_2D_ARRAY => (target, ImageShape::D2Array),
        gl::TEXTURE_3D => (target, ImageShape::D3),
        _ => return Err(ErrorKind::InvalidValue.because(format!("texture_target {target:#x} is not valid"))),
    })
}

impl Gl {
    /// # Safety
    /// An EGL image is what the application passed as one.
    pub unsafe fn describe(&self, source: Source) -> Result<Described> {
        match source {
            Source::Buffer(name) => Ok(Described { store: self.buffer(name)?, image: None }),
            Source::Texture { target, level, name } => self.texture(target, level, name),
            Source::Renderbuffer(name) => self.renderbuffer(name),
            // SAFETY: the caller's promise.
            Source::EglImage(image) => unsafe { self.egl_image(image) },
        }
    }

    fn buffer(&self, name: u32) -> Result<Store> {
        // SAFETY: the context is current, and the answer has its place.
        let bytes = unsafe {
            self.glBindBuffer(gl::COPY_READ_BUFFER, if self.glIsBuffer(name) != 0 { name } else { 0 });
            let bytes = answer(|bytes| self.glGetBufferParameteri64v(gl::COPY_READ_BUFFER, gl::BUFFER_SIZE, bytes));
            self.glBindBuffer(gl::COPY_READ_BUFFER, 0);
            bytes
        };
        let store = usize::try_from(bytes).ok().filter(|&bytes| bytes > 0).map(|bytes| Store::Buffer { name, bytes });
        store.ok_or_else(|| InvalidGlObject.because(format!("{name} is not an OpenGL buffer with a data store")))
    }

    fn texture(&self, target: u32, level: i32, name: u32) -> Result<Described> {
        let (binding, shape) = kind_of_texture(target)?;
        // SAFETY: the context is current.
        if unsafe { self.glIsTexture(name) } == 0 {
            return Err(InvalidGlObject.because(format!("{name} is not an OpenGL texture")));
        }
        self.with_texture(binding, name, || {
            self.check(InvalidGlObject, "bind the texture to texture_target")?;
            // SAFETY: the context is current, and the answer has its place.
            let at = |level, name| answer(|value| unsafe { self.glGetTexLevelParameteriv(target, level, name, value) });
            let size_at =
                |level| [gl::TEXTURE_WIDTH, gl::TEXTURE_HEIGHT, gl::TEXTURE_DEPTH].map(|name| at(level, name));
            let (size, largest) = (size_at(level), size_at(0).into_iter().max().and_then(i32::checked_ilog2));
            if self.take_error().is_some() || (size[0] == 0 && largest.is_some_and(|last| level > last as i32)) {
                return Err(ErrorKind::InvalidMipLevel.because(format!("the texture cannot have a level {level}")));
            }
            if size[0] == 0 {
                return Err(InvalidGlObject.because(format!("level {level} of the texture is not defined")));
            }
            let is_compressed = at(level, gl::TEXTURE_COMPRESSED) != 0;
            let bits =
                [0, 1, 2, 3].map(|channel| if is_compressed { 0 } else { at(level, gl::TEXTURE_RED_SIZE + channel) });
            let format =
                PixelFormat::new(at(level, gl::TEXTURE_INTERNAL_FORMAT), bits, at(level, gl::TEXTURE_RED_TYPE))?;
            let size = size.map(|size| size.max(1));
            let store = match shape {
                ImageShape::D1Buffer if at(0, gl::TEXTURE_BUFFER_OFFSET) != 0 => {
                    return Err(InvalidGlObject.because("the texture starts inside its buffer"));
                }
                ImageShape::D1Buffer => self.buffer(at(0, gl::TEXTURE_BUFFER_DATA_STORE_BINDING) as u32)?,
                _ => self.pixels(Surface::Texture { binding, target, level, name }, format, size)?,
            };
            Ok(Described { store, image: Some((shape, format, size.map(|size| size as usize))) })
        })
    }

    fn renderbuffer(&self, name: u32) -> Result<Described> {
        // SAFETY: the context is current, and each answer has its place.
        let [width, height, internal, samples] = unsafe {
            self.glBindRenderbuffer(gl::RENDERBUFFER, if self.glIsRenderbuffer(name) != 0 { name } else { 0 });
            let names = [
                gl::RENDERBUFFER_WIDTH,
                gl::RENDERBUFFER_HEIGHT,
                gl::RENDERBUFFER_INTERNAL_FORMAT,
                gl::RENDERBUFFER_SAMPLES,
            ];
            let found =
                names.map(|name| answer(|value| self.glGetRenderbufferParameteriv(gl::RENDERBUFFER, name, value)));
            self.glBindRenderbuffer(gl::RENDERBUFFER, 0);
            found
        };
        if width == 0 || height == 0 {
            return Err(InvalidGlObject.because(format!("{name} is not an OpenGL renderbuffer with storage")));
        }
        if samples > 0 {
            return Err(ErrorKind::InvalidOperation.because("the renderbuffer is multisampled"));
        }
        let surface = Surface::Renderbuffer(name);
        let format = self.with_attached(gl::READ_FRAMEBUFFER, surface, 0, || {
            let of = |name| {
                // SAFETY: the context is current, and the answer has its place.
                answer(|value| unsafe {
                    self.glGetFramebufferAttachmentParameteriv(gl::READ_FRAMEBUFFER, gl::COLOR_ATTACHMENT0, name, value)
                })
            };
            let bits = [0, 1, 2, 3].map(|channel| of(gl::FRAMEBUFFER_ATTACHMENT_RED_SIZE + channel));
            PixelFormat::new(internal, bits, of(gl::FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE))
        })?;
        let image = Some((ImageShape::D2, format, [width as usize, height as usize, 1]));
        Ok(Described { store: self.pixels(surface, format, [width, height, 1])?, image })
    }

    /// The result's texture is ours to delete.
    ///
    /// # Safety
    /// `image` is what the application passed as an EGL image.
    unsafe fn egl_image(&self, image: usize) -> Result<Described> {
        // SAFETY: the context is current, and the name has its place.
        let name = answer(|name| unsafe { self.glGenTextures(1, name) });
        // SAFETY: the caller's promise.
        self.with_texture(gl::TEXTURE_2D, name, || unsafe { self.glEGLImageTargetTexture2DOES(gl::TEXTURE_2D, image) });
        let described = match self.take_error() {
            Some(gl::INVALID_VALUE) => {
                Err(ErrorKind::InvalidEglObject.because("image is not an EGL image of this display"))
            }
            Some(_) => {
                Err(ErrorKind::ImageFormatNotSupported.because("OpenGL cannot use the EGL image as a 2D texture"))
            }
            None => self
                .texture(gl::TEXTURE_2D, 0, name)
                .map_err(|why| ErrorKind::ImageFormatNotSupported.because(why.message))
                .and_then(|it| Ok(Described { store: self.with_canvas(it.store)?, ..it })),
        };
        // SAFETY: the context is current, and the texture is ours.
        described.inspect_err(|_| unsafe { self.glDeleteTextures(1, &name) })
    }
}

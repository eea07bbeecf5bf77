//! The OpenCL format of an OpenGL image, which follows from the sizes and the type of its channels.

use clvk_compiler_bridge::{channel_order as order, channel_type as channel};

use super::functions::gl;
use crate::{ErrorKind, ImageFormat, Result};

#[derive(Clone, Copy)]
pub struct PixelFormat {
    pub opencl: ImageFormat,
    pub internal: i32,
    /// The `format` and `type` with which OpenGL transfers the bytes that OpenCL stores.
    pub transfer: (u32, u32),
}

impl PixelFormat {
    /// `bits` has the sizes of red, green, blue and alpha, and `numbers` their component type.
    pub fn new(internal: i32, bits: [i32; 4], numbers: i32) -> Result<Self> {
        let refused = || {
            let message = format!("OpenCL has no format for OpenGL's internal format {internal:#x}");
            ErrorKind::InvalidImageFormatDescriptor.because(message)
        };
        let is_srgb = matches!(internal as u32, gl::SRGB_ALPHA | gl::SRGB8_ALPHA8);
        let (order, plain, integer) = match bits {
            [_, 0, 0, 0] => (order::R, gl::RED, gl::RED_INTEGER),
            [red, green, 0, 0] if red == green => (order::RG, gl::RG, gl::RG_INTEGER),
            [red, ..] if bits == [red; 4] => {
                (if is_srgb { order::SRGBA } else { order::RGBA }, gl::RGBA, gl::RGBA_INTEGER)
            }
            _ => return Err(refused()),
        };
        let (channel_type, transfer) = match (numbers as u32, bits[0]) {
            (gl::UNSIGNED_NORMALIZED, 8) => (channel::UNORM_INT8, (plain, gl::UNSIGNED_BYTE)),
            (gl::UNSIGNED_NORMALIZED, 16) => (channel::UNORM_INT16, (plain, gl::UNSIGNED_SHORT)),
            (gl::SIGNED_NORMALIZED, 8) => (channel::SNORM_INT8, (plain, gl::BYTE)),
            (gl::SIGNED_NORMALIZED, 16) => (channel::SNORM_INT16, (plain, gl::SHORT)),
            (gl::FLOAT, 16) => (channel::HALF_FLOAT, (plain, gl::HALF_FLOAT)),
            (gl::FLOAT, 32) => (channel::FLOAT, (plain, gl::FLOAT)),
            (gl::INT, 8) => (channel::SIGNED_INT8, (integer, gl::BYTE)),
            (gl::INT, 16) => (channel::SIGNED_INT16, (integer, gl::SHORT)),
            (gl::INT, 32) => (channel::SIGNED_INT32, (integer, gl::INT)),
            (gl::UNSIGNED_INT, 8) => (channel::UNSIGNED_INT8, (integer, gl::UNSIGNED_BYTE)),
            (gl::UNSIGNED_INT, 16) => (channel::UNSIGNED_INT16, (integer, gl::UNSIGNED_SHORT)),
            (gl::UNSIGNED_INT, 32) => (channel::UNSIGNED_INT32, (integer, gl::UNSIGNED_INT)),
            _ => return Err(refused()),
        };
        Ok(Self { opencl: ImageFormat { order, channel_type }, internal, transfer })
    }

    /// OpenGL ES has a type of its own for halves in a format that names no size.
    pub fn for_embedded(self) -> Self {
        match self.transfer {
            (channels, gl::HALF_FLOAT) if channels == self.internal as u32 => {
                Self { transfer: (channels, gl::HALF_FLOAT_OES), ..self }
            }
            _ => self,
        }
    }

    /// The bytes that packed pixels of this format take.
    pub fn bytes(self, size: [i32; 3]) -> usize {
        size.iter().fold(self.opencl.texel_bytes().unwrap_or(0), |bytes, &size| bytes.saturating_mul(size as usize))
    }
}

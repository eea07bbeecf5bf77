//! Android's `AHardwareBuffer`, as a buffer or as an image in the driver's own layout.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::{Arc, LazyLock};

use clvk_compiler_bridge::{ImageAccess, ImageShape, channel_order as order, channel_type as channel};

use crate::boxes::packed_pitches;
use crate::vulkan::{Block, Format, Texture};
use crate::{Buffer, Context, ErrorKind, Image, ImageDescription, ImageFormat, Result};

const BLOB: u32 = 0x21;
const SAMPLED_IMAGE: u64 = 1 << 8;
const FRAMEBUFFER: u64 = 1 << 9;
const PROTECTED_CONTENT: u64 = 1 << 14;
const DATA_BUFFER: u64 = 1 << 24;
const CUBE_MAP: u64 = 1 << 25;
const MIPMAP_COMPLETE: u64 = 1 << 26;

/// `AHardwareBuffer_Desc`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Description {
    width: u32,
    height: u32,
    layers: u32,
    format: u32,
    usage: u64,
    /// In texels.
    stride: u32,
    reserved0: u32,
    reserved1: u64,
}

type Describe = unsafe extern "C" fn(*const c_void, *mut Description);

/// Android has had it since API 26, and the library must load on 24.
static DESCRIBE: LazyLock<Result<Describe, String>> = LazyLock::new(|| {
    // SAFETY: Android's own library may be opened at any time, and is never closed. That is the function's type.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new("libnativewindow.so").map_err(|it| it.to_string())?));
        library.get(b"AHardwareBuffer_describe\0").map(|function| *function).map_err(|it| it.to_string())
    }
});

/// A hardware buffer that the application lends for one call. What is imported from it holds a reference of its own.
pub struct HardwareBuffer {
    raw: NonNull<c_void>,
    description: Description,
}

fn refuse<T>(why: impl std::fmt::Display) -> Result<T> {
    Err(ErrorKind::InvalidOperation.because(format!("cannot import the hardware buffer: {why}")))
}

impl HardwareBuffer {
    /// # Safety
    /// `raw` is an `AHardwareBuffer` that outlives the result.
    pub unsafe fn new(raw: NonNull<c_void>) -> Result<Self> {
        let (describe, mut description) = (DESCRIBE.as_ref().or_else(refuse)?, Description::default());
        // SAFETY: the caller's promise.
        unsafe { describe(raw.as_ptr(), &mut description) };
        if description.usage & (PROTECTED_CONTENT | CUBE_MAP | MIPMAP_COMPLETE) != 0 {
            return refuse("it is protected, a cube map or a chain of mipmaps");
        }
        Ok(Self { raw, description })
    }

    pub(super) fn is_blob(&self) -> bool {
        self.description.format == BLOB
    }

    /// The memory of a `BLOB`, which kernels use in place.
    pub fn as_buffer(&self, context: &Arc<Context>) -> Result<Arc<Buffer>> {
        if !self.is_blob() || self.description.usage & DATA_BUFFER == 0 {
            return refuse("a buffer needs the format BLOB and the usage GPU_DATA_BUFFER");
        }
        let size = self.description.width as usize;
        // SAFETY: the promise to `new`, and the check above.
        Buffer::imported(context, size, |gpu| unsafe { Block::import_hardware_buffer(gpu, self.raw, size as u64) })
    }

    fn format(&self) -> Result<ImageFormat> {
        let (order, channel_type) = match self.description.format {
            0x01 => (order::RGBA, channel::UNORM_INT8),
            0x04 => (order::RGB, channel::UNORM_SHORT_565),
            0x16 => (order::RGBA, channel::HALF_FLOAT),
            0x38 => (order::R, channel::UNORM_INT8),
            other => {
                let formats = "R8G8B8A8_UNORM, R16G16B16A16_FLOAT, R8_UNORM or R5G6B5_UNORM";
                return refuse(format_args!("an image needs the format {formats}, not {other:#x}"));
            }
        };
        Ok(ImageFormat { order, channel_type })
    }

    /// The bytes between rows and between layers, as `AHardwareBuffer_lock` shows them.
    pub(super) fn host_pitches(&self) -> Result<[usize; 2]> {
        let Description { width, height, stride, .. } = self.description;
        Ok(packed_pitches([stride.max(width) as usize * self.texel_bytes()?, height as usize, 1]))
    }

    fn texel_bytes(&self) -> Result<usize> {
        Ok(self.format()?.texel_bytes().expect("each of those formats is valid"))
    }

    /// An image whose memory is the hardware buffer's. Kernels use it in place where its usage lets them have
    /// `access`. Otherwise they use a copy on the device, and the imported image is the result's `original`.
    pub fn as_image(&self, context: &Arc<Context>, access: Option<ImageAccess>) -> Result<Arc<Image>> {
        let (Description { width, height, layers, usage, .. }, format) = (self.description, self.format()?);
        if usage & (SAMPLED_IMAGE | FRAMEBUFFER | DATA_BUFFER) == 0 {
            return refuse("an image needs one of the GPU usages");
        }
        let extent @ [width, height, layers] = [width, height, layers].map(|size| size as usize);
        let shape = if layers > 1 { ImageShape::D2Array } else { ImageShape::D2 };
        context.pool.capabilities().images.check(shape, extent)?;
        let is_writable = access.is_some_and(|access| access != ImageAccess::ReadOnly);
        let find = |stores| Format::find(&context.device().adapter, format, shape, stores);
        let Some(readable) = find(false) else { return refuse(format_args!("the device has no {format:x?}")) };
        let writable =
            find(true).filter(|it| is_writable && usage & DATA_BUFFER != 0 && it.stored_bytes == readable.stored_bytes);
        let is_direct = access.is_some() && usage & SAMPLED_IMAGE != 0 && writable.is_some() == is_writable;
        let stored = writable.filter(|_| is_direct).unwrap_or(readable.read_only());
        let gpu = context.pool.gpu()?;
        // SAFETY: the promise to `new`. The size is the buffer's, and its usage allows what is asked.
        let (texture, block) =
            unsafe { Texture::import_hardware_buffer(gpu, self.raw, shape, stored, extent, is_direct) }?;
        let pitches = packed_pitches([width * self.texel_bytes()?, height, layers]);
        let description = ImageDescription { shape, format, extent, pitches, is_writable: is_direct && is_writable };
        let image = Image::imported(context, description, stored, texture, block);
        if is_direct || access.is_none() { Ok(image) } else { image.reinterpreted(context, format, is_writable) }
    }
}

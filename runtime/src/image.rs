//! Images: textures, and views of buffers.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use clvk_compiler_bridge::{
    ImageAccess, ImageDimension, ImageShape, ImageVariant, TexelKind, channel_order, channel_type,
};

use crate::boxes::{offset_at, packed_pitches, reach};
use crate::callbacks::Destructors;
use crate::host_memory::HostRect;
use crate::memory::{Allocation, History, Pool, Tracked};
use crate::vulkan::{Block, Descriptor, Format, TexelBox, TexelBuffer, Texture, View};
use crate::{
    Buffer, Callback, Contents, Context, Device, DeviceKind, ErrorKind, HostMemory, ImageFormat, MapAccess, Mapping,
    Place, Result, exit,
};

/// An image's type, format and size.
#[derive(Clone, Copy, Debug)]
pub struct ImageDescription {
    pub shape: ImageShape,
    pub format: ImageFormat,
    /// The size as an OpenCL region: unused axes are 1, and layers follow the last used axis.
    pub extent: [usize; 3],
    /// Bytes between steps of `extent[1]` and of `extent[2]` in the host memory or buffer; never zero.
    /// So for a 1D array the first is OpenCL's slice pitch.
    pub pitches: [usize; 2],
    /// Kernels may write the image.
    pub is_writable: bool,
}

/// What a kernel reads and writes.
enum Texels {
    Texture { texture: Texture, memory: Allocation },
    Buffer { natural: TexelBuffer, half_bits: Option<(Format, TexelBuffer)> },
}

/// An OpenCL image: a texture, or a view of a buffer.
pub struct Image {
    texels: Texels,
    destructors: Destructors,
    /// Holds the true contents. A texture is then a shadow copy of it.
    pub(crate) buffer: Option<Arc<Buffer>>,
    /// Holds the true contents in the same way, for an image that only sees them in another colour space.
    pub(crate) original: Option<Arc<Image>>,
    /// The version of `buffer` or `original` that the shadow copy has.
    pub(crate) shadowed_version: AtomicU64,
    pool: Arc<Pool>,
    description: ImageDescription,
    format: Format,
    pub(crate) texel_bytes: usize,
    user_memory: Option<HostMemory>,
    history: History,
}

impl Image {
    pub fn new(context: &Arc<Context>, description: ImageDescription, contents: Contents) -> Result<Arc<Self>> {
        let user_memory = if let Contents::Use(memory) = &contents { Some(memory.clone()) } else { None };
        let image = Self::create(context, description, None, None, user_memory)?;
        if let Contents::CopyOf(memory) | Contents::Use(memory) = contents {
            let whole = Place::Image { image: image.clone(), origin: [0; 3] };
            let source = HostRect { memory: memory.view(), pitches: description.pitches };
            context.stream.lock().upload(source, &whole, image.in_bytes(description.extent))?;
        }
        Ok(image)
    }

    /// A 1D buffer image, or a texture that shadows a buffer.
    pub fn over_buffer(
        context: &Arc<Context>,
        buffer: &Arc<Buffer>,
        description: ImageDescription,
    ) -> Result<Arc<Self>> {
        Self::create(context, description, Some(buffer.clone()), None, None)
    }

    /// The same texels in a format that differs only in its colour space. A Vulkan view would need every image that
    /// might get one to be made mutable, which costs some GPUs their compression.
    pub fn reinterpreted(
        self: &Arc<Self>,
        context: &Context,
        format: ImageFormat,
        is_writable: bool,
    ) -> Result<Arc<Self>> {
        let description = ImageDescription { format, is_writable, ..self.description };
        let original = self.buffer.is_none().then(|| self.root().clone());
        Self::create(context, description, self.buffer.clone(), original, None)
    }

    fn create(
        context: &Context,
        description: ImageDescription,
        buffer: Option<Arc<Buffer>>,
        original: Option<Arc<Self>>,
        user_memory: Option<HostMemory>,
    ) -> Result<Arc<Self>> {
        // A CPU's driver compiles code for each kind of view.
        let _in_driver = exit::enter_driver()?;
        let ImageDescription { shape, extent, .. } = description;
        let find = |format| Format::find(&context.device().adapter, format, shape, description.is_writable);
        let (format, texel_bytes) =
            find(description.format).zip(description.format.texel_bytes()).ok_or_else(|| {
                ErrorKind::ImageFormatNotSupported.because(format!("the device has no {:x?}", description.format))
            })?;
        let bytes = extent.iter().fold(texel_bytes as u64, |bytes, &size| bytes.saturating_mul(size as u64));
        if bytes > context.pool.capabilities().max_allocation_bytes {
            return Err(ErrorKind::AllocationFailure.because(format!("{bytes} bytes is more than an image may take")));
        }
        let texels = match &buffer {
            Some(buffer) if shape == ImageShape::D1Buffer && !buffer.is_aligned() => {
                return Err(ErrorKind::InvalidValue.because("the buffer's host pointer is not aligned for an image"));
            }
            Some(buffer) if shape == ImageShape::D1Buffer => {
                let gpu = context.pool.gpu()?;
                let view = |format| TexelBuffer::new(gpu, buffer.block(), buffer.span.offset, bytes, format);
                let bits = description.format.half_bits(shape).and_then(find);
                let half_bits = bits.map(|bits| view(bits).map(|view| (bits, view))).transpose()?;
                Texels::Buffer { natural: view(format)?, half_bits }
            }
            _ => {
                let mut texture = Texture::new(context.pool.gpu()?, shape, format, extent)?;
                let (class, bytes, align) = texture.requirements();
                let memory = context.allocate(|| context.pool.allocate_aligned(class, bytes, align))?;
                texture.bind(&memory.block, memory.range.start)?;
                Texels::Texture { texture, memory }
            }
        };
        let image = Arc::new(Self { buffer, original, user_memory, ..Self::of(context, description, format, texels) });
        context.stream.lock().initialise(&image)?;
        Ok(image)
    }

    /// An image whose texture is bound to another API's memory, and so has its contents and layout already.
    pub(crate) fn imported(
        context: &Context,
        description: ImageDescription,
        format: Format,
        texture: Texture,
        block: Block,
    ) -> Arc<Self> {
        let size = block.size;
        let texels = Texels::Texture { texture, memory: context.pool.adopt(block, 0..size) };
        Arc::new(Self::of(context, description, format, texels))
    }

    fn of(context: &Context, description: ImageDescription, format: Format, texels: Texels) -> Self {
        Self {
            texels,
            destructors: Destructors::default(),
            buffer: None,
            original: None,
            shadowed_version: u64::MAX.into(),
            pool: context.pool.clone(),
            description,
            format,
            texel_bytes: description.format.texel_bytes().expect("the device has the format"),
            user_memory: None,
            history: History::default(),
        }
    }

    /// The image that has the true contents: this one, unless it is a copy for kernels or for a colour space.
    pub fn root(self: &Arc<Self>) -> &Arc<Self> {
        self.original.as_ref().unwrap_or(self)
    }

    pub fn description(&self) -> &ImageDescription {
        &self.description
    }

    pub fn on_destroy(&self, callback: Callback) {
        self.destructors.push(callback);
    }

    pub fn map(self: &Arc<Self>, origin: [usize; 3], region: [usize; 3], access: MapAccess) -> Result<Mapping> {
        if let Some(original) = &self.original {
            return original.map(origin, region, access);
        }
        let extent = self.in_bytes(region);
        let mut pitches = self.description.pitches;
        if let Some(buffer) = &self.buffer {
            return buffer.map_box(self.offset_of(origin), pitches, extent, access);
        }
        let copy = if let Some(user) = &self.user_memory {
            Place::Host { memory: user.part(self.offset_of(origin), reach(pitches, extent)).sparing_pages(), pitches }
        } else {
            pitches = packed_pitches(extent);
            Place::Buffer { buffer: self.pool.new_mirror(reach(pitches, extent))?, offset: 0, pitches }
        };
        if self.description.shape == ImageShape::D1Array {
            pitches[1] = pitches[0];
        }
        let source = Place::Image { image: self.clone(), origin };
        Ok(Mapping { pitches, ..Mapping::new(source, Some(copy), extent, access) })
    }

    pub(crate) fn texture(&self) -> Option<&Texture> {
        match &self.texels {
            Texels::Texture { texture, .. } => Some(texture),
            Texels::Buffer { .. } => None,
        }
    }

    pub(crate) fn is_shadowed(&self) -> bool {
        self.original.is_some() || (self.buffer.is_some() && self.texture().is_some())
    }

    /// The colour, in the Vulkan format's order, that a driver is sure to store as exactly this texel.
    pub(crate) fn clear_colour(&self, texel: &[u8]) -> Option<[u32; 4]> {
        self.description.format.decode(texel).filter(|_| self.format.kind == self.description.format.kind())
    }

    /// How many times larger the texture's texels are than the image's.
    pub(crate) fn widening(&self) -> usize {
        self.format.stored_bytes / self.texel_bytes
    }

    /// Of a texel, in the host memory or buffer.
    pub(crate) fn offset_of(&self, origin: [usize; 3]) -> usize {
        offset_at(self.description.pitches, self.in_bytes(origin))
    }

    pub(crate) fn in_bytes(&self, [width, height, depth]: [usize; 3]) -> [usize; 3] {
        [width * self.texel_bytes, height, depth]
    }

    pub(crate) fn texel_box(&self, origin: [usize; 3], [bytes, height, depth]: [usize; 3]) -> TexelBox {
        TexelBox { origin, size: [bytes / self.texel_bytes, height, depth] }
    }

    /// `has_integer_texels` says that the kernel reads or writes the image as integers.
    pub(crate) fn descriptor(&self, view: View, has_integer_texels: bool) -> Descriptor {
        match &self.texels {
            Texels::Texture { texture, .. } => texture.descriptor(view),
            Texels::Buffer { half_bits: Some((_, bits)), .. } if has_integer_texels => bits.descriptor(view),
            Texels::Buffer { natural, .. } => natural.descriptor(view),
        }
    }

    pub(crate) fn dimension(&self, dimension: ImageDimension) -> u32 {
        let [x, y, z] = self.description.extent.map(|size| size as u32);
        match (dimension, self.description.shape) {
            (ImageDimension::Width, _) => x,
            (ImageDimension::ArraySize, ImageShape::D1Array) | (ImageDimension::Height, _) => y,
            (ImageDimension::Depth | ImageDimension::ArraySize, _) => z,
        }
    }

    /// For a kernel that moves texels as unsigned integers, if one can.
    pub(crate) fn bits_variant(&self) -> Option<ImageVariant> {
        Some(ImageVariant {
            channel_order: channel_order::RGBA,
            channel_type: channel_type::UNSIGNED_INT32,
            texel: TexelKind::Unsigned,
            filters: false,
            storage_format: self.texture()?.bits_format?.spirv,
            storage_swizzle: [0, 1, 2, 3],
            drops_writes: false,
        })
    }

    pub(crate) fn variant(
        &self,
        device: &Device,
        access: ImageAccess,
        has_integer_texels: bool,
    ) -> Result<ImageVariant> {
        let format = self.description.format;
        let held = match self.texels {
            Texels::Buffer { half_bits: Some((bits, _)), .. } if has_integer_texels => bits,
            _ => self.format,
        };
        let mut variant = ImageVariant {
            channel_order: format.order,
            channel_type: format.channel_type,
            texel: held.kind,
            // OpenCL wants more of a CPU's filter than the 8-bit weights of lavapipe's.
            filters: self.format.can_filter && device.capabilities().identity.kind != DeviceKind::Cpu,
            storage_format: 0,
            storage_swizzle: [0, 1, 2, 3],
            drops_writes: false,
        };
        if access != ImageAccess::ReadOnly {
            if !self.format.allows(access) {
                let message = format!("a kernel cannot have {access:?} access to {format:x?}");
                return Err(ErrorKind::ImageFormatNotSupported.because(message));
            }
            variant.storage_format = held.spirv;
        }
        variant.storage_swizzle[..format.components().len()].copy_from_slice(format.components());
        Ok(variant)
    }
}

impl Tracked for Image {
    fn history(&self) -> &History {
        &self.history
    }

    fn is_private(&self) -> bool {
        self.destructors.is_empty()
            && !matches!(&self.texels, Texels::Texture { memory, .. } if !memory.is_pooled())
            && self.buffer.as_ref().is_none_or(|buffer| buffer.is_private())
            && self.original.as_ref().is_none_or(|original| original.is_private())
    }
}

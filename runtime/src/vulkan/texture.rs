//! Images, texel buffers and samplers.

use std::collections::hash_map::Entry;

use ash::vk::{self, DescriptorType as Type};
use clvk_compiler_bridge::{ImageShape, SamplerState};

use super::descriptors::Referent;
use super::formats::{image_type, image_usage};
use super::{Block, Check, Descriptor, Format, Gpu, MemoryClass, Span};
use crate::Result;

/// Texels as OpenCL names them: layers follow the last axis that the shape has.
#[derive(Clone, Copy)]
pub struct TexelBox {
    pub origin: [usize; 3],
    pub size: [usize; 3],
}

pub struct Texture {
    gpu: &'static Gpu,
    pub(super) raw: vk::Image,
    shape: ImageShape,
    format: Format,
    for_kernels: bool,
    sampled: vk::ImageView,
    storage: vk::ImageView,
    pub bits_format: Option<Format>,
    bits: vk::ImageView,
}

/// How a kernel reaches an image.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    Sampled,
    Storage,
    /// As storage in the texture's `bits_format`.
    Bits,
}

/// The three spatial axes, and the layers.
fn split_layers(shape: ImageShape, [x, y, z]: [usize; 3], unused: usize) -> ([u32; 3], u32) {
    let (axes, layers) = match shape {
        ImageShape::D1Array => ([x, unused, unused], y),
        ImageShape::D2Array => ([x, y, unused], z),
        _ => ([x, y, z], unused),
    };
    (axes.map(|it| it as u32), layers as u32)
}

impl Texture {
    pub(super) const WHOLE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
        aspect_mask: vk::ImageAspectFlags::COLOR,
        base_mip_level: 0,
        level_count: 1,
        base_array_layer: 0,
        layer_count: vk::REMAINING_ARRAY_LAYERS,
    };

    /// Makes a texture, which needs `bind` before any use.
    pub fn new(gpu: &'static Gpu, shape: ImageShape, format: Format, size: [usize; 3]) -> Result<Self> {
        let bits_format = format.as_bits(gpu.adapter, shape);
        let with = |flags| {
            Self::create(gpu, shape, format, size, bits_format, true, vk::ImageCreateInfo::default().flags(flags))
        };
        let whole = with(vk::ImageCreateFlags::empty())?;
        match gpu.piece_bytes(whole.requirements().1) {
            Some(_) => with(vk::ImageCreateFlags::SPARSE_BINDING),
            None => Ok(whole),
        }
    }

    /// Fills in the rest of `info`. A texture that is not `for_kernels` can only be copied, and has no views.
    pub(super) fn create(
        gpu: &'static Gpu,
        shape: ImageShape,
        format: Format,
        size: [usize; 3],
        bits_format: Option<Format>,
        for_kernels: bool,
        info: vk::ImageCreateInfo,
    ) -> Result<Self> {
        let ([width, height, depth], layers) = split_layers(shape, size, 1);
        let copies = vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
        let info = info
            .flags(bits_format.map_or(info.flags, |_| info.flags | vk::ImageCreateFlags::MUTABLE_FORMAT))
            .image_type(image_type(shape))
            .format(format.raw)
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(1)
            .array_layers(layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(if for_kernels { image_usage(format.can_store) } else { copies });
        // SAFETY: the format has these uses, and the size is within the device's limits.
        let raw = unsafe { gpu.raw.create_image(&info, None) }.check("vkCreateImage")?;
        let [sampled, storage, bits] = [vk::ImageView::null(); 3];
        Ok(Self { gpu, raw, shape, format, for_kernels, sampled, storage, bits_format, bits })
    }

    /// The class, size and alignment of its memory.
    pub fn requirements(&self) -> (MemoryClass, u64, u64) {
        // SAFETY: the image is live.
        let needs = unsafe { self.gpu.raw.get_image_memory_requirements(self.raw) };
        (MemoryClass::Image { types: needs.memory_type_bits }, needs.size, needs.alignment)
    }

    pub fn bind(&mut self, block: &Block, offset: u64) -> Result<()> {
        match block.pieces[..] {
            [(memory, _)] => {
                // SAFETY: the place meets the requirements, and the caller keeps it as long as the texture.
                unsafe { self.gpu.raw.bind_image_memory(self.raw, memory, offset) }.check("vkBindImageMemory")
            }
            _ => block.bind_pieces_to_image(self.gpu, self.raw),
        }?;
        if self.for_kernels {
            self.sampled = self.view(self.format, self.format.swizzle)?;
        }
        if self.format.can_store {
            self.storage = self.view(self.format, vk::ComponentMapping::default())?;
        }
        if let Some(format) = self.bits_format {
            self.bits = self.view(format, vk::ComponentMapping::default())?;
        }
        Ok(())
    }

    fn view(&self, format: Format, swizzle: vk::ComponentMapping) -> Result<vk::ImageView> {
        let info = vk::ImageViewCreateInfo::default()
            .image(self.raw)
            .view_type(match self.shape {
                ImageShape::D1 | ImageShape::D1Buffer => vk::ImageViewType::TYPE_1D,
                ImageShape::D1Array => vk::ImageViewType::TYPE_1D_ARRAY,
                ImageShape::D2 => vk::ImageViewType::TYPE_2D,
                ImageShape::D2Array => vk::ImageViewType::TYPE_2D_ARRAY,
                ImageShape::D3 => vk::ImageViewType::TYPE_3D,
            })
            .format(format.raw)
            .components(swizzle)
            .subresource_range(Self::WHOLE);
        // SAFETY: the image is bound, and the view has its shape and a format that it was made for.
        unsafe { self.gpu.raw.create_image_view(&info, None) }.check("vkCreateImageView")
    }

    pub fn descriptor(&self, view: View) -> Descriptor {
        let (kind, view) = match view {
            View::Sampled => (Type::SAMPLED_IMAGE, self.sampled),
            View::Storage => (Type::STORAGE_IMAGE, self.storage),
            View::Bits => (Type::STORAGE_IMAGE, self.bits),
        };
        let info = vk::DescriptorImageInfo::default().image_view(view).image_layout(vk::ImageLayout::GENERAL);
        Descriptor(kind, Referent::Image(info))
    }

    pub(super) fn locate(&self, texels: TexelBox) -> (vk::ImageSubresourceLayers, vk::Offset3D, vk::Extent3D) {
        let (origin, first_layer) = split_layers(self.shape, texels.origin, 0);
        let ([width, height, depth], layers) = split_layers(self.shape, texels.size, 1);
        let [x, y, z] = origin.map(|it| it as i32);
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .base_array_layer(first_layer)
            .layer_count(layers);
        (layers, vk::Offset3D { x, y, z }, vk::Extent3D { width, height, depth })
    }

    /// The regions of a copy to or from a buffer, in which rows and slices follow one another from `start`.
    pub(super) fn buffer_copies(&self, start: Span, row_texels: u32, texels: TexelBox) -> Vec<vk::BufferImageCopy> {
        if !self.gpu.capabilities().target.faults.misplaces_layers {
            return vec![self.buffer_copy(start, row_texels, texels)];
        }
        let axis = if self.shape == ImageShape::D1Array { 1 } else { 2 };
        let mut layer = texels;
        layer.size[axis] = 1;
        let layer_bytes = layer.size[0].max(row_texels as usize) * layer.size[1] * self.format.stored_bytes;
        let copy = |index| {
            layer.origin[axis] = texels.origin[axis] + index;
            self.buffer_copy(start.advanced((index * layer_bytes) as u64), row_texels, layer)
        };
        (0..texels.size[axis]).map(copy).collect()
    }

    fn buffer_copy(&self, start: Span, row_texels: u32, texels: TexelBox) -> vk::BufferImageCopy {
        let (image_subresource, image_offset, image_extent) = self.locate(texels);
        vk::BufferImageCopy {
            buffer_offset: start.offset,
            buffer_row_length: row_texels,
            buffer_image_height: 0,
            image_subresource,
            image_offset,
            image_extent,
        }
    }
}

impl Drop for Texture {
    fn drop(&mut self) {
        // SAFETY: no running list uses them; null handles are ignored.
        self.gpu.destroy(|device| unsafe {
            device.destroy_image_view(self.sampled, None);
            device.destroy_image_view(self.storage, None);
            device.destroy_image_view(self.bits, None);
            device.destroy_image(self.raw, None);
        });
    }
}

pub struct TexelBuffer {
    gpu: &'static Gpu,
    raw: vk::BufferView,
}

impl TexelBuffer {
    pub fn new(gpu: &'static Gpu, block: &Block, offset: u64, bytes: u64, format: Format) -> Result<Self> {
        // A view's format must have every texel use of its buffer.
        let buffer = if format.can_store { block.span(offset).buffer } else { block.read_only_texels()? };
        let info = vk::BufferViewCreateInfo::default().buffer(buffer).offset(offset).range(bytes).format(format.raw);
        // SAFETY: the range is aligned and in the buffer, which the caller keeps as long as the view.
        Ok(Self { gpu, raw: unsafe { gpu.raw.create_buffer_view(&info, None) }.check("vkCreateBufferView")? })
    }

    pub fn descriptor(&self, view: View) -> Descriptor {
        Descriptor(
            if view == View::Sampled { Type::UNIFORM_TEXEL_BUFFER } else { Type::STORAGE_TEXEL_BUFFER },
            Referent::Texels(self.raw),
        )
    }
}

impl Drop for TexelBuffer {
    fn drop(&mut self) {
        // SAFETY: no running list uses it.
        self.gpu.destroy(|device| unsafe { device.destroy_buffer_view(self.raw, None) });
    }
}

impl Gpu {
    /// Samplers are kept as long as the device: there are only a few dozen states.
    pub fn sampler(&self, state: SamplerState) -> Result<Descriptor> {
        let sampler = match self.samplers.lock().entry(state) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => *entry.insert(self.create_sampler(state)?),
        };
        Ok(Descriptor(Type::SAMPLER, Referent::Image(vk::DescriptorImageInfo::default().sampler(sampler))))
    }

    fn create_sampler(&self, SamplerState(state): SamplerState) -> Result<vk::Sampler> {
        use vk::SamplerAddressMode as Mode;
        let _in_driver = crate::exit::enter_driver()?;
        let is_normalised = state & SamplerState::NORMALIZED != 0;
        let mode = match state & SamplerState::ADDRESS_MASK {
            SamplerState::ADDRESS_CLAMP => Mode::CLAMP_TO_BORDER,
            SamplerState::ADDRESS_REPEAT if is_normalised => Mode::REPEAT,
            SamplerState::ADDRESS_MIRRORED_REPEAT if is_normalised => Mode::MIRRORED_REPEAT,
            _ => Mode::CLAMP_TO_EDGE,
        };
        let filter = if state & SamplerState::FILTER_LINEAR != 0 { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter)
            .min_filter(filter)
            .address_mode_u(mode)
            .address_mode_v(mode)
            .address_mode_w(mode)
            .border_color(vk::BorderColor::FLOAT_TRANSPARENT_BLACK)
            .unnormalized_coordinates(!is_normalised);
        // SAFETY: the description keeps to the rules for unnormalised coordinates.
        unsafe { self.raw.create_sampler(&info, None) }.check("vkCreateSampler")
    }
}

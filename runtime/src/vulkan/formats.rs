//! The Vulkan format that holds each OpenCL image format.
//!
//! Where the driver lacks the natural one, a substitute has integers in place of normalised channels, which the shader
//! converts, or has four channels in place of fewer.

use ash::vk::{self, ComponentSwizzle as From, Format as F, FormatFeatureFlags as Can};
use clvk_compiler_bridge::{ImageAccess, ImageShape, TexelKind, channel_order as order, channel_type as channel};

use super::Adapter;
use super::features::PORTABILITY;
use crate::ImageFormat;

#[derive(Clone, Copy)]
pub struct Format {
    pub(super) raw: F,
    /// Of a texture's sampled view. No other view can swizzle, so the shader does.
    pub(super) swizzle: vk::ComponentMapping,
    can_sample: bool,
    pub can_filter: bool,
    pub(super) can_store: bool,
    is_invertible: bool,
    /// What the Vulkan format's channels hold.
    pub kind: TexelKind,
    /// The size of a Vulkan texel, which starts with the bytes of OpenCL's.
    pub stored_bytes: usize,
    /// SPIR-V's name for it, or 0 (`Unknown`) if it has none.
    pub spirv: u32,
}

/// For one, two and four channels: the Vulkan format and SPIR-V's `ImageFormat`.
fn family(channel_type: u32) -> Option<[(F, u32); 3]> {
    Some(match channel_type {
        channel::UNORM_INT8 => [(F::R8_UNORM, 15), (F::R8G8_UNORM, 13), (F::R8G8B8A8_UNORM, 4)],
        channel::SNORM_INT8 => [(F::R8_SNORM, 20), (F::R8G8_SNORM, 18), (F::R8G8B8A8_SNORM, 5)],
        channel::UNORM_INT16 => [(F::R16_UNORM, 14), (F::R16G16_UNORM, 12), (F::R16G16B16A16_UNORM, 10)],
        channel::SNORM_INT16 => [(F::R16_SNORM, 19), (F::R16G16_SNORM, 17), (F::R16G16B16A16_SNORM, 16)],
        channel::SIGNED_INT8 => [(F::R8_SINT, 29), (F::R8G8_SINT, 27), (F::R8G8B8A8_SINT, 23)],
        channel::SIGNED_INT16 => [(F::R16_SINT, 28), (F::R16G16_SINT, 26), (F::R16G16B16A16_SINT, 22)],
        channel::SIGNED_INT32 => [(F::R32_SINT, 24), (F::R32G32_SINT, 25), (F::R32G32B32A32_SINT, 21)],
        channel::UNSIGNED_INT8 => [(F::R8_UINT, 39), (F::R8G8_UINT, 37), (F::R8G8B8A8_UINT, 32)],
        channel::UNSIGNED_INT16 => [(F::R16_UINT, 38), (F::R16G16_UINT, 36), (F::R16G16B16A16_UINT, 31)],
        channel::UNSIGNED_INT32 => [(F::R32_UINT, 33), (F::R32G32_UINT, 35), (F::R32G32B32A32_UINT, 30)],
        channel::HALF_FLOAT => [(F::R16_SFLOAT, 9), (F::R16G16_SFLOAT, 7), (F::R16G16B16A16_SFLOAT, 2)],
        channel::FLOAT => [(F::R32_SFLOAT, 3), (F::R32G32_SFLOAT, 6), (F::R32G32B32A32_SFLOAT, 1)],
        _ => return None,
    })
}

fn holder(format: ImageFormat) -> Option<(F, u32)> {
    Some(match (format.order, format.channel_type) {
        (order::RGB, channel::UNORM_SHORT_565) => (F::R5G6B5_UNORM_PACK16, 0),
        (order::SRGBA | order::SBGRA, channel::UNORM_INT8) => (F::R8G8B8A8_SRGB, 0),
        (order::R | order::A | order::INTENSITY | order::LUMINANCE, kind) => family(kind)?[0],
        (order::RG | order::RA, kind) => family(kind)?[1],
        (order::RGBA | order::BGRA | order::ARGB | order::ABGR, kind) => family(kind)?[2],
        _ => return None,
    })
}

/// Where each component of OpenCL's colour comes from, unless it is where Vulkan has it.
fn swizzle(channel_order: u32) -> Option<[From; 4]> {
    Some(match channel_order {
        order::A => [From::ZERO, From::ZERO, From::ZERO, From::R],
        order::RA => [From::R, From::ZERO, From::ZERO, From::G],
        order::INTENSITY => [From::R; 4],
        order::LUMINANCE => [From::R, From::R, From::R, From::ONE],
        order::BGRA | order::SBGRA => [From::B, From::G, From::R, From::A],
        order::ARGB => [From::G, From::B, From::A, From::R],
        order::ABGR => [From::A, From::B, From::G, From::R],
        _ => return None,
    })
}

pub(super) fn image_type(shape: ImageShape) -> vk::ImageType {
    match shape {
        ImageShape::D1 | ImageShape::D1Array | ImageShape::D1Buffer => vk::ImageType::TYPE_1D,
        ImageShape::D2 | ImageShape::D2Array => vk::ImageType::TYPE_2D,
        ImageShape::D3 => vk::ImageType::TYPE_3D,
    }
}

pub(super) fn image_usage(stores: bool) -> vk::ImageUsageFlags {
    use vk::ImageUsageFlags as Use;
    Use::TRANSFER_SRC | Use::TRANSFER_DST | Use::SAMPLED | if stores { Use::STORAGE } else { Use::empty() }
}

/// Only the formats that Vulkan requires are sure to have their features in every type of image.
fn makes_images(adapter: &Adapter, format: F, shape: ImageShape, stores: bool) -> bool {
    let (kind, tiling, usage) = (image_type(shape), vk::ImageTiling::OPTIMAL, image_usage(stores));
    let (instance, flags) = (&adapter.instance.raw, vk::ImageCreateFlags::empty());
    // SAFETY: the device belongs to the instance.
    unsafe { instance.get_physical_device_image_format_properties(adapter.raw, format, kind, tiling, usage, flags) }
        .is_ok()
}

impl Format {
    pub fn find(adapter: &Adapter, format: ImageFormat, shape: ImageShape, is_writable: bool) -> Option<Self> {
        format.texel_bytes()?;
        if let Some(bits) = format.half_bits(shape) {
            Self::find(adapter, bits, shape, is_writable)?;
        }
        let as_integers = match format.channel_type {
            channel::UNORM_INT16 => Some(channel::UNSIGNED_INT16),
            channel::SNORM_INT16 => Some(channel::SIGNED_INT16),
            _ => None,
        };
        let can_widen = shape != ImageShape::D1Buffer && format.components().len() < 3;
        let orders = std::iter::once(format.order).chain(can_widen.then_some(order::RGBA));
        let types = std::iter::once(format.channel_type).chain(as_integers);
        orders
            .flat_map(|order| types.clone().map(move |channel_type| ImageFormat { order, channel_type }))
            .filter_map(|stored| Self::stored_as(adapter, format, stored, shape))
            .find(|found| found.can_sample && (found.can_store || !is_writable))
            .map(|found| if is_writable { found } else { found.for_reading(adapter, shape) })
    }

    /// Phones' GPUs compress only the textures that no shader can store to.
    fn for_reading(self, adapter: &Adapter, shape: ImageShape) -> Self {
        let is_texture = shape != ImageShape::D1Buffer;
        Self { can_store: self.can_store && (!is_texture || self.as_bits(adapter, shape).is_some()), ..self }
    }

    /// The unsigned format through which our own kernels move this one's texels, where they do. A discrete GPU's copy
    /// engine is several times slower than they are; elsewhere a second format could cost an image its compression.
    pub fn as_bits(&self, adapter: &Adapter, shape: ImageShape) -> Option<Self> {
        let (order, channel_type) = match self.stored_bytes {
            1 => (order::R, channel::UNSIGNED_INT8),
            2 => (order::R, channel::UNSIGNED_INT16),
            4 => (order::R, channel::UNSIGNED_INT32),
            8 => (order::RG, channel::UNSIGNED_INT32),
            _ => (order::RGBA, channel::UNSIGNED_INT32),
        };
        let bits = ImageFormat { order, channel_type };
        let pays = adapter.capabilities.target.tuning.copies_texels && shape == ImageShape::D2;
        (pays && self.can_store).then(|| Self::stored_as(adapter, bits, bits, shape))?.filter(|it| it.can_store)
    }

    fn stored_as(adapter: &Adapter, format: ImageFormat, stored: ImageFormat, shape: ImageShape) -> Option<Self> {
        holder(format)?;
        let (raw, spirv) = holder(stored)?;
        let is_widened = stored.order != format.order;
        let swizzle = match format.order {
            order::R if is_widened => Some([From::R, From::ZERO, From::ZERO, From::ONE]),
            order::RG if is_widened => Some([From::R, From::G, From::ZERO, From::ONE]),
            other => swizzle(other),
        };
        // SAFETY: the device belongs to the instance.
        let offered = unsafe { adapter.instance.raw.get_physical_device_format_properties(adapter.raw, raw) };
        let (features, to_sample, to_store) = match shape {
            ImageShape::D1Buffer => (offered.buffer_features, Can::UNIFORM_TEXEL_BUFFER, Can::STORAGE_TEXEL_BUFFER),
            _ => (offered.optimal_tiling_features, Can::SAMPLED_IMAGE, Can::STORAGE_IMAGE),
        };
        let can_make = |stores| shape == ImageShape::D1Buffer || makes_images(adapter, raw, shape, stores);
        // A driver that is layered on another API may lack swizzles.
        let can_swizzle =
            !adapter.offer.has(PORTABILITY) || adapter.features.portability.image_view_format_swizzle != vk::FALSE;
        let has_view = swizzle.is_none() || can_swizzle || shape == ImageShape::D1Buffer;
        let can_store = spirv != 0 && features.contains(to_store) && can_make(true);
        // Texels that cannot be stored are read through a second buffer, which a dedicated allocation may not have.
        let is_reachable =
            can_store || shape != ImageShape::D1Buffer || !adapter.capabilities.target.tuning.dedicates_allocations;
        let [r, g, b, a] = swizzle.unwrap_or([From::IDENTITY; 4]);
        Some(Self {
            raw,
            swizzle: vk::ComponentMapping { r, g, b, a },
            can_sample: has_view && is_reachable && features.contains(to_sample) && can_make(false),
            kind: stored.kind(),
            stored_bytes: stored.texel_bytes()?,
            can_filter: !is_widened && features.contains(Can::SAMPLED_IMAGE_FILTER_LINEAR),
            can_store,
            is_invertible: !matches!(format.order, order::INTENSITY | order::LUMINANCE),
            spirv,
        })
    }

    /// The same format for an image that no shader stores to.
    pub fn read_only(self) -> Self {
        Self { can_store: false, ..self }
    }

    pub fn allows(&self, access: ImageAccess) -> bool {
        match access {
            ImageAccess::ReadOnly => true,
            ImageAccess::WriteOnly => self.can_store,
            ImageAccess::ReadWrite => self.can_store && self.is_invertible,
        }
    }
}

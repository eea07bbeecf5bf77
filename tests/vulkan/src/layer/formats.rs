//! Image formats: a phone stores only to those that Vulkan requires, and only when the shader names the format.
//! It has no 3D images of 16-bit normalised channels, which a format's features do not show.

use ash::vk::{self, Format, FormatFeatureFlags, FormatFeatureFlags2};

use super::below;
use crate::{find_in_chain, profile};

const STORABLE: [Format; 16] = [
    Format::R8G8B8A8_UNORM,
    Format::R8G8B8A8_SNORM,
    Format::R8G8B8A8_UINT,
    Format::R8G8B8A8_SINT,
    Format::R16G16B16A16_UINT,
    Format::R16G16B16A16_SINT,
    Format::R16G16B16A16_SFLOAT,
    Format::R32_UINT,
    Format::R32_SINT,
    Format::R32_SFLOAT,
    Format::R32G32_UINT,
    Format::R32G32_SINT,
    Format::R32G32_SFLOAT,
    Format::R32G32B32A32_UINT,
    Format::R32G32B32A32_SINT,
    Format::R32G32B32A32_SFLOAT,
];

fn hidden(format: Format) -> FormatFeatureFlags2 {
    let formatless =
        FormatFeatureFlags2::STORAGE_READ_WITHOUT_FORMAT | FormatFeatureFlags2::STORAGE_WRITE_WITHOUT_FORMAT;
    match profile::current().phone {
        None => FormatFeatureFlags2::empty(),
        Some(_) if STORABLE.contains(&format) => formatless,
        Some(_) => formatless | FormatFeatureFlags2::STORAGE_IMAGE | FormatFeatureFlags2::STORAGE_TEXEL_BUFFER,
    }
}

fn lower(format: Format, properties: &mut vk::FormatProperties) {
    // The first 31 bits mean the same in both types.
    let kept = !FormatFeatureFlags::from_raw(hidden(format).as_raw() as u32);
    properties.linear_tiling_features &= kept;
    properties.optimal_tiling_features &= kept;
    properties.buffer_features &= kept;
}

pub unsafe extern "system" fn get(device: vk::PhysicalDevice, format: Format, properties: *mut vk::FormatProperties) {
    // SAFETY: the caller passes a structure to be filled.
    unsafe {
        *properties = below().instance.get_physical_device_format_properties(device, format);
        lower(format, &mut *properties);
    }
}

pub unsafe extern "system" fn get2(device: vk::PhysicalDevice, format: Format, properties: *mut vk::FormatProperties2) {
    // SAFETY: the caller passes a chain to be filled.
    let wide = unsafe {
        below().instance.get_physical_device_format_properties2(device, format, &mut *properties);
        lower(format, &mut (*properties).format_properties);
        find_in_chain::<vk::FormatProperties3>((*properties).p_next)
    };
    if let Some(wide) = wide {
        wide.linear_tiling_features &= !hidden(format);
        wide.optimal_tiling_features &= !hidden(format);
        wide.buffer_features &= !hidden(format);
    }
}

fn is_refused(format: Format, kind: vk::ImageType) -> bool {
    let name = format!("{format:?}");
    profile::current().phone.is_some()
        && kind == vk::ImageType::TYPE_3D
        && name.starts_with("R16")
        && name.ends_with("NORM")
}

pub unsafe extern "system" fn get_image(
    device: vk::PhysicalDevice,
    format: Format,
    kind: vk::ImageType,
    tiling: vk::ImageTiling,
    usage: vk::ImageUsageFlags,
    flags: vk::ImageCreateFlags,
    properties: *mut vk::ImageFormatProperties,
) -> vk::Result {
    if is_refused(format, kind) {
        return vk::Result::ERROR_FORMAT_NOT_SUPPORTED;
    }
    let get = below().instance.fp_v1_0().get_physical_device_image_format_properties;
    // SAFETY: the caller's arguments, passed on.
    unsafe { get(device, format, kind, tiling, usage, flags, properties) }
}

pub unsafe extern "system" fn get_image2(
    device: vk::PhysicalDevice,
    info: *const vk::PhysicalDeviceImageFormatInfo2,
    properties: *mut vk::ImageFormatProperties2,
) -> vk::Result {
    // SAFETY: the caller passes a description, and its arguments are passed on.
    unsafe {
        if is_refused((*info).format, (*info).ty) {
            return vk::Result::ERROR_FORMAT_NOT_SUPPORTED;
        }
        (below().instance.fp_v1_1().get_physical_device_image_format_properties2)(device, info, properties)
    }
}

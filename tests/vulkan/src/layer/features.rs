//! Features: hidden from queries, and refused at device creation.

use std::fmt::Debug;

use ash::vk::{self, TaggedStructure};

use super::below;
use crate::{chain, misuse, profile};

/// The names of a feature structure's booleans, in order. ash's `Debug` output is the only list of them.
fn names<T: Debug + Default>() -> Vec<String> {
    let text = format!("{:#?}", T::default());
    text.lines().filter_map(|line| line.trim().strip_suffix(": 0,")).map(str::to_owned).collect()
}

fn names_by_type(s_type: vk::StructureType) -> Vec<String> {
    macro_rules! one_of {
        ($($structure:ident),*) => {
            $(if s_type == vk::$structure::STRUCTURE_TYPE {
                return names::<vk::$structure>();
            })*
        };
    }
    one_of!(
        PhysicalDeviceFeatures2,
        PhysicalDeviceVulkan11Features,
        PhysicalDeviceVulkan12Features,
        PhysicalDeviceVulkan13Features,
        PhysicalDevice8BitStorageFeatures,
        PhysicalDevice16BitStorageFeatures,
        PhysicalDeviceBufferDeviceAddressFeatures,
        PhysicalDeviceHostQueryResetFeatures,
        PhysicalDeviceMaintenance4Features,
        PhysicalDeviceScalarBlockLayoutFeatures,
        PhysicalDeviceShaderAtomicFloatFeaturesEXT,
        PhysicalDeviceShaderAtomicInt64Features,
        PhysicalDeviceShaderClockFeaturesKHR,
        PhysicalDeviceShaderFloat16Int8Features,
        PhysicalDeviceShaderIntegerDotProductFeatures,
        PhysicalDeviceShaderSubgroupExtendedTypesFeatures,
        PhysicalDeviceSubgroupSizeControlFeatures,
        PhysicalDeviceSynchronization2Features,
        PhysicalDeviceTimelineSemaphoreFeatures,
        PhysicalDeviceVariablePointersFeatures,
        PhysicalDeviceVulkanMemoryModelFeatures
    );
    Vec::new()
}

/// The name and place of each hidden feature, among booleans that start at `first`.
fn hidden(names: Vec<String>, first: *mut vk::Bool32) -> impl Iterator<Item = (String, *mut vk::Bool32)> {
    let all = names.into_iter().enumerate().map(move |(index, name)| (name, first.wrapping_add(index)));
    all.filter(|(name, _)| !(profile::current().has_feature)(name))
}

/// As [`hidden`], for a valid chain.
unsafe fn hidden_in_chain(first: *const std::ffi::c_void) -> impl Iterator<Item = (String, *mut vk::Bool32)> {
    // SAFETY: the caller's promise. A feature structure's booleans follow its header.
    unsafe { chain(first).flat_map(|node| hidden(names_by_type((*node).s_type), node.add(1).cast())) }
}

pub unsafe extern "system" fn get(device: vk::PhysicalDevice, features: *mut vk::PhysicalDeviceFeatures) {
    // SAFETY: the caller passes a structure to be filled, and the places are its fields.
    unsafe {
        *features = below().instance.get_physical_device_features(device);
        hidden(names::<vk::PhysicalDeviceFeatures>(), features.cast()).for_each(|(_, place)| *place = vk::FALSE);
    }
}

pub unsafe extern "system" fn get2(device: vk::PhysicalDevice, features: *mut vk::PhysicalDeviceFeatures2) {
    // SAFETY: the caller passes a chain to be filled, and the places are its fields.
    unsafe {
        below().instance.get_physical_device_features2(device, &mut *features);
        hidden_in_chain(features.cast()).for_each(|(_, place)| *place = vk::FALSE);
    }
}

pub unsafe fn check_enabled(info: &vk::DeviceCreateInfo) {
    let core = if info.p_enabled_features.is_null() { Vec::new() } else { names::<vk::PhysicalDeviceFeatures>() };
    // SAFETY: the caller passes a valid description, and the places are its fields.
    let enabled = unsafe {
        let core = hidden(core, info.p_enabled_features.cast_mut().cast());
        core.chain(hidden_in_chain(info.p_next)).find(|&(_, place)| *place != vk::FALSE)
    };
    if let Some((name, _)) = enabled {
        misuse(format_args!("vkCreateDevice enables {name}, which is not offered"));
    }
}

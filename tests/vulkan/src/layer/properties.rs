//! The device's version and limits.

use ash::vk;

use super::below;
use crate::find_in_chain;
use crate::profile::{self, Phone};

fn lower_limits(limits: &mut vk::PhysicalDeviceLimits, phone: Phone) {
    let lowered = [
        (&mut limits.max_per_stage_descriptor_storage_buffers, phone.storage_buffers),
        (&mut limits.max_descriptor_set_storage_buffers, 6 * phone.storage_buffers),
        (&mut limits.max_descriptor_set_storage_buffers_dynamic, 4),
        (&mut limits.max_compute_work_group_invocations, phone.invocations),
        (&mut limits.max_compute_shared_memory_size, phone.local_memory),
        (&mut limits.max_push_constants_size, 128),
        (&mut limits.max_storage_buffer_range, 128 << 20),
        (&mut limits.max_memory_allocation_count, 4096),
        (&mut limits.max_bound_descriptor_sets, 4),
    ];
    for (limit, most) in lowered {
        *limit = most.min(*limit);
    }
    limits.max_compute_work_group_count = [65_535; 3];
    limits.max_compute_work_group_size = [phone.invocations, phone.invocations, 64];
    limits.min_storage_buffer_offset_alignment = 256;
    limits.min_uniform_buffer_offset_alignment = 256;
    limits.min_texel_buffer_offset_alignment = 256;
}

fn lower(properties: &mut vk::PhysicalDeviceProperties) {
    let profile = profile::current();
    properties.api_version = properties.api_version.min(profile.device_version);
    if let Some(phone) = profile.phone {
        lower_limits(&mut properties.limits, phone);
        if std::env::var_os("TEST_VULKAN_GPU").is_some_and(|value| value == "1") {
            properties.device_type = vk::PhysicalDeviceType::INTEGRATED_GPU;
        }
    }
    if profile.discrete_memory {
        properties.device_type = vk::PhysicalDeviceType::DISCRETE_GPU;
    }
}

pub unsafe extern "system" fn get(device: vk::PhysicalDevice, properties: *mut vk::PhysicalDeviceProperties) {
    // SAFETY: the caller passes a structure to be filled.
    unsafe {
        *properties = below().instance.get_physical_device_properties(device);
        lower(&mut *properties);
    }
}

pub unsafe extern "system" fn get2(device: vk::PhysicalDevice, properties: *mut vk::PhysicalDeviceProperties2) {
    // SAFETY: the caller passes a chain to be filled.
    let subgroups = unsafe {
        below().instance.get_physical_device_properties2(device, &mut *properties);
        lower(&mut (*properties).properties);
        find_in_chain::<vk::PhysicalDeviceSubgroupProperties>((*properties).p_next)
    };
    // SAFETY: as above.
    let sizes = unsafe { find_in_chain::<vk::PhysicalDeviceMaintenance3Properties>((*properties).p_next) };
    if let Some(sizes) = sizes.filter(|_| profile::current().discrete_memory) {
        // Real ones too have more memory than one allocation may take.
        sizes.max_memory_allocation_size = 1 << 30;
    }
    // Vulkan 1.1 promises no more.
    if let (Some(subgroups), vk::API_VERSION_1_1) = (subgroups, profile::current().device_version) {
        subgroups.supported_operations = vk::SubgroupFeatureFlags::BASIC;
    }
}

//! The device's version, limits and timer.

use ash::vk;

use super::{below, recorded};
use crate::profile::{self, Phone};
use crate::{find_in_chain, report};

fn lower_limits(limits: &mut vk::PhysicalDeviceLimits, phone: Phone) {
    let lowered = [
        (&mut limits.max_per_stage_descriptor_storage_buffers, phone.storage_buffers),
        (&mut limits.max_descriptor_set_storage_buffers, 6 * phone.storage_buffers),
        (&mut limits.max_descriptor_set_storage_buffers_dynamic, 4),
        (&mut limits.max_compute_work_group_invocations, phone.invocations),
        (&mut limits.max_compute_shared_memory_size, phone.local_memory),
        (&mut limits.max_push_constants_size, 128),
        (&mut limits.max_storage_buffer_range, 128 << 20),
        (&mut limits.max_uniform_buffer_range, 16 << 10),
        (&mut limits.max_memory_allocation_count, 4096),
        (&mut limits.max_per_stage_resources, 144),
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
    limits.non_coherent_atom_size = 256;
}

fn lower(properties: &mut vk::PhysicalDeviceProperties) {
    let profile = profile::current();
    properties.api_version = properties.api_version.min(profile.device_version);
    properties.limits.timestamp_compute_and_graphics &= vk::Bool32::from(profile.has_timer);
    if let Some(phone) = profile.phone {
        lower_limits(&mut properties.limits, phone);
        if std::env::var_os("TEST_VULKAN_GPU").is_some_and(|value| value == "1") {
            properties.device_type = vk::PhysicalDeviceType::INTEGRATED_GPU;
        }
    }
    if let Some(report) = report::current() {
        recorded::wear(report, properties);
    }
    if profile.is_discrete() {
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
        if let Some(report) = report::current() {
            recorded::wear_in_chain(report, (*properties).p_next);
        }
        find_in_chain::<vk::PhysicalDeviceSubgroupProperties>((*properties).p_next)
    };
    // SAFETY: as above.
    let sizes = unsafe { find_in_chain::<vk::PhysicalDeviceMaintenance3Properties>((*properties).p_next) };
    if let Some(sizes) = sizes.filter(|_| profile::current().is_discrete()) {
        // Real ones too have more memory than one allocation may take.
        sizes.max_memory_allocation_size = 1 << 30;
    }
    // Vulkan 1.1 promises no more.
    if let (Some(subgroups), vk::API_VERSION_1_1) = (subgroups, profile::current().device_version)
        && report::current().is_none()
    {
        subgroups.supported_operations = vk::SubgroupFeatureFlags::BASIC;
    }
}

pub unsafe extern "system" fn get_queues(
    device: vk::PhysicalDevice,
    count: *mut u32,
    families: *mut vk::QueueFamilyProperties,
) {
    // SAFETY: the caller passes a place for the count, and no array or one with that many entries.
    unsafe {
        (below().instance.fp_v1_0().get_physical_device_queue_family_properties)(device, count, families);
        if !families.is_null() && !profile::current().has_timer {
            (0..*count as usize).for_each(|index| (*families.add(index)).timestamp_valid_bits = 0);
        }
    }
}

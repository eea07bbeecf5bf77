//! Gives the driver a recorded device's identity, and whichever of the two's limits is the tighter.
//!
//! The size of sub-groups stays the driver's, since it does the work.

use std::ffi::{CString, c_void};

use ash::vk;

use crate::find_in_chain;
use crate::report::Report;

/// Sets each field to `$choose` of its own value and the report's.
macro_rules! tighten {
    ($report:expr, $part:expr, $choose:ident: $($field:ident),+) => {
        $($part.$field = $part.$field.$choose($report.number(stringify!($field)));)+
    };
}

fn c_text(report: &Report, name: &str) -> CString {
    CString::new(report.text(name)).expect("a report is text")
}

pub fn wear(report: &Report, device: &mut vk::PhysicalDeviceProperties) {
    *device = device.device_name(&c_text(report, "device_name")).expect("the name fits");
    device.device_type = vk::PhysicalDeviceType::from_raw(report.number("device_type"));
    device.vendor_id = report.number("vendor_id");
    device.device_id = report.number("device_id");
    device.driver_version = report.number("driver_version");
    let limits = &mut device.limits;
    tighten!(report, limits, min:
        max_compute_work_group_invocations, max_compute_shared_memory_size, max_push_constants_size,
        max_storage_buffer_range, max_uniform_buffer_range, max_memory_allocation_count, max_per_stage_resources,
        max_per_stage_descriptor_storage_buffers, max_descriptor_set_storage_buffers,
        max_per_stage_descriptor_sampled_images, max_per_stage_descriptor_storage_images,
        max_per_stage_descriptor_samplers, max_image_dimension1_d, max_image_dimension2_d, max_image_dimension3_d,
        max_image_array_layers, max_texel_buffer_elements, max_draw_indirect_count
    );
    tighten!(report, limits, max:
        min_storage_buffer_offset_alignment, min_uniform_buffer_offset_alignment, min_texel_buffer_offset_alignment
    );
    for (axes, name) in [
        (&mut limits.max_compute_work_group_size, "max_compute_work_group_size"),
        (&mut limits.max_compute_work_group_count, "max_compute_work_group_count"),
    ] {
        axes.iter_mut().zip(report.numbers(name)).for_each(|(axis, most)| *axis = (*axis).min(most));
    }
}

/// # Safety
/// The chain of properties is valid and writable.
pub unsafe fn wear_in_chain(report: &Report, first: *mut c_void) {
    // SAFETY: the caller's promise; the three structures are of different types.
    let (driver, subgroups, controls) = unsafe {
        (
            find_in_chain::<vk::PhysicalDeviceDriverProperties>(first),
            find_in_chain::<vk::PhysicalDeviceSubgroupProperties>(first),
            find_in_chain::<vk::PhysicalDeviceFloatControlsProperties>(first),
        )
    };
    if let Some(driver) = driver {
        let named = driver.driver_name(&c_text(report, "driver_name"));
        *driver = named.and_then(|it| it.driver_info(&c_text(report, "driver_info"))).expect("the names fit");
        driver.driver_id = vk::DriverId::from_raw(report.number("driver_id"));
    }
    if let Some(subgroups) = subgroups {
        subgroups.supported_operations &= vk::SubgroupFeatureFlags::from_raw(report.number("supported_operations"));
    }
    if let Some(controls) = controls {
        tighten!(report, controls, min:
            shader_signed_zero_inf_nan_preserve_float16, shader_signed_zero_inf_nan_preserve_float32,
            shader_signed_zero_inf_nan_preserve_float64, shader_denorm_preserve_float16, shader_denorm_preserve_float32,
            shader_denorm_preserve_float64, shader_rounding_mode_rte_float16, shader_rounding_mode_rte_float32,
            shader_rounding_mode_rte_float64
        );
    }
}

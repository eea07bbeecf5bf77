//! A driver's answers as text: a line `name = value` for each that the library reads, by ash's names.
//!
//! A user's record lets our tests decide as the library did on that device, and simulate it.

use std::ffi::c_char;
use std::fmt::Write;

use ash::vk;

use crate::vulkan::features::{Features, Offer, Properties};

pub(super) trait Field {
    fn text(&self) -> String;
    #[cfg(test)]
    fn read(&mut self, text: &str);
}

macro_rules! numbers {
    ($($type:ty: $to_number:expr, $from_number:expr;)*) => {$(
        impl Field for $type {
            fn text(&self) -> String {
                $to_number(*self).to_string()
            }

            #[cfg(test)]
            fn read(&mut self, text: &str) {
                *self = $from_number(text.parse().unwrap());
            }
        }
    )*};
    ($($type:ty),* ; $($raw:ty),*) => {
        numbers!($($type: <$type>::from, std::convert::identity;)* $($raw: <$raw>::as_raw, <$raw>::from_raw;)*);
    };
}

numbers!(
    u32, u64, f32;
    vk::DriverId, vk::PhysicalDeviceType, vk::ShaderFloatControlsIndependence, vk::ShaderStageFlags,
    vk::SubgroupFeatureFlags
);

impl Field for [u32; 3] {
    fn text(&self) -> String {
        self.map(|number| number.to_string()).join(" ")
    }

    #[cfg(test)]
    fn read(&mut self, text: &str) {
        self.iter_mut().zip(text.split(' ')).for_each(|(number, text)| number.read(text));
    }
}

impl Field for [c_char; 256] {
    fn text(&self) -> String {
        let bytes: Vec<u8> = self.iter().map(|letter| letter.to_ne_bytes()[0]).take_while(|&byte| byte != 0).collect();
        String::from_utf8_lossy(&bytes).replace('\n', " ")
    }

    #[cfg(test)]
    fn read(&mut self, text: &str) {
        *self = std::array::from_fn(|index| text.as_bytes().get(index).map_or(0, |&byte| byte as c_char));
    }
}

macro_rules! fields {
    ($($part:expr => $($field:ident),+;)*) => {
        vec![$($((stringify!($field), &mut $part.$field as &mut dyn Field)),+),*]
    };
}

pub(super) fn fields<'a>(can: &'a mut Features, is: &'a mut Properties) -> Vec<(&'static str, &'a mut dyn Field)> {
    fields! {
        is.core => device_name, device_type, vendor_id, device_id, api_version, driver_version;
        is.driver => driver_id, driver_name, driver_info;
        can.core => shader_int16, shader_int64, shader_float64, shader_storage_image_extended_formats, sparse_binding;
        can.float16_int8 => shader_float16, shader_int8;
        can.storage8 => storage_buffer8_bit_access;
        can.storage16 => storage_buffer16_bit_access;
        can.address => buffer_device_address;
        can.memory_model => vulkan_memory_model, vulkan_memory_model_device_scope;
        can.atomic_int64 => shader_buffer_int64_atomics, shader_shared_int64_atomics;
        can.atomic_float => shader_buffer_float32_atomic_add, shader_shared_float32_atomic_add,
            shader_buffer_float64_atomic_add, shader_shared_float64_atomic_add;
        can.subgroup_types => shader_subgroup_extended_types;
        can.subgroup_size => subgroup_size_control, compute_full_subgroups;
        can.dot_product => shader_integer_dot_product;
        can.clock => shader_subgroup_clock, shader_device_clock;
        can.fma => shader_fma_float16, shader_fma_float32, shader_fma_float64;
        can.portability => image_view_format_swizzle;
        is.core.limits => max_compute_work_group_invocations, max_compute_work_group_size, max_compute_work_group_count,
            max_compute_shared_memory_size, max_push_constants_size, max_storage_buffer_range, max_uniform_buffer_range,
            max_memory_allocation_count, sparse_address_space_size, max_per_stage_resources,
            max_per_stage_descriptor_storage_buffers, max_descriptor_set_storage_buffers,
            max_per_stage_descriptor_sampled_images, max_per_stage_descriptor_storage_images,
            max_per_stage_descriptor_samplers, max_image_dimension1_d, max_image_dimension2_d, max_image_dimension3_d,
            max_image_array_layers, max_texel_buffer_elements, min_storage_buffer_offset_alignment,
            min_uniform_buffer_offset_alignment, min_texel_buffer_offset_alignment, max_draw_indirect_count,
            timestamp_period;
        is.maintenance3 => max_memory_allocation_size;
        is.maintenance4 => max_buffer_size;
        is.host_memory => min_imported_host_pointer_alignment;
        is.subgroups => subgroup_size, supported_stages, supported_operations;
        is.subgroup_size => min_subgroup_size, max_subgroup_size, max_compute_workgroup_subgroups,
            required_subgroup_size_stages;
        is.float_controls => denorm_behavior_independence, rounding_mode_independence,
            shader_signed_zero_inf_nan_preserve_float16, shader_signed_zero_inf_nan_preserve_float32,
            shader_signed_zero_inf_nan_preserve_float64, shader_denorm_preserve_float16, shader_denorm_preserve_float32,
            shader_denorm_preserve_float64, shader_rounding_mode_rte_float16, shader_rounding_mode_rte_float32,
            shader_rounding_mode_rte_float64;
        is.nvidia_cores => shader_sm_count;
        is.amd_cores => shader_engine_count, shader_arrays_per_engine_count, compute_units_per_shader_array;
        is.arm_cores => shader_core_count;
    }
}

/// Answers of zero are left out.
pub(super) fn write(offer: &Offer, mut features: Features, mut properties: Properties) -> String {
    let mut record = String::new();
    for (name, field) in fields(&mut features, &mut properties) {
        if !matches!(&*field.text(), "" | "0") {
            _ = writeln!(record, "{name} = {}", field.text());
        }
    }
    let extensions: Vec<_> = offer.extensions.iter().map(|name| name.to_string_lossy()).collect();
    record + &format!("extensions = {}\n", extensions.join(" "))
}

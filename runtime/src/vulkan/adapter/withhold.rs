//! Takes features out of a driver's answers, so that all that follows sees a device without them.

use ash::vk;

use crate::settings::DriverFeatures;
use crate::vulkan::features::{Features, Properties};

pub fn withhold(unwanted: DriverFeatures, features: &mut Features, properties: &mut Properties) {
    for feature in unwanted {
        match feature {
            DriverFeatures::DEVICE_ADDRESSES => features.address = Default::default(),
            DriverFeatures::INT8 => features.float16_int8.shader_int8 = vk::FALSE,
            DriverFeatures::INT16 => features.core.shader_int16 = vk::FALSE,
            DriverFeatures::INT64 => {
                features.core.shader_int64 = vk::FALSE;
                features.atomic_int64 = Default::default();
            }
            DriverFeatures::STORAGE8 => features.storage8 = Default::default(),
            DriverFeatures::STORAGE16 => features.storage16 = Default::default(),
            DriverFeatures::FLOAT16 => features.float16_int8.shader_float16 = vk::FALSE,
            DriverFeatures::FLOAT64 => features.core.shader_float64 = vk::FALSE,
            DriverFeatures::FLOAT_CONTROLS => properties.float_controls = Default::default(),
            DriverFeatures::FLOAT_ATOMICS => features.atomic_float = Default::default(),
            DriverFeatures::FUSED_FMA => features.fma = Default::default(),
            DriverFeatures::DOT_PRODUCT => features.dot_product = Default::default(),
            DriverFeatures::SUBGROUPS => properties.subgroups.supported_operations = Default::default(),
            DriverFeatures::MEMORY_MODEL => features.memory_model = Default::default(),
            DriverFeatures::HOST_IMPORT => properties.host_memory = Default::default(),
            DriverFeatures::SPARSE_BINDING => features.core.sparse_binding = vk::FALSE,
            // The others are not in these answers, and are left out where they are decided.
            _ => {}
        }
    }
}

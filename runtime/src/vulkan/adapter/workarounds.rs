//! Which drivers have which faults. [`Workarounds`] describes each.

use ash::vk;

use super::report::{DriverReport, NVIDIA, on, text};
use crate::Workarounds;

impl DriverReport<'_> {
    pub fn workarounds(&self) -> Workarounds {
        let core = &self.properties.core;
        let is_lavapipe = self.is_lavapipe();
        // 26 is the oldest release that was measured to be free of 22's faults.
        let is_old_lavapipe = is_lavapipe && vk::api_version_major(core.driver_version) < 26;
        let keeps_double_denormals = self.float_support(64).preserves_denormals
            || core.vendor_id == NVIDIA
            || is_lavapipe && text(self.properties.driver.driver_info_as_c_str()).starts_with("Mesa 22.");
        Workarounds {
            drops_float_conversions: self.driver() != vk::DriverId::NVIDIA_PROPRIETARY,
            caps_loop_iterations: is_old_lavapipe,
            pads_rows: is_old_lavapipe,
            waits_at_fences: is_old_lavapipe,
            loses_byte_swaps: core.vendor_id == NVIDIA,
            negates_after_extending: core.vendor_id == NVIDIA,
            negates_long_shifts: core.vendor_id == NVIDIA,
            miscompiles_long_division: core.vendor_id == NVIDIA,
            races_pipelines: core.vendor_id == NVIDIA,
            loads_for_no_one: is_lavapipe && on(self.features.address.buffer_device_address),
            flushes_doubles: on(self.features.core.shader_float64) && !keeps_double_denormals,
            misorders_denormals: is_lavapipe,
            loses_special_values: is_old_lavapipe,
            compiles_at_first_dispatch: is_lavapipe,
        }
    }
}

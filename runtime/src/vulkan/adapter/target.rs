//! What the compiler may assume of a device.

use ash::vk;
use clvk_compiler_bridge::{Addressing, FloatSupport, GpuFamily, HardwareMaths, Subgroups, Target};

use super::report::{AMD, ARM, DriverReport, NVIDIA, QUALCOMM, on};
use crate::probe::fma_probe;
use crate::settings::DriverFeatures;
use crate::vulkan::features::Features;

impl DriverReport<'_> {
    pub fn target(&self) -> Target {
        let features = self.features;
        let limits = &self.properties.core.limits;
        let controls = &self.properties.float_controls;
        let Features { atomic_int64, memory_model, .. } = features;
        Target {
            opencl_version: self.opencl_version(),
            addressing: if on(features.address.buffer_device_address) {
                Addressing::Physical
            } else {
                Addressing::Bound
            },
            // SPIR-V 1.6 would let the sub-group size vary within a dispatch.
            spirv_minor_version: match self.offer.version {
                vk::API_VERSION_1_0 => 0,
                vk::API_VERSION_1_1 => 3,
                _ if self.workarounds().miscompiles_new_spirv => 3,
                _ => 5,
            },
            int8: on(features.float16_int8.shader_int8),
            int16: on(features.core.shader_int16),
            int64: on(features.core.shader_int64),
            storage8: on(features.storage8.storage_buffer8_bit_access),
            storage16: on(features.storage16.storage_buffer16_bit_access),
            int64_atomics: on(features.core.shader_int64
                & atomic_int64.shader_buffer_int64_atomics
                & atomic_int64.shader_shared_int64_atomics),
            memory_model: on(memory_model.vulkan_memory_model & memory_model.vulkan_memory_model_device_scope),
            float16: on(features.float16_int8.shader_float16).then(|| self.float_support(16)),
            float32: self.float_support(32),
            float64: on(features.core.shader_float64).then(|| self.float_support(64)),
            // Every OpenCL driver of the families that a device can pass for has halves.
            lists_emulated_halves: self.lists_emulated("cl_khr_fp16")
                || self.settings.present_as.is_some_and(|family| family != GpuFamily::Unknown),
            lists_emulated_doubles: self.lists_emulated("cl_khr_fp64"),
            ties_float_controls: [controls.denorm_behavior_independence, controls.rounding_mode_independence]
                != [vk::ShaderFloatControlsIndependence::ALL; 2],
            fma_probe: self.may_use(DriverFeatures::FUSED_FMA).then(|| fma_probe(&self.identity())),
            hardware_maths: self.hardware_maths(),
            subgroups: self.subgroups(),
            // Vulkan promises nothing. AMD, Arm and Qualcomm list `cl_khr_subgroups`, which requires it, in their own
            // OpenCL drivers, and NVIDIA promises it in CUDA. Intel denies it.
            independent_subgroups: matches!(self.properties.core.vendor_id, AMD | ARM | NVIDIA | QUALCOMM),
            integer_dot_product: on(features.dot_product.shader_integer_dot_product),
            subgroup_clock: on(features.clock.shader_subgroup_clock),
            device_clock: on(features.clock.shader_device_clock),
            max_invocations: self.max_invocations(),
            max_groups: limits.max_compute_work_group_count.into_iter().fold(0, u32::max),
            push_constant_bytes: limits.max_push_constants_size.min(256),
            local_memory_bytes: limits.max_compute_shared_memory_size,
            presented_family: self.presented_family(),
            faults: self.workarounds(),
            tuning: self.tuning(),
        }
    }

    fn lists_emulated(&self, extension: &str) -> bool {
        self.settings.emulated_extensions.iter().any(|listed| listed == extension)
    }

    pub(super) fn float_support(&self, bits: u32) -> FloatSupport {
        let controls = &self.properties.float_controls;
        let atomics = &self.features.atomic_float;
        let of_width = |flags: [vk::Bool32; 3]| on(flags[bits.ilog2() as usize - 4]);
        let has_width = [self.features.float16_int8.shader_float16, vk::TRUE, self.features.core.shader_float64];
        // A mode can be had only if all the widths that must share it can have it.
        let with_tied_widths = |independence, flags: [vk::Bool32; 3]| {
            let is_tied = |other: u32| match independence {
                vk::ShaderFloatControlsIndependence::ALL => other == bits,
                vk::ShaderFloatControlsIndependence::TYPE_32_ONLY => (other == 32) == (bits == 32),
                _ => true,
            };
            (0..3).all(|index| on(flags[index]) || !on(has_width[index]) || !is_tied(16 << index))
        };
        let is_cpu = self.properties.core.device_type == vk::PhysicalDeviceType::CPU;
        let is_nvidia = self.driver() == vk::DriverId::NVIDIA_PROPRIETARY;
        let fma = &self.features.fma;
        let has_fma_instruction = of_width([fma.shader_fma_float16, fma.shader_fma_float32, fma.shader_fma_float64]);
        FloatSupport {
            // The maths conformance tests have been run on NVIDIA's driver. Any other is probed.
            fused_fma: has_fma_instruction || is_nvidia && self.may_use(DriverFeatures::FUSED_FMA),
            has_fma_instruction,
            preserves_special_values: of_width([
                controls.shader_signed_zero_inf_nan_preserve_float16,
                controls.shader_signed_zero_inf_nan_preserve_float32,
                controls.shader_signed_zero_inf_nan_preserve_float64,
            ]),
            // OpenCL lets floats flush, and keeping denormals makes a GPU's division and roots several times longer.
            preserves_denormals: with_tied_widths(
                controls.denorm_behavior_independence,
                [
                    controls.shader_denorm_preserve_float16,
                    controls.shader_denorm_preserve_float32 & vk::Bool32::from(is_cpu),
                    controls.shader_denorm_preserve_float64,
                ],
            ),
            // NVIDIA's driver rounds so anyway. Asked to, it makes a subroutine of even the loosest float division,
            // stops flushing the denormals that we report as flushed, and spends an instruction on each negation.
            rounds_to_even: with_tied_widths(
                controls.rounding_mode_independence,
                [
                    controls.shader_rounding_mode_rte_float16,
                    controls.shader_rounding_mode_rte_float32 & vk::Bool32::from(!is_nvidia),
                    controls.shader_rounding_mode_rte_float64 & vk::Bool32::from(!is_nvidia),
                ],
            ),
            atomic_add: of_width([
                vk::FALSE,
                atomics.shader_buffer_float32_atomic_add & atomics.shader_shared_float32_atomic_add,
                atomics.shader_buffer_float64_atomic_add & atomics.shader_shared_float64_atomic_add,
            ]),
        }
    }

    /// Vulkan cannot be asked. Name only drivers on which the maths conformance tests have been run, or
    /// whose compiler gives the same instruction, unguarded, for the function in Mesa's own OpenCL.
    fn hardware_maths(&self) -> HardwareMaths {
        if !self.may_use(DriverFeatures::HARDWARE_MATHS) {
            return HardwareMaths::default();
        }
        let is_nvidia = self.driver() == vk::DriverId::NVIDIA_PROPRIETARY;
        let is_lavapipe = self.driver() == vk::DriverId::MESA_LLVMPIPE;
        let shares_compiler_with_rusticl = matches!(
            self.driver(),
            vk::DriverId::MESA_TURNIP
                | vk::DriverId::MESA_PANVK
                | vk::DriverId::MESA_RADV
                | vk::DriverId::INTEL_OPEN_SOURCE_MESA
        );
        HardwareMaths {
            rounded_divide_sqrt32: is_lavapipe,
            rounded_divide_sqrt64: is_nvidia || is_lavapipe,
            tight_roots32: is_nvidia || is_lavapipe,
            bounded_roots32: is_nvidia || is_lavapipe || shares_compiler_with_rusticl,
            tight_exp2: is_nvidia,
        }
    }

    fn subgroups(&self) -> Option<Subgroups> {
        use vk::SubgroupFeatureFlags as Has;
        let (offered, control) = (&self.properties.subgroups, &self.properties.subgroup_size);
        let needed = Has::BASIC | Has::VOTE | Has::BALLOT | Has::ARITHMETIC | Has::SHUFFLE | Has::SHUFFLE_RELATIVE;
        let usable = offered.supported_stages.contains(vk::ShaderStageFlags::COMPUTE)
            && offered.supported_operations.contains(needed)
            && !self.workarounds().pads_rows
            && (!self.subgroup_size_varies() || self.required_subgroup_size().is_some());
        usable.then(|| Subgroups {
            size: offered.subgroup_size,
            selectable_sizes: self
                .required_subgroup_size()
                .map_or(0, |_| 2 * control.max_subgroup_size - control.min_subgroup_size),
            max_count: control.max_compute_workgroup_subgroups,
            clustered: offered.supported_operations.contains(Has::CLUSTERED),
            extended_types: on(self.features.subgroup_types.shader_subgroup_extended_types),
        })
    }

    fn subgroup_size_varies(&self) -> bool {
        self.properties.subgroup_size.min_subgroup_size != self.properties.subgroup_size.max_subgroup_size
    }

    pub fn required_subgroup_size(&self) -> Option<u32> {
        let stages = self.properties.subgroup_size.required_subgroup_size_stages;
        let can_ask =
            on(self.features.subgroup_size.subgroup_size_control) && stages.contains(vk::ShaderStageFlags::COMPUTE);
        (self.subgroup_size_varies() && can_ask).then_some(self.properties.subgroups.subgroup_size)
    }
}

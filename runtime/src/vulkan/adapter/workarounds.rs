//! Which drivers have which faults, and how that is known. [`Workarounds`] describes each.
//!
//! A fault with no range of versions is assumed in all. Sources are the workaround tables of Dawn
//! (`PhysicalDeviceVk.cpp`), ANGLE (`vk_renderer.cpp`) and wgpu (`vulkan/mod.rs`), or else a test of ours.

use ash::vk::DriverId as Driver;
use clvk_compiler_bridge::GpuFamily;

use super::report::{DriverReport, on};
use crate::Workarounds;

impl DriverReport<'_> {
    pub fn workarounds(&self) -> Workarounds {
        let mut faults = self.known_faults();
        for (name, is_wanted) in &self.settings.workarounds.0 {
            faults.named(name).into_iter().for_each(|fault| *fault = *is_wanted);
        }
        faults
    }

    fn known_faults(&self) -> Workarounds {
        let is = |driver| self.driver() == driver;
        let is_before = |driver, version| is(driver) && self.driver_version() < version;
        let (is_lavapipe, is_nvidia) = (is(Driver::MESA_LLVMPIPE), self.family() == GpuFamily::Nvidia);
        let is_old_lavapipe = is_before(Driver::MESA_LLVMPIPE, (26, 0));
        let keeps_double_denormals =
            self.float_support(64).preserves_denormals || is_nvidia || is_before(Driver::MESA_LLVMPIPE, (23, 0));
        Workarounds {
            // Vulkan allows both of these. AMD's, Intel's and Mesa's compilers do the first, and lavapipe 26 the second.
            drops_float_conversions: !is(Driver::NVIDIA_PROPRIETARY),
            flushes_doubles: on(self.features.core.shader_float64) && !keeps_double_denormals,

            // Our kernel tests show these on lavapipe 22.3. The oldest release that was tried and is free of them is 26.
            caps_loop_iterations: is_old_lavapipe,
            loses_long_signs: is_old_lavapipe,
            pads_rows: is_old_lavapipe,
            waits_at_fences: is_old_lavapipe,
            // They show this on lavapipe 22.3 for arm64, and for an x86 CPU without F16C.
            crashes_unpacking_halves: is_old_lavapipe && !on(self.features.float16_int8.shader_float16),
            // Our kernel tests show this on lavapipe 22.3 for arm64.
            rounds_longs_twice: is_lavapipe && cfg!(target_arch = "aarch64"),
            // Our tests show these on lavapipe 22.3 and 26.
            loads_for_no_one: is_lavapipe && on(self.features.address.buffer_device_address),
            misorders_denormals: is_lavapipe,
            widens_subgroup_barriers: is_lavapipe,
            loses_special_values: is_old_lavapipe,
            compiles_at_first_dispatch: is_lavapipe,

            // Our random kernels and our load test show these with NVIDIA's driver on an H100.
            loses_byte_swaps: is_nvidia,
            negates_after_extending: is_nvidia,
            negates_long_shifts: is_nvidia,
            miscompiles_long_division: is_nvidia,
            races_pipelines: is_nvidia,
            // GROMACS loses half of its energies there.
            lets_lanes_drift: is_nvidia,
            // wgpu: FORCE_FILL_BUFFER_WITH_SIZE_GREATER_4096_ALIGNED_OFFSET_16.
            misplaces_long_fills: is_nvidia,

            // `make test-drivers` shows it on Mesa 26.2, whose `ir3.c` says that Qualcomm's own driver has the limit too.
            overflows_branch_stack: self.family() == GpuFamily::Adreno,
            // It shows these too on Mesa 26.2.
            aborts_spilling: is(Driver::IMAGINATION_OPEN_SOURCE_MESA),
            spills_badly: is(Driver::MESA_TURNIP),
            chains_switches: [
                Driver::MESA_PANVK,
                Driver::MESA_TURNIP,
                Driver::MESA_V3DV,
                Driver::IMAGINATION_OPEN_SOURCE_MESA,
            ]
            .into_iter()
            .any(is),
            hangs_spilling_rotations: is(Driver::MESA_RADV),
            loops_over_shuffles: is(Driver::MESA_PANVK),
            crashes_choosing_doubles: is(Driver::MESA_PANVK),
            crashes_packing_shorts: is(Driver::MESA_AGXV),

            // The conformance tests of conversions and of relaxed maths show these, and our kernel tests the second on lavapipe 22.3.
            rounds_unsigned_twice: is(Driver::GOOGLE_SWIFTSHADER),
            misreads_odd_exponents: is(Driver::GOOGLE_SWIFTSHADER) || is_old_lavapipe,
            // Our kernel tests show it on SwiftShader and on lavapipe 22.3.
            forgets_loop_results: is(Driver::GOOGLE_SWIFTSHADER) || is_old_lavapipe,

            // ANGLE: supportsSPIRV14. It trusts Arm's driver from version 47, but Dawn none (crbug.com/498659375).
            miscompiles_new_spirv: is(Driver::ARM_PROPRIETARY)
                || is_before(Driver::QUALCOMM_PROPRIETARY, (512, 829))
                || is_before(Driver::NVIDIA_PROPRIETARY, (525, 0)),

            // ANGLE: limitMaxStorageBufferSize. Only the Mali GPUs with a job manager have this low limit on draws.
            overstates_storage_range: self.family() == GpuFamily::Mali
                && self.properties.core.limits.max_draw_indirect_count <= 1,
            // Dawn: crbug.com/500417361.
            outruns_device_loss: is(Driver::ARM_PROPRIETARY),

            // Dawn: crbug.com/443906252.
            miscompiles_wide_switches: is(Driver::IMAGINATION_PROPRIETARY),

            // Dawn: crbug.com/487773864 and crbug.com/543420711.
            loses_local_atomic_stores: is(Driver::SAMSUNG_PROPRIETARY),
            miscompares_with_zero: is_before(Driver::SAMSUNG_PROPRIETARY, (25, 0)),

            // Dawn: crbug.com/520126486.
            misplaces_layers: self.family() == GpuFamily::Maleoon,

            // Dawn: crbug.com/448294721 and crbug.com/500099471.
            mishandles_float_signs: is_before(Driver::MESA_RADV, (25, 3)),
        }
    }
}

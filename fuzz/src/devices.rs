//! Devices with any legal mix of features and driver faults.

use std::sync::LazyLock;

use clvk_compiler_bridge::*;
use fastrand::Rng;

/// Each compiles the built-in library for itself, so there are not many.
static COMPILERS: LazyLock<Vec<Compiler>> =
    LazyLock::new(|| (0..64).map(|number| Compiler::new(target(number), HostServices::default())).collect());

pub fn compiler(number: u8) -> &'static Compiler {
    &COMPILERS[usize::from(number) % COMPILERS.len()]
}

/// A quarter each: Vulkan 1.0 with few features, 1.1 with some, 1.2 with some, and 1.2 with most.
fn target(number: u64) -> Target {
    let (spirv_minor_version, percent) = [(0, 10), (3, 40), (5, 50), (5, 90)][number as usize % 4];
    let mut random = Rng::with_seed(number);
    let mut faults = random.fork();
    let mut suffers = || faults.u8(..5) == 0;
    let subgroup_size = 4 << random.u8(..6);
    let mut has = || random.u8(..100) < percent;
    let [float16, float32, float64] = [16, 32, 64].map(|bits| FloatSupport {
        fused_fma: has(),
        has_fma_instruction: false,
        preserves_special_values: has(),
        preserves_denormals: has(),
        rounds_to_even: has(),
        atomic_add: bits > 16 && has(),
    });
    let (int64, pads_rows) = (has(), suffers());
    let has_subgroups = spirv_minor_version >= 3 && !pads_rows && has();
    Target {
        opencl_version: if spirv_minor_version == 0 { 300 } else { 310 },
        addressing: if spirv_minor_version == 5 && has() { Addressing::Physical } else { Addressing::Bound },
        spirv_minor_version,
        int8: has(),
        int16: has(),
        int64,
        storage8: has(),
        storage16: has(),
        int64_atomics: int64 && has(),
        memory_model: spirv_minor_version >= 3 && has(),
        float16: has().then_some(float16),
        float32,
        lists_emulated_halves: has(),
        lists_emulated_doubles: has(),
        ties_float_controls: has(),
        float64: has().then_some(float64),
        hardware_maths: HardwareMaths { tight_roots32: has(), tight_exp2: has(), ..HardwareMaths::default() },
        subgroups: has_subgroups.then(|| Subgroups {
            size: subgroup_size,
            clustered: has(),
            extended_types: has(),
            selectable_sizes: 0,
            max_count: 0,
        }),
        independent_subgroups: has_subgroups && has(),
        integer_dot_product: spirv_minor_version == 5 && has(),
        max_invocations: if has() { 1024 } else { 128 },
        push_constant_bytes: if has() { 256 } else { 128 },
        faults: Workarounds {
            drops_float_conversions: suffers(),
            caps_loop_iterations: pads_rows,
            flushes_doubles: suffers(),
            misorders_denormals: suffers(),
            loses_special_values: suffers(),
            loads_for_no_one: suffers(),
            pads_rows,
            waits_at_fences: pads_rows,
            loses_byte_swaps: suffers(),
            miscompiles_long_division: suffers(),
            negates_after_extending: suffers(),
            negates_long_shifts: suffers(),
            loses_long_signs: suffers(),
            mishandles_float_signs: suffers(),
            miscompares_with_zero: suffers(),
            miscompiles_wide_switches: suffers(),
            loses_local_atomic_stores: suffers(),
            overflows_branch_stack: suffers(),
            ..Workarounds::default()
        },
        tuning: Tuning { divides_in_library: suffers(), expands_extended_multiply: suffers(), ..Tuning::default() },
        ..Target::default()
    }
}

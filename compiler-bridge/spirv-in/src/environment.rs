//! What modules may declare. A device reports these same lists.

use std::ops::RangeInclusive;

use clvk_interface::Target;
use rspirv::spirv::Capability;

/// The versions of SPIR-V 1 that are read.
pub const MINOR_VERSIONS: RangeInclusive<u32> = 0..=6;

/// The extended instruction sets that a module may use.
pub const INSTRUCTION_SETS: [&str; 1] = ["OpenCL.std"];

/// The OpenCL extensions that only say what SPIR-V may hold.
pub const OPENCL_EXTENSIONS: [&str; 2] = ["cl_khr_spirv_linkonce_odr", "cl_khr_spirv_no_integer_wrap_decoration"];

fn has_clock(target: &Target) -> bool {
    target.subgroup_clock || target.device_clock
}

/// The SPIR-V extensions that a module for this device may use.
pub fn extensions(target: &Target) -> impl Iterator<Item = &'static str> + use<> {
    let always = [
        "SPV_EXT_shader_atomic_float_add",
        "SPV_EXT_shader_atomic_float_min_max",
        "SPV_KHR_bit_instructions",
        "SPV_KHR_expect_assume",
        "SPV_KHR_integer_dot_product",
        "SPV_KHR_linkonce_odr",
        "SPV_KHR_no_integer_wrap_decoration",
        "SPV_KHR_subgroup_rotate",
    ];
    let half = target.lists_halves().then_some("SPV_EXT_shader_atomic_float16_add");
    always.into_iter().chain(half).chain(has_clock(target).then_some("SPV_KHR_shader_clock"))
}

/// The capabilities that a module for this device may declare, by their numbers in SPIR-V.
pub fn capabilities(target: &Target) -> impl Iterator<Item = u32> + use<> {
    use Capability::*;
    let always = &[
        Addresses,
        AtomicFloat32AddEXT,
        AtomicFloat32MinMaxEXT,
        BitInstructions,
        DotProduct,
        DotProductInput4x8Bit,
        DotProductInput4x8BitPacked,
        ExpectAssumeKHR,
        Float16Buffer,
        GenericPointer,
        GroupNonUniform,
        GroupNonUniformArithmetic,
        GroupNonUniformBallot,
        GroupNonUniformClustered,
        GroupNonUniformRotateKHR,
        GroupNonUniformShuffle,
        GroupNonUniformShuffleRelative,
        GroupNonUniformVote,
        Groups,
        Image1D,
        ImageBasic,
        ImageBuffer,
        ImageReadWrite,
        Int8,
        Int16,
        Int64,
        Kernel,
        Linkage,
        LiteralSampler,
        Sampled1D,
        SampledBuffer,
        SubgroupDispatch,
        UniformDecoration,
        Vector16,
    ];
    let groups: [(bool, &[Capability]); 6] = [
        (true, always),
        (target.lists_halves(), &[Float16, AtomicFloat16AddEXT, AtomicFloat16MinMaxEXT]),
        (target.lists_doubles(), &[Float64]),
        (target.int64_atomics, &[Int64Atomics]),
        (target.int64_atomics && target.lists_doubles(), &[AtomicFloat64AddEXT, AtomicFloat64MinMaxEXT]),
        (has_clock(target), &[ShaderClockKHR]),
    ];
    groups.into_iter().filter(|&(offered, _)| offered).flat_map(|(_, group)| group).map(|&capability| capability as u32)
}

/// What a module may declare although the device may not list it: types that can be emulated, hints, and the group
/// operations that Intel's SYCL compiler uses on any device.
pub(crate) const UNLISTED_CAPABILITIES: [Capability; 8] = [
    Capability::Float16,
    Capability::Float64,
    Capability::FPFastMathModeINTEL,
    Capability::GroupUniformArithmeticKHR,
    Capability::MemoryAccessAliasingINTEL,
    Capability::OptNoneEXT,
    Capability::SubgroupShuffleINTEL,
    Capability::UnstructuredLoopControlsINTEL,
];

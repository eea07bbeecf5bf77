//! What the compiler may assume of a device.

use serde::{Deserialize, Serialize};

use crate::{GpuFamily, Tuning};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Addressing {
    /// Pointers are 64-bit buffer device addresses.
    Physical,
    /// Buffers are storage-buffer bindings in one flat 32-bit space.
    #[default]
    Bound,
}

/// Every flag means that the Vulkan feature is enabled. The default is Vulkan 1.0 with no optional feature.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    /// The OpenCL version that the device reports, as `__OPENCL_VERSION__` gives it.
    pub opencl_version: u32,
    pub addressing: Addressing,
    /// The newest SPIR-V 1.x that the driver takes.
    pub spirv_minor_version: u8,
    pub int8: bool,
    pub int16: bool,
    pub int64: bool,
    /// `storageBuffer8BitAccess`.
    pub storage8: bool,
    /// `storageBuffer16BitAccess`.
    pub storage16: bool,
    /// On both buffers and shared memory.
    pub int64_atomics: bool,
    /// `vulkanMemoryModel` with its device scope.
    pub memory_model: bool,
    pub float16: Option<FloatSupport>,
    pub float32: FloatSupport,
    pub float64: Option<FloatSupport>,
    /// A float control that is set for one width must be set for others, even in a shader that does not use them.
    pub ties_float_controls: bool,
    pub hardware_maths: HardwareMaths,
    /// `None` gives sub-groups of one work-item.
    pub subgroups: Option<Subgroups>,
    /// A sub-group that waits for another of its work-group does not keep that one from running.
    pub independent_subgroups: bool,
    /// The four `shaderIntegerDotProduct` forms on packed bytes.
    pub integer_dot_product: bool,
    pub subgroup_clock: bool,
    pub device_clock: bool,
    /// In a group. A work-group of up to twice as many work-items can run, more slowly.
    pub max_invocations: u32,
    pub push_constant_bytes: u32,
    pub local_memory_bytes: u32,
    /// The family whose vendor extensions are offered: the real one, unless the user chose another. Speed follows
    /// `tuning` and safety `faults`, never this.
    pub presented_family: GpuFamily,
    pub faults: Workarounds,
    pub tuning: Tuning,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FloatSupport {
    /// `Fma` rounds once.
    pub fused_fma: bool,
    /// The three float controls. Each is set for all the widths that must share it, or for none of them.
    pub preserves_special_values: bool,
    pub preserves_denormals: bool,
    pub rounds_to_even: bool,
    /// Atomic addition on both buffers and shared memory.
    pub atomic_add: bool,
}

/// Where a driver's functions are known to be better than Vulkan promises. Each flag includes IEEE 754's results for
/// zeros, infinities, NaNs and arguments outside the domain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct HardwareMaths {
    /// Division and square root are correctly rounded, over the whole range.
    pub rounded_divide_sqrt32: bool,
    pub rounded_divide_sqrt64: bool,
    /// Single-precision square root and its inverse have a relative error of about 2^-23.
    pub tight_roots32: bool,
    /// Single-precision `exp2` is within 2 ULP over the whole range, and `log2` has the right special values.
    pub tight_exp2: bool,
}

/// Sub-groups of a fixed size with the basic, vote, ballot, arithmetic and both shuffle operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Subgroups {
    pub size: u32,
    pub clustered: bool,
    /// `shaderSubgroupExtendedTypes`: operations on 8-, 16- and 64-bit integers and on halves.
    pub extended_types: bool,
}

/// Driver faults that generated code or the runtime must avoid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Workarounds {
    /// A conversion to float and back may be folded into nothing. Vulkan allows it, and AMD's, Intel's and Mesa's
    /// compilers do it, the last on phones' GPUs too.
    pub drops_float_conversions: bool,
    /// Old lavapipe silently ends a shader's loops after 65,535 iterations.
    pub caps_loop_iterations: bool,
    /// Current lavapipe flushes double-precision denormals, as any driver may that does not offer to keep them.
    pub flushes_doubles: bool,
    /// Lavapipe's minimum and maximum take a denormal for zero, but may then give it back unflushed.
    pub misorders_denormals: bool,
    /// Old lavapipe folds `x + 0` and `x * 0`, although it promises to preserve special values.
    pub loses_special_values: bool,
    /// Lavapipe compiles a pipeline when it is first dispatched, which would count as the launch's time.
    pub compiles_at_first_dispatch: bool,
    /// Lavapipe performs a load of uniform address even when all work-items have left, and may fault on it.
    pub loads_for_no_one: bool,
    /// Old lavapipe pads each row of a work-group to whole vectors. The padding runs loops, on ids that no work-item
    /// has, and sub-groups end with their row.
    pub pads_rows: bool,
    /// Old lavapipe takes a memory barrier, or an atomic's ordering, for a control barrier, and drops the work-items
    /// that have more of them to pass than the first to finish.
    pub waits_at_fences: bool,
    /// NVIDIA's compiler gives zero for a 16-bit value that is another with its bytes swapped.
    pub loses_byte_swaps: bool,
    /// NVIDIA's compiler gives 128 for `(int)(char)-x` where `x` is -128, in some kernels.
    pub negates_after_extending: bool,
    /// NVIDIA's compiler gives the negation of `(long)x << 31` where `x` is an `int`.
    pub negates_long_shifts: bool,
    /// NVIDIA's compiler miscompiles other parts of some kernels in which it calls its subroutine for 64-bit division.
    pub miscompiles_long_division: bool,
    /// NVIDIA's compute queue may run stale code, or lose the device, if a submission overlaps the making of a pipeline.
    pub races_pipelines: bool,
}

impl Workarounds {
    /// What is being worked around, for people.
    pub fn faults(&self) -> Vec<&'static str> {
        let faults = [
            (self.drops_float_conversions, "conversions to float are optimised away"),
            (self.caps_loop_iterations, "loops end after 65,535 iterations, so such a launch fails"),
            (
                self.flushes_doubles,
                "double denormals are emulated, unless a program is built with -cl-denorms-are-zero",
            ),
            (self.misorders_denormals, "minima and maxima misorder denormals, so their results are flushed"),
            (self.loses_special_values, "sums and products with zero are optimised away"),
            (self.compiles_at_first_dispatch, "a pipeline is compiled at its first dispatch"),
            (self.loses_byte_swaps, "swapping the bytes of a 16-bit value gives zero"),
            (self.pads_rows, "idle invocations run loops and split sub-groups, so sub-groups have one work-item"),
            (self.waits_at_fences, "a fence waits like a barrier, so accesses are volatile in its place"),
            (self.negates_after_extending, "negating the least 8- or 16-bit value may not wrap"),
            (self.negates_long_shifts, "shifting an extended int left by 31 negates it"),
            (self.miscompiles_long_division, "64-bit division breaks other parts of a kernel"),
            (self.races_pipelines, "making a pipeline must not overlap a submission"),
            (self.loads_for_no_one, "loads are performed after all work-items have left a loop"),
        ];
        faults.into_iter().filter_map(|(applies, fault)| applies.then_some(fault)).collect()
    }
}

impl Default for Target {
    fn default() -> Self {
        Self {
            opencl_version: 300,
            addressing: Addressing::Bound,
            spirv_minor_version: 0,
            int8: false,
            int16: false,
            int64: false,
            storage8: false,
            storage16: false,
            int64_atomics: false,
            memory_model: false,
            float16: None,
            float32: FloatSupport::default(),
            float64: None,
            ties_float_controls: false,
            hardware_maths: HardwareMaths::default(),
            subgroups: None,
            independent_subgroups: false,
            integer_dot_product: false,
            subgroup_clock: false,
            device_clock: false,
            max_invocations: 128,
            push_constant_bytes: 128,
            local_memory_bytes: 16 << 10,
            presented_family: GpuFamily::Unknown,
            faults: Workarounds::default(),
            tuning: Tuning::default(),
        }
    }
}

impl Target {
    /// The width of pointers and `size_t` in OpenCL C.
    pub fn address_bits(&self) -> u32 {
        match self.addressing {
            Addressing::Physical => 64,
            Addressing::Bound => 32,
        }
    }

    /// For the floats of this width, if the device has them.
    pub fn float_support(&self, bits: u32) -> Option<FloatSupport> {
        match bits {
            16 => self.float16,
            32 => Some(self.float32),
            64 => self.float64,
            _ => None,
        }
    }

    pub fn subgroup_size(&self) -> u32 {
        self.subgroups.map_or(1, |subgroups| subgroups.size)
    }

    /// Why a kernel cannot require sub-groups of this size, as words that follow the kernel's name in a build log.
    pub fn subgroup_size_problem(&self, required: u32) -> Option<String> {
        let own = self.subgroup_size();
        (required != own).then(|| format!("requires sub-groups of {required} work-items, and the device's have {own}"))
    }
}

//! What the compiler may assume of a device.

use serde::{Deserialize, Serialize};

use crate::{FmaProbe, GpuFamily, KernelSignature, Tuning, Workarounds};

/// How a shader reaches buffers: by device addresses, or through bindings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Addressing {
    /// Pointers are 64-bit buffer device addresses.
    Physical,
    /// Buffers are storage-buffer bindings in one flat 32-bit space.
    #[default]
    Bound,
}

/// Every flag means that the Vulkan feature is enabled. The default is Vulkan 1.0 with no optional feature.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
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
    /// The device has 64-bit atomics on both buffers and shared memory.
    pub int64_atomics: bool,
    /// `vulkanMemoryModel` with its device scope.
    pub memory_model: bool,
    pub float16: Option<FloatSupport>,
    pub float32: FloatSupport,
    pub float64: Option<FloatSupport>,
    /// Whether `cl_khr_fp16` is listed where halves are held in floats. A program may use them regardless.
    pub lists_emulated_halves: bool,
    /// The same for `cl_khr_fp64`, where doubles are computed on integers.
    pub lists_emulated_doubles: bool,
    /// A float control that is set for one width must be set for others, even in a shader that does not use them.
    pub ties_float_controls: bool,
    /// Settles `Target::fuses_fma` for the widths that are not known to fuse.
    pub fma_probe: Option<FmaProbe>,
    pub hardware_maths: HardwareMaths,
    /// `None` gives sub-groups of one work-item.
    pub subgroups: Option<Subgroups>,
    /// A hardware sub-group that waits for another of its work-group does not keep that one from running.
    pub independent_subgroups: bool,
    /// The four `shaderIntegerDotProduct` forms on packed bytes.
    pub integer_dot_product: bool,
    pub subgroup_clock: bool,
    pub device_clock: bool,
    /// The most invocations in a group. A work-group of up to twice as many work-items can run, more slowly.
    pub max_invocations: u32,
    /// The most groups that a dispatch has along any axis.
    pub max_groups: u32,
    pub push_constant_bytes: u32,
    pub local_memory_bytes: u32,
    /// The family whose vendor extensions are offered: the real one, unless the user chose another. Speed follows
    /// `tuning` and safety `faults`, never this.
    pub presented_family: GpuFamily,
    pub faults: Workarounds,
    pub tuning: Tuning,
}

/// What a driver promises of its floating-point arithmetic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FloatSupport {
    /// `Fma` is known to round once, with no probe.
    pub fused_fma: bool,
    /// `OpFmaKHR`, which is sure to round once, is how to ask for that.
    pub has_fma_instruction: bool,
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
    /// Single-precision square root and its inverse are within OpenCL's bounds.
    pub bounded_roots32: bool,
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
    /// The sum of the sizes, all powers of two, that a pipeline can require. 0 where it has no choice.
    pub selectable_sizes: u32,
    /// The most sub-groups in a work-group of a pipeline that requires a size.
    pub max_count: u32,
}

impl Subgroups {
    /// The size to run a work-group with, for a kernel that wants this one.
    pub fn size_for(self, wanted: u32, invocations: u32) -> u32 {
        let is_selectable = self.selectable_sizes & wanted != 0 && invocations.div_ceil(wanted) <= self.max_count;
        if is_selectable { wanted } else { self.size }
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
            lists_emulated_halves: false,
            lists_emulated_doubles: false,
            ties_float_controls: false,
            fma_probe: None,
            hardware_maths: HardwareMaths::default(),
            subgroups: None,
            independent_subgroups: false,
            integer_dot_product: false,
            subgroup_clock: false,
            device_clock: false,
            max_invocations: 128,
            max_groups: u32::MAX,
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

    /// `CL_DEVICE_LOCAL_MEM_SIZE`: at least the full profile's. What the device cannot hold goes in a buffer.
    pub fn offered_local_bytes(&self) -> u32 {
        self.local_memory_bytes.max(32 << 10)
    }

    /// The local memory that work-group functions need.
    pub fn group_scratch_bytes(work_items: u32, subgroup_size: u32) -> u32 {
        8 * work_items.div_ceil(subgroup_size)
    }

    /// What the device promises of the floats of this width, if it has them.
    pub fn float_support(&self, bits: u32) -> Option<FloatSupport> {
        match bits {
            16 => self.float16,
            32 => Some(self.float32),
            64 => self.float64,
            _ => None,
        }
    }

    /// Whether `Fma` rounds once at this width. The first call may run a shader on the device.
    pub fn fuses_fma(&self, bits: u32) -> bool {
        let probe = || self.fma_probe.as_ref().is_some_and(|probe| (probe.ask)(bits));
        // Of the emulated types, only doubles have such a routine.
        self.float_support(bits).map_or(bits == 64, |support| support.fused_fma || probe())
    }

    /// Whether one instruction adds to a float of this width as the device's arithmetic does.
    pub fn adds_floats_atomically(&self, bits: u32) -> bool {
        // No float control covers an atomic. Where doubles flush, the library's own additions keep the denormals.
        let loses_denormals = if bits == 64 { self.faults.flushes_doubles } else { self.float32.preserves_denormals };
        self.float_support(bits).is_some_and(|it| it.atomic_add) && !loses_denormals
    }

    /// Whether buffers are in SPIR-V's `StorageBuffer` class. Before 1.3 it comes with the extensions for narrow storage.
    pub fn has_storage_buffer_class(&self) -> bool {
        self.spirv_minor_version >= 3 || self.storage8 || self.storage16
    }

    /// Whether `cl_khr_fp16` is listed.
    pub fn lists_halves(&self) -> bool {
        self.float16.is_some() || self.lists_emulated_halves
    }

    /// Whether `cl_khr_fp64` is listed.
    pub fn lists_doubles(&self) -> bool {
        self.float64.is_some() || self.lists_emulated_doubles
    }

    /// The sub-group size of a kernel that requires none: the hardware's, unless the presented family never has such
    /// sub-groups.
    pub fn subgroup_size(&self) -> u32 {
        match self.presented_family {
            GpuFamily::Adreno => self.hardware_subgroup_size().max(64),
            GpuFamily::Intel | GpuFamily::Nvidia => 32,
            _ => self.hardware_subgroup_size(),
        }
    }

    fn hardware_subgroup_size(&self) -> u32 {
        self.subgroups.map_or(1, |subgroups| subgroups.size)
    }

    /// Whether sub-groups make progress independently. Those that are wider than the hardware's do, by taking turns.
    pub fn has_independent_subgroups(&self) -> bool {
        let (size, hardware) = (self.subgroup_size(), self.hardware_subgroup_size());
        size > hardware || size == hardware && self.independent_subgroups && self.subgroups.is_some()
    }

    pub fn subgroup_size_of(&self, kernel: &KernelSignature) -> u32 {
        kernel.required_subgroup_size.unwrap_or(self.subgroup_size())
    }

    /// The size for a launch with this local size, if that is less than the usual one.
    ///
    /// Intel's and Qualcomm's compilers choose among several sizes. Kernels that forget to require one still take a
    /// row of their group for a sub-group, so a row that has one of those sizes becomes one.
    pub fn row_subgroup_size(&self, kernel: &KernelSignature, [row, height, depth]: [u32; 3]) -> Option<u8> {
        // No group has more sub-groups than the device reports.
        let fits = || height.saturating_mul(depth) <= self.max_invocations / self.subgroup_size();
        self.row_sizes(kernel).iter().copied().find(|&size| u32::from(size) == row && fits())
    }

    fn row_sizes(&self, kernel: &KernelSignature) -> &'static [u8] {
        match self.presented_family {
            _ if kernel.required_subgroup_size.is_some() => &[],
            GpuFamily::Adreno if self.subgroup_size() > 64 => &[64],
            GpuFamily::Intel => &[8, 16],
            _ => &[],
        }
    }

    /// Whether the hardware lets each of the kernel's sub-groups run while another waits, at every local size.
    pub fn lets_subgroups_run(&self, kernel: &KernelSignature) -> bool {
        let least = self.row_sizes(kernel).first().map_or(self.subgroup_size_of(kernel), |&size| size.into());
        let hardware = self.subgroups.map_or(self.subgroup_size(), |it| it.size_for(least, self.max_invocations));
        self.independent_subgroups && least >= hardware
    }

    /// Why a kernel cannot require sub-groups of this size, as words that follow the kernel's name in a build log.
    pub fn subgroup_size_problem(&self, required: u32) -> Option<String> {
        // A ballot has 128 bits.
        (!required.is_power_of_two() || required > 128)
            .then(|| format!("requires sub-groups of {required} work-items, which is not a power of two up to 128"))
    }
}

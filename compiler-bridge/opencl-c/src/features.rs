//! The one table of what the language offers on a device. It gives both the predefined macros and the device's answers.

use clvk_interface::{GpuFamily, Target};

use crate::options::Version;
use crate::types::Scalar;

/// An extension or an optional feature, with its version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Named {
    pub name: &'static str,
    pub version: [u32; 3],
}

type Condition = fn(&Target) -> bool;

const ALWAYS: Condition = |_| true;
const HALF: Condition = Target::lists_halves;
const DOUBLE: Condition = Target::lists_doubles;
const LONG_ATOMICS: Condition = |target| target.int64_atomics;
const DOUBLE_ATOMICS: Condition = |target| DOUBLE(target) && LONG_ATOMICS(target);
const ADRENO: Condition = |target| target.presented_family == GpuFamily::Adreno;
const INTEL: Condition = |target| target.presented_family == GpuFamily::Intel;
const MALI: Condition = |target| target.presented_family == GpuFamily::Mali;

const EXTENSIONS: &[(&str, [u32; 3], Condition)] = &[
    ("cl_khr_byte_addressable_store", [1, 0, 0], ALWAYS),
    ("cl_khr_global_int32_base_atomics", [1, 0, 0], ALWAYS),
    ("cl_khr_global_int32_extended_atomics", [1, 0, 0], ALWAYS),
    ("cl_khr_local_int32_base_atomics", [1, 0, 0], ALWAYS),
    ("cl_khr_local_int32_extended_atomics", [1, 0, 0], ALWAYS),
    ("cl_khr_int64_base_atomics", [1, 0, 0], LONG_ATOMICS),
    ("cl_khr_int64_extended_atomics", [1, 0, 0], LONG_ATOMICS),
    ("cl_khr_fp16", [1, 0, 0], HALF),
    ("cl_khr_fp64", [1, 0, 0], DOUBLE),
    ("cl_khr_3d_image_writes", [1, 0, 0], ALWAYS),
    ("cl_khr_subgroups", [1, 0, 0], Target::has_independent_subgroups),
    ("cl_khr_subgroup_extended_types", [1, 0, 0], ALWAYS),
    ("cl_khr_subgroup_non_uniform_vote", [1, 0, 0], ALWAYS),
    ("cl_khr_subgroup_ballot", [1, 0, 0], ALWAYS),
    ("cl_khr_subgroup_non_uniform_arithmetic", [1, 0, 0], ALWAYS),
    ("cl_khr_subgroup_shuffle", [1, 0, 0], ALWAYS),
    ("cl_khr_subgroup_shuffle_relative", [1, 0, 0], ALWAYS),
    ("cl_khr_subgroup_clustered_reduce", [1, 0, 0], ALWAYS),
    ("cl_khr_subgroup_rotate", [1, 0, 0], ALWAYS),
    ("cl_khr_extended_async_copies", [1, 0, 0], ALWAYS),
    ("cl_khr_integer_dot_product", [2, 0, 0], ALWAYS),
    ("cl_khr_extended_bit_ops", [1, 0, 0], ALWAYS),
    ("cl_khr_expect_assume", [1, 0, 0], ALWAYS),
    ("cl_ext_float_atomics", [1, 0, 0], ALWAYS),
    ("cl_khr_kernel_clock", [1, 0, 0], |target| target.subgroup_clock || target.device_clock),
    ("cl_arm_integer_dot_product_int8", [1, 0, 0], MALI),
    ("cl_arm_integer_dot_product_accumulate_int8", [1, 0, 0], MALI),
    ("cl_arm_integer_dot_product_accumulate_int16", [1, 0, 0], MALI),
    ("cl_arm_integer_dot_product_accumulate_saturate_int8", [1, 0, 0], MALI),
    ("cl_intel_required_subgroup_size", [1, 0, 0], INTEL),
    ("cl_intel_subgroups", [1, 0, 0], INTEL),
    ("cl_qcom_extra_vector_types", [1, 0, 0], ADRENO),
    ("cl_qcom_reqd_sub_group_size", [1, 0, 0], ADRENO),
];

const FEATURES: &[(&str, Condition)] = &[
    ("__opencl_c_int64", ALWAYS),
    ("__opencl_c_fp16", HALF),
    ("__opencl_c_fp64", DOUBLE),
    ("__opencl_c_images", ALWAYS),
    ("__opencl_c_3d_image_writes", ALWAYS),
    ("__opencl_c_read_write_images", ALWAYS),
    ("__opencl_c_atomic_order_acq_rel", ALWAYS),
    ("__opencl_c_atomic_order_seq_cst", ALWAYS),
    ("__opencl_c_atomic_scope_device", ALWAYS),
    ("__opencl_c_generic_address_space", ALWAYS),
    ("__opencl_c_program_scope_global_variables", ALWAYS),
    ("__opencl_c_subgroups", ALWAYS),
    ("__opencl_c_work_group_collective_functions", ALWAYS),
    ("__opencl_c_integer_dot_product_input_4x8bit", ALWAYS),
    ("__opencl_c_integer_dot_product_input_4x8bit_packed", ALWAYS),
    ("__opencl_c_ext_fp16_global_atomic_load_store", HALF),
    ("__opencl_c_ext_fp16_local_atomic_load_store", HALF),
    ("__opencl_c_ext_fp16_global_atomic_add", HALF),
    ("__opencl_c_ext_fp16_local_atomic_add", HALF),
    ("__opencl_c_ext_fp16_global_atomic_min_max", HALF),
    ("__opencl_c_ext_fp16_local_atomic_min_max", HALF),
    ("__opencl_c_ext_fp32_global_atomic_add", ALWAYS),
    ("__opencl_c_ext_fp32_local_atomic_add", ALWAYS),
    ("__opencl_c_ext_fp32_global_atomic_min_max", ALWAYS),
    ("__opencl_c_ext_fp32_local_atomic_min_max", ALWAYS),
    ("__opencl_c_ext_fp64_global_atomic_add", DOUBLE_ATOMICS),
    ("__opencl_c_ext_fp64_local_atomic_add", DOUBLE_ATOMICS),
    ("__opencl_c_ext_fp64_global_atomic_min_max", DOUBLE_ATOMICS),
    ("__opencl_c_ext_fp64_local_atomic_min_max", DOUBLE_ATOMICS),
    ("__opencl_c_kernel_clock_scope_sub_group", |target| target.subgroup_clock),
    ("__opencl_c_kernel_clock_scope_work_group", |target| target.device_clock),
    ("__opencl_c_kernel_clock_scope_device", |target| target.device_clock),
];

/// The versions that a device reports. `-cl-std=CL2.0` is accepted too, but lacks pipes and device-side enqueue.
pub const VERSIONS: [Version; 5] = [Version::V1_0, Version::V1_1, Version::V1_2, Version::V3_0, Version::V3_1];

pub fn extensions(target: &Target) -> impl Iterator<Item = Named> {
    EXTENSIONS.iter().filter(|(.., offered)| offered(target)).map(|&(name, version, _)| Named { name, version })
}

pub fn optional_features(target: &Target) -> impl Iterator<Item = Named> {
    FEATURES.iter().filter(|(_, offered)| offered(target)).map(|&(name, _)| Named { name, version: [3, 0, 0] })
}

/// Whether the extension or feature of this name is offered.
pub fn offers(target: &Target, name: &str) -> bool {
    extensions(target).chain(optional_features(target)).any(|offered| offered.name == name)
}

/// Whether a program may enable the extension. Some are not listed because they are slow, promise more than the device
/// can, or have only the functions that programs are known to use.
pub(crate) fn can_enable(target: &Target, name: &str) -> bool {
    match name {
        "all" | "cl_khr_subgroups" | "cl_khr_fp16" | "cl_khr_fp64" => true,
        "cl_qcom_subgroup_shuffle" | "cl_qcom_subgroup_constant_load" | "cl_qcom_subgroup_uniform_load" => {
            ADRENO(target)
        }
        _ => offers(target, name),
    }
}

/// Before OpenCL C 2.0 a program sees only the macros of features that extensions give there too.
pub(crate) fn has_feature_macro(target: &Target, version: Version, name: &str) -> bool {
    const IN_EVERY_VERSION: [&str; 6] =
        ["int64", "fp", "images", "3d_image_writes", "integer_dot_product", "kernel_clock"];
    let feature = name.trim_start_matches("__opencl_c_");
    offers(target, name) && (version >= Version::V2_0 || IN_EVERY_VERSION.iter().any(|old| feature.starts_with(old)))
}

/// Whether the identifier is a type of doubles, or a function that makes them.
pub(crate) fn names_doubles(identifier: &str) -> bool {
    let ty = ["as_", "atomic_", "convert_"].iter().find_map(|prefix| identifier.strip_prefix(prefix));
    let ty = ty.map_or(identifier, |ty| ty.split('_').next().unwrap_or(ty));
    ty.starts_with("double") && Scalar::parse(ty).is_some()
}

/// What changes the meaning of a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features {
    /// The device lists doubles, or the program names them. Otherwise a literal with no suffix is a float.
    pub double: bool,
    pub generic_address_space: bool,
    pub program_scope_variables: bool,
    pub read_write_images: bool,
}

impl Features {
    pub fn new(target: &Target, version: Version) -> Self {
        let since_2_0 = |name| version >= Version::V2_0 && offers(target, name);
        Self {
            double: DOUBLE(target),
            generic_address_space: since_2_0("__opencl_c_generic_address_space"),
            program_scope_variables: since_2_0("__opencl_c_program_scope_global_variables"),
            read_write_images: since_2_0("__opencl_c_read_write_images"),
        }
    }
}

//! The names of attributes, by what is done with them.

/// What the compiler does with an attribute.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Support {
    Honoured,
    /// It changes no result.
    Hint,
    /// Ignoring it would change what the program computes.
    Refused,
    Unknown,
}

const HONOURED: &str = "address_space aligned ext_vector_type intel_reqd_sub_group_size opencl_constant opencl_generic \
    opencl_global opencl_global_device opencl_global_host opencl_local opencl_private opencl_unroll_hint overloadable \
    packed qcom_reqd_sub_group_size reqd_sub_group_size reqd_work_group_size vec_type_hint vector_size weak \
    work_group_size_hint";

const HINTS: &str = "align_value alloc_align alloc_size always_inline annotate artificial assume_aligned cold const \
    convergent deprecated endian fallthrough flag_enum flatten format gnu_inline hot leaf loader_uninitialized malloc \
    may_alias minsize nodebug noduplicate noescape noinline nomerge nonnull noreturn nosvm nothrow optnone pure retain max_constant_size \
    qcom_max_concurrent_subgroups qcom_wave_pair_mode sub_group_uniform \
    returns_nonnull section uninitialized unused used visibility warn_unused_result";

const REFUSED: &str = "alias arm_sve_vector_bits autorun blocks cleanup constructor destructor enable_if ifunc \
    intel_reqd_workgroup_walk_order matrix_type mode naked neon_polyvector_type neon_vector_type randomize_layout \
    riscv_rvv_vector_bits scalar_storage_order target_clones transparent_union weakref";

/// An attribute's name without the underscores that may stand round it.
pub fn bare_name(written: &str) -> &str {
    written.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(written)
}

pub fn support(written: &str) -> Support {
    let lists = [(HONOURED, Support::Honoured), (HINTS, Support::Hint), (REFUSED, Support::Refused)];
    let found = lists.into_iter().find(|(names, _)| names.split(' ').any(|name| name == bare_name(written)));
    found.map_or(Support::Unknown, |(_, support)| support)
}

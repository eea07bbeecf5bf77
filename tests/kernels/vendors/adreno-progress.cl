//! requires cl_qcom_reqd_sub_group_size
//! options -Werror -cl-std=CL3.0

// `cl_khr_subgroups` promises that a sub-group which waits for another lets it run.
//! run waiting global=256 local=256
//!   int[] 0 => 1
kernel void waiting(global atomic_int *flag) {
    if (get_sub_group_id() == 0)
        while (atomic_load_explicit(flag, memory_order_relaxed) == 0);
    if (sub_group_any(get_local_id(0) == 255))
        atomic_store_explicit(flag, 1, memory_order_relaxed);
}

// So do sub-groups that are narrower than the hardware's, or the hardware's own. Each here waits for the next.
void relay(global atomic_int *turn, int own, int count) {
    while (atomic_load_explicit(turn, memory_order_relaxed) < count - 1 - own);
    atomic_fetch_max_explicit(turn, count - own, memory_order_relaxed);
}

//! run relay_2 global=16 local=16
//!   int[] 0 => 8
__attribute__((intel_reqd_sub_group_size(2))) kernel void relay_2(global atomic_int *turn) {
    relay(turn, get_sub_group_id(), get_num_sub_groups());
}

//! run relay_8 global=24 local=24
//!   int[] 0 => 3
__attribute__((intel_reqd_sub_group_size(8))) kernel void relay_8(global atomic_int *turn) {
    relay(turn, get_local_id(0) / 8, 3);
}

//! run relay_unasked global=128 local=128
//!   int[] 0 => 2
kernel void relay_unasked(global atomic_int *turn) { relay(turn, get_local_id(0) / 64, 2); }

//! run lock global=8 local=8
//!   int[] 0 0 => 0 8
__attribute__((intel_reqd_sub_group_size(1))) kernel void lock(volatile global int *words) {
    while (atomic_cmpxchg(words, 0, 1) != 0);
    words[1]++;
    atomic_xchg(words, 0);
}

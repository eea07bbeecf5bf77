//! requires cl_intel_subgroups
//! options -cl-std=CL3.0

//! run shuffles global=32 local=32
__attribute__((intel_reqd_sub_group_size(16))) kernel void shuffles(CHECKS) {
    int lane = get_sub_group_local_id();
    CHECK(all(intel_sub_group_shuffle((int2)(lane, -lane), 15 - lane) == (int2)(15 - lane, lane - 15)));
    CHECK(intel_sub_group_shuffle_xor((float)lane, 9) == (lane ^ 9));
    CHECK(intel_sub_group_shuffle_down(lane, lane + 16, 5) == lane + 5);
    CHECK(intel_sub_group_shuffle_up(lane - 16, lane, 3) == lane - 3);
}

//! run blocks global=8 local=8
//!   uint[] 0..16
//!   uint[] 0*16 => 8..16 0..8
__attribute__((intel_reqd_sub_group_size(8))) kernel void blocks(global uint *from, global uint *to) {
    intel_sub_group_block_write2(to, intel_sub_group_block_read2(from).yx);
}

// Kernels that require no size still count on one: a row where the rows are short, and otherwise the widest.
//! run rows global=16,2 local=16,2
//! run rows global=8,3 local=8,3
//! run rows global=15 local=15
//! run rows global=32,2 local=32,2
kernel void rows(CHECKS) {
    CHECK(get_sub_group_id() == get_local_id(1) && sub_group_reduce_add(1) == get_local_size(0));
}

//! run short_last_group global=24,2 local=16,2
kernel void short_last_group(CHECKS) { CHECK(get_max_sub_group_size() == 16 && sub_group_reduce_add(1) == 16); }

//! requires cl_intel_subgroups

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

//! options -cl-std=CL3.0

// The other sub-groups end without reaching any of the first one's barriers.
//! run in_one_sub_group global=128 local=128
//!   int[] 0 => 4
kernel void in_one_sub_group(global int *passed) {
    if (get_sub_group_id() == 0) {
        for (uint turn = 0; turn < 4; turn++) {
            sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
            if (get_sub_group_local_id() == turn % get_sub_group_size())
                ++*passed;
        }
    }
}

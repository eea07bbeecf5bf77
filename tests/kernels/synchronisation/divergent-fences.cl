// Unlike a barrier, a fence may be passed a different number of times by each work-item.

//! run count_behind_fences global=64 local=64
//!   uint[] 0*64 => 0..64
kernel void count_behind_fences(global uint *counts) {
    for (uint left = get_global_id(0); left; left--) {
        counts[get_global_id(0)]++;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
    }
}

// Any invocation that a driver adds beyond the three would count down from a wrapped number.
//! run count_down_in_a_small_group global=3,2 local=3,2
//!   uint[] => 6 3 1 6 3 1
kernel void count_down_in_a_small_group(global uint *sums) {
    uint left = 3 - get_local_id(0), sum = 0;
    do
        sum = max(sum, 1u) + left - (sum == 0);
    while (--left);
    sums[get_local_id(1) * 3 + get_local_id(0)] = sum;
}

// Barriers right after divergent branches, and atomics on reinterpreted memory.

//! run tree_sum global=128 local=64
//!   uint[] => 2016 6112
//!   uint[] 0..128
//!   local 256
kernel void tree_sum(global uint *sums, global const uint *values, local uint *partial) {
    uint me = get_local_id(0);
    partial[me] = values[get_global_id(0)];
    for (uint width = get_local_size(0) / 2; barrier(CLK_LOCAL_MEM_FENCE), width; width /= 2) {
        if (me >= width)
            continue;
        partial[me] += partial[me + width];
    }
    if (me == 0)
        sums[get_group_id(0)] = partial[0];
}

//! run rotate_through_global_memory global=32 local=32
//!   uint[] 0..32 => 5..32 0..5
//!   uint 5
kernel void rotate_through_global_memory(global uint *ring, uint steps) {
    uint me = get_local_id(0);
    while (steps--) {
        uint next = ring[(me + 1) % 32];
        barrier(CLK_GLOBAL_MEM_FENCE);
        ring[me] = next;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

//! run float_maximum global=100
//!   float[] -5 1000 => 48.5 1000
kernel void float_maximum(volatile global float *maxima) {
    volatile global int *bits = (volatile global int *)(maxima + get_global_id(0) % 2);
    float mine = get_global_id(0) * 0.5f - 0.5f;
    for (int seen = *bits, tried; as_float(seen) < mine;) {
        tried = seen;
        seen = atomic_cmpxchg(bits, tried, as_int(mine));
    }
}

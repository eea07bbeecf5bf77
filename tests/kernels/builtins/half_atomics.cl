//! options -cl-std=CL3.0
//! requires cl_ext_float_atomics
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

//! run neighbours_in_a_word_do_not_disturb_each_other global=64 local=64
//!   ushort[] 0 0 0 0x1234 => 0x5400 0xd400 0x53e0 0x1234
kernel void neighbours_in_a_word_do_not_disturb_each_other(global atomic_half *cells) {
    local atomic_half shared[2];
    atomic_store(shared + 1, 0.0h);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add(cells, 1.0h);
    atomic_fetch_sub(cells + 1, 1.0h);
    atomic_fetch_max(shared + 1, (half)get_local_id(0));
    atomic_exchange(shared, 1000.0h);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_store(cells + 2, atomic_load(shared + 1));
}

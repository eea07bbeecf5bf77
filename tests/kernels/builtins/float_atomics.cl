//! options -cl-std=CL3.0
//! requires cl_ext_float_atomics

//! run no_update_is_lost global=256 local=32
//!   float[] 0 0 0x7fc00000 -1 => 128 -256 -100 155
kernel void no_update_is_lost(global atomic_float *cells) {
    atomic_fetch_add(cells, 0.5f);
    atomic_fetch_sub_explicit(cells + 1, 1.0f, memory_order_relaxed);
    atomic_fetch_min(cells + 2, get_global_id(0) - 100.0f);
    atomic_fetch_max(cells + 3, get_global_id(0) - 100.0f);
}

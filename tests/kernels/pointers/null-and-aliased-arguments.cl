// The same kernel with a third buffer that is separate, null, and the output itself.

//! run blend global=4
//!   int[] => 11 22 33 44
//!   int[] 1..5
//!   int[] 10 20 30 40
//! run blend global=4
//!   int[] => -1 -2 -3 -4
//!   int[] 1..5
//!   null
//! run blend global=4
//!   int[] 5*4 => 1 2 3 4
//!   int[] 1..5
//!   same 0
kernel void blend(global int *out, global const int *in, global const int *extra) {
    size_t i = get_global_id(0);
    out[i] = 0;
    out[i] = extra ? in[i] + extra[i] : -in[i];
}

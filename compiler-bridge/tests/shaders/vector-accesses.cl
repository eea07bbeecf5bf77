// An aligned vload and vstore are one access each.
//! group 64
//! count Uniform 2
kernel void k(global float *out, global float *in) {
    size_t i = get_global_id(0);
    vstore4(2 * vload4(i, in), i, out);
}

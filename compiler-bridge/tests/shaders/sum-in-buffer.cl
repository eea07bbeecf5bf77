// A sum that is kept in a buffer is stored once, after its loop.
//! group 64
//! count OpStore 1
kernel void k(global int *out, global int *in, int n) {
    for (int i = 0; i < n; i++) out[get_global_id(0)] += in[i * n];
}

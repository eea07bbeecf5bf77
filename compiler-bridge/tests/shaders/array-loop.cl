// Sixteen iterations take four loads. What is left takes one, and the store another.
//! group 64
//! count Uniform 6
kernel void k(global int *out, global int *in, int n) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum = sum * 3 + in[i];
    out[get_global_id(0)] = sum;
}

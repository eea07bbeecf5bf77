// A load that is moved out of a loop leaves nothing undefined.
//! group 64
//! count OpUndef 0
//! count OpConstantNull 1
kernel void k(global int *out, global int *in, int n) {
    for (int i = 0; i < n; i++) out[i] *= *in;
}

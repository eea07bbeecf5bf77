// Structured source needs no extra branch.
//! group 1
//! count OpBranchConditional 3
kernel void k(global int *out, int n) {
    for (int i = 0; i < n; i++) {
        if (out[i] < 0) break;
        if (out[i] & 1) out[i + n] = 1; else out[i + 2 * n] = out[i + 1];
    }
}

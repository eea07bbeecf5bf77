// A tile that is used in strides is accessed four words at a time.
//! group 32
//! count Workgroup 2
kernel void k(global int *out) {
    local int tile[128];
    int x = get_local_id(0), sum = 0;
    for (int i = 0; i < 4; i++) tile[x + 32 * i] = x * i;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < 4; i++) sum += tile[(x ^ 1) + 32 * i];
    out[x] = sum;
}

kernel void reduction(global float *out, global const float *in, local float *part, int n) {
    int me = get_local_id(0);
    float sum = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += in[i];
    part[me] = sum;
    for (int gap = get_local_size(0) / 2; gap > 0; gap /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < gap) part[me] += part[me + gap];
    }
    if (me == 0) out[get_group_id(0)] = part[0];
}

kernel void sgemm_4x4(global float *c, global const float *a, global const float *b, int n) {
    int x = get_global_id(0) * 4, y = get_global_id(1) * 4;
    float4 sum[4] = {0};
    for (int k = 0; k < n; k++) {
        float4 left = vload4(0, a + k * n + y), right = vload4(0, b + k * n + x);
        sum[0] += left.x * right, sum[1] += left.y * right, sum[2] += left.z * right, sum[3] += left.w * right;
    }
    for (int i = 0; i < 4; i++) vstore4(sum[i], 0, c + (y + i) * n + x);
}

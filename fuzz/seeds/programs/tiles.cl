kernel void tiled(global float4 *c, global const float4 *a, local float *scratch, int n) {
    local float4 tile[16][17];
    float4 sums[4] = {0};
    int x = get_local_id(0), y = get_local_id(1);
    for (int k = 0; k < n; k += 16) {
        tile[y][x] = a[get_global_id(0) * n + k + y];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < 4; i++)
            sums[i] = mad(tile[x][i], tile[i][y], sums[i]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    event_t copied = async_work_group_copy(scratch, (global const float *)a, n, 0);
    wait_group_events(1, &copied);
    c[get_global_id(0)] = sums[n & 3] + vload4(x, scratch);
}

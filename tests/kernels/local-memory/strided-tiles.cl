// Tiles that are used in strides, which the compiler rearranges, must still behave as arrays.

//! run every_sixteenth_word global=16,4 local=16,4
kernel void every_sixteenth_word(CHECKS) {
    local int tile[4][64];
    int x = get_local_id(0), y = get_local_id(1);
    for (int i = 0; i < 4; i++)
        tile[y][x + 16 * i] = 1000 * y + x + 16 * i;
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = 0;
    for (int row = 0; row < 4; row++)
        for (int i = 0; i < 4; i++)
            sum += (i + 1) * tile[row][(x ^ 15) + 16 * i] + (row + i) * tile[row][x + 16 * i];
    int anywhere = OPAQUE(13 * x + y) % 64;
    int found = tile[3 - y][anywhere];
    CHECK(sum == 155352 + 8 * x);
    CHECK(found == 1000 * (3 - y) + anywhere);
}

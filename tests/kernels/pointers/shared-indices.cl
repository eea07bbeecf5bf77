// Indices that share their products on a phone, and switches that become searches there.

//! run guarded_tiles global=8,4 local=4,2
//!   int[] 0..256
//!   int[] 0*256
//!   int 13
//!   int 11
//!   int -16
kernel void guarded_tiles(CHECKS, global const int *from, global int *to, int width, int height, int pitch) {
    int sum = 0, expected = 0;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 2; column++) {
            int x = get_global_id(0) + 8 * column, y = get_global_id(1) + 4 * row;
            if (x < width && y < height)
                sum += from[(y - 15) * pitch + x] * (to[(height - y) * 16 - (x + 1)] + 1 + row);
        }
    for (int cell = 0; cell < OPAQUE(6); cell++) {
        int x = get_global_id(0) + cell % 2 * 8, y = get_global_id(1) + cell / 2 * 4;
        expected += x < 13 && y < 11 ? ((15 - y) * 16 + x) * (1 + cell / 2) : 0;
    }
    CHECK(sum == expected);
}

//! run neighbours_in_a_chosen_buffer global=4
//!   int[] 0..16
//!   int[] 100..116
kernel void neighbours_in_a_chosen_buffer(CHECKS, global const int *even, global const int *odd) {
    int me = get_global_id(0), start = me % 2 * 100;
    global const int *middle = (me % 2 ? odd : even) + 8;
    uint before = me - 2;
    CHECK(middle[me - 8] == start + me && middle[me + 4] == start + me + 12);
    CHECK(middle[before + 2] == start + 8 + me);
}

//! run cases_at_the_ends_of_the_range global=1
kernel void cases_at_the_ends_of_the_range(CHECKS) {
    uint selectors[] = {0, 1, 2, 3, 4, 5, 9, 10, 11, 0x7fffffff, 0x80000000, 0xfffffffe, 0xffffffff};
    uint results[] = {7, 20, 20, 33, 30, 1, 1, 50, 1, 1, 60, 1, 70};
    for (int i = 0; i < OPAQUE(13); i++) {
        uint result = 0;
        switch (selectors[i]) {
        case 0: result = OPAQUE(7); break;
        case 1: case 2: result = OPAQUE(20); break;
        case 3: result = OPAQUE(3);
        case 4: result += OPAQUE(30); break;
        case 10: result = OPAQUE(50); break;
        case 0x80000000: result = OPAQUE(60); break;
        case 0xffffffff: result = OPAQUE(70); break;
        default: result = OPAQUE(1);
        }
        CHECK(result == results[i]);
    }
}

// Each buffer holds one window of an index space that reaches past 2^31.
//! run a_window_of_a_chosen_buffer global=4
//!   int[] 0..4
//!   int[] 100..104
kernel void a_window_of_a_chosen_buffer(CHECKS, global const int *even, global const int *odd) {
    uint me = get_global_id(0), first = OPAQUE(0x90000000u), id = OPAQUE(0x90000000u + me);
    global const int *whole = (me % 2 ? odd : even) - first;
    CHECK(whole[id] == me % 2 * 100 + me);
}

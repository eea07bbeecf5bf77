// Graphs that Vulkan's structured control flow cannot hold as they are.

//! run jump_into_a_loop global=4
//!   uint[] => 121212 21212 1212 212
kernel void jump_into_a_loop(global uint *out) {
    uint i = get_global_id(0), trace = 0, left = 3 - i / 2;
    if (i & 1)
        goto second_half;
    do {
        trace = trace * 10 + 1;
    second_half:
        trace = trace * 10 + 2;
    } while (--left);
    out[i] = trace;
}

//! run unrolled_with_a_switch global=7 offset=1
//!   uint[] 0*8 => 0 1 3 6 10 15 21 28
kernel void unrolled_with_a_switch(global uint *out) {
    uint n = get_global_id(0), passes = (n + 2) / 3, sum = 0;
    switch (n % 3) {
    case 0:
        do {
            sum += n--;
        case 2:
            sum += n--;
        case 1:
            sum += n--;
        } while (--passes);
    }
    out[get_global_id(0)] = sum;
}

//! run leave_three_loops_at_once global=3
//!   int[] 5 26 27 => 12 222 -1
kernel void leave_three_loops_at_once(global int *values) {
    global int *value = values + get_global_id(0);
    for (int x = 0; x < 3; x++)
        for (int y = 0; y < 3; y++)
            for (int z = 0; z < 3; z++)
                if (x * 9 + y * 3 + z == *value) {
                    *value = x * 100 + y * 10 + z;
                    goto found;
                }
    *value = -1;
found:;
}

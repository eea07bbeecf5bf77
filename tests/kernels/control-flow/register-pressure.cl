// More live values than a phone has registers, which the `aborts_spilling` workaround keeps in memory.

#define COUNT 150

//! run values_rotate_through_a_loop global=128 local=128
//! run values_rotate_through_a_loop global=32 local=16
kernel void values_rotate_through_a_loop(CHECKS) {
    uint me = get_global_id(0), ring[COUNT];
    float half_sum = 0;
    bool is_odd = false;
    for (int i = 0; i < COUNT; i++)
        ring[i] = me * 1000 + i;
    for (int step = 0; step < OPAQUE(7); step++) {
        uint first = ring[0];
        for (int i = 0; i < COUNT - 1; i++)
            ring[i] = ring[i + 1];
        ring[COUNT - 1] = first;
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (is_odd) {
            checks[1] = 1;
            half_sum += 0.5f * (first - me * 1000);
        }
        is_odd = !is_odd;
    }
    uint wrong = 0;
    for (int i = 0; i < COUNT; i++)
        wrong |= ring[i] ^ (me * 1000 + (i + 7) % COUNT);
    CHECK(wrong == 0 && is_odd && half_sum == 4.5f);
}

//! run loaded_values_wait_for_their_stores global=1
//!   int[] 0..240
kernel void loaded_values_wait_for_their_stores(CHECKS, volatile global int *data) {
    int held[240];
    for (int i = 0; i < 240; i++)
        held[i] = data[i];
    for (int i = 0; i < 240; i++)
        data[i] = held[239 - i];
    for (int i = 0; i < OPAQUE(240); i++)
        CHECK(data[i] == 239 - i);
}

kernel void vectors_select_on_the_top_bit(CHECKS) {
    CHECK(select(1, 2, OPAQUE(1)) == 2 && select(1.0f, 2.0f, OPAQUE(0u)) == 1);
    CHECK(all(select((float2)1, (float2)2, OPAQUE((uint2)(1, 1u << 31))) == (float2)(1, 2)));
    CHECK(bitselect(OPAQUE(1.0f), -2.0f, -0.0f) == -1);
    CHECK(any(OPAQUE((char3)(1, 0, -1))) == 1 && !any(OPAQUE((long16)1)));
    CHECK(!all(OPAQUE((short8)((short4)-1, (short4)1))));
}

kernel void shuffles_ignore_high_mask_bits(CHECKS) {
    int8 x = (int8)(10, 11, 12, 13, 14, 15, 16, 17);
    CHECK(all(shuffle(x, OPAQUE((uint4)(7, 8, 2, 0xfffffff5))) == (int4)(17, 10, 12, 15)));
    CHECK(all(shuffle2(x.s01, x.s67, OPAQUE((uint4)(3, 2, 5, 0))) == (int4)(17, 16, 11, 10)));
}

//! run vectors_move_at_a_lanes_alignment
//!   uchar[] 0..16 => 0 1 2 3 4 5 6 7 8 9 10 5 6 7 14 15
//!   float[] 0..8 => 0 1 2 1 2 3 4 7
kernel void vectors_move_at_a_lanes_alignment(global uchar *bytes, global float *floats) {
    vstore3(vload3(1, bytes + 2), 3, bytes + 2);
    vstore4(vload4(0, floats + 1), 0, floats + 3);
}

//! run copies_gather_and_scatter global=3 local=3
//!   int[] 0..8
//!   int[] 9*12 => 0 9 9 2 9 9 4 9 9 6 9 9
kernel void copies_gather_and_scatter(global const int *from, global int *to) {
    local int staged[4];
    event_t event = async_work_group_strided_copy(staged, from, 4, 2, 0);
    wait_group_events(1, &event);
    event = async_work_group_strided_copy(to, staged, 4, 3, 0);
    wait_group_events(1, &event);
}

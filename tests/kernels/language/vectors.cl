kernel void literals_join_their_parts(CHECKS) {
    int2 pair = (int2)(OPAQUE(1), 2);
    int8 joined = (int8)(pair, 3.5f, (int3)(4), pair.yx);
    CHECK(all(joined == (int8)(1, 2, 3, 4, 4, 4, 2, 1)));
    CHECK(((int4)(pair).y).w == 2);
    CHECK((int4)(5, 6, 7, 8).z == 7);
    float4 braced = {1, 2, 3, 4};
    CHECK(braced.w == 4.0f && ((int2){7, 8}).y == 8);
    CHECK(all((uchar4)true == (uchar4)(255)));
}

kernel void components_select_and_assign(CHECKS) {
    int16 v = (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) + OPAQUE(0);
    CHECK(v.sF == 15 && v.Sa == 10 && v.hi.lo.odd.y == 11 && all(v.even.hi == (int4)(8, 10, 12, 14)));
    v.lo.even.wx = (int2)(-1, -2);
    CHECK(v.s6 == -1 && v.s0 == -2 && v.s2 == 2);
    v.s01 = v.s10;
    v.s23 += (int2)(10, 20);
    v.s4++;
    CHECK(all(v.lo == (int8)(1, -2, 12, 23, 5, 5, -1, 7)));
    v[OPAQUE(9)] = 90;
    CHECK(v.s9 == 90 && v[OPAQUE(15)] == 15 && (v + 1)[OPAQUE(8)] == 9 && v.s76[OPAQUE(1)] == -1);
}

kernel void three_lanes_take_the_room_of_four(CHECKS) {
    int3 v = (int3)(OPAQUE(1), 2, 3);
    CHECK(sizeof(v) == 16 && vec_step(v) == 4 && vec_step(short) == 1 && v.hi.x == 3);
    v.hi = (int2)(7, 8);
    v.odd = (int2)(5, 6);
    CHECK(all(v == (int3)(1, 5, 7)));
    CHECK(as_int4(v).z == 7 && as_int3((int4)(v, 0)).y == 5);
}

kernel void comparisons_give_masks(CHECKS) {
    uchar2 small = (uchar2)(OPAQUE(1), 200);
    CHECK(sizeof(small < small) == 2 && (small > (uchar)100).y == -1 && (small > (uchar)100).x == 0);
    CHECK(all(small + small == (uchar2)(2, 144)) && all(small << (uchar2)(9, 1) == (uchar2)(2, 144)));
    float2 real = (float2)(OPAQUE(0.0f), NAN);
    CHECK(all(!real == (int2)(-1, 0)) && all((real != real) == (int2)(0, -1)));
    int2 some = (int2)(OPAQUE(0), 4);
    CHECK(all((some && 1) == (int2)(0, -1)) && all((some || (int2)(2, 0)) == -1));
}

kernel void vector_conditions_select_by_the_top_bit(CHECKS) {
    int4 test = (int4)(OPAQUE(1), -1, 0, INT_MIN);
    CHECK(all((test ? (float4)(1) : (float4)(2)) == (float4)(2, 1, 2, 1)));
    CHECK(all((test ? 1 : 2) == (int4)(2, 1, 2, 1)));
    CHECK(all((test.x ? test : 0) == test));
}

kernel void reinterpretation_is_little_endian(CHECKS) {
    CHECK(as_uchar4(OPAQUE(0x04030201)).y == 2 && as_uchar4(0x04030201).w == 4);
    CHECK(as_ulong((uint2)(OPAQUE(1), 2)) == 0x200000001);
}

//! run each_item_writes_its_own_lane global=4
//!   int[] 0*4 => 10 11 12 13
kernel void each_item_writes_its_own_lane(global int4 *shared) {
    switch (get_global_id(0)) {
    case 0: shared->x = 10; break;
    case 1: shared[0].s1 = 11; break;
    case 2: (*shared).hi.lo = 12; break;
    default: shared[0][get_global_id(0)] = 13;
    }
}

kernel void a_swizzle_takes_a_subscript(CHECKS) {
    int4 v = (int4)(1, 2, 3, 4);
    v.hi[OPAQUE(1)] = 9;
    v.wx[OPAQUE(1)] += 5;
    CHECK(all(v == (int4)(6, 2, 3, 9)) && (v + 1).zyx[OPAQUE(0)] == 4);
    CHECK(v.s1200000000000000[OPAQUE(9)] == 6 && v.s0000000000000003[OPAQUE(15)] == 9);
}

kernel void true_is_a_mask_in_a_cast_but_not_in_a_literal(CHECKS) {
    bool truth = OPAQUE(1);
    CHECK(all((int4)truth == -1) && all((int4)(truth) == 1) && all((float2)(truth) == 1.0f));
}

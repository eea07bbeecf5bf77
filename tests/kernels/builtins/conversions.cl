kernel void floats_round_to_integers(CHECKS) {
    float4 x = OPAQUE((float4)(2.5f, -2.5f, 3.5f, -0.25f));
    CHECK(all(convert_int4(x) == (int4)(2, -2, 3, 0)));
    CHECK(all(convert_int4_rte(x) == (int4)(2, -2, 4, 0)));
    CHECK(all(convert_short4_rte(x) == (short4)(2, -2, 4, 0)));
    CHECK(all(convert_uchar4_sat_rte(x) == (uchar4)(2, 0, 4, 0)));
    CHECK(all(convert_char4_rtp(x) == (char4)(3, -2, 4, 0)));
    CHECK(all(convert_long4_rtn(x) == (long4)(2, -3, 3, -1)));
}

kernel void floats_saturate(CHECKS) {
    float4 x = OPAQUE((float4)(NAN, INFINITY, -1e30f, 0x1p31f));
    CHECK(all(convert_int4_sat(x) == (int4)(0, INT_MAX, INT_MIN, INT_MAX)));
    CHECK(all(convert_uint4_sat(x) == (uint4)(0, UINT_MAX, 0, 1u << 31)));
    CHECK(all(convert_char4_sat_rte(x) == (char4)(0, 127, -128, 127)));
    CHECK(all(convert_long4_sat(x) == (long4)(0, LONG_MAX, LONG_MIN, 1L << 31)));
    CHECK(convert_int_sat(OPAQUE(0x1.fffffep30f)) == 0x7fffff80);
}

kernel void integers_saturate(CHECKS) {
    CHECK(convert_uchar_sat(OPAQUE(-1)) == 0 && convert_char_sat(OPAQUE((uchar)200)) == 127);
    CHECK(convert_int_sat(OPAQUE(UINT_MAX)) == INT_MAX && convert_ulong_sat(OPAQUE((short)-3)) == 0);
    CHECK(convert_short_sat(OPAQUE(LONG_MIN)) == SHRT_MIN && convert_uint_sat(OPAQUE(1L << 32)) == UINT_MAX);
}

kernel void integers_round_to_floats(CHECKS) {
    int4 x = OPAQUE((int4)(0x1000001, -0x1000001, INT_MIN, 0));
    CHECK(all(convert_float4_rtz(x) == (float4)(0x1p24f, -0x1p24f, -0x1p31f, 0)));
    CHECK(all(convert_float4_rtp(x) == (float4)(0x1.000002p24f, -0x1p24f, -0x1p31f, 0)));
    CHECK(all(convert_float4_rtn(x) == (float4)(0x1p24f, -0x1.000002p24f, -0x1p31f, 0)));
    CHECK(convert_float_rtz(OPAQUE(ULONG_MAX)) == 0x1.fffffep63f && convert_float_rtp(OPAQUE(ULONG_MAX)) == 0x1p64f);
    CHECK(convert_float_rte(OPAQUE(0x1000001000000001L)) == 0x1.000002p60f);
}

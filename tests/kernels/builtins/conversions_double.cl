//! requires cl_khr_fp64

kernel void doubles_round_to_floats(CHECKS) {
    double4 x = OPAQUE((double4)(1 + 0x1p-40, -1e300, 0x1p-200, INFINITY));
    CHECK(all(as_uint4(convert_float4_rtz(x)) == (uint4)(0x3f800000, 0xff7fffff, 0, 0x7f800000)));
    CHECK(all(as_uint4(convert_float4_rtn(x)) == (uint4)(0x3f800000, 0xff800000, 0, 0x7f800000)));
    CHECK(all(as_uint2(convert_float2_rtp(x.xy)) == (uint2)(0x3f800001, 0xff7fffff)));
    CHECK(isnan(convert_float_rtz(OPAQUE(as_double(0x7ff0000000000001)))));
    CHECK(convert_double_rtn(OPAQUE(LONG_MAX)) == 0x1.fffffffffffffp62);
}

kernel void doubles_round_to_halves_once(CHECKS) {
    ushort bits;
    vstore_half(OPAQUE(1 + 0x1p-11 + 0x1p-50), 0, (half *)&bits);
    CHECK(bits == 0x3c01);
}

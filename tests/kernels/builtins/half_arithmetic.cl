#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void conversions_round_and_saturate(CHECKS) {
    CHECK(as_ushort(convert_half_rtz(OPAQUE(100000))) == 0x7bff);
    CHECK(as_ushort(convert_half_rtp(OPAQUE(65505))) == 0x7c00);
    CHECK(convert_half_rtn(OPAQUE((short)-2049)) == -2050.0h && convert_half_rtp(OPAQUE(1.0001f)) == 0x1.004p0h);
    CHECK(convert_char_sat(OPAQUE(300.0h)) == 127 && convert_int_sat(OPAQUE((half)INFINITY)) == INT_MAX);
}

kernel void lengths_do_not_overflow(CHECKS) {
    CHECK(length(OPAQUE((half2)(3000, 4000))) == 5000.0h);
    CHECK(all(isnan(OPAQUE((half2)(NAN, 1))) == (short2)(-1, 0)));
}

kernel void halves_and_integers(CHECKS) {
    CHECK(convert_half(OPAQUE(2051)) == 2052.h && convert_half(OPAQUE((short)-2049)) == -2048.h);
    CHECK(convert_half(OPAQUE(65519l)) == 65504.h && isinf(convert_half(OPAQUE(1ul << 40))));
    CHECK((long)as_half(OPAQUE((ushort)0xfbff)) == -65504 && (ulong)as_half(OPAQUE((ushort)0x4100)) == 2);
    CHECK((int)(half)OPAQUE(2051) == 2052 && (uchar)as_half(OPAQUE((ushort)0x5bf8)) == 255);
}

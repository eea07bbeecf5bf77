bool near(float value, float wanted) { return fabs(value - wanted) <= fabs(wanted) * 4 * FLT_EPSILON; }

kernel void classification(CHECKS) {
    float4 x = OPAQUE((float4)(NAN, -INFINITY, -0.0f, FLT_MIN));
    CHECK(all(isnan(x) == (int4)(-1, 0, 0, 0)) && all(isinf(x) == (int4)(0, -1, 0, 0)));
    CHECK(all(isfinite(x) == (int4)(0, 0, -1, -1)) && all(isnormal(x) == (int4)(0, 0, 0, -1)));
    CHECK(all(signbit(x.yzw) == (int3)(-1, -1, 0)));
    CHECK(isnan(x.x) == 1 && isnotequal(x.x, x.x) == 1 && !islessgreater(x.x, 1.0f) && isunordered(1.0f, x.x) == 1);
}

kernel void common_functions(CHECKS) {
    CHECK(all(as_uint4(sign(OPAQUE((float4)(NAN, -0.0f, -7, 1e-30f)))) == as_uint4((float4)(0, -0.0f, -1, 1))));
    CHECK(all(step(1.0f, OPAQUE((float2)(0.5f, 1))) == (float2)(0, 1)));
    CHECK(near(smoothstep(1.0f, 5.0f, OPAQUE(2.0f)), 0.15625f) && mix(OPAQUE(2.0f), 6.0f, 0.25f) == 3);
    CHECK(near(degrees(OPAQUE(M_PI_F)), 180) && near(radians(OPAQUE(90.0f)), M_PI_2_F));
}

kernel void lengths_neither_overflow_nor_underflow(CHECKS) {
    CHECK(near(length(OPAQUE((float2)(3e37f, 4e37f))), 5e37f));
    CHECK(near(length(OPAQUE((float2)(3e-37f, 4e-37f))), 5e-37f));
    CHECK(near(normalize(OPAQUE((float3)(0, 3e37f, -4e37f))).z, -0.8f));
    CHECK(near(normalize(OPAQUE((float2)(3e-37f, 4e-37f))).x, 0.6f));
    CHECK(near(normalize(OPAQUE((float2)(0x1p-40f, 0x1p70f))).x, 0x1p-110f));
    CHECK(all(normalize(OPAQUE((float4)0)) == 0) && all(isnan(normalize(OPAQUE((float2)(NAN, 1))))));
    float2 unbounded = normalize(OPAQUE((float2)(-INFINITY, 5)));
    CHECK(near(unbounded.x, -1) && unbounded.y == 0);
    CHECK(all(cross(OPAQUE((float4)(1, 2, 3, 9)), (float4)(4, 5, 6, 9)) == (float4)(-3, 6, -3, 0)));
}

kernel void a_nan_differs_from_itself(CHECKS) {
    float nan = as_float(OPAQUE(0xffc00001u)), infinity = as_float(OPAQUE(0xff800000u));
    CHECK(nan != nan && !(nan == nan) && !(nan <= nan));
    CHECK(!(infinity != infinity) && infinity == infinity && infinity >= infinity);
}

// A device may flush denormals, but it may not give the wrong one.
kernel void extremes_of_denormals(CHECKS) {
    float small = as_float(OPAQUE(1)), large = as_float(OPAQUE(2));
    CHECK(as_int(max(small, large)) != 1 && as_int(max(large, small)) != 1 && as_int(fmax(small, large)) != 1);
    CHECK(as_int(min(small, large)) != 2 && as_int(min(large, small)) != 2 && as_int(fmin(large, small)) != 2);
    CHECK(as_int(clamp(-small, 0.0f, 1.0f)) << 1 == 0);
}

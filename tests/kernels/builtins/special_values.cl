// The identities of algebra that drivers most often apply to floats, and that special values break.
kernel void survive_the_drivers_optimiser(CHECKS) {
    float infinity = as_float(OPAQUE(0x7f800000)), nan = as_float(OPAQUE(0x7fc00000));
    float zero = as_float(OPAQUE(0)), minus_zero = as_float(OPAQUE(0x80000000)), minus_half = OPAQUE(-0.5f);
    CHECK(isnan(infinity - infinity) && isnan(infinity * 0.0f) && isnan(nan * 0.0f) && isnan(0.0f / zero));
    CHECK(nan != nan && !(nan < zero) && !(nan >= zero));
    CHECK(as_uint(minus_zero + 0.0f) == 0 && as_uint(0.0f - zero) == 0);
    CHECK(as_uint(minus_half * 0.0f) == 0x80000000 && as_uint((float)(int)minus_half) == 0);
    CHECK((int)(float)OPAQUE(16777217) == 16777216);
}

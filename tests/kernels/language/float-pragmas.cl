//! options -cl-fast-relaxed-math -Wp,-DBIG=16777216.0f

#pragma float_control(precise, on, push)
bool is_nan(float x) { return x != x; }
float cancelled(float x) { return (x + BIG) - BIG; }
#pragma float_control(pop)

kernel void precision_can_be_taken_back_from_the_options(CHECKS) {
    CHECK(is_nan(as_float(OPAQUE(0x7fc00000))));
    CHECK(cancelled(OPAQUE(1.0f)) == 0);
}

kernel void every_setting_of_a_pragma_counts(CHECKS) {
#pragma clang fp reassociate(off) contract(off)
    float x = OPAQUE(1.0f + 0x1p-12f);
    CHECK(x * x - OPAQUE(1.0f + 0x1p-11f) == 0);
    CHECK((OPAQUE(1.0f) + BIG) - BIG == 0);
}

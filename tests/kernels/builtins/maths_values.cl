// What tests/e2e/maths leaves out: results that people expect to be exact, second results, and vector forms.

kernel void simple_results_are_exact(CHECKS) {
    CHECK(pow(OPAQUE(2.0f), OPAQUE(10.0f)) == 1024);
    CHECK(pow(OPAQUE(-1.1f), OPAQUE(2.0f)) == 1.1f * 1.1f);
    CHECK(pow(OPAQUE(0.3f), OPAQUE(1.0f)) == 0.3f);
    CHECK(cbrt(OPAQUE(-27.0f)) == -3);
    CHECK(sqrt(OPAQUE(49.0f)) == 7);
    CHECK(hypot(OPAQUE(3.0f), OPAQUE(4.0f)) == 5);
    CHECK(exp(OPAQUE(0.0f)) == 1 && exp2(OPAQUE(-5.0f)) == 0.03125f);
    CHECK(log2(OPAQUE(4096.0f)) == 12 && log10(OPAQUE(1000.0f)) == 3);
    CHECK(cos(OPAQUE(0.0f)) == 1 && sinpi(OPAQUE(2.5f)) == 1);
    CHECK(tgamma(OPAQUE(7.0f)) == 720);
    CHECK(erf(OPAQUE(5.0f)) == 1 && erfc(OPAQUE(0.0f)) == 1 && tanh(OPAQUE(-50.0f)) == -1);
}

kernel void prescribed_angles_are_exact(CHECKS) {
    CHECK(atanpi(OPAQUE(-INFINITY)) == -0.5f);
    CHECK(atan2pi(OPAQUE(INFINITY), OPAQUE(-INFINITY)) == 0.75f);
    CHECK(atan2pi(OPAQUE(-0.0f), OPAQUE(-2.0f)) == -1);
    CHECK(acospi(OPAQUE(-1.0f)) == 1 && asinpi(OPAQUE(1.0f)) == 0.5f);
}

kernel void parts_of_numbers(CHECKS) {
    CHECK(ilogb(OPAQUE(-40.0f)) == 5);
    CHECK(ilogb(OPAQUE(0.0f)) == FP_ILOGB0 && ilogb(OPAQUE(NAN)) == FP_ILOGBNAN && ilogb(OPAQUE(INFINITY)) == INT_MAX);
    CHECK(as_uint(nan(OPAQUE(5u))) == 0x7fc00005);
    float whole;
    CHECK(fract(OPAQUE(-1.25f), &whole) == 0.75f && whole == -2);
    CHECK(modf(OPAQUE(-1.25f), &whole) == -0.25f && whole == -1);
}

kernel void vectors_give_second_results_in_any_space(CHECKS) {
    local int3 exponents;
    float3 values = (float3)(OPAQUE(6.0f), -0.25f, 0);
    CHECK(all(frexp(values, &exponents) == (float3)(0.75f, -0.5f, 0)));
    CHECK(all(exponents == (int3)(3, -1, 0)));
    CHECK(all(ldexp(values, OPAQUE(2)) == (float3)(24, -1, 0)));
    CHECK(all(fmax(values, OPAQUE(-0.125f)) == (float3)(6, -0.125f, 0)));
}

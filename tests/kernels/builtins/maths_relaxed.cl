//! options -cl-fast-relaxed-math

#define NEAR(result, exact) CHECK(fabs((result) - (exact)) < 0x1p-9f)

kernel void relaxed_functions(CHECKS) {
    float x = OPAQUE(0.75f), cosine;
    NEAR(sincos(x, &cosine), 0.681639f);
    NEAR(cosine, 0.731689f);
    NEAR(tan(x), 0.931596f);
    NEAR(exp(x), 2.117000f);
    NEAR(exp10(x), 5.623413f);
    NEAR(log(x), -0.287682f);
    NEAR(log10(x), -0.124939f);
    NEAR(powr(x, OPAQUE(2.5f)), 0.487139f);
    NEAR(pow(-x, OPAQUE(3.0f)), -0.421875f);
    NEAR(pown(-x, OPAQUE(-2)), 1.777778f);
    NEAR(pow(OPAQUE(0.0f), x), 0);
}

kernel void native_functions(CHECKS) {
    float x = OPAQUE(0.75f);
    NEAR(native_sin(x), 0.681639f);
    NEAR(native_cos(x), 0.731689f);
    NEAR(native_exp2(x), 1.681793f);
    NEAR(native_log2(x), -0.415037f);
    NEAR(native_sqrt(x), 0.866025f);
    NEAR(native_rsqrt(x), 1.154701f);
    NEAR(native_recip(x), 1.333333f);
    NEAR(native_divide(OPAQUE(3.0f), x), 4);
}

// A denormal may count as zero, but as nothing else.
kernel void logarithm_of_a_denormal(CHECKS) {
    float logarithm = log2(as_float(OPAQUE(0x2000)));
    CHECK(logarithm < -135.5f);
}

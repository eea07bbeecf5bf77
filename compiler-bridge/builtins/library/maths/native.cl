// `native_` functions are the hardware's. `half_` functions are too, where that meets 8192 ULP and the special values.

@lanewise
@for NAME in sin cos exp2 log2 sqrt rsqrt
float native_$NAME(float x) { return __ir_fast(float, "$NAME", x); }

@lanewise

float native_divide(float x, float y) { return __ir_fast(float, "fdiv", x, y); }
float native_recip(float x) { return native_divide(1.0f, x); }
float native_tan(float x) { return native_divide(native_sin(x), native_cos(x)); }
float native_exp(float x) { return native_exp2(x * __log2_e_float()); }
float native_exp10(float x) { return native_exp2(x * __log2_10_float()); }
float native_log(float x) { return native_log2(x) * __ln2_float(); }
float native_log10(float x) { return native_log2(x) * (__log10_2_short_float() + __log10_2_short_rest_float()); }
float native_powr(float x, float y) { return native_exp2(y * native_log2(x)); }

float half_divide(float x, float y) { return x / y; }
float half_recip(float x) { return 1 / x; }
float half_rsqrt(float x) { return rsqrt(x); }
float half_powr(float x, float y) { return powr(x, y); }

float half_sqrt(float x) {
#if __CLVK_BOUNDED_ROOTS32
    return __ir(float, "sqrt", x);
#else
    return __is_positive(x) ? __ir(float, "sqrt", x) : __special_sqrt(x);
#endif
}

float half_exp2(float x) {
#if __CLVK_TIGHT_EXP2
    return __ir(float, "exp2", x);
#else
    return __is_below(x, 128) ? __ir(float, "exp2", x) : isnan(x) ? x : __is_negative(x) ? 0.0f : INFINITY;
#endif
}

float half_exp(float x) { return half_exp2(x * __log2_e_float()); }
float half_exp10(float x) { return half_exp2(x * __log2_10_float()); }

float half_log2(float x) {
    // Next to 1 the hardware promises only a small absolute error.
    float f = x - 1, series = f * __mad(f, -0.5f * __log2_e_float(), __log2_e_float());
    float logarithm = __ir(float, "log2", __normal(x)) - __denormal_shift(x);
    return __log_or_special(x, __is_below(f, 0x1p-6f) ? series : logarithm);
}

float half_log(float x) { return half_log2(x) * __ln2_float(); }
float half_log10(float x) { return half_log2(x) * (__log10_2_short_float() + __log10_2_short_rest_float()); }

// The bound is relative, so the zeros of these need the accurate reduction.
@lanewise
@for NAME in sin cos tan
float half_$NAME(float x) { return $NAME(x); }

// Exponentials: x = k ln 2 + r, then a polynomial in r and a scaling by 2^k.

// 2^(x (factor + factor_rest)), on hardware whose exp2 leaves room to correct for the product's rounding.
float __tight_exp2_of_product(float x, float factor, float factor_rest) {
    float product = x * factor, power = __ir(float, "exp2", product);
    // Only constants are negated, which costs nothing.
    float excess = __mad(x, -factor_rest, __residual(x, -factor, product));
    float corrected = __mad(power, excess * -__ln2_float(), power);
    return __is_below(corrected, INFINITY) ? corrected : power;
}

@lanewise
@flushing
@for T,BIAS in float,127 double,1023

// p 2^k, where these are the parts of an exponential of x. Beyond the range they may be anything.
$T __exp_from_parts($T x, $T p, $T k) {
    if (__is_below(k, $BIAS - 2)) return p * __power_of_two_$T((int)k);
    $T scaled = __scale(p, (int)k), limit = __is_negative(x) ? ($T)0 : $T.max;
    return __nan_or(x, __is_below(k, 2 * $BIAS - 4) ? scaled : limit);
}

$T __less_ln2_multiple($T x, $T k) { return __mad(k, -__ln2_short_rest_$T(), __mad(k, -__ln2_short_$T(), x)); }

// Accurate whatever the build options, for other functions' use.
$T __exp($T x) {
#if $T.bits == 32 && __CLVK_TIGHT_EXP2 && !__CLVK_DENORMALS32
    return __tight_exp2_of_product(x, __log2_e_float(), __log2_e_rest_float());
#else
    $T k = __nearest_product(x, __log2_e_$T()), r = __less_ln2_multiple(x, k);
    return __exp_from_parts(x, __mad(__mad(__exp_tail(r), r, ($T)1), r, ($T)1), k);
#endif
}

$T exp($T x) {
#if $T.bits == 32 && __CLVK_RELAXED_MATH
    return native_exp(x);
#else
    return __exp(x);
#endif
}

$T exp2($T x) {
#if $T.bits == 32 && (__CLVK_RELAXED_MATH || (__CLVK_TIGHT_EXP2 && !__CLVK_DENORMALS32))
    return native_exp2(x);
#else
    $T k = __nearest_product(x, ($T)1), r = x - k;
    return __exp_from_parts(x, __mad(__exp2_slope(r), r, ($T)1), k);
#endif
}

$T exp10($T x) {
#if $T.bits == 32 && __CLVK_RELAXED_MATH
    return native_exp10(x);
#elif $T.bits == 32 && __CLVK_TIGHT_EXP2 && !__CLVK_DENORMALS32
    return __tight_exp2_of_product(x, __log2_10_float(), __log2_10_rest_float());
#else
    $T k = __nearest_product(x, __log2_10_$T());
    $T r = __mad(k, -__log10_2_short_rest_$T(), __mad(k, -__log10_2_short_$T(), x));
    return __exp_from_parts(x, __mad(__exp10_slope(r), r, ($T)1), k);
#endif
}

@lanewise
@flushing
@for T,OVERFLOW in float,89.0f double,710.0f

$T expm1($T x) {
    $T limited = fmin(fmax(x, ($T)-$T.precision), ($T)$OVERFLOW), k = __nearest_product(limited, __log2_e_$T());
    $T high = __mad(k, -__ln2_short_$T(), limited), low = k * -__ln2_short_rest_$T(), r = high + low;
    // Half of 2^k (1 + r + ...) - 1, as 2^k alone may overflow. Only what is exact cancels.
    $T scale = __power_of_two_$T((int)k - 1);
    $T result = 2 * __mad(scale, __mad(r * r, __exp_tail(r), low), __mad(scale, high, scale - 0.5f));
    return __nan_or(x, __tiny_or(x, result));
}

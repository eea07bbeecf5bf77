// Logarithms: x = 2^k (1 + f) with 1 + f between the square roots of 1/2 and 2.

@flushing

// ln(1 + f).
float __log_near_one(float f) { return __mad(f * f, __log_tail(f), f); }

double __log_near_one(double f) {
    // ln(1 + f) is 2 atanh(s), and 2 s is f - f s, which is f - f^2 / 2 + s f^2 / 2.
    double s = f * __reciprocal(2 + f), square = s * s, half_square = 0.5 * f * f;
    return f + __mad(s, __mad(square, __atanh_tail(square), half_square), -half_square);
}

@lanewise
@flushing
@for T in float double

// (m, k) such that x = m 2^k with m in [least, 2 least), for a positive x.
$T2 __log_parts($T x, $T least) {
    $T.unsigned bits = as_$T.unsigned(__normal(x));
    $T.signed k = ($T.signed)(bits - as_$T.unsigned(least)) >> ($T.precision - 1);
    return ($T2)(as_$T(bits - (($T.unsigned)k << ($T.precision - 1))), ($T)((int)k - __denormal_shift(x)));
}

// (f, k).
$T2 __log_reduced($T x) {
    $T2 parts = __log_parts(x, 0.5f * __sqrt2_$T());
    return ($T2)(parts.x - 1, parts.y);
}

// `ordinary` if x is positive and finite, else the logarithm of x in any base.
$T __log_or_special($T x, $T ordinary) {
#if $T.bits == 32 && __CLVK_TIGHT_EXP2 && !__CLVK_DENORMALS32
    return __is_positive(x) ? ordinary : __ir(float, "log2", x) * INFINITY;
#else
    return __is_positive(x) ? ordinary : __is_zero(x) ? $T.min : __is_negative(x) ? ($T)NAN : x;
#endif
}

// Accurate whatever the build options, for other functions' use.
$T __log($T x) {
    $T2 reduced = __log_reduced(x);
    return __log_or_special(x, __mad(reduced.y, __ln2_$T(), __log_near_one(reduced.x)));
}

// ln(1 + x) + doublings ln 2, for a finite x above -1.
$T __log1p($T x, int doublings) {
    // -k, in the place of an exponent.
    $T.unsigned fraction = (($T.unsigned)1 << ($T.precision - 1)) - 1;
    $T.unsigned lowering = (as_$T.unsigned(0.5f * __sqrt2_$T()) + fraction - as_$T.unsigned(1 + x)) & ~fraction;
    // f is x 2^-k - (1 - 2^-k), which does not pass through the rounded sum. 2^-k alone might not be normal.
    $T f = as_$T(as_$T.unsigned(x) + lowering) - __mad(($T)-0.25f, as_$T(as_$T.unsigned(($T)4) + lowering), ($T)1);
    int unit = (fraction + 1) >> ($T.bits - 32), halvings = (int)(lowering >> ($T.bits - 32)) - doublings * unit;
    return __mad(($T)halvings, -__ln2_$T() * __power_of_two_$T(-(int)ctz(unit)), __log_near_one(f));
}

$T log($T x) {
#if $T.bits == 32 && __CLVK_RELAXED_MATH
    return native_log(x);
#else
    return __log(x);
#endif
}

$T log2($T x) {
#if $T.bits == 32 && __CLVK_RELAXED_MATH
    return native_log2(x);
#else
    $T2 reduced = __log_reduced(x);
    return __log_or_special(x, __mad(__log_near_one(reduced.x), __log2_e_$T(), reduced.y));
#endif
}

$T log10($T x) {
#if $T.bits == 32 && __CLVK_RELAXED_MATH
    return native_log10(x);
#else
    $T2 reduced = __log_reduced(x);
    $T small = __mad(__log_near_one(reduced.x), __log10_e_$T(), reduced.y * __log10_2_short_rest_$T());
    return __log_or_special(x, __mad(reduced.y, __log10_2_short_$T(), small));
#endif
}

$T log1p($T x) {
    $T result = __log_or_special(1 + x, __log1p(x, 0));
    // For floats the arithmetic keeps the sign of a zero, if the driver does.
    return $T.bits == 32 && __CLVK_SPECIAL_VALUES32 ? result : __tiny_or(x, result);
}

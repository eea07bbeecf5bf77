// The error function and its complement.

@lanewise
@for T,UNDERFLOW in float,10.1f double,27.3f

// For |x| below 1/2.
$T __small_erf($T x) { return x * __erf_slope(x * x); }

// Of |x|, from 1/2.
$T __large_erfc($T x) {
    $T a = fmin(fabs(x), ($T)$UNDERFLOW), square = a * a, inverse = __reciprocal(a + 3);
    $T scaled = inverse * __erfc_scaled(__mad(a, inverse, ($T)-0.5f));
    return __mad(scaled, __residual(-a, a, square), scaled) * __exp(-square);
}

$T erf($T x) {
#if $T.bits == 32
    // Next to 1 the complement needs little relative accuracy.
    $T large = 1 - __ir(float, "exp2", __log2_erfc(fmin(fabs(x), 4.0f))), small = __small_erf(fabs(x));
    return __keep_nan(x, __times_sign(fabs(x) >= 0.5f ? large : small, x));
#else
    return __keep_nan(x, __times_sign(fabs(x) >= 0.5f ? 1 - __large_erfc(x) : __small_erf(fabs(x)), x));
#endif
}

$T erfc($T x) {
    if (__is_below(x, 0.5f)) return 1 - __small_erf(x);
    $T tail = __is_below(x, $UNDERFLOW) ? __large_erfc(x) : ($T)0;
    return isnan(x) ? x : __is_negative(x) ? 2 - tail : tail;
}

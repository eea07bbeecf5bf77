// Arc sine, arc cosine and arc tangent, in radians and in half turns.

@lanewise
@flushing
@for T in float double

// The arc sine of an |x| up to 1/2, or else of sqrt((1 - |x|) / 2), as its argument and what must be added to that.
$T2 __asin_parts($T x) {
    bool is_small = __is_below(x, 0.5f);
    $T square = is_small ? x * x : __mad(fabs(x), ($T)-0.5f, ($T)0.5f);
    $T r = is_small ? fabs(x) : __moderate_sqrt(square);
    return ($T2)(r, r * square * __asin_tail(square));
}

// multiple pi/2 + factor asin, for small whole factors.
$T __asin_sum(float multiple, float factor, $T2 parts) {
    $T rest = __mad(($T)factor, parts.y, multiple * (0.5f * __pi_rest_$T()));
    return __mad(($T)factor, parts.x, multiple * (0.5f * __pi_$T())) + rest;
}

$T __within_one($T x, $T result) { return __magnitude_bits(x) <= as_$T.unsigned(($T)1) ? result : ($T)NAN; }

$T asin($T x) {
    $T2 parts = __asin_parts(x);
    $T size = __is_below(x, 0.5f) ? parts.x + parts.y : __asin_sum(1, -2, parts);
    return __within_one(x, __linear_or(x, ($T)1, __times_sign(size, x)));
}

$T acos($T x) {
    bool is_small = __is_below(x, 0.5f);
    float factor = is_small ? -1.0f : 2.0f, multiple = is_small ? 1.0f : __is_negative(x) ? 2.0f : 0.0f;
    return __within_one(x, __asin_sum(multiple, __is_negative(x) ? -factor : factor, __asin_parts(x)));
}

// For x in [0, 1].
$T __atan_of_ratio($T x) {
    $T square = x * x;
    return __linear_or(x, ($T)1, __mad(x * square, __atan_tail(square), x));
}

$T atan($T x) {
    bool is_small = __is_below(x, 1);
    $T ratio = is_small ? fabs(x) : __reciprocal(__is_below(x, 0x1p64f) ? fabs(x) : ($T)0x1p64f);
    $T square = ratio * ratio;
    $T angle = ratio + __mad(ratio * square, __atan_tail(square), is_small ? ($T)0 : -0.5f * __pi_rest_$T());
    return __nan_or(x, __linear_or(x, ($T)1, __times_sign(is_small ? angle : 0.5f * __pi_$T() - angle, x)));
}

@lanewise
@for T in float double

$T asinpi($T x) { return copysign(asin(x) * __inverse_pi_$T(), x); }

$T acospi($T x) { return acos(x) * __inverse_pi_$T(); }

$T atanpi($T x) { return copysign(atan(x) * __inverse_pi_$T(), x); }

// The angle of (x, y) from that of its reflection into the first octant, in units of which `half_turn` make one.
$T __unfold_octant($T y, $T x, $T angle, $T half_turn) {
    // Two infinities have no ratio, nor have two zeros.
    if (fabs(y) == fabs(x)) angle = 0.25f * half_turn;
    if ((fabs(y) < as_$T(__least_$T())) & (fabs(x) < as_$T(__least_$T()))) angle = 0;
    if (fabs(y) > fabs(x)) angle = 0.5f * half_turn - angle;
    if (__is_negative(x)) angle = half_turn - angle;
    return __keep_nan(x, __keep_nan(y, __times_sign(angle, y)));
}

// The smaller and the larger of |x| and |y|; a NaN stays.
$T2 __by_size($T y, $T x) { return fabs(y) > fabs(x) ? ($T2)(fabs(x), fabs(y)) : ($T2)(fabs(y), fabs(x)); }

$T atan2($T y, $T x) {
    $T2 sides = __by_size(y, x);
    return __unfold_octant(y, x, __atan_of_ratio(sides.x / sides.y), __pi_$T());
}

$T atan2pi($T y, $T x) {
    $T2 sides = __by_size(y, x);
#if $T.bits == 32 && !__CLVK_ROUNDED_DIVIDE_SQRT32
    // The change of unit uses up the error that the hardware's division would need.
    $T ratio = __divide_rounded(sides.x, sides.y);
#else
    $T ratio = sides.x / sides.y;
#endif
    return __unfold_octant(y, x, __atan_of_ratio(ratio) * __inverse_pi_$T(), ($T)1);
}

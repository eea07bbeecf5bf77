// Hyperbolic functions and their inverses.

@lanewise
@flushing
@for T,OVERFLOW,LARGE in float,89.5f,0x1p13f double,710.5f,0x1p28f

// (e^|x| + sign e^-|x|) / 2, from the sinh and cosh of the reduced argument, which needs no division.
$T __exp_pair($T x, float sign) {
    $T limited = fmin(fabs(x), ($T)$OVERFLOW), k = __nearest_product(limited, __log2_e_$T());
    $T r = __less_ln2_multiple(limited, k), square = r * r;
    // Halved once more, as 2^(k - 1) may overflow.
    $T rising = __power_of_two_$T((int)k - 2), falling = sign * __power_of_two_$T(-2 - min((int)k, 64));
    $T even = rising + falling, odd = rising - falling;
    $T tails = __mad(odd, r * square * __sinh_tail(square), even * (square * __cosh_tail(square)));
    return __nan_or(x, 2 * (__mad(odd, r, even) + tails));
}

$T sinh($T x) { return __is_below(x, 0x1p-30f) ? x : copysign(__exp_pair(x, -1), x); }

$T cosh($T x) { return __exp_pair(x, 1); }

$T __small_tanh($T size) { return __mad(size * size * size, __tanh_tail(size * size), size); }

$T __large_tanh($T size) {
#if $T.bits == 32 && __CLVK_TIGHT_EXP2
    $T power = __ir(float, "exp2", size * (2 * __log2_e_float()));
#else
    $T power = exp(__is_below(size, 20) ? 2 * size : ($T)40);
#endif
    return __mad(__reciprocal(power + 1), ($T)-2, ($T)1);
}

$T tanh($T x) {
    $T size = fabs(x) >= 0.5625f ? __large_tanh(fabs(x)) : __small_tanh(fabs(x));
    return __keep_nan(x, __linear_or(x, ($T)1, __times_sign(size, x)));
}

// Beyond LARGE, both of these are ln(2 |x|).

$T asinh($T x) {
    bool is_large = !__is_below(x, $LARGE);
    $T square = x * x, excess = __refined_quotient(square, 1 + __moderate_sqrt(1 + square));
    $T size = __log1p(fabs(x) + (is_large ? ($T)-1 : excess), is_large);
    return __tiny_or(x, isfinite(x) ? __times_sign(size, x) : x);
}

$T acosh($T x) {
    bool is_large = !__is_below(x, $LARGE);
    $T above = x - 1, root = __moderate_sqrt(__mad(above, above, 2 * above));
    $T size = __log1p(is_large ? above : above + root, is_large);
    return as_$T.signed(x) < as_$T.signed(($T)1) ? ($T)NAN : isfinite(x) ? size : x;
}

$T atanh($T x) {
    $T size = 0.5f * __log1p(__refined_quotient(2 * fabs(x), 1 - fabs(x)), 0);
    return __tiny_or(x, copysign(__within_one(x, __is_below(x, 1) ? size : $T.max), x));
}

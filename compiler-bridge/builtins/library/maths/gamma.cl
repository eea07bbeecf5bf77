// The gamma function: by its recurrence for |x| below 8, else by Stirling's series and the reflection formula.

@lanewise
@for T,LIMIT in float,50.0f double,200.0f

// (p, e) such that gamma(x) is p / (1 + e) for x above 1/2, and 1 / (p (1 + e)) otherwise. Factorials are exact.
$T2 __gamma_recurrence($T x) {
    $T whole = __nearest_product(x, ($T)1), f = x - whole, product = 1;
    int n = (int)whole;
    for (int i = min(n, 1); i < max(n, 1); i++) product *= f + i;
    return ($T2)(product, f * __inverse_gamma_slope(f));
}

// ln(gamma(a)) - (a - 1/2) ln(a) + a.
$T __stirling_rest($T a) {
    $T inverse = __reciprocal(fmin(a, ($T)0x1p60f));
    return __mad(inverse, __stirling_tail(inverse * inverse), __ln_sqrt_2pi_$T());
}

bool __is_gamma_pole($T x) { return __is_zero(x) || (__is_negative(x) && __ir($T, "trunc", x) == x); }

$T tgamma($T x) {
    if (isnan(x) || __is_gamma_pole(x)) return __is_zero(x) ? copysign($T.max, x) : ($T)NAN;
    if (__is_below(x, 8)) {
        $T2 parts = __gamma_recurrence(x);
        return x > 0.5f ? __refined_quotient(parts.x, 1 + parts.y) : 1 / (parts.x + parts.x * parts.y);
    }
    // The product of a^(a - 1/2), e^-a and the rest, whose exponents are kept apart.
    $T a = fmin(fabs(x), ($T)$LIMIT);
    $T2 power = __power_parts(a - 0.5f, __extended_log2(a));
    $T k = __nearest_product(a, __log2_e_$T());
    $T size = power.x * __exp(__stirling_rest(a) - __less_ln2_multiple(a, k));
    int exponent = (int)(power.y - k);
    if (!__is_negative(x)) return __scale_far(size, exponent);
    return __scale_far(__refined_quotient(__pi_$T(), sinpi(x) * a * size), -exponent);
}

$T lgamma_r($T x, int *sign) {
    *sign = 1;
    if (!isfinite(x)) return fabs(x);
    if (__is_gamma_pole(x)) {
        *sign = 0;
        return $T.max;
    }
    if (__is_below(x, 8)) {
        $T2 parts = __gamma_recurrence(x);
        // This form keeps its relative accuracy at the zeros, 1 and 2.
        if (x > 0.5f) return __log1p(__refined_quotient((parts.x - 1) - parts.y, 1 + parts.y), 0);
        if (__is_negative(parts.x)) *sign = -1;
        return -__log(fabs(parts.x + parts.x * parts.y));
    }
    $T a = fabs(x), logarithm = __mad(a - 0.5f, __log(a) - 1, __stirling_rest(a) - 0.5f);
    if (!__is_negative(x)) return logarithm;
    $T sine = sinpi(x);
    if (__is_negative(sine)) *sign = -1;
    return -__log(fabs(sine) * a * __inverse_pi_$T()) - logarithm;
}

$T lgamma($T x) {
    int sign;
    return lgamma_r(x, &sign);
}

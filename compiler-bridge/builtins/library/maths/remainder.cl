// Exact remainders, by long division with as many quotient bits a step as an approximate reciprocal gets right.

@lanewise
@flushing
@for T,STEP in float,18 double,29

// For regular x and y: (|x| - *quotient |y|) / 2^__exponent(y), which is smaller than y's mantissa and of either sign.
// x's exponent must be no less than y's. The quotient wraps.
$T __long_division($T x, $T y, uint *quotient) {
    $T rest = __mantissa(x), divisor = __mantissa(y), inverse = __reciprocal(divisor);
    int remaining = __exponent(x) - __exponent(y);
    *quotient = 0;
    do {
        int step = min(remaining, $STEP);
        rest *= __power_of_two_$T(step);
        $T digit = __nearest_product(rest, inverse);
        rest = __residual(-digit, divisor, rest);
        *quotient = (*quotient << step) + (int)digit;
        remaining -= step;
    } while (remaining > 0);
    return rest;
}

bool __has_remainder($T x, $T y) { return isfinite(x) && !isnan(y) && !__is_zero(y); }

$T fmod($T x, $T y) {
    if (!__has_remainder(x, y)) return ($T)NAN;
    if (__magnitude_bits(x) < __magnitude_bits(y)) return x;
    uint quotient;
    $T rest = __long_division(x, y, &quotient);
    return copysign(__scale(rest < 0 ? rest + __mantissa(y) : rest, __exponent(y)), x);
}

$T remquo($T x, $T y, int *low_bits) {
    *low_bits = 0;
    if (!__has_remainder(x, y)) return ($T)NAN;
    if (__is_zero(x) || isinf(y) || __exponent(x) < __exponent(y) - 1) return __flushed(x);
    uint quotient = 0;
    $T rest = __exponent(x) < __exponent(y) ? 0.5f * __mantissa(x) : __long_division(x, y, &quotient);
    $T divisor = __mantissa(y), twice = 2 * fabs(rest);
    if (twice > divisor || (twice == divisor && (quotient & 1))) {
        quotient += rest < 0 ? -1 : 1;
        rest -= copysign(divisor, rest);
    }
    *low_bits = __is_negative(x) == __is_negative(y) ? (int)(quotient & 127) : -(int)(quotient & 127);
    return rest == 0 ? __zero_like(x) : __times_sign(__scale(rest, __exponent(y)), x);
}

$T remainder($T x, $T y) {
    int low_bits;
    return remquo(x, y, &low_bits);
}

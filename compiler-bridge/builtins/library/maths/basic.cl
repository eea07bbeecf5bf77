// Signs, extremes, rounding to integers, and the parts of a number. Every result is exact.

@lanewise
@for T in floats

$T fabs($T x) { return __ir($T, "fabs", x); }

$T copysign($T x, $T y) {
    $T.unsigned sign = ($T.unsigned)1 << ($T.bits - 1);
    return as_$T(($T.unsigned)((as_$T.unsigned(x) & ~sign) | (as_$T.unsigned(y) & sign)));
}

$T minmag($T x, $T y) {
    $T.unsigned x_size = __magnitude_bits(x), y_size = __magnitude_bits(y);
    return x_size < y_size ? x : y_size < x_size ? y : fmin(x, y);
}

$T maxmag($T x, $T y) {
    $T.unsigned x_size = __magnitude_bits(x), y_size = __magnitude_bits(y);
    return isunordered(x, y) | (x_size == y_size) ? fmax(x, y) : x_size > y_size ? x : y;
}

$T fdim($T x, $T y) { return isunordered(x, y) ? ($T)NAN : x > y ? x - y : ($T)0; }

$T nan($T.unsigned code) {
    $T.unsigned quiet = ($T.unsigned)1 << ($T.precision - 2);
    return as_$T(($T.unsigned)(as_$T.unsigned($T.max) | quiet | (code & (quiet - 1))));
}

$T nextafter($T x, $T y) {
    $T.signed from = as_$T.signed(x), to = as_$T.signed(y), size = $T.signed.max;
    if (isunordered(x, y)) return ($T)NAN;
    if (from == to || ((from | to) & size) == 0) return y;
    if ((from & size) == 0) return as_$T(($T.signed)((to & ~size) | 1));
    bool shrinks = (from ^ to) < 0 || (to & size) < (from & size);
    return as_$T(($T.signed)(shrinks ? from - 1 : from + 1));
}

$T round($T x) {
    // Adding exactly one half would carry the number just below it up to 1.
    $T almost_half = as_$T(($T.unsigned)(as_$T.unsigned(($T)0.5f) - 1));
    return copysign(__ir($T, "trunc", ($T)(fabs(x) + almost_half)), x);
}

$T modf($T x, $T *whole) {
    *whole = trunc(x);
    return copysign(isinf(x) ? ($T)0 : ($T)(x - *whole), x);
}

$T fract($T x, $T *whole) {
    $T almost_one = as_$T(($T.unsigned)(as_$T.unsigned(($T)1) - 1));
    *whole = floor(x);
    if (isnan(x)) return x;
    return isinf(x) || x == 0 ? copysign(($T)0, x) : fmin(($T)(x - *whole), almost_one);
}

$T mad($T x, $T y, $T z) { return __ir($T, "muladd", x, y, z); }

$T fmin($T x, @shared $T y) { return __ir($T, "fmin", x, y); }

$T fmax($T x, @shared $T y) { return __ir($T, "fmax", x, y); }

@lanewise
@for T in floats
@for NAME,OP in floor,floor ceil,ceil trunc,trunc rint,roundeven

$T $NAME($T x) {
#if __CLVK_SPECIAL_VALUES$T.bits
    return __ir($T, "$OP", x);
#else
    return copysign(__ir($T, "$OP", x), x);
#endif
}

@lanewise
@for T,BIAS in float,127 double,1023

$T frexp($T x, int *exponent) {
    *exponent = __is_regular(x) ? __exponent(x) + 1 : 0;
    return __is_regular(x) ? __times_sign(0.5f * __mantissa(x), x) : __flushed(x);
}

int ilogb($T x) {
    return __is_regular(x) ? __exponent(x) : __is_zero(x) ? FP_ILOGB0 : isnan(x) ? FP_ILOGBNAN : INT_MAX;
}

$T logb($T x) { return __is_regular(x) ? ($T)__exponent(x) : __is_zero(x) ? $T.min : fabs(x); }

$T ldexp($T x, @shared int n) {
    if (n > -$BIAS && n <= $BIAS) return x * __power_of_two_$T(n);
    $T scaled = __scale_far(__mantissa(x), __exponent(x) + clamp(n, -4 * $BIAS, 4 * $BIAS));
    return __is_regular(x) ? __times_sign(scaled, x) : __flushed(x);
}

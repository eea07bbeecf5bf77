// What the other files build on. docs/maths.md says what they may assume of a driver.

@for T,BIAS in float,127 double,1023

// Classification. Where single-precision denormals are not preserved they count as zero, whatever the hardware does.

bool __is_negative($T x) { return as_$T.signed(x) < 0; }

// The bits of the least positive value.
$T.unsigned __least_$T(void) { return $T.bits == 64 || __CLVK_DENORMALS32 ? 1 : 1 << 23; }

bool __is_zero($T x) { return __magnitude_bits(x) < __least_$T(); }

// Finite and above zero.
bool __is_positive($T x) { return as_$T.unsigned(x) - __least_$T() < as_$T.unsigned($T.max) - __least_$T(); }

// Finite and not zero.
bool __is_regular($T x) { return __is_positive(as_$T(__magnitude_bits(x))); }

// |x| < limit; false for a NaN.
bool __is_below($T x, float limit) {
#if __CLVK_SPECIAL_VALUES$T.bits
    return __ir($T, "fabs", x) < limit;
#else
    return __magnitude_bits(x) < as_$T.unsigned(($T)limit);
#endif
}

// As arguments, results are computed ahead of the test, which then needs no branch.
$T __nan_or($T x, $T result) { return isnan(x) ? x : result; }

// For functions that are x itself near zero.
$T __tiny_or($T x, $T result) { return __is_below(x, 0x1p-60f) ? x : result; }

// For a result whose arithmetic carries a NaN in x through, unless the driver takes it that there are none.
$T __keep_nan($T x, $T result) {
#if __CLVK_SPECIAL_VALUES$T.bits
    return result;
#else
    return __nan_or(x, result);
#endif
}

// For functions that are slope x near zero, when their own arithmetic flushes.
$T __linear_or($T x, $T slope, $T result) {
#if $T.bits == 64 && __CLVK_FLUSHES_DOUBLES
    return __is_below(x, 0x1p-60f) ? x * slope : result;
#else
    return result;
#endif
}

// Signs

$T __zero_like($T x) { return as_$T(as_$T.signed(x) & $T.signed.min); }

$T __flushed($T x) { return __is_zero(x) ? __zero_like(x) : x; }

// x, negated if `sign` has its sign bit set.
$T __times_sign($T x, $T sign) { return as_$T(as_$T.unsigned(x) ^ as_$T.unsigned(__zero_like(sign))); }

// x, negated if n is odd.
$T __times_parity($T x, uint n) { return as_$T(as_$T.unsigned(x) ^ ($T.unsigned)n << ($T.bits - 1)); }

// Exponents

// For a normal result.
$T __power_of_two_$T(int n) { return as_$T(($T.unsigned)(n + $BIAS) << ($T.precision - 1)); }

// x 2^n for x near 1 and n up to twice the normal range, rounded once.
$T __scale($T x, int n) { return __half_scale(x, n) * __power_of_two_$T(n - (n >> 1)); }

// For any n.
$T __scale_far($T x, int n) { return __scale(x, clamp(n, 4 - 2 * $BIAS, 2 * $BIAS)); }

// By how many bits x must be raised to be normal.
int __denormal_shift($T x) {
#if $T.bits == 64 || __CLVK_DENORMALS32
    return __magnitude_bits(x) >> ($T.precision - 1) == 0 ? $T.precision : 0;
#else
    return 0;
#endif
}

// A regular x is ±__mantissa(x) 2^__exponent(x), with the mantissa in [1, 2).
int __exponent($T x) {
    return (int)(__magnitude_bits(__normal(x)) >> ($T.precision - 1)) - $BIAS - __denormal_shift(x);
}

$T __mantissa($T x) {
    $T.unsigned fraction = as_$T.unsigned(__normal(x)) & ((($T.unsigned)1 << ($T.precision - 1)) - 1);
    return as_$T(fraction | as_$T.unsigned(($T)1));
}

@flushing
@for T in float double

// `mad` for terms that are not denormal, or too small to matter.
$T __mad($T x, $T y, $T z) { return __ir($T, "muladd", x, y, z); }

$T __half_scale($T x, int n) { return x * __power_of_two_$T(n >> 1); }

$T __normal($T x) {
#if $T.bits == 64 && __CLVK_FLUSHES_DOUBLES
    return __denormal_shift(x) ? __raised(x) * 0x1p-547 : x;
#else
    return __denormal_shift(x) ? x * __power_of_two_$T($T.precision) : x;
#endif
}

// The integer nearest to x y, if that is well within the precision. Additions are cheaper than a rounding operation.
$T __nearest_product($T x, $T y) {
    $T shift = ($T)(($T.unsigned)3 << ($T.precision - 2));
    return __mad(x, y, shift) - shift;
}

// Extra precision

// x y + z where the terms nearly cancel, without rounding the product. Exact when z is within a few ULP of -x y.
$T __residual($T x, $T y, $T z) {
#if __CLVK_FUSED_FMA$T.bits
    return __ir($T, "fma", x, y, z);
#else
    // Halves whose products are exact. y's is rounded, which saves a bit; x's is cut, which cannot overflow.
    $T.unsigned unit = ($T.unsigned)1 << ($T.precision + 1) / 2;
    $T x_high = as_$T(as_$T.unsigned(x) & -unit), x_low = x - x_high;
    $T y_high = as_$T((as_$T.unsigned(y) + unit / 2) & -unit), y_low = y - y_high;
    return __mad(x_low, y_low, __mad(x_high, y_low, __mad(x_low, y_high, __mad(x_high, y_high, z))));
#endif
}

// What rounding took from x + y.
$T __sum_error($T x, $T y) {
    $T sum = x + y, y_part = sum - x;
    return (x - (sum - y_part)) + (y - y_part);
}

// Quotients and roots of moderate values, which are well inside the range of normal floats.

// Residuals of these do not underflow either.
bool __is_moderate($T x) { return __is_moderate_positive(as_$T(__magnitude_bits(x))); }

bool __is_moderate_positive($T x) {
    uint least = __top_word(($T)($T.bits == 32 ? 0x1p-32f : 0x1p-120f));
    return __top_word(x) - least < __top_word(($T)($T.bits == 32 ? 0x1p48f : 0x1p120f)) - least;
}

uint __top_word($T x) { return as_$T.unsigned(x) >> ($T.bits - 32); }

// The number next to a positive x, in the direction of `sign`.
$T __neighbour($T x, $T sign) { return as_$T(as_$T.signed(x) + (as_$T.signed(sign) >> ($T.bits - 1) | 1)); }

// About 1 ULP.
$T __refined_quotient($T x, $T y) {
    $T inverse = __reciprocal(y), quotient = x * inverse;
    return __mad(__residual(-quotient, y, x), inverse, quotient);
}

// About 1 ULP; takes zero too.
$T __moderate_sqrt($T x) {
#if $T.bits == 32 && __CLVK_TIGHT_ROOTS32
    return __ir($T, "sqrt", x);
#else
    $T inverse = __moderate_rsqrt(x + FLT_MIN), root = x * inverse;
    // Halved, so that the square cannot overflow.
    return __mad(__mad(-root, 0.5f * root, 0.5f * x), inverse, root);
#endif
}

@flushing

// First guesses move 20 bits of a moderate |x| between the formats: conversions are slow on a GPU.
float __to_guess(double x) { return as_float((__top_word(x) - ((1023 - 127) << 20)) << 3); }

double __from_guess(float x) { return as_double((ulong)((as_uint(x) >> 3) + ((1023 - 127) << 20)) << 32); }

// 2.5 ULP.
float __reciprocal(float x) { return __ir_fast(float, "fdiv", 1.0f, x); }

double __reciprocal(double x) {
    double inverse = __times_sign(__from_guess(__reciprocal(__to_guess(x))), x), error = __mad(-x, inverse, 1.0);
    return __mad(__mad(error, error, error), inverse, inverse);
}

// 2 ULP.
float __moderate_rsqrt(float x) { return __ir(float, "rsqrt", x); }

double __moderate_rsqrt(double x) {
    double inverse = __from_guess(__moderate_rsqrt(__to_guess(x))), error = __mad(-x, inverse * inverse, 1.0);
    return __mad(inverse * error, __mad(error, 0.375, 0.5), inverse);
}

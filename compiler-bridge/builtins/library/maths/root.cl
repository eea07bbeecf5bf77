// Square and cube roots.

@lanewise
@flushing
@for T,BIAS in float,127 double,1023

// A regular x is ±__square_mantissa(x) 4^(__exponent(x) >> 1), with the mantissa in [1, 4).
$T __square_mantissa($T x) { return __exponent(x) & 1 ? 2 * __mantissa(x) : __mantissa(x); }

// For x that is not positive and finite.
$T __special_sqrt($T x) { return __is_zero(x) ? __zero_like(x) : __is_negative(x) ? ($T)NAN : x; }

$T __special_rsqrt($T x) {
    return __is_zero(x) ? copysign($T.max, x) : as_$T.unsigned(x) == as_$T.unsigned($T.max) ? ($T)0 : ($T)NAN;
}

$T __sqrt_rounded($T x) {
    bool is_moderate = __is_moderate_positive(x);
    $T square = x;
    if (!is_moderate) square = __square_mantissa(x);

    $T inverse = __moderate_rsqrt(square), root = square * inverse;
    root = __mad(__residual(-root, root, square), 0.5f * inverse, root);
    // The square of the midpoint is root^2 + root (next - root), and a quarter of the residual's last place.
    $T error = __residual(-root, root, square), next = __neighbour(root, error);
    if ((error > root * (next - root)) != __is_negative(error)) root = next;

    if (is_moderate) return root;
    root *= __power_of_two_$T(__exponent(x) >> 1);
    return __is_positive(x) ? root : __special_sqrt(x);
}

$T cbrt($T x) {
    // x is 8^third times a cube that is a normal float, with room for its residual.
#if $T.bits == 32
    int third = __is_below(x, 1) ? -20 : 20;
    $T cube = fabs(x) * (__is_below(x, 1) ? 0x1p60f : 0x1p-60f);
#else
    // The bias makes the division unsigned.
    int third = (uint)(__exponent(x) + 3 * $BIAS) / 3 - $BIAS;
    $T cube = __mantissa(x) * __power_of_two_$T(__exponent(x) - 3 * third);
#endif
    float inverse_square = __ir(float, "exp2", __ir(float, "log2", (float)cube) * (-2.0f / 3));
    $T root = cube * inverse_square, slope = inverse_square * (1.0f / 3);
#if $T.bits == 64
    root = __mad(__mad(-root, root * root, cube), slope, root);
#endif
    root = __times_sign(__mad(__residual(-root, root * root, cube), slope, root) * __power_of_two_$T(third), x);
    return __is_regular(x) ? root : __flushed(x);
}

@lanewise
@for T,BIAS in float,127 double,1023

$T hypot($T x, $T y) {
    $T.unsigned larger = max(__magnitude_bits(x), __magnitude_bits(y));
    int exponent = clamp((int)(larger >> ($T.precision - 1)) - $BIAS, 1 - $BIAS, $BIAS - 1);
    $T a = x * __power_of_two_$T(-exponent), b = y * __power_of_two_$T(-exponent);
    $T length = __moderate_sqrt(__mad(a, a, b * b)) * __power_of_two_$T(exponent);
    return larger < as_$T.unsigned($T.max) ? length : isinf(x) || isinf(y) ? $T.max : ($T)NAN;
}

@lanewise

float sqrt(float x) {
#if __CLVK_ROUND_DIVIDE_SQRT && !__CLVK_ROUNDED_DIVIDE_SQRT32
    return __sqrt_rounded(x);
#elif __CLVK_RELAXED_MATH || __CLVK_ROUNDED_DIVIDE_SQRT32 || (__CLVK_BOUNDED_ROOTS32 && !__CLVK_DENORMALS32)
    return __ir(float, "sqrt", x);
#else
    // The correction of a small root would underflow.
    bool is_small = x < 0x1p-64f;
    float root = __moderate_sqrt(is_small ? x * 0x1p64f : x) * (is_small ? 0x1p-32f : 1.0f);
    return __is_positive(x) ? root : __special_sqrt(x);
#endif
}

double sqrt(double x) {
#if __CLVK_FUSED_FMA64
    // One biased Newton step leaves both a little too small, so the root lies between the two corrected values. All but
    // one in a million round alike. This is shorter than a GPU driver's routine.
    float guess = __moderate_rsqrt(__to_guess(x));
    double root = x * __from_guess(guess), half_inverse = __from_guess(0.5f * guess);
    double error = __mad(-root, half_inverse, 0.5 - 0x1p-48);
    root = __mad(root, error, root);
    half_inverse = __mad(half_inverse, error, half_inverse);
    double rest = __residual(-root, root, x), lower = __mad(rest, half_inverse, root);
    if ((lower == __mad(rest, half_inverse * (1 + 0x1p-35), root)) & __is_moderate_positive(x)) return lower;
    return __sqrt_rounded(x);
#elif __CLVK_ROUNDED_DIVIDE_SQRT64
    return __ir(double, "sqrt", x);
#else
    return __sqrt_rounded(x);
#endif
}

@lanewise
@flushing

float rsqrt(float x) {
    float inverse = __moderate_rsqrt(__normal(x));
    if (__denormal_shift(x)) inverse *= 0x1p12f;
#if __CLVK_RELAXED_MATH || __CLVK_BOUNDED_ROOTS32
    return inverse;
#else
    return __is_positive(x) ? inverse : __special_rsqrt(x);
#endif
}

double rsqrt(double x) {
    if (__is_moderate_positive(x)) return __moderate_rsqrt(x);
    double inverse = __moderate_rsqrt(__square_mantissa(x)) * __power_of_two_double(-(__exponent(x) >> 1));
    return __is_positive(x) ? inverse : __special_rsqrt(x);
}

// Powers, as 2^(y log2 |x|). The logarithm is a pair whose second part is at most a hundredth of the first.

@flushing

// 2^x for |x| up to 1/2. The hardware's 4 ULP fit the bounds of powers and of gamma.
float __exp2_fraction(float x) { return __ir(float, "exp2", x); }

double __exp2_fraction(double x) { return __mad(__exp2_slope(x), x, 1.0); }

// For a positive x.
float2 __extended_log2(float x) {
    float2 parts = __log_parts(x, 0.5f * __sqrt2_float());
    float f = parts.x - 1, inverse = __reciprocal(parts.x + 1), s = f * inverse;
    return __log2_of_ratio(s, __residual(-s, f, __mad(s, -2.0f, f)) * inverse, parts.y);
}

// Greater exponents need more accuracy, so the mantissa is taken relative to the nearer of 1 and the root of 2.
double2 __extended_log2(double x) {
    double2 parts = __log_parts(x, 0.8409);
    bool is_high = parts.x > 1.1892;
    double centre = is_high ? __sqrt2_double() : 1.0, f = parts.x - centre;
    double sum = parts.x + centre, inverse = __reciprocal(sum), s = f * inverse;
    double s_rest = __mad(-s, (2 * centre - sum) + f, __residual(-s, sum, f)) * inverse;
    double2 result = __log2_of_ratio(s, s_rest, is_high ? parts.y + 0.5 : parts.y);
    return (double2)(result.x, is_high ? result.y + __log2_sqrt2_rest_double() : result.y);
}

@flushing
@for T,BIAS in float,127 double,1023

// k + log2((1 + s) / (1 - s)).
$T2 __log2_of_ratio($T s, $T s_rest, $T k) {
    $T slope = 2 * __log2_e_$T(), high = __mad(s, slope, k), square = s * s;
    $T rest = __mad(s_rest, __mad(square, slope, slope), __residual(s, slope, k - high));
    return ($T2)(high, __mad(s, __log2_rest(square), rest));
}

// (p, k) such that 2^(y logarithm) is p 2^k, with p near 1.
$T2 __power_parts($T y, $T2 logarithm) {
    $T k = __nearest_product(y, logarithm.x + logarithm.y);
    return ($T2)(__exp2_fraction(__mad(y, logarithm.y, __residual(y, logarithm.x, -k))), k);
}

$T __normal_power($T2 parts) { return parts.x * __power_of_two_$T((int)parts.y); }

// |x|^y from its parts, for x and y that are not NaN.
$T __power_size($T x, $T y, $T2 parts) {
    $T scaled = __scale(parts.x, (int)parts.y), limit = (fabs(x) > 1) != __is_negative(y) ? $T.max : ($T)0;
    $T size = __is_regular(x) & __is_below(parts.y, 2 * $BIAS - 4) ? scaled : limit;
    return (fabs(x) == 1) | __is_zero(y) ? ($T)1 : size;
}

// |x|^(y (1 + excess)), for a y that was rounded.
$T __power_of_rounded($T x, $T y, $T excess) {
    $T2 logarithm = __extended_log2(fabs(x));
    logarithm.y = __mad(logarithm.x + logarithm.y, excess, logarithm.y);
    return __power_size(x, y, __power_parts(y, logarithm));
}

@lanewise
@for T,BIAS in float,127 double,1023

$T pow($T x, $T y) {
    // Squares and first powers come out exact, and cost one operation at most when y is a constant.
    bool is_simple = (y == 1) | (y == 2);
#if $T.bits == 32 && __CLVK_RELAXED_MATH
    $T size = native_powr(fabs(x), y);
#else
    $T2 parts = __power_parts(y, __extended_log2(fabs(x)));
    if (__is_positive(x) & __is_below(parts.y, $BIAS - 2) & !is_simple) return __normal_power(parts);
    $T size = __power_size(x, y, parts);
#endif
    bool is_whole = __ir($T, "trunc", y) == y, is_odd = is_whole & (__ir($T, "trunc", 0.5f * y) != 0.5f * y);
    $T result = is_odd ? __times_sign(size, x) : size;
    if (is_simple) result = y == 1 ? x : x * x;
    if (isunordered(x, y) | (__is_positive(-x) & !is_whole)) result = NAN;
    return __is_zero(y) | (as_$T.unsigned(x) == as_$T.unsigned(($T)1)) ? ($T)1 : result;
}

$T powr($T x, $T y) {
#if $T.bits == 32 && __CLVK_RELAXED_MATH
    return native_powr(x, y);
#else
    $T2 parts = __power_parts(y, __extended_log2(x));
    if (__is_positive(x) & __is_below(parts.y, $BIAS - 2)) return __normal_power(parts);
    bool is_undefined = isunordered(x, y) || (__is_negative(x) && !__is_zero(x));
    is_undefined |= __is_regular(x) ? x == 1 && isinf(y) : __is_zero(y);
    return is_undefined ? ($T)NAN : __power_size(x, y, parts);
#endif
}

$T pown($T x, int n) {
    if (n == 0) return 1;
    if (n == 1 || n == 2) return n == 1 ? x : x * x;
#if $T.bits == 32 && __CLVK_RELAXED_MATH
    $T size = native_powr(fabs(x), ($T)n);
#elif $T.bits == 32
    float y = n, lost = ((float)(n & ~255) - y) + (n & 255);
    $T size = __power_of_rounded(x, y, lost * __reciprocal(y));
#else
    $T size = __power_size(x, ($T)n, __power_parts(($T)n, __extended_log2(fabs(x))));
#endif
    return isnan(x) ? x : n & 1 ? __times_sign(size, x) : size;
}

$T rootn($T x, int n) {
    $T y = __reciprocal(($T)n), size = __power_of_rounded(x, y, __residual(-y, ($T)n, ($T)1));
    if (n == 0 || isnan(x) || (!(n & 1) && __is_negative(x) && !__is_zero(x))) return ($T)NAN;
    return n & 1 ? __times_sign(size, x) : size;
}

// Division and fma, and what it takes to round them correctly. The back end calls the divisions, so no `/` here.

@flushing
@for T,BIAS in float,127 double,1023

// x 2^n, for a regular x that was rounded from x + error. A denormal result must not be rounded a second time.
$T __scale_rounded($T x, $T error, int n) {
    $T.unsigned bits = as_$T.unsigned(__mantissa(x));
    n += __exponent(x);
    // The low bit of the exponent of 1 stands where the leading bit belongs.
    int lost = 1 - $BIAS - n;
    bool is_tie = lost >= 1 && lost <= $T.precision && bits << ($T.bits - lost) == ($T.unsigned)1 << ($T.bits - 1);
    if (is_tie && error != 0) bits += __is_negative(error) == __is_negative(x) ? 1 : -1;
    return __times_sign(__scale_far(as_$T(bits), n), x);
}

// For x and y that are not both regular.
$T __special_quotient($T x, $T y) {
    bool is_undefined = isunordered(x, y) | (__is_zero(x) & __is_zero(y)) | (isinf(x) & isinf(y));
    return is_undefined ? ($T)NAN : isinf(x) | __is_zero(y) ? $T.max : ($T)0;
}

$T __divide_rounded($T x, $T y) {
    bool is_moderate = __is_moderate(x) & __is_moderate(y);
    $T dividend = fabs(x), divisor = fabs(y);
    if (!is_moderate) dividend = __mantissa(x), divisor = __mantissa(y);

    $T size = __refined_quotient(dividend, divisor), error = __residual(-size, divisor, dividend);
    $T next = __neighbour(size, error);
    if (fabs(error) > fabs(next - size) * (0.5f * divisor)) size = next, error = -error;

    if (!is_moderate) {
        $T scaled = __scale_rounded(size, error, __exponent(x) - __exponent(y)), special = __special_quotient(x, y);
        size = __is_regular(x) & __is_regular(y) ? scaled : special;
    }
    return __times_sign(__times_sign(size, x), y);
}

// x + y, rounded to the neighbour whose last bit is set, which a later rounding to fewer bits cannot take for a tie.
$T __add_to_odd($T x, $T y) {
    $T sum = x + y, error = __sum_error(x, y);
    $T.unsigned towards_zero = as_$T.unsigned(sum) - (__is_negative(error) != __is_negative(sum));
    return __is_regular(error) ? as_$T(towards_zero | 1) : sum;
}

bool __is_moderate_or_zero($T x) { return __is_moderate(x) | (__magnitude_bits(x) == 0); }

// Boldo and Melquiond's method; on mantissas, where something might overflow or underflow on the way.
$T __software_fma($T x, $T y, $T z) {
    bool is_moderate = __is_moderate_or_zero(x) & __is_moderate_or_zero(y) & __is_moderate_or_zero(z);
    $T a = x, b = y, addend = z;
    int exponent = 0, lead = 0;
    if (!is_moderate) {
        a = __times_sign(__mantissa(x), x), b = __times_sign(__mantissa(y), y);
        exponent = __exponent(x) + __exponent(y), lead = __exponent(z) - exponent;
        // An addend below the product's last bit only breaks ties.
        addend = __times_sign(__mantissa(z), z) * __power_of_two_$T(max(lead, -2 * $T.precision - 4));
    }

    $T product = a * b, high = product + addend;
    $T low = __add_to_odd(__sum_error(product, addend), __residual(a, b, -product));
    $T sum = low == 0 ? high : high + low;
    if (is_moderate) return sum;

    if (!__is_regular(x) | !__is_regular(y) | __is_zero(z)) return __trivial_fma(x, y, z);
    $T scaled = __scale_rounded(sum, __sum_error(high, low), exponent);
    return !isfinite(z) | (lead > $T.precision + 3) ? z : sum == 0 ? sum : scaled;
}

@for T in float double

// Where the product is exact, or the addend is zero.
$T __trivial_fma($T x, $T y, $T z) {
    $T product = __flushed(x) * __flushed(y);
    return __is_regular(x) & __is_regular(y) ? product : product + z;
}

@plain

half __divide(half x, half y) { return (half)__ir_fast(float, "fdiv", (float)x, (float)y); }

// Vulkan's division is accurate enough while the divisor is at most 2^126 and nothing is denormal.
float __divide(float x, float y) {
#if __CLVK_DENORMALS32
    bool is_small = fabs(x) < 0x1p-64f;
    float scale = fabs(y) > 0x1p32f ? 0x1p-32f : fabs(y) < FLT_MIN ? 0x1p32f : 1.0f;
    return __ir_fast(float, "fdiv", is_small ? x * 0x1p32f : x, y * scale) * (is_small ? scale * 0x1p-32f : scale);
#else
    float scale = fabs(y) > 0x1p126f ? 0.25f : 1.0f;
    return __ir_fast(float, "fdiv", x * scale, y * scale);
#endif
}

double __divide(double x, double y) { return __divide_rounded(x, y); }

@lanewise
@flushing

half fma(half x, half y, half z) {
#if __CLVK_FUSED_FMA16
    return __ir(half, "fma", x, y, z);
#else
    return (half)__add_to_odd((float)x * (float)y, (float)z);
#endif
}

float fma(float x, float y, float z) {
#if __CLVK_FUSED_FMA32
    return __ir(float, "fma", x, y, z);
#elif __CLVK_FLOAT64
    return (float)__add_to_odd((double)x * (double)y, (double)z);
#else
    return __software_fma(x, y, z);
#endif
}

@lanewise

double fma(double x, double y, double z) {
#if __CLVK_FUSED_FMA64
    return __ir(double, "fma", x, y, z);
#else
    return __software_fma(x, y, z);
#endif
}

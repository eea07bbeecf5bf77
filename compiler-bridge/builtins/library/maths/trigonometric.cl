// Sine, cosine and tangent. An angle is reduced to a pair (r, k): k quarter turns, and r within an eighth of a turn.
// Only the two low bits of k count, and they ride in the second lane's bits.

// Four words of 2/pi. Shifting them along spares single precision a table, and so a buffer. Being a loop, it also keeps
// compilers from running the large reduction ahead of the test that guards it.
uint4 __two_over_pi_words(uint first) {
    uint8 words = __two_over_pi_float();
    for (uint i = first & 3; i > 0; i--) words = words.s12345667;
    return words.lo;
}

ulong4 __two_over_pi_words(ulong first) {
    constant ulong *words = __two_over_pi_double + (first & 15);
    return (ulong4)(words[0], words[1], words[2], words[3]);
}

@flushing

// Of |x|, in a third of the code that words take. Whole quarter turns leave the sum before it has to be rounded.
float2 __reduce_in_doubles(float x) {
    double size = fabs(x), fraction = 0, quarters = 0;
    // Drivers would unroll a counted loop.
    for (constant double *piece = __two_over_pi_pieces; as_ulong(*piece) != 0; piece++) {
        fraction = __mad(size, *piece, fraction);
        double whole = __ir(double, "roundeven", fraction);
        fraction -= whole;
        quarters += __mad(__ir(double, "roundeven", 0.25 * whole), -4.0, whole);
    }
    return __angle((float)(fraction * (0.5 * __pi_double())), (int)quarters);
}

@lanewise
@flushing
@for T,BIAS,FUSED,UNFUSED in float,127,0x1p16f,0x1p12f double,1023,0x1p30f,0x1p20f

$T2 __angle($T r, uint k) { return ($T2)(r, as_$T(($T.unsigned)k)); }

uint __quarter_turns($T2 angle) { return (uint)as_$T.unsigned(angle.y); }

// Payne and Hanek's method, for |x| from 2^12: of 2/pi, only three words give neither whole turns nor next to nothing.
$T2 __reduce_in_words($T x) {
#define WORD $T.unsigned
    WORD start = (__magnitude_bits(x) >> ($T.precision - 1)) - ($BIAS + 12), shift = start % $T.bits;
    $T.unsigned4 words = __two_over_pi_words(start / $T.bits);
    $T.unsigned3 window = words.s012 << shift | words.s123 >> 1 >> ~shift;
    WORD one = (WORD)1 << ($T.precision - 1), mantissa = (as_$T.unsigned(x) & (one - 1)) | one;

    // Quarter turns, with two bits before the point.
    WORD carried = mul_hi(mantissa, window.s2), low = mantissa * window.s1 + carried;
    WORD high = mantissa * window.s0 + mul_hi(mantissa, window.s1) + (low < carried);

    // The signed fraction, in three pieces that convert exactly.
    const int piece = $T.bits / 4, place = 2 - $T.bits;
    $T first = ($T)(($T.signed)(high << 2) >> (piece + 2)) * __power_of_two_$T(place + piece);
    $T second = ($T)(high << 3 * piece >> piece | low >> 2 * piece) * __power_of_two_$T(place - 2 * piece);
    $T third = ($T)(low << 2 * piece >> 2 * piece), sum = first + second;
    $T rest = __mad(third, __power_of_two_$T(place - $T.bits), (first - sum) + second);
    $T r = __mad(sum, 0.5f * __pi_$T(), __mad(rest, 0.5f * __pi_$T(), sum * (0.5f * __pi_rest_$T())));
    return __angle(isfinite(x) ? r : ($T)NAN, (uint)((high >> ($T.bits - 3)) + 1 >> 1));
}

$T2 __reduce_large($T x) {
#if $T.bits == 32 && __CLVK_FLOAT64
    return __reduce_in_doubles(x);
#else
    return __reduce_in_words(x);
#endif
}

bool __is_large_angle($T x) { return !__is_below(x, __CLVK_FUSED_FMA$T.bits ? $FUSED : $UNFUSED); }

// Of an |x| that is not large.
$T2 __reduce($T x) {
    $T k = __nearest_product(fabs(x), 2 * __inverse_pi_$T());
    return __angle(__less_quarter_turns(fabs(x), k), (int)k);
}

$T2 __reduce_any($T x) {
    $T2 usual = __reduce(x);
    return __is_large_angle(x) ? __reduce_large(x) : usual;
}

// Of |x| pi.
$T2 __reduce_half_turns($T x) {
    // Every larger number is a multiple of 2, and the result is exact.
    $T turns = 0.5f * fabs(x), halves = __is_below(x, 0x1p60f) ? fabs(x) - 2 * __ir($T, "trunc", turns) : ($T)0;
    $T k = __nearest_product(halves, ($T)2);
    return __angle(isfinite(x) ? __mad(k, ($T)-0.5f, halves) * __pi_$T() : ($T)NAN, (int)k);
}

// The sine of the angle and `extra` quarter turns.
$T __sin_of($T2 angle, uint extra) {
    uint k = __quarter_turns(angle) + extra;
    $T r = angle.x, square = r * r;
    $T sine = __mad(r * square, __sin_tail(square), r), cosine = __mad(square, __cos_tail(square), ($T)1);
    return __keep_nan(r, __times_parity(k & 1 ? cosine : sine, k >> 1));
}

// The sine of |x| and `extra` quarter turns. All of the usual path precedes the branch, so that a sine and a cosine of
// one argument share it, and loops need not repeat it.
$T __shifted_sin($T x, uint extra) {
    $T usual = __sin_of(__reduce(x), extra);
    return __is_large_angle(x) ? __sin_of(__reduce_large(x), extra) : usual;
}

$T __tan_of($T2 angle) {
    $T r = angle.x, square = r * r, tangent = __mad(r * square, __tan_tail(square), r);
    $T inverse = -__reciprocal(tangent);
    inverse = __mad(__mad(inverse, tangent, ($T)1), inverse, inverse);
    return __keep_nan(r, __quarter_turns(angle) & 1 ? inverse : tangent);
}

$T sin($T x) {
#if $T.bits == 32 && __CLVK_RELAXED_MATH
    return native_sin(x);
#else
    return __linear_or(x, ($T)1, __times_sign(__shifted_sin(x, 0), x));
#endif
}

$T cos($T x) {
#if $T.bits == 32 && __CLVK_RELAXED_MATH
    return native_cos(x);
#else
    return __shifted_sin(x, 1);
#endif
}

$T sincos($T x, $T *cosine) {
#if $T.bits == 32 && __CLVK_RELAXED_MATH
    *cosine = native_cos(x);
    return native_sin(x);
#else
    $T2 angle = __reduce_any(x);
    *cosine = __sin_of(angle, 1);
    return __linear_or(x, ($T)1, __times_sign(__sin_of(angle, 0), x));
#endif
}

$T tan($T x) {
#if $T.bits == 32 && __CLVK_RELAXED_MATH
    return native_tan(x);
#else
    return __linear_or(x, ($T)1, __times_sign(__tan_of(__reduce_any(x)), x));
#endif
}

$T __positive_if_zero($T x) { return __magnitude_bits(x) == 0 ? ($T)0 : x; }

$T sinpi($T x) {
    return __linear_or(x, __pi_$T(), __times_sign(__positive_if_zero(__sin_of(__reduce_half_turns(x), 0)), x));
}

$T cospi($T x) { return __positive_if_zero(__sin_of(__reduce_half_turns(x), 1)); }

$T tanpi($T x) {
    $T2 angle = __reduce_half_turns(x);
    uint k = __quarter_turns(angle);
    $T on_axis = __times_parity(k & 1 ? $T.max : ($T)0, k >> 1);
    return __linear_or(x, __pi_$T(), __times_sign(__magnitude_bits(angle.x) == 0 ? on_axis : __tan_of(angle), x));
}

// `__int128`, which the front end passes as a `ulong2` with the low half first. Shifts count modulo 128.

ulong2 __wide_add(ulong2 a, ulong2 b) { return (ulong2)(a.x + b.x, a.y + b.y + (a.x + b.x < a.x)); }

ulong2 __wide_subtract(ulong2 a, ulong2 b) { return (ulong2)(a.x - b.x, a.y - b.y - (a.x < b.x)); }

ulong2 __wide_multiply(ulong2 a, ulong2 b) { return (ulong2)(a.x * b.x, mul_hi(a.x, b.x) + a.x * b.y + a.y * b.x); }

ulong2 __wide_from(ulong low) { return (ulong2)(low, 0); }

ulong2 __wide_from(long low) { return (ulong2)(low, low >> 63); }

ulong2 __wide_shift_left(ulong2 a, ulong2 by) {
    uint count = by.x;
    ulong low = a.x << count, carried = a.x >> 1 >> ~count;
    return count & 64 ? (ulong2)(0, low) : (ulong2)(low, a.y << count | carried);
}

@for SIGN,T in signed,long unsigned,ulong
ulong2 __wide_$SIGN_shift_right(ulong2 a, ulong2 by) {
    uint count = by.x;
    $T high = ($T)a.y >> count;
    return count & 64 ? __wide_from(high) : (ulong2)(a.x >> count | a.y << 1 << ~count, high);
}

// Below, at or above zero, as `a` is to `b`.
int __wide_$SIGN_compare(ulong2 a, ulong2 b) {
    return a.y == b.y ? (a.x > b.x) - (a.x < b.x) : ($T)a.y < ($T)b.y ? -1 : 1;
}

// For the overflow built-ins, a third word holds the sign, and anything else if 128 bits and a sign are too few.
ulong3 __wide_$SIGN_extend(ulong2 a) { return (ulong3)(a, ($T)a.y < 0 ? -1 : 0); }

@plain
uint __wide_bits(ulong2 a) { return a.y ? 128 - clz(a.y) : 64 - clz(a.x); }

ulong2 __wide_negate_if(bool negates, ulong2 a) { return negates ? __wide_subtract((ulong2)0, a) : a; }

ulong2 __wide_magnitude(ulong2 a) { return __wide_negate_if((long)a.y < 0, a); }

bool __wide_differs(ulong3 a, ulong3 b) { return any(a != b); }

ulong3 __wide_exact_add(ulong3 a, ulong3 b) {
    ulong2 sum = __wide_add(a.xy, b.xy);
    return (ulong3)(sum, a.z + b.z + (__wide_unsigned_compare(sum, a.xy) < 0));
}

ulong3 __wide_exact_sub(ulong3 a, ulong3 b) {
    return (ulong3)(__wide_subtract(a.xy, b.xy), a.z - b.z - (__wide_unsigned_compare(a.xy, b.xy) < 0));
}

ulong3 __wide_exact_mul(ulong3 a, ulong3 b) {
    ulong2 p = __wide_negate_if(a.z, a.xy), q = __wide_negate_if(b.z, b.xy), size = __wide_multiply(p, q);
    bool is_too_large = p.y && q.y || mul_hi(p.x, q.y) || mul_hi(p.y, q.x) || size.y < mul_hi(p.x, q.x);
    bool is_negative = a.z != b.z && (size.x | size.y);
    return (ulong3)(__wide_negate_if(is_negative, size), is_too_large ? 1 : -(long)is_negative);
}

// The quotient, then the remainder.
ulong4 __wide_long_division(ulong2 rest, ulong2 divisor) {
    ulong2 quotient = 0;
    int place = __wide_bits(rest) - __wide_bits(divisor);
    for (divisor = __wide_shift_left(divisor, (ulong2)place); place >= 0; place--) {
        bool fits = __wide_unsigned_compare(rest, divisor) >= 0;
        rest = fits ? __wide_subtract(rest, divisor) : rest;
        quotient = __wide_shift_left(quotient, (ulong2)1) | (ulong2)(fits, 0);
        divisor = __wide_unsigned_shift_right(divisor, (ulong2)1);
    }
    return (ulong4)(quotient, rest);
}

ulong2 __wide_unsigned_divide(ulong2 a, ulong2 b) { return __wide_long_division(a, b).lo; }

ulong2 __wide_unsigned_remainder(ulong2 a, ulong2 b) { return __wide_long_division(a, b).hi; }

ulong2 __wide_signed_divide(ulong2 a, ulong2 b) {
    return __wide_negate_if((long)(a.y ^ b.y) < 0, __wide_unsigned_divide(__wide_magnitude(a), __wide_magnitude(b)));
}

ulong2 __wide_signed_remainder(ulong2 a, ulong2 b) {
    return __wide_negate_if((long)a.y < 0, __wide_unsigned_remainder(__wide_magnitude(a), __wide_magnitude(b)));
}

@for T in float double
// The bits that do not fit 64 still break a tie.
$T __wide_unsigned_to_$T(ulong2 a) {
    int dropped = 64 - clz(a.y);
    ulong2 top = __wide_unsigned_shift_right(a, (ulong2)dropped);
    return ldexp(($T)(top.x | any(__wide_shift_left(top, (ulong2)dropped) != a)), dropped);
}

$T __wide_signed_to_$T(ulong2 a) {
    $T magnitude = __wide_unsigned_to_$T(__wide_magnitude(a));
    return (long)a.y < 0 ? -magnitude : magnitude;
}

ulong2 __wide_from($T x) {
    int dropped = max(ilogb(x), 63) - 63;
    return __wide_negate_if(x < 0, __wide_shift_left(__wide_from((ulong)ldexp(fabs(x), -dropped)), (ulong2)dropped));
}

// What the back end calls where a device lacks an operation. Integers arrive unsigned.

// Within two roundings of x.
float __roughly(ulong x) { return (float)(uint)(x >> 32) * 0x1p32f + (float)(uint)x; }

// Each step takes away a float estimate of the quotient. The factor outweighs all rounding errors, so an estimate is
// never too large, and it is good to 18 bits: four steps leave a quotient of 0 or 1.
ulong __unsigned_quotient(ulong dividend, ulong divisor) {
    if ((dividend | divisor) >> 32 == 0)
        return (uint)dividend / (uint)divisor;
    float reciprocal = __ir_fast(float, "fdiv", 1.0f, __roughly(divisor)) * (1 - 0x1p-19f);
    ulong quotient = 0;
    _Pragma("nounroll") for (int step = 0; step < 4 && dividend >= divisor; step++) {
        ulong part = __to_ulong(__roughly(dividend) * reciprocal);
        part += part == 0;
        quotient += part;
        dividend -= part * divisor;
    }
    return quotient + (dividend >= divisor);
}

// Half of this depends on the divisor alone, so that divisions by one value share it, and a loop leaves it outside.
// After one Newton step the inverse is short of 2^32 / divisor by less than 2, and the quotient by at most 2.
uint __unsigned_quotient(uint dividend, uint divisor) {
    uint inverse = (uint)(__ir_fast(float, "fdiv", 1.0f, (float)divisor) * (0x1p32f - 0x1p12f));
    inverse += mul_hi(inverse, -divisor * inverse);
    uint quotient = mul_hi(dividend, inverse), rest = dividend - quotient * divisor;
    bool is_short = rest >= divisor;
    return quotient + is_short + (is_short & (rest - divisor >= divisor));
}

@for T in uint ulong
$T __unsigned_remainder($T dividend, $T divisor) { return dividend - __unsigned_quotient(dividend, divisor) * divisor; }

$T __signed_quotient($T dividend, $T divisor) {
    $T quotient = __unsigned_quotient(abs(($T.signed)dividend), abs(($T.signed)divisor));
    return ($T.signed)(dividend ^ divisor) < 0 ? -quotient : quotient;
}

$T __signed_remainder($T dividend, $T divisor) { return dividend - __signed_quotient(dividend, divisor) * divisor; }

@plain
// The top 32 bits, with all lower ones gathered in the last, round as the whole does.
float __unsigned_to_float(ulong x) {
    uint dropped = 32 - clz((uint)(x >> 32));
    uint top = (uint)(x >> dropped) | (x >> dropped << dropped != x);
    return (float)top * as_float((127 + dropped) << 23);
}

double __unsigned_to_double(ulong x) { return (double)(uint)(x >> 32) * 0x1p32 + (double)(uint)x; }

@for T in float double
$T __signed_to_$T(ulong x) {
    $T magnitude = __unsigned_to_$T(abs((long)x));
    return (long)x < 0 ? -magnitude : magnitude;
}

ulong __to_long($T x) {
    ulong magnitude = __to_ulong(fabs(x));
    return x < 0 ? -magnitude : magnitude;
}

ulong __to_ulong($T x) {
    uint high = (uint)(x * 0x1p-32f);
    return (ulong)high << 32 | (uint)(x - ($T)high * 0x1p32f);
}

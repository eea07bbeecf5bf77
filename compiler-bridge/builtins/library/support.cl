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

ulong __unsigned_remainder(ulong dividend, ulong divisor) {
    return dividend - __unsigned_quotient(dividend, divisor) * divisor;
}

ulong __signed_quotient(ulong dividend, ulong divisor) {
    ulong quotient = __unsigned_quotient(abs((long)dividend), abs((long)divisor));
    return (long)(dividend ^ divisor) < 0 ? -quotient : quotient;
}

ulong __signed_remainder(ulong dividend, ulong divisor) {
    return dividend - __signed_quotient(dividend, divisor) * divisor;
}

// The top 32 bits, with all lower ones gathered in the last, round as the whole does.
float __unsigned_to_float(ulong x) {
    uint dropped = 32 - clz((uint)(x >> 32));
    uint top = (uint)(x >> dropped) | (x >> dropped << dropped != x);
    return (float)top * as_float((127 + dropped) << 23);
}

double __unsigned_to_double(ulong x) { return (double)(uint)(x >> 32) * 0x1p32 + (double)(uint)x; }

half __unsigned_to_half(ulong x) { return (half)__unsigned_to_float(x); }

@for T in floats
$T __signed_to_$T(ulong x) {
    $T magnitude = __unsigned_to_$T(abs((long)x));
    return (long)x < 0 ? -magnitude : magnitude;
}

ulong __to_long($T x) {
    ulong magnitude = __to_ulong(fabs(x));
    return x < 0 ? -magnitude : magnitude;
}

@for T in float double
ulong __to_ulong($T x) {
    uint high = (uint)(x * 0x1p-32f);
    return (ulong)high << 32 | (uint)(x - ($T)high * 0x1p32f);
}

@plain
ulong __to_ulong(half x) { return (uint)x; }

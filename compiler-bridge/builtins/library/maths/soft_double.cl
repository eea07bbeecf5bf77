// Double-precision arithmetic on integers, for devices that have none. The back end calls these. All round to nearest
// even and keep denormals.

@plain

// x >> count, with the last bit set if any that was set is lost.
ulong __shift_sticky(ulong x, uint count) {
    count = min(count, 63u);
    return x >> count | (x >> count << count != x);
}

// The same for 128 bits, low half first, of which the top one is clear.
ulong2 __shift_sticky(ulong2 x, uint count) {
    if (count >= 64) return (ulong2)(__shift_sticky(x.y, count - 64) | (x.x != 0), 0);
    return (ulong2)(__shift_sticky(x.x, count) | x.y << 1 << ~count, x.y >> count);
}

int __exponent_field(double x) { return __top_word(x) >> 20 & 0x7ff; }

// A finite x is ±__significand(x) 2^(max(__exponent_field(x), 1) - 1075).
ulong __significand(double x) { return (as_ulong(x) & (1ul << 52) - 1) | (ulong)(__exponent_field(x) != 0) << 52; }

// With the leading bit at the top, unless x is zero.
ulong __raised_significand(double x) { return __significand(x) << clz(__significand(x)); }

int __raised_exponent(double x) { return max(__exponent_field(x), 1) + 11 - (int)clz(__significand(x)); }

double __with_sign(bool negative, ulong magnitude) { return as_double(magnitude | (ulong)negative << 63); }

// The double nearest to ±significand 2^(exponent - 1023 - 62). The significand's top bit is clear.
double __soft_round(bool negative, int exponent, ulong significand) {
    int shift = min((int)clz(significand) - 1, exponent - 1);
    ulong aligned = shift >= 0 ? significand << shift : __shift_sticky(significand, -shift);
    // The leading bit, and a carry out of the fraction, add to the exponent's field.
    ulong bits = ((ulong)(min(exponent - shift, 0x7ff) - 1) << 52) + ((aligned + 0x1ff + (aligned >> 10 & 1)) >> 10);
    return __with_sign(negative, significand == 0 ? 0 : min(bits, as_ulong((double)INFINITY)));
}

bool __signs_differ(double x, double y) { return __is_negative(x) != __is_negative(y); }

bool __is_special(double x) { return __exponent_field(x) == 0x7ff; }

// For an x that is infinite or a NaN.
double __special_sum(double x, double y) { return isunordered(x, y) | (isinf(y) & __signs_differ(x, y)) ? NAN : x; }

// Where one of them is.
double __special_product(double x, double y) {
    return isunordered(x, y) | __is_zero(x) | __is_zero(y) ? NAN : __with_sign(__signs_differ(x, y), 0x7fful << 52);
}

double __soft_fneg(double x) { return __with_sign(!__is_negative(x), __magnitude_bits(x)); }

double __soft_fabs(double x) { return as_double(__magnitude_bits(x)); }

double __soft_fadd(double x, double y) {
    bool swaps = __magnitude_bits(x) < __magnitude_bits(y);
    double large = swaps ? y : x, small = swaps ? x : y;
    int exponent = max(__exponent_field(large), 1);
    ulong term = __shift_sticky(__significand(small) << 9, exponent - max(__exponent_field(small), 1));
    ulong sum = (__significand(large) << 9) + (__signs_differ(x, y) ? -term : term);
    double rounded = __soft_round(__is_negative(large) & (sum != 0 | __is_negative(small)), exponent + 1, sum);
    return __is_special(large) ? __special_sum(large, small) : rounded;
}

double __soft_fsub(double x, double y) { return __soft_fadd(x, __soft_fneg(y)); }

double __soft_fmul(double x, double y) {
    ulong a = __raised_significand(x), b = __raised_significand(y) >> 1;
    int exponent = __raised_exponent(x) + __raised_exponent(y) - 1022;
    double rounded = __soft_round(__signs_differ(x, y), exponent, mul_hi(a, b) | (a * b != 0));
    return __is_special(x) | __is_special(y) ? __special_product(x, y) : rounded;
}

ulong2 __negated_if(bool condition, ulong2 x) { return condition ? (ulong2)(-x.x, -x.y - (x.x != 0)) : x; }

// The exact sum has 128 bits, in which 1 is bit 124. A zero gets an exponent below any other.
double __soft_fma(double x, double y, double z) {
    ulong a = __raised_significand(x), b = __raised_significand(y) >> 2;
    int product_exponent = a == 0 | b == 0 ? -4096 : __raised_exponent(x) + __raised_exponent(y) - 1023;
    int addend_exponent = __is_zero(z) ? -4096 : __raised_exponent(z);
    ulong2 product = (ulong2)(a * b, mul_hi(a, b)), addend = (ulong2)(0, __raised_significand(z) >> 3);
    bool leads = product_exponent >= addend_exponent, subtracts = __signs_differ(x, y) != __is_negative(z);

    ulong2 term = __shift_sticky(leads ? addend : product, abs(product_exponent - addend_exponent));
    term = __negated_if(subtracts, term);
    ulong2 sum = (leads ? product : addend) + term;
    sum.y += sum.x < term.x;
    bool flips = (long)sum.y < 0, negative = (leads ? __signs_differ(x, y) : __is_negative(z)) != flips;
    sum = __negated_if(flips, sum);

    int exponent = max(product_exponent, addend_exponent) + 2;
    if (sum.y == 0) sum = (ulong2)(sum.x << 63, sum.x >> 1), exponent -= 63;
    int shift = clz(sum.y | 1) - 1;
    ulong top = sum.y << shift | sum.x >> 1 >> ~shift | (sum.x << shift != 0);
    double rounded = __soft_round(negative & (top != 0 | !subtracts), exponent - shift, top);
    if (__is_special(x) | __is_special(y)) return __special_sum(__special_product(x, y), z);
    return __is_special(z) ? __special_sum(z, z) : rounded;
}

// Long division in digits of 14 bits. Each is a float's estimate, which is never too large and at most one too small.
double __soft_fdiv(double x, double y) {
    ulong rest = __raised_significand(x) >> 11, divisor = __raised_significand(y) >> 11 | 1ul << 52, quotient = 0;
    float scale = __reciprocal((float)(uint)(divisor >> 23)) * (0x1p14f - 0x1p-5f);
    for (int step = 0; step < 4; step++) {
        uint digit = (uint)((float)(uint)(rest >> 23) * scale);
        rest = (rest << 14) - digit * divisor;
        quotient = (quotient << 14) + digit;
    }
    quotient = (quotient + (rest >= divisor)) << 5 | (rest != 0 & rest != divisor);
    int exponent = __raised_exponent(x) - __raised_exponent(y) + 1024;
    double rounded = __soft_round(__signs_differ(x, y), exponent, quotient);
    double special = __with_sign(__signs_differ(x, y), as_ulong(__special_quotient(x, y)));
    return __is_regular(x) & __is_regular(y) ? rounded : special;
}

bool __soft_funordered(double x, double y) { return isunordered(x, y); }

bool __soft_feq(double x, double y) { return !isnan(x) & (__signed_size(x) == __signed_size(y)); }

bool __soft_fne(double x, double y) { return !__soft_feq(x, y); }

bool __soft_flt(double x, double y) { return isordered(x, y) & (__signed_size(x) < __signed_size(y)); }

bool __soft_fle(double x, double y) { return isordered(x, y) & (__signed_size(x) <= __signed_size(y)); }

double __soft_fmin(double x, double y) { return __soft_flt(y, x) | isnan(x) ? y : x; }

double __soft_fmax(double x, double y) { return __soft_flt(x, y) | isnan(x) ? y : x; }

double __soft_fconvert(float x) {
    uint field = __magnitude_bits(x) >> 23, significand = (as_uint(x) & 0x7fffff) | (field != 0) << 23;
    int shift = clz(significand) - 8;
    ulong bits = ((ulong)(max(field, 1u) - shift + 1023 - 127 - 1) << 52) + ((ulong)(significand << shift) << 29);
    return __with_sign(__is_negative(x), significand == 0 ? 0 : field == 0xff ? bits | 0x7fful << 52 : bits);
}

float __soft_fconvert(double x) { return as_float(__float_bits_rte(x)); }

double __soft_utof(ulong x) { return __soft_round(false, 1023 + 62 + (x >> 63), __shift_sticky(x, x >> 63)); }

double __soft_stof(ulong x) { return __with_sign((long)x < 0, as_ulong(__soft_utof(abs((long)x)))); }

// For unsigned results too.
ulong __soft_ftos(double x) {
    int exponent = __exponent_field(x) - 1023;
    ulong magnitude = exponent < 0 ? 0 : __significand(x) << 11 >> (63 - exponent);
    return __is_negative(x) ? -magnitude : magnitude;
}

@for NAME,NEAREST,AWAY in trunc,0,false floor,0,negative ceil,0,!negative roundeven,1,false
double __soft_$NAME(double x) {
    bool negative = __is_negative(x);
    int exponent = __exponent_field(x) - 1023;
    ulong magnitude = __magnitude_bits(x), fraction = ((1ul << 52) - 1) >> exponent;
    ulong carry = $NEAREST ? (fraction >> 1) + ((magnitude & (fraction + 1)) != 0) : $AWAY ? fraction : 0;
    bool is_one = $NEAREST ? magnitude > as_ulong(0.5) : $AWAY & (magnitude != 0);
    ulong whole = exponent >= 0 ? (magnitude + carry) & ~fraction : is_one ? as_ulong(1.0) : 0;
    return exponent >= 52 ? x : __with_sign(negative, whole);
}

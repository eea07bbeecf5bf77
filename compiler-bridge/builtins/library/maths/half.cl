// Half precision goes through single precision. basic.cl and rounded.cl hold the functions that need not.

@lanewise
@for NAME in acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt cos cosh cospi erf erfc expm1 lgamma log1p logb
half $NAME(half x) { return (half)$NAME((float)x); }

@lanewise
@for NAME in rsqrt sin sinh sinpi tan tanpi tgamma
half $NAME(half x) { return (half)$NAME((float)x); }

// The `half_` forms lose a small part of a half's last place.
@lanewise
@for NAME in exp exp10 exp2 log log10 log2 sqrt
half $NAME(half x) { return (half)half_$NAME((float)x); }

@lanewise
@for NAME in atan2 atan2pi fmod hypot pow powr remainder
half $NAME(half x, half y) { return (half)$NAME((float)x, (float)y); }

@lanewise
@for NAME in pown rootn
half $NAME(half x, int n) { return (half)$NAME((float)x, n); }

@lanewise
@for NAME in frexp lgamma_r
half $NAME(half x, int *second) { return (half)$NAME((float)x, second); }

@lanewise

int ilogb(half x) { return ilogb((float)x); }

half tanh(half x) {
    float size = fabs((float)x), power = __ir(float, "exp2", fmin(size, 8.0f) * (2 * __log2_e_float()));
    return isnan(x) | (size < 0x1p-6f) ? x : copysign((half)__mad(__reciprocal(power + 1), -2.0f, 1.0f), x);
}

half ldexp(half x, @shared int n) { return (half)((float)x * __power_of_two_float(clamp(n, -64, 64))); }

half remquo(half x, half y, int *low_bits) { return (half)remquo((float)x, (float)y, low_bits); }

half sincos(half x, half *cosine) {
    float wide_cosine, sine = sincos((float)x, &wide_cosine);
    *cosine = (half)wide_cosine;
    return (half)sine;
}

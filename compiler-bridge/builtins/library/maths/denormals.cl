// Double-precision arithmetic for drivers that flush its denormals, which OpenCL forbids. The back end calls these.
// Each tries the hardware, and where that may have flushed, works on numbers that are raised by 2^600.

@flushing

// The numbers from 2^-422 to twice that are as far apart as raised denormals are.
double __raised(double x) {
    double denormal = as_double(__magnitude_bits(x) | as_ulong(0x1p-422)) - 0x1p-422;
    return __denormal_shift(x) ? copysign(denormal, x) : x * 0x1p600;
}

// For an x that was rounded from x + error.
double __lowered(double x, double error) {
    double sum = fabs(x) + 0x1p-422, lost = fabs(x) - (sum - 0x1p-422);
    // What looked like a tie was none.
    if ((__times_sign(__times_sign(lost, x), error) == 0x1p-475) & (error != 0)) sum += 2 * lost;
    double denormal = copysign(as_double(as_ulong(sum) - as_ulong(0x1p-422)), x);
    return fabs(x) < 0x1p-422 ? denormal : x * 0x1p-600;
}

double __denormal_add(double x, double y) {
    return (fabs(x) < 0x1p-900) & (fabs(y) < 0x1p-900) ? __lowered(__raised(x) + __raised(y), 0.0) : x + y;
}

double __denormal_subtract(double x, double y) { return __denormal_add(x, -y); }

double __denormal_multiply(double x, double y) {
    if (fabs(x * y) > DBL_MIN) return x * y;
    bool is_smaller = fabs(x) < fabs(y);
    double small = __raised(is_smaller ? x : y), large = is_smaller ? y : x, product = small * large;
    return __lowered(product, __residual(large, small, -product));
}

double __denormal_muladd(double x, double y, double z) { return __denormal_add(__denormal_multiply(x, y), z); }

double __denormal_divide(double x, double y) {
    double quotient = x / y;
    if ((fabs(quotient) > DBL_MIN) & (fabs(y) >= DBL_MIN)) return quotient;
    bool is_tiny = fabs(y) < DBL_MIN;
    // A large dividend is here only for an infinite divisor.
    double dividend = isinf(y) ? x : __raised(x), divisor = is_tiny ? __raised(y) : y;
    quotient = dividend / divisor;
    double lowered = __lowered(quotient, __times_sign(__residual(divisor, -quotient, dividend), y));
    return is_tiny ? quotient : lowered;
}

double __denormal_sqrt(double x) {
    return __ir(double, "sqrt", __denormal_shift(x) ? __raised(x) : x) * (__denormal_shift(x) ? 0x1p-300 : 1.0);
}

// Orders numbers as their values do; both zeros give 0.
long __signed_size(double x) { return __is_negative(x) ? -(long)__magnitude_bits(x) : as_long(x); }

bool __denormal_equal(double x, double y) { return (x == y) & (__signed_size(x) == __signed_size(y)); }

bool __denormal_unequal(double x, double y) { return !__denormal_equal(x, y); }

bool __denormal_less(double x, double y) { return (x <= y) & (__signed_size(x) < __signed_size(y)); }

bool __denormal_at_most(double x, double y) { return (x <= y) & (__signed_size(x) <= __signed_size(y)); }

double __denormal_min(double x, double y) { return __denormal_less(y, x) | isnan(x) ? y : x; }

double __denormal_max(double x, double y) { return __denormal_less(x, y) | isnan(x) ? y : x; }

@flushing
@for NAME in floor ceil
double __denormal_$NAME(double x) { return __ir(double, "$NAME", __denormal_shift(x) ? __raised(x) : x); }

// For a driver whose minimum and maximum take a denormal float for zero, but may give it back as it was.
@flushing
@for NAME in fmin fmax
float __flushed_$NAME(float x, float y) { return __flushed(__ir(float, "$NAME", x, y)); }

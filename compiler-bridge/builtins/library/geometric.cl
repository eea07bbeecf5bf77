// Geometric functions.

@for T in floats
$T dot($T a, $T b) { return a * b; }

$T dot($T2 a, $T2 b) { return mad(a.y, b.y, a.x * b.x); }

$T dot($T3 a, $T3 b) { return mad(a.z, b.z, dot(a.xy, b.xy)); }

$T dot($T4 a, $T4 b) { return mad(a.w, b.w, dot(a.xyz, b.xyz)); }

// Unfused, so that the product of a vector with itself is exactly zero.
$T3 cross($T3 a, $T3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }

$T4 cross($T4 a, $T4 b) { return ($T4)(cross(a.xyz, b.xyz), ($T)0); }

$T length($T p) { return __ir($T, "fabs", p); }

$T normalize($T p) { return isnan(p) ? p : sign(p); }

$T __largest_magnitude($T2 p) { return max(length(p.x), length(p.y)); }

$T __largest_magnitude($T3 p) { return max(__largest_magnitude(p.xy), length(p.z)); }

$T __largest_magnitude($T4 p) { return max(__largest_magnitude(p.xyz), length(p.w)); }

// A power of two, and its inverse, that keep the sum of squares far from overflow and underflow.
@for T,LARGE,SMALL,UP,DOWN in float,0x1p60f,0x1p-50f,0x1p100f,0x1p-100f double,0x1p500,0x1p-450,0x1p700,0x1p-700
$T2 __square_safe_scale($T largest) {
#if __CLVK_RELAXED_MATH
    return 1;
#else
    return largest > $LARGE ? ($T2)($DOWN, $UP) : largest < $SMALL ? ($T2)($UP, $DOWN) : ($T2)1;
#endif
}

@for T in float double
@for N in 2 3 4
$T length($T$N p) {
    $T2 scale = __square_safe_scale(__largest_magnitude(p));
    p *= scale.x;
    return sqrt(dot(p, p)) * scale.y;
}

$T$N normalize($T$N p) {
    $T largest = __largest_magnitude(p), scale = __square_safe_scale(largest).x;
#if !__CLVK_RELAXED_MATH
    if (isinf(largest)) {
        p = ($T$N)($[ isinf(p$.) ? copysign(($T)1, p$.) : p$. * ($T)0 $]);
        scale = 1;
    }
#endif
    $T sum = dot(p * scale, p * scale);
    // Scaling up comes first and scaling down last, so that a small lane underflows only if its result does.
    return p * max(scale, ($T)1) * (sum == 0 ? ($T)1 : __inverse_root_of_normal(sum)) * min(scale, ($T)1);
}

@plain
// For a normal number, Vulkan's single precision is OpenCL's.
float __inverse_root_of_normal(float x) { return __ir(float, "rsqrt", x); }

double __inverse_root_of_normal(double x) { return rsqrt(x); }

// Squares of halves are always in a float's range.
@for N in 2 3 4
half length(half$N p) { return fast_length(convert_float$N(p)); }

half$N normalize(half$N p) { return convert_half$N(normalize(convert_float$N(p))); }

@for T in floats
@for N in - 2 3 4
$T distance($T$N a, $T$N b) { return length(a - b); }

@for N in - 2 3 4
float fast_length(float$N p) { return __ir(float, "sqrt", dot(p, p)); }

float fast_distance(float$N a, float$N b) { return fast_length(a - b); }

float$N fast_normalize(float$N p) {
    float sum = dot(p, p);
    return p * (sum < FLT_MIN ? 1.0f : __ir(float, "rsqrt", sum));
}

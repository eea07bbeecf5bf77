// Integer functions. C promotes narrow operands to `int`, so sums and products of those cannot overflow.

@lanewise
@for T in integers
$T min($T x, @shared $T y) { return __ir($T, "${T.kind}min", x, y); }

$T max($T x, @shared $T y) { return __ir($T, "${T.kind}max", x, y); }

$T clamp($T x, @shared $T least, @shared $T greatest) { return min(max(x, least), greatest); }

$T.unsigned abs($T x) {
#if $T.issigned
    return __ir($T.unsigned, "sabs", x);
#else
    return x;
#endif
}

$T.unsigned abs_diff($T x, $T y) { return ($T.unsigned)max(x, y) - ($T.unsigned)min(x, y); }

$T hadd($T x, $T y) { return (x & y) + ((x ^ y) >> 1); }

$T rhadd($T x, $T y) { return (x | y) - ((x ^ y) >> 1); }

$T add_sat($T x, $T y) {
#if $T.bits < 32
    return clamp(x + y, (int)$T.min, (int)$T.max);
#elif $T.issigned
    $T sum = ($T.unsigned)x + ($T.unsigned)y;
    return ((x ^ sum) & (y ^ sum)) < 0 ? __limit_on_side_of(x) : sum;
#else
    return x + min(y, ~x);
#endif
}

$T sub_sat($T x, $T y) {
#if $T.bits < 32
    return clamp(x - y, (int)$T.min, (int)$T.max);
#elif $T.issigned
    $T difference = ($T.unsigned)x - ($T.unsigned)y;
    return ((x ^ y) & (x ^ difference)) < 0 ? __limit_on_side_of(x) : difference;
#else
    return x - min(x, y);
#endif
}

$T mul_hi($T x, $T y) { return __ir($T, "${T.kind}mulhigh", x, y); }

$T mad_hi($T a, $T b, $T c) { return mul_hi(a, b) + c; }

$T mad_sat($T a, $T b, $T c) {
#if $T.bits < 32 && $T.issigned
    return clamp(a * b + c, (int)$T.min, (int)$T.max);
#elif $T.bits < 32
    return min((uint)a * b + c, (uint)$T.max);
#elif $T.issigned
    $T.unsigned low = ($T.unsigned)a * b + c;
    $T high = mul_hi(a, b) + (c >> ($T.bits - 1)) + (low < ($T.unsigned)c);
    return high == ($T)low >> ($T.bits - 1) ? ($T)low : __limit_on_side_of(high);
#else
    return mul_hi(a, b) ? $T.max : add_sat(a * b, c);
#endif
}

$T rotate($T x, $T count) { return __ir($T, "rotl", x, count); }

$T clz($T x) { return __ir($T, "clz", x); }

$T ctz($T x) { return __ir($T, "ctz", x); }

$T popcount($T x) { return __ir($T, "popcount", x); }

$T bit_reverse($T x) { return __ir($T, "bitreverse", x); }

@for T in int long
$T __limit_on_side_of($T x) { return (x >> ($T.bits - 1)) ^ $T.max; }

@lanewise
@for T in int uint
$T mul24($T x, $T y) { return x * y; }

$T mad24($T x, $T y, $T z) { return x * y + z; }

@lanewise
@for T,WIDE in char,short uchar,ushort short,int ushort,uint int,long uint,ulong
$WIDE upsample($T high, $T.unsigned low) { return ($WIDE.unsigned)high << $T.bits | low; }

// Shifts are modulo the width, so a field of no bits is a case of its own.
@for T in integers
@for N in widths
$T$N bitfield_insert($T$N base, $T$N insert, uint offset, uint count) {
    $T mask = count ? $T.unsigned.max >> ($T.bits - count) << offset : 0;
    return bitselect(base, ($T$N)(insert << offset), ($T$N)mask);
}

@for T in integers
@for N in widths
@for NAME,RESULT in signed,$T.signed unsigned,$T.unsigned
$RESULT$N bitfield_extract_$NAME($T$N base, uint offset, uint count) {
    $RESULT$N top = as_$RESULT$N(base) << ($T.bits - offset - count);
    return count ? ($RESULT$N)(top >> ($T.bits - count)) : ($RESULT$N)0;
}

// Dot products of four bytes.
@set signs uu_uint,uint,uchar,uchar,udot,a,b ss_int,int,char,char,sdot,a,b
@set signs su_int,int,char,uchar,sudot,a,b us_int,int,uchar,char,sudot,b,a
@for NAME,RESULT,A,B,OP,FIRST,SECOND in signs
$RESULT dot($A4 a, $B4 b) {
#if __CLVK_INTEGER_DOT_PRODUCT
    return __ir($RESULT, "$OP", as_uint($FIRST), as_uint($SECOND));
#else
    return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
#endif
}

$RESULT dot_4x8packed_$NAME(uint a, uint b) {
#if __CLVK_INTEGER_DOT_PRODUCT
    return __ir($RESULT, "$OP", $FIRST, $SECOND);
#else
    return dot(as_$A4(a), as_$B4(b));
#endif
}

$RESULT dot_acc_sat($A4 a, $B4 b, $RESULT sum) { return add_sat(dot(a, b), sum); }

$RESULT dot_acc_sat_4x8packed_$NAME(uint a, uint b, $RESULT sum) { return add_sat(dot_4x8packed_$NAME(a, b), sum); }

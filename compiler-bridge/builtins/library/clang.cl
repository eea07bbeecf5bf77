// Those of clang's `__builtin_` functions that OpenCL C can express.

@for NAME,T in -,int l,long ll,long
int __builtin_ffs$NAME($T x) { return x ? ctz(x) + 1 : 0; }
int __builtin_parity$NAME($T.unsigned x) { return popcount(x) & 1; }
int __builtin_clrsb$NAME($T x) { return clz(x < 0 ? ~x : x) - 1; }
$T __builtin_$NAMEabs($T x) { return abs(x); }

@for SIGN,WIDTH,T in s,-,int s,l,long s,ll,long u,-,uint u,l,ulong u,ll,ulong
@for SPACE in writable
bool __builtin_$SIGNadd$WIDTH_overflow($T a, $T b, $SPACE $T *sum) {
    $T wrapped = ($T.unsigned)a + b;
    *sum = wrapped;
    return (wrapped < a) != (b < 0);
}
bool __builtin_$SIGNsub$WIDTH_overflow($T a, $T b, $SPACE $T *difference) {
    $T wrapped = ($T.unsigned)a - b;
    *difference = wrapped;
    return (wrapped > a) != (b < 0);
}
bool __builtin_$SIGNmul$WIDTH_overflow($T a, $T b, $SPACE $T *product) {
    $T wrapped = ($T.unsigned)a * b;
    *product = wrapped;
    return mul_hi(a, b) != (wrapped < 0 ? -1 : 0);
}

// These take any integers. The exact result is worked out in 128 bits.
@for A in int uint long ulong
@for B in int uint long ulong
@for T in integers
@for SPACE in writable
bool __builtin_add_overflow($A a, $B b, $SPACE $T *sum) {
    ulong low = (ulong)a + (ulong)b;
    return __overflows((low < (ulong)a) - (a < 0) - (b < 0), low, sum);
}
bool __builtin_sub_overflow($A a, $B b, $SPACE $T *difference) {
    return __overflows((b < 0) - (a < 0) - ((ulong)a < (ulong)b), (ulong)a - (ulong)b, difference);
}
bool __builtin_mul_overflow($A a, $B b, $SPACE $T *product) {
    ulong high = mul_hi((ulong)a, (ulong)b) - (a < 0 ? (ulong)b : 0) - (b < 0 ? (ulong)a : 0);
    return __overflows(high, (ulong)a * (ulong)b, product);
}

@for T in integers
@for SPACE in writable
bool __overflows(long high, ulong low, $SPACE $T *result) {
    $T wrapped = low;
    *result = wrapped;
    return (ulong)wrapped != low || high != -(wrapped < 0);
}

@for NAME,T in b,uchar s,ushort -,uint l,ulong ll,ulong
@for SPACE in writable
$T __builtin_addc$NAME($T a, $T b, $T carry, $SPACE $T *carried) {
    $T partial = a + b, sum = partial + carry;
    *carried = partial < a || sum < partial;
    return sum;
}
$T __builtin_subc$NAME($T a, $T b, $T borrow, $SPACE $T *borrowed) {
    $T partial = a - b;
    *borrowed = a < b || partial < borrow;
    return partial - borrow;
}

@for T in unsigned
@for NAME in clz ctz
int __builtin_$NAMEg($T x) { return $NAME(x); }
int __builtin_$NAMEg($T x, int of_zero) { return x ? $NAME(x) : of_zero; }

@for T in unsigned
int __builtin_popcountg($T x) { return popcount(x); }

// What the `__builtin_elementwise_` functions of these names do, whether the lanes are integers or floats.
@for T in numbers
@for N in widths
@for NAME in max min
$T$N __number_$NAME($T$N a, $T$N b) {
#if $T.isfloat
    return f$NAME(a, b);
#else
    return $NAME(a, b);
#endif
}

@for T in signed
@for N in widths
$T$N __number_abs($T$N x) { return as_$T$N(abs(x)); }

@for T in floats
@for N in widths
$T$N __number_abs($T$N x) { return fabs(x); }
$T$N __number_canonicalize($T$N x) { return isnan(x) ? ($T$N)NAN : x; }

@for NAME,T in f16,half f,float -,double l,double
$T __builtin_canonicalize$NAME($T x) { return __number_canonicalize(x); }
$T __builtin_scalbln$NAME($T x, long exponent) { return ldexp(x, convert_int_sat(exponent)); }

@for NAME,T in f,float -,double l,double
@for WIDTH in l ll
@for HOW in rint round
long __builtin_$WIDTH$HOW$NAME($T x) { return $HOW(x); }

@for T in floats
// One bit of the mask that `__builtin_isfpclass` takes.
int __class_bit($T x) {
    $T.unsigned bits = as_$T.unsigned(x), quiet = ($T.unsigned)1 << ($T.precision - 2);
    int size = isinf(x) ? 3 : isnormal(x) ? 2 : __magnitude_bits(x) != 0;
    return 1 << (isnan(x) ? (bits & quiet) != 0 : signbit(x) ? 5 - size : 6 + size);
}
int __builtin_isfpclass($T x, int mask) { return (__class_bit(x) & mask) != 0; }
int __builtin_issignaling($T x) { return __builtin_isfpclass(x, 0x1); }
int __builtin_iszero($T x) { return __builtin_isfpclass(x, 0x60); }
int __builtin_issubnormal($T x) { return __builtin_isfpclass(x, 0x90); }
int __builtin_isinf_sign($T x) { return isinf(x) ? signbit(x) ? -1 : 1 : 0; }
int __builtin_fpclassify(int nan, int infinite, int normal, int subnormal, int zero, $T x) {
    return isnan(x) ? nan : isinf(x) ? infinite : isnormal(x) ? normal : __builtin_iszero(x) ? zero : subnormal;
}

@for NAME,T in f,float -,double
@for SPACE in writable
void __builtin_store_half$NAME($T x, $SPACE half *p) { vstore_half(x, 0, p); }

@for NAME,T in f,float -,double
@for SPACE in readable
$T __builtin_load_half$NAME(const $SPACE half *p) { return vload_half(0, p); }

@for NAME in trap debugtrap abort
void __builtin_$NAME(void) { __ir(void, "trap"); }

@plain
// To nearest.
int __builtin_flt_rounds(void) { return 1; }

// Clang too gives 0 where a device has no counter.
ulong __builtin_readcyclecounter(void) {
#if __CLVK_SUBGROUP_CLOCK
    return clock_read_sub_group();
#else
    return 0;
#endif
}

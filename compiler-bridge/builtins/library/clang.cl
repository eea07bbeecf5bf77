// Those of clang's `__builtin_` functions that OpenCL C can express.

@for NAME,T in -,int l,long ll,long
int __builtin_ffs$NAME($T x) { return x ? ctz(x) + 1 : 0; }
int __builtin_parity$NAME($T.unsigned x) { return popcount(x) & 1; }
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

@for TO in writable
$TO void *__builtin_memset($TO void *to, int value, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        (($TO uchar *)to)[i] = value;
    return to;
}

@for TO in writable
@for FROM in readable
$TO void *__builtin_memcpy($TO void *to, const $FROM void *from, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        (($TO uchar *)to)[i] = ((const $FROM uchar *)from)[i];
    return to;
}

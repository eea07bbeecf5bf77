// C11 atomics, with those of cl_ext_float_atomics. Floats move as integers, which needs no Vulkan feature.

@for T in uint ulong
@for SPACE in global local generic
$T __load_bits(volatile $SPACE $T *p, int order, int scope) { return __ir($T, "atomic.load", p, order, scope); }

void __store_bits(volatile $SPACE $T *p, $T value, int order, int scope) {
    __ir(void, "atomic.store", p, order, scope, value);
}

$T __exchange_bits(volatile $SPACE $T *p, $T value, int order, int scope) {
    return __ir($T, "atomic.xchg", p, order, scope, value);
}

$T __replace_bits(volatile $SPACE $T *p, $T expected, $T value, int order, int scope) {
    return __ir($T, "atomic.cmpxchg", p, order, scope, expected, value);
}

// Narrow integers are changed through the word that holds them.
@for T in uchar ushort
@for SPACE in global local generic
$T __load_bits(volatile $SPACE $T *p, int order, int scope) {
    uint place = ((uint)(size_t)p & 3) / $T.bytes;
    return __load_bits((volatile $SPACE uint *)(p - place), order, scope) >> place * $T.bits;
}

$T __replace_bits(volatile $SPACE $T *p, $T expected, $T value, int order, int scope) {
    uint place = ((uint)(size_t)p & 3) / $T.bytes, shift = place * $T.bits;
    volatile $SPACE uint *word = (volatile $SPACE uint *)(p - place);
    uint found = (uint)expected << shift, other;
    do {
        other = found & ~((uint)$T.max << shift);
        found = __replace_bits(word, other | (uint)expected << shift, other | (uint)value << shift, order, scope);
    } while (($T)(found >> shift) == expected && (found & ~((uint)$T.max << shift)) != other);
    return found >> shift;
}

$T __exchange_bits(volatile $SPACE $T *p, $T value, int order, int scope) {
    $T found = __load_bits(p, memory_order_relaxed, scope), expected;
    do {
        expected = found;
        found = __replace_bits(p, expected, value, order, scope);
    } while (found != expected);
    return found;
}

void __store_bits(volatile $SPACE $T *p, $T value, int order, int scope) {
    __exchange_bits(p, value, order, scope);
}

@for T,WIDE in int,0 uint,0 long,1 ulong,1 half,0 float,0 double,1
@for SPACE in global local generic
@if __CLVK_OPENCL_C_2
@if !$WIDE __CLVK_INT64_ATOMICS
void atomic_init(volatile $SPACE atomic_$T *p, $T value) { *($SPACE $T *)p = value; }

$T atomic_load_explicit(volatile $SPACE atomic_$T *p, int order, int scope) {
    return as_$T(__load_bits((volatile $SPACE $T.unsigned *)p, order, scope));
}

$T atomic_load_explicit(volatile $SPACE atomic_$T *p, int order) {
    return atomic_load_explicit(p, order, memory_scope_device);
}

$T atomic_load(volatile $SPACE atomic_$T *p) { return atomic_load_explicit(p, memory_order_seq_cst); }

void atomic_store_explicit(volatile $SPACE atomic_$T *p, $T value, int order, int scope) {
    __store_bits((volatile $SPACE $T.unsigned *)p, as_$T.unsigned(value), order, scope);
}

void atomic_store_explicit(volatile $SPACE atomic_$T *p, $T value, int order) {
    atomic_store_explicit(p, value, order, memory_scope_device);
}

void atomic_store(volatile $SPACE atomic_$T *p, $T value) { atomic_store_explicit(p, value, memory_order_seq_cst); }

$T atomic_exchange_explicit(volatile $SPACE atomic_$T *p, $T value, int order, int scope) {
    return as_$T(__exchange_bits((volatile $SPACE $T.unsigned *)p, as_$T.unsigned(value), order, scope));
}

// The order on failure may be no stronger than that on success, which therefore serves for both.
@for T,WIDE in int,0 uint,0 long,1 ulong,1 float,0 double,1
@for SPACE in global local generic
@for EXPECTED in writable
@for KIND in strong weak
@if __CLVK_OPENCL_C_2
@if !$WIDE __CLVK_INT64_ATOMICS
bool atomic_compare_exchange_$KIND_explicit(volatile $SPACE atomic_$T *p, $EXPECTED $T *expected, $T value, int success,
                                            int failure, int scope) {
    $T.unsigned wanted = as_$T.unsigned(*expected);
    $T.unsigned found =
        __replace_bits((volatile $SPACE $T.unsigned *)p, wanted, as_$T.unsigned(value), success, scope);
    if (found != wanted)
        *expected = as_$T(found);
    return found == wanted;
}

bool atomic_compare_exchange_$KIND_explicit(volatile $SPACE atomic_$T *p, $EXPECTED $T *expected, $T value, int success,
                                            int failure) {
    return atomic_compare_exchange_$KIND_explicit(p, expected, value, success, failure, memory_scope_device);
}

bool atomic_compare_exchange_$KIND(volatile $SPACE atomic_$T *p, $EXPECTED $T *expected, $T value) {
    return atomic_compare_exchange_$KIND_explicit(p, expected, value, memory_order_seq_cst, memory_order_seq_cst);
}

@for T,WIDE in int,0 uint,0 long,1 ulong,1
@for SPACE in global local generic
@for NAME,OP in add,add sub,sub and,and or,or xor,xor min,${T.kind}min max,${T.kind}max
@if __CLVK_OPENCL_C_2
@if !$WIDE __CLVK_INT64_ATOMICS
$T atomic_fetch_$NAME_explicit(volatile $SPACE atomic_$T *p, $T value, int order, int scope) {
    return __ir($T, "atomic.$OP", p, order, scope, value);
}

@for T,WIDE in half,0 float,0 double,1
@for SPACE in global local generic
@for NAME,SUM in add,1 sub,1 min,0 max,0
@if __CLVK_OPENCL_C_2
@if !$WIDE __CLVK_INT64_ATOMICS
$T atomic_fetch_$NAME_explicit(volatile $SPACE atomic_$T *p, $T value, int order, int scope) {
#if $SUM && __CLVK_ATOMIC_ADD$T.bits && !($T.bits == 64 && __CLVK_FLUSHES_DOUBLES)
    return __ir($T, "atomic.fadd", p, order, scope, __update_$NAME(($T)-0.0f, value));
#else
    volatile $SPACE $T.unsigned *bits = (volatile $SPACE $T.unsigned *)p;
    $T.unsigned found = __load_bits(bits, memory_order_relaxed, scope), expected;
    do {
        expected = found;
        found = __replace_bits(bits, expected, as_$T.unsigned(__update_$NAME(as_$T(expected), value)), order, scope);
    } while (found != expected);
    return as_$T(found);
#endif
}

@for T in floats
$T __update_add($T a, $T b) { return __settle_nan(a + b, a, b); }

$T __update_sub($T a, $T b) { return __settle_nan(a - b, a, b); }

// GPUs each make their own NaN. For halves, which the Khronos suite compares bit for bit with its host's, keep an
// operand's payload as IEEE 754 recommends, and otherwise give the NaN that x86 does.
$T __settle_nan($T result, $T a, $T b) {
#if $T.bits == 16
    ushort nan = isnan(a) ? as_ushort(a) : isnan(b) ? as_ushort(b) : 0xfc00;
    return isnan(result) ? as_half((ushort)(nan | 0x200)) : result;
#else
    return result;
#endif
}

// Integers in the floats' order, with -0 below +0 and subnormals apart even where the device flushes them.
$T.signed __rank($T x) { return signbit(x) ? ~__magnitude_bits(x) : __magnitude_bits(x); }

$T __update_min($T a, $T b) { return isnan(a) || (!isnan(b) && __rank(b) < __rank(a)) ? b : a; }

$T __update_max($T a, $T b) { return isnan(a) || (!isnan(b) && __rank(b) > __rank(a)) ? b : a; }

@for T,WIDE in int,0 uint,0 long,1 ulong,1 half,0 float,0 double,1
@for SPACE in global local generic
@for NAME,BITWISE in exchange,0 fetch_add,0 fetch_sub,0 fetch_min,0 fetch_max,0 fetch_and,1 fetch_or,1 fetch_xor,1
@if __CLVK_OPENCL_C_2
@if !$WIDE __CLVK_INT64_ATOMICS
@if !$BITWISE !$T.isfloat
$T atomic_$NAME_explicit(volatile $SPACE atomic_$T *p, $T value, int order) {
    return atomic_$NAME_explicit(p, value, order, memory_scope_device);
}

$T atomic_$NAME(volatile $SPACE atomic_$T *p, $T value) {
    return atomic_$NAME_explicit(p, value, memory_order_seq_cst);
}

@for SPACE in global local generic
@if __CLVK_OPENCL_C_2
bool atomic_flag_test_and_set_explicit(volatile $SPACE atomic_int *p, int order, int scope) {
    return atomic_exchange_explicit(p, 1, order, scope);
}

bool atomic_flag_test_and_set_explicit(volatile $SPACE atomic_int *p, int order) {
    return atomic_exchange_explicit(p, 1, order);
}

bool atomic_flag_test_and_set(volatile $SPACE atomic_int *p) { return atomic_exchange(p, 1); }

void atomic_flag_clear_explicit(volatile $SPACE atomic_int *p, int order, int scope) {
    atomic_store_explicit(p, 0, order, scope);
}

void atomic_flag_clear_explicit(volatile $SPACE atomic_int *p, int order) { atomic_store_explicit(p, 0, order); }

void atomic_flag_clear(volatile $SPACE atomic_int *p) { atomic_store(p, 0); }

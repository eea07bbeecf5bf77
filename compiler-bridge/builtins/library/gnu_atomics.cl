// GNU C's `__sync_` and `__atomic_` functions, which work on plain integers. Their scope is the device.

@for T,WIDE in char,0 uchar,0 short,0 ushort,0 int,0 uint,0 long,1 ulong,1
@for SPACE,AS in global,global local,local private,generic generic,generic
@for NAME,OP in add,add sub,sub and,and or,or xor,xor nand,- min,${T.kind}min max,${T.kind}max
@if !$WIDE __CLVK_INT64_ATOMICS
$T __atomic_fetch_$NAME(volatile $SPACE $T *p, $T value, int order) {
#if $T.bits >= 32 && !$OP.isempty
    return __ir($T, "atomic.$OP", (volatile $AS $T *)p, order, (int)memory_scope_device, value);
#else
    $T found = __atomic_load_n(p, memory_order_relaxed);
    while (!__atomic_compare_exchange_n(p, &found, __after_$NAME(found, value), false, order, order)) {}
    return found;
#endif
}

$T __atomic_$NAME_fetch(volatile $SPACE $T *p, $T value, int order) {
    return __after_$NAME(__atomic_fetch_$NAME(p, value, order), value);
}

$T __sync_fetch_and_$NAME(volatile $SPACE $T *p, $T value) { return __atomic_fetch_$NAME(p, value, memory_order_seq_cst); }

$T __sync_$NAME_and_fetch(volatile $SPACE $T *p, $T value) { return __atomic_$NAME_fetch(p, value, memory_order_seq_cst); }

@for T in integers
$T __after_add($T a, $T b) { return a + b; }
$T __after_sub($T a, $T b) { return a - b; }
$T __after_and($T a, $T b) { return a & b; }
$T __after_or($T a, $T b) { return a | b; }
$T __after_xor($T a, $T b) { return a ^ b; }
$T __after_nand($T a, $T b) { return ~(a & b); }
$T __after_min($T a, $T b) { return min(a, b); }
$T __after_max($T a, $T b) { return max(a, b); }

@for SPACE in writable
@for NAME in min max
uint __sync_fetch_and_u$NAME(volatile $SPACE uint *p, uint value) { return __sync_fetch_and_$NAME(p, value); }

@for T,WIDE in char,0 uchar,0 short,0 ushort,0 int,0 uint,0 long,1 ulong,1 float,0 double,1
@for SPACE,AS in global,global local,local private,generic generic,generic
@if !$WIDE __CLVK_INT64_ATOMICS
$T __atomic_load_n(const volatile $SPACE $T *p, int order) {
    return as_$T(__load_bits((volatile $AS $T.unsigned *)p, order, memory_scope_device));
}

void __atomic_store_n(volatile $SPACE $T *p, $T value, int order) {
    __store_bits((volatile $AS $T.unsigned *)p, as_$T.unsigned(value), order, memory_scope_device);
}

$T __atomic_exchange_n(volatile $SPACE $T *p, $T value, int order) {
    return as_$T(__exchange_bits((volatile $AS $T.unsigned *)p, as_$T.unsigned(value), order, memory_scope_device));
}

$T __sync_val_compare_and_swap(volatile $SPACE $T *p, $T expected, $T value) {
    __atomic_compare_exchange_n(p, &expected, value, false, memory_order_seq_cst, memory_order_seq_cst);
    return expected;
}

bool __sync_bool_compare_and_swap(volatile $SPACE $T *p, $T expected, $T value) {
    return __atomic_compare_exchange_n(p, &expected, value, false, memory_order_seq_cst, memory_order_seq_cst);
}

$T __sync_swap(volatile $SPACE $T *p, $T value) { return __atomic_exchange_n(p, value, memory_order_seq_cst); }

$T __sync_lock_test_and_set(volatile $SPACE $T *p, $T value) { return __sync_swap(p, value); }

void __sync_lock_release(volatile $SPACE $T *p) { __atomic_store_n(p, ($T)0, memory_order_release); }

// These pass values through pointers. The order on success serves for failure too.
@for T,WIDE in char,0 uchar,0 short,0 ushort,0 int,0 uint,0 long,1 ulong,1 float,0 double,1
@for SPACE,AS in global,global local,local private,generic generic,generic
@for OWN in private generic
@if !$WIDE __CLVK_INT64_ATOMICS
bool __atomic_compare_exchange_n(volatile $SPACE $T *p, $OWN $T *expected, $T value, bool weak, int order, int failure) {
    $T.unsigned wanted = as_$T.unsigned(*expected);
    $T.unsigned found =
        __replace_bits((volatile $AS $T.unsigned *)p, wanted, as_$T.unsigned(value), order, memory_scope_device);
    if (found != wanted)
        *expected = as_$T(found);
    return found == wanted;
}

bool __atomic_compare_exchange(volatile $SPACE $T *p, $OWN $T *expected, const $OWN $T *value, bool weak, int order, int failure) {
    return __atomic_compare_exchange_n(p, expected, *value, weak, order, failure);
}

void __atomic_load(const volatile $SPACE $T *p, $OWN $T *value, int order) { *value = __atomic_load_n(p, order); }

void __atomic_store(volatile $SPACE $T *p, const $OWN $T *value, int order) { __atomic_store_n(p, *value, order); }

void __atomic_exchange(volatile $SPACE $T *p, const $OWN $T *value, $OWN $T *old, int order) {
    *old = __atomic_exchange_n(p, *value, order);
}

@for SPACE in writable
bool __atomic_test_and_set(volatile $SPACE void *p, int order) {
    return __atomic_exchange_n((volatile $SPACE uchar *)p, (uchar)1, order);
}

void __atomic_clear(volatile $SPACE void *p, int order) { __atomic_store_n((volatile $SPACE uchar *)p, (uchar)0, order); }

@for SPACE in readable
@for WHEN in is always
bool __atomic_$WHEN_lock_free(size_t bytes, const volatile $SPACE void *p) {
    return popcount(bytes) == 1 && bytes <= (__CLVK_INT64_ATOMICS ? 8 : 4);
}

@plain
void __atomic_thread_fence(int order) {
    __ir(void, "fence", CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, order, (int)memory_scope_device);
}

void __sync_synchronize(void) { __atomic_thread_fence(memory_order_seq_cst); }

// A work-item has no signal handlers.
void __atomic_signal_fence(int order) {}

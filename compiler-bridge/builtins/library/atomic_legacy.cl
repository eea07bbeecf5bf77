// OpenCL C 1.x atomics, which order no other memory. The standard has only `atom_` for 64 bits, but programs use both.

@for PREFIX in atomic atom
@for T,WIDE in int,0 uint,0 long,1 ulong,1
@for SPACE,SCOPE in global,device local,work_group generic,device
@for NAME,OP in add,add sub,sub xchg,xchg and,and or,or xor,xor min,${T.kind}min max,${T.kind}max
@if !$WIDE __CLVK_INT64_ATOMICS
$T $PREFIX_$NAME(volatile $SPACE $T *p, $T value) {
    return __ir($T, "atomic.$OP", p, (int)memory_order_relaxed, (int)memory_scope_$SCOPE, value);
}

$T $PREFIX_cmpxchg(volatile $SPACE $T *p, $T expected, $T value) {
    return __ir($T, "atomic.cmpxchg", p, (int)memory_order_relaxed, (int)memory_scope_$SCOPE, expected, value);
}

$T $PREFIX_inc(volatile $SPACE $T *p) { return $PREFIX_add(p, ($T)1); }

$T $PREFIX_dec(volatile $SPACE $T *p) { return $PREFIX_sub(p, ($T)1); }

@for PREFIX in atomic atom
@for SPACE in global local generic
float $PREFIX_xchg(volatile $SPACE float *p, float value) {
    return as_float(atomic_xchg((volatile $SPACE uint *)p, as_uint(value)));
}

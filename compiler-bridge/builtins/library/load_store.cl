// Vector loads and stores. Each is one access that promises only a lane's alignment; the back end finds out the rest.

@for T in numbers
@for N in vectors
@for SPACE in readable
$T$N vload$N(size_t offset, const $SPACE $T *p) { return __ir($T$N, "load.$T.bytes", p + offset * $N); }

@for T in numbers
@for N in vectors
@for SPACE in writable
void vstore$N($T$N data, size_t offset, $SPACE $T *p) { __ir(void, "store.$T.bytes", p + offset * $N, data); }

// Halves move as integers, so these need no half support.
@set layouts -,-,1,2 -,2,2,2 -,3,3,2 -,4,4,2 -,8,8,2 -,16,16,2
@set layouts a,-,1,2 a,2,2,4 a,3,4,8 a,4,4,8 a,8,8,16 a,16,16,32
@for A,N,STRIDE,ALIGN in layouts
@for SPACE in readable
float$N vload$A_half$N(size_t offset, const $SPACE half *p) {
    ushort$N bits = __ir(ushort$N, "load.$ALIGN", (const $SPACE ushort *)p + offset * $STRIDE);
    return (float$N)($[ __from_half_bits(bits$.) $]);
}

@for A,N,STRIDE,ALIGN in layouts
@for R,MODE in -,_rte _rte,_rte _rtz,_rtz _rtp,_rtp _rtn,_rtn
@for T in float double
@for SPACE in writable
void vstore$A_half$N$R($T$N data, size_t offset, $SPACE half *p) {
    ushort$N bits = (ushort$N)($[ (ushort)__half_bits$MODE(data$.) $]);
    __ir(void, "store.$ALIGN", ($SPACE ushort *)p + offset * $STRIDE, bits);
}

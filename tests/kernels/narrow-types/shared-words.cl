// Work-items store to different bytes of the same words; none may undo a neighbour's store.

//! run every_byte global=250 offset=3
//!   uchar[] 0xaa*256 => 0xaa*3 3..253 0xaa*3
kernel void every_byte(global uchar *bytes) {
    bytes[get_global_id(0)] = get_global_id(0);
}

//! run every_short global=127 offset=1
//!   short[] -1*129 => -1 -63..64 -1
kernel void every_short(global short *values) {
    values[get_global_id(0)] += (short)get_global_id(0) - 63;
}

//! run local_bytes global=64 local=64
//!   uchar[] => 1..64 0
kernel void local_bytes(global uchar *out) {
    local uchar bytes[64];
    uint me = get_local_id(0);
    bytes[me] = me;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[me] = bytes[(me + 1) % 64];
}

//! run halves global=3
//!   ushort[] 0x3c00 0xc000 0x0001 0x7777 => 0x4000 0xc400 0x0002 0x7777
kernel void halves(global half *values) {
    vstore_half(2 * vload_half(get_global_id(0), values), get_global_id(0), values);
}

kernel void narrow_arithmetic_wraps(CHECKS) {
    char4 bytes = OPAQUE((char4)(127, -128, 100, -1));
    CHECK(all(bytes + (char)1 == (char4)(-128, -127, 101, 0)));
    CHECK(all(as_uchar4(bytes) >> (uchar)9 == (uchar4)(63, 64, 50, 127)));
    ushort product = OPAQUE((ushort)300);
    product *= product;
    CHECK(product == 24464 && (short)(product * 2) < 0);
}

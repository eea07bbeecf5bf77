// One buffer seen as several types.

//! run widen_and_narrow
//!   uchar[] 0..32 => 0..8 0xff*4 12..16 0 1 2 3 4 5 6 7 24..30 0x34 0x12
kernel void widen_and_narrow(CHECKS, global uchar *bytes) {
    CHECK(((global ushort *)bytes)[OPAQUE(3)] == 0x0706);
    CHECK(all(*(global uint4 *)bytes == (uint4)(0x03020100, 0x07060504, 0x0b0a0908, 0x0f0e0d0c)));
    ((global ulong *)bytes)[2] = *(global ulong *)bytes;
    ((global int *)bytes)[OPAQUE(2)] = -1;
    ((global short2 *)bytes)[7].y = 0x1234;
    CHECK(bytes[OPAQUE(9)] == 0xff && bytes[OPAQUE(23)] == 7);
}

typedef struct __attribute__((packed)) {
    uchar tag;
    uint count;
    short delta;
} record;

//! run update_packed_records global=2
//!   uchar[] 1 0xff 0xff 0 0 2 0  3 1 0 0 0 0xff 0xff  0xee 0xee => \
//!           2 1 0 1 0 0xfe 0xff  4 0 0 0 0 1 0  0xee 0xee
kernel void update_packed_records(global record *records) {
    global record *mine = records + get_global_id(0);
    mine->count += mine->delta;
    mine->delta = -mine->delta;
    mine->tag++;
}

//! run local_bytes_as_floats global=4 local=4
//!   float[] => 2 4 8 1
//!   local 16
kernel void local_bytes_as_floats(global float *out, local uchar *bytes) {
    uint me = get_local_id(0);
    vstore4(as_uchar4((float)(1 << me)), me, bytes);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[me] = ((local float *)bytes)[(me + 1) % 4];
}

// Doubles and halves in every place that a value can be, whether or not the device has them.
//! options -cl-std=CL3.0

typedef struct { char tag; double2 pair; half small; } Record;
constant double thirds[] = {1.0 / 3, 2.0 / 3};

//! run in_memory global=8 local=8
//!   double[] 0..8 => 0.5 1.5 2.5 3.5 4.5 5.5 6.5 7.5
//!   double 0.5
kernel void in_memory(CHECKS, global double *values, double step) {
    local Record records[8];
    uint id = get_local_id(0);
    double own[12];
    for (int i = 0; i < OPAQUE(12); i++)
        own[i] = values[id] + i * 0x1p-40;
    records[id] = (Record){1, (double2)(own[OPAQUE(11)], thirds[id % 2]), values[id]};
    barrier(CLK_LOCAL_MEM_FENCE);
    Record other = records[7 - id];
    CHECK(other.pair.x - other.small == 11 * 0x1p-40 && other.pair.y == (id % 2 ? 1.0 / 3 : 2.0 / 3));
    values[id] += step;
}

//! run in_collectives global=16 local=16
kernel void in_collectives(CHECKS) {
    int id = get_local_id(0), first = id - get_sub_group_local_id();
    CHECK(work_group_scan_inclusive_add(1 + 0x1p-40) == (id + 1) * (1 + 0x1p-40));
    CHECK(sub_group_broadcast(id + 0.1, 0) == first + 0.1 && sub_group_broadcast((half)id, 0) == first);
    CHECK(work_group_reduce_max((half)id) == 15);
}

// A copy keeps every bit, even of a signalling NaN.
//! run copied global=32 local=32
//!   ushort[] 0x7cf8 0xfd01 0 0 => 0xfd01 0x7cf8 0x7cf8 0xfd01
__attribute__((intel_reqd_sub_group_size(16))) kernel void copied(global half *values) {
    half2 pair = vload2(0, values);
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (uint i = 0; i < get_sub_group_id(); i++)
        pair = sub_group_broadcast(pair.yx, 3);
    if (get_local_id(0) == 31)
        vstore4((half4)(pair, get_group_id(0) ? (half2)0 : pair.yx), 0, values);
}

kernel void conversions(CHECKS) {
    // Rounding to a float first would make a tie of this.
    CHECK((half)OPAQUE(1 + 0x1p-11 + 0x1p-40) == 1 + 0x1p-10h);
    CHECK((double)OPAQUE(0x1p-24h) == 0x1p-24 && (int)OPAQUE(-2.9) == -2 && (uchar)OPAQUE(200.5) == 200);
    CHECK((double)OPAQUE((short)-3) == -3 && (double)OPAQUE(UINT_MAX) == 4294967295.0 && (double)(OPAQUE(1) > 0) == 1);
    CHECK((ulong)OPAQUE(0x1.8p63) == 0xc000000000000000 && all(as_uint2(OPAQUE(1.0)) == (uint2)(0, 0x3ff00000)));
}

//! run printed
//!   prints 0.10000000000000001 0.5
kernel void printed(CHECKS) { printf("%.17g %g\n", OPAQUE(1.0) / 10, OPAQUE(1.0h) / 2); }

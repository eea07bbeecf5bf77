//! options -cl-std=CL3.0
// What some drivers get wrong. `make test-devices` also runs this with each one's workaround.

#define STEP(n) if (table[n] > key) { sum += n;
#define STEPS(n) STEP(n) STEP(n + 1) STEP(n + 2) STEP(n + 3) STEP(n + 4) STEP(n + 5) STEP(n + 6) STEP(n + 7)
#define ENDS } atomic_inc(&ends); } atomic_inc(&ends); } atomic_inc(&ends); } atomic_inc(&ends);

//! run branches_nest_after_a_barrier global=256 local=256
kernel void branches_nest_after_a_barrier(CHECKS) {
    local int table[40], ends;
    int me = get_local_id(0), key = 40 - me % 41, sum = 0;
    if (me < 40) table[me] = 40 - me;
    barrier(CLK_LOCAL_MEM_FENCE);
    STEPS(0) STEPS(8) STEPS(16) STEPS(24) STEPS(32)
    ENDS ENDS ENDS ENDS ENDS ENDS ENDS ENDS ENDS ENDS
    CHECK(sum == (me % 41) * (me % 41 - 1) / 2);
}

//! run searches_leave_early_after_a_barrier global=256 local=256
kernel void searches_leave_early_after_a_barrier(CHECKS) {
    local int table[32];
    int me = get_local_id(0), key = me % 40, found;
    if (me < 32) table[me] = me;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (found = 0; found < 32; found++)
        if (table[found] > key) break;
    CHECK(found == min(key + 1, 32));
#pragma unroll
    for (int i = 0; i < 32; i++) {
        if (table[i] == key) return;
        CHECK(i < key);
    }
    CHECK(key >= 32);
}

int far_case(global uint *checks, int value) {
    switch (OPAQUE(value)) {
    case INT_MIN: return atomic_or(checks, 0) + 1;
    case -1: return atomic_and(checks, 0) + 2;
    case 0: return atomic_xor(checks, 0) + 3;
    case INT_MAX: return atomic_add(checks, 0) + 4;
    default: return 5;
    }
}

kernel void cases_lie_far_apart(CHECKS) {
    CHECK(far_case(checks, INT_MIN) == 1 && far_case(checks, -1) == 2 && far_case(checks, 0) == 3);
    CHECK(far_case(checks, INT_MAX) == 4 && far_case(checks, 1) == 5 && far_case(checks, 4) == 5);
}

kernel void signs_change(CHECKS) {
    CHECK(as_uint(-OPAQUE(1.5f)) == 0xbfc00000 && as_uint(fabs(OPAQUE(-1.5f))) == 0x3fc00000);
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    CHECK(as_uint(-OPAQUE((half2)(1.5h, -2.0h))) == 0x4000be00 && as_ushort(fabs(OPAQUE(-1.5h))) == 0x3e00);
#endif
}

kernel void local_atomics_store(CHECKS) {
    local atomic_int cell;
    atomic_store_explicit(&cell, OPAQUE(7), memory_order_release, memory_scope_work_group);
    CHECK(atomic_load_explicit(&cell, memory_order_acquire, memory_scope_work_group) == 7);
}

kernel void large_unsigned_words_are_rounded_once(CHECKS) {
    CHECK((float)OPAQUE(0xffffff7fu) == 0x1.fffffep31f && (float)OPAQUE(0x80000081u) == 0x1.000002p31f);
    CHECK((float)OPAQUE(0x7fffffbfffffffffL) == 0x1.fffffep62f);
}

//! run shorts_are_read_as_a_long global=4 local=4
kernel void shorts_are_read_as_a_long(CHECKS) {
    local ushort shorts[8] __attribute__((aligned(8)));
    shorts[get_local_id(0)] = get_local_id(0) + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(((local ulong *)shorts)[checks[0]] + checks[0] == 0x0004000300020001);
}

//! run last_loads_outlive_uneven_loops global=8 local=8
//!   uint[] 100 101 102 103 104 105 106 107
kernel void last_loads_outlive_uneven_loops(CHECKS, global const uint *table) {
    local uint copy[8], counts[8];
    uint me = get_local_id(0), at = me, found;
    copy[me] = table[me];
    counts[me] = me;
    barrier(CLK_LOCAL_MEM_FENCE);
    do found = table[at++]; while (found < 103);
    CHECK(found == max(100 + me, 103u));
    at = 0;
    do found = copy[at] * 2; while (at++ < me);
    CHECK(found == 200 + 2 * me);
    do found = atomic_inc(counts + me); while (found < 6);
    CHECK(found == max(me, 6u));
    for (uint round = 0; round < OPAQUE(2); round++) {
        for (at = 0; (found = table[at]) < 100 + me % 4 + round; at++) {}
        CHECK(found == 100 + me % 4 + round);
    }
}

//! run last_votes_outlive_uneven_loops global=4 local=4
kernel void last_votes_outlive_uneven_loops(CHECKS) {
    uint lane = get_sub_group_local_id(), round = 0, lanes;
    do lanes = sub_group_non_uniform_reduce_add(1u); while (round++ < lane);
    CHECK(lanes == get_sub_group_size() - lane);
}

//! run a_loop_has_many_reductions_and_shuffles global=64 local=64
kernel void a_loop_has_many_reductions_and_shuffles(CHECKS) {
    uint size = get_sub_group_size(), lane = get_sub_group_local_id(), sum = 0, expected = 0;
    for (uint round = 0; round < OPAQUE(2); round++) {
#pragma unroll
        for (uint i = 1; i <= 16; i++) {
            sum += sub_group_reduce_add(round + i * lane) + sub_group_shuffle(i * lane, (lane + i) % size);
            expected += size * round + i * (size * (size - 1) / 2 + (lane + i) % size);
        }
    }
    CHECK(sum == expected);
}

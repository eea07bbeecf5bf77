//! options -cl-std=CL3.0

//! run legacy_atomics_respect_signs global=64 local=16
//!   int[] 0 0 0 0 => 64 -32 31 -2016
//!   uint[] 5 => 0xffffffff
kernel void legacy_atomics_respect_signs(global int *s, global uint *u) {
    int id = get_global_id(0);
    atomic_inc(s);
    atomic_min(s + 1, id - 32);
    atom_max(s + 2, id - 32);
    atomic_sub(s + 3, id);
    atomic_max(u, id - 32);
}

kernel void a_failed_exchange_reports_the_value(CHECKS) {
    local atomic_float cell;
    local atomic_flag flag;
    atomic_init(&cell, 1.5f);
    float expected = 2;
    CHECK(!atomic_compare_exchange_strong(&cell, &expected, 3.0f) && expected == 1.5f);
    CHECK(atomic_compare_exchange_strong(&cell, &expected, 3.0f) && atomic_load(&cell) == 3);
    atomic_flag_clear(&flag);
    CHECK(!atomic_flag_test_and_set(&flag) && atomic_flag_test_and_set(&flag));
}

//! run long_atomics_take_either_prefix global=4
//!   ulong[] 0 7 => 0x400000000 0x100000000
kernel void long_atomics_take_either_prefix(global ulong *words) {
#ifdef cl_khr_int64_base_atomics
    atomic_add(words, 1ul << 32);
    atomic_cmpxchg(words + 1, 7ul, 1ul << 32);
#else
    words[0] = 4ul << 32;
    words[1] = 1ul << 32;
#endif
}

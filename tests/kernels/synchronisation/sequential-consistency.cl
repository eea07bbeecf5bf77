// Each of two work-groups stores its own flag and then loads the other's. In a single order one of them sees a store.
//! options -cl-std=CL3.0

//! run atomics global=2 local=1
//!   int[] 0*768
//! run fences global=2 local=1
//!   int[] 0*768
void both_cannot_miss(CHECKS, global atomic_int *round, int seen) {
    CHECK(seen == 1 || atomic_fetch_add_explicit(round + 2, 1, memory_order_relaxed) == 0);
}

kernel void atomics(CHECKS, global atomic_int *rounds) {
    for (global atomic_int *round = rounds; round < rounds + 768; round += 3) {
        atomic_store(round + get_global_id(0), 1);
        both_cannot_miss(checks, round, atomic_load(round + 1 - get_global_id(0)));
    }
}

kernel void fences(CHECKS, global atomic_int *rounds) {
    for (global atomic_int *round = rounds; round < rounds + 768; round += 3) {
        atomic_store_explicit(round + get_global_id(0), 1, memory_order_relaxed);
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
        both_cannot_miss(checks, round, atomic_load_explicit(round + 1 - get_global_id(0), memory_order_relaxed));
    }
}

// Loops that add to a float atomically, in the forms that programs use, and loops that only look like them.

//! options -cl-std=CL3.0

typedef union { uint bits; float number; } Word;

float add_by_reloading(volatile global float *total, float amount) {
    Word before, after;
    do {
        before.number = *total;
        after.number = before.number + amount;
    } while (atomic_cmpxchg((volatile global uint *)total, before.bits, after.bits) != before.bits);
    return before.number;
}

float subtract_by_guessing(volatile local float *total, float amount) {
    uint found = 0, expected;
    do {
        expected = found;
        found = atomic_cmpxchg((volatile local uint *)total, expected, as_uint(as_float(expected) - amount));
    } while (found != expected);
    return as_float(expected) - amount;
}

void add_by_emptying(volatile global float *total, float amount) {
    while ((amount = atomic_xchg(total, atomic_xchg(total, 0.0f) + amount)) != 0.0f) {}
}

void add_product(volatile global atomic_float *total, float a, float b) {
    float old = atomic_load_explicit(total, memory_order_relaxed, memory_scope_device);
    while (!atomic_compare_exchange_weak_explicit(total, &old, old + a * b, memory_order_relaxed, memory_order_relaxed,
                                                  memory_scope_device)) {}
}

// Each work-item finds another total, so the last sum is of all the earlier ones.
//! run sums global=256 local=32
//!   float[] 1 2 3 4 0 => 257 -126 387 1540 32896
kernel void sums(global float *totals) {
    local float own;
    if (get_local_id(0) == 0) own = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    float earlier = add_by_reloading(totals, 1);
    subtract_by_guessing(&own, 0.5f);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) add_by_reloading(totals + 1, own);
    add_by_emptying(totals + 2, 1.5f);
    add_product((global atomic_float *)totals + 3, get_global_id(0) % 2 ? 2 : 4, 2);
    add_by_reloading(totals + 4, earlier);
}

kernel void gives_the_new_total(CHECKS) {
    local float total;
    total = OPAQUE(8.0f);
    CHECK(subtract_by_guessing(&total, 0.5f) == 7.5f && total == 7.5f);
}

// The product needs 25 bits, so the sum depends on whether it is fused.
//! run gives_what_it_stored
//!   float[] -16785408 4097 => -16785408 1
kernel void gives_what_it_stored(volatile global float *values) {
    float old, total, factor = values[1], start = *values;
    do old = *values;
    while (atomic_cmpxchg((volatile global uint *)values, as_uint(old), as_uint(total = old + factor * factor)) != as_uint(old));
    values[1] = total == *values;
    *values = start;
}

#define RETRY(place, total) \
    do old = *(place); while (atomic_cmpxchg((volatile global uint *)(place), as_uint(old), as_uint(total)) != as_uint(old))

//! run other_updates
//!   float[] 3 3 3 3 0 => 6 7 12 4 2
kernel void other_updates(volatile global float *values) {
    float old;
    RETRY(values, old + old);
    RETRY(values + 1, 10 - old);
    RETRY(values + 2, old * old + old);
    uint found = 0, expected, tries = 0;
    do {
        expected = found;
        found = atomic_cmpxchg((volatile global uint *)values + 3, expected, as_uint(as_float(expected) + 1));
        tries++;
    } while (found != expected);
    values[4] = tries;
}

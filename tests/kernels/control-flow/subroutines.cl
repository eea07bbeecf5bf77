// Each tower would be over a million instructions with every call inlined, so its levels become subroutines.

//! options -cl-std=CL3.0

// A work-item makes one call at each level, from a place that depends on `path`.
#define LEVEL(name, n, below, parameters, ...)                               \
    uint name##n parameters {                                                \
        switch (path & 3) {                                                  \
        case 0: return name##below(path >> 2, __VA_ARGS__);                  \
        case 1: return name##below(path >> 2, __VA_ARGS__) + (1 << 2 * below); \
        case 2: return name##below(path >> 2, __VA_ARGS__) + (2 << 2 * below); \
        default: return name##below(path >> 2, __VA_ARGS__) + (3 << 2 * below); \
        }                                                                    \
    }
#define TOWER(name, ...)                                                                               \
    LEVEL(name, 1, 0, __VA_ARGS__) LEVEL(name, 2, 1, __VA_ARGS__) LEVEL(name, 3, 2, __VA_ARGS__)       \
    LEVEL(name, 4, 3, __VA_ARGS__) LEVEL(name, 5, 4, __VA_ARGS__) LEVEL(name, 6, 5, __VA_ARGS__)       \
    LEVEL(name, 7, 6, __VA_ARGS__) LEVEL(name, 8, 7, __VA_ARGS__) LEVEL(name, 9, 8, __VA_ARGS__)

// What a tower adds to its leaf's result: the digits of `path`, reversed.
uint digits(uint path) {
    uint sum = 0;
    for (int level = 0; level < 9; level++, path >>= 2)
        sum = sum << 2 | path & 3;
    return sum;
}

uint own_path(void) { return (uint)get_global_id(0) * 0x9e3779b1u >> 14; }

typedef struct { global int *total; int steps[3]; } Context;

uint add0(uint path, Context *context, int *first, int *second, global const int *table) {
    *first += 1;
    *second *= 2;
    atomic_add(context->total, table[context->steps[1]++]);
    return 0;
}
TOWER(add, (uint path, Context *context, int *first, int *second, global const int *table), context, first, second, table)

//! run pointers_keep_their_objects global=8 local=8
//!   int[] 0 => 2568
//!   int[] 1 2 3
//!   int[] 10 20 300
kernel void pointers_keep_their_objects(CHECKS, global int *total, global const int *small, global const int *large) {
    Context context = {total, {7, 0, 9}};
    int one = 1, other = 5, array[40] = {3};
    CHECK(add9(own_path(), &context, &one, &other, small) == digits(own_path()));
    CHECK(one == 2 && other == 10);
    add9(own_path() + 1, &context, &one, &one, large);
    CHECK(one == 6 && other == 10);
    add9(3, &context, array + OPAQUE(0), OPAQUE(1) ? &other : &one, large);
    CHECK(array[0] == 4 && other == 20 && context.steps[0] == 7 && context.steps[1] == 3 && context.steps[2] == 9);
}

uint pass0(uint path, local uint *ring, bool meets) {
    if (!meets)
        return 0;
    uint own = get_local_id(0), next = ring[(own + 1) % 32];
    barrier(CLK_LOCAL_MEM_FENCE);
    ring[own] = next;
    barrier(CLK_LOCAL_MEM_FENCE);
    return 0;
}
TOWER(pass, (uint path, local uint *ring, bool meets), ring, meets)

//! run barriers_wait_for_work_items_that_made_more_calls global=64 local=32
kernel void barriers_wait_for_work_items_that_made_more_calls(CHECKS) {
    local uint ring[32];
    uint own = get_local_id(0);
    ring[own] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint round = 0; round < 3; round++) {
        for (uint extra = 0; extra < (own + round) % 3; extra++)
            CHECK(pass9(own_path() + extra, ring, false) == digits(own_path() + extra));
        CHECK(pass9(round * 1234, ring, true) == digits(round * 1234));
    }
    CHECK(ring[own] == (own + 3) % 32);
}

uint count0(uint path, uint *lanes) {
    *lanes = sub_group_non_uniform_reduce_add(1u);
    return 0;
}
TOWER(count, (uint path, uint *lanes), lanes)

//! run lanes_stay_together global=32 local=32
kernel void lanes_stay_together(CHECKS) {
    uint size = get_sub_group_size(), lane = get_sub_group_local_id(), lanes;
    for (uint round = 0; round < OPAQUE(2); round++) {
        if (lane % 2 == 0) {
            count9(5, &lanes);
            CHECK(lanes == (size + 1) / 2);
        } else {
            count9(5, &lanes);
            CHECK(lanes == size / 2);
        }
        for (uint extra = 0; extra < lane % 3; extra++)
            CHECK(count9(own_path(), &lanes) == digits(own_path()));
        CHECK(sub_group_reduce_add(1u) == size);
        count9(round, &lanes);
        CHECK(lanes == size);
    }
}

// Each level needs its argument before its call, and only something computed from it afterwards.
#define SCALED(n, below)                                                       \
    uint scaled##n(uint path, uint factor) {                                   \
        uint tripled = factor * 3;                                             \
        switch (path & 3) {                                                    \
        case 0: return scaled##below(path >> 2, factor + 1) + tripled;         \
        case 1: return scaled##below(path >> 2, factor + 2) + tripled;         \
        case 2: return scaled##below(path >> 2, factor + 3) + tripled;         \
        default: return scaled##below(path >> 2, factor + 4) + tripled;        \
        }                                                                      \
    }
uint scaled0(uint path, uint factor) { return factor; }
SCALED(1, 0) SCALED(2, 1) SCALED(3, 2) SCALED(4, 3) SCALED(5, 4) SCALED(6, 5) SCALED(7, 6) SCALED(8, 7) SCALED(9, 8)

//! run values_of_arguments_outlive_calls global=8 local=8
kernel void values_of_arguments_outlive_calls(CHECKS) {
    uint factor = get_global_id(0), sum = 0, path = own_path();
    for (int level = 0; level < 9; level++, path >>= 2) {
        sum += 3 * factor;
        factor += 1 + (path & 3);
    }
    CHECK(scaled9(own_path(), get_global_id(0)) == sum + factor);
}

// Pointers whose buffer is known only at run time.

//! run route global=6
//!   int[] 0*6 => 10 0 0 13 0 0
//!   int[] 0*6 => 0 11 0 0 14 0
//!   int[] 0*6 => 0 0 12 0 0 15
kernel void route(global int *a, global int *b, global int *c) {
    global int *targets[] = {a, b, c};
    uint i = get_global_id(0);
    targets[i % 3][i] = 10 + i;
}

// Five rounds leave the result in the second buffer.
//! run ping_pong global=2
//!   uint[] 1 2 => 121 202
//!   uint[] 0 0 => 364 607
//!   uint 5
kernel void ping_pong(global uint *from, global uint *to, uint rounds) {
    while (rounds--) {
        to[get_global_id(0)] = 3 * from[get_global_id(0)] + 1;
        global uint *spare = from;
        from = to;
        to = spare;
    }
}

typedef struct {
    global const ushort *next, *end;
} cursor;

static bool take(cursor *c, uint *sum) {
    if (c->next == c->end)
        return false;
    *sum = *sum * 10 + *c->next++;
    return true;
}

//! run walk_with_cursors
//!   ushort[] 1 2 3
//!   ushort[] 7 8 9 6
kernel void walk_with_cursors(CHECKS, global const ushort *left, global const ushort *right) {
    cursor cursors[2] = {{left, left + 3}, {right + 1, right + 4}};
    uint sum = 0;
    for (uint turn = OPAQUE(0); take(&cursors[turn & 1], &sum); turn++) {
    }
    CHECK(sum == 182936);
    CHECK(cursors[0].next - left == 3);
    CHECK(left != right);
}

//! run through_an_integer
//!   uint[] 0..8 => 0 1 2 3 4 99 6 7
kernel void through_an_integer(CHECKS, global uint *words) {
    uintptr_t address = (uintptr_t)(words + OPAQUE(1));
    *(global uint *)((address + 15 & ~(uintptr_t)15) + 4) = 99;
    CHECK(address % 16 == 4);
}

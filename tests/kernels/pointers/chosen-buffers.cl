// Pointers that are chosen among buffers, and strides that are or are not small. Phones treat both in their own way.

//! run loads_follow_their_choice global=6 local=6
//!   int[] 0..8 => 0 1 2 3 4 5 -1 7
//!   int[] 100..108 => 100 101 102 103 104 105 -2 107
//!   int[] 200..208 => 200 201 202 203 204 205 -3 207
//!   int[] 0*6
kernel void loads_follow_their_choice(CHECKS, global int *a, global int *b, global int *c, global int *other) {
    int me = get_global_id(0), first = 100 * (me % 3);
    global int *chosen = me % 3 == 0 ? a : me % 3 == 1 ? b : c;
    int own = chosen[me], indirect = chosen[own % 100 / 2];
    int4 four = vload4(0, chosen + 1);
    other[me] = chosen[5 - me];
    CHECK(own == first + me && indirect == first + me / 2 && all(four == first + (int4)(1, 2, 3, 4)));
    CHECK(other[me] == first + 5 - me);
    if (me < 3) {
        int before = chosen[6];
        chosen[6] = -1 - me;
        CHECK(before == first + 6 && chosen[6 + checks[0]] == -1 - me);
    }
}

//! run a_store_through_a_choice_is_seen_through_its_alias
//!   int[] 1 2 => 5 7
//!   same 0
//!   int 1
kernel void a_store_through_a_choice_is_seen_through_its_alias(global int *a, global int *b, int which) {
    global int *chosen = which ? b : a + 1;
    int before = chosen[1];
    a[0] = 5;
    chosen[1] = chosen[0] + before;
}

//! run strides_have_any_size global=2,3
//!   int[] 0..16
//!   int 4
//!   int 0
//! run strides_have_any_size global=2,3
//!   int[] 0..16
//!   int -4
//!   int 8
//! run strides_have_any_size global=2,3
//!   int[] 0..16
//!   int 4194303
//!   int 0
//! run strides_have_any_size global=2,3
//!   int[] 0..16
//!   int 16777221
//!   int 0
//! run strides_have_any_size global=2,3 offset=0,16777216
//!   int[] 0..16
//!   int 3
//!   int 0
kernel void strides_have_any_size(CHECKS, global const int *table, int stride, int start) {
    int x = get_global_id(0), y = get_global_id(1), index = start + y * stride + x;
    int expected = start + (int)(y * OPAQUE((long)stride)) + x;
    CHECK(table[index / 2 % 16] == expected / 2 % 16 && index == expected);
    CHECK(stride / 2 == (int)(OPAQUE((long)stride) / 2));
}

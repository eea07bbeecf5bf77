// The address that a loop's next turn would read is far from any memory.

//! run no_load_follows_the_last_turn
//!   int[] 0 => 7
//!   int[] 7
//!   int 1
//!   int 0x7fff0000
kernel void no_load_follows_the_last_turn(global int *to, global const int *from, int count, int stride) {
    for (int i = 0; i < count; i++) to[i + get_global_id(0)] = from[i * stride];
}

// A long kernel that cannot observe its groups runs in groups of our own size. Each work-item must still run once.

#define FOUR(text) text text text text
#define MIX(x, k) FOUR(FOUR(FOUR(x = rotate(x * 5 + k, 7u) ^ k;)))
#define UNMIX(x, k) FOUR(FOUR(FOUR(x = (rotate(x ^ k, 25u) - k) * 0xcccccccd;)))

//! run count global=1 local=1
//!   uint[] 0*3 => 1 0 0
//!   uint 3
//!   uint 3
//! run count global=6 local=2 offset=1
//!   uint[] 0*130 => 0 6*6 0*123
//!   uint 3
//!   uint 3
//! run count global=192 local=64
//!   uint[] 0*260 => 192*192 0*68
//!   uint 3
//!   uint 3
//! run count global=3 local=1
//!   uint[] 0*5 => 3 3 3 0 0
//!   uint 3
//!   uint 3
kernel void count(global uint *out, uint key, uint other) {
    uint size = get_global_size(0);
    MIX(size, key) MIX(size, (key + 1)) UNMIX(size, (other + 1)) UNMIX(size, other)
    out[get_global_id(0)] += size;
}

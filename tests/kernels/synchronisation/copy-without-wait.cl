// Written for a GPU whose groups of 32 run in step: nothing waits for a copy, or keeps the next from overwriting it.

//! run tiles global=32 local=32
//!   float[] 0..128
kernel void tiles(CHECKS, global float *weights) {
    local float tile[32];
    for (int pass = 0; pass < OPAQUE(4); pass++) {
        async_work_group_copy(tile, weights + 32 * pass, 32, 0);
        CHECK(tile[31 - get_local_id(0)] == 32 * pass + 31 - get_local_id(0));
    }
}

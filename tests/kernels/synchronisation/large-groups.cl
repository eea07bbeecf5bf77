// Groups of more than 128 work-items, which the oldest phones run two to an invocation.

//! run values_survive_barriers global=512 local=256
//! run values_survive_barriers global=400 local=200
//! run values_survive_barriers global=30,20 local=15,10
kernel void values_survive_barriers(CHECKS) {
    local uint ring[256];
    uint count = get_local_size(0) * get_local_size(1), me = get_local_id(1) * get_local_size(0) + get_local_id(0);
    uint history[40], held = me;
    local uint *mine = ring + me;
    for (int step = 0; step < OPAQUE(40); step++) {
        *mine = history[step] = held;
        barrier(CLK_LOCAL_MEM_FENCE);
        held = ring[(me + 1) % count];
        if (step % OPAQUE(3) == 0)
            barrier(CLK_LOCAL_MEM_FENCE);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    CHECK(held == (me + 40) % count);
    CHECK(history[OPAQUE(17)] == (me + 17) % count);
    CHECK(get_global_id(0) == get_group_id(0) * get_local_size(0) + get_local_id(0));
}

//! run each_runs_once global=6,6,12 local=6,6,6
//!   int[] 0*432 => 0..432
kernel void each_runs_once(global int *out) {
    int at = (get_global_id(2) * 6 + get_global_id(1)) * 6 + get_global_id(0);
    out[at] += at;
}

//! run vectors_survive_barriers global=256 local=256
//!   short[] 0..2048
kernel void vectors_survive_barriers(CHECKS, global short4 *data) {
    short me = get_local_id(0);
    short4 loaded = data[2 * me], built = (short4)(me, 1, 2, me);
    data[2 * me] = built;
    barrier(CLK_GLOBAL_MEM_FENCE);
    data[2 * me + 1] = built;
    barrier(CLK_GLOBAL_MEM_FENCE);
    CHECK(loaded.w == 8 * me + 3 && data[511 - 2 * me].w == 255 - me);
}

//! run pointers_survive_barriers global=256 local=256
//!   uchar[] 0..256
//!   uchar[] 0*256
kernel void pointers_survive_barriers(CHECKS, global uchar *from, global uchar *to) {
    int me = get_local_id(0);
    uchar own[80], *cursor = own;
    for (int round = 0; round < OPAQUE(5); round++) {
        to[(me + 1) & 255] = *cursor++ = from[me];
        barrier(CLK_GLOBAL_MEM_FENCE);
        global uchar *spare = from;
        from = to;
        to = spare;
    }
    CHECK(from[me] == (uchar)(me - 5));
    CHECK(own[OPAQUE(3)] == (uchar)(me - 3) && cursor - own == 5);
}

typedef struct node {
    local struct node *next;
    uchar tag;
    int visits;
} node;

//! run a_list_in_local_memory global=200 local=200
kernel void a_list_in_local_memory(CHECKS) {
    local node nodes[200];
    int me = get_local_id(0), sum = 0, steps = 0;
    nodes[me] = (node){me == 199 ? 0 : &nodes[me + 1], me, 0};
    barrier(CLK_LOCAL_MEM_FENCE);
    for (local node *at = &nodes[me]; at && steps < 3; at = at->next, steps++) {
        sum += at->tag;
        atomic_inc(&at->visits);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(nodes[me].visits == min(me + 1, 3));
    CHECK(me > 197 || sum == 3 * me + 3);
}

// Sub-groups that are narrower and wider than the device's. One size of each kind meets each kind of control flow.
//! options -cl-std=CL3.0

// The last sub-group is not full.
void together(CHECKS, uint size) {
    uint lane = get_sub_group_local_id(), count = get_sub_group_size(), id = get_local_linear_id();
    CHECK(get_max_sub_group_size() == size && lane == id % size && get_sub_group_id() == id / size);
    CHECK(sub_group_reduce_add(id) == count * (id - lane) + count * (count - 1) / 2);
    CHECK(sub_group_reduce_max((float)lane) == count - 1);
    CHECK(sub_group_scan_exclusive_add(0x100000001L) == lane * 0x100000001L);
    CHECK(sub_group_scan_inclusive_min(-(int)lane) == -lane);
    CHECK(sub_group_broadcast((short)-id, count - 1) == (short)-(id - lane + count - 1));
    CHECK(sub_group_ballot_bit_count(sub_group_ballot(lane % 2 == 0)) == (count + 1) / 2);
    CHECK(sub_group_any(lane == count - 1) & !sub_group_all(lane));
    CHECK(work_group_scan_inclusive_add(1) == id + 1);
}

//! run together_4 global=9,3 local=9,3
__attribute__((intel_reqd_sub_group_size(4))) kernel void together_4(CHECKS) { together(checks, 4); }

//! run together_64 global=100,2 local=50,2
__attribute__((qcom_reqd_sub_group_size("half"))) kernel void together_64(CHECKS) { together(checks, 64); }

// Whole sub-groups leave early, loop for different lengths, and meet at barriers.
void apart(CHECKS, uint size, local uint *shared) {
    uint lane = get_sub_group_local_id(), own = get_sub_group_id(), sum = 0;
    for (uint pass = 0; pass < own; pass++)
        sum += sub_group_reduce_add(pass + 1) + sub_group_shuffle_xor(lane, 1);
    CHECK(sum == size * own * (own + 1) / 2 + own * (lane ^ 1));
    shared[get_local_id(0)] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(shared[size + lane] == size + (lane ^ 1));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own == 1)
        return;
    shared[get_local_id(0)] = lane;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(shared[own * size + size - 1 - lane] == size - 1 - lane);
}

//! run apart_2 global=16 local=8
__attribute__((intel_reqd_sub_group_size(2))) kernel void apart_2(CHECKS) {
    local uint shared[8];
    apart(checks, 2, shared);
}

//! run apart_128 global=256 local=256
__attribute__((qcom_reqd_sub_group_size("full"))) kernel void apart_128(CHECKS) {
    local uint shared[256];
    apart(checks, 128, shared);
}

// The work-items of one sub-group part, and meet again.
void divergent(CHECKS, uint size) {
    uint lane = get_sub_group_local_id();
    for (int pass = 0; pass < OPAQUE(2); pass++) {
        CHECK(sub_group_reduce_add(1) == size);
        if (lane % 2 != pass) {
            CHECK(sub_group_elect() == (lane == !pass));
            CHECK(sub_group_non_uniform_scan_exclusive_add(1UL) == lane / 2);
            CHECK(sub_group_clustered_reduce_add(1, 4) == 2);
        }
    }
    CHECK(sub_group_broadcast_first(lane + 7) == 7);
}

//! run divergent_4 global=12 local=12
__attribute__((intel_reqd_sub_group_size(4))) kernel void divergent_4(CHECKS) { divergent(checks, 4); }

//! run divergent_32 global=64 local=64
__attribute__((intel_reqd_sub_group_size(32))) kernel void divergent_32(CHECKS) { divergent(checks, 32); }

// On a phone the table leaves no room for what the sub-groups exchange.
//! run beside_a_full_table global=256 local=128
__attribute__((qcom_reqd_sub_group_size("half"))) kernel void beside_a_full_table(CHECKS) {
    local uint table[4000];
    uint id = get_local_id(0), size = get_sub_group_size();
    for (uint at = id; at < 4000; at += 128)
        table[at] = at;
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(sub_group_reduce_max((long)table[3999 - id]) == 3999 - id / size * size);
}

//! options -cl-std=CL3.0
//! requires cl_khr_subgroup_non_uniform_arithmetic

//! run uniform global=74 local=37
//! run uniform global=6,5,2 local=6,5,2
kernel void uniform(CHECKS) {
    uint lane = get_sub_group_local_id(), size = get_sub_group_size();
    CHECK(get_local_linear_id() == get_sub_group_id() * get_max_sub_group_size() + lane);
    CHECK(sub_group_reduce_add(1u) == size && sub_group_reduce_max(lane) == size - 1);
    CHECK(sub_group_scan_inclusive_add(0x100000001L) == (lane + 1) * 0x100000001L);
    CHECK(sub_group_scan_exclusive_min((char)-1) == (lane ? -1 : CHAR_MAX));
    CHECK(all(sub_group_broadcast((short2)(lane, -lane), size - 1) == (short2)(size - 1, 1 - size)));
    CHECK(sub_group_shuffle((float)lane, size - 1 - lane) == size - 1 - lane);
    CHECK(sub_group_ballot_bit_count(sub_group_ballot(1)) == size);
    CHECK(sub_group_ballot_find_msb(get_sub_group_le_mask()) == lane);
    CHECK(sub_group_ballot_find_lsb(get_sub_group_ge_mask()) == lane);
}

//! run divergent global=128 local=128
kernel void divergent(CHECKS) {
    uint lane = get_sub_group_local_id(), size = get_sub_group_size();
    if (size < 4) {
        CHECK(sub_group_elect() == (lane == 0));
        return;
    }
    CHECK(sub_group_rotate(lane, -1) == (lane + size - 1) % size);
    CHECK(sub_group_clustered_rotate(lane, 1, 2) == (lane ^ 1));
    CHECK(sub_group_clustered_reduce_add(lane, OPAQUE(4u)) == (lane & ~3) * 4 + 6);
    if (lane & 1) {
        CHECK(sub_group_elect() == (lane == 1));
        CHECK(sub_group_broadcast_first(lane) == 1);
        CHECK(sub_group_non_uniform_scan_exclusive_add(1UL) == lane / 2);
        CHECK(sub_group_clustered_reduce_add((long)lane, 4) == (lane & ~3) * 2 + 4);
        CHECK(sub_group_ballot_exclusive_scan(sub_group_ballot(1)) == lane / 2);
        CHECK(sub_group_non_uniform_all_equal(lane & 1));
    }
}

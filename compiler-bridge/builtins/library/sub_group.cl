// Sub-group queries, votes, ballots and shuffles. The size is the kernel's own, which the back end knows.

@plain
uint get_sub_group_id(void) { return __ir(uint, "work_item.subgroup_id"); }

uint get_sub_group_local_id(void) { return __ir(uint, "work_item.subgroup_local_id"); }

uint get_max_sub_group_size(void) { return __ir(uint, "work_item.subgroup_size"); }

uint get_sub_group_size(void) {
    uint last = __local_count() % get_max_sub_group_size();
    return (last != 0) & (get_sub_group_id() == get_num_sub_groups() - 1) ? last : get_max_sub_group_size();
}

uint get_num_sub_groups(void) { return (__local_count() + get_max_sub_group_size() - 1) / get_max_sub_group_size(); }

uint get_enqueued_num_sub_groups(void) {
    uint count = __enqueued_local_size(0) * __enqueued_local_size(1) * __enqueued_local_size(2);
    return (count + get_max_sub_group_size() - 1) / get_max_sub_group_size();
}

int sub_group_elect(void) { return __ir(bool, "subgroup.elect"); }

uint4 sub_group_ballot(int predicate) { return __ir(uint4, "subgroup.ballot", (bool)predicate); }

// The bits of lanes below `end`. Words that no lane can reach are constant, so most of a ballot folds away.
uint4 __lanes_below(uint end) {
    return (uint4)(__word_below(end, 0), __word_below(end, 32), __word_below(end, 64), __word_below(end, 96));
}

uint __word_below(uint end, uint first) {
    return (first >= get_max_sub_group_size()) | (end <= first) ? 0 : UINT_MAX >> (32 - min(end - first, 32u));
}

uint __count_lanes_below(uint4 ballot, uint end) {
    uint4 counts = popcount(ballot & __lanes_below(end));
    return counts.x + counts.y + counts.z + counts.w;
}

uint4 get_sub_group_lt_mask(void) { return __lanes_below(get_sub_group_local_id()); }

uint4 get_sub_group_le_mask(void) { return __lanes_below(get_sub_group_local_id() + 1); }

uint4 get_sub_group_eq_mask(void) { return get_sub_group_le_mask() ^ get_sub_group_lt_mask(); }

uint4 get_sub_group_ge_mask(void) { return __lanes_below(get_max_sub_group_size()) ^ get_sub_group_lt_mask(); }

uint4 get_sub_group_gt_mask(void) { return __lanes_below(get_max_sub_group_size()) ^ get_sub_group_le_mask(); }

int sub_group_ballot_bit_extract(uint4 ballot, uint lane) {
    return __pick_lane(ballot, (lane & (get_max_sub_group_size() - 1)) / 32) >> lane & 1;
}

int sub_group_inverse_ballot(uint4 ballot) { return sub_group_ballot_bit_extract(ballot, get_sub_group_local_id()); }

uint sub_group_ballot_bit_count(uint4 ballot) { return __count_lanes_below(ballot, get_max_sub_group_size()); }

uint sub_group_ballot_inclusive_scan(uint4 ballot) { return __count_lanes_below(ballot, get_sub_group_local_id() + 1); }

uint sub_group_ballot_exclusive_scan(uint4 ballot) { return __count_lanes_below(ballot, get_sub_group_local_id()); }

uint sub_group_ballot_find_lsb(uint4 ballot) {
    ballot &= __lanes_below(get_max_sub_group_size());
    uint4 lowest = ctz(ballot) + (uint4)(0, 32, 64, 96);
    return ballot.x ? lowest.x : ballot.y ? lowest.y : ballot.z ? lowest.z : lowest.w;
}

uint sub_group_ballot_find_msb(uint4 ballot) {
    ballot &= __lanes_below(get_max_sub_group_size());
    uint4 highest = (uint4)(31, 63, 95, 127) - clz(ballot);
    return ballot.w ? highest.w : ballot.z ? highest.z : ballot.y ? highest.y : highest.x;
}

@for UNIFORMITY in - _non_uniform
@for VOTE in all any
int sub_group$UNIFORMITY_$VOTE(int predicate) { return __ir(bool, "subgroup.$VOTE", (bool)predicate); }

@for T in numbers
$T sub_group_broadcast_first($T x) { return __ir($T, "subgroup.broadcast_first", x); }

int sub_group_non_uniform_all_equal($T x) { return sub_group_all(x == sub_group_broadcast_first(x)); }

$T sub_group_rotate($T x, int delta) {
    int size = get_max_sub_group_size();
    return sub_group_shuffle(x, (get_sub_group_local_id() + size + delta % size) % size);
}

$T sub_group_clustered_rotate($T x, int delta, uint cluster) {
    uint lane = get_sub_group_local_id();
    return sub_group_shuffle(x, bitselect(lane, lane + delta, cluster - 1));
}

@for T in numbers
@for KIND in - _xor _up _down
$T sub_group_shuffle$KIND($T x, uint which) { return __ir($T, "subgroup.shuffle$KIND", x, which); }

@for T in numbers
@for N in widths
@for UNIFORMITY in - _non_uniform
$T$N sub_group$UNIFORMITY_broadcast($T$N x, uint lane) { return ($T$N)($[ sub_group_shuffle(x$., lane) $]); }

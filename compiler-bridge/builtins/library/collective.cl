// Reductions and scans over sub-groups and work-groups.

@for T in numbers
@for OP,OPERATOR,IDENTITY,BITWISE in add,+,0,0 mul,*,1,0 and,&,~0,1 or,|,0,1 xor,^,0,1
@if !$BITWISE !$T.isfloat
$T __combine_$OP($T a, $T b) { return a $OPERATOR b; }

$T __identity_$OP($T of_type) { return ($T)$IDENTITY; }

@for T in numbers
@for OP,IDENTITY in min,$T.max max,$T.min
$T __combine_$OP($T a, $T b) { return $OP(a, b); }

$T __identity_$OP($T of_type) { return $IDENTITY; }

// Narrow values are combined in 32 bits, which every device can do.
@set widened char,int uchar,uint short,int ushort,uint int,int uint,uint long,long ulong,ulong
@set widened half,float float,float double,double
@for T,WORK in widened
@for OP,CODE,BITWISE in add,add,0 mul,mul,0 min,${T.kind}min,0 max,${T.kind}max,0 and,and,1 or,or,1 xor,xor,1
@for KIND,CODEKIND in reduce,reduce scan_inclusive,inclusive scan_exclusive,exclusive
@if !$BITWISE !$T.isfloat
$T sub_group_non_uniform_$KIND_$OP($T x) {
    $WORK result = __ir($WORK, "subgroup.$CODEKIND.$CODE", ($WORK)x);
    // An exclusive scan starts with the wider type's identity.
    return $T.bits < 32 && result == __identity_$OP(result) ? __identity_$OP(x) : ($T)result;
}

$T sub_group_clustered_reduce_$OP($T x, uint cluster) {
    return __ir($WORK, "subgroup.clustered.$CODE", ($WORK)x, cluster);
}

@for T in numbers
@for OP in add min max
@for KIND in reduce scan_inclusive scan_exclusive
$T sub_group_$KIND_$OP($T x) { return sub_group_non_uniform_$KIND_$OP(x); }

@for OP in and or xor
@for KIND in reduce scan_inclusive scan_exclusive
@for GROUP in sub_group_non_uniform work_group
int $GROUP_$KIND_logical_$OP(int predicate) { return $GROUP_$KIND_$OP((int)(predicate != 0)) & 1; }

int sub_group_clustered_reduce_logical_$OP(int predicate, uint cluster) {
    return sub_group_clustered_reduce_$OP((int)(predicate != 0), cluster);
}

// Each function ends with a barrier, after which the next may write the scratch memory.
@for T in int uint long ulong floats
@for OP,BITWISE in add,0 mul,0 min,0 max,0 and,1 or,1 xor,1
@if !$BITWISE !$T.isfloat
// Combines the totals of the sub-groups below `end`. Each work-item passes its own sub-group's total.
$T __combine_sub_groups_$OP($T total, uint end) {
    local $T *totals = __ir(local $T *, "group_scratch");
    uint own = get_sub_group_id();
    $T result = __identity_$OP(total);
    if (get_sub_group_local_id() == 0)
        totals[own] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_max_sub_group_size() > 1) {
        for (uint group = get_sub_group_local_id(); group < end; group += get_sub_group_size())
            result = __combine_$OP(result, totals[group]);
        barrier(CLK_LOCAL_MEM_FENCE);
        return sub_group_non_uniform_reduce_$OP(result);
    }
    // There are as many totals as work-items, so scan them in place, doubling the reach in each round.
    for (uint reach = 1; reach < __local_count(); reach *= 2) {
        if (own >= reach)
            total = __combine_$OP(totals[own - reach], total);
        barrier(CLK_LOCAL_MEM_FENCE);
        totals[own] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (end > 0)
        result = totals[end - 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    return result;
}

$T work_group_reduce_$OP($T x) {
    return __combine_sub_groups_$OP(sub_group_non_uniform_reduce_$OP(x), get_num_sub_groups());
}

@for T in int uint long ulong floats
@for OP,BITWISE in add,0 mul,0 min,0 max,0 and,1 or,1 xor,1
@for KIND in inclusive exclusive
@if !$BITWISE !$T.isfloat
$T work_group_scan_$KIND_$OP($T x) {
    $T before = __combine_sub_groups_$OP(sub_group_non_uniform_reduce_$OP(x), get_sub_group_id());
    return __combine_$OP(before, sub_group_non_uniform_scan_$KIND_$OP(x));
}

@plain
int work_group_all(int predicate) { return work_group_reduce_logical_and(predicate); }

int work_group_any(int predicate) { return work_group_reduce_logical_or(predicate); }

@for T in int uint long ulong floats
$T work_group_broadcast($T value, size_t x, size_t y, size_t z) {
    local $T *shared = __ir(local $T *, "group_scratch");
    if (__local_index() == (uint)((z * get_local_size(1) + y) * get_local_size(0) + x))
        *shared = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = *shared;
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}

$T work_group_broadcast($T value, size_t x, size_t y) { return work_group_broadcast(value, x, y, (size_t)0); }

$T work_group_broadcast($T value, size_t x) { return work_group_broadcast(value, x, (size_t)0); }

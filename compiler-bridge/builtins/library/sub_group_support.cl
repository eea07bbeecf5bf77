// What the back end calls for reductions and scans that Vulkan cannot do. Integers arrive unsigned.

@set on_integers add,add mul,mul umin,umin umax,umax smin,smin smax,smax and,and or,or xor,xor
@set on_floats add,fadd mul,fmul fmin,fmin fmax,fmax
@for T in uint ulong
@for NAME,OP in on_integers
$T __apply_$NAME($T a, $T b) { return __ir($T, "$OP", a, b); }

@for T in float double
@for NAME,OP in on_floats
$T __apply_$NAME($T a, $T b) { return __ir($T, "$OP", a, b); }

// Each looks at `count` lanes from `start`, and combines with `result` the active ones from `first` up to `end`.
@for T in uint ulong float double
@for NAME in add mul umin umax smin smax fmin fmax and or xor
// For lanes of one of the hardware's sub-groups.
$T __combine_lanes_$NAME($T result, $T x, uint start, uint count, uint first, uint end) {
    uint4 active = __ir(uint4, "subgroup.ballot", (bool)true);
    _Pragma("unroll 4") for (uint i = 0; i < count; i++) {
        uint lane = start + i;
        $T combined = __apply_$NAME(result, __ir($T, "subgroup.shuffle", x, lane));
        result = __pick_lane(active, lane / 32) >> lane & (lane >= first) & (lane < end) ? combined : result;
    }
    return result;
}

// For every `step`th work-item of a group. Each has put its value in the scratch memory, `stride` bytes apart from
// `values` on, and unless `flags` is 0 has said there whether it is active.
$T __combine_exchanged_$NAME($T result, uint values, uint flags, uint stride, uint step, uint start, uint count,
                             uint first, uint end) {
    local uchar *scratch = __ir(local uchar *, "group_scratch");
    end = min(end, __local_count());
    _Pragma("unroll 4") for (uint i = 0; i < count; i++) {
        uint item = start + i * step;
        $T combined = __apply_$NAME(result, *(local $T *)(scratch + values + item * stride));
        bool is_active = flags == 0 || *(local uint *)(scratch + flags + item * stride);
        result = is_active & (item >= first) & (item < end) ? combined : result;
    }
    return result;
}

// Work-item functions.

@set queries global_id,global_id global_size,global_size global_offset,global_offset
@set queries local_id,local_id local_size,local_size group_id,group_id num_groups,group_count
@for NAME,QUERY in queries
size_t get_$NAME(uint axis) { return __ir(size_t, "work_item.$QUERY", axis); }

@plain
uint get_work_dim(void) { return __ir(uint, "work_item.work_dim"); }

// 32 bits are enough within a work-group.
uint __local_index(void) {
    return ((uint)get_local_id(2) * (uint)get_local_size(1) + (uint)get_local_id(1)) * (uint)get_local_size(0) +
           (uint)get_local_id(0);
}

uint __local_count(void) { return (uint)get_local_size(0) * (uint)get_local_size(1) * (uint)get_local_size(2); }

size_t __enqueued_local_size(uint axis) { return __ir(size_t, "work_item.enqueued_local_size", axis); }

@if __CLVK_OPENCL_C_2
size_t get_enqueued_local_size(uint axis) { return __enqueued_local_size(axis); }

size_t get_local_linear_id(void) { return __local_index(); }

size_t get_global_linear_id(void) {
    size_t x = get_global_id(0) - get_global_offset(0);
    size_t y = get_global_id(1) - get_global_offset(1);
    size_t z = get_global_id(2) - get_global_offset(2);
    return (z * get_global_size(1) + y) * get_global_size(0) + x;
}

// Asynchronous copies. The work-items share a copy and do it at once; waiting for it is a barrier.

// Programs for GPUs whose small groups run in step leave out the wait, and the barrier before the next copy. Every
// work-item must reach a copy, so it may hold barriers, and in so small a group they cost little.
@plain
void __keep_small_group_in_step(void) {
    if (__local_count() <= 64)
        barrier(CLK_LOCAL_MEM_FENCE);
}

// Three lanes are copied as four. The counts fit 32 bits, because one side is local memory.
@for T in numbers
@for N,COPIED in -,- 2,2 3,4 4,4 8,8 16,16
@for TO,FROM,WRITE,READ in local,global,i,i*stride global,local,i*stride,i
event_t async_work_group_strided_copy($TO $T$N *to, const $FROM $T$N *from, size_t count, size_t stride,
                                      event_t event) {
    __keep_small_group_in_step();
    for (uint i = __local_index(); i < (uint)count; i += __local_count())
        (($TO $T.unsigned$COPIED *)to)[$WRITE] = ((const $FROM $T.unsigned$COPIED *)from)[$READ];
    __keep_small_group_in_step();
    return event;
}

event_t async_work_group_copy($TO $T$N *to, const $FROM $T$N *from, size_t count, event_t event) {
    return async_work_group_strided_copy(to, from, count, (size_t)1, event);
}

@for TO,FROM in local,global global,local
event_t async_work_group_copy_3D3D($TO void *to, size_t to_offset, const $FROM void *from, size_t from_offset,
                                   size_t element_bytes, size_t elements, size_t lines, size_t planes,
                                   size_t from_line, size_t from_plane, size_t to_line, size_t to_plane,
                                   event_t event) {
    uint line_bytes = elements * element_bytes;
    __keep_small_group_in_step();
    for (uint i = __local_index(); i < line_bytes * (uint)(lines * planes); i += __local_count()) {
        uint byte = i % line_bytes, line = i / line_bytes % (uint)lines, plane = i / line_bytes / (uint)lines;
        (($TO uchar *)to)[(to_offset + plane * to_plane + line * to_line) * element_bytes + byte] =
            ((const $FROM uchar *)from)[(from_offset + plane * from_plane + line * from_line) * element_bytes + byte];
    }
    __keep_small_group_in_step();
    return event;
}

event_t async_work_group_copy_2D2D($TO void *to, size_t to_offset, const $FROM void *from, size_t from_offset,
                                   size_t element_bytes, size_t elements, size_t lines, size_t from_line,
                                   size_t to_line, event_t event) {
    return async_work_group_copy_3D3D(to, to_offset, from, from_offset, element_bytes, elements, lines, 1, from_line, 0,
                                      to_line, 0, event);
}

@for SPACE in private generic
void wait_group_events(int count, $SPACE event_t *events) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }

// Copies are complete in program order for each work-item, so ordering two of them takes a barrier.
@plain
void async_work_group_copy_fence(uint flags) { barrier(flags); }

// A hint, which Vulkan has no way to pass on.
@for T in numbers
@for N in widths
void prefetch(const global $T$N *p, size_t count) {}

// Barriers, fences and clocks.

@plain
void barrier(uint flags) { __ir(void, "barrier", (int)memory_scope_work_group, flags, (int)memory_scope_work_group); }

void work_group_barrier(uint flags) { barrier(flags); }

void work_group_barrier(uint flags, int scope) { __ir(void, "barrier", (int)memory_scope_work_group, flags, scope); }

void sub_group_barrier(uint flags) { sub_group_barrier(flags, memory_scope_sub_group); }

void sub_group_barrier(uint flags, int scope) { __ir(void, "barrier", (int)memory_scope_sub_group, flags, scope); }

// OpenCL C 1.x has no scopes, and its programs use these fences to publish data to other work-groups.
@for NAME,ORDER in mem,acq_rel read_mem,acquire write_mem,release
void $NAME_fence(uint flags) {
    int scope = flags & CLK_GLOBAL_MEM_FENCE ? memory_scope_device : memory_scope_work_group;
    __ir(void, "fence", flags, (int)memory_order_$ORDER, scope);
}

@if __CLVK_OPENCL_C_2
void atomic_work_item_fence(uint flags, int order, int scope) { __ir(void, "fence", flags, order, scope); }

@for NAME,SCOPE,FEATURE in device,device,DEVICE work_group,device,DEVICE sub_group,sub_group,SUBGROUP
@if __CLVK_$FEATURE_CLOCK
uint2 clock_read_hilo_$NAME(void) { return __ir(uint2, "clock", (int)memory_scope_$SCOPE); }

ulong clock_read_$NAME(void) { return as_ulong(clock_read_hilo_$NAME()); }

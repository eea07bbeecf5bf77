// A sub-group of one has no lanes to keep in step, even among the subroutines that compute doubles.
//! group 64
//! count OpGroupNonUniformUMin 0
//! count OpMemoryBarrier 1
#define STEP x = x / (y + 1.5) + sqrt(y), y = x * y / (x + 3);
kernel void k(global double *values) {
    double x = values[get_global_id(0)], y = x + 1;
    STEP STEP STEP STEP
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_work_group);
    STEP STEP STEP STEP
    values[get_global_id(0)] = x;
}

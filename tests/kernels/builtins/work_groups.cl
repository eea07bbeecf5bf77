//! options -cl-std=CL3.0
//! requires __opencl_c_work_group_collective_functions

//! run collectives global=74 local=37
//! run collectives global=12,5,2 local=6,5,2
//! run collectives global=2 local=1
kernel void collectives(CHECKS) {
    int id = get_local_linear_id(), count = get_local_size(0) * get_local_size(1) * get_local_size(2);
    CHECK(work_group_reduce_add(id) == count * (count - 1) / 2);
    CHECK(work_group_scan_inclusive_add((float)id) == id * (id + 1) / 2);
    CHECK(work_group_scan_exclusive_add(0x100000001L) == id * 0x100000001L);
    CHECK(work_group_scan_exclusive_min(-id) == (id ? 1 - id : INT_MAX));
    CHECK(work_group_reduce_max((uint)id) == count - 1);
    CHECK(work_group_any(id == count - 1 ? 2 : 0));
    CHECK(!work_group_all(id));
    CHECK(work_group_broadcast(id, get_local_size(0) - 1, get_local_size(1) - 1, get_local_size(2) - 1) == count - 1);
}

// OpenCL never lets doubles flush, though a driver's own sums may.
//! options -cl-std=CL3.0
//! requires cl_khr_fp64
//! requires cl_khr_int64_base_atomics

//! run in_collectives global=16 local=16
kernel void in_collectives(CHECKS) {
    double tiny = as_double(OPAQUE(1ul) + get_local_id(0));
    ulong lane = get_sub_group_local_id(), first = get_local_id(0) - lane;
    CHECK(as_ulong(work_group_reduce_add(tiny)) == 16 * 17 / 2);
    CHECK(as_ulong(work_group_reduce_max(tiny)) == 16);
    CHECK(as_ulong(sub_group_scan_inclusive_add(tiny)) == (lane + 1) * (2 * first + lane + 2) / 2);
    CHECK(as_ulong(sub_group_reduce_min(tiny)) == first + 1);
    CHECK(as_ulong(sub_group_clustered_reduce_add(tiny, 1)) == as_ulong(tiny));
}

//! run in_atomics global=16
//!   ulong[] 0 => 48
kernel void in_atomics(global atomic_double *sum) {
    atomic_fetch_add(sum, as_double(3ul));
}

kernel void in_mad(CHECKS) {
    CHECK(as_ulong(mad(as_double(OPAQUE(3ul)), as_double(OPAQUE(as_ulong(2.0))), as_double(OPAQUE(1ul)))) == 7);
}

//! requires cl_qcom_reqd_sub_group_size
#pragma OPENCL EXTENSION cl_qcom_extra_vector_types : enable
#pragma OPENCL EXTENSION cl_qcom_subgroup_shuffle : enable
//! options -Werror -cl-std=CL3.0
#if defined cl_intel_required_subgroup_size || !defined cl_khr_fp16
#error programs look for Intel's macro first, and need halves
#endif

// A program may have these names for itself.
typedef uint uint32;

kernel void wide_vectors(CHECKS) {
    float32 sums = (float32)(1);
    sums.hi.lo += (float8)(0, 1, 2, 3, 4, 5, 6, 7);
    sums.sv = OPAQUE(9);
    sums *= 2;
    CHECK(sums.sf == 2 && sums.sh == 4 && sums.sn == 16 && sums.odd.sf == 18 && sizeof sums == 128);
    CHECK(sums.odd[OPAQUE(15)] == 18 && sums.odd[OPAQUE(7)] == 2 && sizeof(uint32) == 4);
}

//! run shuffles global=128 local=128
kernel void shuffles(CHECKS) {
    int lane = get_sub_group_local_id();
    CHECK(get_max_sub_group_size() >= 64);
    CHECK(qcom_sub_group_shuffle_xor((float)lane, 33, CLK_SUB_GROUP_SHUFFLE_WIDTH_WAVE_SIZE_QCOM, -1.0f) == (lane ^ 33));
    CHECK(qcom_sub_group_shuffle_up(lane, 1, CLK_SUB_GROUP_SHUFFLE_WIDTH_W4_QCOM, -1) == (lane % 4 ? lane - 1 : -1));
}

//! run constant_loads global=64 local=64
//!   float[] 0..32
//!   float[] 0*64
kernel void constant_loads(CHECKS, constant float8 *weights, constant float8 *window) {
    uint own = 2 * (qcom_get_physical_sub_group_id() % 4);
    constant float16 *cached = (constant float16 *)&window[own];
    for (int pass = 0; pass < OPAQUE(2); pass++) {
        qcom_sub_group_constant_load8(window, weights, own, 2 * pass, 2);
        qcom_sub_group_sync(QCOM_CLK_CONST_LOAD_SYNC);
        CHECK(cached->s1 == 16 * pass + 1 && cached->sf == 16 * pass + 15);
    }
}

// An Adreno's 64 lanes run in step, so its kernels pass values through local memory with no barrier.
//! run in_step global=128 local=128
//!   int 3
kernel void in_step(CHECKS, int passes) {
    local int tile[128];
    int id = get_local_id(0), sum = 0;
    for (int pass = 0; pass < passes; pass++) {
        tile[id] = id + pass;
        sum += tile[id ^ 63];
    }
    CHECK(sum == 3 * (id ^ 63) + 3);
}

// Nor does anything keep the next tile from replacing one that is still being read.
//! run next_tile global=64 local=64
//!   int 3
kernel void next_tile(CHECKS, int passes) {
    local int tile[100];
    int id = get_local_id(0), sum = 0;
    for (int pass = 0; pass < passes; pass++) {
        for (int i = id; i < 100; i += 64)
            tile[i] = i + pass;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < 10)
            continue;
        sum += tile[63 - id];
    }
    CHECK(id < 10 || sum == 3 * (63 - id) + 3);
}

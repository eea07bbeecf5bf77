//! GPU makers' extensions, on a device that passes for theirs.

use std::ffi::c_void;
use std::sync::Mutex;

use clvk_tests::cl::query_one;
use clvk_tests::sys::*;
use clvk_tests::{Arg, Cl, Range, cl, kernel_file, output_of, process, processes, tests};

tests!([Physical, Android11]: an_adreno_has_qualcomms, an_intel_has_intels, a_mali_has_arms);
processes!(as_adreno, as_intel, as_mali);

fn an_adreno_has_qualcomms() {
    output_of(process(as_adreno).env("CLVK_PRESENT_AS", "adreno"));
}

fn an_intel_has_intels() {
    output_of(process(as_intel).env("CLVK_PRESENT_AS", "intel"));
}

fn a_mali_has_arms() {
    output_of(process(as_mali).env("CLVK_PRESENT_AS", "mali"));
}

fn as_adreno() {
    let cl = Cl::open();
    assert!(cl.supports("cl_qcom_reqd_sub_group_size") && cl.supports("cl_khr_subgroups"));
    assert_eq!(cl.device_info::<cl_bool>(CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS), CL_TRUE);
    assert!(cl.device_text(CL_DRIVER_VERSION).ends_with(" Compiler E031.47.00.00"));
    kernel_file::run("kernels/vendors/adreno.cl");
    kernel_file::run("kernels/vendors/adreno-progress.cl");
}

fn as_mali() {
    assert!(Cl::open().supports("cl_arm_integer_dot_product_int8"));
    kernel_file::run("kernels/vendors/mali.cl");
    printf_calls_back();
}

/// MACE asks a Mali for this whenever it tunes or profiles.
fn printf_calls_back() {
    static PRINTED: Mutex<Vec<u8>> = Mutex::new(Vec::new());
    unsafe extern "C" fn collect(text: *const u8, length: usize, _complete: usize, _user_data: *mut c_void) {
        // SAFETY: the text has this length.
        PRINTED.lock().unwrap().extend(unsafe { std::slice::from_raw_parts(text, length) });
    }
    let properties = [CL_PRINTF_CALLBACK_ARM as _, collect as *const () as _, CL_PRINTF_BUFFERSIZE_ARM as _, 4096, 0];
    let cl = Cl::try_open_with(0, &properties).unwrap();
    cl.run(&cl.build(r#"kernel void k(int x) { printf("%d.", x); }"#, ""), "k", 2, &[Arg::value(7)]);
    cl.queue.finish();
    assert_eq!(*PRINTED.lock().unwrap(), b"7.7.");
}

fn as_intel() {
    let cl = Cl::open();
    assert!(cl.supports("cl_intel_subgroups") && cl.supports("cl_intel_required_subgroup_size"));
    assert_eq!(cl.device_info::<[usize; 3]>(CL_DEVICE_SUB_GROUP_SIZES_INTEL), [8, 16, 32]);
    kernel_file::run("kernels/vendors/intel.cl");
    blocks_of_an_image_are_its_bytes(&cl);
    the_host_is_told_the_size_that_rows_get(&cl);
    assert_eq!(Cl::try_open_with(0, &[CL_PRINTF_BUFFERSIZE_ARM as _, 4096, 0]).err(), Some(CL_INVALID_PROPERTY));
}

fn the_host_is_told_the_size_that_rows_get(cl: &Cl) {
    let kernel = cl.build("kernel void k(global uint *out) { *out = get_sub_group_size(); }", "").kernel("k");
    let ask = |name, local: [usize; 2]| {
        let input = local.as_ptr().cast();
        // SAFETY: the input is two sizes, and `query_one` gives room for the answer.
        query_one::<usize>(|size, value, written| unsafe {
            cl!(clGetKernelSubGroupInfo)(
                kernel.raw(),
                cl.device,
                name,
                size_of_val(&local),
                input,
                size,
                value,
                written,
            )
        })
    };
    for (local, size, count) in [([16, 3], 16, 3), ([48, 1], 32, 2)] {
        assert_eq!(ask(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, local), size);
        assert_eq!(ask(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, local), count);
    }
}

fn blocks_of_an_image_are_its_bytes(cl: &Cl) {
    let program = cl.build(
        "__attribute__((intel_reqd_sub_group_size(8)))
         kernel void k(read_only image2d_t from, write_only image2d_t to, global uint2 *shifted) {
             intel_sub_group_block_write2(to, (int2)0, intel_sub_group_block_read2(from, (int2)0));
             shifted[get_local_id(0)] = intel_sub_group_block_read2(from, (int2)(1, 0));
         }",
        "",
    );
    let bytes: Vec<u8> = (0..64).map(|at| 3 * at + 1).collect();
    for (order, channel, texel_bytes) in
        [(CL_RGBA, CL_UNORM_INT8, 4), (CL_R, CL_SIGNED_INT8, 1), (CL_R, CL_UNSIGNED_INT32, 4)]
    {
        let image = |bytes: &[u8]| cl.image(CL_MEM_OBJECT_IMAGE2D, (order, channel), [32 / texel_bytes, 2, 1], bytes);
        let (from, to) = (image(&bytes), image(&[0; 64]));
        let shifted = cl.buffer(&[[[0u8; 4]; 2]; 8]);
        cl.run(&program, "k", Range::grouped([8], [8]), &[Arg::Image(&from), Arg::Image(&to), Arg::Buffer(&shifted)]);
        assert_eq!(cl.read_image::<u8>(&to), bytes);
        for (lane, rows) in cl.read::<[[u8; 4]; 2]>(&shifted)[..7].iter().enumerate() {
            assert_eq!(rows.concat(), [&bytes[4 * lane + 1..][..4], &bytes[4 * lane + 33..][..4]].concat());
        }
    }
}

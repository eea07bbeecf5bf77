//! Kernels that the device could never launch are named by the build.

use clvk_tests::sys::*;
use clvk_tests::{Cl, tests};

tests!([Android7]: too_large_a_group_is_found_at_the_build, too_many_images_are_found_at_the_build);

fn too_large_a_group_is_found_at_the_build() {
    let cl = Cl::open();
    let large = "kernel __attribute__((reqd_work_group_size(64, 64, 2))) void large(global int *p) { *p = 1; }";
    let alone = cl.program(large);
    assert_eq!(alone.try_build(""), Err(CL_BUILD_PROGRAM_FAILURE));
    assert!(alone.log().contains("error: kernel 'large' cannot be launched"), "{}", alone.log());
    let among_others = cl.build(format!("{large} kernel void small(global int *p) {{ *p = 1; }}"), "");
    assert!(among_others.log().contains("warning: kernel 'large' cannot be launched"), "{}", among_others.log());
}

fn too_many_images_are_found_at_the_build() {
    let cl = Cl::open();
    let count = cl.device_info::<cl_uint>(CL_DEVICE_MAX_WRITE_IMAGE_ARGS) + 1;
    let parameters: Vec<_> = (0..count).map(|number| format!("write_only image2d_t i{number}")).collect();
    let writing = |used| {
        let writes: String = (0..used).map(|number| format!("write_imagef(i{number}, (int2)0, (float4)1);")).collect();
        cl.program(format!("kernel void k(global int *p, {}) {{ ++*p; {writes} }}", parameters.join(", ")))
    };
    assert_eq!(writing(count - 1).try_build(""), Ok(()));
    let program = writing(count);
    assert_eq!(program.try_build(""), Err(CL_BUILD_PROGRAM_FAILURE));
    assert!(program.log().contains(&format!("uses {count} writable images")), "{}", program.log());
}

//! Kernels that write more images than one dispatch can bind.

use clvk_tests::sys::*;
use clvk_tests::{Arg, Cl, tests};

tests!([Android7, Android14]: each_of_too_many_images_is_written);

fn each_of_too_many_images_is_written() {
    let cl = Cl::open();
    let count = cl.device_info::<u32>(CL_DEVICE_MAX_WRITE_IMAGE_ARGS) + 2;
    let parameters: String = (0..count).map(|n| format!(", write_only image1d_t i{n}")).collect();
    let body: String =
        (0..count).map(|n| format!("write_imageui(i{n}, x, {n} + add[x] * get_image_width(i0));")).collect();
    let program =
        cl.build(format!("kernel void k(global uint *add{parameters}) {{ int x = get_global_id(0); {body} }}"), "");
    let blank = |_| cl.image(CL_MEM_OBJECT_IMAGE1D, (CL_R, CL_UNSIGNED_INT32), [2, 1, 1], &[0_u32; 2]);
    let images: Vec<_> = (0..count).map(blank).collect();
    for added in [100, 200] {
        let add = cl.buffer(&[0, added]);
        let arguments: Vec<_> = [Arg::Buffer(&add)].into_iter().chain(images.iter().map(Arg::Image)).collect();
        cl.run(&program, "k", 2, &arguments);
        for (n, image) in (0..).zip(&images) {
            assert_eq!(cl.read_image::<u32>(image), [n, n + 2 * added]);
        }
    }
}

//! Buffers and images that are larger than one of the driver's allocations may be.

use clvk_tests::sys::*;
use clvk_tests::{Arg, Cl, Image, skip, tests};

tests!([Discrete]: a_buffer_spans_allocations, an_image_spans_allocations);

/// The simulated GPU's largest allocation.
const SEAM: usize = 1 << 30;

fn open() -> Cl {
    let cl = Cl::open();
    if cl.device_info::<u64>(CL_DEVICE_MAX_MEM_ALLOC_SIZE) <= SEAM as u64 {
        skip("the driver has no sparse binding");
    }
    cl
}

fn a_buffer_spans_allocations() {
    let cl = open();
    let buffer = cl.try_allocate(CL_MEM_READ_WRITE, SEAM + 4096).unwrap();
    cl.queue.try_write(&buffer, SEAM - 8, &[1u32, 2, 3, 4]).unwrap();
    let program =
        cl.build("kernel void twice(global uint *all, uint first) { all[first + get_global_id(0)] *= 2; }", "");
    cl.run(&program, "twice", 4, &[Arg::Buffer(&buffer), Arg::value(SEAM as u32 / 4 - 2)]);
    assert_eq!(cl.queue.try_read::<u32>(&buffer, SEAM - 8, 4).unwrap(), [2, 4, 6, 8]);
}

fn an_image_spans_allocations() {
    const SIDE: usize = 8200;
    let cl = open();
    let shape = Image::shape(CL_MEM_OBJECT_IMAGE2D, [SIDE, SIDE, 1]);
    let image = cl.try_blank_image(0, (CL_RGBA, CL_UNSIGNED_INT32), &shape).unwrap();
    let source = "
        kernel void put(write_only image2d_t image) { write_imageui(image, (int2)get_global_id(0), get_global_id(0)); }
        kernel void get(read_only image2d_t image, global uint *diagonal) {
            diagonal[get_global_id(0)] = read_imageui(image, (int2)get_global_id(0)).w;
        }";
    let (program, diagonal) = (cl.build(source, ""), cl.buffer(&[0u32; SIDE]));
    cl.run(&program, "put", SIDE, &[Arg::Image(&image)]);
    cl.run(&program, "get", SIDE, &[Arg::Image(&image), Arg::Buffer(&diagonal)]);
    assert!(cl.read::<u32>(&diagonal).into_iter().eq(0..SIDE as u32));
}

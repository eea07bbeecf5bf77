//! Image reads that follow a test of their coordinates, which Turnip makes without a sampler when the launch allows.

use clvk_tests::sys::*;
use clvk_tests::{Arg, Cl, output_of, process, processes, tests};

tests!([Physical]: a_guard_that_is_wider_than_the_image_still_clamps);
processes!(read_under_each_guard);

fn read_under_each_guard() {
    let cl = Cl::open();
    let program = cl.build(
        "kernel void k(read_only image2d_t image, global float *out, int width, int height) {
             int x = get_global_id(0), y = get_global_id(1);
             if (x >= width || y >= height) return;
             out[4 * y + x] = read_imagef(image, CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST, (int2)(x, y)).x;
         }",
        "",
    );
    let image = cl.image(CL_MEM_OBJECT_IMAGE2D, (CL_R, CL_FLOAT), [3, 2, 1], &[1_f32, 2., 3., 4., 5., 6.]);
    for (width, height) in [(3, 2), (4, 2), (2, 1), (2, 3), (3, -1), (3, 2)] {
        let out = cl.buffer(&[0_f32; 16]);
        cl.run(&program, "k", [4, 4], &[Arg::Image(&image), Arg::Buffer(&out), Arg::value(width), Arg::value(height)]);
        let texel = |x: i32, y: i32| if x < width && y < height { 1 + x.min(2) + 3 * y.min(1) } else { 0 };
        let expected: Vec<_> = (0..16).map(|at| texel(at % 4, at / 4) as f32).collect();
        assert_eq!(cl.read::<f32>(&out), expected, "{width} by {height}");
    }
}

fn a_guard_that_is_wider_than_the_image_still_clamps() {
    let report = concat!(env!("CARGO_MANIFEST_DIR"), "/vulkan/reports/adreno610.txt");
    // Each launch then gets a shader of its own.
    let mut process = process(read_under_each_guard);
    process.env("TEST_VULKAN_PROFILE", "recorded").env("TEST_VULKAN_REPORT", report).env("CLVK_DISABLE", "generalise");
    output_of(&mut process);
}

//! Kernels with more samplers, argument words or bindings than Vulkan promises either run, or are refused by the build.

use clvk_tests::sys::*;
use clvk_tests::{Arg, Cl, Image, tests};

tests!([Physical, Android7]: every_kind_of_sampler_at_once, more_words_than_a_uniform_buffer, far_too_many_arguments);
tests!([Android11]: images_leave_fewer_bindings_for_buffers);

fn image_of(cl: &Cl, value: u8) -> Image {
    cl.image(CL_MEM_OBJECT_IMAGE2D, (CL_RGBA, CL_UNORM_INT8), [2, 2, 1], &[value; 16])
}

fn every_kind_of_sampler_at_once() {
    let cl = Cl::open();
    let mut reads = Vec::new();
    for (coordinates, centre) in [("TRUE", "0.5f"), ("FALSE", "1.0f")] {
        for addressing in ["NONE", "CLAMP", "CLAMP_TO_EDGE", "REPEAT", "MIRRORED_REPEAT"] {
            for filter in ["NEAREST", "LINEAR"] {
                reads.push(format!(
                    "{{ const sampler_t s = CLK_NORMALIZED_COORDS_{coordinates} | CLK_ADDRESS_{addressing} | CLK_FILTER_{filter};
                        *out++ = round(read_imagef(image, s, (float2){centre}).x * 255); }}"
                ));
            }
        }
    }
    let program = cl.build(format!("kernel void k(global int *out, image2d_t image) {{ {} }}", reads.concat()), "");
    let out = cl.buffer(&[0; 20]);
    cl.run(&program, "k", 1, &[Arg::Buffer(&out), Arg::Image(&image_of(&cl, 51))]);
    assert_eq!(cl.read::<i32>(&out), [51; 20]);
}

/// Each argument of one byte takes a word.
fn more_words_than_a_uniform_buffer() {
    const COUNT: usize = 4200;
    let cl = Cl::open();
    let parameters: String = (0..COUNT).map(|n| format!(", uchar a{n}")).collect();
    let steps: String = (0..COUNT).map(|n| format!("hash = hash * 31 + a{n};")).collect();
    let program =
        cl.build(format!("kernel void k(global uint *out{parameters}) {{ uint hash = 0; {steps} *out = hash; }}"), "");
    let (out, values) = (cl.buffer(&[0u32]), (0..COUNT).map(|n| (n % 251) as u8));
    let arguments: Vec<_> = [Arg::Buffer(&out)].into_iter().chain(values.clone().map(Arg::value)).collect();
    cl.run(&program, "k", 1, &arguments);
    assert_eq!(
        cl.read::<u32>(&out),
        [values.fold(0u32, |hash, value| hash.wrapping_mul(31).wrapping_add(value.into()))]
    );
}

fn far_too_many_arguments() {
    let parameters: String = (0..10_000).map(|n| format!(", global int *a{n}")).collect();
    let cl = Cl::open();
    let program = cl.program(format!("kernel void k(int first{parameters}) {{}}"));
    assert_eq!(program.try_build(""), Err(CL_BUILD_PROGRAM_FAILURE));
    assert!(program.log().contains("the 10001 arguments of kernel 'k'"), "{}", program.log());
}

/// The profile allows 24 buffers and 128 images, but only 144 bindings in all, or 128 over Debian 12's lavapipe.
fn images_leave_fewer_bindings_for_buffers() {
    const BUFFERS: u32 = 24;
    let cl = Cl::open();
    let count = cl.device_info::<cl_uint>(CL_DEVICE_MAX_READ_IMAGE_ARGS) - 4;
    let parameters =
        (0..BUFFERS).map(|n| format!("global int *b{n}")).chain((0..count).map(|n| format!("image2d_t i{n}")));
    let reads: String = (0..count).map(|n| format!("sum += read_imagef(i{n}, (int2)0).x;")).collect();
    let writes: String = (0..BUFFERS).map(|n| format!("*b{n} += sum;")).collect();
    let parameters = parameters.collect::<Vec<_>>().join(", ");
    let program = cl.build(format!("kernel void k({parameters}) {{ int sum = 0; {reads} {writes} }}"), "");
    let (buffers, image): (Vec<_>, _) = ((0..BUFFERS).map(|n| cl.buffer(&[n])).collect(), image_of(&cl, 255));
    let arguments: Vec<_> = buffers.iter().map(Arg::Buffer).chain((0..count).map(|_| Arg::Image(&image))).collect();
    cl.run(&program, "k", 1, &arguments);
    (0..).zip(&buffers).for_each(|(n, buffer)| assert_eq!(cl.read::<u32>(buffer), [n + count]));
}

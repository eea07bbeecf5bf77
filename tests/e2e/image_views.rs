//! Images that see another image's texels in another colour space.

use std::ptr::{null, null_mut};

use clvk_tests::cl::check;
use clvk_tests::sys::*;
use clvk_tests::{Arg, Cl, Image, Status, call, tests};

tests!(a_view_follows_its_image);
tests!([Physical]: a_view_must_match_its_image);

const SOURCE: &str = "
    kernel void paint(write_only image2d_t image, float red) { write_imagef(image, (int2)(1, 0), (float4)(red, 0, 0, 1)); }
    kernel void look(global float *red, read_only image2d_t image) { *red = read_imagef(image, (int2)(1, 0)).x; }";

/// A row of 8-bit texels over a buffer or an image.
fn over(cl: &Cl, buffer: cl_mem, flags: cl_mem_flags, order: cl_channel_order, width: usize) -> Result<Image, Status> {
    let shape = cl_image_desc { buffer, ..Image::shape(CL_MEM_OBJECT_IMAGE2D, [width, 1, 1]) };
    cl.try_blank_image(flags, (order, CL_UNORM_INT8), &shape)
}

fn a_view_follows_its_image() {
    let cl = Cl::open();
    let (program, out, texels) = (cl.build(SOURCE, ""), cl.buffer(&[0.0_f32]), cl.buffer(&[0_u32; 2]));
    let red_of = |image: &Image| {
        cl.run(&program, "look", 1, &[Arg::Buffer(&out), Arg::Image(image)]);
        (100.0 * cl.read::<f32>(&out)[0]).round()
    };
    for (parent, linear, encoded) in [(null_mut(), CL_RGBA, CL_sRGBA), (texels.raw(), CL_BGRA, CL_sBGRA)] {
        let image = over(&cl, parent, CL_MEM_READ_WRITE, linear, 2).unwrap();
        let view = over(&cl, image.raw(), CL_MEM_READ_ONLY, encoded, 2).unwrap();
        let back = over(&cl, view.raw(), 0, linear, 2).unwrap();
        for (red, decoded) in [(60.0_f32, 32.0), (20.0, 3.0)] {
            cl.run(&program, "paint", 1, &[Arg::Image(&image), Arg::value(red / 100.0)]);
            assert_eq!([&view, &back].map(red_of), [decoded, red]);
        }
        let (colour, origin, region) = ([0.5_f32; 4], [0; 3], [2, 1, 1]);
        let (colour, origin, region) = (colour.as_ptr().cast(), origin.as_ptr(), region.as_ptr());
        check(call!(clEnqueueFillImage(cl.queue.raw(), view.raw(), colour, origin, region, 0, null(), null_mut())))
            .unwrap();
        assert_eq!(cl.read_image::<[u8; 4]>(&image), [[188, 188, 188, 128]; 2]);
        drop(image);
        assert_eq!([&view, &back].map(red_of), [50.0, 74.0]);
    }
}

fn a_view_must_match_its_image() {
    let cl = Cl::open();
    let image = over(&cl, null_mut(), CL_MEM_READ_ONLY, CL_RGBA, 2).unwrap();
    let refusal = |flags, order, width| over(&cl, image.raw(), flags, order, width).err();
    assert_eq!(refusal(0, CL_sRGBA, 1), Some(CL_INVALID_IMAGE_DESCRIPTOR));
    assert_eq!(refusal(0, CL_sBGRA, 2), Some(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR));
    assert_eq!(refusal(CL_MEM_READ_WRITE, CL_sRGBA, 2), Some(CL_INVALID_VALUE));
    assert_eq!(over(&cl, image.raw(), 0, CL_sRGBA, 2).unwrap().info::<usize>(CL_IMAGE_BUFFER), 0);
}

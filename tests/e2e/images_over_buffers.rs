//! Images whose texels are a buffer's bytes, as inference libraries for phones make them.

use clvk_tests::sys::*;
use clvk_tests::{Arg, Cl, Image, tests};

tests!(a_table_of_bytes_can_be_read_as_an_image, an_array_over_a_buffer_follows_it);

fn a_table_of_bytes_can_be_read_as_an_image() {
    let cl = Cl::open();
    let source = "
        kernel void negate(global uchar *bytes) { bytes[get_global_id(0)] *= -1; }
        kernel void look(global uint *out, image1d_buffer_t table) {
            out[get_global_id(0)] = read_imageui(table, 19 * (int)get_global_id(0)).x;
        }";
    let (program, out) = (cl.build(source, ""), cl.buffer(&[0_u32; 4]));
    let bytes = cl.buffer(&Vec::from_iter(1..=64_u8));
    let shape = cl_image_desc { buffer: bytes.raw(), ..Image::shape(CL_MEM_OBJECT_IMAGE1D_BUFFER, [64, 1, 1]) };
    let table = cl.try_blank_image(CL_MEM_READ_ONLY, (CL_R, CL_UNSIGNED_INT8), &shape).unwrap();
    for expected in [[1, 20, 39, 58], [255, 236, 217, 198]] {
        cl.run(&program, "look", 4, &[Arg::Buffer(&out), Arg::Image(&table)]);
        assert_eq!(cl.read::<u32>(&out), expected);
        cl.run(&program, "negate", 64, &[Arg::Buffer(&bytes)]);
    }
}

/// As TVM does it: with a row pitch and no slice pitch, and the buffer used as such between launches.
fn an_array_over_a_buffer_follows_it() {
    const WIDTH: usize = 3;
    const PITCH: usize = 4;
    const ROWS: usize = 2 * 5;
    let cl = Cl::open();
    let source = "
        kernel void twice(write_only image2d_array_t to, image2d_array_t from) {
            int4 at = (int4)(get_global_id(0) % 3, get_global_id(0) / 3 % 2, get_global_id(0) / 6, 0);
            write_imagef(to, at, 2 * read_imagef(from, at));
        }
        kernel void increment(global float4 *values) { values[get_global_id(0)] += 1; }";
    let program = cl.build(source, "");
    let texels = Vec::from_iter((0..PITCH * ROWS).map(|number| [number as f32; 4]));
    let buffers = [cl.buffer(&texels), cl.buffer(&[[-1.0_f32; 4]; PITCH * ROWS])];
    let [from, to] = buffers.each_ref().map(|buffer| {
        let shape = Image::shape(CL_MEM_OBJECT_IMAGE2D_ARRAY, [WIDTH, 2, 5]);
        let shape = cl_image_desc { buffer: buffer.raw(), image_row_pitch: PITCH * 16, ..shape };
        cl.try_blank_image(CL_MEM_READ_WRITE, (CL_RGBA, CL_FLOAT), &shape).unwrap()
    });
    for added in [0, 1] {
        cl.run(&program, "twice", WIDTH * ROWS, &[Arg::Image(&to), Arg::Image(&from)]);
        let texel = |number| [if number % PITCH < WIDTH { 2.0 * (number + added) as f32 } else { -1.0 }; 4];
        assert_eq!(cl.read::<[f32; 4]>(&buffers[1]), Vec::from_iter((0..PITCH * ROWS).map(texel)));
        cl.run(&program, "increment", PITCH * ROWS, &[Arg::Buffer(&buffers[0])]);
    }
}

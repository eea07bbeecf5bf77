//! Images whose texels are a buffer's bytes, as inference libraries for phones make them.

use clvk_tests::sys::*;
use clvk_tests::{Arg, Buffer, Cl, Image, tests};

tests!(
    a_table_of_bytes_can_be_read_as_an_image,
    an_array_over_a_buffer_follows_it,
    texels_keep_their_bits,
    an_image_takes_halves_and_floats_in_one_kernel
);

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

fn image_over(cl: &Cl, buffer: &Buffer, format: (cl_channel_order, cl_channel_type), width: usize) -> Image {
    let shape = cl_image_desc { buffer: buffer.raw(), ..Image::shape(CL_MEM_OBJECT_IMAGE1D_BUFFER, [width, 1, 1]) };
    // Phones cannot store to an image of one half.
    let flags = if format.0 == CL_R { CL_MEM_READ_ONLY } else { CL_MEM_READ_WRITE };
    cl.try_blank_image(flags, format, &shape).unwrap()
}

/// llama.cpp reads packed weights through images of halves and floats, so NaNs and denormals must pass unchanged.
fn texels_keep_their_bits() {
    let cl = Cl::open();
    let source = "
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void halves_in(global ushort *out, image1d_buffer_t from) {
            out[get_global_id(0)] = as_ushort(read_imageh(from, (int)get_global_id(0)).x);
        }
        kernel void halves_out(write_only image1d_buffer_t to, global ushort4 *from) {
            write_imageh(to, (int)get_global_id(0), as_half4(from[get_global_id(0)]));
        }
        kernel void floats_in(global uint4 *out, image1d_buffer_t from) {
            out[get_global_id(0)] = as_uint4(read_imagef(from, (int)get_global_id(0)));
        }";
    let (program, patterns) = (cl.build(source, ""), Vec::from_iter(0..=u16::MAX));
    let (count, from) = (patterns.len(), cl.buffer(&patterns));
    let [halves, written, floats] = [(); 3].map(|()| cl.buffer(&vec![0_u16; count]));
    let image = image_over(&cl, &from, (CL_R, CL_HALF_FLOAT), count);
    cl.run(&program, "halves_in", count, &[Arg::Buffer(&halves), Arg::Image(&image)]);
    let image = image_over(&cl, &written, (CL_RGBA, CL_HALF_FLOAT), count / 4);
    cl.run(&program, "halves_out", count / 4, &[Arg::Image(&image), Arg::Buffer(&from)]);
    let image = image_over(&cl, &from, (CL_RGBA, CL_FLOAT), count / 8);
    cl.run(&program, "floats_in", count / 8, &[Arg::Buffer(&floats), Arg::Image(&image)]);
    for (name, buffer) in [("read_imageh", halves), ("write_imageh", written), ("read_imagef", floats)] {
        assert_eq!(
            cl.read::<u16>(&buffer).into_iter().zip(&patterns).find(|&(got, &bits)| got != bits),
            None,
            "{name}"
        );
    }
}

fn an_image_takes_halves_and_floats_in_one_kernel() {
    let cl = Cl::open();
    let source = "
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void store(write_only image1d_buffer_t to, global float4 *from) {
            if (from->x) write_imagef(to, 0, *from);
            else write_imageh(to, 0, 0);
        }
        kernel void load(global float4 *out, image1d_buffer_t from) {
            int at = get_global_id(0);
            out[2 * at] = read_imagef(from, at);
            out[2 * at + 1] = convert_float4(read_imageh(from, at));
        }";
    let (program, halves, out) = (cl.build(source, ""), cl.buffer(&[0_u16; 4]), cl.buffer(&[[9.0_f32; 4]; 10]));
    let least = 1.0 / (1 << 24) as f32;
    let (image, colour) = (image_over(&cl, &halves, (CL_RGBA, CL_HALF_FLOAT), 1), [-2.5, 2049.0, 1e6, 3.0 * least]);
    cl.run(&program, "store", 1, &[Arg::Image(&image), Arg::Buffer(&cl.buffer(&colour))]);
    assert_eq!(cl.read::<u16>(&halves), [0xc100, 0x6800, 0x7c00, 3]);

    let image = image_over(&cl, &halves, (CL_R, CL_HALF_FLOAT), 4);
    cl.run(&program, "load", 5, &[Arg::Buffer(&out), Arg::Image(&image)]);
    let (texels, red) = (cl.read::<[f32; 4]>(&out), |value| [value, 0.0, 0.0, 1.0]);
    assert_eq!(texels[..6], [-2.5, -2.5, 2048.0, 2048.0, f32::INFINITY, f32::INFINITY].map(red));
    assert_eq!(texels[6], red(3.0 * least));
    assert_eq!(texels[8..], [[0.0; 4]; 2]);
}

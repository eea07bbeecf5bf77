//! Image reads and writes, against the specification's formulas.

use clvk_tests::cl::create;
use clvk_tests::sys::*;
use clvk_tests::{Arg, Cl, Image, cl, tests};

tests!(
    every_sampler_on_every_shape,
    borders_depend_on_the_channel_order,
    a_filter_blends_in_the_border_of_each_channel_order,
    halves_are_padded_with_zeros,
    packed_channels_have_exact_levels,
    integer_writes_saturate,
    a_sampler_may_be_chosen_at_run_time,
    halves_pass_through_unchanged
);

struct Shape {
    image_type: cl_mem_object_type,
    name: &'static str,
    swizzle: &'static str,
    size: [usize; 3],
    /// The coordinate after these is an array layer, or unused.
    axes: usize,
}

const SHAPES: [Shape; 5] = [
    Shape { image_type: CL_MEM_OBJECT_IMAGE1D, name: "image1d_t", swizzle: "x", size: [4, 1, 1], axes: 1 },
    Shape { image_type: CL_MEM_OBJECT_IMAGE1D_ARRAY, name: "image1d_array_t", swizzle: "xy", size: [4, 3, 1], axes: 1 },
    Shape { image_type: CL_MEM_OBJECT_IMAGE2D, name: "image2d_t", swizzle: "xy", size: [4, 2, 1], axes: 2 },
    Shape {
        image_type: CL_MEM_OBJECT_IMAGE2D_ARRAY,
        name: "image2d_array_t",
        swizzle: "xyzw",
        size: [4, 2, 3],
        axes: 2,
    },
    Shape { image_type: CL_MEM_OBJECT_IMAGE3D, name: "image3d_t", swizzle: "xyzw", size: [4, 2, 2], axes: 3 },
];

#[derive(Clone, Copy, Debug)]
struct State {
    normalised: bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
}

impl State {
    /// The texels along one axis, `None` for the border, with their weights.
    fn taps(self, at: f32, size: usize) -> Vec<(Option<usize>, f32)> {
        let size = size as i32;
        let at = if self.normalised { at * size as f32 } else { at };
        let address = |index: i32| match self.addressing {
            CL_ADDRESS_CLAMP => (0..size).contains(&index).then_some(index),
            CL_ADDRESS_REPEAT => Some(index.rem_euclid(size)),
            CL_ADDRESS_MIRRORED_REPEAT => Some(index.rem_euclid(2 * size).min((-1 - index).rem_euclid(2 * size))),
            _ => Some(index.clamp(0, size - 1)),
        };
        let first = (at - 0.5).floor();
        let taps = match self.filter {
            CL_FILTER_NEAREST => vec![(at.floor(), 1.0)],
            _ => vec![(first, first + 1.5 - at), (first + 1.0, at - 0.5 - first)],
        };
        taps.into_iter().map(|(index, weight)| (address(index as i32).map(|index| index as usize), weight)).collect()
    }

    /// The first channel, in an image whose texels hold their own index plus one.
    fn sample(self, shape: &Shape, at: [f32; 4]) -> f32 {
        let mut taps = vec![(Some(0), 1.0)];
        for axis in (0..3).rev() {
            let size = shape.size[axis];
            let layer = (at[axis].round_ties_even() as usize).min(size - 1);
            let along = if axis < shape.axes { self.taps(at[axis], size) } else { vec![(Some(layer), 1.0)] };
            let pairs = taps.iter().flat_map(|&outer| along.iter().map(move |&inner| (outer, inner)));
            taps = pairs.map(|((row, a), (index, b))| (row.zip(index).map(|(row, x)| row * size + x), a * b)).collect();
        }
        taps.iter().map(|&(index, weight)| index.map_or(0.0, |index| (index + 1) as f32 * weight)).sum()
    }
}

fn states() -> impl Iterator<Item = State> {
    let clamping = [CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP].map(|mode| [(false, mode), (true, mode)]);
    let modes = clamping.into_iter().flatten().chain([(true, CL_ADDRESS_REPEAT), (true, CL_ADDRESS_MIRRORED_REPEAT)]);
    modes.flat_map(|(normalised, addressing)| {
        [CL_FILTER_NEAREST, CL_FILTER_LINEAR].map(|filter| State { normalised, addressing, filter })
    })
}

fn every_sampler_on_every_shape() {
    let cl = Cl::open();
    let mut random = fastrand::Rng::with_seed(1);
    // Odd sixteenths lie on no texel's edge, and give weights that any filter holds exactly.
    let points: Vec<[f32; 4]> =
        (0..256).map(|_| std::array::from_fn(|_| (random.i32(-12..36) * 2 + 1) as f32 / 16.0)).collect();
    let (coordinates, out) = (cl.buffer(&points), cl.buffer(&[0.0f32; 256]));
    for shape in &SHAPES {
        let Shape { name, swizzle, .. } = shape;
        let source = format!(
            "kernel void sample({name} image, sampler_t sampler, global float4 *at, global float *out) {{
                 out[get_global_id(0)] = read_imagef(image, sampler, at[get_global_id(0)].{swizzle}).x;
             }}"
        );
        let program = cl.build(source, "");
        let texels: Vec<_> = (1..=shape.size.iter().product()).map(|index: usize| [index as f32; 4]).collect();
        let image = cl.image(shape.image_type, (CL_RGBA, CL_FLOAT), shape.size, &texels);
        for state in states() {
            let sampler = cl.sampler(state.normalised, state.addressing, state.filter);
            let args = [Arg::Image(&image), Arg::Sampler(&sampler), Arg::Buffer(&coordinates), Arg::Buffer(&out)];
            cl.run(&program, "sample", points.len(), &args);
            for (&at, found) in points.iter().zip(cl.read::<f32>(&out)) {
                let wanted = state.sample(shape, at);
                assert!((found - wanted).abs() < 0.05, "{name} with {state:?} at {at:?}: {found}, not {wanted}");
            }
        }
    }
}

fn borders_depend_on_the_channel_order() {
    let cl = Cl::open();
    let program = cl.build(
        "constant sampler_t bordered = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
         kernel void row(image2d_t image, global uint4 *out) {
             out[get_global_id(0)] = read_imageui(image, bordered, (int2)((int)get_global_id(0) - 1, 0));
         }",
        "",
    );
    let out = cl.buffer(&[[9u32; 4]; 3]);
    for (order, texel, inside, border) in
        [(CL_R, &[5u32][..], [5, 0, 0, 1], [0, 0, 0, 1]), (CL_RGBA, &[5, 6, 7, 8], [5, 6, 7, 8], [0; 4])]
    {
        let image = cl.image(CL_MEM_OBJECT_IMAGE2D, (order, CL_UNSIGNED_INT32), [1, 1, 1], texel);
        cl.run(&program, "row", 3, &[Arg::Image(&image), Arg::Buffer(&out)]);
        assert_eq!(cl.read::<[u32; 4]>(&out), [border, inside, border]);
    }
}

fn a_filter_blends_in_the_border_of_each_channel_order() {
    let cl = Cl::open();
    let program = cl.build(
        "constant sampler_t bordered = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
         kernel void edge(image2d_t image, global float4 *out) { *out = read_imagef(image, bordered, (float2)(0, 0.5f)); }",
        "",
    );
    let out = cl.buffer(&[[9f32; 4]]);
    for (order, expected) in [
        (CL_R, [2.0, 0.0, 0.0, 1.0]),
        (CL_LUMINANCE, [2.0, 2.0, 2.0, 1.0]),
        (CL_INTENSITY, [2.0; 4]),
        (CL_A, [0.0, 0.0, 0.0, 2.0]),
    ] {
        let image = cl.image(CL_MEM_OBJECT_IMAGE2D, (order, CL_FLOAT), [1, 1, 1], &[4f32]);
        cl.run(&program, "edge", 1, &[Arg::Image(&image), Arg::Buffer(&out)]);
        assert_eq!(cl.read::<[f32; 4]>(&out), [expected], "order {order:#x}");
    }
}

fn halves_are_padded_with_zeros() {
    let cl = Cl::open();
    let program = cl.build(
        "constant sampler_t bordered = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
         kernel void pick(image2d_t image, global int2 *at, global float4 *out) {
             out[get_global_id(0)] = read_imagef(image, bordered, at[get_global_id(0)]);
         }",
        "",
    );
    let image = cl.image(CL_MEM_OBJECT_IMAGE2D, (CL_RGBA, CL_HALF_FLOAT), [2, 1, 1], &[[0x3c00u16; 4], [0x4000; 4]]);
    let at = cl.buffer(&[[0, 0], [1, 0], [-1, 0], [2, 0], [0, -1], [1, 1], [1 << 20, 0], [0, -1 << 20]]);
    let out = cl.buffer(&[[9.0f32; 4]; 8]);
    cl.run(&program, "pick", 8, &[Arg::Image(&image), Arg::Buffer(&at), Arg::Buffer(&out)]);
    assert_eq!(cl.read::<[f32; 4]>(&out), [1.0, 2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0].map(|value| [value; 4]));
}

fn packed_channels_have_exact_levels() {
    let cl = Cl::open();
    let source = "kernel void levels(image2d_t image, global float4 *out) {
        out[get_global_id(0)] = read_imagef(image, (int2)(get_global_id(0), 0));
    }";
    let mut texels: Vec<u16> = (0..64).map(|level| (level / 2) << 11 | level << 5).collect();
    let format = cl_image_format { image_channel_order: CL_RGB, image_channel_data_type: CL_UNORM_SHORT_565 };
    let (flags, host) = (CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, texels.as_mut_ptr().cast());
    // SAFETY: the call copies the 64 texels before it returns.
    let made =
        create(|status| unsafe { cl!(clCreateImage2D)(cl.context.raw(), flags, &format, 64, 1, 0, host, status) });
    // SAFETY: the handle is new, and nothing else releases it.
    let (image, out) = (unsafe { Image::from_raw(made.expect("clCreateImage2D")) }, cl.buffer(&[[9.0f32; 4]; 64]));
    cl.run(&cl.build(source, ""), "levels", 64, &[Arg::Image(&image), Arg::Buffer(&out)]);
    for (level, found) in (0u8..).zip(cl.read::<[f32; 4]>(&out)) {
        let wanted = [f32::from(level / 2) / 31.0, f32::from(level) / 63.0, 0.0, 1.0];
        let is_near = found.iter().zip(wanted).all(|(found, wanted)| (found - wanted).abs() <= wanted * f32::EPSILON);
        assert!(is_near, "{found:?}, not {wanted:?}");
    }
}

fn integer_writes_saturate() {
    let cl = Cl::open();
    let source = "kernel void put(write_only image2d_t image, int4 colour) { write_imagei(image, (int2)0, colour); }";
    let image = cl.image(CL_MEM_OBJECT_IMAGE2D, (CL_RGBA, CL_SIGNED_INT8), [1, 1, 1], &[0i8; 4]);
    cl.run(&cl.build(source, ""), "put", 1, &[Arg::Image(&image), Arg::value([-129, 128, -5, 70_000])]);
    assert_eq!(cl.read_image::<i8>(&image), [-128, 127, -5, 127]);
}

fn halves_pass_through_unchanged() {
    let cl = Cl::open();
    cl.require("cl_khr_fp16");
    let program = cl.build(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
         kernel void reverse(image2d_t from, write_only image2d_t to) {
             write_imageh(to, (int2)0, read_imageh(from, (int2)0).wzyx);
         }",
        "",
    );
    let image = |texel: [u16; 4]| cl.image(CL_MEM_OBJECT_IMAGE2D, (CL_RGBA, CL_HALF_FLOAT), [1, 1, 1], &texel);
    let (from, to) = (image([0x3c01, 0xfbff, 0x0400, 0x7c00]), image([0; 4]));
    cl.run(&program, "reverse", 1, &[Arg::Image(&from), Arg::Image(&to)]);
    assert_eq!(cl.read_image::<u16>(&to), [0x7c00, 0x0400, 0xfbff, 0x3c01]);
}

fn a_sampler_may_be_chosen_at_run_time() {
    let cl = Cl::open();
    let program = cl.build(
        "float beyond(read_only image2d_t image, sampler_t sampler) { return read_imagef(image, sampler, (float2)(1.25f, 0.5f)).x; }
         kernel void choose(global float *out, read_only image2d_t image, sampler_t first, sampler_t second) {
             out[get_global_id(0)] = beyond(image, get_global_id(0) ? second : first);
         }",
        "",
    );
    let image = cl.image(CL_MEM_OBJECT_IMAGE2D, (CL_R, CL_FLOAT), [2, 1, 1], &[3f32, 5.0]);
    let [edge, repeat] =
        [CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_REPEAT].map(|mode| cl.sampler(true, mode, CL_FILTER_LINEAR));
    let out = cl.buffer(&[0f32; 2]);
    cl.run(&program, "choose", 2, &[Arg::Buffer(&out), Arg::Image(&image), Arg::Sampler(&edge), Arg::Sampler(&repeat)]);
    assert_eq!(cl.read::<f32>(&out), [5.0, 3.0]);
}

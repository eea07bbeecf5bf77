//! Images, in kernels and in commands.

use std::ptr::{null, null_mut};
use std::time::Duration;

use clvk_tests::cl::check;
use clvk_tests::sys::*;
use clvk_tests::{Arg, Image, cl};
use half::f16;

use crate::bench::{Bench, Workload, expect, expect_near, word, words};

const ORIGIN: [usize; 3] = [0; 3];

pub fn workloads() -> Vec<Workload> {
    let all = [
        Workload::small_and_large("image/swap_channels", swap_channels),
        Workload::small_and_large("image/bilinear", bilinear),
        Workload::small_and_large("image/convolve_halves", convolve_halves),
        Workload::small_and_large("image/trilinear", trilinear),
        Workload::small_and_large("image/write", write),
        Workload::small_and_large("image/read", read),
        Workload::small_and_large("image/copy", copy),
        Workload::small_and_large("image/from_buffer", from_buffer),
        Workload::small_and_large("image/fill", fill),
    ];
    all.into_iter().flatten().collect()
}

fn colours(bench: &Bench, side: usize, texels: &[u32]) -> Image {
    bench.cl.image(CL_MEM_OBJECT_IMAGE2D, (CL_RGBA, CL_UNORM_INT8), [side, side, 1], texels)
}

fn pattern(bench: &Bench, side: usize) -> Image {
    colours(bench, side, &words(side * side))
}

fn blank(bench: &Bench, side: usize) -> Image {
    colours(bench, side, &vec![0; side * side])
}

fn red(index: usize) -> f64 {
    f64::from(word(index) as u8) / 255.0
}

fn swap_channels(bench: &Bench, side: usize) -> Duration {
    let source = "
        kernel void run(write_only image2d_t out, read_only image2d_t in) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(out, at, read_imagef(in, at).wzyx);
        }";
    let (output, input) = (blank(bench, side), pattern(bench, side));
    let time = bench.time_kernel(&bench.kernel(source, &[Arg::Image(&output), Arg::Image(&input)]), [side; 2]);
    expect(&bench.cl.read_image(&output), |i| word(i).swap_bytes());
    time
}

/// Times a kernel `run(out, image, sampler)` that gives one float for each work-item.
fn time_sampling(bench: &Bench, source: &str, image: &Image, side: usize, expected: impl Fn(usize) -> f64) -> Duration {
    let output = bench.cl.buffer(&vec![0f32; side * side]);
    let sampler = bench.cl.sampler(true, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR);
    let kernel = bench.kernel(source, &[Arg::Buffer(&output), Arg::Image(image), Arg::Sampler(&sampler)]);
    let time = bench.time_kernel(&kernel, [side; 2]);
    expect_near(&bench.cl.read(&output), 0.02, expected);
    time
}

fn bilinear(bench: &Bench, side: usize) -> Duration {
    let source = "
        kernel void run(global float *out, read_only image2d_t in, sampler_t sampler) {
            int x = get_global_id(0), y = get_global_id(1), side = get_image_width(in);
            float sum = 0;
            for (int k = 1; k <= 4; k++) sum += read_imagef(in, sampler, (float2)(x + k, y + 1) / side).x;
            out[y * side + x] = sum / 4;
        }";
    time_sampling(bench, source, &pattern(bench, side), side, |i| {
        let texel = |right, down| red((i / side + down) % side * side + (i + right) % side);
        (0..16).map(|k| texel(k / 4 + k % 2, k / 2 % 2)).sum::<f64>() / 16.0
    })
}

fn trilinear(bench: &Bench, side: usize) -> Duration {
    let source = "
        kernel void run(global float *out, read_only image3d_t in, sampler_t sampler) {
            int x = get_global_id(0), y = get_global_id(1);
            float sum = 0;
            for (int z = 0; z < 8; z++) sum += read_imagef(in, sampler, (float4)(x + 1, y + 1, z + 1, 0) / 64).x;
            out[y * get_global_size(0) + x] = sum / 8;
        }";
    let volume = bench.cl.image(CL_MEM_OBJECT_IMAGE3D, (CL_RGBA, CL_UNORM_INT8), [64; 3], &words(64 * 64 * 64));
    time_sampling(bench, source, &volume, side, |i| {
        let texel = |right, down, z| red((z * 64 + (i / side + down) % 64) * 64 + (i % side + right) % 64);
        (0..64).map(|k| texel(k % 2, k / 2 % 2, k / 4 % 2 + k / 8)).sum::<f64>() / 64.0
    })
}

/// As a mobile inference engine's layers do it.
fn convolve_halves(bench: &Bench, side: usize) -> Duration {
    let source = "
        constant sampler_t zero_outside = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        kernel void run(write_only image2d_t out, read_only image2d_t in) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            float4 sum = 0;
            for (int y = -1; y <= 1; y++)
                for (int x = -1; x <= 1; x++) sum += read_imagef(in, zero_outside, at + (int2)(x, y));
            write_imagef(out, at, sum);
        }";
    let level = |i| (word(i) % 16) as u8;
    let levels: Vec<_> = (0..16u8).map(|level| [f16::from(level); 4]).collect();
    let texels: Vec<_> = (0..side * side).map(|i| levels[usize::from(level(i))]).collect();
    let [output, input] =
        [(); 2].map(|()| bench.cl.image(CL_MEM_OBJECT_IMAGE2D, (CL_RGBA, CL_HALF_FLOAT), [side, side, 1], &texels));
    let time = bench.time_kernel(&bench.kernel(source, &[Arg::Image(&output), Arg::Image(&input)]), [side; 2]);
    let around = |at: usize| at.saturating_sub(1)..side.min(at + 2);
    expect(&bench.cl.read_image(&output), |i| {
        [f16::from(around(i / side).flat_map(|y| around(i % side).map(move |x| level(y * side + x))).sum::<u8>()); 4]
    });
    time
}

/// Times a command that takes a queue, an origin and a region.
fn time_command(
    bench: &Bench,
    side: usize,
    mut command: impl FnMut(cl_command_queue, *const usize, *const usize) -> cl_int,
) -> Duration {
    let region = [side, side, 1];
    bench.time(|| check(command(bench.cl.queue.raw(), ORIGIN.as_ptr(), region.as_ptr())).expect("an image command"))
}

fn write(bench: &Bench, side: usize) -> Duration {
    let (image, host) = (blank(bench, side), words(side * side));
    // SAFETY: the write blocks, and `host` is as large as the region.
    let time = time_command(bench, side, |queue, origin, region| unsafe {
        let host = host.as_ptr().cast();
        cl!(clEnqueueWriteImage)(queue, image.raw(), CL_TRUE, origin, region, 0, 0, host, 0, null(), null_mut())
    });
    expect(&bench.cl.read_image(&image), word);
    time
}

fn read(bench: &Bench, side: usize) -> Duration {
    let (image, mut host) = (pattern(bench, side), vec![0u32; side * side]);
    // SAFETY: the read blocks, and `host` is as large as the region.
    let time = time_command(bench, side, |queue, origin, region| unsafe {
        let host = host.as_mut_ptr().cast();
        cl!(clEnqueueReadImage)(queue, image.raw(), CL_TRUE, origin, region, 0, 0, host, 0, null(), null_mut())
    });
    expect(&host, word);
    time
}

fn copy(bench: &Bench, side: usize) -> Duration {
    let (from, to) = (pattern(bench, side), blank(bench, side));
    // SAFETY: the objects are live, and origin and region have three entries.
    let time = time_command(bench, side, |queue, origin, region| unsafe {
        cl!(clEnqueueCopyImage)(queue, from.raw(), to.raw(), origin, origin, region, 0, null(), null_mut())
    });
    expect(&bench.cl.read_image(&to), word);
    time
}

fn from_buffer(bench: &Bench, side: usize) -> Duration {
    let (from, to) = (bench.cl.buffer(&words(side * side)), blank(bench, side));
    // SAFETY: the objects are live, and origin and region have three entries.
    let time = time_command(bench, side, |queue, origin, region| unsafe {
        cl!(clEnqueueCopyBufferToImage)(queue, from.raw(), to.raw(), 0, origin, region, 0, null(), null_mut())
    });
    expect(&bench.cl.read_image(&to), word);
    time
}

fn fill(bench: &Bench, side: usize) -> Duration {
    let (image, colour) = (blank(bench, side), [1f32, 0.0, 0.2, 1.0]);
    // SAFETY: the colour has four floats, and is copied before the call returns.
    let time = time_command(bench, side, |queue, origin, region| unsafe {
        cl!(clEnqueueFillImage)(queue, image.raw(), colour.as_ptr().cast(), origin, region, 0, null(), null_mut())
    });
    expect(&bench.cl.read_image(&image), |_| [255u8, 0, 51, 255]);
    time
}

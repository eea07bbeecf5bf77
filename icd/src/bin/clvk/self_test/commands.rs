//! The checks that need more than one launch of a kernel file.

use std::fmt::Debug;

use anyhow::{Result, bail};
use bytemuck::bytes_of;

use super::Passed;
use crate::opencl::{Argument, Session};

fn compare<T: PartialEq + Debug>(found: &[T], expected: impl Fn(usize) -> T) -> Result<Passed> {
    match found.iter().enumerate().find(|&(index, found)| *found != expected(index)) {
        Some((index, found)) => bail!("element {index} is {found:?}, not {:?}", expected(index)),
        None => Ok(Passed::Run),
    }
}

/// Writes, fills and copies, small and large, at offsets that Vulkan's own commands do not all take.
pub fn transfers(session: &Session) -> Result<Passed> {
    const HALF: usize = 1 << 21;
    let mut model: Vec<u8> = (0..2 * HALF).map(|index| (index % 251) as u8).collect();
    let buffer = session.buffer(&model)?;
    for (offset, bytes) in [(0, 1 << 20), (1, 7), (4099, 300_001), (4100, 16 << 10), (HALF - 64, 64)] {
        session.fill(&buffer, &[bytes as u8 | 1], offset, bytes / 2)?;
        model[offset..][..bytes / 2].fill(bytes as u8 | 1);
        session.copy(&buffer, offset, HALF + offset / 2, bytes)?;
        model.copy_within(offset..offset + bytes, HALF + offset / 2);
        let written: Vec<u8> = (0..bytes).map(|index| (index % 241) as u8).collect();
        session.write(&buffer, offset, &written)?;
        model[offset..][..bytes].copy_from_slice(&written);
    }
    compare(&session.read(&buffer)?, |index| model[index])
}

/// Each launch reads what another work-group of the one before it wrote, so a missing barrier shows.
pub fn dependent_launches(session: &Session) -> Result<Passed> {
    const COUNT: usize = 1 << 14;
    const ROUNDS: usize = 200;
    const SOURCE: &str = "kernel void rotate_up(global const uint *from, global uint *to) {
        to[get_global_id(0)] = from[(get_global_id(0) + 4099) % get_global_size(0)] + 1;
    }";
    let kernel = session.build(SOURCE, "")?.kernel("rotate_up")?;
    let values: Vec<u32> = (0..COUNT as u32).collect();
    let buffers = [session.buffer(&values)?, session.buffer(&values)?];
    for round in 0..ROUNDS {
        session.run(
            &kernel,
            &COUNT.into(),
            &[round % 2, 1 - round % 2].map(|side| Argument::Memory(&buffers[side])),
        )?;
    }
    compare(&session.read(&buffers[ROUNDS % 2])?, |index| ((index + 4099 * ROUNDS) % COUNT + ROUNDS) as u32)
}

/// More groups than a phone takes in one dispatch.
pub fn many_groups(session: &Session) -> Result<Passed> {
    const GROUPS: usize = 70_000;
    const SOURCE: &str = "kernel void number(global uint *ids) {
        ids[get_global_id(0)] = get_group_id(0) * 2 + get_local_id(0) + get_num_groups(0);
    }";
    let (kernel, ids) = (session.build(SOURCE, "")?.kernel("number")?, session.buffer(&vec![0_u32; 2 * GROUPS])?);
    session.run(&kernel, &clvk_kernel_file::Range::grouped([2 * GROUPS], [2]), &[Argument::Memory(&ids)])?;
    compare(&session.read(&ids)?, |index| (index + GROUPS) as u32)
}

/// Some drivers end a loop early, and say nothing.
pub fn long_loop(session: &Session) -> Result<Passed> {
    const ROUNDS: u32 = 100_000;
    const SOURCE: &str = "kernel void iterate(global uint *values, uint rounds) {
        uint value = get_global_id(0);
        #pragma nounroll
        while (rounds--) value = value * 1664525 + (value >> 7) + 1;
        values[get_global_id(0)] = value;
    }";
    let (kernel, values) = (session.build(SOURCE, "")?.kernel("iterate")?, session.buffer(&[0_u32; 4])?);
    session.run(&kernel, &4.into(), &[Argument::Memory(&values), Argument::Value(bytes_of(&ROUNDS))])?;
    let Ok(found) = session.read(&values) else {
        // A lost device would fail this read too, and is not to be excused.
        session.read::<u8>(&session.buffer(&[0_u8])?)?;
        return Ok(Passed::Skipped("the driver ends long loops early, so such a launch gives an error".into()));
    };
    let next = |value: u32, _| value.wrapping_mul(1_664_525).wrapping_add((value >> 7) + 1);
    compare(&found, |index| (0..ROUNDS).fold(index as u32, next))
}

/// One kernel writes an image, and another reads its texels, the points between them and its border.
pub fn images(session: &Session) -> Result<Passed> {
    const SIDE: usize = 33;
    const SOURCE: &str = "
    kernel void paint(write_only image2d_t image) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(image, at, (float4)(at.x * 4, at.y * 6, 9, 255) / 255);
    }
    kernel void look(read_only image2d_t image, global uchar4 *out) {
        const sampler_t nearest = CLK_ADDRESS_CLAMP, linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        float4 own = read_imagef(image, at), between = read_imagef(image, linear, convert_float2(at));
        float4 beside = read_imagef(image, nearest, at + (int2)(1, 0));
        out[at.y * get_image_width(image) + at.x] = convert_uchar4_rte((float4)(own.xy, between.x, beside.w) * 255);
    }";
    let (program, range) = (session.build(SOURCE, "")?, [SIDE, SIDE].into());
    let (image, out) = (session.image(SIDE, &[[0; 4]; SIDE * SIDE])?, session.buffer(&[[0_u8; 4]; SIDE * SIDE])?);
    session.run(&program.kernel("paint")?, &range, &[Argument::Memory(&image)])?;
    session.run(&program.kernel("look")?, &range, &[Argument::Memory(&image), Argument::Memory(&out)])?;
    compare(&session.read(&out)?, |index| {
        let (x, y) = (index % SIDE, index / SIDE);
        [4 * x, 6 * y, (4 * x).saturating_sub(2), if x + 1 < SIDE { 255 } else { 0 }].map(|channel| channel as u8)
    })
}

/// Each layer of an upload must land in its own place.
pub fn image_layers(session: &Session) -> Result<Passed> {
    const SIDE: usize = 7;
    const LAYERS: usize = 3;
    const SOURCE: &str = "kernel void look(read_only image2d_array_t image, global uchar4 *out) {
        int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
        int side = get_image_width(image);
        out[(at.z * side + at.y) * side + at.x] = convert_uchar4_rte(read_imagef(image, at) * 255);
    }";
    let texels: Vec<[u8; 4]> = (0..SIDE * SIDE * LAYERS).map(|index| [index as u8, 1, 2, 3]).collect();
    let (image, out) = (session.image(SIDE, &texels)?, session.buffer(&vec![[0_u8; 4]; texels.len()])?);
    let kernel = session.build(SOURCE, "")?.kernel("look")?;
    session.run(&kernel, &[SIDE, SIDE, LAYERS].into(), &[Argument::Memory(&image), Argument::Memory(&out)])?;
    compare(&session.read(&out)?, |index| texels[index])
}

/// Some drivers perform a load that no work-item reaches, and its address here is far outside the buffer.
pub fn early_return(session: &Session) -> Result<Passed> {
    const SOURCE: &str = "kernel void guarded(global uint *values, uint count, uint index) {
        uint own = values[get_global_id(0)];
        if (index >= count) return;
        values[get_global_id(0)] = own + values[index];
    }";
    let (kernel, values) = (session.build(SOURCE, "")?.kernel("guarded")?, session.buffer(&[1_u32; 64])?);
    let [count, index] = [&64_u32, &0x1fff_0000].map(|value| Argument::Value(bytes_of(value)));
    session.run(&kernel, &64.into(), &[Argument::Memory(&values), count, index])?;
    compare(&session.read(&values)?, |_| 1_u32)
}

/// The library trusts the driver's `Fma` if a probe of one sum finds it fused, so this tries many. Each result is the
/// rounding error of a product, which is zero if the product is rounded first.
pub fn probed_fma(session: &Session) -> Result<Passed> {
    const COUNT: usize = 1024;
    const SOURCE: &str = "kernel void errors(global const float4 *operands, global float *results) {
        float4 own = operands[get_global_id(0)];
        results[get_global_id(0)] = fma(own.x, own.y, own.z);
    }";
    let factors = (1..=COUNT).map(|index| (1.0 / index as f32, 1000.0 - (index as f32).sqrt()));
    let operands: Vec<_> = factors.map(|(x, y)| [x, y, -(x * y), 0.0]).collect();
    let (given, results) = (session.buffer(&operands)?, session.buffer(&[0_f32; COUNT])?);
    let kernel = session.build(SOURCE, "")?.kernel("errors")?;
    session.run(&kernel, &COUNT.into(), &[Argument::Memory(&given), Argument::Memory(&results)])?;
    compare(&session.read(&results)?, |index| operands[index][0].mul_add(operands[index][1], operands[index][2]))
}

//! Programs that ask for more than a phone's Vulkan gives in one piece.

use clvk_tests::sys::*;
use clvk_tests::{Arg, Buffer, Cl, Image, Range, call, tests};

tests!(
    more_buffers_than_bindings,
    more_argument_bytes_than_push_constants,
    more_groups_than_one_dispatch,
    more_buffers_than_allocations,
    sub_buffers_at_the_reported_alignment,
    required_formats_are_written_and_read,
);
tests!([Physical, Android7]: contexts_share_no_memory);
tests!([Discrete, Android7, Android14]: every_listed_format_can_be_made);
tests!([Bound, Android7, Android11]: a_buffer_larger_than_a_binding);

/// Large and small buffers alternate, so that they cannot all be in one block of a pool.
fn more_buffers_than_bindings() {
    const COUNT: u32 = 40;
    let cl = Cl::open();
    let parameters: Vec<_> = (0..COUNT).map(|n| format!("global uint *b{n}")).collect();
    let body: String = (1..COUNT).map(|n| format!("b{n}[i] += b{}[i];", n - 1)).collect();
    let program =
        cl.build(format!("kernel void chain({}) {{ size_t i = get_global_id(0); {body} }}", parameters.join(",")), "");
    let create = |n: u32| {
        let buffer = cl.try_allocate(0, if n.is_multiple_of(8) { 40 << 20 } else { 16 }).unwrap();
        cl.queue.try_write(&buffer, 0, &[n, 1, 0, 100]).unwrap();
        buffer
    };
    let buffers: Vec<Buffer> = (0..COUNT).map(create).collect();
    cl.run(&program, "chain", 4, &buffers.iter().map(Arg::Buffer).collect::<Vec<_>>());
    for (n, buffer) in (0..).zip(&buffers) {
        assert_eq!(cl.queue.try_read::<u32>(buffer, 0, 4).unwrap(), [n * (n + 1) / 2, n + 1, 0, 100 * (n + 1)]);
    }
}

fn more_argument_bytes_than_push_constants() {
    let cl = Cl::open();
    let program = cl.build(
        "typedef struct { uint words[200]; } table;
         kernel void pick(global uint *out, uchar first, table t, ulong16 wide, short last) {
             out[first] = t.words[first * 50] + (uint)(wide.sf >> 32) + last;
         }",
        "",
    );
    let out = cl.buffer(&[0u32; 4]);
    for launch in 0..4u8 {
        let table: [u32; 200] = std::array::from_fn(|i| i as u32 + 1000 * u32::from(launch));
        let args =
            [Arg::Buffer(&out), Arg::value(launch), Arg::value(table), Arg::value([7u64 << 32; 16]), Arg::value(-2i16)];
        cl.run(&program, "pick", 1, &args);
    }
    assert_eq!(cl.read::<u32>(&out), [5, 1055, 2105, 3155]);
}

fn more_groups_than_one_dispatch() {
    const GROUPS: usize = 70_000;
    let cl = Cl::open();
    let program = cl.build(
        "kernel void name(global uint2 *out, uint d) {
             out[get_global_id(d)] = (uint2)(get_group_id(d), get_num_groups(d));
         }",
        "",
    );
    for dimension in 0..3 {
        let out = cl.buffer(&vec![[0u32; 2]; GROUPS]);
        let global = std::array::from_fn(|d| if d == dimension { GROUPS } else { 1 });
        cl.run(&program, "name", Range::grouped(global, [1; 3]), &[Arg::Buffer(&out), Arg::value(dimension as u32)]);
        assert!((0..).zip(cl.read::<[u32; 2]>(&out)).all(|(group, found)| found == [group, GROUPS as u32]));
    }
}

fn more_buffers_than_allocations() {
    let cl = Cl::open();
    let buffers: Vec<Buffer> = (0..5000u32).map(|n| cl.buffer(&[n])).collect();
    for n in (0..5000).step_by(499) {
        assert_eq!(cl.read::<u32>(&buffers[n]), [n as u32]);
    }
}

/// A pool hands out again what was released, with its contents.
fn contexts_share_no_memory() {
    const SECRET: u64 = 0x5ec2_e75e_c2e7_5ec2;
    const COUNT: usize = 1 << 14;
    let shows_secret = |cl: &Cl| cl.read(&cl.try_allocate(0, 8 * COUNT).unwrap()).contains(&SECRET);
    let (first, second) = (Cl::open(), Cl::open());
    drop(first.buffer(&vec![SECRET; COUNT]));
    first.queue.finish();
    assert_eq!([shows_secret(&second), shows_secret(&first)], [false, true]);
}

fn sub_buffers_at_the_reported_alignment() {
    let cl = Cl::open();
    let step = cl.device_info::<u32>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) as usize / 8;
    let whole = cl.buffer(&vec![1u8; 4 * step]);
    let program = cl.build("kernel void add(global uchar *to, global const uchar *from) { to[0] += 2 * from[0]; }", "");
    for part in 1..4 {
        let (to, from) = (whole.sub_buffer(part * step, 1), whole.sub_buffer((part - 1) * step, 1));
        cl.run(&program, "add", 1, &[Arg::Buffer(&to), Arg::Buffer(&from)]);
    }
    let mut expected = vec![1u8; 4 * step];
    (expected[step], expected[2 * step], expected[3 * step]) = (3, 7, 15);
    assert_eq!(cl.read::<u8>(&whole), expected);
}

/// Vulkan does not promise storage for these formats, which OpenCL requires.
fn required_formats_are_written_and_read() {
    let cl = Cl::open();
    let program = cl.build(
        "kernel void invert(write_only image2d_t to, read_only image2d_t from) {
             int2 at = (int2)(get_global_id(0), 0);
             write_imagef(to, at, 1.0f - read_imagef(from, at));
         }",
        "",
    );
    let bytes = [0u8, 1, 2, 100, 128, 200, 254, 255];
    for (format, width) in [
        ((CL_BGRA, CL_UNORM_INT8), 2),
        ((CL_RGBA, CL_UNORM_INT16), 1),
        ((CL_R, CL_UNORM_INT8), 8),
        ((CL_RG, CL_UNORM_INT16), 2),
    ] {
        let [to, from] = [(); 2].map(|()| cl.image(CL_MEM_OBJECT_IMAGE2D, format, [width, 1, 1], &bytes));
        cl.run(&program, "invert", width, &[Arg::Image(&to), Arg::Image(&from)]);
        assert_eq!(cl.read_image::<u8>(&to), bytes.map(|byte| !byte), "{format:x?}");
    }
}

fn every_listed_format_can_be_made() {
    let cl = Cl::open();
    let texels = cl.buffer(&[0_u32; 8]);
    let types =
        [CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE3D];
    for image_type in types {
        let buffer = if image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER { texels.raw() } else { std::ptr::null_mut() };
        let shape = cl_image_desc { buffer, ..Image::shape(image_type, [2; 3]) };
        for flags in [CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY] {
            let (mut formats, mut count) = ([[0u32; 2]; 256], 0);
            let (context, list) = (cl.context.raw(), formats.as_mut_ptr().cast());
            assert_eq!(call!(clGetSupportedImageFormats(context, flags, image_type, 256, list, &mut count)), 0);
            let formats = &formats[..count as usize];
            assert!(formats.contains(&[CL_RGBA, CL_UNORM_INT16]));
            for &[order, data_type] in formats {
                cl.try_blank_image(flags, (order, data_type), &shape).unwrap();
            }
        }
    }
}

fn a_buffer_larger_than_a_binding() {
    const MIB: usize = 1 << 20;
    let cl = Cl::open();
    let size = (cl.device_info::<u64>(CL_DEVICE_MAX_MEM_ALLOC_SIZE) as usize).min(300 * MIB);
    let buffer = cl.try_allocate(0, size).unwrap();
    // Each vector lies across a multiple of 64 MiB, or at an end of the buffer.
    let offsets = [0, 128 * MIB - 8, 192 * MIB - 4, size - 16];
    for (n, offset) in (1..).zip(offsets) {
        cl.queue.try_write(&buffer, offset, &[n, 10 * n, 100 * n, 1000u32 * n]).unwrap();
    }
    let program = cl.build(
        "kernel void reverse(global uchar *bytes, global const uint *offsets) {
             global uint *words = (global uint *)(bytes + offsets[get_global_id(0)]);
             vstore4(vload4(0, words).wzyx, 0, words);
         }",
        "",
    );
    cl.run(
        &program,
        "reverse",
        4,
        &[Arg::Buffer(&buffer), Arg::Buffer(&cl.buffer(&offsets.map(|offset| offset as u32)))],
    );
    for (n, offset) in (1..).zip(offsets) {
        assert_eq!(cl.queue.try_read::<u32>(&buffer, offset, 4).unwrap(), [1000 * n, 100 * n, 10 * n, n]);
    }
}

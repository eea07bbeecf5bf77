//! The corners of fills, copies and maps.

use clvk_tests::cl::{create, enqueue};
use clvk_tests::sys::*;
use clvk_tests::{Arg, Buffer, Cl, Image, cl, tests};

tests!(
    empty_commands_complete_and_change_nothing,
    fills_start_and_end_on_any_byte,
    rectangles_are_copied_at_any_alignment,
    a_transfer_larger_than_the_staging_memory,
    host_memory_in_use_is_where_maps_appear,
    host_memory_that_is_mapped_again_and_again_stays_right,
    boxes_move_between_buffers_and_images_bit_for_bit,
    an_image_over_a_buffer_follows_it,
);

fn empty_commands_complete_and_change_nothing() {
    let cl = Cl::open();
    let buffer = cl.buffer(&[7u32; 2]);
    cl.queue.try_fill((&buffer, 4), 1u32, 0, &[]).unwrap().try_wait().unwrap();
    cl.queue.try_copy((&buffer, 0), (&buffer, 8), 0, &[]).unwrap().try_wait().unwrap();
    cl.queue.try_write::<u32>(&buffer, 4, &[]).unwrap();
    assert_eq!(cl.read::<u32>(&buffer), [7; 2]);
}

fn fills_start_and_end_on_any_byte() {
    fn fill<const N: usize>(cl: &Cl, buffer: &Buffer, model: &mut [u8], random: &mut fastrand::Rng) {
        for most in [3, 40, model.len() / N / 2] {
            let pattern: [u8; N] = std::array::from_fn(|_| random.u8(..));
            let (offset, count) = (N * random.usize(0..model.len() / N / 2), random.usize(1..=most));
            cl.queue.try_fill((buffer, offset), pattern, N * count, &[]).unwrap();
            model[offset..][..N * count].copy_from_slice(&pattern.repeat(count));
            assert!(cl.read::<u8>(buffer) == model, "{count} patterns of {N} bytes at {offset}");
        }
    }
    let cl = Cl::open();
    let (mut model, mut random) = (vec![0u8; 3 << 20], fastrand::Rng::with_seed(1));
    let buffer = cl.buffer(&model);
    for fill in [fill::<1>, fill::<1>, fill::<2>, fill::<2>, fill::<4>, fill::<8>, fill::<128>] {
        fill(&cl, &buffer, &mut model, &mut random);
    }
}

fn rectangles_are_copied_at_any_alignment() {
    const SIZE: usize = 1 << 20;
    let cl = Cl::open();
    let mut random = fastrand::Rng::with_seed(2);
    let (source, mut model): (Vec<u8>, _) = ((0..SIZE).map(|_| random.u8(..)).collect(), vec![0u8; SIZE]);
    let (from, to) = (cl.buffer(&source), cl.buffer(&model));
    for unit in [1, 4, 16].repeat(12) {
        let region = [[2, 30, 3200 / unit], [1, 3, 40], [1, 1, 4]].map(|most| {
            let most = random.choice(most).unwrap();
            random.usize(1..=most)
        });
        let region = [unit * region[0], region[1], region[2]];
        let [ours, theirs] = [(); 2].map(|()| {
            let row = region[0] + unit * random.usize(0..3);
            ([unit * random.usize(0..50), 0, 0], row, row * (region[1] + random.usize(0..2)))
        });
        // SAFETY: the objects are live, and the origins and the region have three entries.
        let copied = enqueue(&[], |length, list, event| unsafe {
            let (queue, from, to, region) = (cl.queue.raw(), from.raw(), to.raw(), region.as_ptr());
            let (at, to_at) = (theirs.0.as_ptr(), ours.0.as_ptr());
            cl!(clEnqueueCopyBufferRect)(
                queue, from, to, at, to_at, region, theirs.1, theirs.2, ours.1, ours.2, length, list, event,
            )
        });
        copied.unwrap();
        for (y, z) in (0..region[2]).flat_map(|z| (0..region[1]).map(move |y| (y, z))) {
            let [ours, theirs] = [ours, theirs].map(|(origin, row, slice)| origin[0] + y * row + z * slice);
            model[ours..][..region[0]].copy_from_slice(&source[theirs..][..region[0]]);
        }
        assert!(cl.read::<u8>(&to) == model, "{region:?} from {theirs:?} to {ours:?}");
    }
}

fn a_transfer_larger_than_the_staging_memory() {
    let cl = Cl::open();
    let mut sent = vec![0u8; (45 << 20) + 3];
    (0..sent.len()).step_by(1021).for_each(|index| sent[index] = (index % 251) as u8);
    let buffer = cl.try_allocate(0, sent.len() + 1).unwrap();
    cl.queue.try_fill((&buffer, 0), 1u8, buffer.size(), &[]).unwrap();
    cl.queue.try_write(&buffer, 1, &sent).unwrap();
    let received = cl.read::<u8>(&buffer);
    assert!(received[0] == 1 && received[1..] == sent);
}

fn host_memory_in_use_is_where_maps_appear() {
    let cl = Cl::open();
    let program = cl.build("kernel void twice(global uint *n) { n[get_global_id(0)] *= 2; }", "");
    let mut memory = vec![0u32; 4096];
    let aligned = memory.as_ptr().align_offset(4096);
    // The device can work in place at the first address, and not at the second.
    for start in [aligned, aligned + 1] {
        let host = &mut memory[start..][..100];
        host.fill(21);
        let host = host.as_mut_ptr();
        // SAFETY: `memory` outlives the buffer and its commands, and the new object is ours.
        let buffer = unsafe {
            let made =
                create(|status| cl!(clCreateBuffer)(cl.context.raw(), CL_MEM_USE_HOST_PTR, 400, host.cast(), status));
            Buffer::from_raw(made.unwrap())
        };
        cl.run(&program, "twice", 100, &[Arg::Buffer(&buffer)]);
        let look = |bytes: &mut [u8]| {
            assert_eq!((bytes.as_ptr(), bytes[0]), (host.wrapping_add(2).cast_const().cast(), 42));
            bytes[0] = 1;
        };
        cl.queue.try_map((&buffer, 8), 4, look).unwrap();
        cl.run(&program, "twice", 100, &[Arg::Buffer(&buffer)]);
        assert_eq!(cl.read::<u32>(&buffer)[..4], [84, 84, 2, 84]);
    }
}

fn host_memory_that_is_mapped_again_and_again_stays_right() {
    const COUNT: usize = 150_001;
    let cl = Cl::open();
    let program = cl.build("kernel void raise(global uint *n) { n[get_global_id(0)] += get_global_id(0); }", "");
    let mut memory = vec![9u32; COUNT + 2];
    let (host, mut expected) = (memory[1..].as_mut_ptr(), vec![9u32; COUNT]);
    // SAFETY: `memory` outlives the buffer and its commands, and the new object is ours.
    let buffer = unsafe {
        let flags = CL_MEM_USE_HOST_PTR;
        let made = create(|status| cl!(clCreateBuffer)(cl.context.raw(), flags, 4 * COUNT, host.cast(), status));
        Buffer::from_raw(made.unwrap())
    };
    let tail = buffer.sub_buffer(4096, 4 * COUNT - 4096);
    // A discrete GPU goes over to the application's own pages, for all but the small range and the odd one.
    let ranges = [0..4 * COUNT, 4..4 * COUNT - 8, 4104..400_000, 8..40, 5001..500_002];
    for (round, range) in (0u8..15).zip(ranges.iter().cycle()) {
        cl.run(&program, "raise", COUNT, &[Arg::Buffer(&buffer)]);
        (0..).zip(&mut expected).for_each(|(id, n)| *n = n.wrapping_add(id));
        let wanted = &mut bytemuck::cast_slice_mut::<u32, u8>(&mut expected)[range.clone()];
        let at = range.start.checked_sub(4096).map_or((&buffer, range.start), |offset| (&tail, offset));
        let look = |bytes: &mut [u8]| {
            assert_eq!(bytes.as_ptr(), host.cast::<u8>().wrapping_add(range.start));
            assert!(bytes == wanted, "round {round}");
            for bytes in [bytes, wanted] {
                bytes.iter_mut().step_by(7).for_each(|byte| *byte = round);
            }
        };
        cl.queue.try_map(at, range.len(), look).unwrap();
    }
    assert!(cl.read::<u32>(&buffer) == expected);
    assert_eq!([memory[0], memory[COUNT + 1]], [9; 2]);
}

fn boxes_move_between_buffers_and_images_bit_for_bit() {
    const SIDE: usize = 150;
    let cl = Cl::open();
    let mut random = fastrand::Rng::with_seed(3);
    let formats = [
        ((CL_R, CL_SNORM_INT8), 1),
        ((CL_R, CL_HALF_FLOAT), 2),
        ((CL_BGRA, CL_UNORM_INT8), 4),
        ((CL_RGBA, CL_HALF_FLOAT), 8),
        ((CL_RGBA, CL_FLOAT), 16),
    ];
    for (format, texel) in formats {
        let mut noise = || (0..texel * SIDE * SIDE).map(|_| random.u8(..)).collect::<Vec<_>>();
        let (mut texels, mut bytes) = (noise(), noise());
        let (image, buffer) = (cl.image(CL_MEM_OBJECT_IMAGE2D, format, [SIDE, SIDE, 1], &texels), cl.buffer(&bytes));
        // So many that a GPU goes over to our own kernels.
        for inwards in [true, false].repeat(30) {
            let region = [random.usize(1..SIDE), random.usize(1..SIDE), 1];
            let origin = [random.usize(..=SIDE - region[0]), random.usize(..=SIDE - region[1]), 0];
            let (offset, row) = (texel * random.usize(..SIDE), texel * region[0]);
            // SAFETY: the objects are live, and the origin and the region have three entries.
            let copied = enqueue(&[], |length, list, event| unsafe {
                let (queue, buffer, image) = (cl.queue.raw(), buffer.raw(), image.raw());
                let (origin, region) = (origin.as_ptr(), region.as_ptr());
                if inwards {
                    cl!(clEnqueueCopyBufferToImage)(queue, buffer, image, offset, origin, region, length, list, event)
                } else {
                    cl!(clEnqueueCopyImageToBuffer)(queue, image, buffer, origin, region, offset, length, list, event)
                }
            });
            copied.unwrap();
            for y in 0..region[1] {
                let in_image = &mut texels[texel * ((origin[1] + y) * SIDE + origin[0])..][..row];
                let in_buffer = &mut bytes[offset + y * row..][..row];
                if inwards { in_image.copy_from_slice(in_buffer) } else { in_buffer.copy_from_slice(in_image) }
            }
        }
        assert!(cl.read_image::<u8>(&image) == texels && cl.read::<u8>(&buffer) == bytes, "{format:x?}");
    }
}

fn an_image_over_a_buffer_follows_it() {
    let cl = Cl::open();
    let source = "kernel void next(read_only image2d_t from, write_only image2d_t to) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imageui(to, at, read_imageui(from, at) + 1);
    }";
    let program = cl.build(source, "");
    let row = cl.device_info::<u32>(CL_DEVICE_IMAGE_PITCH_ALIGNMENT).max(4) as usize;
    let buffers = [cl.buffer(&vec![10u32; 2 * row]), cl.buffer(&vec![0u32; 2 * row])];
    let images = buffers.each_ref().map(|buffer| {
        let plain = Image::shape(CL_MEM_OBJECT_IMAGE2D, [3, 2, 1]);
        let shape = cl_image_desc { image_row_pitch: 4 * row, buffer: buffer.raw(), ..plain };
        cl.try_blank_image(0, (CL_R, CL_UNSIGNED_INT32), &shape).unwrap()
    });
    let second_row_after_launch = || {
        cl.run(&program, "next", [3, 2], &images.each_ref().map(Arg::Image));
        cl.read::<u32>(&buffers[1])[row..][..4].to_vec()
    };
    assert_eq!(second_row_after_launch(), [11, 11, 11, 0]);
    cl.queue.try_write(&buffers[0], 4 * row, &[20u32]).unwrap();
    assert_eq!(second_row_after_launch(), [21, 11, 11, 0]);
    cl.queue.try_map((&buffers[0], 4 * row + 4), 1, |bytes| bytes[0] = 30).unwrap();
    cl.queue.try_fill((&buffers[0], 4 * row + 8), 40u32, 4, &[]).unwrap();
    assert_eq!(second_row_after_launch(), [21, 31, 41, 0]);
    assert_eq!(cl.read_image::<u32>(&images[1]), [11, 11, 11, 21, 31, 41]);
}

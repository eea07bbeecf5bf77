//! Buffers and images over the application's own memory.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use clvk_tests::sys::*;
use clvk_tests::{Arg, Buffer, Cl, Image, call, tests};

tests!(maps_for_reading_leave_constant_memory_alone);
tests!([Physical, Android14]: a_buffer_anywhere_in_shared_memory_is_that_memory);

/// Large enough for its pages to be worth pinning. The linker puts it in read-only memory.
static TABLE: [u32; 1 << 17] = [7; 1 << 17];

fn buffer_over(cl: &Cl, flags: cl_mem_flags, start: *const c_void, size: usize) -> Buffer {
    let raw = call!(new clCreateBuffer(cl.context.raw(), flags | CL_MEM_USE_HOST_PTR, size, start.cast_mut())).unwrap();
    // SAFETY: the call gave us this reference.
    unsafe { Buffer::from_raw(raw) }
}

fn maps_for_reading_leave_constant_memory_alone() {
    let cl = Cl::open();
    let (queue, table) = (cl.queue.raw(), &TABLE[1..]);
    let start = table.as_ptr().cast::<c_void>();
    let unmap = |memory, mapped: *mut c_void| {
        assert_eq!(mapped.cast_const(), start);
        assert_eq!(call!(clEnqueueUnmapMemObject(queue, memory, mapped, 0, null(), null_mut())), CL_SUCCESS);
    };
    for flags in [CL_MEM_READ_ONLY, CL_MEM_READ_WRITE] {
        let buffer = buffer_over(&cl, flags, start, size_of_val(table));
        let source = "kernel void k(global uint *table, global uint *out) { (*out ? table : out)[0] = *table; }";
        cl.run(&cl.build(source, ""), "k", 1, &[&buffer, &cl.buffer(&[0u32])].map(Arg::Buffer));
        for size in [4, 4096].into_iter().chain([size_of_val(table); 4]) {
            let raw = buffer.raw();
            let mapped =
                call!(new clEnqueueMapBuffer(queue, raw, CL_TRUE, CL_MAP_READ, 0, size, 0, null(), null_mut()));
            unmap(raw, mapped.unwrap());
        }
        assert_eq!(cl.read::<u32>(&buffer), table);
    }

    let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNSIGNED_INT8 };
    let (shape, flags) = (Image::shape(CL_MEM_OBJECT_IMAGE2D, [8, 8, 1]), CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR);
    let image = call!(new clCreateImage(cl.context.raw(), flags, &format, &shape, start.cast_mut())).unwrap();
    let (origin, region, mut pitch) = ([0; 3], [8, 8, 1], 0);
    let (origin, region) = (origin.as_ptr(), region.as_ptr());
    let mapped = call!(new clEnqueueMapImage(
        queue, image, CL_TRUE, CL_MAP_READ, origin, region, &mut pitch, null_mut(), 0, null(), null_mut()
    ));
    unmap(image, mapped.unwrap());
    assert_eq!(call!(clReleaseMemObject(image)), CL_SUCCESS);
}

fn a_buffer_anywhere_in_shared_memory_is_that_memory() {
    const BYTES: usize = 1 << 20;
    let cl = Cl::open();
    let shared = call!(clSVMAlloc(cl.context.raw(), 0, BYTES, 0));
    let whole = buffer_over(&cl, 0, shared, BYTES);
    // Its accesses are merged into wide ones, as far as the pointer's alignment allows.
    let source =
        "kernel void add(global uchar *bytes) { for (int i = 0; i < 16; i++) bytes[16 * get_global_id(0) + i]++; }";
    let program = cl.build(source, "");
    let pattern: [u8; 16] = std::array::from_fn(|index| index as u8 + 1);
    for offset in [1, 4, 16, 200] {
        let (size, mut expected) = (BYTES / 2, vec![0u8; BYTES]);
        cl.queue.try_fill((&whole, 0), 0u8, BYTES, &[]).unwrap();
        let part = buffer_over(&cl, 0, shared.wrapping_byte_add(offset), size);
        let bytes = &mut expected[offset..offset + size];
        cl.queue.try_fill((&part, 0), pattern, size / 2, &[]).unwrap();
        bytes[..size / 2].copy_from_slice(&pattern.repeat(size / 32));
        cl.queue.try_copy((&part, 16), (&part, size / 2), size / 4, &[]).unwrap();
        bytes.copy_within(16..16 + size / 4, size / 2);
        cl.run(&program, "add", 16, &[Arg::Buffer(&part)]);
        bytes[..256].iter_mut().for_each(|byte| *byte += 1);
        cl.queue.try_map((&part, 3), 1, |bytes| bytes[0] *= 3).unwrap();
        bytes[3] *= 3;
        assert!(cl.read::<u8>(&whole) == expected, "at offset {offset}");
    }
    call!(clSVMFree(cl.context.raw(), shared));
}

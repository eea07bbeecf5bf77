//! `cl_arm_import_memory`, for host memory and dma-bufs.

use std::ffi::c_void;
use std::os::fd::AsRawFd;

use clvk_tests::sys::*;
use clvk_tests::{Arg, Buffer, Cl, Status, call_extension, tests};

use crate::external_memory::{WORDS, is_open, mapped_file};

tests!([Physical, Bound]: host_memory_needs_no_map, an_out_of_order_launch_is_whole_when_its_event_is, a_bad_import_is_refused);
tests!([Discrete]: a_dma_buf_needs_no_hand_over);

const SOURCE: &str = "kernel void triple(global uint *v) { v[get_global_id(0)] *= 3; }";

pub fn import(cl: &Cl, kind: cl_import_properties_arm, memory: *mut c_void, size: usize) -> Result<Buffer, Status> {
    let properties = [CL_IMPORT_TYPE_ARM, kind, 0];
    let made = call_extension!(cl, new clImportMemoryARM_t(cl.context.raw(), 0, properties.as_ptr(), memory, size));
    // SAFETY: the call gave us this reference.
    made.map(|raw| unsafe { Buffer::from_raw(raw) })
}

/// Twice, the host writes `count` words, and `launch` must triple them.
fn assert_shared(words: *mut u32, count: usize, mut launch: impl FnMut()) {
    for first in [7, 5000] {
        let before: Vec<u32> = (first..).take(count).collect();
        // SAFETY: the memory has `count` words, and the device has it only during `launch`.
        let after = unsafe {
            words.copy_from(before.as_ptr(), count);
            launch();
            std::slice::from_raw_parts(words, count)
        };
        assert_eq!(after, before.iter().map(|word| 3 * word).collect::<Vec<_>>());
    }
}

fn assert_shared_with_kernels(cl: &Cl, buffer: &Buffer, words: *mut u32) {
    let (program, count) = (cl.build(SOURCE, ""), buffer.size() / 4);
    assert_shared(words, count, || {
        cl.run(&program, "triple", count, &[Arg::Buffer(buffer)]);
        cl.queue.finish();
    });
}

fn host_memory_needs_no_map() {
    let cl = Cl::open();
    cl.require("cl_arm_import_memory_host");
    // The second is aligned only as `malloc` aligns.
    for skipped in [0, 4] {
        let words = mapped_file().0.cast::<u32>().wrapping_add(skipped);
        let buffer = import(&cl, CL_IMPORT_TYPE_HOST_ARM, words.cast(), 4 * (WORDS - skipped)).unwrap();
        assert_shared_with_kernels(&cl, &buffer, words);
    }
}

fn an_out_of_order_launch_is_whole_when_its_event_is() {
    let cl = Cl::open();
    cl.require("cl_arm_import_memory_host");
    let words = mapped_file().0.cast::<u32>().wrapping_add(4);
    let buffer = import(&cl, CL_IMPORT_TYPE_HOST_ARM, words.cast(), 4000).unwrap();
    let queue = cl.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
    let mut kernel = cl.build(SOURCE, "").kernel("triple");
    kernel.set_args(&[Arg::Buffer(&buffer)]);
    assert_shared(words, 1000, || {
        let event = queue.try_launch(&kernel, 1000, &[]).unwrap();
        event.try_wait().unwrap();
        assert_eq!(event.info::<u32>(CL_EVENT_COMMAND_TYPE), CL_COMMAND_NDRANGE_KERNEL);
        assert!(event.time(CL_PROFILING_COMMAND_START) < event.time(CL_PROFILING_COMMAND_END));
    });
}

fn a_dma_buf_needs_no_hand_over() {
    let (cl, (words, file)) = (Cl::open(), mapped_file());
    let mut fd = file.as_raw_fd();
    let buffer = import(&cl, CL_IMPORT_TYPE_DMA_BUF_ARM, (&raw mut fd).cast(), 4 * WORDS).unwrap();
    assert_shared_with_kernels(&cl, &buffer, words.cast());
    drop(buffer);
    assert!(is_open(fd));
    assert_eq!(
        import(&cl, CL_IMPORT_TYPE_DMA_BUF_ARM, (&raw mut fd).cast(), 64 << 20).err(),
        Some(CL_INVALID_PROPERTY)
    );
}

fn a_bad_import_is_refused() {
    let (cl, (words, _)) = (Cl::open(), mapped_file());
    cl.require("cl_arm_import_memory_host");
    assert_eq!(import(&cl, CL_IMPORT_TYPE_HOST_ARM, std::ptr::null_mut(), 4).err(), Some(CL_INVALID_VALUE));
    assert_eq!(import(&cl, CL_IMPORT_TYPE_HOST_ARM, words, 0).err(), Some(CL_INVALID_BUFFER_SIZE));
    assert_eq!(import(&cl, CL_IMPORT_TYPE_ARM, words, 4).err(), Some(CL_INVALID_PROPERTY));
}

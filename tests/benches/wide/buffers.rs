//! Commands that move a buffer's contents. Each buffer is a square of words.

use std::ptr::{null, null_mut};
use std::time::Duration;

use bytemuck::Pod;
use clvk_tests::cl::{check, create};
use clvk_tests::sys::*;
use clvk_tests::{Arg, Buffer, cl};

use crate::bench::{Bench, Workload, expect, word, words};

pub fn workloads() -> Vec<Workload> {
    let all = [
        Workload::small_and_large("buffer/create_with_data", create_with_data),
        Workload::small_and_large("buffer/write", write),
        Workload::small_and_large("buffer/read", read),
        Workload::small_and_large("buffer/copy", |bench, side| copy(bench, side, 0)),
        Workload::small_and_large("buffer/copy_unaligned", |bench, side| copy(bench, side, 3)),
        Workload::small_and_large("buffer/copy_rectangle", copy_rectangle),
        Workload::small_and_large("buffer/write_rectangle", write_rectangle),
        Workload::small_and_large("buffer/read_rectangle", read_rectangle),
        Workload::small_and_large("buffer/fill_words", |bench, side| fill(bench, side, 0x0102_0304u32)),
        Workload::small_and_large("buffer/fill_odd_bytes", |bench, side| fill(bench, side, 7u8)),
        Workload::small_and_large("buffer/fill_vectors", |bench, side| fill(bench, side, [1u32, 2, 3, 4])),
        Workload::small_and_large("buffer/map", |bench, side| map_and_run(bench, side, CL_MEM_COPY_HOST_PTR)),
        Workload::small_and_large("buffer/map_host_allocation", |bench, side| {
            map_and_run(bench, side, CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)
        }),
        Workload::small_and_large("buffer/map_host_pointer", |bench, side| {
            map_and_run(bench, side, CL_MEM_USE_HOST_PTR)
        }),
    ];
    all.into_iter().flatten().collect()
}

fn blank(bench: &Bench, side: usize) -> Buffer {
    bench.cl.buffer(&vec![0u32; side * side])
}

/// The read makes sure that the data has reached the device.
fn create_with_data(bench: &Bench, side: usize) -> Duration {
    let (host, last) = (words(side * side), blank(bench, 1));
    let time = bench.time(|| {
        let buffer = bench.cl.buffer(&host);
        bench.cl.queue.try_copy((&buffer, 4 * (host.len() - 1)), (&last, 0), 4, &[]).expect("copying");
    });
    expect(&bench.cl.read(&last), |_| word(host.len() - 1));
    time
}

fn write(bench: &Bench, side: usize) -> Duration {
    let (buffer, host) = (blank(bench, side), words(side * side));
    let time = bench.time(|| bench.cl.queue.try_write(&buffer, 0, &host).expect("writing"));
    expect(&bench.cl.read(&buffer), word);
    time
}

fn read(bench: &Bench, side: usize) -> Duration {
    let (buffer, mut host) = (bench.cl.buffer(&words(side * side)), vec![0u32; side * side]);
    let time = bench.time(|| {
        let (queue, size, host) = (bench.cl.queue.raw(), 4 * host.len(), host.as_mut_ptr().cast());
        // SAFETY: the read blocks, and `host` has `size` bytes.
        check(unsafe { cl!(clEnqueueReadBuffer)(queue, buffer.raw(), CL_TRUE, 0, size, host, 0, null(), null_mut()) })
            .expect("reading");
    });
    expect(&host, word);
    time
}

fn copy(bench: &Bench, side: usize, offset: usize) -> Duration {
    let (from, to, size) = (bench.cl.buffer(&words(side * side)), blank(bench, side), 4 * side * side - offset);
    let time = bench.time(|| drop(bench.cl.queue.try_copy((&from, offset), (&to, 0), size, &[]).expect("copying")));
    expect(&bench.cl.read(&to)[..size], |i| word((i + offset) / 4).to_ne_bytes()[(i + offset) % 4]);
    time
}

/// Times a command on the square without its border. It takes a queue, an origin, a region and a row pitch.
fn time_inside(
    bench: &Bench,
    side: usize,
    mut command: impl FnMut(cl_command_queue, *const usize, *const usize, usize) -> cl_int,
) -> Duration {
    let (queue, origin, region) = (bench.cl.queue.raw(), [4, 1, 0], [4 * (side - 2), side - 2, 1]);
    bench.time(|| check(command(queue, origin.as_ptr(), region.as_ptr(), 4 * side)).expect("a rectangular command"))
}

fn expect_inside(results: &[u32], side: usize) {
    expect(results, |i| if [i / side, i % side].iter().all(|at| (1..side - 1).contains(at)) { word(i) } else { 0 });
}

fn copy_rectangle(bench: &Bench, side: usize) -> Duration {
    let (from, to) = (bench.cl.buffer(&words(side * side)), blank(bench, side));
    // SAFETY: the objects are live, and origin and region have three entries.
    let time = time_inside(bench, side, |queue, at, region, pitch| unsafe {
        let (from, to) = (from.raw(), to.raw());
        cl!(clEnqueueCopyBufferRect)(queue, from, to, at, at, region, pitch, 0, pitch, 0, 0, null(), null_mut())
    });
    expect_inside(&bench.cl.read(&to), side);
    time
}

fn write_rectangle(bench: &Bench, side: usize) -> Duration {
    let (buffer, host) = (blank(bench, side), words(side * side));
    // SAFETY: the write blocks, and the region lies inside `host`.
    let time = time_inside(bench, side, |queue, at, region, pitch| unsafe {
        let (write, host) = (cl!(clEnqueueWriteBufferRect), host.as_ptr().cast());
        write(queue, buffer.raw(), CL_TRUE, at, at, region, pitch, 0, pitch, 0, host, 0, null(), null_mut())
    });
    expect_inside(&bench.cl.read(&buffer), side);
    time
}

fn read_rectangle(bench: &Bench, side: usize) -> Duration {
    let (buffer, mut host) = (bench.cl.buffer(&words(side * side)), vec![0u32; side * side]);
    // SAFETY: the read blocks, and the region lies inside `host`.
    let time = time_inside(bench, side, |queue, at, region, pitch| unsafe {
        let (read, host) = (cl!(clEnqueueReadBufferRect), host.as_mut_ptr().cast());
        read(queue, buffer.raw(), CL_TRUE, at, at, region, pitch, 0, pitch, 0, host, 0, null(), null_mut())
    });
    expect_inside(&host, side);
    time
}

/// All but the first element.
fn fill<T: Pod + PartialEq + std::fmt::Debug>(bench: &Bench, side: usize, pattern: T) -> Duration {
    let (buffer, offset) = (blank(bench, side), size_of::<T>());
    let size = 4 * side * side - offset;
    let time = bench.time(|| drop(bench.cl.queue.try_fill((&buffer, offset), pattern, size, &[]).expect("filling")));
    expect(&bench.cl.read(&buffer), |i| if i == 0 { T::zeroed() } else { pattern });
    time
}

/// The device and the host take turns to add 1: the device to every word, the host to the first.
fn map_and_run(bench: &Bench, side: usize, flags: cl_mem_flags) -> Duration {
    let mut host = words(side * side);
    let (count, pointer) = (host.len(), host.as_mut_ptr().cast());
    // SAFETY: `host` has this size, outlives the buffer, and is touched only through maps.
    let buffer = unsafe {
        let made = create(|status| cl!(clCreateBuffer)(bench.cl.context.raw(), flags, 4 * count, pointer, status));
        Buffer::from_raw(made.expect("creating a buffer"))
    };
    let kernel = bench.kernel("kernel void run(global uint *p) { p[get_global_id(0)]++; }", &[Arg::Buffer(&buffer)]);
    let mut runs = 0;
    let time = bench.time(|| {
        bench.launch(&kernel, count);
        let add = |bytes: &mut [u8]| bytemuck::cast_slice_mut::<u8, u32>(bytes)[0] += 1;
        bench.cl.queue.try_map((&buffer, 0), 4 * count, add).expect("mapping");
        runs += 1;
    });
    expect(&bench.cl.read(&buffer), |i| word(i).wrapping_add(if i == 0 { 2 * runs } else { runs }));
    time
}

//! What a failed command should have written is never read as good, and nothing else is affected.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Mutex;

use clvk_tests::cl::enqueue;
use clvk_tests::sys::*;
use clvk_tests::{Arg, Buffer, Cl, Event, Image, Kernel, Queue, call, capture_stdout, eventually, tests, vulkan};

tests!(
    [Physical, Discrete, Android7]:
    bad_data_stays_bad_until_it_is_written,
    bad_data_spreads_only_where_it_is_read,
    a_failure_is_told_once_and_only_to_its_queue,
    a_failed_read_fails_what_follows_until_it_is_seen,
    finishing_again_does_not_make_a_failed_read_good,
    a_cancelled_command_spoils_nothing,
    unmapping_a_failed_map_changes_nothing,
    only_the_bytes_that_are_written_become_good,
    a_narrow_store_makes_good_its_own_bytes,
    a_launch_that_makes_data_good_has_its_effects_once,
    only_the_texels_that_are_written_become_good,
);

tests!([Physical]: variables_stay_bad_until_the_next_build);

const COUNT: usize = 1 << 17;

/// A read that does not block, and does not name the commands before it.
pub fn start_read(queue: &Queue, buffer: &Buffer, into: &mut u32) -> Event {
    let (queue, buffer, into) = (queue.raw(), buffer.raw(), std::ptr::from_mut(into).cast());
    let read = |count, list, event| call!(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 4, into, count, list, event));
    enqueue(&[], read).unwrap()
}

/// A launch that was held back fails with no call to return the error from.
fn fail_to_launch(cl: &Cl, kernel: &Kernel, count: usize) {
    cl.queue.finish();
    let gate = cl.user_event();
    cl.queue.try_launch(kernel, count, &[&gate]).unwrap();
    assert!(vulkan::with_fault("vkEndCommandBuffer", 0, || gate.set_status(CL_COMPLETE)).1);
}

/// A context in which a launch has failed to write `bad`, and has not been asked about.
struct Scene {
    double: Kernel,
    good: Buffer,
    bad: Buffer,
    cl: Cl,
}

impl Scene {
    fn new() -> Self {
        let cl = Cl::open();
        let source = "kernel void twice(global uint *to, global const uint *from) {
            to[get_global_id(0)] = 2 * from[get_global_id(0)];
        }";
        let (good, bad) = (cl.buffer(&[3u32; COUNT]), cl.buffer(&[0u32; COUNT]));
        let mut double = cl.build(source, "").kernel("twice");
        double.set_args(&[Arg::Buffer(&bad), Arg::Buffer(&good)]);
        fail_to_launch(&cl, &double, COUNT);
        Self { double, good, bad, cl }
    }

    fn launch(&mut self, to: &Buffer, from: &Buffer, count: usize) -> Event {
        self.double.set_args(&[Arg::Buffer(to), Arg::Buffer(from)]);
        self.cl.queue.try_launch(&self.double, count, &[]).unwrap()
    }

    fn word(&self, buffer: &Buffer, index: usize) -> Result<u32, cl_int> {
        self.cl.queue.try_read(buffer, 4 * index, 1).map(|words| words[0])
    }
}

fn bad_data_stays_bad_until_it_is_written() {
    let mut scene = Scene::new();
    let (good, bad) = (scene.good.sub_buffer(0, 4 * COUNT), scene.bad.sub_buffer(0, 4 * COUNT));
    for queue in [&scene.cl.queue, &scene.cl.queue, &scene.cl.new_queue(0)] {
        assert_eq!(queue.try_read::<u32>(&bad, 0, 1), Err(CL_OUT_OF_RESOURCES));
        assert_eq!(queue.try_read::<u32>(&bad, 0, COUNT), Err(CL_OUT_OF_RESOURCES));
        assert_eq!(queue.try_map((&bad, 64), 4, |_| panic!("it was mapped")).err(), Some(CL_OUT_OF_RESOURCES));
    }
    scene.cl.queue.try_write(&bad, 0, &[7u32; 2]).unwrap();
    scene.cl.queue.try_fill((&bad, 8), 8u32, 4, &[]).unwrap();
    scene.cl.queue.try_copy((&good, 0), (&bad, 12), 4, &[]).unwrap();
    assert_eq!([1, 2, 3, 4].map(|index| scene.word(&bad, index)), [Ok(7), Ok(8), Ok(3), Err(CL_OUT_OF_RESOURCES)]);

    scene.launch(&bad, &good, COUNT / 2);
    assert_eq!([COUNT / 2 - 1, COUNT / 2].map(|index| scene.word(&bad, index)), [Ok(6), Err(CL_OUT_OF_RESOURCES)]);
    let second_half = scene.bad.sub_buffer(2 * COUNT, 2 * COUNT);
    scene.launch(&second_half, &good, COUNT / 2);
    assert_eq!(scene.cl.read::<u32>(&bad), [6; COUNT]);
}

fn only_the_bytes_that_are_written_become_good() {
    let Scene { cl, bad, .. } = &Scene::new();
    let source = "kernel void odd(global uint *to) { if (get_global_id(0) % 1024 == 1) to[get_global_id(0)] = 5; }";
    cl.run(&cl.build(source, ""), "odd", COUNT, &[Arg::Buffer(bad)]);
    let (queue, origin, zero, region, rows) = (cl.queue.raw(), [16, 0, 0], [0; 3], [4, 2, 1], [9u32; 2]);
    let [origin, zero, region] = [&origin, &zero, &region].map(|triple| triple.as_ptr());
    let (rows, none) = (rows.as_ptr().cast(), std::ptr::null());
    let status = call!(clEnqueueWriteBufferRect(
        queue,
        bad.raw(),
        CL_TRUE,
        origin,
        zero,
        region,
        8,
        0,
        4,
        0,
        rows,
        0,
        none,
        null_mut()
    ));
    assert_eq!(status, CL_SUCCESS);
    let words = [0, 1, 2, 4, 5, 6, 1025].map(|index| cl.queue.try_read::<u32>(bad, 4 * index, 1).ok().map(|it| it[0]));
    assert_eq!(words, [None, Some(5), None, Some(9), None, Some(9), Some(5)]);
}

fn a_narrow_store_makes_good_its_own_bytes() {
    let Scene { cl, bad, .. } = &Scene::new();
    let source = "kernel void set(global uchar *to, int step) { int i = get_global_id(0); to[step * i] = i; }";
    let program = cl.build(source, "");
    cl.run(&program, "set", 256, &[Arg::Buffer(bad), Arg::value(2)]);
    let bytes = [0, 1, 2, 3, 510, 511].map(|at| cl.queue.try_read::<u8>(bad, at, 1).ok().map(|it| it[0]));
    assert_eq!(bytes, [Some(0), None, Some(1), None, Some(255), None]);
    // Every value counts as written, whatever the library has put there.
    cl.run(&program, "set", 4 * COUNT, &[Arg::Buffer(bad), Arg::value(1)]);
    assert!(cl.read::<u8>(bad).iter().enumerate().all(|(at, &byte)| byte == at as u8));
}

fn a_launch_that_makes_data_good_has_its_effects_once() {
    let Scene { cl, bad, good, .. } = &Scene::new();
    let source = r#"kernel void k(global uint *to, global uint *count) { to[++*count] = 9; printf("ran\n"); }"#;
    cl.queue.try_write(bad, 4 * 5, &[1u32]).unwrap();
    let printed = capture_stdout(|| {
        cl.run(&cl.build(source, ""), "k", 1, &[bad, good].map(Arg::Buffer));
        assert_eq!(cl.queue.try_read::<u32>(good, 0, 2), Ok(vec![4, 3]));
    });
    assert_eq!((printed.as_str(), cl.queue.try_read::<u32>(bad, 4 * 4, 2)), ("ran\n", Ok(vec![9, 1])));
}

fn only_the_texels_that_are_written_become_good() {
    let cl = Cl::open();
    let source = "kernel void paint(write_only image2d_t to, int rows) {
        int i = get_global_id(0);
        if (i < 16 * rows) write_imageui(to, (int2)(i % 16, i / 16), (uint4)(i));
    }";
    let mut paint = cl.build(source, "").kernel("paint");
    for (order, channels) in [(CL_R, 1), (CL_RGBA, 4)] {
        let image = cl.image(CL_MEM_OBJECT_IMAGE2D, (order, CL_UNSIGNED_INT8), [16, 16, 1], &vec![1u8; 256 * channels]);
        let texel = |image: &Image, y: usize| {
            let (origin, region, mut texel) = ([3, y, 0], [1; 3], [0u8; 4]);
            let (origin, region, into) = (origin.as_ptr(), region.as_ptr(), texel.as_mut_ptr().cast());
            let (queue, image, none) = (cl.queue.raw(), image.raw(), std::ptr::null());
            let status =
                call!(clEnqueueReadImage(queue, image, CL_TRUE, origin, region, 0, 0, into, 0, none, null_mut()));
            (status == CL_SUCCESS).then_some(texel[0])
        };
        paint.set_args(&[Arg::Image(&image), Arg::value(2)]);
        fail_to_launch(&cl, &paint, 256);
        assert_eq!(cl.queue.try_finish(), Err(CL_OUT_OF_RESOURCES));
        cl.queue.try_launch(&paint, 256, &[]).unwrap();
        assert_eq!([1, 2].map(|y| texel(&image, y)), [Some(19), None]);
        paint.set_args(&[Arg::Image(&image), Arg::value(16)]);
        cl.queue.try_launch(&paint, 256, &[]).unwrap();
        assert!(cl.read_image::<u8>(&image).iter().enumerate().all(|(at, &byte)| byte == (at / channels) as u8));
    }
}

fn variables_stay_bad_until_the_next_build() {
    let (cl, options) = (Cl::open(), "-cl-std=CL3.0");
    let source = "global uint first = 1, second = 2;
        kernel void set_first() { first = 3; }
        kernel void set_second() { second = 4; }
        kernel void get(global uint *out) { *out = first; }";
    let (program, out) = (cl.build(source, options), cl.buffer(&[0u32]));
    let first = || {
        cl.run(&program, "get", 1, &[Arg::Buffer(&out)]);
        cl.queue.try_read::<u32>(&out, 0, 1)
    };
    fail_to_launch(&cl, &program.kernel("set_first"), 1);
    cl.run(&program, "set_second", 1, &[]);
    assert_eq!(first(), Err(CL_OUT_OF_RESOURCES));
    program.try_build(options).unwrap();
    assert_eq!(first(), Ok(vec![1]));
}

fn bad_data_spreads_only_where_it_is_read() {
    let mut scene = Scene::new();
    let (good, bad) = (scene.good.sub_buffer(0, 4 * COUNT), scene.bad.sub_buffer(0, 4 * COUNT));
    let [computed, copied, unrelated] = [0; 3].map(|_| scene.cl.buffer(&[1u32; 64]));
    let spoiled = scene.launch(&computed, &bad, 64);
    scene.cl.queue.try_copy((&computed, 0), (&copied, 4), 4, &[]).unwrap();
    let unspoiled = scene.launch(&unrelated, &good, 64);
    assert_eq!((unspoiled.try_wait(), scene.word(&unrelated, 63), scene.word(&copied, 0)), (Ok(()), Ok(6), Ok(1)));
    assert_eq!(spoiled.status(), CL_OUT_OF_RESOURCES);
    assert_eq!([scene.word(&computed, 0), scene.word(&copied, 1)], [Err(CL_OUT_OF_RESOURCES); 2]);

    // A command whose wait list has failed does not run, so its output is bad too.
    let refused = scene.cl.queue.try_fill((&unrelated, 0), 5u32, 4, &[&spoiled]).unwrap();
    assert!(refused.try_wait().is_err());
    assert_eq!([scene.word(&unrelated, 0), scene.word(&unrelated, 1)], [Err(CL_OUT_OF_RESOURCES), Ok(6)]);
}

fn a_failure_is_told_once_and_only_to_its_queue() {
    let scene = Scene::new();
    let other = scene.cl.new_queue(0);
    assert_eq!((other.try_read::<u32>(&scene.good, 0, 1), other.try_finish()), (Ok(vec![3]), Ok(())));
    assert_eq!(scene.word(&scene.good, 0), Ok(3));
    assert_eq!([(); 2].map(|()| scene.cl.queue.try_finish()), [Err(CL_OUT_OF_RESOURCES), Ok(())]);
}

/// The application may take any later success to mean that the read has its data.
fn a_failed_read_fails_what_follows_until_it_is_seen() {
    static HEARD: Mutex<Option<cl_int>> = Mutex::new(None);
    extern "C" fn hear(_: cl_event, status: cl_int, _: *mut c_void) {
        *HEARD.lock().unwrap() = Some(status);
    }
    let sees_failure: [fn(&Event) -> bool; 3] = [
        |event| event.try_wait().is_err(),
        |event| eventually(|| event.status() <= CL_COMPLETE) && event.status() < CL_COMPLETE,
        |event| {
            assert_eq!(call!(clSetEventCallback(event.raw(), CL_COMPLETE, Some(hear), null_mut())), CL_SUCCESS);
            eventually(|| HEARD.lock().unwrap().is_some()) && HEARD.lock().unwrap().take() < Some(CL_COMPLETE)
        },
    ];
    let (scene, mut lost, mut found) = (Scene::new(), 0, 0);
    let queue = &scene.cl.queue;
    for sees_failure in sees_failure {
        start_read(queue, &scene.bad, &mut lost);
        let later = queue.try_fill((&scene.good, 4), 3u32, 4, &[]).unwrap();
        assert!(sees_failure(&later));
        assert_eq!((start_read(queue, &scene.good, &mut found).try_wait(), found), (Ok(()), 3));
    }
}

fn finishing_again_does_not_make_a_failed_read_good() {
    let (mut scene, mut lost) = (Scene::new(), 0);
    start_read(&scene.cl.queue, &scene.bad, &mut lost);
    assert_eq!([(); 3].map(|()| scene.cl.queue.try_finish()), [Err(CL_OUT_OF_RESOURCES); 3]);
    let (good, bad) = (scene.good.sub_buffer(0, 4 * COUNT), scene.bad.sub_buffer(0, 4 * COUNT));
    scene.launch(&bad, &good, COUNT);
    assert_eq!((scene.cl.queue.try_finish(), scene.word(&bad, 0)), (Ok(()), Ok(6)));
}

fn a_cancelled_command_spoils_nothing() {
    let cl = Cl::open();
    let (buffer, gate) = (cl.buffer(&[1u32]), cl.user_event());
    let fill = cl.queue.try_fill((&buffer, 0), 2u32, 4, &[&gate]).unwrap();
    gate.set_status(-1);
    assert!(fill.try_wait().is_err());
    assert_eq!((cl.queue.try_read::<u32>(&buffer, 0, 1), cl.queue.try_finish()), (Ok(vec![1]), Ok(())));
}

/// Bindings unmap whenever their object goes, whatever became of the map.
fn unmapping_a_failed_map_changes_nothing() {
    let scene = Scene::new();
    let queue = &scene.cl.queue;
    let map_and_unmap = |buffer: &Buffer, bytes: usize, gate_status: cl_int| {
        let (gate, mut address) = (scene.cl.user_event(), null_mut());
        let map = enqueue(&[&gate], |count, list, event| {
            let (queue, buffer) = (queue.raw(), buffer.raw());
            address =
                call!(new clEnqueueMapBuffer(queue, buffer, CL_FALSE, CL_MAP_WRITE, 0, bytes, count, list, event))
                    .unwrap();
            CL_SUCCESS
        });
        assert_eq!(
            call!(clEnqueueUnmapMemObject(queue.raw(), buffer.raw(), address, 0, std::ptr::null(), null_mut())),
            CL_SUCCESS
        );
        gate.set_status(gate_status);
        assert!(map.unwrap().try_wait().is_err());
        _ = queue.try_finish();
    };
    for bytes in [4, 4 * COUNT] {
        map_and_unmap(&scene.bad, bytes, CL_COMPLETE);
        assert_eq!(scene.word(&scene.bad, 0), Err(CL_OUT_OF_RESOURCES));
        map_and_unmap(&scene.good, bytes, -1);
        assert_eq!(scene.word(&scene.good, 0), Ok(3));
    }
}

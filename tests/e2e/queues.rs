//! Queues of one context do not wait for one another, and share the device well.

use clvk_tests::cl::{Range, enqueue};
use clvk_tests::sys::*;
use clvk_tests::{Arg, Buffer, Cl, Event, Image, Kernel, Profile, Queue, call, eventually, tests, vulkan};

tests!([Physical, Discrete]: independent_chains_share_their_barriers, hints_are_checked_and_kept);
tests!([Physical, Discrete, Android7]: calls_return_while_the_device_is_busy);
tests!([Physical]: polls_gates_and_uploads_do_not_fill_a_busy_lane);
tests!([Android11]: a_long_launch_is_not_batched_with_others);

fn counting_kernel(cl: &Cl) -> Kernel {
    cl.build("kernel void count(global uint *n) { n[get_global_id(0)]++; }", "").kernel("count")
}

fn independent_chains_share_their_barriers() {
    const CHAINS: usize = 8;
    const LINKS: u32 = 10;
    // So many make the library want to time some of the launches.
    const ITEMS: usize = 1 << 16;
    let cl = Cl::open();
    let mut kernel = counting_kernel(&cl);
    let in_order: Vec<_> = (0..CHAINS).map(|_| cl.new_queue(0)).collect();
    for queues in [&in_order[..], &[cl.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)]] {
        let buffers: Vec<_> = (0..CHAINS).map(|_| cl.buffer(&[0u32; ITEMS])).collect();
        cl.queue.try_fill((&buffers[0], 0), 0u32, 4, &[]).unwrap().try_wait().unwrap();
        // Behind a gate, all the commands enter the stream at once, however slow this thread is.
        let gate = cl.user_event();
        for (buffer, queue) in buffers.iter().zip(queues.iter().cycle()) {
            kernel.set_args(&[Arg::Buffer(buffer)]);
            let first = queue.try_launch(&kernel, ITEMS, &[&gate]).unwrap();
            (1..LINKS).fold(first, |last, _| queue.try_launch(&kernel, ITEMS, &[&last]).unwrap());
        }
        let before = vulkan::count("vkCmdPipelineBarrier");
        gate.set_status(CL_COMPLETE);
        queues.iter().for_each(Queue::finish);
        let barriers = vulkan::count("vkCmdPipelineBarrier") - before;
        // One chain after another would take 72. Each lane has its own.
        assert!((9..=33).contains(&barriers), "{barriers} barriers");
        assert!(buffers.iter().all(|buffer| cl.read::<u32>(buffer) == [LINKS; ITEMS]));
    }
}

fn start_transfer(queue: &Queue, buffer: &Buffer, host: &mut [u8], is_write: bool) -> Event {
    let (queue, buffer, size, host) = (queue.raw(), buffer.raw(), host.len(), host.as_mut_ptr().cast());
    let transfer = |count, list, event| match is_write {
        true => call!(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, size, host, count, list, event)),
        false => call!(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, size, host, count, list, event)),
    };
    enqueue(&[], transfer).unwrap()
}

/// The test's driver finishes nothing meanwhile, so a call that waited for it would never return.
fn calls_return_while_the_device_is_busy() {
    const BYTES: usize = 48 << 20;
    let cl = Cl::open();
    let (timed, idle) = (cl.new_queue(CL_QUEUE_PROFILING_ENABLE), cl.new_queue(0));
    let (counters, large) = (cl.buffer(&[0u32; 64]), cl.try_allocate(0, BYTES).unwrap());
    let (mut source, mut copy) = (vec![9u8; BYTES], vec![0u8; BYTES]);
    let mut kernel = counting_kernel(&cl);
    kernel.set_args(&[Arg::Buffer(&counters)]);
    let (read, _) = vulkan::with_fault("stall", 0, || {
        for _ in 0..400 {
            cl.queue.try_launch(&kernel, 64, &[]).unwrap();
            cl.queue.try_flush().unwrap();
        }
        let launched = timed.try_launch(&kernel, 64, &[&cl.queue.try_marker(&[]).unwrap()]).unwrap();
        if Profile::current() == Profile::Physical {
            // It has one lane, so the first contents queue behind the launches.
            let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNORM_INT8 };
            let (shape, texels) = (Image::shape(CL_MEM_OBJECT_IMAGE2D, [4096, 3072, 1]), source.as_mut_ptr().cast());
            let image = call!(new clCreateImage(cl.context.raw(), CL_MEM_COPY_HOST_PTR, &format, &shape, texels));
            assert_eq!(call!(clReleaseMemObject(image.unwrap())), CL_SUCCESS);
        }
        cl.queue.try_fill((&large, 0), 0u8, 16, &[]).unwrap();
        start_transfer(&cl.queue, &large, &mut source, true);
        let read = start_transfer(&cl.queue, &large, &mut copy, false);
        assert_eq!(idle.try_marker(&[]).unwrap().status(), CL_COMPLETE);
        idle.finish();
        assert!(launched.status() > CL_COMPLETE && read.status() > CL_COMPLETE);
        read
    });
    // Nobody waits, so the library's own thread must make the copies.
    assert!(eventually(|| read.status() == CL_COMPLETE) && copy == source);
    timed.finish();
    assert_eq!(cl.read::<u32>(&counters), [401; 64]);
}

/// Each would be a submission of its own, and an enqueue waits once there are 128.
fn polls_gates_and_uploads_do_not_fill_a_busy_lane() {
    let cl = Cl::open();
    let (mut kernel, counters, mut texels) = (counting_kernel(&cl), cl.buffer(&[0u32; 64]), vec![0u32; 300 * 300]);
    kernel.set_args(&[Arg::Buffer(&counters)]);
    let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNORM_INT8 };
    let (shape, texels) = (Image::shape(CL_MEM_OBJECT_IMAGE2D, [300, 300, 1]), texels.as_mut_ptr().cast());
    let ((), _) = vulkan::with_fault("stall", 0, || {
        for _ in 0..150 {
            assert!(cl.queue.try_launch(&kernel, 64, &[]).unwrap().status() > CL_COMPLETE);
            let gate = cl.user_event();
            cl.queue.try_launch(&kernel, 64, &[&gate]).unwrap();
            gate.set_status(CL_COMPLETE);
            let image = call!(new clCreateImage(cl.context.raw(), CL_MEM_COPY_HOST_PTR, &format, &shape, texels));
            assert_eq!(call!(clReleaseMemObject(image.unwrap())), CL_SUCCESS);
        }
    });
    assert_eq!(cl.read::<u32>(&counters), [300; 64]);
}

/// Until a kernel has been timed, it may be slow enough to trip a phone's watchdog. Once it has proved short, its
/// launches share submissions.
fn a_long_launch_is_not_batched_with_others() {
    const LAUNCHES: u32 = 24;
    let cl = Cl::open();
    let (mut kernel, counters) = (counting_kernel(&cl), cl.buffer(&[0u32; 64]));
    kernel.set_args(&[Arg::Buffer(&counters)]);
    let submissions_of_a_round = || {
        let gate = cl.user_event();
        (0..LAUNCHES).for_each(|_| _ = cl.queue.try_launch(&kernel, Range::grouped([64], [64]), &[&gate]).unwrap());
        let before = vulkan::count("vkQueueSubmit");
        let ((), _) = vulkan::with_fault("stall", 0, || gate.set_status(CL_COMPLETE));
        vulkan::count("vkQueueSubmit") - before
    };
    assert_eq!(submissions_of_a_round(), u64::from(LAUNCHES) / 2);
    cl.queue.finish();
    assert!(eventually(|| (submissions_of_a_round() == 1, cl.queue.finish()).0));
}

fn hints_are_checked_and_kept() {
    let cl = Cl::open();
    assert!(cl.supports("cl_khr_priority_hints") && cl.supports("cl_khr_throttle_hints"));
    let create = |properties: &[cl_queue_properties]| {
        let raw = call!(new clCreateCommandQueueWithProperties(cl.context.raw(), cl.device, properties.as_ptr()))?;
        // SAFETY: the call gave us this reference.
        Ok::<_, cl_int>(unsafe { Queue::from_raw(raw) })
    };
    let buffer = cl.buffer(&[0u64]);
    for level in [1, 2, 4] {
        let properties = [CL_QUEUE_PRIORITY_KHR, level, CL_QUEUE_THROTTLE_KHR, level, 0];
        let queue = create(&properties).unwrap();
        assert_eq!(queue.info::<[cl_queue_properties; 5]>(CL_QUEUE_PROPERTIES_ARRAY), properties);
        queue.try_fill((&buffer, 0), level, 8, &[]).unwrap();
        assert_eq!(queue.try_read(&buffer, 0, 1), Ok(vec![level]));
    }
    for name in [CL_QUEUE_PRIORITY_KHR, CL_QUEUE_THROTTLE_KHR] {
        assert_eq!(create(&[name, 3, 0]).err(), Some(CL_INVALID_VALUE));
    }
}

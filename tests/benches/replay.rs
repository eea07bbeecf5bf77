//! What replaying a command buffer of small launches costs the host, beside enqueueing the same launches.
//! It measures whichever OpenCL the ICD loader finds first.

use std::ptr::{null, null_mut};
use std::time::Instant;

use clvk_tests::sys::*;
use clvk_tests::{Arg, Cl, call_extension};

const LAUNCHES: u32 = 256;
const ITEMS: usize = 64;
const SAMPLES: u32 = 101;

/// The median microseconds until `enqueue` and a flush have returned, and until the work is done.
fn measure(cl: &Cl, enqueue: impl Fn()) -> [f64; 2] {
    let sample = |_| {
        let start = Instant::now();
        enqueue();
        cl.queue.try_flush().unwrap();
        let host = start.elapsed();
        cl.queue.finish();
        [host, start.elapsed()]
    };
    let mut samples: Vec<_> = (0..SAMPLES).map(sample).collect();
    [0, 1].map(|column| {
        samples.sort_by_key(|sample| sample[column]);
        samples[samples.len() / 2][column].as_secs_f64() * 1e6
    })
}

fn main() {
    let cl = Cl::open();
    let (queue, counters) = (cl.queue.raw(), cl.buffer(&[0_u32; ITEMS]));
    let mut kernel = cl.build("kernel void count(global uint *n) { n[get_global_id(0)]++; }", "").kernel("count");
    kernel.set_args(&[Arg::Buffer(&counters)]);
    let kernel = kernel.raw();

    let recording = call_extension!(cl, new clCreateCommandBufferKHR_t(1, &queue, null())).unwrap();
    for _ in 0..LAUNCHES {
        let code = call_extension!(
            cl,
            clCommandNDRangeKernelKHR_t(
                recording,
                null_mut(),
                null(),
                kernel,
                1,
                null(),
                &ITEMS,
                null(),
                0,
                null(),
                null_mut(),
                null_mut()
            )
        );
        assert_eq!(code, CL_SUCCESS);
    }
    assert_eq!(call_extension!(cl, clFinalizeCommandBufferKHR_t(recording)), CL_SUCCESS);

    let launch = clvk_tests::cl!(clEnqueueNDRangeKernel);
    // SAFETY: the objects are live, and the range has one dimension.
    let launch = |_| assert_eq!(unsafe { launch(queue, kernel, 1, null(), &ITEMS, null(), 0, null(), null_mut()) }, 0);
    let enqueued = measure(&cl, || (0..LAUNCHES).for_each(launch));
    let replayed = measure(&cl, || {
        assert_eq!(
            call_extension!(cl, clEnqueueCommandBufferKHR_t(0, null_mut(), recording, 0, null(), null_mut())),
            0
        );
    });
    assert_eq!(cl.read::<u32>(&counters), [2 * LAUNCHES * SAMPLES; ITEMS]);

    println!("{}", cl.device_text(CL_DEVICE_NAME));
    println!("{LAUNCHES} dependent launches, median of {SAMPLES}, in µs    host    done");
    for (name, [host, done]) in [("enqueued", enqueued), ("replayed", replayed)] {
        println!("{name:44}{host:8.1}{done:8.1}");
    }
}

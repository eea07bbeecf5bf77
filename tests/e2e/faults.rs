//! A driver that runs out of memory or loses its device, at each point of a typical program.

use clvk_tests::sys::*;
use clvk_tests::{Arg, Cl, Image, Status, output_of, process, processes, tests, vulkan};

tests!([Physical, Discrete, Android7]: exhausted_memory_is_an_error_that_passes, a_lost_device_is_an_error);
tests!([Discrete]: a_lost_first_submission_spoils_no_table_and_no_image);
processes!(exhaust_memory_everywhere, lose_the_device_once);

/// Calls that every run of the typical program makes.
const ALWAYS_CALLED: [&str; 9] = [
    "vkAllocateMemory",
    "vkBeginCommandBuffer",
    "vkCreateBuffer",
    "vkCreateComputePipelines",
    "vkCreateImage",
    "vkCreateImageView",
    "vkCreateShaderModule",
    "vkEndCommandBuffer",
    "vkQueueSubmit",
];
/// Calls that depend on the device, or on what earlier runs left in pools.
const SOMETIMES_CALLED: [&str; 5] = [
    "vkAllocateCommandBuffers",
    "vkAllocateDescriptorSets",
    "vkCreateDescriptorPool",
    "vkCreatePipelineLayout",
    "vkMapMemory",
];
const COUNT: usize = 1 << 16;

/// Gives the first error that a call or an event reports. Panics if there is none and the result is wrong.
fn typical_program(cl: &Cl) -> Result<(), Status> {
    // A new program each time, so that no cached pipeline hides a call.
    let salt = fastrand::u32(..);
    let program = cl.program(
        "constant uint weights[] = {1, 2, 3, 4};
         kernel void mix_in(global uint *values, read_only image2d_t extra) {
             size_t i = get_global_id(0);
             values[i] = values[i] * weights[i % 4] + read_imageui(extra, (int2)(i % 2, 0)).y + SALT;
         }",
    );
    program.try_build(&format!("-DSALT={salt}u"))?;
    let (values, copy) = (cl.try_buffer(&vec![9u32; COUNT])?, cl.try_allocate(CL_MEM_READ_WRITE, 4 * COUNT)?);
    let format = (CL_RGBA, CL_UNSIGNED_INT8);
    let extra = cl.try_image(CL_MEM_OBJECT_IMAGE2D, format, [2, 1, 1], &[0u8, 10, 0, 0, 0, 20, 0, 0])?;
    let mut kernel = program.try_kernel("mix_in")?;
    kernel.set_args(&[Arg::Buffer(&values), Arg::Image(&extra)]);

    cl.queue.try_write(&values, 0, &[5u32; 4])?;
    let events = [
        cl.queue.try_fill((&values, 16), 7u32, 16, &[])?,
        cl.queue.try_launch(&kernel, COUNT, &[])?,
        cl.queue.try_copy((&values, 0), (&copy, 0), 4 * COUNT, &[])?,
        cl.queue.try_map((&copy, 0), 4, |bytes| bytes[0] ^= 1)?,
    ];
    let found: Vec<u32> = cl.queue.try_read(&copy, 0, COUNT)?;
    events.iter().try_for_each(|event| event.try_wait())?;

    let input = |i: usize| [5, 7, 9][(i / 4).min(2)];
    let expected = |i: usize| salt.wrapping_add(input(i) * (i as u32 % 4 + 1) + [10, 20][i % 2]) ^ u32::from(i == 0);
    assert_eq!((0..COUNT).find(|&i| found[i] != expected(i)), None, "no error was reported, but a value is wrong");
    Ok(())
}

fn exhaust_memory_everywhere() {
    fastrand::seed(1);
    let clean_run = || typical_program(&Cl::open()).expect("with no fault");
    clean_run();
    let baseline = vulkan::live_objects();
    for fault in ALWAYS_CALLED.into_iter().chain(SOMETIMES_CALLED) {
        for nth in 0.. {
            let when = format!("after call {nth} of {fault} failed");
            let mut opened = None;
            let (result, struck) = vulkan::with_fault(fault, nth, || typical_program(opened.insert(Cl::try_open()?)));
            if !struck {
                assert_eq!(result, Ok(()));
                assert!(nth > 0 || !ALWAYS_CALLED.contains(&fault), "{fault} was never called");
                break;
            }
            let allowed = [
                CL_OUT_OF_RESOURCES,
                CL_OUT_OF_HOST_MEMORY,
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
                CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            ];
            assert!(result.err().is_none_or(|status| allowed.contains(&status)), "{when}: {result:?}");
            assert_eq!(typical_program(&opened.unwrap_or_else(Cl::open)), Ok(()), "{when}, the context is broken");
            vulkan::assert_live_objects_at_most(baseline, &when);
        }
    }
}

fn exhausted_memory_is_an_error_that_passes() {
    output_of(&mut process(exhaust_memory_everywhere));
}

/// No command of the application's is in those batches, so none would fail with them.
fn a_lost_first_submission_spoils_no_table_and_no_image() {
    let cl = Cl::open();
    let source = "constant uint table[] = {5, 6, 7}; kernel void k(global uint *n) { *n = table[*n]; }";
    let (mut kernel, number) = (cl.build(source, "").kernel("k"), cl.buffer(&[1u32]));
    kernel.set_args(&[Arg::Buffer(&number)]);
    assert_eq!(cl.read::<u32>(&number), [1]);
    let (launched, struck) = vulkan::with_fault("vkEndCommandBuffer", 0, || cl.queue.try_launch(&kernel, 1, &[]));
    assert_eq!((launched.err(), struck), (Some(CL_OUT_OF_RESOURCES), true));
    cl.queue.try_launch(&kernel, 1, &[]).unwrap();
    assert_eq!(cl.read::<u32>(&number), [6]);

    let submissions = vulkan::count("vkQueueSubmit");
    let (image, struck) = vulkan::with_fault("vkEndCommandBuffer", 0, || {
        let image = cl.try_blank_image(0, (CL_RGBA, CL_UNSIGNED_INT8), &Image::shape(CL_MEM_OBJECT_IMAGE2D, [2, 1, 1]));
        assert!(clvk_tests::eventually(|| vulkan::count("vkQueueSubmit") > submissions), "it never got its layout");
        image
    });
    assert!(struck && image.is_ok());
}

/// Prints whether the occasion in `NTH` came.
fn lose_the_device_once() {
    let (fault, nth) = (std::env::var("FAULT").unwrap(), std::env::var("NTH").unwrap().parse().unwrap());
    let cl = Cl::open();
    let (result, struck) = vulkan::with_fault(&fault, nth, || typical_program(&cl));
    assert_eq!(result.is_err(), struck);
    assert_eq!(typical_program(&cl).is_err(), struck);
    // Whatever it returns, it must return.
    let _ = cl.queue.try_finish();
    print!("{struck}");
}

fn a_lost_device_is_an_error() {
    for fault in ["lose at submit", "lose after submit"] {
        let struck =
            |nth: &u32| output_of(process(lose_the_device_once).env("FAULT", fault).env("NTH", nth.to_string()));
        assert!((0..).take_while(|nth| struck(nth) == "true").count() > 0);
    }
}

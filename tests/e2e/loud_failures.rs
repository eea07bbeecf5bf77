//! What the device cannot do is reported with its cause, under default settings.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use clvk_tests::cl::Context;
use clvk_tests::sys::*;
use clvk_tests::{Arg, Cl, call, capture_stdout, tests};

use crate::failed_data::start_read;

tests!(a_long_loop_is_right_or_fails, a_full_printf_buffer_says_so, a_launch_that_cannot_fit_says_why);
tests!([Android7]: a_missing_feature_is_named);

static MESSAGES: Mutex<String> = Mutex::new(String::new());

/// With a context whose callback adds to `MESSAGES`.
fn open_and_listen() -> Cl {
    unsafe extern "C" fn collect(message: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
        // SAFETY: the message is a C string.
        MESSAGES.lock().unwrap().push_str(&unsafe { CStr::from_ptr(message) }.to_string_lossy());
    }
    let mut cl = Cl::open();
    let context = call!(new clCreateContext(null(), 1, &cl.device, Some(collect), null_mut())).unwrap();
    // SAFETY: the call gave us this reference.
    cl.context = unsafe { Context::from_raw(context) };
    cl.queue = cl.new_queue(0);
    cl
}

#[track_caller]
fn assert_heard(parts: &[&str]) {
    let messages = std::mem::take(&mut *MESSAGES.lock().unwrap());
    assert!(parts.iter().all(|part| messages.contains(part)), "{messages}");
}

/// Old lavapipe ends loops after 65,535 iterations.
fn a_long_loop_is_right_or_fails() {
    let cl = open_and_listen();
    let is_capped = cl.device_text(CL_DEVICE_NAME).starts_with("llvmpipe (LLVM 15");
    let source =
        "kernel void spin(global uint *x, uint n) { uint v = 1; for (uint i = 0; i < n; i++) v = v * v + i; *x = v; }";
    let mut kernel = cl.build(source, "").kernel("spin");
    for count in [65_000u32, 66_000, 100] {
        let (out, mut found) = (cl.buffer(&[0u32]), 0);
        kernel.set_args(&[Arg::Buffer(&out), Arg::value(count)]);
        let launch = cl.queue.try_launch(&kernel, 1, &[]).unwrap();
        let outcome = start_read(&cl.queue, &out, &mut found).try_wait();
        assert_eq!(launch.try_wait(), outcome);
        if count > 65_535 && (is_capped || outcome.is_err()) {
            assert_heard(&["kernel spin", "65,535", "lavapipe", "use Mesa 26"]);
        } else {
            assert_eq!((outcome, found), (Ok(()), (0..count).fold(1u32, |v, i| v.wrapping_mul(v).wrapping_add(i))));
        }
        cl.queue.finish();
    }
}

fn a_full_printf_buffer_says_so() {
    const CALLS: usize = 1 << 17;
    let cl = Cl::open();
    let program = cl.build(r#"kernel void k(global int *refused) { if (printf("%d\n", 7)) atomic_inc(refused); }"#, "");
    let refused = cl.buffer(&[0u32]);
    let text = capture_stdout(|| {
        cl.run(&program, "k", CALLS, &[Arg::Buffer(&refused)]);
        cl.queue.finish();
    });
    let (printed, notice) = text.split_once("\n\n").expect("nothing follows the output");
    assert!(notice.contains("printf buffer is full") && notice.contains("CLVK_PRINTF_BUFFER_SIZE"), "{notice}");
    assert_eq!(printed.lines().filter(|&line| line == "7").count() + cl.read::<u32>(&refused)[0] as usize, CALLS);
}

fn a_launch_that_cannot_fit_says_why() {
    let cl = open_and_listen();
    let out = cl.buffer(&[0]);
    let source = "kernel void k(global int *p, local int *a) { a[*p] = 1; *p = a[get_local_id(0)]; }";
    let mut kernel = cl.build(source, "").kernel("k");
    let mut refusal = |local_bytes, size: [usize; 3]| {
        kernel.set_args(&[Arg::Buffer(&out), Arg::Local(local_bytes)]);
        cl.queue.try_launch(&kernel, size, &[]).err()
    };
    assert_eq!(refusal(1 << 19, [1; 3]), Some(CL_OUT_OF_RESOURCES));
    assert_heard(&["needs 524288 bytes of local memory", &cl.device_info::<u64>(CL_DEVICE_LOCAL_MEM_SIZE).to_string()]);
    assert_eq!(refusal(4096, [1 << 30; 3]), Some(CL_OUT_OF_RESOURCES));
    assert_heard(&["global size", "dispatches"]);
}

fn a_missing_feature_is_named() {
    let cl = open_and_listen();
    for (statement, feature) in [
        ("atom_add((global long *)p, 1L)", "cl_khr_int64_base_atomics"),
        ("*p = clock_read_device()", "cl_khr_kernel_clock"),
    ] {
        let program = cl.program(format!("kernel void k(global int *p) {{ {statement}; }}"));
        assert_eq!(program.try_build("-cl-std=CL3.0"), Err(CL_BUILD_PROGRAM_FAILURE));
        assert!(program.log().contains(feature), "{}", program.log());
    }
    assert!(call!(clSVMAlloc(cl.context.raw(), 0, 4, 0)).is_null());
    assert_heard(&["does not offer shared virtual memory"]);
}

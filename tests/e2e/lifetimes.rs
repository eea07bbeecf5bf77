//! The states of a program object, and the order in which objects go.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::SeqCst};

use clvk_tests::cl::{check, query_one};
use clvk_tests::sys::*;
use clvk_tests::{Arg, Cl, Program, call, eventually, tests, vulkan};

tests!([Physical, Android7]:
    a_program_is_rebuilt_only_without_kernels,
    equal_programs_keep_their_own_variables,
    a_failed_link_gives_a_program_with_a_log,
    source_lengths_may_count_the_terminator,
    destructors_run_latest_first_and_the_context_last,
    a_context_outlives_its_commands,
    releasing_a_context_does_not_wait_for_another,
    a_handle_is_not_reused_before_its_destructor_runs,
);

fn build_state(cl: &Cl, program: &Program) -> (cl_build_status, cl_program_binary_type) {
    let ask = |name| -> i32 {
        query_one(|size, value, written| {
            call!(clGetProgramBuildInfo(program.raw(), cl.device, name, size, value, written))
        })
    };
    (ask(CL_PROGRAM_BUILD_STATUS), ask(CL_PROGRAM_BINARY_TYPE) as u32)
}

fn result_of(cl: &Cl, program: &Program) -> i32 {
    let out = cl.buffer(&[0]);
    cl.run(program, "k", 1, &[Arg::Buffer(&out)]);
    cl.read(&out)[0]
}

fn a_program_is_rebuilt_only_without_kernels() {
    let cl = Cl::open();
    let program = cl.program("kernel void k(global int *out) { *out = VALUE; }");
    assert_eq!(build_state(&cl, &program), (CL_BUILD_NONE, CL_PROGRAM_BINARY_TYPE_NONE));
    assert_eq!(program.try_kernel("k").err(), Some(CL_INVALID_PROGRAM_EXECUTABLE));
    assert_eq!(program.try_build("-no-such-option"), Err(CL_INVALID_BUILD_OPTIONS));

    program.try_build("-DVALUE=1").unwrap();
    assert_eq!(program.try_kernel("other").err(), Some(CL_INVALID_KERNEL_NAME));
    let kernel = program.kernel("k");
    assert_eq!(program.try_build("-DVALUE=2"), Err(CL_INVALID_OPERATION));
    assert_eq!(build_state(&cl, &program), (CL_BUILD_SUCCESS, CL_PROGRAM_BINARY_TYPE_EXECUTABLE));
    assert_eq!(result_of(&cl, &program), 1);

    drop(kernel);
    program.try_build("-DVALUE=2").unwrap();
    assert_eq!(result_of(&cl, &program), 2);
    assert_eq!(program.try_build(""), Err(CL_BUILD_PROGRAM_FAILURE));
    assert_eq!(build_state(&cl, &program), (CL_BUILD_ERROR, CL_PROGRAM_BINARY_TYPE_NONE));
    assert_eq!(program.try_kernel("k").err(), Some(CL_INVALID_PROGRAM_EXECUTABLE));
}

/// They share their pipelines.
fn equal_programs_keep_their_own_variables() {
    let cl = Cl::open();
    let source = "global int calls; kernel void k(global int *out) { *out = ++calls; }";
    let [first, second] = [(); 2].map(|()| cl.build(source, "-cl-std=CL3.0"));
    assert_eq!([&first, &first, &second, &first].map(|program| result_of(&cl, program)), [1, 2, 1, 3]);
}

fn a_failed_link_gives_a_program_with_a_log() {
    unsafe extern "C" fn note(program: cl_program, seen: *mut c_void) {
        // SAFETY: `user_data` is the variable below.
        unsafe { seen.cast::<cl_program>().write(program) };
    }
    let cl = Cl::open();
    let object = cl.program("int elsewhere(void); kernel void k(global int *out) { *out = elsewhere(); }");
    let (mut seen, mut code): (cl_program, _) = (null_mut(), 0);
    let mut link = || {
        let (context, seen) = (cl.context.raw(), (&raw mut seen).cast());
        (call!(clLinkProgram(context, 0, null(), null(), 1, &object.raw(), Some(note), seen, &mut code)), code)
    };
    assert_eq!(link(), (null_mut(), CL_INVALID_OPERATION));
    assert_eq!(call!(clCompileProgram(object.raw(), 0, null(), null(), 0, null(), null_mut(), None, null_mut())), 0);
    assert_eq!(build_state(&cl, &object), (CL_BUILD_SUCCESS, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT));
    let (linked, code) = link();
    assert_eq!((code, seen), (CL_LINK_PROGRAM_FAILURE, linked));
    // SAFETY: the call gave us this reference.
    let log = unsafe { Program::from_raw(linked) }.log();
    assert!(log.contains("elsewhere"), "{log}");
}

fn source_lengths_may_count_the_terminator() {
    let cl = Cl::open();
    let parts = [c"kernel void k(global int *out) { *out = 1", c"2ignored", c"3; }"];
    let (mut strings, lengths) = (parts.map(|part| part.as_ptr()), [parts[0].count_bytes() + 1, 1, 0]);
    let made = call!(new clCreateProgramWithSource(cl.context.raw(), 3, strings.as_mut_ptr(), lengths.as_ptr()));
    // SAFETY: the call gave us this reference.
    let program = unsafe { Program::from_raw(made.unwrap()) };
    program.try_build("").unwrap();
    assert_eq!(result_of(&cl, &program), 123);
}

fn destructors_run_latest_first_and_the_context_last() {
    static CALLS: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    unsafe extern "C" fn note(_: *mut c_void, number: *mut c_void) {
        CALLS.lock().unwrap().push(number.addr());
    }
    let cl = Cl::open();
    let (buffer, gate, number) = (cl.buffer(&[0, 0]), cl.user_event(), std::ptr::without_provenance_mut);
    for (for_buffer, for_context) in [(2, 4), (1, 3)] {
        assert_eq!(call!(clSetMemObjectDestructorCallback(buffer.raw(), Some(note), number(for_buffer))), 0);
        assert_eq!(call!(clSetContextDestructorCallback(cl.context.raw(), Some(note), number(for_context))), 0);
    }
    cl.queue.try_copy((&buffer, 0), (&buffer, 4), 4, &[&gate]).unwrap();
    drop((buffer, cl));
    assert_eq!(*CALLS.lock().unwrap(), [0; 0], "a command still needs the buffer");
    gate.set_status(CL_COMPLETE);
    drop(gate);
    assert!(eventually(|| CALLS.lock().unwrap().len() == 4));
    assert_eq!(*CALLS.lock().unwrap(), [1, 2, 3, 4]);
}

/// Its destructor may free what they write to.
fn a_context_outlives_its_commands() {
    static READ: AtomicU32 = AtomicU32::new(0);
    static SEEN: AtomicU32 = AtomicU32::new(u32::MAX);
    unsafe extern "C" fn look(_: *mut c_void, _: *mut c_void) {
        SEEN.store(READ.load(SeqCst), SeqCst);
    }
    let cl = Cl::open();
    let (program, out) = (cl.build("kernel void k(global int *out) { *out = 5; }", ""), cl.buffer(&[0]));
    check(call!(clSetContextDestructorCallback(cl.context.raw(), Some(look), null_mut()))).unwrap();
    cl.run(&program, "k", 1, &[Arg::Buffer(&out)]);
    let (queue, place) = (cl.queue.raw(), READ.as_ptr().cast());
    check(call!(clEnqueueReadBuffer(queue, out.raw(), CL_FALSE, 0, 4, place, 0, null(), null_mut()))).unwrap();
    drop((program, out, cl));
    assert!(eventually(|| SEEN.load(SeqCst) != u32::MAX));
    assert_eq!(SEEN.swap(u32::MAX, SeqCst), 5);
}

/// Applications keep tables by handle, and remove an entry in its destructor.
fn a_handle_is_not_reused_before_its_destructor_runs() {
    static ENDED: AtomicUsize = AtomicUsize::new(0);
    unsafe extern "C" fn note(handle: *mut c_void, _: *mut c_void) {
        ENDED.store(handle.addr(), SeqCst);
    }
    let cl = Cl::open();
    let (old, gate) = (cl.buffer(&[0]), cl.user_event());
    let handle = old.raw();
    check(call!(clSetMemObjectDestructorCallback(handle, Some(note), null_mut()))).unwrap();
    cl.queue.try_fill((&old, 0), 1, 4, &[&gate]).unwrap();
    drop(old);
    let later = [(); 20].map(|()| cl.buffer(&[0]));
    gate.set_status(CL_COMPLETE);
    assert!(later.iter().all(|buffer| buffer.raw() != handle));
    assert!(eventually(|| ENDED.load(SeqCst) == handle.addr()));
}

fn releasing_a_context_does_not_wait_for_another() {
    let busy = Cl::open();
    let buffer = busy.buffer(&[0u32; 64]);
    let fill = |cl: &Cl, buffer: &clvk_tests::Buffer| {
        let (queue, buffer, pattern) = (cl.queue.raw(), buffer.raw(), [7u32].as_ptr().cast());
        check(call!(clEnqueueFillBuffer(queue, buffer, pattern, 4, 0, 256, 0, null(), null_mut()))).unwrap();
        cl.queue.try_flush().unwrap();
    };
    fill(&busy, &buffer);
    busy.queue.finish();
    let baseline = vulkan::live_objects();
    let (was_released, _) = vulkan::with_fault("stall", 0, || {
        fill(&busy, &buffer);
        let releasing = std::thread::spawn(move || {
            let cl = Cl::open();
            fill(&cl, &cl.buffer(&[0u32; 64]));
        });
        eventually(|| releasing.is_finished())
    });
    assert!(was_released);
    vulkan::assert_live_objects_at_most(baseline, "once the device has caught up");
    assert_eq!(busy.read::<u32>(&buffer), [7; 64]);
}

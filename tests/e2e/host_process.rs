//! What a host does around us: exiting with work in flight, releasing from exit handlers, and forking.

use std::ffi::c_void;
use std::process::Command;
use std::ptr::null_mut;
use std::sync::Mutex;

use clvk_tests::sys::*;
use clvk_tests::{Arg, Buffer, Cl, Event, Kernel, call, eventually, output_of, process, processes, tests, vulkan};

use crate::first_kernel::scales_and_adds_vectors;

tests!([Physical, Android7]: exit_with_work_in_flight, release_from_an_exit_handler, a_forked_child_gets_errors);
tests!([Discrete]: an_exit_handler_does_not_reach_a_driver_that_may_be_gone);
tests!([Physical]: callbacks_that_are_due_run_before_exit, the_device_opens_beside_the_host_and_its_exit);
tests!([Physical]: a_constructor_can_build, exit_while_other_threads_launch);
processes!(load_a_plug_in, wait_for_the_device, exit_after_a_queue);
processes!(exit_with_slow_callbacks, leave_threads_launching);
processes!(leave_objects_to_a_late_handler, leave_work_in_flight, leave_objects_to_a_handler, fork_with_work_in_flight);

struct Work {
    last: Event,
    kernel: Kernel,
    counters: Buffer,
    cl: Cl,
}

const LAUNCHES: u32 = 50;

fn start_work() -> Work {
    let cl = Cl::open();
    let counters = cl.buffer(&vec![0u32; 1 << 16]);
    let mut kernel = cl.build("kernel void count(global uint *n) { n[get_global_id(0)]++; }", "").kernel("count");
    kernel.set_args(&[Arg::Buffer(&counters)]);
    let launch = || cl.queue.try_launch(&kernel, 1 << 16, &[]).unwrap();
    // The driver has compiled the kernel by the end of this one, so the rest only run.
    launch().try_wait().unwrap();
    let last = (1..LAUNCHES).fold(None, |_, _| Some(launch())).unwrap();
    cl.queue.try_flush().unwrap();
    Work { last, kernel, counters, cl }
}

impl Work {
    fn check(&self) {
        self.last.try_wait().unwrap();
        assert!(self.cl.read::<u32>(&self.counters).iter().all(|&count| count == LAUNCHES));
    }
}

fn leave_work_in_flight() {
    let work = start_work();
    let never = work.cl.user_event();
    let _blocked = work.cl.queue.try_launch(&work.kernel, 1, &[&never]).unwrap();
    println!("exiting");
    std::process::exit(0);
}

/// The validation layer's own exit handlers free its state under whoever is still using it. The library destroys
/// nothing once the process is exiting, which a leak checker would report.
fn output_at_exit(mut command: Command) -> String {
    output_of(command.envs([("TEST_VULKAN_VALIDATE", "0"), ("ASAN_OPTIONS", "detect_leaks=0")]))
}

fn exit_with_work_in_flight() {
    assert_eq!(output_at_exit(process(leave_work_in_flight)), "exiting\n");
}

fn leave_threads_launching() {
    let cl: &Cl = Box::leak(Box::new(Cl::open()));
    let launch_new_kernels = move |thread: u32| {
        let (queue, values) = (cl.new_queue(0), cl.try_buffer(&[0f32; 64])?);
        (0..).try_for_each(|step: u32| {
            let program = cl.program("kernel void k(global float *p) { p[get_global_id(0)] = sin(*p) + SALT; }");
            program.try_build(&format!("-DSALT={}", 4 * step + thread))?;
            let mut kernel = program.try_kernel("k")?;
            kernel.set_args(&[Arg::Buffer(&values)]);
            queue.try_launch(&kernel, 64, &[])?.try_wait()
        })
    };
    (0..3).for_each(|thread| drop(std::thread::spawn(move || launch_new_kernels(thread))));
    std::thread::sleep(std::time::Duration::from_millis(std::env::var("DELAY").unwrap().parse().unwrap()));
    println!("exiting");
    std::process::exit(0);
}

/// The delays find the threads opening the device, compiling their first kernels, and under way.
fn exit_while_other_threads_launch() {
    for milliseconds in ["10", "40", "100", "400"] {
        let mut command = process(leave_threads_launching);
        command.envs([("DELAY", milliseconds), ("MESA_SHADER_CACHE_DISABLE", "true")]);
        assert_eq!(output_at_exit(command), "exiting\n");
    }
}

fn wait_for_the_device() {
    let (cl, devices) = (Cl::open(), || vulkan::count("look up vkQueueSubmit"));
    assert!(eventually(|| devices() > 0), "a queue does not open the device");
    assert_eq!((cl.read::<u32>(&cl.buffer(&[7])), devices()), (vec![7], 1));
}

fn exit_after_a_queue() {
    let _cl = Cl::open();
    std::thread::sleep(std::time::Duration::from_micros(std::env::var("DELAY").unwrap().parse().unwrap()));
    println!("exiting");
    std::process::exit(0);
}

fn the_device_opens_beside_the_host_and_its_exit() {
    output_of(&mut process(wait_for_the_device));
    for microseconds in ["0", "1200", "2000", "4000"] {
        let mut command = process(exit_after_a_queue);
        command.env("DELAY", microseconds);
        assert_eq!(output_at_exit(command), "exiting\n");
    }
}

/// It launches nothing, since lavapipe's own thread then needs the loader's lock.
const PLUG_IN: &str = r#"
    #include <CL/cl.h>
    #include <stdio.h>
    #include <unistd.h>
    __attribute__((constructor)) static void start(void) {
        alarm(60);
        cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
        const char *source = "kernel void k(global float *p) { *p = sin(*p); }";
        cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
        printf("%d", clBuildProgram(program, 0, NULL, "", NULL, NULL));
    }"#;

fn load_a_plug_in() {
    // SAFETY: its constructor only builds a program.
    std::mem::forget(unsafe { libloading::Library::new(std::env::var("PLUG_IN").unwrap()) }.unwrap());
}

/// A constructor holds the dynamic loader's lock, so the library must not wait for a thread that needs that.
fn a_constructor_can_build() {
    let folder = tempfile::TempDir::new().unwrap();
    std::fs::write(folder.path().join("plug_in.c"), PLUG_IN).unwrap();
    let arguments = ["-DCL_TARGET_OPENCL_VERSION=120", "-shared", "-fPIC", "plug_in.c", "-lOpenCL", "-o", "plug_in.so"];
    output_of(Command::new("cc").args(arguments).current_dir(&folder));
    assert_eq!(output_of(process(load_a_plug_in).env("PLUG_IN", folder.path().join("plug_in.so"))), "0");
}

fn exit_with_slow_callbacks() {
    fn say_slowly(what: &str) {
        std::thread::sleep(std::time::Duration::from_millis(100));
        println!("{what}");
    }
    extern "C" fn on_end(_: cl_event, _: cl_int, _: *mut c_void) {
        say_slowly("called");
    }
    extern "C" fn on_destroy(_: cl_mem, _: *mut c_void) {
        say_slowly("called");
    }
    let cl = Cl::open();
    let (gate, buffer) = (cl.user_event(), cl.buffer(&[0u32]));
    let fill = cl.queue.try_fill((&buffer, 0), 1u32, 4, &[&gate]).unwrap();
    assert_eq!(call!(clSetEventCallback(fill.raw(), CL_COMPLETE, Some(on_end), null_mut())), CL_SUCCESS);
    assert_eq!(call!(clSetMemObjectDestructorCallback(buffer.raw(), Some(on_destroy), null_mut())), CL_SUCCESS);
    drop(buffer);
    gate.set_status(CL_COMPLETE);
    // Long enough for the library's own thread to retire the fill, but not to finish the callbacks.
    std::thread::sleep(std::time::Duration::from_millis(30));
    cl.queue.finish();
    std::process::exit(0);
}

fn callbacks_that_are_due_run_before_exit() {
    assert_eq!(output_at_exit(process(exit_with_slow_callbacks)), "called\ncalled\n");
}

fn leave_objects_to_a_handler() {
    static WORK: Mutex<Option<Work>> = Mutex::new(None);
    extern "C" fn release() {
        let work = WORK.lock().unwrap().take().unwrap();
        work.check();
        drop(work);
        println!("released");
    }
    // Registered before anything is loaded, so it runs after the handlers of everything that is.
    // SAFETY: `release` is a plain function of this program.
    assert_eq!(unsafe { libc::atexit(release) }, 0);
    *WORK.lock().unwrap() = Some(start_work());
}

fn release_from_an_exit_handler() {
    assert_eq!(output_at_exit(process(leave_objects_to_a_handler)), "released\n");
}

fn leave_objects_to_a_late_handler() {
    static WORK: Mutex<Option<Work>> = Mutex::new(None);
    extern "C" fn release() {
        let work = WORK.lock().unwrap().take().unwrap();
        let live = vulkan::live_objects();
        assert_eq!(work.cl.queue.try_finish(), Ok(()));
        assert_eq!(work.last.try_wait(), Ok(()));
        assert_eq!(work.cl.queue.try_read::<u32>(&work.counters, 0, 1), Err(CL_OUT_OF_RESOURCES));
        drop(work);
        assert_eq!(vulkan::live_objects(), live);
        println!("released");
    }
    // SAFETY: `release` is a plain function of this program.
    assert_eq!(unsafe { libc::atexit(release) }, 0);
    *WORK.lock().unwrap() = Some(start_work());
}

fn an_exit_handler_does_not_reach_a_driver_that_may_be_gone() {
    assert_eq!(output_at_exit(process(leave_objects_to_a_late_handler)), "released\n");
}

fn fork_with_work_in_flight() {
    let work = start_work();
    // SAFETY: the child makes only the OpenCL calls under test and allocates, which glibc allows, then `_exit`s.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let queue = &work.cl.queue;
        let refused = [
            queue.try_launch(&work.kernel, 1, &[]).is_err(),
            queue.try_read::<u32>(&work.counters, 0, 1).is_err(),
            queue.try_finish().is_err(),
            work.cl.try_buffer(&[0u8]).is_err(),
            Cl::try_open().is_err(),
        ];
        // SAFETY: this ends the child without running the parent's exit handlers.
        unsafe { libc::_exit(refused.iter().position(|refused| !refused).map_or(0, |index| index as i32 + 1)) };
    }
    let mut status = 0;
    // SAFETY: `status` is a place for the result, and the child is ours.
    if !eventually(|| unsafe { libc::waitpid(child, &mut status, libc::WNOHANG) } == child) {
        // SAFETY: the child is ours, and has not been reaped.
        unsafe { libc::kill(child, libc::SIGKILL) };
        panic!("the child hangs");
    }
    assert_eq!(status, 0, "call {} in the child succeeded, or it crashed", libc::WEXITSTATUS(status));
    work.check();
    scales_and_adds_vectors();
}

fn a_forked_child_gets_errors() {
    output_of(&mut process(fork_with_work_in_flight));
}

//! Rival shaders take turns on a hot kernel's launches, and none changes a result.

use clvk_tests::{Arg, Cl, Range, output_of, process, processes, tests, vulkan};
use tempfile::TempDir;

tests!([Physical]: rivals_give_the_same_bits_and_leave_few_pipelines, rows_that_wait_for_earlier_rows_keep_their_groups);
tests!([Physical]: a_kernel_is_refined_across_its_objects_and_no_launch_waits_for_that);
processes!(run_a_wavefront, launch_until_rivals_are_tried, launch_and_wait_with_new_objects);

const SIDE: usize = 64;

fn launch_until_rivals_are_tried() {
    let cl = Cl::open();
    let program = cl.build(
        "kernel void k(global float *out, global uint *runs, global const float *in, int side) {
             int x = get_global_id(0), y = get_global_id(1);
             float sum = 0;
             for (int i = 0; i < side; i++) sum += in[y * side + i] * in[i * side + x] / side;
             out[y * side + x] = sum;
             runs[y * side + x]++;
         }",
        "",
    );
    let input = cl.buffer(&Vec::from_iter((0..SIDE * SIDE).map(|index| (index as f32).sin())));
    let [out, runs] = [(); 2].map(|()| cl.buffer(&[0_u32; SIDE * SIDE]));
    let mut kernel = program.kernel("k");
    kernel.set_args(&[Arg::Buffer(&out), Arg::Buffer(&runs), Arg::Buffer(&input), Arg::value(SIDE as i32)]);
    let mut launches = 0;
    let mut launch = || {
        // The groups are as poor as they can be, so a rival has something to win.
        cl.queue.try_launch(&kernel, Range::grouped([SIDE, SIDE], [1, 2]), &[]).unwrap();
        launches += 1;
        cl.read::<u32>(&out)
    };
    let first = launch();
    assert!(clvk_tests::eventually(|| {
        assert!(launch() == first);
        vulkan::count("vkCreateComputePipelines") >= 5
    }));
    assert_eq!(cl.read::<u32>(&runs), [launches; SIDE * SIDE]);
    assert!(vulkan::count("vkDestroyPipeline") > 0, "beaten pipelines are kept");
}

fn rivals_give_the_same_bits_and_leave_few_pipelines() {
    let cache = TempDir::new().unwrap();
    output_of(process(launch_until_rivals_are_tried).env("CLVK_CACHE_DIR", cache.path()));
}

fn run_a_wavefront() {
    let cl = Cl::open();
    let program = cl.build(
        "kernel void k(volatile global int *depths, global const int *steps, int side) {
             int at = get_global_id(0) * side + get_global_id(1), before = 0;
             for (int tries = 0; tries < 1000 && before == 0 && get_global_id(1) > 0; tries++)
                 before = atomic_or(&depths[at - 1], 0);
             atomic_xchg(&depths[at], before + steps[at]);
         }",
        "",
    );
    let [depths, steps] = [0, 1].map(|value| cl.buffer(&[value; SIDE * SIDE]));
    let arguments = [Arg::Buffer(&depths), Arg::Buffer(&steps), Arg::value(SIDE as i32)];
    cl.run(&program, "k", Range::grouped([SIDE, SIDE], [SIDE, 1]), &arguments);
    assert_eq!(cl.read::<i32>(&depths), Vec::from_iter((0..SIDE * SIDE).map(|at| (at % SIDE + 1) as i32)));
}

fn rows_that_wait_for_earlier_rows_keep_their_groups() {
    // With one thread, lavapipe runs the groups in order.
    output_of(
        process(run_a_wavefront).envs([("CLVK_TUNING", "narrow_groups=1,group_size=64"), ("LP_NUM_THREADS", "1")]),
    );
}

/// The kernel looks very long to an estimate, but its loops end at once.
fn launch_and_wait_with_new_objects() {
    let cl = Cl::open();
    let program = cl.build(
        "kernel void k(global uint *out, uint n) {
             uint x = get_global_id(0);
             for (uint a = 0; a < n; a++) for (uint b = 0; b < n; b++) for (uint c = 0; c < n; c++)
                 for (uint d = 0; d < n; d++) for (uint e = 0; e < n; e++) x = x * x + 1;
             out[get_global_id(0)] = x;
         }",
        "",
    );
    let out = cl.buffer(&[0_u32; 1 << 16]);
    let launch = || {
        cl.run(&program, "k", Range::grouped([1 << 16], [64]), &[Arg::Buffer(&out), Arg::value(1_u32)]);
        assert_eq!(cl.read::<u32>(&out)[3], 10);
    };
    // The second pipeline has the argument as a constant.
    assert!(clvk_tests::eventually(|| {
        launch();
        vulkan::count("vkCreateComputePipelines") >= 2
    }));
}

fn a_kernel_is_refined_across_its_objects_and_no_launch_waits_for_that() {
    let settings = [("CLVK_LOG", "3"), ("CLVK_LOG_DEST", "stdout")];
    let log = output_of(process(launch_and_wait_with_new_objects).envs(settings));
    assert_eq!(log.lines().filter(|line| line.ends_with("made a pipeline for kernel k")).count(), 1, "{log}");
}

//! Drivers that fail to make pipelines, or reset the GPU when a submission takes too long.

use clvk_tests::{Arg, Cl, output_of, process, processes, tests, vulkan};

tests!([Android11]: a_failed_pipeline_is_tried_without_a_cache_and_then_plainer, unknown_launches_are_not_batched_up);
processes!(run_an_unrolled_loop);

fn run_an_unrolled_loop() {
    let cl = Cl::open();
    let program = cl.build(
        "kernel void k(global uint *out) {
             _Pragma(\"unroll\") for (uint i = 0; i < 200; i++) atomic_add(out, i);
         }",
        "",
    );
    let out = cl.buffer(&[0_u32]);
    cl.run(&program, "k", 1, &[Arg::Buffer(&out)]);
    assert_eq!(cl.read::<u32>(&out), [199 * 100]);
    println!("failures: {}", vulkan::count("bad compiler"));
}

fn a_failed_pipeline_is_tried_without_a_cache_and_then_plainer() {
    // The second fails with an empty cache and with none.
    for (fault, failures) in [("incomplete:1", 1), ("refuse:1", 2)] {
        let mut process = process(run_an_unrolled_loop);
        process.env("TEST_VULKAN_BAD_COMPILER", fault).env("CLVK_DISABLE", "compile_ahead").env("CLVK_CACHE", "0");
        // On old lavapipe a loop that stays rolled would need a report, which this launch was not planned with.
        process.env("CLVK_WORKAROUNDS", "-caps_loop_iterations");
        let output = output_of(&mut process);
        assert!(output.contains(&format!("failures: {failures}\n")), "{fault}: {output}");
    }
}

/// While no launch has been seen to end, each may take any time.
fn unknown_launches_are_not_batched_up() {
    let cl = Cl::open();
    let mut kernel = cl.build("kernel void k(global uint *out) { atomic_inc(out); }", "").kernel("k");
    let out = cl.buffer(&[0_u32]);
    kernel.set_args(&[Arg::Buffer(&out)]);
    let (submissions, _) = vulkan::with_fault("stall", 0, || {
        let before = vulkan::count("vkQueueSubmit");
        (0..9).for_each(|_| _ = cl.queue.try_launch(&kernel, 1, &[]).unwrap());
        vulkan::count("vkQueueSubmit") - before
    });
    assert!(submissions >= 4, "{submissions}");
    assert_eq!(cl.read::<u32>(&out), [9]);
}

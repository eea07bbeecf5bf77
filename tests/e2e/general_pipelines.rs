//! Launches of many shapes share a few pipelines, and no result depends on which one a launch is given.

use std::process::Command;

use clvk_tests::{Arg, Buffer, Cl, Range, output_of, process, processes, tests, vulkan};

tests!(launches_of_any_shape_share_a_few_pipelines, any_choice_of_buffers_shares_a_few_pipelines);
tests!([Physical, Android7]:
    pictures_of_any_size_share_a_pipeline,
    barriers_that_depend_on_memory_are_reached,
    every_tier_gives_the_same_bits,
    edge_groups_print_too,
    a_long_range_runs_once_in_pieces,
);
tests!([Physical, Android7, Android14]: a_repeated_launch_notices_what_has_changed);
tests!([Physical]: a_kernel_keeps_a_bounded_set);
tests!([Bound]: a_first_launch_in_place_gets_its_own_pipeline);
processes!(launch_in_place);
processes!(launch_many_shapes, launch_on_many_buffers, launch_on_pictures, launch_until_hot, launch_exact_shapes);

fn pipelines() -> u64 {
    vulkan::count("vkCreateComputePipelines")
}

/// How many pipelines a process's launches wait for. Those made in the background depend on timing.
fn pipelines_of(kernel: &str, command: &mut Command) -> usize {
    let log = output_of(command.envs([("CLVK_LOG", "3"), ("CLVK_LOG_DEST", "stdout")]));
    log.lines().filter(|line| line.ends_with(&format!("made a pipeline for kernel {kernel}"))).count()
}

/// Each work-item gets the sum of the linear global ids before it in its group, and its neighbour's group id.
const SCAN: &str = "
    kernel void scan(global uint *out, global const uint *bias, local uint *sums, local ushort *groups) {
        uint own = get_local_linear_id(), count = get_local_size(0) * get_local_size(1);
        sums[own] = get_global_id(0) + 1000 * get_global_id(1);
        groups[own] = get_group_id(0) + get_num_groups(0) * get_group_id(1);
        for (uint reach = 1; reach < count; reach *= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint before = own >= reach ? sums[own - reach] : 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            sums[own] += before;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_linear_id()] = sums[own] + groups[(own + 1) % count] + (bias ? bias[0] : 7);
    }";

fn launch_many_shapes() {
    let (cl, mut random) = (Cl::open(), fastrand::Rng::with_seed(1));
    let (program, bias) = (cl.build(SCAN, "-cl-std=CL3.0"), cl.buffer(&[100_u32]));
    for _ in 0..120 {
        let local = [random.usize(1..=32), random.usize(1..=8)];
        let (global, offset) = (local.map(|size| random.usize(1..4 * size)), [0; 2].map(|_| random.usize(..3) * 5));
        let (out, has_bias) = (cl.buffer(&vec![0_u32; global[0] * global[1]]), random.bool());
        let [sums, groups] = [4, 2].map(|bytes| Arg::Local(bytes * local[0] * local[1] + random.usize(..2000)));
        let range = Range { offset: offset.into(), ..Range::grouped(global, local) };
        let bias = if has_bias { Arg::Buffer(&bias) } else { Arg::Null };
        cl.run(&program, "scan", range, &[Arg::Buffer(&out), bias, sums, groups]);
        let cells = || (0..global[1]).flat_map(|y| (0..global[0]).map(move |x| (x, y)));
        let group = |(x, y): (usize, usize)| x / local[0] + global[0].div_ceil(local[0]) * (y / local[1]);
        let mut sums = [if has_bias { 100 } else { 7 }; 16];
        let expected = cells().map(|cell @ (x, y)| {
            sums[group(cell)] += x + offset[0] + 1000 * (y + offset[1]);
            (sums[group(cell)] + group(cell)) as u32
        });
        assert_eq!(cl.read::<u32>(&out), expected.collect::<Vec<_>>(), "{global:?} in groups of {local:?}");
    }
}

fn launches_of_any_shape_share_a_few_pipelines() {
    let made = pipelines_of("scan", &mut process(launch_many_shapes));
    assert!((2..8).contains(&made), "{made} pipelines");
}

fn launch_on_many_buffers() {
    let (cl, mut random) = (Cl::open(), fastrand::Rng::with_seed(1));
    let program = cl.build(
        "#define IN(name) global const uint *name
         kernel void mix(global uint *a, global uchar *b, IN(c), IN(d), IN(e), IN(f), IN(g), IN(h)) {
             a[1] = c[1] + 2 * d[1] + 3 * e[1];
             b[4] = f[1] + g[1] + 5 * h[1];
         }",
        "",
    );
    // They fill more than one block of memory.
    let buffers: Vec<Buffer> = (0..48).map(|value| cl.buffer(&vec![value as u32; 20_000])).collect();
    let mut model: Vec<u32> = (0..48).collect();
    for _ in 0..200 {
        let chosen @ [a, b, c, d, e, f, g, h] = [0; 8].map(|_| random.usize(..48));
        cl.run(&program, "mix", 1, &chosen.map(|index| Arg::Buffer(&buffers[index])));
        let sum = |model: &[u32], terms: [(u32, usize); 3]| {
            terms.into_iter().fold(0_u32, |sum, (factor, at)| sum.wrapping_add(model[at].wrapping_mul(factor)))
        };
        model[a] = sum(&model, [(1, c), (2, d), (3, e)]);
        model[b] = model[b] & !0xff | sum(&model, [(1, f), (1, g), (5, h)]) & 0xff;
    }
    assert_eq!(buffers.iter().map(|buffer| cl.read::<u32>(buffer)[1]).collect::<Vec<_>>(), model);
}

fn any_choice_of_buffers_shares_a_few_pipelines() {
    assert!((1..8).contains(&pipelines_of("mix", &mut process(launch_on_many_buffers))));
}

fn a_repeated_launch_notices_what_has_changed() {
    let cl = Cl::open();
    let source = "kernel void k(global uint *out, global const uchar *in, uint offset) {
        if (!in) { *out = 1; return; }
        out[0] = 5;
        out[0] = *(global const uint *)(in + offset) + 1;
    }";
    let mut kernel = cl.build(source, "").kernel("k");
    let [out, first, second] = [0_u32, 0x200, 0x300].map(|value| cl.buffer(&[value, 0x40]));
    let mut launch = |input: Arg, offset: u32| {
        kernel.set_args(&[Arg::Buffer(&out), input, Arg::value(offset)]);
        // The second launch has the first as its precedent.
        [(); 2].map(|()| cl.queue.try_launch(&kernel, 1, &[]).map(|_| cl.read::<u32>(&out)[0]).unwrap())
    };
    assert_eq!(launch(Arg::Buffer(&first), 0), [0x201; 2]);
    assert_eq!(launch(Arg::Buffer(&second), 0), [0x301; 2]);
    assert_eq!(launch(Arg::Buffer(&second), 4), [0x41; 2]);
    assert_eq!(launch(Arg::Buffer(&second), 1), [0x4000_0004; 2]);
    assert_eq!(launch(Arg::Buffer(&first), 0), [0x201; 2]);
    assert_eq!(launch(Arg::Buffer(&out), 0), [6; 2]);
    assert_eq!(launch(Arg::Null, 0), [1; 2]);
    assert_eq!(launch(Arg::Buffer(&first), 0), [0x201; 2]);
    drop(first);
    let is_refused = || cl.queue.try_launch(&kernel, 1, &[]).map(|event| event.try_wait()).is_err();
    assert!(clvk_tests::eventually(is_refused), "a released buffer was launched on");
}

fn launch_in_place() {
    let cl = Cl::open();
    let program = cl.build(
        "kernel void next(global uint *out, global const uint *in) { if (!get_global_id(0)) *out = *in + 1; }",
        "",
    );
    let [first, second] = [5_u32, 0].map(|value| cl.buffer(&[value]));
    for (input, local) in [(&first, 1), (&second, 1), (&second, 2)] {
        cl.run(&program, "next", Range::grouped([local], [local]), &[Arg::Buffer(&second), Arg::Buffer(input)]);
    }
    assert_eq!(cl.read::<u32>(&second), [8]);
}

/// The general variant, which is slow to compile, would have served both launches in place.
fn a_first_launch_in_place_gets_its_own_pipeline() {
    assert_eq!(pipelines_of("next", &mut process(launch_in_place)), 3);
}

const COUNT_CELLS: &str = "
    kernel void count(global uint *cells, uint times) {
        for (uint i = 0; i < times; i++)
            atomic_inc(&cells[get_global_id(1) * get_global_size(0) + get_global_id(0)]);
    }";

fn assert_each_cell_is_counted(cl: &Cl, program: &clvk_tests::Program, range: Range) {
    let count = range.global.iter().product();
    let cells = cl.buffer(&vec![0_u32; count + 999]);
    cl.run(program, "count", range.clone(), &[Arg::Buffer(&cells), Arg::value(1_u32)]);
    assert!(cl.read::<u32>(&cells) == [vec![1; count], vec![0; 999]].concat(), "{range:?}");
}

fn launch_on_pictures() {
    let cl = Cl::open();
    let program = cl.build(COUNT_CELLS, "");
    for picture in 0..40 {
        assert_each_cell_is_counted(&cl, &program, [120 + picture * 37 % 50, 64 + picture * 53 % 40].into());
    }
}

fn pictures_of_any_size_share_a_pipeline() {
    assert_eq!(pipelines_of("count", process(launch_on_pictures).env("CLVK_DISABLE", "fold_arguments")), 1);
}

/// The phones report an integrated GPU, on which this kernel's loop makes the range look long.
fn a_long_range_runs_once_in_pieces() {
    let cl = Cl::open();
    let program = cl.build(COUNT_CELLS.replace("atomic_inc", "for (uint j = 0; j < times; j++) atomic_inc"), "");
    for range in [Range::from(200_001), [701, 333].into(), Range::grouped([64, 4000], [16, 4])] {
        assert_each_cell_is_counted(&cl, &program, range);
    }
}

fn barriers_that_depend_on_memory_are_reached() {
    let cl = Cl::open();
    let program = cl.build(
        "#define ROUND { barrier(CLK_LOCAL_MEM_FENCE); if (get_local_id(0) == total % get_local_size(0)) left--; \\
                         total++; barrier(CLK_LOCAL_MEM_FENCE); }
         kernel void by_input(global uint *out, global const uint *rounds) {
             local uint left;
             uint total = 0, count = rounds[get_group_id(0)];
             if (get_local_id(0) == 0) left = 9;
             for (uint round = 0; round < count; round++) ROUND
             switch (get_local_id(0) % 3) { case 0: out[get_global_id(0)] = 1; break; case 1: total += 0 * left; }
             barrier(CLK_GLOBAL_MEM_FENCE);
             out[get_global_id(0)] = left + 2 * total - 9;
         }
         kernel void by_local_memory(global uint *out, global const uint *rounds) {
             local uint left;
             uint total = 0;
             if (get_local_id(0) == 0) left = rounds[get_group_id(0)];
             barrier(CLK_LOCAL_MEM_FENCE);
             while (left > 0) ROUND
             out[get_global_id(0)] = total;
         }",
        "",
    );
    let rounds = [3_u32, 0, 5];
    for (kernel, local) in ["by_input", "by_local_memory"].into_iter().flat_map(|it| [16, 1, 37].map(|size| (it, size)))
    {
        let out = cl.buffer(&vec![99_u32; 3 * local]);
        cl.run(
            &program,
            kernel,
            Range::grouped([3 * local], [local]),
            &[Arg::Buffer(&out), Arg::Buffer(&cl.buffer(&rounds))],
        );
        assert_eq!(
            cl.read::<u32>(&out),
            rounds.map(|count| vec![count; local]).concat(),
            "{kernel} in groups of {local}"
        );
    }
}

fn edge_groups_print_too() {
    let cl = Cl::open();
    let source = r#"kernel void k(void) {
        if (get_local_size(0) == 4 && get_local_id(0) == 0) printf("full %v2d\n", (int2)(1, 2));
        if (get_local_size(0) == 1) printf("edge %.1f\n", 0.5f);
    }"#;
    let program = cl.build(source, "-cl-std=CL3.0");
    let printed = clvk_tests::capture_stdout(|| {
        cl.run(&program, "k", Range::grouped([5], [4]), &[]);
        cl.queue.finish();
    });
    let mut lines: Vec<_> = printed.lines().collect();
    lines.sort_unstable();
    assert_eq!(lines, ["edge 0.5", "full 1,2"]);
}

/// Everything here could be folded, regrouped or fused in one tier and not in another.
const ROUNDINGS: &str = "
    kernel void k(global float *out, global const float *scale, uint steps) {
        float x = get_global_id(0) * 0.37f + 1, decay = 1, sum = 0;
        out[get_global_id(0)] = 3;
        for (uint i = 0; i < steps; i++) {
            out[get_global_id(0)] = 1000 * native_sin(out[get_global_id(0)]);
            decay = native_sqrt(decay * 0.7f + 0.1f);
            x *= 1.1f;
            sum += native_sin((float)i) / (steps + 4) + native_exp(0.3f * i);
        }
        float product = scale ? x * scale[0] : x * 1.7f;
        out[get_global_id(0)] += product + sum / get_local_size(0) + decay * native_log((float)get_global_size(0));
    }";

/// Prints the bits that all threads got in all launches, before and after an argument changes.
fn launch_until_hot() {
    let cl = Cl::open();
    let program = cl.build(ROUNDINGS, "-cl-fast-relaxed-math");
    let wanted: u64 = std::env::var("PIPELINES").unwrap().parse().unwrap();
    let run = || {
        let (queue, mut kernel, out) = (cl.new_queue(0), program.kernel("k"), cl.buffer(&[0_u32; 84]));
        let mut launch = |steps: u32, local, times| {
            kernel.set_args(&[Arg::Buffer(&out), Arg::Null, Arg::value(steps)]);
            (0..times).for_each(|_| drop(queue.try_launch(&kernel, Range::grouped([84], [local]), &[]).unwrap()));
            queue.try_read::<u32>(&out, 0, 84).unwrap()
        };
        launch(3, 4, 1);
        let first = launch(3, 7, 1);
        assert!(clvk_tests::eventually(|| {
            let is_last = pipelines() >= wanted;
            assert_eq!(launch(3, 7, 50), first);
            is_last
        }));
        assert_eq!(launch(3, 7, if wanted > 1 { 1500 } else { 1 }), first);
        [first, launch(2, 7, 1)]
    };
    let results = std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(run)).map(|thread| thread.join().unwrap()));
    assert!(results.iter().all(|result| *result == results[0] && result[0] != result[1]));
    print!("{:?}", results[0]);
}

fn every_tier_gives_the_same_bits() {
    let bits = |disabled, pipelines| {
        output_of(process(launch_until_hot).envs([("CLVK_DISABLE", disabled), ("PIPELINES", pipelines)]))
    };
    // The first shape's, the general one, the second shape's, and that with constants.
    assert_eq!(bits("", "4"), bits("specialise", "1"));
}

fn launch_exact_shapes() {
    let cl = Cl::open();
    let (program, out) =
        (cl.build("kernel void k(global uint *out) { *out = get_local_size(0); }", ""), cl.buffer(&[0]));
    for local in (1..=40).chain([1]) {
        cl.run(&program, "k", Range::grouped([local], [local]), &[Arg::Buffer(&out)]);
        assert_eq!(cl.read::<u32>(&out), [local as u32]);
    }
    assert_eq!(pipelines(), 41);
    assert!(clvk_tests::eventually(|| vulkan::count("vkDestroyPipeline") == 41 - 32));
}

fn a_kernel_keeps_a_bounded_set() {
    output_of(process(launch_exact_shapes).env("CLVK_DISABLE", "generalise"));
}

//! Regrouping a large launch changes no result, whether its groups count in local memory, merge or merely grow.

use clvk_tests::sys::CL_KERNEL_WORK_GROUP_SIZE;
use clvk_tests::{Arg, Cl, Range, output_of, process, processes, tests};

tests!([Physical, Android7, Android14]: groups_count_apart_and_lose_nothing, tiny_groups_and_computed_ids_cover_the_range);
tests!([Physical]: a_long_kernel_advises_a_smaller_group_than_it_takes);
tests!([Physical, Android11]: merged_groups_each_compute_their_own_tiles);
processes!(count_into_small_buffers, ask_for_group_sizes, multiply_in_tiles);

fn multiply_in_tiles() {
    const DEPTH: usize = 24;
    let cl = Cl::open();
    let program = cl.build(
        "kernel void product(global uint *out, global const uint *in, local uint *columns, int depth) {
             local uint rows[8][8];
             uint x = get_global_id(0), y = get_global_id(1) - get_global_offset(1), width = get_global_size(0);
             uint u = get_local_id(0), v = get_local_id(1), sum = get_group_id(0) + 100 * get_num_groups(1);
             for (int i = 0; i < depth; i += 8) {
                 rows[v][u] = in[y * depth + i + u];
                 columns[v * 8 + u] = in[(i + v) * width + x];
                 barrier(CLK_LOCAL_MEM_FENCE);
                 for (int j = 0; j < 8; j++) sum += rows[v][j] * columns[j * 8 + u];
                 barrier(CLK_LOCAL_MEM_FENCE);
             }
             if (x != y) out[y * width + x] += sum;
         }",
        "",
    );
    let word = |at: usize| (at as u32).wrapping_mul(0x9e37_79b9) >> 20;
    let input = cl.buffer(&Vec::from_iter((0..DEPTH * 256).map(word)));
    // The groups can be halved twice along both axes, once, and along only one.
    for (width, height, first_row) in [(96, 160, 0), (80, 112, 3), (72, 96, 0)] {
        let out = cl.buffer(&vec![0_u32; width * height]);
        let range = Range { offset: vec![0, first_row], ..Range::grouped([width, height], [8, 8]) };
        let arguments = [Arg::Buffer(&out), Arg::Buffer(&input), Arg::Local(256), Arg::value(DEPTH as i32)];
        cl.run(&program, "product", range, &arguments);
        let expected = (0..height).flat_map(|y| (0..width).map(move |x| (x, y))).map(|(x, y)| {
            let sum: u32 = (0..DEPTH).map(|k| word(y * DEPTH + k) * word(k * width + x)).sum();
            if x == y { 0 } else { sum + (x / 8 + 100 * (height / 8)) as u32 }
        });
        assert!(cl.read::<u32>(&out) == Vec::from_iter(expected), "{width} by {height}");
    }
}

fn merged_groups_each_compute_their_own_tiles() {
    let tuning = "fewest_to_coarsen=1000,least_shared_percent=10";
    output_of(process(multiply_in_tiles).envs([("CLVK_TUNING", tuning), ("CLVK_DISABLE", "generalise")]));
}

fn count_into_small_buffers() {
    let cl = Cl::open();
    let program = cl.build(
        "kernel void count(global uint *bins, global uint *others, uint modulus) {
             uint x = get_global_id(0), y = get_global_id(1);
             if (x == 7) return;
             atomic_add(bins + (x * y) % modulus, y);
             if (x & 1) atomic_dec(&others[3]);
         }",
        "",
    );
    // In turn: one line, a size that is rounded up, the same buffer twice, and one that is too large.
    for (size, [width, height], is_shared) in
        [(4, [200_003, 1], false), (300, [501, 403], false), (256, [64, 4096], true), (5000, [512, 512], false)]
    {
        let [bins, others] = [size, 4].map(|size| cl.buffer(&vec![5_u32; size]));
        let arguments =
            [Arg::Buffer(&bins), Arg::Buffer(if is_shared { &bins } else { &others }), Arg::value(size as u32)];
        cl.run(&program, "count", [width, height], &arguments);
        let mut expected = [vec![5_u32; size], vec![5; 4]];
        for (x, y) in (0..width).filter(|&x| x != 7).flat_map(|x| (0..height).map(move |y| (x, y))) {
            expected[0][x * y % size] = expected[0][x * y % size].wrapping_add(y as u32);
            let other = &mut expected[usize::from(!is_shared)][3];
            *other = other.wrapping_sub(x as u32 & 1);
        }
        assert_eq!([cl.read::<u32>(&bins), cl.read(&others)], expected, "{size} bins");
    }
}

fn groups_count_apart_and_lose_nothing() {
    for disabled in ["generalise", "specialise"] {
        output_of(
            process(count_into_small_buffers).envs([("CLVK_TUNING", "counter_bytes=8192"), ("CLVK_DISABLE", disabled)]),
        );
    }
}

fn tiny_groups_and_computed_ids_cover_the_range() {
    let cl = Cl::open();
    let program = cl.build(
        "#define POSITION(axis) (int)(get_group_id(axis) * get_local_size(axis) + get_local_id(axis))
         kernel void k(global uint *out) {
             out[POSITION(1) * get_num_groups(0) * get_local_size(0) + POSITION(0)] += POSITION(0) + get_global_id(1);
         }",
        "",
    );
    let [width, height] = [202, 150];
    for local in [[1, 1], [1, 3], [2, 2], [2, 50]] {
        let out = cl.buffer(&vec![1_u32; width * height]);
        cl.run(
            &program,
            "k",
            Range { offset: vec![9, 1000], ..Range::grouped([width, height], local) },
            &[Arg::Buffer(&out)],
        );
        let expected = (0..width * height).map(|at| (1001 + at % width + at / width) as u32);
        assert!(cl.read::<u32>(&out) == Vec::from_iter(expected), "groups of {local:?}");
    }
}

fn ask_for_group_sizes() {
    let cl = Cl::open();
    let steps = "x = x * x + get_local_id(0);".repeat(400);
    let source = format!(
        "kernel void brief(global uint *out) {{ *out = 1; }}
         kernel void lengthy(global uint *out) {{ uint x = *out; {steps} out[1 + get_local_id(0)] = x; }}"
    );
    let program = cl.build(source, "");
    let sizes =
        ["brief", "lengthy"].map(|name| program.kernel(name).work_group_info::<usize>(CL_KERNEL_WORK_GROUP_SIZE));
    assert_eq!(sizes, [1024, 256]);
    let out = cl.buffer(&[3_u32; 513]);
    cl.run(&program, "lengthy", Range::grouped([512], [512]), &[Arg::Buffer(&out)]);
    assert_eq!(cl.read::<u32>(&out)[512], (0..400).fold(3_u32, |x, _| x.wrapping_mul(x).wrapping_add(511)));
}

fn a_long_kernel_advises_a_smaller_group_than_it_takes() {
    output_of(process(ask_for_group_sizes).env("CLVK_TUNING", "advised_group_size=256"));
}

//! What the library does only for long launches changes no result: uniform buffers, groups that start from the end,
//! counters in local memory, and larger groups.

use clvk_tests::{Arg, Cl, Range, output_of, process, processes, tests};

tests!([Physical, Bound, Android14]: weights_are_read_afresh_from_a_uniform_buffer, each_group_runs_once_in_either_direction);
tests!([Physical]: large_launches_alternate_unless_they_could_tell);
tests!([Physical, Android7, Android14]: groups_count_apart_and_lose_nothing, tiny_groups_and_computed_ids_cover_the_range);
processes!(count_into_small_buffers, filter_with_changing_weights, sweep_back_and_forth, print_last_writers);

const ITEMS: usize = 1 << 14;
const TAPS: usize = 37;

fn filter_with_changing_weights() {
    let cl = Cl::open();
    let program = cl.build(
        "kernel void reweigh(global uint *weights) { weights[get_global_id(0)] += 0x01020304; }
         kernel void filter(global uint *out, global const uint *weights, constant uchar *bytes, int taps) {
             uint x = get_global_id(0), sum = ((global const uint4 *)weights)[2].z;
             for (int k = 0; k < taps; k++) sum += weights[k] * (x + k) + bytes[3 * k + 1];
             out[x] = sum;
         }",
        "",
    );
    let out = cl.buffer(&[0_u32; ITEMS]);
    // The last is too large for a uniform buffer.
    for length in [TAPS, 4096, 4097] {
        let mut expected = Vec::from_iter((0..length as u32).map(|index| index.wrapping_mul(0x9e37_79b9)));
        let weights = cl.buffer(&expected);
        for _ in 0..3 {
            cl.run(&program, "reweigh", length, &[Arg::Buffer(&weights)]);
            expected.iter_mut().for_each(|weight| *weight = weight.wrapping_add(0x0102_0304));
            let arguments = [Arg::Buffer(&out), Arg::Buffer(&weights), Arg::Buffer(&weights), Arg::value(TAPS as i32)];
            cl.run(&program, "filter", ITEMS, &arguments);
            let bytes: &[u8] = bytemuck::cast_slice(&expected);
            let term =
                |x: usize, k: usize| expected[k].wrapping_mul((x + k) as u32).wrapping_add(bytes[3 * k + 1].into());
            let sum = |x| (0..TAPS).map(|k| term(x, k)).fold(expected[10], u32::wrapping_add);
            assert!(cl.read::<u32>(&out) == Vec::from_iter((0..ITEMS).map(sum)), "{length} weights");
        }
    }
}

fn weights_are_read_afresh_from_a_uniform_buffer() {
    output_of(process(filter_with_changing_weights).env("CLVK_TUNING", "uniform_bytes=16384"));
}

fn sweep_back_and_forth() {
    const WIDTH: usize = 200;
    let cl = Cl::open();
    let program = cl.build(
        "#define AT (get_global_id(1) - get_global_offset(1)) * get_global_size(0) + get_global_id(0)
         kernel void plain(global uint *out) { out[AT] += get_global_id(0) + 1000 * get_global_id(1); }
         kernel void grouped(global uint *out) {
             local uint rows[64];
             rows[get_local_id(1)] = get_group_id(1) * get_local_size(1) + get_local_id(1) + get_global_offset(1);
             barrier(CLK_LOCAL_MEM_FENCE);
             out[AT] += get_group_id(0) * get_local_size(0) + get_local_id(0) + 1000 * rows[get_local_id(1)];
         }",
        "",
    );
    for (name, height, local) in
        [("plain", 1001, None), ("plain", 1024, Some([8, 8])), ("grouped", 1024, Some([8, 16]))]
    {
        for first_row in [0, 5] {
            let out = cl.buffer(&vec![0_u32; WIDTH * height]);
            let range = local.map_or(Range::from([WIDTH, height]), |local| Range::grouped([WIDTH, height], local));
            let range = Range { offset: vec![0, first_row], ..range };
            (0..3).for_each(|_| cl.run(&program, name, range.clone(), &[Arg::Buffer(&out)]));
            let expected = (0..WIDTH * height).map(|at| 3 * (at % WIDTH + 1000 * (at / WIDTH + first_row)) as u32);
            assert!(cl.read::<u32>(&out) == Vec::from_iter(expected), "{name} from row {first_row} of {height}");
        }
    }
}

fn each_group_runs_once_in_either_direction() {
    let tuning = "fewest_to_reverse=1000,fewest_to_coarsen=1000,least_shared_percent=0";
    output_of(process(sweep_back_and_forth).envs([("CLVK_TUNING", tuning), ("CLVK_DISABLE", "generalise")]));
}

fn print_last_writers() {
    let cl = Cl::open();
    let program = cl.build(
        "kernel void racing(global uint *last) { *last = get_group_id(0); }
         kernel void atomic(global uint *last) { atomic_xchg(last, get_group_id(0)); }",
        "",
    );
    let last = cl.buffer(&[0_u32]);
    for name in ["racing", "racing", "racing", "atomic", "atomic", "racing"] {
        cl.run(&program, name, Range::grouped([1 << 20], [64]), &[Arg::Buffer(&last)]);
        print!("{} ", cl.read::<u32>(&last)[0]);
    }
}

fn large_launches_alternate_unless_they_could_tell() {
    // With one thread, lavapipe runs the groups in order.
    let settings = [("CLVK_TUNING", "fewest_to_reverse=1000"), ("LP_NUM_THREADS", "1")];
    assert_eq!(output_of(process(print_last_writers).envs(settings)).trim(), "0 16383 0 16383 16383 0");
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

//! Ranges that the runtime cuts up itself: with no local size, or so large that an invocation runs several work-items.

use clvk_tests::cl::Range;
use clvk_tests::{Arg, Cl, tests};

tests!(each_work_item_runs_once, a_guard_holds_for_each_work_item, rows_read_their_neighbours);
tests!(any_range_is_covered_once_without_a_local_size);

/// One range that the invocations share evenly, and one that leaves some of them short.
const COUNTS: [usize; 2] = [1 << 20, (1 << 20) + 64];
const UNTOUCHED: usize = 256;

fn assert_each<T: PartialEq + std::fmt::Debug>(found: &[T], expected: impl Fn(usize) -> T) {
    for (index, value) in found.iter().enumerate() {
        assert_eq!(*value, expected(index), "at {index}");
    }
}

fn each_work_item_runs_once() {
    let cl = Cl::open();
    let program = cl.build(
        "kernel void next_to(global uchar *bytes) { bytes[get_global_id(0)] += get_global_id(0) * 7 + get_global_size(0); }
         kernel void apart(global uchar *bytes) { bytes[get_global_id(0) ^ 5] += (get_global_id(0) ^ 5) * 7 + get_global_size(0); }",
        "",
    );
    // Groups of two or three are more than one dispatch holds.
    let shapes = [(COUNTS[0], 64), (COUNTS[1], 64), (COUNTS[0], 2), (COUNTS[0] + 8, 3)];
    for (kernel, (count, local)) in ["next_to", "apart"].into_iter().flat_map(|kernel| shapes.map(|it| (kernel, it))) {
        let bytes = cl.buffer(&vec![1u8; count + UNTOUCHED]);
        cl.run(&program, kernel, Range::grouped([count], [local]), &[Arg::Buffer(&bytes)]);
        assert_each(&cl.read(&bytes), |index| if index < count { (1 + index * 7 + count) as u8 } else { 1 });
    }
}

fn a_guard_holds_for_each_work_item() {
    let cl = Cl::open();
    let program = cl.build(
        "kernel void guarded(global uint *values, uint limit) {
             uint i = get_global_id(0), old = values[i];
             if (i >= limit | old % 11 == 0) return;
             values[i] = old * 3;
         }",
        "",
    );
    for count in COUNTS {
        let (values, limit) = (cl.buffer(&Vec::from_iter(0..count as u32)), count - 3);
        cl.run(&program, "guarded", Range::grouped([count], [64]), &[Arg::Buffer(&values), Arg::value(limit as u32)]);
        assert_each(&cl.read(&values), |index| index as u32 * if index < limit && index % 11 != 0 { 3 } else { 1 });
    }
}

fn rows_read_their_neighbours() {
    const WIDTH: usize = 1024;
    let cl = Cl::open();
    let program = cl.build(
        "kernel void blur(global uint *out, global const uint *in) {
             int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
             out[y * width + x] += in[max(y - 1, 0) * width + x] + 2 * in[y * width + x];
         }",
        "",
    );
    for height in [1024, 1026] {
        let count = WIDTH * height;
        let (out, input) = (cl.buffer(&vec![0u32; count + 8 * WIDTH]), cl.buffer(&Vec::from_iter(0..count as u32)));
        cl.run(&program, "blur", Range::grouped([WIDTH, height], [32, 2]), &[Arg::Buffer(&out), Arg::Buffer(&input)]);
        let expected =
            |index: usize| if index < count { index.checked_sub(WIDTH).unwrap_or(index) + 2 * index } else { 0 };
        assert_each(&cl.read(&out), |index| expected(index) as u32);
    }
}

fn any_range_is_covered_once_without_a_local_size() {
    let cl = Cl::open();
    let source = "
        #define CELL cells[get_global_id(1) * get_global_size(0) + get_global_id(0)]
        kernel void blind(global uint *cells) { CELL += get_global_size(1); }
        kernel void watchful(global uint *cells) { CELL += get_num_groups(1) * get_local_size(1); }";
    let program = cl.build(source, "");
    for [width, height] in [[1, 1], [97, 1], [1009, 1], [70_001, 1], [1, 1009], [521, 37], [1031, 1033]] {
        for kernel in ["blind", "watchful"] {
            let cells = cl.buffer(&vec![0u32; width * height + 256]);
            cl.run(&program, kernel, [width, height], &[Arg::Buffer(&cells)]);
            let expected = [vec![height as u32; width * height], vec![0; 256]].concat();
            assert!(cl.read::<u32>(&cells) == expected, "{kernel} over {width} by {height}");
        }
    }
}

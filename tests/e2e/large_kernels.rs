//! Kernels that take another form for their size: with a page table in bound mode, or with subroutines' frames in memory.

use clvk_tests::{Arg, Buffer, Cl, Program, tests};

tests!([Bound, Android7]: many_accesses_choose_among_many_buffers, a_stray_pointer_fails_a_paged_launch);
tests!([Android11]: many_values_live_across_calls);

/// Their product is past `KernelUsage::prefers_pages`.
const BUFFERS: usize = 64;
const STEPS: usize = 80;
/// Each buffer ends in its second page.
const WORDS: usize = 1100;

fn repeated(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// The word that a step reads.
fn place(step: usize) -> usize {
    step * 37 % (WORDS - 1)
}

/// `point` stores the addresses that `follow` finds. `follow` takes all buffers but the last.
fn pointer_program(cl: &Cl) -> Program {
    let parameters = |count| repeated(count, |n| format!(", global uint *b{n}"));
    let stores = repeated(BUFFERS + 1, |n| format!("table[{n}] = b{n};"));
    let steps = repeated(STEPS, |n| format!("sum = sum * 31 + table[(first + {n}) % {BUFFERS}][{}];", place(n)));
    let source = format!(
        "global uint variable[] = {{5, 6, 7}};
         kernel void point(global uint *global *table{}) {{ {stores} table[{BUFFERS} + 1] = variable; }}
         kernel void follow(global uint *global *table, global uint *out, uint first, uint last{}) {{
             uint sum = 0, own[2] = {{8, 9}};
             {steps}
             global uint *chosen = table[last];
             uint *anywhere[] = {{own, chosen}};
             out[0] = sum;
             out[1] = *(global uint *)((global uchar *)chosen + first + 4091) + chosen[4 - (int)first];
             out[2] = anywhere[first & 1][1] + anywhere[~first & 1][1] * 2 + table[{BUFFERS} + 1][2];
             ((global uchar *)chosen)[1] = 0xab;
             atomic_add(chosen + {WORDS} - 1, 1000);
         }}",
        parameters(BUFFERS + 1),
        parameters(BUFFERS),
    );
    cl.build(source, "-cl-std=CL3.0")
}

fn contents(buffer: usize) -> Vec<u32> {
    (0..WORDS).map(|word| (buffer << 16 | word) as u32).collect()
}

/// Runs both kernels with `chosen` in the buffer of this number, and gives the results and all buffers.
fn follow(cl: &Cl, last: usize) -> (Option<Vec<u32>>, Vec<Buffer>) {
    let program = pointer_program(cl);
    let buffers: Vec<_> = (0..=BUFFERS).map(|buffer| cl.buffer(&contents(buffer))).collect();
    let (table, out) = (cl.buffer(&[0u64; BUFFERS + 2]), cl.buffer(&[0u32; 3]));
    cl.run(&program, "point", 1, &Vec::from_iter([&table].into_iter().chain(&buffers).map(Arg::Buffer)));
    let mut kernel = program.kernel("follow");
    let others = [Arg::Buffer(&table), Arg::Buffer(&out), Arg::value(3u32), Arg::value(last as u32)];
    kernel.set_args(&Vec::from_iter(others.into_iter().chain(buffers[..BUFFERS].iter().rev().map(Arg::Buffer))));
    let launch = cl.queue.try_launch(&kernel, 1, &[]).and_then(|event| event.try_wait());
    (launch.ok().map(|()| cl.read(&out)), buffers)
}

fn many_accesses_choose_among_many_buffers() {
    let cl = Cl::open();
    let (results, buffers) = follow(&cl, 9);
    let words = (0..STEPS).map(|step| contents((3 + step) % BUFFERS)[place(step)]);
    let sum = words.fold(0u32, |sum, word| sum.wrapping_mul(31).wrapping_add(word));
    let mut chosen = contents(9);
    let across_pages = chosen[1023] >> 16 | chosen[1024] << 16;
    assert_eq!(results, Some(vec![sum, across_pages + chosen[1], chosen[1] + 9 * 2 + 7]));
    chosen[0] |= 0xab00;
    chosen[WORDS - 1] += 1000;
    for (number, buffer) in buffers.iter().enumerate() {
        assert_eq!(cl.read::<u32>(buffer), if number == 9 { chosen.clone() } else { contents(number) }, "{number}");
    }
}

fn a_stray_pointer_fails_a_paged_launch() {
    let cl = Cl::open();
    let (results, buffers) = follow(&cl, BUFFERS);
    assert_eq!((results, cl.read::<u32>(&buffers[BUFFERS])), (None, contents(BUFFERS)));
}

/// Each level calls the one below from four places, so that they become subroutines.
fn many_values_live_across_calls() {
    /// More than `Tuning::carried_values`. Only a few move between variables, since old lavapipes compile that slowly.
    const VALUES: usize = 162;
    const MOVED: usize = 4;
    let level = |n| {
        let cases = repeated(4, |case| format!("case {case}: return f{n}(path >> 2) * 4 + {case};"));
        format!("uint f{}(uint path) {{ switch (path & 3) {{ {cases} }} return 0; }}\n", n + 1)
    };
    let source = format!(
        "uint f0(uint path) {{ return path; }} {}
         kernel void run(global uint *data) {{
             data += get_global_id(0) * {VALUES};
             uint path = f8(data[0]) ^ 1; {}
             for (uint round = path & 3; round < 4; round++) {{ path = f8(path + round); {} }}
             {}
             data[0] = path;
         }}",
        repeated(8, level),
        repeated(VALUES, |n| format!("uint v{n} = data[{n}] * path;")),
        repeated(MOVED, |n| format!("v{n} = v{} ^ path;", n + 1)),
        repeated(VALUES, |n| format!("path = path * 31 + v{n};")),
    );
    let initial: Vec<u32> = (0..8 * VALUES as u32).map(|word| word.wrapping_mul(0x9e37_79b1) >> 7).collect();
    let expected = initial.chunks(VALUES).flat_map(|data| {
        // The tower puts a number together again from its digits.
        let mut path = data[0] ^ 1;
        let mut values: Vec<u32> = data.iter().map(|word| word.wrapping_mul(path)).collect();
        for round in path & 3..4 {
            path += round;
            (0..MOVED).for_each(|n| values[n] = values[n + 1] ^ path);
        }
        [values.iter().fold(path, |sum, &value| sum.wrapping_mul(31).wrapping_add(value))]
            .into_iter()
            .chain(data[1..].to_vec())
    });
    let cl = Cl::open();
    let data = cl.buffer(&initial);
    cl.run(&cl.build(source, ""), "run", 8, &[Arg::Buffer(&data)]);
    assert_eq!(cl.read::<u32>(&data), Vec::from_iter(expected));
}

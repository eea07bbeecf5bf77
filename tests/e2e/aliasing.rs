//! Arguments that are the same memory. The optimiser may keep a value in a register only if they are not.

use clvk_tests::{Arg, Cl, tests};

tests!(a_store_is_seen_through_another_argument, a_running_sum_is_seen_through_another_argument);

fn a_store_is_seen_through_another_argument() {
    let cl = Cl::open();
    let program = cl.build(
        "kernel void run(global uint *first, global uint *second, global uint *seen, uint at) {
             first[at] = 1;
             second[0] = 2;
             *seen = first[at];
         }",
        "",
    );
    let [whole, other, seen] = [(); 3].map(|()| cl.buffer(&[0u32; 2048]));
    let tail = whole.sub_buffer(4096, 4096);
    for (second, at, expected) in
        [(&other, 0u32, 1u32), (&whole, 0, 2), (&tail, 1024, 2), (&tail, 0, 1), (&other, 0, 1)]
    {
        cl.run(&program, "run", 1, &[Arg::Buffer(&whole), Arg::Buffer(second), Arg::Buffer(&seen), Arg::value(at)]);
        assert_eq!(cl.read::<u32>(&seen)[0], expected);
    }
}

fn a_running_sum_is_seen_through_another_argument() {
    let cl = Cl::open();
    let program = cl.build(
        "kernel void run(global uint *sum, global const uint *terms, int count) {
             for (int i = 0; i < count; i++) sum[20] += terms[i];
         }",
        "",
    );
    let [apart, terms] = [(); 2].map(|()| cl.buffer(&[1u32; 50]));
    // In the second launch, the term at 20 is the sum so far.
    for (sum, expected) in [(&apart, 1 + 50), (&terms, 2 * (1 + 20) + 29)] {
        cl.run(&program, "run", 1, &[Arg::Buffer(sum), Arg::Buffer(&terms), Arg::value(50)]);
        assert_eq!(cl.read::<u32>(sum)[20], expected);
    }
}

//! The rewrites of integer code that only one GPU's tuning asks for give the right values on any.

use clvk_tests::{Arg, Cl, output_of, process, processes, tests};

tests!([Physical, Android11]: sums_and_shifts_in_the_multiplier_are_right);
processes!(mix_words);

const COUNT: usize = 256;
const PASSES: u32 = 3;

fn mixed(mut a: u32, mut b: u32) -> u32 {
    for round in (0..PASSES).flat_map(|_| 1..=24) {
        let terms = [PASSES, b ^ a >> 3, round, b & a << 2, a | b >> 5];
        let sum = terms.into_iter().fold(a, u32::wrapping_add);
        (a, b) = (b.wrapping_add(sum ^ b >> round).wrapping_add(PASSES), sum.rotate_left(7).wrapping_add(b));
    }
    a ^ b
}

fn mix_words() {
    let cl = Cl::open();
    let program = cl.build(
        "kernel void mix_words(global uint *out, global const uint *in, uint passes) {
             uint i = get_global_id(0), a = in[i], b = in[i + 1];
             for (uint pass = 0; pass < passes; pass++)
                 _Pragma(\"unroll\") for (uint round = 1; round <= 24; round++) {
                     uint sum = a + passes + (b ^ a >> 3) + round + (b & a << 2) + (a | b >> 5);
                     a = b + (sum ^ b >> round) + passes, b += rotate(sum, 7u);
                 }
             out[i] = a ^ b;
         }",
        "",
    );
    let words = Vec::from_iter((1..=COUNT as u32 + 1).map(|index| index.wrapping_mul(0x9e37_79b9)));
    let (input, out) = (cl.buffer(&words), cl.buffer(&[0_u32; COUNT]));
    cl.run(&program, "mix_words", COUNT, &[Arg::Buffer(&out), Arg::Buffer(&input), Arg::value(PASSES)]);
    assert_eq!(cl.read::<u32>(&out), Vec::from_iter(words.windows(2).map(|pair| mixed(pair[0], pair[1]))));
}

fn sums_and_shifts_in_the_multiplier_are_right() {
    output_of(process(mix_words).env("CLVK_TUNING", "adds_in_multiplier=1"));
}

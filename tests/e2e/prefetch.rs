//! A loop that loads one iteration ahead gives the same sums, and touches nothing that its source does not.

use clvk_tests::{Arg, Cl, output_of, process, processes, tests};

tests!([Physical, Bound, Android11]: loads_that_are_made_ahead_change_nothing);
processes!(hash_rows);

const ROWS: usize = 40;

fn mix(hash: u32, word: u32) -> u32 {
    (0..4).fold(hash, |hash, byte| hash.wrapping_mul(31) ^ (word >> (8 * byte) & 0xff).wrapping_add(hash >> 7))
}

fn hash_rows() {
    let cl = Cl::open();
    let source = "
        uint mix_in(uint hash, uint word) {
            for (int byte = 0; byte < 4; byte++) hash = hash * 31 ^ (word >> 8 * byte & 0xff) + (hash >> 7);
            return hash;
        }
        kernel void k(global uint *out, global const uint *in, int most, int stride) {
            int row = get_global_id(0), count = min(row, most);
            global const uint *next = in + row;
            uint hash = 1;
            for (int i = 0; i < count; i++, next += stride) hash = mix_in(hash, *next);
            for (int i = count; i > 0; i--) hash = mix_in(mix_in(hash, in[i]), in[hash % 32]);
            out[row] = hash;
        }";
    let words = Vec::from_iter((0..(ROWS * ROWS) as u32).map(|index| index.wrapping_mul(0x9e37_79b9)));
    let (program, input, out) = (cl.build(source, ""), cl.buffer(&words), cl.buffer(&[0_u32; ROWS]));
    // With the last stride, a load for a second iteration would be far outside the buffer.
    for (most, stride) in [(ROWS, ROWS), (0, ROWS), (1, 1 << 28)] {
        let arguments = [Arg::Buffer(&out), Arg::Buffer(&input), Arg::value(most as i32), Arg::value(stride as i32)];
        cl.run(&program, "k", ROWS, &arguments);
        let hash_of = |row: usize| {
            let hash = (0..row.min(most)).fold(1, |hash, i| mix(hash, words[row + i * stride]));
            (1..=row.min(most)).rev().fold(hash, |hash, i| mix(mix(hash, words[i]), words[hash as usize % 32]))
        };
        assert_eq!(cl.read::<u32>(&out), Vec::from_iter((0..ROWS).map(hash_of)), "{most} words, {stride} apart");
    }
}

fn loads_that_are_made_ahead_change_nothing() {
    for unrolled_size in [0, 192] {
        let tuning = format!("sparse_work_items=512,early_words=24,unrolled_size={unrolled_size}");
        output_of(process(hash_rows).env("CLVK_TUNING", tuning));
    }
}

//! Features of the language that a compiler may get right and still make slow.

use std::time::Duration;

use clvk_tests::{Arg, Range, capture_stdout};

use crate::bench::{Bench, Workload, expect, word, words};

const ROUNDS: u32 = 48;

/// A name, statements that change `x` in each `round`, and their effect.
type Step = (&'static str, &'static str, fn(u32, u32) -> u32);

const STEPS: [Step; 11] = [
    ("divide_32", "x += x / (round + 3) + x % 1000003;", |x, round| {
        x.wrapping_add(x / (round + 3)).wrapping_add(x % 1_000_003)
    }),
    ("multiply_64", "x = mul_hi(x * 0x9e3779b97f4a7c15ul, 0xd1342543de82ef95ul) + round;", |x, round| {
        let product = u128::from(u64::from(x).wrapping_mul(0x9e37_79b9_7f4a_7c15)) * 0xd134_2543_de82_ef95;
        ((product >> 64) as u32).wrapping_add(round)
    }),
    ("divide_64", "x = (ulong)x * x % (0xfffffffbul + round);", |x, round| {
        (u64::from(x).pow(2) % (0xffff_fffb + u64::from(round))) as u32
    }),
    ("count_bits", "x = rotate(x, round) + popcount(x) + clz(x);", |x, round| {
        x.rotate_left(round).wrapping_add(x.count_ones() + x.leading_zeros())
    }),
    (
        "align_bytes",
        "uint n = x & 3, y = x * 77;
         x += n == 0 ? y : n == 1 ? x >> 24 | y << 8 : n == 2 ? x >> 16 | y << 16 : x >> 8 | y << 24;",
        |x, _| x.wrapping_add(((u64::from(x.wrapping_mul(77)) << 32 | u64::from(x)) >> (32 - 8 * (x & 3))) as u32),
    ),
    (
        "sums_among_logic",
        "_Pragma(\"unroll\") for (uint k = 1; k <= 16; k++) x += rotate(x ^ round, k) + (x << 3 & ~x) + k;",
        |x, round| {
            (1..=16).fold(x, |x, k| [(x ^ round).rotate_left(k), x << 3 & !x, k].into_iter().fold(x, u32::wrapping_add))
        },
    ),
    ("saturate_bytes", "x = as_uint(add_sat(as_uchar4(x), (uchar4)(round))) * 77;", |x, round| {
        u32::from_le_bytes(x.to_le_bytes().map(|byte| byte.saturating_add(round as u8))).wrapping_mul(77)
    }),
    ("convert", "x += convert_ushort_sat_rte((x >> 14) * 0.375f);", |x, _| {
        x.wrapping_add((((x >> 14) as f32 * 0.375).round_ties_even() as u16).into())
    }),
    ("constant_table", "x = x * 5 + primes[x >> 29];", |x, _| {
        x.wrapping_mul(5).wrapping_add([2, 3, 5, 7, 11, 13, 17, 19][x as usize >> 29])
    }),
    (
        "private_array",
        "uint a[8]; for (int k = 0; k < 8; k++) a[k] = x >> k; a[round & 7] = 1; x = x * 5 + a[x & 7];",
        { |x, round| x.wrapping_mul(5).wrapping_add(if x & 7 == round & 7 { 1 } else { x >> (x & 7) }) },
    ),
    (
        "switch",
        "switch (x >> 30) { case 0: x *= 9; break; case 1: x ^= x << 3; case 2: x *= 3; default: x += x << 7; }",
        {
            |x, _| match x >> 30 {
                0 => x.wrapping_mul(9),
                1 => (x ^ x << 3).wrapping_mul(3 * 129),
                2 => x.wrapping_mul(3 * 129),
                _ => x.wrapping_mul(129),
            }
        },
    ),
];

/// A name, the body of a kernel over `COUNT` work-items in groups of 64, and each word that it leaves in `out`.
type Shape = (&'static str, &'static str, fn(usize) -> u32);

/// Too few to hide a load's latency behind other work-items, as in the simulations that have these shapes.
const COUNT: usize = 1 << 14;

const SHAPES: [Shape; 4] = [
    (
        "gather_three_lanes",
        "uint sum = 0, j = 0;
         while (j < 64 + in[0]) {
             uint4 other = ((global const uint4 *)in)[in[j++ % 16 * COUNT + i] % COUNT];
             if (other.x < other.y) sum += other.z / (other.x | 1);
         }
         for (int k = 0; k < 16; k++) out[16 * i + k] = sum;",
        |at| {
            let others = (0..64).map(|j| word(j % 16 * COUNT + at / 16) as usize % COUNT * 4);
            let terms = others.filter(|&at| word(at) < word(at + 1)).map(|at| word(at + 2) / (word(at) | 1));
            terms.fold(0, u32::wrapping_add)
        },
    ),
    (
        "sums_in_a_struct",
        "local uint terms[64];
         struct { uint a, b, c, d, rest[12]; } global *sums = (global void *)out;
         terms[get_local_id(0)] = in[get_local_id(0)];
         sums[i].a = sums[i].b = sums[i].c = sums[i].d = 0;
         barrier(CLK_LOCAL_MEM_FENCE);
         for (uint j = 0; j < 1024 + in[0]; j++) {
             uint term = terms[j % 64];
             sums[i].a += term, sums[i].b += term >> 1, sums[i].c += term >> 2, sums[i].d += term >> 3;
         }",
        |at| if at % 16 < 4 { (0..1024).map(|j| word(j % 64) >> (at % 16)).fold(0, u32::wrapping_add) } else { 0 },
    ),
    (
        "chain_at_fixed_strides",
        "out[i] = in[i];
         _Pragma(\"unroll\") for (int row = 1; row < 16; row++)
             out[row * COUNT + i] = max(out[row * COUNT + i], out[(row - 1) * COUNT + i] / (2 + in[0]));",
        |at| word(at % COUNT) >> (at / COUNT),
    ),
    (
        "accumulators_and_a_tile",
        "local uint tile[4][17];
         uint sums[16] = {0}, own = get_local_id(0);
         for (uint step = 0; step < 64 + in[0]; step++) {
             tile[own / 16][own % 16] = in[step * 64 + own];
             barrier(CLK_LOCAL_MEM_FENCE);
             for (int row = 0; row < 4; row++)
                 for (int k = 0; k < 16; k++) sums[k] += in[row * COUNT + i + step] * tile[row][k];
             barrier(CLK_LOCAL_MEM_FENCE);
         }
         for (int k = 0; k < 16; k++) out[k * COUNT + i] = sums[k];",
        |at| {
            let product = |n: usize| word(n % 4 * COUNT + at % COUNT + n / 4).wrapping_mul(word(n * 16 + at / COUNT));
            (0..256).map(product).fold(0, u32::wrapping_add)
        },
    ),
];

pub fn workloads() -> Vec<Workload> {
    let steps = STEPS.map(|step| Workload::new(format!("kernel/{}", step.0), move |bench| repeat(bench, step)));
    let sized = [
        Workload::small_and_large("kernel/transpose", transpose),
        Workload::small_and_large("kernel/gather", gather),
        Workload::small_and_large("kernel/structs", structs),
        Workload::small_and_large("kernel/half_storage", half_storage),
    ];
    let shapes =
        SHAPES.map(|shape| Workload::new(format!("kernel/{}", shape.0), move |bench| time_shape(bench, shape)));
    let printing = [("small", 1), ("large", 4096)]
        .map(|(size, lines)| Workload::new(format!("kernel/printf/{size}"), move |bench| printf(bench, lines)));
    steps.into_iter().chain(sized.into_iter().flatten()).chain(shapes).chain(printing).collect()
}

/// Times a kernel `run(out, in)` from `words(count)` to as many words, and checks those.
fn time_map(bench: &Bench, source: &str, count: usize, range: Range, expected: impl Fn(usize) -> u32) -> Duration {
    let (input, output) = (bench.cl.buffer(&words(count)), bench.cl.buffer(&vec![0u32; count]));
    let time = bench.time_kernel(&bench.kernel(source, &[Arg::Buffer(&output), Arg::Buffer(&input)]), range);
    expect(&bench.cl.read(&output), expected);
    time
}

fn time_shape(bench: &Bench, (_, body, expected): Shape) -> Duration {
    let source = format!(
        "#define COUNT {COUNT}
         kernel void run(global uint *out, global const uint *in) {{ uint i = get_global_id(0); {body} }}"
    );
    time_map(bench, &source, 16 * COUNT, Range::grouped([COUNT], [64]), expected)
}

fn repeat(bench: &Bench, (_, statements, effect): Step) -> Duration {
    let source = format!(
        "constant uint primes[] = {{2, 3, 5, 7, 11, 13, 17, 19}};
         kernel void run(global uint *out, global const uint *in) {{
             uint x = in[get_global_id(0)], rounds = {ROUNDS} + in[0];
             for (uint round = 0; round < rounds; round++) {{ {statements} }}
             out[get_global_id(0)] = x;
         }}"
    );
    let count = bench.side * bench.side / 2;
    time_map(bench, &source, count, count.into(), |i| (0..ROUNDS + word(0)).fold(word(i), effect))
}

fn transpose(bench: &Bench, side: usize) -> Duration {
    let source = "
        kernel void run(global uint *out, global const uint *in) {
            local uint tile[8][9];
            size_t side = get_global_size(0), x = get_local_id(0), y = get_local_id(1);
            tile[y][x] = in[get_global_id(1) * side + get_global_id(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            out[(get_group_id(0) * 8 + y) * side + get_group_id(1) * 8 + x] = tile[x][y];
        }";
    time_map(bench, source, side * side, Range::grouped([side; 2], [8; 2]), |i| word(i % side * side + i / side))
}

fn gather(bench: &Bench, side: usize) -> Duration {
    let source = "
        kernel void run(global uint *out, global const uint *in) {
            out[get_global_id(0)] = in[mul_hi(in[get_global_id(0)], (uint)get_global_size(0))];
        }";
    let count = side * side;
    time_map(bench, source, count, count.into(), |i| word(((u64::from(word(i)) * count as u64) >> 32) as usize))
}

fn structs(bench: &Bench, side: usize) -> Duration {
    let source = "
        typedef struct { uint id; ushort low, high; uchar bytes[4]; } Record;
        kernel void run(global Record *out, global const Record *in) {
            Record record = in[get_global_id(0)];
            record.high ^= 1;
            record.bytes[0] ^= 2;
            out[get_global_id(0)] = record;
        }";
    let count = side * side;
    time_map(bench, source, count, (count / 3).into(), |i| word(i) ^ [0, 1 << 16, 2][i % 3])
}

fn half_storage(bench: &Bench, side: usize) -> Duration {
    let source = "
        kernel void run(global half *out, global const half *in) {
            size_t i = get_global_id(0);
            float4 value = vload_half4(i, in);
            vstore_half4(select((float4)0, -value, fabs(value) >= 0x1p-14f), i, out);
        }";
    let negate = |half: u32| if (0x400..=0x7c00).contains(&(half & 0x7fff)) { half ^ 0x8000 } else { 0 };
    let count = side * side;
    time_map(bench, source, count, (count / 2).into(), |i| negate(word(i) & 0xffff) | negate(word(i) >> 16) << 16)
}

fn printf(bench: &Bench, lines: usize) -> Duration {
    let source = r#"kernel void run(float x) { printf("item %u is %.2f\n", (uint)get_global_id(0), x); }"#;
    let kernel = bench.kernel(source, &[Arg::value(1.5f32)]);
    let mut time = Duration::ZERO;
    let printed = capture_stdout(|| time = bench.time_kernel(&kernel, lines));
    let last = format!("item {} is 1.50", lines - 1);
    let runs = printed.lines().filter(|&line| line == last).count();
    assert!(runs > 0 && printed.lines().count() == runs * lines, "lines are missing or wrong");
    time
}

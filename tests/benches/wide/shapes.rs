//! A kernel for each way in which a shader is fitted to its launch. docs/tuning.md describes those.

use std::time::Duration;

use clvk_tests::{Arg, Range};

use crate::algorithms::sum;
use crate::bench::{Bench, Workload, expect, word, words};

const TILE: usize = 16;
const TAPS: usize = 48;

struct Shape {
    name: &'static str,
    /// The range is the whole square, and not one row of tiles.
    is_square: bool,
    /// Gives `out[y * n + x]` from the square `in`, of side `n`.
    body: &'static str,
    expected: fn(usize, usize, usize) -> u32,
}

fn product(x: usize, y: usize, n: usize) -> u32 {
    sum((0..TAPS).map(|k| word(y * n + k).wrapping_mul(word(k * n + x))))
}

const TILED_PRODUCT: Shape = Shape {
    name: "tiled_product",
    is_square: true,
    body: "uint s = 0;
           for (int k = 0; k < min(n, TAPS); k += TILE) {
               a[v][u] = in[y * n + k + u];
               b[v][u] = in[(k + v) * n + x];
               barrier(CLK_LOCAL_MEM_FENCE);
               for (int j = 0; j < TILE; j++) s += a[v][j] * b[j][u];
               barrier(CLK_LOCAL_MEM_FENCE);
           }
           out[i] = s;",
    expected: product,
};

const SHAPES: [Shape; 9] = [
    Shape {
        name: "columns_first",
        is_square: true,
        body: "if (x < n) out[x * n + y] = in[x * n + y] + in[x * n];",
        expected: |x, y, n| word(y * n + x).wrapping_add(word(y * n)),
    },
    Shape {
        name: "plain_product",
        is_square: true,
        body: "out[i] = 0; for (int k = 0; k < min(n, TAPS); k++) out[i] += in[y * n + k] * in[k * n + x];",
        expected: product,
    },
    TILED_PRODUCT,
    Shape {
        name: "tree_of_sums",
        is_square: true,
        body: "a[v][u] = in[i];
               for (int reach = TILE / 2; reach > 0; reach /= 2) {
                   barrier(CLK_LOCAL_MEM_FENCE);
                   if (u < reach) a[v][u] += a[v][u + reach];
               }
               barrier(CLK_LOCAL_MEM_FENCE);
               out[i] = a[v][0];",
        expected: |x, y, n| sum((0..TILE).map(|k| word(y * n + x / TILE * TILE + k))),
    },
    Shape {
        name: "computed_ids",
        is_square: true,
        body: "x = get_group_id(0) * get_local_size(0) + u, y = get_group_id(1) * get_local_size(1) + v;
               out[x * n + y] = in[x * n + y] + 1;",
        expected: |x, y, n| word(y * n + x).wrapping_add(1),
    },
    Shape {
        name: "along_rows",
        is_square: false,
        body: "uint s = 0; for (int k = 0; k < n; k++) s += in[x * n + k] ^ y; out[i] = s;",
        expected: |x, y, n| sum((0..n).map(|k| word(x * n + k) ^ y as u32)),
    },
    Shape {
        name: "loads_behind_stores",
        is_square: false,
        body: "uint s = 0; for (int k = n - TILE + y; k >= 0; k -= TILE) out[k * n + x] = s += in[k * n + x];",
        expected: |x, y, n| sum((y..n).step_by(TILE).map(|k| word(k * n + x))),
    },
    Shape {
        name: "gather_with_a_branch",
        is_square: false,
        body: "uint s = 0;
               for (int k = y; k < n; k++) {
                   uint other = in[in[k * n + x] >> 21];
                   if (other & 4) s += 0xffffffff / other;
               }
               out[i] = s;",
        expected: |x, y, n| {
            let others = (y..n).map(|k| word(word(k * n + x) as usize >> 21));
            sum(others.filter(|other| other & 4 != 0).map(|other| u32::MAX / other))
        },
    },
    Shape {
        name: "linear_search",
        is_square: false,
        body: "int k = 0; for (; k < n * n; k++) if (in[k] == in[x + y]) break; out[i] = k;",
        expected: |x, y, _| (0..=x + y).position(|k| word(k) == word(x + y)).unwrap_or_default() as u32,
    },
];

pub fn workloads() -> Vec<Workload> {
    let workload =
        |shape: Shape| Workload::new(format!("shape/{}", shape.name), move |bench| time(bench, &shape, bench.side));
    // Groups are merged only along an axis that has an even number of them.
    let merged =
        Workload::new("shape/merged_tiles", |bench| time(bench, &TILED_PRODUCT, bench.side.next_multiple_of(4 * TILE)));
    SHAPES.map(workload).into_iter().chain([merged]).collect()
}

fn time(bench: &Bench, Shape { is_square, body, expected, .. }: &Shape, side: usize) -> Duration {
    let source = format!(
        "#define TILE {TILE}
         #define TAPS {TAPS}
         kernel void run(global uint *out, global const uint *in, int n) {{
             local uint a[TILE][TILE], b[TILE][TILE];
             int x = get_global_id(0), y = get_global_id(1), i = y * n + x, u = get_local_id(0), v = get_local_id(1);
             {body}
         }}"
    );
    let rows = if *is_square { side } else { TILE };
    let (input, output) = (bench.cl.buffer(&words(side * side)), bench.cl.buffer(&vec![0u32; side * side]));
    let kernel = bench.kernel(&source, &[Arg::Buffer(&output), Arg::Buffer(&input), Arg::value(side as i32)]);
    let time = bench.time_kernel(&kernel, Range::grouped([side, rows], [TILE, TILE]));
    expect(&bench.cl.read(&output)[..side * rows], |i| expected(i % side, i / side, side));
    time
}

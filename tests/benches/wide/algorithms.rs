//! Kernels as people commonly write them, with no tuning for any device.

use std::time::Duration;

use clvk_tests::{Arg, Range};

use crate::bench::{Bench, Workload, expect, word, words};

const GROUP: usize = 64;
const TAPS: usize = 100;

struct Algorithm {
    name: &'static str,
    /// How many work-items there are for a square of this side.
    items: fn(usize) -> usize,
    /// Gives `out[i]` from the square `in`, of side `n`.
    body: &'static str,
    expected: fn(usize, usize) -> u32,
}

pub fn sum(terms: impl Iterator<Item = u32>) -> u32 {
    terms.fold(0, u32::wrapping_add)
}

fn sorted(indices: impl Iterator<Item = usize>) -> Vec<u32> {
    let mut values: Vec<_> = indices.map(word).collect();
    values.sort_unstable();
    values
}

const ALGORITHMS: [Algorithm; 9] = [
    Algorithm {
        name: "polynomial",
        items: |n| n * n / 4,
        body: "uint s = 0; for (int k = 0; k < min(n, TAPS); k++) s = s * in[i] + in[k]; out[i] = s;",
        expected: |i, n| (0..n.min(TAPS)).fold(0, |s: u32, k| s.wrapping_mul(word(i)).wrapping_add(word(k))),
    },
    Algorithm {
        name: "matrix_by_vector",
        items: |n| n / GROUP * GROUP,
        body: "uint s = 0; for (int k = 0; k < n; k++) s += in[k * n + i] * in[k]; out[i] = s;",
        expected: |i, n| sum((0..n).map(|k| word(k * n + i).wrapping_mul(word(k)))),
    },
    Algorithm {
        name: "matrix_by_matrix",
        items: |n| n * GROUP,
        body: "int x = i % n, y = i / n; out[i] = 0; for (int k = 0; k < n; k++) out[i] += in[y * n + k] * in[k * n + x];",
        expected: |i, n| sum((0..n).map(|k| word(i / n * n + k).wrapping_mul(word(k * n + i % n)))),
    },
    Algorithm {
        name: "strided_sum",
        items: |n| n * GROUP / 2,
        body: "uint s = 0; for (size_t k = i; k < n * n; k += get_global_size(0)) s += in[k]; out[i] = s;",
        expected: |i, n| sum((i..n * n).step_by(n * GROUP / 2).map(word)),
    },
    Algorithm {
        name: "flat_index",
        items: |n| n * n,
        body: "out[i] = in[i / n * n + (n - 1 - i % n)];",
        expected: |i, n| word(i / n * n + n - 1 - i % n),
    },
    Algorithm {
        name: "median",
        items: |n| n * n / 4,
        body: "uint v[9];
               for (int k = 0; k < 9; k++) {
                   uint x = in[i + k / 3 * n + k % 3];
                   int j = k;
                   for (; j > 0 && v[j - 1] > x; j--) v[j] = v[j - 1];
                   v[j] = x;
               }
               out[i] = v[4];",
        expected: |i, n| sorted((0..9).map(|k| i + k / 3 * n + k % 3))[4],
    },
    Algorithm {
        name: "scan_with_both_fences",
        items: |n| n * n,
        body: "t[l] = in[i];
               for (int d = 1; d < GROUP; d *= 2) {
                   barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
                   uint before = l >= d ? t[l - d] : 0;
                   barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
                   t[l] += before;
               }
               out[i] = t[l];",
        expected: |i, _| sum((i - i % GROUP..=i).map(word)),
    },
    Algorithm {
        name: "bitonic_sort",
        items: |n| n * n,
        body: "t[l] = in[i];
               for (int k = 2; k <= get_local_size(0); k *= 2)
                   for (int j = k / 2; j > 0; j /= 2) {
                       barrier(CLK_LOCAL_MEM_FENCE);
                       int p = l ^ j;
                       if (p > l && (t[l] > t[p]) == !(l & k)) { uint x = t[l]; t[l] = t[p]; t[p] = x; }
                   }
               barrier(CLK_LOCAL_MEM_FENCE);
               out[i] = t[l];",
        expected: |i, _| sorted((i - i % GROUP..).take(GROUP))[i % GROUP],
    },
    Algorithm {
        name: "async_copy",
        items: |n| n * n,
        body: "event_t copy = async_work_group_copy(t, in + get_group_id(0) * GROUP, GROUP, 0);
               wait_group_events(1, &copy);
               out[i] = t[GROUP - 1 - l];",
        expected: |i, _| word(i ^ (GROUP - 1)),
    },
];

pub fn workloads() -> Vec<Workload> {
    let workload = |algorithm: Algorithm| {
        Workload::new(format!("algorithm/{}", algorithm.name), move |bench| time(bench, &algorithm))
    };
    ALGORITHMS.map(workload).into()
}

fn time(bench: &Bench, Algorithm { items, body, expected, .. }: &Algorithm) -> Duration {
    let source = format!(
        "#define GROUP {GROUP}
         #define TAPS {TAPS}
         kernel void run(global uint *out, global const uint *in, int n) {{
             local uint t[GROUP];
             size_t i = get_global_id(0);
             int l = get_local_id(0);
             {body}
         }}"
    );
    let (side, count) = (bench.side, items(bench.side));
    let (input, output) = (bench.cl.buffer(&words(side * side)), bench.cl.buffer(&vec![0u32; count]));
    let kernel = bench.kernel(&source, &[Arg::Buffer(&output), Arg::Buffer(&input), Arg::value(side as i32)]);
    let time = bench.time_kernel(&kernel, Range::grouped([count], [GROUP]));
    expect(&bench.cl.read(&output), |i| expected(i, side));
    time
}

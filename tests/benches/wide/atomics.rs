//! Histograms, with each kind of atomic that kernels use for them.

use std::time::Duration;

use clvk_tests::{Arg, Range};

use crate::bench::{Bench, Workload, expect, word, words};

#[derive(Clone, Copy)]
struct Histogram {
    name: &'static str,
    extension: Option<&'static str>,
    /// Each is a pair of words, so that any kind fits.
    bins: usize,
    statements: &'static str,
    /// What a bin holds after so many additions.
    contents: fn(u32) -> u64,
}

const GLOBAL: Histogram = Histogram {
    name: "global",
    extension: None,
    bins: 4096,
    statements: "atomic_inc(bins + 2 * bin);",
    contents: u64::from,
};

const HISTOGRAMS: [Histogram; 8] = [
    GLOBAL,
    Histogram { name: "few_bins", bins: 256, ..GLOBAL },
    Histogram { name: "one_counter", bins: 1, ..GLOBAL },
    // The compiler cannot tell that all work-items add the same amount, or use the same bin.
    Histogram {
        name: "varied_amounts",
        statements: "atomic_add(bins + 2 * bin, 1 + (bin == get_global_size(0)));",
        ..GLOBAL
    },
    Histogram {
        name: "one_busy_bin",
        bins: 1,
        statements: "atomic_inc(bins + 2 * (in[get_global_id(0)] == 1));",
        ..GLOBAL
    },
    Histogram {
        name: "local",
        bins: 16,
        statements: "
            local uint own[BINS];
            size_t lane = get_local_id(0);
            if (lane < BINS) own[lane] = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            atomic_inc(own + bin);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (lane < BINS) atomic_add(bins + 2 * lane, own[lane]);",
        ..GLOBAL
    },
    Histogram {
        name: "float_by_exchange",
        bins: 65536,
        statements: "
            uint seen = 0, expected;
            do {
                expected = seen;
                seen = atomic_cmpxchg(bins + 2 * bin, expected, as_uint(as_float(expected) + 1));
            } while (seen != expected);",
        contents: |count| (count as f32).to_bits().into(),
        ..GLOBAL
    },
    Histogram {
        name: "64_bit",
        extension: Some("cl_khr_int64_base_atomics"),
        statements: "atom_add((global ulong *)bins + bin, 0xfffffffful);",
        contents: |count| u64::from(count) * 0xffff_ffff,
        ..GLOBAL
    },
];

pub fn workloads() -> Vec<Workload> {
    let workload = |histogram: Histogram| {
        Workload::new(format!("atomic/{}", histogram.name), move |bench| count(bench, histogram))
            .needing(histogram.extension)
    };
    HISTOGRAMS.map(workload).into()
}

fn count(bench: &Bench, Histogram { extension, bins, statements, contents, .. }: Histogram) -> Duration {
    let pragma = extension.map(|name| format!("#pragma OPENCL EXTENSION {name} : enable")).unwrap_or_default();
    let source = format!(
        "{pragma}
         #define BINS {bins}
         kernel void run(global uint *bins, global const uint *in) {{
             uint bin = in[get_global_id(0)] % BINS;
             {statements}
         }}"
    );
    let items = bench.side * bench.side;
    let (input, output) = (bench.cl.buffer(&words(items)), bench.cl.buffer(&vec![0u64; bins]));
    let kernel = bench.kernel(&source, &[Arg::Buffer(&output), Arg::Buffer(&input)]);
    let time = bench.time(|| {
        bench.cl.queue.try_fill((&output, 0), 0u32, 8 * bins, &[]).expect("clearing");
        bench.launch(&kernel, Range::grouped([items], [128]));
    });
    let mut counts = vec![0; bins];
    (0..items).for_each(|i| counts[word(i) as usize % bins] += 1);
    expect(&bench.cl.read(&output), |bin| contents(counts[bin]));
    time
}

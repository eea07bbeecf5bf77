//! One function of each family, at each precision.

use std::time::Duration;

use clvk_tests::Arg;

use crate::bench::{Bench, Workload, expect_near};

const STEPS: u32 = 64;

/// A name, an expression of `x` and `y`, which lie in (0, 1), and its value.
type Family = (&'static str, &'static str, fn(f64, f64) -> f64);

const FAMILIES: [Family; 19] = [
    ("fma", "fma(fma(fma(fma(x, x, y), x, y), x, y), x, y)", |x, y| (((x * x + y) * x + y) * x + y) * x + y),
    ("divide", "y / x", |x, y| y / x),
    ("sqrt", "sqrt(x)", |x, _| x.sqrt()),
    ("rsqrt", "rsqrt(x)", |x, _| 1.0 / x.sqrt()),
    ("cbrt", "cbrt(x)", |x, _| x.cbrt()),
    ("hypot", "hypot(x, y)", f64::hypot),
    ("exp", "exp(4 * x)", |x, _| (4.0 * x).exp()),
    ("log", "log(x)", |x, _| x.ln()),
    ("log1p", "log1p(x)", |x, _| x.ln_1p()),
    ("pow", "pow(x, y)", f64::powf),
    ("sin", "sin(16 * x)", |x, _| (16.0 * x).sin()),
    ("sin_and_cos", "sin(16 * x) + cos(16 * x)", |x, _| (16.0 * x).sin() + (16.0 * x).cos()),
    ("tan", "tan(x)", |x, _| x.tan()),
    ("asin", "asin(x)", |x, _| x.asin()),
    ("atan2", "atan2(y, x)", |x, y| y.atan2(x)),
    ("tanh", "tanh(2 * x)", |x, _| (2.0 * x).tanh()),
    ("erf", "erf(2 * x)", |x, _| libm::erf(2.0 * x)),
    ("tgamma", "tgamma(4 * x)", |x, _| libm::tgamma(4.0 * x)),
    ("fmod", "fmod(64 * x, y)", |x, y| 64.0 * x % y),
];

pub fn workloads() -> Vec<Workload> {
    let types = [("float", None, 1e-4), ("double", Some("cl_khr_fp64"), 1e-6), ("half", Some("cl_khr_fp16"), 0.05)];
    let mut workloads = Vec::new();
    for (name, extension, tolerance) in types {
        let pragma = extension.map(|name| format!("#pragma OPENCL EXTENSION {name} : enable")).unwrap_or_default();
        for family in FAMILIES {
            let prelude = format!("{pragma}\ntypedef {name} T;");
            let run = move |bench: &Bench| sum_of(bench, &prelude, family, tolerance);
            workloads.push(Workload::new(format!("maths/{name}/{}", family.0), run).needing(extension));
        }
    }
    workloads
}

/// Every argument is exact, even as a half.
fn sum_of(bench: &Bench, prelude: &str, (_, expression, reference): Family, tolerance: f64) -> Duration {
    let source = format!(
        "{prelude}
         kernel void run(global float *means, uint steps) {{
             uint i = get_global_id(0);
             T x = (i % 256 + 64) / 512.0f, y = (i % 191 + 32) / 256.0f, sum = 0;
             for (uint step = 0; step < steps; step++, x += (T)0x1p-8f) sum += {expression};
             means[i] = (float)sum * (1.0f / {STEPS});
         }}"
    );
    let count = bench.side * bench.side / 2;
    let means = bench.cl.buffer(&vec![0f32; count]);
    let time = bench.time_kernel(&bench.kernel(&source, &[Arg::Buffer(&means), Arg::value(STEPS)]), count);
    expect_near(&bench.cl.read(&means), tolerance, |i| {
        let (x, y) = ((i % 256 + 64) as f64 / 512.0, (i % 191 + 32) as f64 / 256.0);
        (0..STEPS).map(|step| reference(x + f64::from(step) / 256.0, y)).sum::<f64>() / f64::from(STEPS)
    });
    time
}

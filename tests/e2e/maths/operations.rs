//! The basic operations on doubles and halves, which must give the host's bits whether the device has the type or not.

use clvk_tests::{Arg, Cl, output_of, process, processes, tests};
use fastrand::Rng;
use half::f16;

use super::arguments::Float;

tests!([Android7, Android14]: doubles_round_as_the_hosts_do);
tests!([Android11]: halves_round_after_each_operation, a_setting_lists_the_emulated_types);
processes!(print_listed_types);

const CASES: usize = 20_000;

/// Of any size, or near to `near` in size; with runs of equal bits, which make ties and long carries.
fn awkward_double(random: &mut Rng, near: f64) -> f64 {
    let run = u64::MAX << random.u32(..64) >> random.u32(12..64);
    let fraction = [random.u64(..), run, !run, 0, near.to_bits() ^ run >> random.u32(..64)][random.usize(..5)];
    let own = (near.to_bits() >> 52 & 0x7ff) as i64;
    let choices = [random.i64(0..2048), own, own + random.i64(-60..60), random.i64(0..3), random.i64(2045..2048)];
    let exponent = choices[random.usize(..5)].clamp(0, 2047) as u64;
    f64::from_bits(u64::from(random.bool()) << 63 | exponent << 52 | fraction << 12 >> 12)
}

fn doubles_round_as_the_hosts_do() {
    type Reference = fn(f64, f64, f64) -> f64;
    let operations: [(&str, Reference); 14] = [
        ("x + y", |x, y, _| x + y),
        ("x - y", |x, y, _| x - y),
        ("x * y", |x, y, _| x * y),
        ("x / y", |x, y, _| x / y),
        ("fma(x, y, z)", libm::fma),
        ("sqrt(x)", |x, _, _| x.sqrt()),
        ("floor(x)", |x, _, _| x.floor()),
        ("ceil(x)", |x, _, _| x.ceil()),
        ("rint(x)", |x, _, _| x.round_ties_even()),
        ("(float)x", |x, _, _| (x as f32).into()),
        ("as_long(x) >> (as_long(y) & 63)", |x, y, _| (x.to_bits() as i64 >> (y.to_bits() & 63)) as f64),
        ("as_ulong(x)", |x, _, _| x.to_bits() as f64),
        ("convert_long_sat(x)", |x, _, _| x as i64 as f64),
        ("(x < y) + 2 * (x == y) + 4 * (x >= y)", |x, y, _| {
            (u8::from(x < y) + 2 * u8::from(x == y) + 4 * u8::from(x >= y)).into()
        }),
    ];
    let mut random = Rng::with_seed(1);
    let case = |_| {
        let x = awkward_double(&mut random, 4096.0);
        let near = if random.bool() { x } else { 1.0 };
        let y = awkward_double(&mut random, near);
        [x, y, if random.u8(..4) == 0 { -(x * y) } else { awkward_double(&mut random, x * y) }]
    };
    let cases: Vec<_> = (0..CASES).map(case).collect();
    let cl = Cl::open();
    let (inputs, results) = (cl.buffer(&cases), cl.buffer(&vec![0f64; CASES]));
    for (expression, reference) in operations {
        let source = format!(
            "kernel void k(global double *out, global double *in) {{
                 int id = get_global_id(0);
                 double x = in[3 * id], y = in[3 * id + 1], z = in[3 * id + 2];
                 out[id] = {expression};
             }}"
        );
        cl.run(&cl.build(source, ""), "k", CASES, &[&results, &inputs].map(Arg::Buffer));
        for (&[x, y, z], result) in cases.iter().zip(cl.read::<f64>(&results)) {
            let expected = reference(x, y, z);
            let is_right = result.to_bits() == expected.to_bits() || result.is_nan() && expected.is_nan();
            assert!(is_right, "{expression} is {result:e}, not {expected:e}, for {x:e}, {y:e}, {z:e}");
        }
    }
}

fn halves_round_after_each_operation() {
    let cl = Cl::open();
    let program = cl.build(
        "#pragma OPENCL FP_CONTRACT OFF
         kernel void k(global half *out, global half4 *in) {
             half4 v = in[get_global_id(0)];
             out[get_global_id(0)] = (v.x * v.y + v.z) - v.w;
         }",
        "",
    );
    let mut random = Rng::with_seed(1);
    let cases: Vec<[f16; 4]> = (0..CASES).map(|_| [(); 4].map(|()| f16::from_bits(random.u16(..)))).collect();
    let results = cl.buffer(&vec![f16::ZERO; CASES]);
    cl.run(&program, "k", CASES, &[&results, &cl.buffer(&cases)].map(Arg::Buffer));
    for (case, result) in cases.iter().zip(cl.read::<f16>(&results)) {
        let ([x, y, z, w], round) = (case.map(f16::widen), |exact| f16::nearest(exact).widen());
        let product = if (x * y).is_finite() { round(x * y) } else { x * y };
        let sum = if (product + z).is_finite() { round(product + z) } else { product + z };
        let expected = if (sum - w).is_finite() { round(sum - w) } else { sum - w };
        assert!(
            result.widen() == expected || result.is_nan() && expected.is_nan(),
            "{result}, not {expected}, for {case:?}"
        );
    }
}

/// Also the size of an unsuffixed literal, in a program that does not name the type and in one that does.
fn print_listed_types() {
    let cl = Cl::open();
    let literal_bytes = |declaration: &str| {
        let out = cl.buffer(&[0]);
        let source = format!("kernel void k(global int *out) {{ *out = sizeof 0.5; {declaration} }}");
        cl.run(&cl.build(source, ""), "k", 1, &[Arg::Buffer(&out)]);
        cl.read::<i32>(&out)[0]
    };
    print!("{} {} {:?}", cl.supports("cl_khr_fp16"), cl.supports("cl_khr_fp64"), ["", "double2 d;"].map(literal_bytes));
}

fn a_setting_lists_the_emulated_types() {
    assert_eq!(output_of(&mut process(print_listed_types)), "false false [4, 8]");
    let listed = output_of(process(print_listed_types).env("CLVK_EMULATED_EXTENSIONS", "cl_khr_fp16,cl_khr_fp64"));
    assert_eq!(listed, "true true [8, 8]");
}

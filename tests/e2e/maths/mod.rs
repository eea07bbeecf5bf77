//! The maths built-ins against the specification's error bounds, on special and seeded random arguments.

mod arguments;
mod functions;
mod identities;
mod operations;

use std::fmt::Write;

use arguments::{Arguments, Float};
use clvk_tests::sys::*;
use clvk_tests::{Arg, Cl, skip, tests};
use functions::{CORRECTLY_ROUNDED, FUNCTIONS, Function, REDUCED_PRECISION};
use half::f16;

tests!([Physical, Android7]: single_precision, reduced_precision, correctly_rounded_division_and_root);
tests!([Physical, Android11, Android14]: half_precision);
tests!([Physical]: double_precision);
tests!([Android11]: emulated_double_precision);

fn single_precision() {
    check::<f32>(&Cl::open(), FUNCTIONS, "");
}

fn reduced_precision() {
    check::<f32>(&Cl::open(), REDUCED_PRECISION, "");
}

fn correctly_rounded_division_and_root() {
    let cl = Cl::open();
    if cl.device_info::<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT == 0 {
        skip("the device does not offer it");
    }
    check::<f32>(&cl, CORRECTLY_ROUNDED, "-cl-fp32-correctly-rounded-divide-sqrt");
}

fn half_precision() {
    check::<f16>(&Cl::open(), FUNCTIONS, "");
}

fn double_precision() {
    check::<f64>(&Cl::open(), FUNCTIONS, "");
}

/// A sample, since each takes long to compile, and all are made of the operations that `operations` checks.
fn emulated_double_precision() {
    check::<f64>(&Cl::open(), FUNCTIONS.iter().step_by(12), "");
}

fn check<'a, T: Float>(cl: &Cl, functions: impl IntoIterator<Item = &'a Function>, options: &str) {
    let functions: Vec<_> = functions.into_iter().collect();
    // A type that is emulated, and so not listed, has no configuration and keeps its denormals.
    let configuration = cl.device_info::<cl_device_fp_config>(T::CONFIGURATION);
    let flushes = configuration != 0 && configuration & CL_FP_DENORM == 0;
    let program = cl.build(source::<T>(&functions), options);
    let cases = arguments::cases::<T>();
    let floats: Vec<T> = cases.iter().flat_map(|case| [case.x, case.y, case.z]).map(T::nearest).collect();
    let integers: Vec<i32> = cases.iter().map(|case| case.n).collect();
    let [floats, integers] = [cl.buffer(&floats), cl.buffer(&integers)];
    let results = cl.buffer(&vec![T::nearest(0.0); cases.len()]);

    let (mut report, mut failures) = (String::new(), String::new());
    for (index, function) in functions.iter().enumerate() {
        cl.run(&program, &format!("k{index}"), cases.len(), &[&results, &floats, &integers].map(Arg::Buffer));
        let measured = cl.read::<T>(&results).into_iter().zip(&cases).map(|(result, &case)| {
            (error::<T>(function, case, result.widen(), flushes || function.ignores_denormals()), result.widen(), case)
        });
        let (worst, result, case) = measured.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are cases");
        writeln!(report, "{}: {worst:.1}", function.expression).unwrap();
        if worst > function.bounds[T::COLUMN] {
            let (expression, expected) = (function.expression, (function.reference)(case));
            writeln!(failures, "{expression}: {worst:.2} ULP; {result:e} for {expected:e} at {case:?}").unwrap();
        }
    }
    if let Some(path) = std::env::var_os("CLVK_TEST_WORST_ERRORS") {
        std::fs::write(path, report).expect("writing the worst errors");
    }
    assert!(failures.is_empty(), "{failures}");
}

fn source<T: Float>(functions: &[&Function]) -> String {
    let mut source = format!("{}\ntypedef {} T;\n", T::PRAGMA, T::NAME);
    for (index, Function { expression, .. }) in functions.iter().enumerate() {
        writeln!(
            source,
            "kernel void k{index}(global T *results, global const T *floats, global const int *integers) {{
                 size_t i = get_global_id(0);
                 T x = floats[3 * i], y = floats[3 * i + 1], z = floats[3 * i + 2], second;
                 int n = integers[i], whole;
                 results[i] = ({expression});
             }}"
        )
        .unwrap();
    }
    source
}

/// The least error over the answers that the specification allows.
fn error<T: Float>(function: &Function, case: Arguments, result: f64, flushes: bool) -> f64 {
    let bound = function.bounds[T::COLUMN];
    let is_denormal = |value: f64| value != 0.0 && value.abs() < T::LEAST_NORMAL;
    let readings = |value: f64| if flushes && is_denormal(value) { vec![value, 0.0, -0.0] } else { vec![value] };
    let is_flushed = flushes && [case.x, case.y, case.z].into_iter().any(is_denormal);
    let mut least = f64::INFINITY;
    for x in readings(case.x) {
        for y in readings(case.y) {
            for z in readings(case.z) {
                let exact = (function.reference)(Arguments { x, y, z, ..case });
                let underflows =
                    flushes && (exact != 0.0 || is_flushed) && exact.abs() - bound * T::ulp(0.0) < T::LEAST_NORMAL;
                let is_allowed_zero = result == 0.0 && (underflows || (exact == 0.0 && function.ignores_zero_sign()));
                let expected = if bound == 0.0 { T::nearest(exact).widen() } else { exact };
                least = least.min(if is_allowed_zero { 0.0 } else { ulps::<T>(result, expected) });
            }
        }
    }
    least
}

fn ulps<T: Float>(result: f64, exact: f64) -> f64 {
    let is_special = !exact.is_finite() || result.is_nan() || (exact == 0.0 && result == 0.0);
    if is_special || (result.is_infinite() && T::nearest(exact).widen() == result) {
        let is_same = (result.is_nan() && exact.is_nan()) || result.to_bits() == T::nearest(exact).widen().to_bits();
        return if is_same { 0.0 } else { f64::INFINITY };
    }
    // An overflow counts as the number after the greatest.
    let overflow = if result.is_infinite() { 1.0 } else { 0.0 };
    (result.clamp(-T::GREATEST, T::GREATEST) - exact).abs() / T::ulp(exact) + overflow
}

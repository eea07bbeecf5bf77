//! The algebraic identities that drivers apply, on the infinities, NaNs and signed zeros for which they do not hold.

use std::fmt::Write;

use clvk_tests::{Arg, Cl, tests};
use half::f16;

use super::arguments::Float;

tests!(floats_keep_special_values);
tests!([Android11]: floats_that_are_not_fused_keep_them);
tests!([Physical, Android11, Android14]: halves_keep_special_values);
// Emulated doubles are integers to a driver, and `operations` checks them.
tests!([Physical]: doubles_keep_special_values);
tests!(a_constant_divisor_gives_what_the_same_argument_does);

const ZERO: f64 = 0.0;
const ONE: f64 = 1.0;
const TWO: f64 = 2.0;
const INF: f64 = f64::INFINITY;
const NOT_A_NUMBER: f64 = f64::NAN;
const INPUTS: [f64; 10] = [0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 2.0, INF, -INF, f64::NAN];
/// A driver's time grows faster than a kernel's length, and each pipeline has a cost too.
const PER_KERNEL: usize = 12;

/// The constants and functions of the tables, in OpenCL C.
const PRELUDE: &str = r#"
    #define ZERO ((T)0)
    #define ONE ((T)1)
    #define TWO ((T)2)
    #define INF ((T)INFINITY)
    #define NOT_A_NUMBER ((T)NAN)
    #define pick(condition, a, b) ((condition) ? (a) : (b))
    #define flag(condition) ((T)(condition))
    #define whole(a) (fabs(a) < 3 ? (T)(int)(a) : ONE)
    #define natural(a) (fabs(a) < 1 ? (T)(uint)(a) : ONE)
    // Only a driver's optimiser sees that these are `x` again, and zero.
    #define reloaded(a) in[(id + 7) * 3 - 21]
    #define late_zero() ((T)((id + 1) * 3 - id * 3 - 3))
    // Only a variant for the launch knows this one.
    #define launch_zero() ((T)get_global_offset(0))
    // Only a driver unrolls these loops.
    #define THRICE _Pragma("nounroll") for (int k = 0; k < 3; k++)
    T counted(T a) { T sum = -ZERO; THRICE sum += a * (T)k; return sum; }
    T stepped(T a) { T sum = -ZERO, step = -ONE; THRICE sum += a * fabs(step), step += ONE; return sum; }
    T zero_scaled(T a) { T product = ZERO; THRICE product *= a; return product; }
    T zero_added(T a) { T sum = ZERO; THRICE sum += a; return sum; }
    T lagging(T a) { T sum = ZERO, last = a; THRICE sum += a - last, last = ONE; return sum; }
    T tabled(T a) { T table[40] = {0, 1, 2}, sum = -ZERO; THRICE sum += a * table[k]; return sum; }
"#;

fn pick(condition: bool, a: f64, b: f64) -> f64 {
    if condition { a } else { b }
}

fn flag(condition: bool) -> f64 {
    u8::from(condition).into()
}

fn whole(a: f64) -> f64 {
    pick(a.abs() < 3.0, (a as i32).into(), ONE)
}

fn natural(a: f64) -> f64 {
    pick(a.abs() < 1.0, ZERO, ONE)
}

struct Identity {
    text: &'static str,
    reference: fn(f64, f64, f64) -> f64,
}

/// Each expression is both Rust and OpenCL C.
macro_rules! identities {
    ($x:ident, $y:ident, $z:ident: $($expression:expr;)*) => {
        &[$(Identity { text: stringify!($expression), reference: |$x, $y, $z| { _ = ($x, $y, $z); $expression } }),*]
    };
}

#[expect(non_upper_case_globals, reason = "these have their names in OpenCL C")]
mod functions {
    pub const fabs: fn(f64) -> f64 = f64::abs;
    pub const copysign: fn(f64, f64) -> f64 = f64::copysign;
    pub const floor: fn(f64) -> f64 = f64::floor;
    pub const ceil: fn(f64) -> f64 = f64::ceil;
    pub const trunc: fn(f64) -> f64 = f64::trunc;
    pub const sqrt: fn(f64) -> f64 = f64::sqrt;
    pub const exp2: fn(f64) -> f64 = f64::exp2;
    pub const log2: fn(f64) -> f64 = f64::log2;
    pub const fmin: fn(f64, f64) -> f64 = f64::min;
    pub const fmax: fn(f64, f64) -> f64 = f64::max;
    pub const fma: fn(f64, f64, f64) -> f64 = f64::mul_add;
    pub const reloaded: fn(f64) -> f64 = |a| a;
    pub const late_zero: fn() -> f64 = || 0.0;
    pub const launch_zero: fn() -> f64 = || 0.0;
    pub const counted: fn(f64) -> f64 = |a| a * 0.0 + a + a * 2.0;
    pub const stepped: fn(f64) -> f64 = |a| a + a * 0.0 + a;
    pub const zero_scaled: fn(f64) -> f64 = |a| 0.0 * a * a * a;
    pub const zero_added: fn(f64) -> f64 = |a| 0.0 + a + a + a;
    pub const lagging: fn(f64) -> f64 = |a| 0.0 + (a + -a) + (a - 1.0) + (a - 1.0);
    pub const tabled: fn(f64) -> f64 = counted;
}
use functions::*;

#[expect(clippy::eq_op, clippy::neg_cmp_op_on_partial_ord, clippy::double_comparisons, clippy::manual_range_contains)]
const EXACT: &[Identity] = identities! { x, y, z:
    x - x; x + -x; -x + x; x / x; x / -x; fabs(x) - fabs(x); x * y - x * y; (x + y) - (y + x); x - fabs(x);
    x + ZERO; x - ZERO; ZERO - x; -ZERO - x; x + -ZERO; x - -ZERO; (x + ZERO) * y; -(ZERO - x);
    x * ZERO; x * -ZERO; ZERO / x; -ZERO / x; x / ZERO; x / -ZERO; x * ONE; x * -ONE; x / ONE; ONE / (ONE / x);
    x * ZERO + y; x * y + ZERO; x * y - ZERO; ZERO - x * y; x * ZERO - y; ZERO / x + y;
    fma(x, ZERO, y); fma(x, y, ZERO); fma(x, y, -ZERO); fma(x, ONE, -x); fma(x, y, -(x * y));
    x + INF; x - INF; x * INF; x / INF; INF / x; INF - x; x + NOT_A_NUMBER; x * NOT_A_NUMBER; x * INF + y;
    (x + y) - x; (x - y) + y; x - (x + y); x + (y - x); (x * y) / y; (x / y) * y; (x + ONE) - ONE; x * TWO - x;
    x * y + x * -y; x * y + -x * y; x * y - -x * -y; x * TWO + x * -TWO; x / y + x / -y; (x + y) + (-x - y);
    x * y + x * z; x * y - x * z; (x + x) - x; x * (ONE - z) + y * z; x + z * (y - x); x / y / z;
    -(x - y); -(x + y); -(x * y); -(x * y + z); -(x - y) * z; ONE / -(x - y); -x - y; -x * -y; -(x + ONE);
    x * flag(y < z); x + flag(y < z) * y; x * (ONE - flag(y < z)) + y * flag(y < z); x * pick(y < z, ONE, ZERO);
    x + pick(y < z, y, ZERO); x * pick(y < z, ZERO, y); x - pick(y < z, x, y); pick(y < z, ZERO, y) / x;
    pick(x < y, -ONE, ZERO); pick(x < y, ZERO, -ONE); pick(x < y, ONE, -ZERO); x * floor(flag(y < z)); x * ceil(flag(y < z));
    copysign(x, -ONE) + fabs(x); copysign(x, ONE) - fabs(x); fabs(pick(x < y, -ZERO, z * z));
    -flag(x < y); flag(x < y) * flag(y < z); -flag(x < y) + ZERO;
    pick(x == ZERO, ZERO, x); pick(x != ZERO, x, ZERO); pick(x == y, y, x); pick(x == ZERO, ZERO, x * y);
    pick(y == ZERO, ZERO, x) * pick(x == ZERO, ZERO, y); pick(x == ZERO, y, x + y);
    pick(x < y, x, y); pick(x < y, y, x); pick(x >= y, x, y); pick(x <= y, x, y); pick(x > ZERO, x, ZERO);
    pick(x < ZERO, ZERO, x); pick(x < ZERO, -x, x); pick(x >= ZERO, x, -x); pick(x > ZERO, x, -x);
    pick(x > ONE, ONE, pick(x < ZERO, ZERO, x)); flag(x > ZERO) - flag(x < ZERO);
    flag(x == x); flag(x != x); flag(x <= x); flag(x < x); flag(x - x == ZERO); flag(x * ZERO == ZERO);
    flag(!(x < y)); flag(!(x >= y)); flag(x < y || x >= y); flag(x < y || x > y); flag(x < y && x < z);
    flag(x < z && y < z); flag(x >= y && x >= z); flag(x < y || x < z); flag(x >= ZERO && x <= ONE);
    flag(x + y < x); flag(x + y >= x); flag(x + y == x); flag(x + ONE < TWO); flag(x + ONE > x);
    flag(x - y >= ZERO); flag(x - y <= ZERO); flag(x - y == ZERO); flag(x - y != ZERO); flag(x + y == ZERO);
    flag(x - y < ZERO); flag(-(x + y) >= ZERO); flag(fabs(x - y) <= ZERO); flag(fmin(x - y, z) >= ZERO);
    flag(fabs(x) > ZERO); flag(fabs(x) >= ZERO); flag(-fabs(x) < ZERO); flag(x * x >= ZERO); flag(x * x > ZERO);
    flag(x * x + ONE > ZERO); flag(x * x != ZERO); flag(exp2(x) >= ZERO); flag(sqrt(x) >= ZERO); flag(x >= -x);
    flag(x < INF); flag(x <= INF); flag(x == INF); flag(x != INF); flag(fabs(x) == INF); flag(x > -INF);
    flag(x * y == x * y); flag(x + y != x + y); flag(x / y != x / y); flag(fmax(x, y) >= x); flag(fmin(x, y) <= x);
    whole(x); natural(x); x - whole(x); floor(x); ceil(x); trunc(x); x - floor(x); x - (x - floor(x));
    sqrt(x) * sqrt(x); sqrt(x * x); ONE / sqrt(x); exp2(log2(x)); log2(exp2(x)); exp2(x) * exp2(y);
    x - reloaded(x); x / reloaded(x); flag(x == reloaded(x)); flag(x != reloaded(x)); x * y - reloaded(x) * y;
    x * late_zero(); x + late_zero(); late_zero() - x; late_zero() / x;
    x * (ZERO - launch_zero()); x * (launch_zero() + -ZERO); x + ZERO / launch_zero();
    counted(x); stepped(x); zero_scaled(x); zero_added(x); lagging(x); tabled(x);
};

/// OpenCL lets a minimum or maximum of two zeros be either.
const EXTREMES: &[Identity] = identities! { x, y, z:
    fmin(x, y); fmax(x, y); fmin(x, INF); fmax(x, -INF); fmax(x, INF); fmin(x, NOT_A_NUMBER); fmax(x, ZERO);
    fmax(fmin(x, ONE), ZERO); fmin(fmax(x, ZERO), ONE); fmin(fmax(x, -ONE), ZERO); fmax(fmin(x, ZERO), -ONE);
    fmax(fmin(x, TWO), -TWO); fmax(fabs(x), ZERO); fmax(x * x, ZERO); fmin(-fabs(x), ONE); fmax(x, -x);
    fmin(x, fabs(x)); fmin(fmax(x, y), x); fmax(fmin(x, y), x); -fmax(-x, -y); fmax(-fmin(x, y), x);
    ONE - fmin(fmax(x, ZERO), ONE); fmin(fmax(x * x + ONE, ZERO), ONE); fmin(fmin(x, y), z);
};

fn floats_keep_special_values() {
    check::<f32>(&Cl::open(), "ON");
}

fn floats_that_are_not_fused_keep_them() {
    check::<f32>(&Cl::open(), "OFF");
}

fn halves_keep_special_values() {
    check::<f16>(&Cl::open(), "ON");
}

fn doubles_keep_special_values() {
    check::<f64>(&Cl::open(), "ON");
}

fn check<T: Float>(cl: &Cl, contraction: &str) {
    let cases: Vec<[f64; 3]> =
        (0..1000).map(|number| [number % 10, number / 10 % 10, number / 100].map(|at| INPUTS[at])).collect();
    let identities: Vec<_> = EXACT.iter().chain(EXTREMES).collect();
    // Each has its own copy of the inputs, because many rules apply only to values that nothing else uses.
    let mut source =
        format!("#pragma OPENCL FP_CONTRACT {contraction}\n{}\ntypedef {} T;\n{PRELUDE}", T::PRAGMA, T::NAME);
    for (index, Identity { text, .. }) in identities.iter().enumerate() {
        let first = index * cases.len();
        if index % PER_KERNEL == 0 {
            write!(source, "kernel void k{index}(global T *out, global const T *in) {{").unwrap();
        }
        let inputs = "T x = in[3 * id], y = in[3 * id + 1], z = in[3 * id + 2]";
        writeln!(source, "{{ int id = get_global_id(0) + {first}; {inputs}; out[id] = {text}; }}").unwrap();
        if (index + 1) % PER_KERNEL == 0 || index + 1 == identities.len() {
            source += "}\n";
        }
    }
    let program = cl.build(source, "");
    let inputs: Vec<T> = cases.as_flattened().iter().copied().map(T::nearest).collect();
    let results = cl.buffer(&vec![T::nearest(7.0); cases.len() * identities.len()]);
    let inputs = cl.buffer(&inputs.repeat(identities.len()));
    for index in (0..identities.len()).step_by(PER_KERNEL) {
        cl.run(&program, &format!("k{index}"), cases.len(), &[&results, &inputs].map(Arg::Buffer));
    }

    let mut failures = String::new();
    for (index, (identity, results)) in identities.iter().zip(cl.read::<T>(&results).chunks(cases.len())).enumerate() {
        let wrong = cases.iter().zip(results).find_map(|(&[x, y, z], result)| {
            let (result, expected) = (result.widen(), (identity.reference)(x, y, z));
            let is_right = match expected {
                0.0 if index >= EXACT.len() => result == 0.0,
                _ if expected.is_normal() => (result - expected).abs() <= 8.0 * T::ulp(expected),
                _ => result.to_bits() == expected.to_bits() || result.is_nan() && expected.is_nan(),
            };
            (!is_right).then(|| format!("{} is {result:?}, not {expected:?}, for {:?}\n", identity.text, [x, y, z]))
        });
        failures.extend(wrong);
    }
    assert!(failures.is_empty(), "\n{failures}");
}

fn a_constant_divisor_gives_what_the_same_argument_does() {
    let cl = Cl::open();
    ["", "-cl-fast-relaxed-math"].into_iter().for_each(|options| compare_divisors(&cl, options));
}

fn compare_divisors(cl: &Cl, options: &str) {
    let program = cl.build(
        "kernel void k(global float2 *out, float4 divisors) {
             float x = get_global_id(0);
             out += 4 * get_global_id(0);
             out[0] = (float2)(x / 41.0f, x / divisors.x);
             out[1] = (float2)(native_divide(x, -255), native_divide(x, divisors.y));
             out[2] = (float2)(x / 0.1f, x / divisors.z);
             out[3] = (float2)(x * 0x1p100f / 3e38f, x * 0x1p100f / divisors.w);
         }",
        options,
    );
    let quotients = cl.buffer(&[[0u32, 1]; 4096]);
    cl.run(&program, "k", 1024, &[Arg::Buffer(&quotients), Arg::value([41.0f32, -255.0, 0.1, 3e38])]);
    assert_eq!(cl.read::<[u32; 2]>(&quotients).iter().position(|[constant, argument]| constant != argument), None);
}

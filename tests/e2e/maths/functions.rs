//! Each function with its reference. References are doubles, so their own error counts against a double's bound.

use std::f64::consts::PI;

use super::arguments::Arguments;

pub struct Function {
    /// OpenCL C, of `x`, `y`, `z` and `n`. Pointer results go to `second` and `whole`.
    pub expression: &'static str,
    /// In ULP, for half, float and double; 0 asks for the correctly rounded result.
    pub bounds: [f64; 3],
    pub reference: fn(Arguments) -> f64,
}

impl Function {
    pub fn ignores_denormals(&self) -> bool {
        self.expression.starts_with("half_")
    }

    /// The specification leaves it open which of two zeros is the lesser.
    pub fn ignores_zero_sign(&self) -> bool {
        ["fmin", "fmax", "minmag", "maxmag"].iter().any(|name| self.expression.starts_with(name))
    }
}

const fn function(expression: &'static str, bounds: [f64; 3], reference: fn(Arguments) -> f64) -> Function {
    Function { expression, bounds, reference }
}

const EXACT: [f64; 3] = [0.0; 3];

/// Half precision's bound, and the one that the other two share.
const fn ulp(half: u8, wider: u16) -> [f64; 3] {
    [half as f64, wider as f64, wider as f64]
}

pub const FUNCTIONS: &[Function] = &[
    function("x + y", EXACT, |a| a.x + a.y),
    function("x * y", EXACT, |a| a.x * a.y),
    function("x / 3", [1.0, 2.5, 0.0], |a| a.x / 3.0),
    function("(x < y) + 2 * (x <= y) + 4 * (x == y)", EXACT, |a| {
        (u8::from(a.x < a.y) + 2 * u8::from(a.x <= a.y) + 4 * u8::from(a.x == a.y)).into()
    }),
    function("x / y", [1.0, 2.5, 0.0], |a| a.x / a.y),
    function("acos(x)", ulp(2, 4), |a| a.x.acos()),
    function("acosh(x)", ulp(2, 4), |a| if a.x < 1.0 { f64::NAN } else { libm::acosh(a.x) }),
    function("acospi(x)", ulp(2, 5), |a| a.x.acos() / PI),
    function("asin(x)", ulp(2, 4), |a| a.x.asin()),
    function("asinh(x)", ulp(2, 4), |a| libm::asinh(a.x)),
    function("asinpi(x)", ulp(2, 5), |a| a.x.asin() / PI),
    function("atan(x)", ulp(2, 5), |a| a.x.atan()),
    function("atan2(x, y)", ulp(2, 6), |a| a.x.atan2(a.y)),
    function("atan2pi(x, y)", ulp(2, 6), |a| a.x.atan2(a.y) / PI),
    function("atanh(x)", ulp(2, 5), |a| libm::atanh(a.x)),
    function("atanpi(x)", ulp(2, 5), |a| a.x.atan() / PI),
    function("cbrt(x)", ulp(2, 2), |a| libm::cbrt(a.x)),
    function("ceil(x)", EXACT, |a| a.x.ceil()),
    function("copysign(x, y)", EXACT, |a| a.x.copysign(a.y)),
    function("cos(x)", ulp(2, 4), |a| libm::cos(a.x)),
    function("cosh(x)", ulp(2, 4), |a| a.x.cosh()),
    function("cospi(x)", ulp(2, 4), |a| cospi(a.x)),
    function("erf(x)", ulp(4, 16), |a| libm::erf(a.x)),
    function("erfc(x)", ulp(4, 16), |a| libm::erfc(a.x)),
    function("exp(x)", ulp(2, 3), |a| a.x.exp()),
    function("exp10(x)", ulp(2, 3), |a| 10f64.powf(a.x)),
    function("exp2(x)", ulp(2, 3), |a| a.x.exp2()),
    function("expm1(x)", ulp(2, 3), |a| a.x.exp_m1()),
    function("fabs(x)", EXACT, |a| a.x.abs()),
    function("fdim(x, y)", EXACT, |a| libm::fdim(a.x, a.y)),
    function("floor(x)", EXACT, |a| a.x.floor()),
    function("fma(x, y, z)", EXACT, fma),
    function("fmax(x, y)", EXACT, |a| a.x.max(a.y)),
    function("fmin(x, y)", EXACT, |a| a.x.min(a.y)),
    function("fmod(x, y)", EXACT, |a| a.x % a.y),
    function("fract(x, &second)", EXACT, fract),
    function("frexp(x, &whole)", EXACT, |a| libm::frexp(a.x).0),
    function("frexp(x, &whole), whole", EXACT, |a| libm::frexp(a.x).1.into()),
    function("hypot(x, y)", ulp(2, 4), |a| a.x.hypot(a.y)),
    function("ldexp(x, n)", EXACT, ldexp),
    // The specification sets no bound. The zeros on the negative axis have only a small absolute error.
    function("lgamma(fabs(x))", ulp(2, 16), |a| libm::lgamma(a.x.abs())),
    function("lgamma_r(x, &whole), whole", EXACT, |a| gamma_sign(a.x)),
    function("log(x)", ulp(2, 3), |a| a.x.ln()),
    function("log10(x)", ulp(2, 3), |a| a.x.log10()),
    function("log1p(x)", ulp(2, 2), |a| a.x.ln_1p()),
    function("log2(x)", ulp(2, 3), |a| a.x.log2()),
    function("logb(x)", EXACT, |a| if is_regular(a.x) { libm::ilogb(a.x).into() } else { a.x.abs().ln() }),
    function("maxmag(x, y)", EXACT, |a| by_magnitude(a.x, a.y, a.x.abs(), a.y.abs()).unwrap_or(a.x.max(a.y))),
    function("minmag(x, y)", EXACT, |a| by_magnitude(a.x, a.y, a.y.abs(), a.x.abs()).unwrap_or(a.x.min(a.y))),
    function("modf(x, &second)", EXACT, |a| libm::modf(a.x).0),
    function("nextafter(x, y)", EXACT, nextafter),
    function("pow(x, y)", ulp(4, 16), |a| a.x.powf(a.y)),
    function("pown(x, n)", ulp(4, 16), |a| a.x.powf(a.n.into())),
    function("powr(x, y)", ulp(4, 16), powr),
    function("remainder(x, y)", EXACT, |a| libm::remainder(a.x, a.y)),
    function("remquo(x, y, &whole), whole", EXACT, |a| (libm::remquo(a.x, a.y).1 % 128).into()),
    function("rint(x)", EXACT, |a| a.x.round_ties_even()),
    function("rootn(x, n)", ulp(4, 16), rootn),
    function("round(x)", EXACT, |a| a.x.round()),
    function("rsqrt(x)", ulp(1, 2), |a| 1.0 / a.x.sqrt()),
    function("sin(x)", ulp(2, 4), |a| libm::sin(a.x)),
    function("sincos(x, &second), second", ulp(2, 4), |a| libm::cos(a.x)),
    function("sinh(x)", ulp(2, 4), |a| a.x.sinh()),
    function("sinpi(x)", ulp(2, 4), |a| sinpi(a.x)),
    function("sqrt(x)", [1.5, 3.0, 0.0], |a| a.x.sqrt()),
    function("tan(x)", [2.5, 5.0, 5.0], |a| libm::tan(a.x)),
    function("tanh(x)", ulp(2, 5), |a| a.x.tanh()),
    function("tanpi(x)", ulp(2, 6), |a| sinpi(a.x) / cospi(a.x)),
    function("tgamma(x)", ulp(4, 16), |a| libm::tgamma(a.x)),
    function("trunc(x)", EXACT, |a| a.x.trunc()),
];

const REDUCED: [f64; 3] = ulp(0, 8192);

/// Those that differ from the full-precision function.
pub const REDUCED_PRECISION: &[Function] = &[
    function("half_exp(x)", REDUCED, |a| a.x.exp()),
    function("half_exp10(x)", REDUCED, |a| 10f64.powf(a.x)),
    function("half_exp2(x)", REDUCED, |a| a.x.exp2()),
    function("half_log(x)", REDUCED, |a| a.x.ln()),
    function("half_log10(x)", REDUCED, |a| a.x.log10()),
    function("half_log2(x)", REDUCED, |a| a.x.log2()),
    function("half_recip(x)", REDUCED, |a| 1.0 / a.x),
    function("half_sqrt(x)", REDUCED, |a| a.x.sqrt()),
];

pub const CORRECTLY_ROUNDED: &[Function] =
    &[function("x / y", EXACT, |a| a.x / a.y), function("sqrt(x)", EXACT, |a| a.x.sqrt())];

fn is_regular(x: f64) -> bool {
    x.is_finite() && x != 0.0
}

fn by_magnitude(x: f64, y: f64, x_score: f64, y_score: f64) -> Option<f64> {
    (x_score > y_score).then_some(x).or((y_score > x_score).then_some(y))
}

fn sinpi(x: f64) -> f64 {
    let turn = libm::remainder(x, 2.0);
    let folded = if turn.abs() > 0.5 { turn.signum() - turn } else { turn };
    if folded == 0.0 { 0f64.copysign(x) } else { (PI * folded).sin() }
}

fn cospi(x: f64) -> f64 {
    let turn = libm::remainder(x, 2.0).abs();
    if turn < 0.25 { (PI * turn).cos() } else { (PI * (0.5 - turn)).sin() }
}

/// A double holds a half's result exactly, but would round a float's twice.
fn fma(Arguments { x, y, z, format, .. }: Arguments) -> f64 {
    let result = x.mul_add(y, z);
    let single = f64::from((x as f32).mul_add(y as f32, z as f32));
    if format.precision == 24 && single.abs() > format.least_normal { single } else { result }
}

fn fract(Arguments { x, format, .. }: Arguments) -> f64 {
    match x {
        _ if x.is_nan() => x,
        _ if is_regular(x) => (x - x.floor()).min(1.0 - format.ulp(0.5)),
        _ => 0f64.copysign(x),
    }
}

/// A narrow format's underflow must stay recognisable as one.
fn ldexp(Arguments { x, n, format, .. }: Arguments) -> f64 {
    libm::ldexp(x, if format.precision < 53 { n.max(-500) } else { n })
}

fn gamma_sign(x: f64) -> f64 {
    if x.is_finite() && x <= 0.0 && x.fract() == 0.0 { 0.0 } else { libm::lgamma_r(x).1.into() }
}

fn nextafter(Arguments { x, y, format, .. }: Arguments) -> f64 {
    let greatest = (4.0 - format.ulp(2.0)) / format.least_normal;
    match x {
        _ if x.is_nan() || y.is_nan() => f64::NAN,
        _ if x == y => y,
        _ if x.is_infinite() => greatest.copysign(x),
        _ if x == 0.0 => format.ulp(0.0).copysign(y),
        _ if (y > x) == (x > 0.0) => (x.abs() + format.ulp(x)).copysign(x),
        _ => (x.abs() - format.ulp(x.abs().next_down())).copysign(x),
    }
}

fn powr(Arguments { x, y, .. }: Arguments) -> f64 {
    if x < 0.0 || (y * x.ln()).is_nan() { f64::NAN } else { x.abs().powf(y) }
}

fn rootn(Arguments { x, n, .. }: Arguments) -> f64 {
    if n == 0 || (x < 0.0 && n % 2 == 0) {
        return f64::NAN;
    }
    let (n_float, exponent) = (f64::from(n), 1.0 / f64::from(n));
    let mut root = x.abs().powf(exponent);
    if is_regular(root) {
        // Gives back what rounding took from the exponent.
        root += root * (x.abs().ln() * exponent.mul_add(-n_float, 1.0) / n_float);
    }
    if n % 2 == 0 { root } else { root.copysign(x) }
}

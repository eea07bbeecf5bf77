//! The three formats, and the arguments that every function is given.

use std::f64::consts::{FRAC_PI_2, PI};

use bytemuck::Pod;
use clvk_tests::sys::*;
use fastrand::Rng;
use half::f16;

const RANDOM_CASES: usize = 6000;

/// The floats are exact in the format under test.
#[derive(Clone, Copy, Debug)]
pub struct Arguments {
    pub x: f64,
    pub y: f64,
    pub z: f64,
    pub n: i32,
    pub format: Format,
}

/// What some references need to know of the format.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub precision: i32,
    pub least_normal: f64,
}

pub trait Float: Pod {
    const NAME: &str;
    const PRAGMA: &str;
    const CONFIGURATION: cl_device_info;
    /// In `Function::bounds`.
    const COLUMN: usize;
    const PRECISION: i32;
    const LEAST_NORMAL: f64;
    const GREATEST: f64;

    fn nearest(value: f64) -> Self;
    fn widen(self) -> f64;

    fn ulp(value: f64) -> f64 {
        Format { precision: Self::PRECISION, least_normal: Self::LEAST_NORMAL }.ulp(value)
    }
}

impl Format {
    pub fn ulp(self, value: f64) -> f64 {
        libm::ldexp(1.0, libm::ilogb(value.abs().max(self.least_normal)).min(f64::MAX_EXP - 1) + 1 - self.precision)
    }
}

impl Float for f16 {
    const NAME: &str = "half";
    const PRAGMA: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable";
    const CONFIGURATION: cl_device_info = CL_DEVICE_HALF_FP_CONFIG;
    const COLUMN: usize = 0;
    const PRECISION: i32 = 11;
    const LEAST_NORMAL: f64 = f16::MIN_POSITIVE.to_f64_const();
    const GREATEST: f64 = f16::MAX.to_f64_const();

    /// `from_f64` alone rounds twice.
    fn nearest(value: f64) -> Self {
        Self::from_f64((value / Self::ulp(value)).round_ties_even() * Self::ulp(value))
    }

    fn widen(self) -> f64 {
        self.into()
    }
}

impl Float for f32 {
    const NAME: &str = "float";
    const PRAGMA: &str = "";
    const CONFIGURATION: cl_device_info = CL_DEVICE_SINGLE_FP_CONFIG;
    const COLUMN: usize = 1;
    const PRECISION: i32 = 24;
    const LEAST_NORMAL: f64 = f32::MIN_POSITIVE as f64;
    const GREATEST: f64 = f32::MAX as f64;

    fn nearest(value: f64) -> Self {
        value as f32
    }

    fn widen(self) -> f64 {
        self.into()
    }
}

impl Float for f64 {
    const NAME: &str = "double";
    const PRAGMA: &str = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable";
    const CONFIGURATION: cl_device_info = CL_DEVICE_DOUBLE_FP_CONFIG;
    const COLUMN: usize = 2;
    const PRECISION: i32 = 53;
    const LEAST_NORMAL: f64 = f64::MIN_POSITIVE;
    const GREATEST: f64 = f64::MAX;

    fn nearest(value: f64) -> Self {
        value
    }

    fn widen(self) -> f64 {
        self
    }
}

/// Every pair of special values, then random ones.
pub fn cases<T: Float>() -> Vec<Arguments> {
    let mut rng = Rng::with_seed(1);
    let specials = specials::<T>();
    let format = Format { precision: T::PRECISION, least_normal: T::LEAST_NORMAL };
    let case = |floats: [f64; 3], n| {
        let [x, y, z] = floats.map(|value| T::nearest(value).widen());
        Arguments { x, y, z, n, format }
    };
    let integers = [0, 1, -1, 2, -2, 3, -3, 127, -150, 1024, -1075, (1 << 24) + 1, i32::MAX, i32::MIN];

    let mut cases = Vec::new();
    for &x in &specials {
        for (&y, &n) in specials.iter().zip(integers.iter().cycle()) {
            cases.push(case([x, y, specials[rng.usize(..specials.len())]], n));
        }
    }
    for _ in 0..RANDOM_CASES {
        let [x, mut y, mut z] = [(); 3].map(|()| T::nearest(random::<T>(&mut rng)).widen());
        let mut n = rng.i32(-40..40);
        match rng.u8(..4) {
            // Powers all over the range, which magnify any error in the logarithm.
            0 => {
                y = (2.0 * rng.f64() - 1.0) * T::GREATEST.ln() / x.abs().ln();
                n = y as i32;
            }
            1 => z = -x * y,
            _ => {}
        }
        cases.push(case([x, y, z], n));
    }
    cases
}

fn specials<T: Float>() -> Vec<f64> {
    let exact = [0.0, T::ulp(0.0), 1.5, 2.0, 2.5, 3.0, 8.0, T::GREATEST, f64::INFINITY, f64::NAN];
    // The float and the double that come closest to a multiple of a quarter turn.
    let hard_angles = [libm::ldexp(16_367_173.0, 72), libm::ldexp(6_381_956_970_095_103.0, 797)];
    let thresholds = [T::LEAST_NORMAL, 0.5, 1.0, PI, T::GREATEST.ln(), T::GREATEST.log10(), 1.0 / T::ulp(1.0)];
    let around = thresholds.into_iter().flat_map(|value| {
        let value = T::nearest(value).widen();
        [value - T::ulp(0.99 * value), value, value + T::ulp(value)]
    });
    exact.into_iter().chain(hard_angles).chain(around).flat_map(|value| [value, -value]).collect()
}

fn random<T: Float>(rng: &mut Rng) -> f64 {
    let (least, greatest) = (libm::ilogb(T::ulp(0.0)), libm::ilogb(T::GREATEST));
    let size = match rng.u8(..7) {
        0 => libm::ldexp(1.0 + rng.f64(), rng.i32(least..=greatest)),
        1 => libm::ldexp(1.0 + rng.f64(), rng.i32(-12..greatest.min(32))),
        2 => 1.0 + libm::ldexp(rng.f64() - 0.5, -rng.i32(0..T::PRECISION)),
        3 => FRAC_PI_2 * f64::from(rng.u32(..) >> rng.u32(..32)),
        4 => rng.f64() * 1.2 * T::GREATEST.ln(),
        5 => rng.f64() * 12.0,
        _ => rng.f64(),
    };
    if rng.bool() { size } else { -size }
}

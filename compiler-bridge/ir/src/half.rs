//! Conversions between halves and doubles. Going through `f32` would round twice.

const SIGN: u64 = 0x8000;
const INFINITY: u64 = 0x7c00;
const QUIET_NAN: u64 = 0x7e00;
const FRACTION_BITS: i32 = 10;
const MIN_EXPONENT: i32 = -14;

/// The exact value of the half with these bits.
pub fn to_double(bits: u64) -> f64 {
    let (exponent, fraction) = ((bits >> FRACTION_BITS & 31) as i32, (bits & 0x3ff) as f64);
    let magnitude = match exponent {
        0 => libm::ldexp(fraction, MIN_EXPONENT - FRACTION_BITS),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => libm::ldexp(fraction + 1024.0, exponent - 1 + MIN_EXPONENT - FRACTION_BITS),
    };
    if bits & SIGN == 0 { magnitude } else { -magnitude }
}

/// Rounds to nearest even.
pub fn from_double(number: f64) -> u64 {
    let sign = if number.is_sign_negative() { SIGN } else { 0 };
    if !number.is_finite() {
        return sign | if number.is_nan() { QUIET_NAN } else { INFINITY };
    }
    let exponent = libm::ilogb(number).max(MIN_EXPONENT);
    // The leading bit, and a carry out of the fraction, add to the exponent's field.
    let significand = libm::ldexp(number.abs(), FRACTION_BITS - exponent).round_ties_even() as u64;
    sign | ((((exponent - MIN_EXPONENT) as u64) << FRACTION_BITS) + significand).min(INFINITY)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_survives_and_every_midpoint_goes_to_even() {
        assert_eq!([to_double(1), to_double(0x3c00), to_double(0xfbff)], [2f64.powi(-24), 1.0, -65504.0]);
        for bits in 0..INFINITY {
            assert_eq!(from_double(-to_double(bits)), SIGN | bits);
            let midpoint = (to_double(bits) + to_double(bits + 1).min(65536.0)) / 2.0;
            assert_eq!(from_double(midpoint.next_down()), bits);
            assert_eq!(from_double(midpoint), (bits + 1) & !1);
            assert_eq!(from_double(midpoint.next_up()), bits + 1);
        }
    }
}

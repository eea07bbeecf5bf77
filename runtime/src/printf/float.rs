//! The digits of a finite magnitude, in lower case. The standard library rounds them exactly.

/// `letter` is `f`, `e`, `g` or `a`. With `keeps_point`, which is the `#` flag, the point is never left out.
pub(super) fn digits(magnitude: f64, letter: u8, precision: Option<usize>, keeps_point: bool) -> String {
    let places = precision.unwrap_or(6);
    let (mut number, exponent) = match letter {
        b'f' => (format!("{magnitude:.places$}"), String::new()),
        b'e' => with_decimal_exponent(scientific(magnitude, places)),
        b'g' => shortest_form(magnitude, places.max(1)),
        _ => hexadecimal(magnitude, precision),
    };
    let drops_zeros = letter == b'g' && !keeps_point || letter == b'a' && precision.is_none();
    if drops_zeros && number.contains('.') {
        number.truncate(number.trim_end_matches('0').trim_end_matches('.').len());
    }
    if keeps_point && !number.contains('.') {
        number.push('.');
    }
    number + &exponent
}

fn scientific(magnitude: f64, places: usize) -> (String, i32) {
    let text = format!("{magnitude:.places$e}");
    let (number, exponent) = text.split_once('e').expect("a finite number has an exponent");
    (number.into(), exponent.parse().expect("an exponent is an integer"))
}

fn with_decimal_exponent((number, exponent): (String, i32)) -> (String, String) {
    (number, format!("e{exponent:+03}"))
}

fn shortest_form(magnitude: f64, significant: usize) -> (String, String) {
    let (number, exponent) = scientific(magnitude, significant - 1);
    match usize::try_from(significant as i32 - 1 - exponent) {
        Ok(places) if exponent >= -4 => (format!("{magnitude:.places$}"), String::new()),
        _ => with_decimal_exponent((number, exponent)),
    }
}

fn hexadecimal(magnitude: f64, precision: Option<usize>) -> (String, String) {
    const STORED_PLACES: usize = 13;
    let (biased, fraction) = (magnitude.to_bits() >> 52, magnitude.to_bits() & ((1 << 52) - 1));
    let exponent = if magnitude == 0.0 { 0 } else { biased.max(1) as i32 - 1023 };
    let places = precision.unwrap_or(STORED_PLACES);
    let kept = places.min(STORED_PLACES);
    // The significand has 53 bits, so scaling it by a power of two is exact.
    let significand = (u64::from(biased != 0) << 52 | fraction) as f64;
    let rounded = (significand / (1_u64 << (4 * (STORED_PLACES - kept))) as f64).round_ties_even() as u64;
    let mut number = format!("{rounded:0width$x}", width = kept + 1) + &"0".repeat(places - kept);
    if places > 0 {
        number.insert(1, '.');
    }
    (number, format!("p{exponent:+}"))
}

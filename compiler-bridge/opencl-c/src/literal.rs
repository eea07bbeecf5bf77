//! The values of numbers, characters and strings. An `Err` is the text of a diagnostic.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(Integer),
    Float(Float),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    pub value: u64,
    /// A decimal without `u` never takes an unsigned type that a signed one could replace.
    pub decimal: bool,
    pub unsigned_suffix: bool,
    /// `l` or `ll`.
    pub long_suffix: bool,
    pub long_long_suffix: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatWidth {
    Half,
    Single,
    Double,
}

/// The literal rounded once to each width, since its type depends on the device and the options.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Float {
    pub suffix: Option<FloatWidth>,
    pub half_bits: u16,
    pub single: f32,
    pub double: f64,
}

pub fn number(spelling: &str) -> Result<Number, String> {
    let (radix, digits) = match spelling.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &spelling[2..]),
        [b'0', b'b' | b'B', ..] => (2, &spelling[2..]),
        _ => (10, spelling),
    };
    let (whole, rest) = split_digits(digits, radix.max(10));
    match (radix, rest.bytes().next()) {
        (10, Some(b'.' | b'e' | b'E')) | (16, Some(b'.' | b'p' | b'P')) => float(digits, radix).map(Number::Float),
        (10, _) if whole.starts_with('0') => integer(whole, 8, rest).map(Number::Integer),
        _ => integer(whole, radix, rest).map(Number::Integer),
    }
}

fn split_digits(text: &str, radix: u32) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| !char::from(byte).is_digit(radix)).unwrap_or(text.len()))
}

fn integer(digits: &str, radix: u32, suffix: &str) -> Result<Integer, String> {
    let length = suffix.strip_prefix(['u', 'U']).or(suffix.strip_suffix(['u', 'U']));
    let long_suffix = match length.unwrap_or(suffix) {
        "" => false,
        "l" | "L" | "ll" | "LL" => true,
        _ => return Err(format!("invalid suffix '{suffix}' on integer constant")),
    };
    let value = u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => {
            "integer literal is too large to be represented in any integer type".into()
        }
        std::num::IntErrorKind::Empty => "integer constant has no digits".into(),
        _ => format!("invalid digit in {} constant", if radix == 8 { "octal" } else { "binary" }),
    })?;
    Ok(Integer {
        value,
        decimal: radix == 10,
        unsigned_suffix: length.is_some(),
        long_suffix,
        long_long_suffix: length.unwrap_or(suffix).len() == 2,
    })
}

fn float(text: &str, radix: u32) -> Result<Float, String> {
    let (whole, rest) = split_digits(text, radix);
    let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), |rest| split_digits(rest, radix));
    let (exponent, suffix) = match rest.strip_prefix(if radix == 16 { ['p', 'P'] } else { ['e', 'E'] }) {
        Some(signed) => {
            let (digits, suffix) = split_digits(signed.strip_prefix(['+', '-']).unwrap_or(signed), 10);
            if digits.is_empty() {
                return Err("exponent has no digits".into());
            }
            let magnitude = i64::from(digits.parse().unwrap_or(u32::MAX));
            (if signed.starts_with('-') { -magnitude } else { magnitude }, suffix)
        }
        None if radix == 16 => return Err("hexadecimal floating constant requires an exponent".into()),
        None => (0, rest),
    };
    let width = match suffix {
        "" => None,
        "h" | "H" | "f16" | "F16" => Some(FloatWidth::Half),
        "f" | "F" => Some(FloatWidth::Single),
        "l" | "L" => Some(FloatWidth::Double),
        _ => return Err(format!("invalid suffix '{suffix}' on floating constant")),
    };
    if whole.is_empty() && fraction.is_empty() {
        return Err("floating constant has no digits".into());
    }
    if radix == 16 {
        let exact = Binary::from_hex(whole, fraction, exponent);
        let (single, double) = (f32::from_bits(exact.round(8, 23) as u32), f64::from_bits(exact.round(11, 52)));
        return Ok(Float { suffix: width, half_bits: exact.round(5, 10) as u16, single, double });
    }
    let decimal = &text[..text.len() - suffix.len()];
    let (Ok(single), Ok(double)) = (decimal.parse(), decimal.parse()) else {
        return Err("invalid floating constant".into());
    };
    Ok(Float { suffix: width, half_bits: decimal_to_half(double, whole, fraction), single, double })
}

/// `significand * 2^exponent`. The lowest bit also stands for any that were dropped.
#[derive(Clone, Copy)]
struct Binary {
    significand: u64,
    exponent: i64,
}

impl Binary {
    fn from_hex(whole: &str, fraction: &str, exponent: i64) -> Self {
        let mut number = Self { significand: 0, exponent: exponent - 4 * fraction.len() as i64 };
        for digit in whole.chars().chain(fraction.chars()).filter_map(|digit| digit.to_digit(16)) {
            if number.significand >> 60 == 0 {
                number.significand = number.significand << 4 | u64::from(digit);
            } else {
                number.significand |= u64::from(digit != 0);
                number.exponent += 4;
            }
        }
        number
    }

    /// The bits of the nearest value of an IEEE format, ties to even.
    fn round(self, exponent_bits: u32, fraction_bits: u32) -> u64 {
        let Some(top) = self.significand.checked_ilog2() else { return 0 };
        let bias = (1 << (exponent_bits - 1)) - 1;
        let scale = (self.exponent + i64::from(top)).max(1 - bias);
        if scale > bias {
            return ((1 << exponent_bits) - 1) << fraction_bits;
        }
        let dropped = scale - i64::from(fraction_bits) - self.exponent;
        let kept = if dropped <= 0 {
            self.significand << -dropped
        } else {
            let (significand, dropped) = (u128::from(self.significand), dropped.min(66));
            ((significand + (1 << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped) as u64
        };
        // The leading bit, and a carry out of the fraction, add to the exponent field.
        (((scale + bias - 1) as u64) << fraction_bits) + kept
    }
}

/// Rounds through the nearest double. If that is a tie between two halves, the literal's digits break it.
fn decimal_to_half(double: f64, whole: &str, fraction: &str) -> u16 {
    let bits = double.to_bits();
    let near = |nudge: i64| {
        let significand = ((bits & ((1 << 52) - 1) | 1 << 52) << 1).wrapping_add_signed(nudge);
        Binary { significand, exponent: (bits >> 52) as i64 - 1076 }.round(5, 10) as u16
    };
    if near(-1) == near(1) {
        return near(0);
    }
    let (written, tie) = (format!("{whole}{fraction}"), format!("{double:.25}").replace('.', ""));
    // A tie is never a power of ten, so both numbers have their first digit in the same place.
    near(written.trim_matches('0').cmp(tie.trim_matches('0')) as i64)
}

/// The `int` that a character constant stands for.
pub fn character(spelling: &str) -> Result<i32, String> {
    let wide = !spelling.starts_with('\'');
    match unescape(spelling, '\'', wide)?[..] {
        [] => Err("empty character constant".into()),
        [unit] if wide => Ok(unit as i32),
        [byte] => Ok((byte as i8).into()),
        _ if wide => Err("wide character constant holds more than one character".into()),
        ref bytes => Ok(bytes.iter().fold(0, |value, &byte| value << 8 | byte as i32)),
    }
}

/// The bytes of a string literal, without the final zero.
pub fn string(spelling: &str) -> Result<Vec<u8>, String> {
    if !spelling.strip_prefix("u8").unwrap_or(spelling).starts_with('"') {
        return Err("wide string literals are not supported in OpenCL C".into());
    }
    Ok(unescape(spelling, '"', false)?.into_iter().map(|byte| byte as u8).collect())
}

/// Gives code points if `wide`, else bytes.
fn unescape(spelling: &str, quote: char, wide: bool) -> Result<Vec<u32>, String> {
    let body = spelling.split_once(quote).and_then(|(_, rest)| rest.strip_suffix(quote));
    let mut rest = body.ok_or_else(|| format!("missing terminating {quote} character"))?;
    let mut units = Vec::with_capacity(rest.len());
    while let Some(first) = rest.chars().next() {
        rest = &rest[first.len_utf8()..];
        match if first == '\\' { escape(&mut rest)? } else { Escaped::Character(first) } {
            Escaped::Unit(unit) if unit > 0xff && !wide => return Err("escape sequence out of range".into()),
            Escaped::Unit(unit) => units.push(unit),
            Escaped::Character(character) if wide => units.push(character.into()),
            Escaped::Character(character) => units.extend(character.encode_utf8(&mut [0; 4]).bytes().map(u32::from)),
        }
    }
    Ok(units)
}

enum Escaped {
    Unit(u32),
    Character(char),
}

/// Reads what follows a backslash.
fn escape(rest: &mut &str) -> Result<Escaped, String> {
    let first = rest.chars().next().ok_or("incomplete escape sequence")?;
    if !first.is_digit(8) {
        *rest = &rest[first.len_utf8()..];
    }
    let mut digits = |radix, least: usize, most: usize| {
        let count = split_digits(rest, radix).0.len().min(most);
        let value = u32::from_str_radix(&rest[..count], radix).ok().filter(|_| count >= least);
        *rest = &rest[count..];
        value.ok_or_else(|| format!("invalid \\{first} escape sequence"))
    };
    Ok(match first {
        '0'..='7' => Escaped::Unit(digits(8, 1, 3)?),
        'x' => Escaped::Unit(digits(16, 1, usize::MAX)?),
        'u' | 'U' => {
            let count = if first == 'u' { 4 } else { 8 };
            Escaped::Character(char::from_u32(digits(16, count, count)?).ok_or("invalid universal character")?)
        }
        'a' => Escaped::Unit(7),
        'b' => Escaped::Unit(8),
        't' => Escaped::Unit(9),
        'n' => Escaped::Unit(10),
        'v' => Escaped::Unit(11),
        'f' => Escaped::Unit(12),
        'r' => Escaped::Unit(13),
        'e' | 'E' => Escaped::Unit(27),
        other => Escaped::Character(other),
    })
}

//! One conversion specification of OpenCL C's `printf`: `%[flags][width][.precision][vN][length]letter`.

use std::slice::Iter;

use clvk_compiler_bridge::PrintfArgument;

use super::{Strings, float};

/// Far above C's guaranteed 4,095 characters, and low enough that no format can exhaust the host's memory.
const MAX_FIELD: usize = 1 << 15;

/// One argument of a call, as the kernel stored it.
pub(super) struct Operand<'a> {
    is_float: bool,
    /// The words are the bytes of a string.
    is_text: bool,
    lane_bytes: u8,
    words: &'a [u32],
}

impl<'a> Operand<'a> {
    pub(super) fn take(argument: PrintfArgument, words: &mut &'a [u32]) -> Option<Self> {
        let (is_float, lane_bytes, lanes) = match argument {
            PrintfArgument::Integer { bytes, lanes } => (false, bytes, lanes),
            PrintfArgument::Float { bytes, lanes } => (true, bytes, lanes),
            PrintfArgument::Pointer => (false, 8, 1),
            PrintfArgument::Text => {
                let length = *words.split_off_first()? as usize;
                return Some(Self { is_float: false, is_text: true, lane_bytes: 1, words: words.split_off(..length)? });
            }
        };
        let words = words.split_off(..usize::from(lanes) * usize::from(lane_bytes.div_ceil(4)))?;
        Some(Self { is_float, is_text: false, lane_bytes, words })
    }

    fn lanes(&self) -> impl Iterator<Item = u64> {
        let lanes = self.words.chunks(usize::from(self.lane_bytes.div_ceil(4)));
        lanes.map(|words| words.iter().rfold(0, |bits, &word| bits << 32 | u64::from(word)))
    }

    pub(super) fn first_lane(&self) -> u64 {
        self.lanes().next().unwrap_or(0)
    }

    fn float(&self, bits: u64) -> f64 {
        match (self.is_float, self.lane_bytes) {
            (false, bytes) => sign_extended(bits, bytes) as f64,
            (true, 2) => half::f16::from_bits(bits as u16).to_f64(),
            (true, 4) => f32::from_bits(bits as u32).into(),
            (true, _) => f64::from_bits(bits),
        }
    }
}

fn sign_extended(bits: u64, bytes: u8) -> i64 {
    let unused = 64 - 8 * u32::from(bytes);
    (bits << unused) as i64 >> unused
}

pub(super) struct Conversion {
    flags: String,
    width: usize,
    precision: Option<usize>,
    /// What the length modifier narrows an integer to.
    integer_bytes: u8,
    letter: u8,
}

impl Conversion {
    /// Reads what follows a `%`. A `*` takes its value from `operands`.
    pub(super) fn parse<'a>(mut format: &'a [u8], operands: &mut Iter<Operand>) -> Option<(Self, &'a [u8])> {
        let flags = take_while(&mut format, |byte| b"-+ #0".contains(byte));
        let mut flags: String = "-+ #0".chars().filter(|&flag| flags.contains(&(flag as u8))).collect();
        let width = take_number(&mut format, operands)?;
        if width < 0 {
            flags.push('-');
        }
        let precision = match format.strip_prefix(b".") {
            Some(rest) => {
                format = rest;
                usize::try_from(take_number(&mut format, operands)?).ok()
            }
            None => None,
        };
        // The argument's own type gives the number of lanes.
        if let Some(rest) = format.strip_prefix(b"v") {
            format = rest;
            take_while(&mut format, u8::is_ascii_digit);
        }
        let integer_bytes = match take_while(&mut format, |byte| b"hlztj".contains(byte)) {
            b"hh" => 1,
            b"h" => 2,
            b"" | b"hl" => 4,
            b"l" | b"ll" | b"z" | b"t" | b"j" => 8,
            _ => return None,
        };
        let letter = *format.split_off_first().filter(|letter| b"diouxXfFeEgGaAcsp".contains(letter))?;
        Some((Self { flags, width: width.unsigned_abs(), precision, integer_bytes, letter }, format))
    }

    pub(super) fn write(&self, text: &mut Vec<u8>, operand: &Operand, strings: &Strings) {
        // The kernel has applied the precision.
        if operand.is_text {
            return self.write_padded(text, &operand.lanes().map(|byte| byte as u8).collect::<Vec<_>>());
        }
        let integer_bytes = self.integer_bytes.min(operand.lane_bytes);
        for (lane, bits) in operand.lanes().enumerate() {
            if lane > 0 {
                text.push(b',');
            }
            match self.letter {
                b'c' => self.write_padded(text, &[bits as u8]),
                b's' => {
                    let string = strings.at(bits).unwrap_or(b"(not a string literal)");
                    self.write_padded(text, &string[..self.precision.unwrap_or(usize::MAX).min(string.len())]);
                }
                b'p' => self.write_padded(text, format!("{bits:#x}").as_bytes()),
                b'd' | b'i' => {
                    let value = sign_extended(bits, integer_bytes);
                    self.write_integer(text, self.sign(value < 0), value.unsigned_abs());
                }
                b'o' | b'u' | b'x' | b'X' => self.write_integer(text, "", bits & u64::MAX >> (64 - 8 * integer_bytes)),
                _ => self.write_float(text, operand.float(bits)),
            }
        }
    }

    fn write_padded(&self, text: &mut Vec<u8>, bytes: &[u8]) {
        let padding = std::iter::repeat_n(b' ', self.width.saturating_sub(bytes.len()));
        if self.flags.contains('-') {
            text.extend(bytes.iter().copied().chain(padding));
        } else {
            text.extend(padding.chain(bytes.iter().copied()));
        }
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        if is_negative { "-" } else { ["+", " "].into_iter().find(|flag| self.flags.contains(flag)).unwrap_or("") }
    }

    fn write_integer(&self, text: &mut Vec<u8>, sign: &str, magnitude: u64) {
        let digits = match self.letter {
            _ if magnitude == 0 => String::new(),
            b'o' => format!("{magnitude:o}"),
            b'x' | b'X' => format!("{magnitude:x}"),
            _ => magnitude.to_string(),
        };
        let digits = format!("{digits:0>least$}", least = self.precision.unwrap_or(1));
        let prefix = match self.letter {
            b'o' if self.flags.contains('#') && !digits.starts_with('0') => "0",
            b'x' | b'X' if self.flags.contains('#') && magnitude != 0 => "0x",
            _ => sign,
        };
        self.write_number(text, prefix, &digits, self.precision.is_none());
    }

    fn write_float(&self, text: &mut Vec<u8>, value: f64) {
        let (sign, letter) = (self.sign(value.is_sign_negative()), self.letter.to_ascii_lowercase());
        if !value.is_finite() {
            return self.write_number(text, sign, if value.is_nan() { "nan" } else { "inf" }, false);
        }
        let digits = float::digits(value.abs(), letter, self.precision, self.flags.contains('#'));
        self.write_number(text, &[sign, if letter == b'a' { "0x" } else { "" }].concat(), &digits, true);
    }

    fn write_number(&self, text: &mut Vec<u8>, prefix: &str, digits: &str, may_pad_with_zeros: bool) {
        let pads_with_zeros = may_pad_with_zeros && self.flags.contains('0') && !self.flags.contains('-');
        let least = if pads_with_zeros { self.width.saturating_sub(prefix.len()) } else { 0 };
        let mut number = format!("{prefix}{digits:0>least$}");
        if self.letter.is_ascii_uppercase() {
            number.make_ascii_uppercase();
        }
        self.write_padded(text, number.as_bytes());
    }
}

fn take_while<'a>(format: &mut &'a [u8], wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
    let (taken, rest) = format.split_at(format.iter().take_while(|byte| wanted(byte)).count());
    *format = rest;
    taken
}

/// A width or precision; no digits mean zero.
fn take_number(format: &mut &[u8], operands: &mut Iter<Operand>) -> Option<isize> {
    let number = if let Some(rest) = format.strip_prefix(b"*") {
        *format = rest;
        operands.next()?.first_lane() as i32 as isize
    } else {
        let mut digits = take_while(format, u8::is_ascii_digit).iter();
        digits.try_fold(0_isize, |number, digit| number.checked_mul(10)?.checked_add(isize::from(digit - b'0')))?
    };
    (number.unsigned_abs() <= MAX_FIELD).then_some(number)
}

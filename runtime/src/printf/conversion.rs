//! One conversion specification of OpenCL C's `printf`: `%[flags][width][.precision][vN][length]letter`.

use std::slice::Iter;

use clvk_compiler_bridge::PrintfArgument;
use fish_printf::Arg;

use super::Strings;

/// Far above C's guaranteed 4,095 characters, and low enough that no format can exhaust the host's memory.
const MAX_FIELD: usize = 1 << 16;

/// One argument of a call, as the kernel stored it.
pub(super) struct Operand<'a> {
    is_float: bool,
    lane_bytes: u8,
    words: &'a [u32],
}

impl<'a> Operand<'a> {
    pub(super) fn take(argument: PrintfArgument, words: &mut &'a [u32]) -> Option<Self> {
        let (is_float, lane_bytes, lanes) = match argument {
            PrintfArgument::Integer { bytes, lanes } => (false, bytes, lanes),
            PrintfArgument::Float { bytes, lanes } => (true, bytes, lanes),
            PrintfArgument::Pointer => (false, 8, 1),
        };
        let words = words.split_off(..usize::from(lanes) * usize::from(lane_bytes.div_ceil(4)))?;
        Some(Self { is_float, lane_bytes, words })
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
                b'd' | b'i' => self.write_number(text, Arg::SInt(sign_extended(bits, integer_bytes), 64)),
                b'o' | b'u' | b'x' | b'X' => {
                    self.write_number(text, Arg::UInt(bits & u64::MAX >> (64 - 8 * integer_bytes)));
                }
                _ => self.write_number(text, Arg::Float(operand.float(bits))),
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

    /// The format is rebuilt from the checked fields, so none of the kernel's text is interpreted.
    fn write_number(&self, text: &mut Vec<u8>, number: Arg) {
        let format = format!("%{}*.*{}", self.flags, char::from(self.letter));
        let precision = self.precision.map_or(-1, |precision| precision as i64);
        let mut arguments = [Arg::SInt(self.width as i64, 64), Arg::SInt(precision, 64), number];
        let mut digits = String::new();
        if let Err(error) = fish_printf::printf_c_locale(&mut digits, format.as_str(), &mut arguments) {
            log::error!("printf: cannot format {format}: {error:?}");
        }
        text.extend(digits.bytes());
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

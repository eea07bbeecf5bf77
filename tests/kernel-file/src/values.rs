//! Lists of numbers in directives: `7`, `-1.5`, `0x7fc00000` (a bit pattern), `0..8` (a range), `3*16` (3, 16 times).

#[derive(Clone, Copy)]
pub struct Element {
    size: usize,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Signed,
    Unsigned,
    Float,
}

impl Element {
    pub fn named(name: &str) -> Self {
        let (size, kind) = match name {
            "char" => (1, Kind::Signed),
            "uchar" => (1, Kind::Unsigned),
            "short" => (2, Kind::Signed),
            "ushort" => (2, Kind::Unsigned),
            "int" => (4, Kind::Signed),
            "uint" => (4, Kind::Unsigned),
            "long" => (8, Kind::Signed),
            "ulong" => (8, Kind::Unsigned),
            "float" => (4, Kind::Float),
            "double" => (8, Kind::Float),
            _ => panic!("{name:?} is neither a directive nor a scalar type"),
        };
        Self { size, kind }
    }

    pub fn encode(self, list: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        for word in list.split_whitespace() {
            let values = self.expand(word).unwrap_or_else(|| panic!("{word:?} is not a value of the argument's type"));
            bytes.extend(values.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(self.size)));
        }
        bytes
    }

    fn expand(self, word: &str) -> Option<Vec<u64>> {
        if let Some((first, end)) = word.split_once("..") {
            return (first.parse::<i64>().ok()?..end.parse().ok()?)
                .map(|value| self.bits(&value.to_string()))
                .collect();
        }
        let (value, times) = word.split_once('*').unwrap_or((word, "1"));
        Some(vec![self.bits(value)?; times.parse().ok()?])
    }

    fn bits(self, word: &str) -> Option<u64> {
        let span = 1i128 << (8 * self.size);
        let within = |range: std::ops::Range<i128>, value: i128| range.contains(&value).then_some(value as u64);
        match (word.strip_prefix("0x"), self.kind) {
            (Some(digits), _) => within(0..span, i128::from_str_radix(digits, 16).ok()?),
            (None, Kind::Unsigned) => within(0..span, word.parse().ok()?),
            (None, Kind::Signed) => within(-span / 2..span / 2, word.parse().ok()?),
            (None, Kind::Float) if self.size == 4 => Some(word.parse::<f32>().ok()?.to_bits().into()),
            (None, Kind::Float) => Some(word.parse::<f64>().ok()?.to_bits()),
        }
    }

    /// Distinct for distinct values, except that all NaNs read the same.
    fn show(self, bytes: &[u8]) -> String {
        let bits = bytes.iter().rev().fold(0u64, |bits, &byte| bits << 8 | u64::from(byte));
        let spare = 64 - 8 * self.size;
        match self.kind {
            Kind::Unsigned => format!("{bits} ({bits:#x})"),
            Kind::Signed => format!("{}", (bits as i64) << spare >> spare),
            Kind::Float if self.size == 4 => format!("{:?}", f32::from_bits(bits as u32)),
            Kind::Float => format!("{:?}", f64::from_bits(bits)),
        }
    }

    pub fn first_difference(self, found: &[u8], expected: &[u8]) -> Option<String> {
        let pairs = found.chunks(self.size).zip(expected.chunks(self.size)).enumerate();
        pairs.filter(|(_, (found, expected))| found != expected).find_map(|(index, (found, expected))| {
            let (found, expected) = (self.show(found), self.show(expected));
            (found != expected).then(|| format!("[{index}] is {found}, not {expected}"))
        })
    }
}

//! The types in built-ins' signatures.

use std::fmt;

use clvk_interface::{ImageAccess, ImageShape};

/// `size_t` appears as the integer of its width; fence flags as `uint`; orders and scopes as `int`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub base: Base,
    /// Set for a pointer to `base`.
    pub pointer: Option<Pointer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Void,
    Bool,
    /// With the number of lanes, 1 for a scalar.
    Number(Scalar, u8),
    /// `atomic_flag` is `atomic_int`.
    Atomic(Scalar),
    Image(ImageShape, ImageAccess),
    Sampler,
    Event,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pointer {
    pub space: Space,
    pub is_const: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Private,
    Local,
    Global,
    Constant,
    Generic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

const SCALARS: [(&str, Scalar); 11] = [
    ("char", Scalar::Char),
    ("uchar", Scalar::UChar),
    ("short", Scalar::Short),
    ("ushort", Scalar::UShort),
    ("int", Scalar::Int),
    ("uint", Scalar::UInt),
    ("long", Scalar::Long),
    ("ulong", Scalar::ULong),
    ("half", Scalar::Half),
    ("float", Scalar::Float),
    ("double", Scalar::Double),
];

const SPACES: [(&str, Space); 5] = [
    ("private", Space::Private),
    ("local", Space::Local),
    ("global", Space::Global),
    ("constant", Space::Constant),
    ("generic", Space::Generic),
];

const SHAPES: [(&str, ImageShape); 6] = [
    ("image1d_t", ImageShape::D1),
    ("image1d_buffer_t", ImageShape::D1Buffer),
    ("image1d_array_t", ImageShape::D1Array),
    ("image2d_t", ImageShape::D2),
    ("image2d_array_t", ImageShape::D2Array),
    ("image3d_t", ImageShape::D3),
];

const ACCESSES: [(&str, ImageAccess); 3] = [
    ("read_only", ImageAccess::ReadOnly),
    ("write_only", ImageAccess::WriteOnly),
    ("read_write", ImageAccess::ReadWrite),
];

fn find<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|(name, _)| *name == word).map(|&(_, value)| value)
}

fn spell<T: PartialEq>(table: &[(&'static str, T)], value: T) -> &'static str {
    table.iter().find(|(_, entry)| *entry == value).expect("each table names every value").0
}

impl Scalar {
    pub fn from_name(name: &str) -> Option<Self> {
        find(&SCALARS, name)
    }

    pub fn name(self) -> &'static str {
        spell(&SCALARS, self)
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Char | Self::UChar => 8,
            Self::Short | Self::UShort | Self::Half => 16,
            Self::Int | Self::UInt | Self::Float => 32,
            Self::Long | Self::ULong | Self::Double => 64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::UChar | Self::UShort | Self::UInt | Self::ULong)
    }

    /// The signed integer of this width.
    pub fn signed(self) -> Self {
        [Self::Char, Self::Short, Self::Int, Self::Long][self.bits().ilog2() as usize - 3]
    }

    /// The unsigned integer of this width.
    pub fn unsigned(self) -> Self {
        [Self::UChar, Self::UShort, Self::UInt, Self::ULong][self.bits().ilog2() as usize - 3]
    }
}

impl Base {
    fn parse(word: &str, access: ImageAccess, address_bits: u32) -> Option<Self> {
        let size = if address_bits == 64 { Scalar::ULong } else { Scalar::UInt };
        let stem = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
        if let Some(scalar) = Scalar::from_name(stem) {
            return Some(Self::Number(scalar, word[stem.len()..].parse().unwrap_or(1)));
        }
        Some(match word {
            "void" => Self::Void,
            "bool" => Self::Bool,
            "size_t" => Self::Number(size, 1),
            "ptrdiff_t" => Self::Number(size.signed(), 1),
            "sampler_t" => Self::Sampler,
            "event_t" => Self::Event,
            _ => match word.strip_prefix("atomic_") {
                Some(scalar) => Self::Atomic(Scalar::from_name(scalar)?),
                None => Self::Image(find(&SHAPES, word)?, access),
            },
        })
    }
}

impl Type {
    /// Reads a type from the library's own text, all of which a test passes through here.
    pub(crate) fn parse(text: &str, address_bits: u32) -> Self {
        let pointee = text.strip_suffix('*');
        let mut pointer = Pointer { space: Space::Private, is_const: false, is_volatile: false };
        let mut access = ImageAccess::ReadOnly;
        let mut words = pointee.unwrap_or(text).split_ascii_whitespace();
        let base = words.next_back();
        for word in words {
            pointer.is_const |= word == "const";
            pointer.is_volatile |= word == "volatile";
            pointer.space = find(&SPACES, word).unwrap_or(pointer.space);
            access = find(&ACCESSES, word).unwrap_or(access);
        }
        let base = base.and_then(|word| Base::parse(word, access, address_bits));
        Self {
            base: base.unwrap_or_else(|| panic!("`{text}` is not a library type")),
            pointer: pointee.map(|_| pointer),
        }
    }
}

impl fmt::Display for Base {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Void => f.write_str("void"),
            Self::Bool => f.write_str("bool"),
            Self::Number(scalar, 1) => f.write_str(scalar.name()),
            Self::Number(scalar, lanes) => write!(f, "{}{lanes}", scalar.name()),
            Self::Atomic(scalar) => write!(f, "atomic_{}", scalar.name()),
            Self::Image(shape, access) => write!(f, "{} {}", spell(&ACCESSES, access), spell(&SHAPES, shape)),
            Self::Sampler => f.write_str("sampler_t"),
            Self::Event => f.write_str("event_t"),
        }
    }
}

/// As OpenCL C spells it.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(pointer) = self.pointer else { return self.base.fmt(f) };
        let constness = if pointer.is_const { "const " } else { "" };
        let volatility = if pointer.is_volatile { "volatile " } else { "" };
        write!(f, "{constness}{volatility}{} {} *", spell(&SPACES, pointer.space), self.base)
    }
}

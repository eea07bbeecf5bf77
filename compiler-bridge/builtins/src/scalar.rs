//! The arithmetic types.

/// The scalar types in order of conversion rank, so that the usual arithmetic conversions take the greater of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    Bool,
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

pub const VECTOR_WIDTHS: [u8; 5] = [2, 3, 4, 8, 16];

impl Scalar {
    /// The types of which there are vectors.
    const ELEMENTS: [Self; 11] = [
        Self::Char,
        Self::UChar,
        Self::Short,
        Self::UShort,
        Self::Int,
        Self::UInt,
        Self::Long,
        Self::ULong,
        Self::Half,
        Self::Float,
        Self::Double,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Char => "char",
            Self::UChar => "uchar",
            Self::Short => "short",
            Self::UShort => "ushort",
            Self::Int => "int",
            Self::UInt => "uint",
            Self::Long => "long",
            Self::ULong => "ulong",
            Self::Half => "half",
            Self::Float => "float",
            Self::Double => "double",
        }
    }

    /// Reads a name such as `uint` or `float4`.
    pub fn parse(name: &str) -> Option<(Self, u8)> {
        let element = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let lanes = match &name[element.len()..] {
            "" => 1,
            digits @ ("2" | "3" | "4" | "8" | "16") => digits.parse().ok()?,
            _ => return None,
        };
        Self::ELEMENTS.into_iter().find(|scalar| scalar.name() == element).map(|scalar| (scalar, lanes))
    }

    pub fn integer(bytes: u32, signed: bool) -> Self {
        let (signed_type, unsigned_type) = match bytes {
            1 => (Self::Char, Self::UChar),
            2 => (Self::Short, Self::UShort),
            4 => (Self::Int, Self::UInt),
            _ => (Self::Long, Self::ULong),
        };
        if signed { signed_type } else { unsigned_type }
    }

    /// The type of an IR value's lanes, if they are booleans or numbers.
    pub fn of_lanes(ty: clvk_ir::Type, signed: bool) -> Option<Self> {
        if ty.is_int() {
            return Some(Self::integer(ty.bits() / 8, signed));
        }
        [Self::Bool, Self::Half, Self::Float, Self::Double].into_iter().find(|scalar| scalar.ir() == ty.lane())
    }

    pub fn bytes(self) -> u32 {
        match self {
            Self::Bool | Self::Char | Self::UChar => 1,
            Self::Short | Self::UShort | Self::Half => 2,
            Self::Int | Self::UInt | Self::Float => 4,
            Self::Long | Self::ULong | Self::Double => 8,
        }
    }

    pub fn is_float(self) -> bool {
        self >= Self::Half
    }

    pub fn is_integer(self) -> bool {
        !self.is_float()
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Char | Self::Short | Self::Int | Self::Long)
    }

    pub fn promoted(self) -> Self {
        self.max(Self::Int)
    }

    /// The element type of a comparison of vectors.
    pub fn mask(self) -> Self {
        Self::integer(self.bytes(), true)
    }

    pub fn ir(self) -> clvk_ir::Type {
        match self {
            Self::Bool => clvk_ir::Type::BOOL,
            Self::Half => clvk_ir::Type::F16,
            Self::Float => clvk_ir::Type::F32,
            Self::Double => clvk_ir::Type::F64,
            _ => clvk_ir::Type::int(self.bytes() * 8),
        }
    }

    /// The number that an integer's zero-extended bits stand for.
    pub fn value(self, bits: u64) -> i128 {
        if self.is_signed() { self.ir().signed(bits).into() } else { bits.into() }
    }

    /// The zero-extended bits of a number, wrapped to this integer type.
    pub fn wrap(self, value: i128) -> u64 {
        value as u64 & self.ir().mask()
    }

    pub fn holds(self, value: i128) -> bool {
        self.value(self.wrap(value)) == value
    }
}

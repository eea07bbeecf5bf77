//! The types in built-ins' signatures.

use std::fmt;

use clvk_interface::{ImageAccess, ImageShape};
use clvk_ir::Space;

use crate::Scalar;

/// `size_t` appears as the integer of its width; fence flags as `uint`; orders and scopes as `int`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub base: Base,
    /// The kind of pointer, if the type is a pointer to `base`.
    pub pointer: Option<Pointer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Void,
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

impl Base {
    /// The type of an IR value, if OpenCL C has one for it that is not a pointer or an image.
    pub fn of(ty: clvk_ir::Type, signed: bool) -> Option<Self> {
        match Scalar::of_lanes(ty, signed) {
            Some(Scalar::Bool) if ty.is_vector() => None,
            Some(scalar) => Some(Self::Number(scalar, ty.lanes)),
            None => (ty == clvk_ir::Type::VOID).then_some(Self::Void),
        }
    }

    fn parse(word: &str, access: ImageAccess, address_bits: u32) -> Option<Self> {
        if let Some((scalar, lanes)) = Scalar::parse(word) {
            return Some(Self::Number(scalar, lanes));
        }
        Some(match word {
            "void" => Self::Void,
            "bool" => Self::Number(Scalar::Bool, 1),
            "size_t" | "ptrdiff_t" => Self::Number(Scalar::integer(address_bits / 8, word == "ptrdiff_t"), 1),
            "sampler_t" => Self::Sampler,
            "event_t" => Self::Event,
            _ => match word.strip_prefix("atomic_") {
                Some(scalar) => Self::Atomic(Scalar::parse(scalar)?.0),
                None => Self::Image(ImageShape::from_name(word)?, access),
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
            pointer.space = Space::from_name(word).unwrap_or(pointer.space);
            access = ImageAccess::ALL.into_iter().find(|each| each.name() == word).unwrap_or(access);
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

            Self::Number(scalar, 1) => f.write_str(scalar.name()),
            Self::Number(scalar, lanes) => write!(f, "{}{lanes}", scalar.name()),
            Self::Atomic(scalar) => write!(f, "atomic_{}", scalar.name()),
            Self::Image(shape, access) => write!(f, "{} {}", access.name(), shape.name()),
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
        write!(f, "{constness}{volatility}{} {} *", pointer.space.name(), self.base)
    }
}

//! The types of OpenCL C. A type is a small plain value; what does not fit in one is interned in [`Types`].

mod display;
mod table;

use clvk_interface::{ImageAccess, ImageShape};
use clvk_ir::{Space, entity_impl};

pub use clvk_builtins::{Scalar, VECTOR_WIDTHS};
pub use table::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PointeeId(u32);
entity_impl!(PointeeId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ArrayId(u32);
entity_impl!(ArrayId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RecordId(u32);
entity_impl!(RecordId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SignatureId(u32);
entity_impl!(SignatureId);

/// An enumeration is the integer type that holds its values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Of something already reported. It goes with every type, so that one mistake gives one message.
    Error,
    Void,
    /// A scalar has one lane.
    Number(Scalar, u8),
    Int128 {
        is_signed: bool,
    },
    Atomic(Scalar),
    Pointer(PointeeId),
    Array(ArrayId),
    Record(RecordId),
    Function(SignatureId),
    Image(ImageShape, ImageAccess),
    Sampler,
    Event,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct Qualifiers: u8 {
        const CONST = 1;
        const VOLATILE = 2;
        const RESTRICT = 4;
    }
}

/// An array carries the qualifiers and the address space of its elements.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type {
    pub kind: Kind,
    pub qualifiers: Qualifiers,
    /// Always known for a pointee and an lvalue.
    pub space: Option<Space>,
    /// The logarithm of the alignment that a typedef's attribute sets.
    pub align_log2: Option<u8>,
    /// The spelling of the number that the type is, holds, points to or returns.
    pub spelling: Spelling,
}

/// How a 64-bit integer was written. Clang's `long long` has 128 bits, which some diagnostics must allow for; it makes no
/// difference to a type's identity.
#[derive(Clone, Copy, Eq)]
pub struct Spelling {
    pub is_long_long: bool,
}

impl PartialEq for Spelling {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl std::hash::Hash for Spelling {
    fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Self {
        Self::of(kind)
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::number(scalar, 1)
    }
}

impl Type {
    pub const ERROR: Self = Self::of(Kind::Error);
    pub const VOID: Self = Self::of(Kind::Void);
    pub const BOOL: Self = Self::number(Scalar::Bool, 1);
    pub const INT: Self = Self::number(Scalar::Int, 1);
    pub const INT128: Self = Self::of(Kind::Int128 { is_signed: true });
    pub const UINT: Self = Self::number(Scalar::UInt, 1);

    pub const fn of(kind: Kind) -> Self {
        Self {
            kind,
            qualifiers: Qualifiers::empty(),
            space: None,
            align_log2: None,
            spelling: Spelling { is_long_long: false },
        }
    }

    pub const fn number(scalar: Scalar, lanes: u8) -> Self {
        Self::of(Kind::Number(scalar, lanes))
    }

    pub fn unqualified(self) -> Self {
        Self::of(self.kind).spelled_as(self)
    }

    pub fn spelled_as(self, other: Self) -> Self {
        Self { spelling: other.spelling, ..self }
    }

    pub fn in_space(self, space: Space) -> Self {
        Self { space: Some(space), ..self }
    }

    /// The type of a member, element or lane of an object of type `whole`.
    pub fn part_of(self, whole: Self) -> Self {
        Self { qualifiers: self.qualifiers | whole.qualifiers, space: whole.space, ..self }
    }

    pub fn as_number(self) -> Option<(Scalar, u8)> {
        match self.kind {
            Kind::Number(scalar, lanes) => Some((scalar, lanes)),
            _ => None,
        }
    }

    /// A number that is not a vector.
    pub fn as_scalar(self) -> Option<Scalar> {
        self.as_number().and_then(|(scalar, lanes)| (lanes == 1).then_some(scalar))
    }

    pub fn as_vector(self) -> Option<(Scalar, u8)> {
        self.as_number().filter(|&(_, lanes)| lanes > 1)
    }

    pub fn lanes(self) -> u8 {
        self.as_number().map_or(1, |(_, lanes)| lanes)
    }

    pub fn is_integer(self) -> bool {
        self.as_scalar().is_some_and(Scalar::is_integer)
    }

    pub fn is_int128(self) -> bool {
        matches!(self.kind, Kind::Int128 { .. })
    }

    pub fn is_vector(self) -> bool {
        self.lanes() > 1
    }

    pub fn is_pointer(self) -> bool {
        matches!(self.kind, Kind::Pointer(_))
    }

    pub fn is_array(self) -> bool {
        matches!(self.kind, Kind::Array(_))
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.kind, Kind::Array(_) | Kind::Record(_))
    }

    pub fn is_void(self) -> bool {
        self.kind == Kind::Void
    }

    pub fn is_error(self) -> bool {
        self.kind == Kind::Error
    }

    pub fn is_read_only(self) -> bool {
        self.qualifiers.contains(Qualifiers::CONST) || self.space == Some(Space::Constant)
    }

    pub fn is_volatile(self) -> bool {
        self.qualifiers.contains(Qualifiers::VOLATILE)
    }
}

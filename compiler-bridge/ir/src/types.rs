//! The types of values. Aggregates are never values: they live in memory.

use serde::{Deserialize, Serialize};

use crate::named_enum;

named_enum!(Space {
    Private = "private",
    Local = "local",
    Global = "global",
    Constant = "constant",
    Generic = "generic",
});

/// Integers have no sign; operations do. A `sampler_t` is an `I32` of `SamplerState` bits, an `event_t` an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Scalar {
    Void,
    /// Never in memory.
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    Pointer(Space),
    /// Never in memory once a kernel is inlined and optimised.
    Image,
}

/// A scalar, or a vector of 2 to 32 booleans, integers or floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: u8,
}

impl Type {
    pub const VOID: Self = Self::of(Scalar::Void);
    pub const BOOL: Self = Self::of(Scalar::Bool);
    pub const I8: Self = Self::of(Scalar::I8);
    pub const I16: Self = Self::of(Scalar::I16);
    pub const I32: Self = Self::of(Scalar::I32);
    pub const I64: Self = Self::of(Scalar::I64);
    pub const F16: Self = Self::of(Scalar::F16);
    pub const F32: Self = Self::of(Scalar::F32);
    pub const F64: Self = Self::of(Scalar::F64);
    pub const IMAGE: Self = Self::of(Scalar::Image);

    pub const fn of(scalar: Scalar) -> Self {
        Self { scalar, lanes: 1 }
    }

    pub const fn pointer(space: Space) -> Self {
        Self::of(Scalar::Pointer(space))
    }

    /// The integer of 8, 16, 32 or 64 bits.
    pub const fn int(bits: u32) -> Self {
        match bits {
            8 => Self::I8,
            16 => Self::I16,
            32 => Self::I32,
            64 => Self::I64,
            _ => panic!("no integer has this width"),
        }
    }

    pub const fn with_lanes(self, lanes: u8) -> Self {
        Self { scalar: self.scalar, lanes }
    }

    pub const fn lane(self) -> Self {
        self.with_lanes(1)
    }

    pub const fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub const fn is_int(self) -> bool {
        matches!(self.scalar, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64)
    }

    pub const fn is_float(self) -> bool {
        matches!(self.scalar, Scalar::F16 | Scalar::F32 | Scalar::F64)
    }

    pub const fn space(self) -> Option<Space> {
        match self.scalar {
            Scalar::Pointer(space) => Some(space),
            _ => None,
        }
    }

    /// The width of one lane of a boolean, integer or float; 0 for the rest.
    pub const fn bits(self) -> u32 {
        match self.scalar {
            Scalar::Bool => 1,
            Scalar::I8 => 8,
            Scalar::I16 | Scalar::F16 => 16,
            Scalar::I32 | Scalar::F32 => 32,
            Scalar::I64 | Scalar::F64 => 64,
            Scalar::Void | Scalar::Pointer(_) | Scalar::Image => 0,
        }
    }

    /// The bits that a constant of this type may have set.
    pub const fn mask(self) -> u64 {
        match self.bits() {
            0 | 64 => u64::MAX,
            bits => (1 << bits) - 1,
        }
    }

    /// A constant's bits read as a signed integer.
    pub const fn signed(self, bits: u64) -> i64 {
        let unused = (64 - self.bits()) % 64;
        (bits << unused) as i64 >> unused
    }

    /// The bytes that a load or store touches: three lanes are three, without padding.
    pub const fn bytes(self, pointer_bits: u32) -> u32 {
        match self.scalar {
            Scalar::Pointer(_) | Scalar::Image => pointer_bits / 8,
            _ => self.bits() / 8 * self.lanes as u32,
        }
    }
}

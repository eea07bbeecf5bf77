//! What generated code can name.

use std::fmt::{self, Display, Formatter};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Integer {
    pub bits: usize,
    pub signed: bool,
}

impl Integer {
    pub const UINT: Self = Self { bits: 32, signed: false };

    pub fn unsigned(self) -> Self {
        Self { signed: false, ..self }
    }

    /// The unsigned type in which arithmetic on this one wraps.
    pub fn wrapping(self) -> Self {
        Self { bits: self.bits.max(32), signed: false }
    }

    /// How many fit in half an `Area`: the part that a pointer variable may index.
    pub fn window(self) -> usize {
        128 / self.bits
    }
}

impl Display for Integer {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = ["char", "short", "int", "long"][(self.bits / 8).ilog2() as usize];
        write!(f, "{}{name}", if self.signed { "" } else { "u" })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Vector {
    /// Unsigned, so that arithmetic wraps.
    pub lane: Integer,
    pub lanes: usize,
}

impl Display for Vector {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.lane, self.lanes)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Private,
    Local,
    Global,
    Generic,
}

impl Display for Space {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(["private ", "local ", "global ", ""][*self as usize])
    }
}

#[derive(Clone, PartialEq, Eq)]
pub enum Type {
    Integer(Integer),
    /// Always a small multiple of a quarter, so that sums and products are exact.
    Float,
    Vector(Vector),
    /// Always to a window of an `Area` that the work-item owns.
    Pointer(Space, Integer),
    Array(Box<Type>, usize),
    /// An index into `Generator::structs`.
    Struct(usize),
}

#[derive(Clone)]
pub struct Variable {
    /// Any expression that can be assigned to.
    pub name: String,
    pub ty: Type,
}

/// An expression for a pointer to an `Area` that the work-item owns.
#[derive(Clone)]
pub struct Area {
    pub pointer: String,
    pub space: Space,
}

/// What the function being written may use at the current point.
#[derive(Default)]
pub struct Scope {
    pub variables: Vec<Variable>,
    pub areas: Vec<Area>,
    /// The counters of the loops around, with what they stay below.
    pub counters: Vec<(String, usize)>,
    /// The labels that a `goto` may name, and how many of them have been placed.
    pub labels: std::ops::Range<usize>,
    pub labels_placed: usize,
    pub in_loop: bool,
    pub result: Option<Type>,
}

//! Whether two accesses may touch the same bytes.

use clvk_ir::{EntityRef, Function, Op, Space, Type, Value};

use crate::address::base_and_offset;

/// A set of address spaces that can be written.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Spaces(u8);

impl Spaces {
    pub const NONE: Self = Self(0);
    pub const SHARED: Self = Self(0b110);
    pub const ALL: Self = Self(0b111);

    pub fn of(pointer: Type) -> Self {
        match pointer.space() {
            Some(Space::Private) => Self(0b001),
            Some(Space::Local) => Self(0b010),
            Some(Space::Global) => Self(0b100),
            Some(Space::Constant) => Self::NONE,
            Some(Space::Generic) | None => Self::ALL,
        }
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// A value of type `ty`, `offset` bytes from `base`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Location {
    base: Value,
    offset: i64,
    ty: Type,
}

impl Location {
    /// Of a load or store.
    pub fn of(function: &Function, access: Value) -> Self {
        let inst = &function[access];
        let (base, offset) = base_and_offset(function, inst.args[0]);
        Self { base, offset, ty: function.accessed_type(inst) }
    }

    pub fn spaces(self, function: &Function) -> Spaces {
        Spaces::of(function.ty(self.base))
    }
}

pub struct Aliases {
    /// The pointer that each chain of `PointerAdd`s starts from.
    roots: Vec<Value>,
    pointer_bits: u32,
}

impl Aliases {
    pub fn new(function: &Function, pointer_bits: u32) -> Self {
        let mut roots: Vec<Value> = function.values.keys().collect();
        for value in function.instructions() {
            if let Op::PointerAdd { .. } = function[value].op {
                roots[value.index()] = roots[function[value].args[0].index()];
            }
        }
        Self { roots, pointer_bits }
    }

    pub fn may_overlap(&self, function: &Function, a: Location, b: Location) -> bool {
        if a.base == b.base {
            // Addresses wrap, so only the low word of a distance is sure to count.
            let starts_inside = |first: Location, second: Location| {
                (second.offset.wrapping_sub(first.offset) as u32) < first.ty.bytes(self.pointer_bits)
            };
            return starts_inside(a, b) || starts_inside(b, a);
        }
        a.spaces(function).overlaps(b.spaces(function))
            && !are_distinct_objects(function, self.roots[a.base.index()], self.roots[b.base.index()])
    }
}

fn are_distinct_objects(function: &Function, a: Value, b: Value) -> bool {
    let argument = |root: Value| match function[root].op {
        Op::Param(index) => function.kernel.as_ref()?.arguments.get(index as usize),
        _ => None,
    };
    let is_variable = |root: Value| matches!(function[root].op, Op::SlotAddress(_) | Op::GlobalAddress(_));
    let is_named = |root| is_variable(root) || argument(root).is_some();
    // Only buffers can be passed twice.
    let is_own_object = |root| is_variable(root) || function.ty(root).space() != Some(Space::Global);
    let is_restricted = |root| argument(root).is_some_and(|argument| argument.is_restrict);
    a != b
        && is_named(a)
        && is_named(b)
        && (is_own_object(a) && is_own_object(b) || is_restricted(a) || is_restricted(b))
}

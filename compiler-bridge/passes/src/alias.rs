//! Whether two accesses may touch the same bytes.

use clvk_ir::{EntityRef, Function, Inst, Op, Space, Type, Value};
use rustc_hash::FxHashMap;

use crate::address::{base_and_offset, without_constant};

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

/// A pointer, as the sum of a part that is known only at run time and a constant.
#[derive(Clone, Copy)]
struct Sum {
    /// The pointer that its chain of `PointerAdd`s starts from.
    root: Value,
    /// The first pointer with the same root and the same indices, apart from their constant terms.
    variable: Value,
    /// Right modulo 2^32, since an index of 32 bits may wrap.
    constant: i64,
}

pub struct Aliases {
    sums: Vec<Sum>,
    pointer_bits: u32,
}

impl Aliases {
    pub fn new(function: &Function, pointer_bits: u32) -> Self {
        let mut sums: Vec<Sum> = function.values.keys().map(|root| Sum { root, variable: root, constant: 0 }).collect();
        let mut variables = FxHashMap::default();
        for value in function.instructions() {
            let Inst { op: Op::PointerAdd { stride }, ref args, .. } = function[value] else { continue };
            let (mut sum, (term, steps)) = (sums[args[0].index()], without_constant(function, args[1]));
            sum.constant = sum.constant.wrapping_add(steps.wrapping_mul(stride.into()));
            if let Some(term) = term {
                sum.variable = *variables.entry((sum.variable, term, stride)).or_insert(value);
            }
            sums[value.index()] = sum;
        }
        Self { sums, pointer_bits }
    }

    pub fn may_overlap(&self, function: &Function, a: Location, b: Location) -> bool {
        let (first, second) = (self.sums[a.base.index()], self.sums[b.base.index()]);
        if first.variable == second.variable {
            let distance = second.constant.wrapping_add(b.offset).wrapping_sub(first.constant.wrapping_add(a.offset));
            return (distance as u32) < a.ty.bytes(self.pointer_bits)
                || (distance.wrapping_neg() as u32) < b.ty.bytes(self.pointer_bits);
        }
        a.spaces(function).overlaps(b.spaces(function)) && !are_distinct_objects(function, first.root, second.root)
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

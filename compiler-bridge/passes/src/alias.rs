//! Whether two accesses may touch the same bytes.

use clvk_ir::analysis::Cfg;
use clvk_ir::{EntityRef, Function, Inst, Op, Space, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::address::{Linear, base_and_offset};

/// A pointer with more terms is compared only with those that derive from it.
const MAX_TERMS: usize = 8;
/// How often the objects of pointers are carried round the loops.
const MAX_SWEEPS: usize = 8;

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
    /// The location that a load or store reaches.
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
    /// The first pointer with the same terms.
    variable: Value,
    /// Right modulo 2^32, since an index of 32 bits may wrap.
    constant: u32,
}

/// What a pointer derives from, by arithmetic and by choices.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Object {
    NotFound,
    One(Value),
    Several,
}

pub struct Aliases {
    sums: Vec<Sum>,
    objects: Vec<Object>,
    pointer_bits: u32,
}

impl Aliases {
    pub fn new(function: &Function, cfg: &Cfg, pointer_bits: u32) -> Self {
        Self { sums: sums(function, cfg), objects: objects(function, cfg), pointer_bits }
    }

    pub fn may_overlap(&self, function: &Function, a: Location, b: Location) -> bool {
        let (first, second) = (self.sums[a.base.index()], self.sums[b.base.index()]);
        if first.variable == second.variable {
            let [start, end] = [(first, a), (second, b)].map(|(sum, at)| sum.constant.wrapping_add(at.offset as u32));
            return end.wrapping_sub(start) < a.ty.bytes(self.pointer_bits)
                || start.wrapping_sub(end) < b.ty.bytes(self.pointer_bits);
        }
        self.may_share_object(function, a.base, b.base)
    }

    /// Whether the pointers may lead into the same memory, at whatever offsets.
    pub fn may_share_object(&self, function: &Function, a: Value, b: Value) -> bool {
        Spaces::of(function.ty(a)).overlaps(Spaces::of(function.ty(b)))
            && !are_distinct_objects(function, self.object(a), self.object(b))
    }

    /// The argument or variable that the pointer derives from, if there is just one.
    pub fn object(&self, pointer: Value) -> Value {
        if let Object::One(object) = self.objects[pointer.index()] { object } else { pointer }
    }
}

fn sums(function: &Function, cfg: &Cfg) -> Vec<Sum> {
    let mut sums: Vec<Sum> = function.values.keys().map(|variable| Sum { variable, constant: 0 }).collect();
    let (mut variables, mut terms_of) = (FxHashMap::default(), FxHashMap::default());
    for value in cfg.order.iter().flat_map(|&block| function[block].insts.iter().copied()) {
        let Inst { op: Op::PointerAdd { stride }, ref args, .. } = function[value] else { continue };
        let Sum { variable, constant } = sums[args[0].index()];
        let own_terms = terms_of.entry(variable).or_insert_with(|| smallvec![(variable, 1)]);
        let mut linear = Linear { terms: SmallVec::clone(own_terms), constant };
        linear.add(function, args[1], stride);
        if linear.terms == *own_terms {
            sums[value.index()] = Sum { variable, constant: linear.constant };
        } else if linear.terms.len() <= MAX_TERMS {
            let variable = *variables.entry(linear.terms.clone()).or_insert(value);
            sums[value.index()] = Sum { variable, constant: linear.constant };
            terms_of.entry(variable).or_insert(linear.terms);
        }
    }
    sums
}

fn objects(function: &Function, cfg: &Cfg) -> Vec<Object> {
    let mut objects: Vec<Object> = function.values.keys().map(Object::One).collect();
    // Each derived pointer, with one that it derives from.
    let mut links = Vec::new();
    for &block in &cfg.order {
        for (position, value) in function.defined_in(block).enumerate() {
            let inst = &function[value];
            match inst.op {
                _ if inst.ty.space().is_none() => continue,
                Op::PointerAdd { .. } => links.push((value, inst.args[0])),
                Op::Select => links.extend([(value, inst.args[1]), (value, inst.args[2])]),
                Op::BlockParam => {
                    links.extend(cfg.predecessors(block).iter().map(|edge| (value, edge.get(function).args[position])));
                }
                _ => continue,
            }
            objects[value.index()] = Object::NotFound;
        }
    }
    for _ in 0..MAX_SWEEPS {
        let mut changed = false;
        for &(derived, source) in &links {
            let joined = match (objects[derived.index()], objects[source.index()]) {
                (Object::NotFound, found) | (found, Object::NotFound) => found,
                (first, second) if first == second => first,
                _ => Object::Several,
            };
            changed |= std::mem::replace(&mut objects[derived.index()], joined) != joined;
        }
        if !changed {
            return objects;
        }
    }
    vec![Object::Several; objects.len()]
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

//! The interned parts of types, and their layout.

use std::hash::Hash;

use clvk_ir::{EntityRef, PrimaryMap, Space};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{ArrayId, Kind, PointeeId, RecordId, Scalar, SignatureId, Type};
use crate::symbol::Symbol;

/// Offsets into an object must fit a signed 32-bit index.
pub const MAX_OBJECT_BYTES: u64 = i32::MAX as u64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Layout {
    pub bytes: u32,
    pub align: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Array {
    pub element: Type,
    pub length: Option<u32>,
    element_layout: Layout,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Signature {
    pub result: Type,
    pub parameters: SmallVec<[Type; 4]>,
}

#[derive(Clone, Copy)]
pub struct Field {
    /// `None` for an anonymous struct or union.
    pub name: Option<Symbol>,
    pub ty: Type,
    pub offset: u32,
}

pub struct Record {
    /// The name as diagnostics spell it: `struct point`, or the name of its first typedef.
    pub name: Option<String>,
    pub is_union: bool,
    pub fields: Vec<Field>,
    /// The field that has each name, or that is the anonymous record which has it.
    pub field_indices: FxHashMap<Symbol, u32>,
    /// `None` until the definition ends.
    pub layout: Option<Layout>,
    pub holds_pointer: bool,
    pub holds_const: bool,
    /// Some member is a `bool`, a `size_t` or another type whose size the host cannot know.
    pub holds_device_sized: bool,
}

struct Interner<Id: EntityRef, T> {
    items: PrimaryMap<Id, T>,
    ids: FxHashMap<T, Id>,
}

impl<Id: EntityRef, T: Clone + Eq + Hash> Interner<Id, T> {
    fn new() -> Self {
        Self { items: PrimaryMap::new(), ids: FxHashMap::default() }
    }

    fn intern(&mut self, item: T) -> Id {
        *self.ids.entry(item).or_insert_with_key(|item| self.items.push(item.clone()))
    }
}

pub struct Types {
    pub pointer_bytes: u32,
    pub records: PrimaryMap<RecordId, Record>,
    pointees: Interner<PointeeId, Type>,
    arrays: Interner<ArrayId, Array>,
    signatures: Interner<SignatureId, Signature>,
}

impl Types {
    pub fn new(pointer_bits: u32) -> Self {
        Self {
            pointer_bytes: pointer_bits / 8,
            records: PrimaryMap::new(),
            pointees: Interner::new(),
            arrays: Interner::new(),
            signatures: Interner::new(),
        }
    }

    pub fn size_t(&self) -> Scalar {
        Scalar::integer(self.pointer_bytes, false)
    }

    pub fn ptrdiff_t(&self) -> Scalar {
        Scalar::integer(self.pointer_bytes, true)
    }

    pub fn pointer_to(&mut self, pointee: Type) -> Type {
        if pointee.is_error() {
            Type::ERROR
        } else {
            Type::of(Kind::Pointer(self.pointees.intern(pointee))).spelled_as(pointee)
        }
    }

    /// `None` if the element is incomplete or the array too large.
    pub fn array_of(&mut self, element: Type, length: Option<u64>) -> Option<Type> {
        let element_layout = self.layout(element)?;
        let count = length.unwrap_or(0);
        if count.checked_mul(element_layout.bytes.max(1).into())? > MAX_OBJECT_BYTES {
            return None;
        }
        let bare = Type { align_log2: element.align_log2, ..element.unqualified() };
        let array = Array { element: bare, length: length.map(|length| length as u32), element_layout };
        Some(Type::of(Kind::Array(self.arrays.intern(array))).part_of(element).spelled_as(element))
    }

    pub fn intern_signature(&mut self, signature: Signature) -> SignatureId {
        self.signatures.intern(signature)
    }

    pub fn signature(&self, id: SignatureId) -> &Signature {
        &self.signatures.items[id]
    }

    pub fn pointee(&self, ty: Type) -> Option<Type> {
        match ty.kind {
            Kind::Pointer(id) => Some(self.pointees.items[id].spelled_as(ty)),
            _ => None,
        }
    }

    /// The element has the array's qualifiers.
    pub fn array(&self, ty: Type) -> Option<Array> {
        let Kind::Array(id) = ty.kind else { return None };
        let array = self.arrays.items[id];
        Some(Array { element: array.element.part_of(ty).spelled_as(ty), ..array })
    }

    pub fn record(&self, ty: Type) -> Option<&Record> {
        match ty.kind {
            Kind::Record(id) => Some(&self.records[id]),
            _ => None,
        }
    }

    /// The type itself, or the innermost element of an array.
    pub fn innermost(&self, mut ty: Type) -> Type {
        while let Some(array) = self.array(ty) {
            ty = array.element;
        }
        ty
    }

    pub fn holds_pointer(&self, ty: Type) -> bool {
        let ty = self.innermost(ty);
        ty.is_pointer() || self.record(ty).is_some_and(|record| record.holds_pointer)
    }

    pub fn holds_const(&self, ty: Type) -> bool {
        let ty = self.innermost(ty);
        ty.is_read_only() || self.record(ty).is_some_and(|record| record.holds_const)
    }

    /// The type and offset of a member, which may lie in anonymous records.
    pub fn member(&self, mut ty: Type, name: Symbol) -> Option<(Type, u32)> {
        let mut offset = 0;
        loop {
            let record = self.record(ty)?;
            let field = record.fields[*record.field_indices.get(&name)? as usize];
            ty = field.ty.part_of(ty);
            offset += field.offset;
            if field.name.is_some() {
                return Some((ty, offset));
            }
        }
    }

    /// `None` for an incomplete type.
    pub fn layout(&self, ty: Type) -> Option<Layout> {
        let natural = |bytes| Layout { bytes, align: bytes };
        let layout = match ty.kind {
            Kind::Void | Kind::Function(_) => return None,
            Kind::Error | Kind::Sampler | Kind::Event => natural(4),
            Kind::Number(scalar, lanes) => natural(scalar.bytes() * u32::from(lanes).next_power_of_two()),
            Kind::Int128 { .. } => natural(16),
            Kind::Atomic(scalar) => natural(scalar.bytes()),
            Kind::Pointer(_) | Kind::Image(..) => natural(self.pointer_bytes),
            Kind::Record(id) => self.records[id].layout?,
            Kind::Array(id) => {
                let Array { length, element_layout, .. } = self.arrays.items[id];
                Layout { bytes: element_layout.bytes * length?, ..element_layout }
            }
        };
        Some(ty.align_log2.map_or(layout, |log2| Layout { align: 1 << log2, ..layout }))
    }

    /// Incomplete types take one byte, as in GNU C's arithmetic on `void *`.
    pub fn bytes(&self, ty: Type) -> u32 {
        self.layout(ty).map_or(1, |layout| layout.bytes)
    }

    pub fn align(&self, ty: Type) -> u32 {
        let unsized_element = || self.layout(self.array(ty)?.element);
        self.layout(ty).or_else(unsized_element).map_or(1, |layout| layout.align)
    }

    /// How a value is passed: an aggregate as a pointer to it.
    pub fn ir(&self, ty: Type) -> clvk_ir::Type {
        match ty.kind {
            Kind::Number(scalar, lanes) => scalar.ir().with_lanes(lanes),
            Kind::Int128 { .. } => clvk_ir::Type::I64.with_lanes(2),
            Kind::Atomic(scalar) => scalar.ir(),
            Kind::Pointer(id) => clvk_ir::Type::pointer(self.pointees.items[id].space.unwrap_or(Space::Private)),
            Kind::Array(_) | Kind::Record(_) => clvk_ir::Type::pointer(Space::Private),
            Kind::Image(..) => clvk_ir::Type::IMAGE,
            Kind::Sampler | Kind::Event => clvk_ir::Type::I32,
            Kind::Void | Kind::Error | Kind::Function(_) => clvk_ir::Type::VOID,
        }
    }

    /// Whether two types are the same but for their own qualifiers and the length that one array leaves open.
    pub fn compatible(&self, left: Type, right: Type) -> bool {
        match (self.array(left), self.array(right)) {
            (Some(left), Some(right)) => {
                left.length.zip(right.length).is_none_or(|(left, right)| left == right)
                    && self.compatible(left.element, right.element)
            }
            _ => left.kind == right.kind,
        }
    }
}

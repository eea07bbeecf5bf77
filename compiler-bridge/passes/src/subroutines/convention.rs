//! The calling convention: what a call passes and gets back, all as scalars.
//!
//! A small private object whose address is passed goes by value and result instead. Caller and callee then each have a
//! slot of their own that no pointer leaves, and both can become values.

use std::collections::BTreeMap;

use clvk_ir::{
    Builder, Cast, Function, MemoryAccess, Op, SecondaryMap, Slot, SlotData, SubroutineOp, Type, Value, Values, ordered,
};

use super::origins::{Effects, Roots, has_origin};
use crate::address::{aligned_after, place_in_slot};
use crate::inline_call;

/// Of one object, and of all that one call passes. More would not stay in a GPU's registers.
const MAX_OBJECT_BYTES: u32 = 512;
const MAX_CALL_BYTES: u32 = 768;

/// Which of a function's pointer arguments lead into objects that are passed by value.
#[derive(Clone, Default, PartialEq)]
pub struct Convention {
    objects: Vec<Object>,
    /// By the argument's position: the object's number, and the offset into it.
    places: BTreeMap<usize, (usize, u32)>,
}

#[derive(Clone, PartialEq)]
struct Object {
    slot: SlotData,
    /// Offsets and types that cover it.
    pieces: Vec<(u32, Type)>,
    is_written: bool,
}

/// What decides how a function's calls can pass its slots.
pub struct Caller {
    roots: Roots,
    effects: SecondaryMap<Value, Effects>,
    /// Where slots hold pointers, which would lose their origins as words.
    pointers: BTreeMap<(Slot, i64), Type>,
    pointer_bits: u32,
}

impl Caller {
    pub fn new(function: &Function, roots: Roots, effects: SecondaryMap<Value, Effects>, pointer_bits: u32) -> Self {
        let accesses = function
            .instructions()
            .map(|value| &function[value])
            .filter(|inst| matches!(inst.op, Op::Load(_) | Op::Store(_)));
        let of_pointers = accesses.filter(|inst| has_origin(function.accessed_type(inst)));
        let pointers = ordered(
            of_pointers.filter_map(|inst| Some((place_in_slot(function, inst.args[0])?, function.accessed_type(inst)))),
        );
        Self { roots, effects, pointers, pointer_bits }
    }

    /// The convention that suits a call with these arguments best, and the addresses of its objects. `on_params` is what
    /// the callee does.
    pub fn convention(&self, function: &Function, arguments: &[Value], on_params: &[Effects]) -> (Convention, Values) {
        let (mut convention, mut addresses, mut room) = (Convention::default(), Values::new(), MAX_CALL_BYTES);
        for root in arguments.iter().filter_map(|&argument| self.roots.of(argument)) {
            let Op::SlotAddress(slot) = function[root].op else { continue };
            let (data, effects) = (function.slots[slot], self.effects[root]);
            if addresses.contains(&root)
                || data.bytes > room.min(MAX_OBJECT_BYTES)
                || effects.captures
                || effects.indexes
            {
                continue;
            }
            let positions = (0..arguments.len()).filter(|&position| self.roots.of(arguments[position]) == Some(root));
            let place =
                |position: usize| Some((position, (addresses.len(), offset_in_slot(function, arguments[position])?)));
            let Some(places) = positions.map(place).collect::<Option<Vec<_>>>() else { continue };
            let is_written = places.iter().any(|&(position, _)| on_params[position].writes);
            convention.objects.push(Object { slot: data, pieces: self.pieces(slot, data.bytes), is_written });
            convention.places.extend(places);
            addresses.push(root);
            room -= data.bytes;
        }
        (convention, addresses)
    }

    fn pieces(&self, slot: Slot, bytes: u32) -> Vec<(u32, Type)> {
        let (mut pieces, mut offset) = (Vec::new(), 0);
        while offset < bytes {
            let pointer =
                self.pointers.get(&(slot, offset.into())).filter(|ty| ty.bytes(self.pointer_bits) <= bytes - offset);
            let ty = pointer.copied().unwrap_or(Type::int(8 << (bytes - offset).min(4).ilog2()));
            pieces.push((offset, ty));
            offset += ty.bytes(self.pointer_bits);
        }
        pieces
    }
}

/// Sees through a cast to the generic space.
fn offset_in_slot(function: &Function, pointer: Value) -> Option<u32> {
    let (base, outer) = crate::address::base_and_offset(function, pointer);
    let named = if function[base].op == Op::Cast(Cast::Space) { function[base].args[0] } else { base };
    place_in_slot(function, named)?.1.checked_add(outer)?.try_into().ok()
}

fn lanes(builder: &mut Builder, value: Value) -> Values {
    let ty = builder.ty(value);
    (0..ty.lanes).filter(|_| ty != Type::VOID).map(|lane| builder.extract(value, lane)).collect()
}

/// A value made of as many scalars as it has lanes.
fn gather(builder: &mut Builder, ty: Type, next: &mut impl FnMut(&mut Builder, Type) -> Value) -> Value {
    if ty == Type::VOID {
        return builder.nothing();
    }
    let lanes: Values = (0..ty.lanes).map(|_| next(builder, ty.lane())).collect();
    builder.build(&lanes)
}

impl Object {
    fn access(&self, builder: &mut Builder, address: Value, offset: u32) -> (Value, MemoryAccess) {
        (builder.byte_offset(address, offset), MemoryAccess::aligned(aligned_after(self.slot.align, offset)))
    }

    fn load(&self, builder: &mut Builder, address: Value, values: &mut Values) {
        for &(offset, ty) in &self.pieces {
            let (pointer, access) = self.access(builder, address, offset);
            values.push(builder.load(ty, pointer, access));
        }
    }

    fn store(&self, builder: &mut Builder, address: Value, next: &mut impl FnMut(&mut Builder, Type) -> Value) {
        for &(offset, ty) in &self.pieces {
            let (value, (pointer, access)) = (next(builder, ty), self.access(builder, address, offset));
            builder.store(pointer, value, access);
        }
    }
}

impl Convention {
    pub fn passes_objects(&self) -> bool {
        !self.objects.is_empty()
    }

    fn written(&self, addresses: &[Value]) -> impl Iterator<Item = (&Object, Value)> {
        self.objects.iter().zip(addresses.iter().copied()).filter(|(object, _)| object.is_written)
    }

    /// Calls the subroutine with this number, and gives the function's own result.
    pub fn call(
        &self,
        builder: &mut Builder,
        number: u32,
        arguments: &[Value],
        addresses: &[Value],
        result: Type,
    ) -> Value {
        let mut passed = Values::new();
        for (object, &address) in self.objects.iter().zip(addresses) {
            object.load(builder, address, &mut passed);
        }
        for (_, &argument) in arguments.iter().enumerate().filter(|(position, _)| !self.places.contains_key(position)) {
            passed.extend(lanes(builder, argument));
        }
        let (call, mut taken) = (builder.emit(Op::Subroutine(SubroutineOp::Call(number)), Type::I32, &passed), 0);
        let mut next = |builder: &mut Builder, ty| {
            taken += 1;
            builder.emit(Op::Subroutine(SubroutineOp::Result(taken - 1)), ty, &[call])
        };
        let result = gather(builder, result, &mut next);
        for (object, address) in self.written(addresses) {
            object.store(builder, address, &mut next);
        }
        result
    }

    /// The other side of `call`: inlines `body` for the scalars that were `passed`, and gives those to return.
    pub fn receive(&self, builder: &mut Builder, body: &Function, passed: &[Value]) -> Values {
        let mut passed = passed.iter().copied();
        let mut next = |builder: &mut Builder, ty| passed.next().unwrap_or_else(|| builder.function.undef(ty));
        let mut addresses = Values::new();
        for object in &self.objects {
            let address = builder.slot(object.slot.bytes, object.slot.align);
            object.store(builder, address, &mut next);
            addresses.push(address);
        }
        let argument = |(position, &ty): (usize, &Type)| match self.places.get(&position) {
            Some(&(object, offset)) => {
                let pointer = builder.byte_offset(addresses[object], offset);
                builder.cast(Cast::Space, ty, pointer)
            }
            None => gather(builder, ty, &mut next),
        };
        let arguments: Values = body.params.iter().enumerate().map(argument).collect();
        let result = inline_call(builder, body, &arguments);
        let mut results = lanes(builder, result);
        for (object, address) in self.written(&addresses) {
            object.load(builder, address, &mut results);
        }
        results
    }
}

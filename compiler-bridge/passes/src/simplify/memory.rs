//! Rules for pointers, and for loads of constant data.

use clvk_ir::{Alu, Cast, Compare, GlobalData, Op, Space, Type, Value};
use smallvec::SmallVec;

use super::Simplifier;
use crate::address::{base_and_offset, constant_step};
use crate::evaluate::evaluate;

impl Simplifier<'_> {
    pub(super) fn fold_pointer_add(&mut self, pointer: Value, index: Value, stride: u32) -> Option<Value> {
        let (ty, index_ty) = (self.ty(pointer), self.ty(index));
        if stride == 0 || self.as_constant(index) == Some(0) || self.function[index].op == Op::Undef {
            return Some(pointer);
        }
        if let Some(bits) = self.as_constant(index) {
            let bytes = index_ty.signed(bits).checked_mul(stride.into())?;
            if let Some((base, earlier)) = constant_step(self.function, pointer) {
                return self.displace(base, earlier.checked_add(bytes)?, stride);
            }
        }
        let range = self.range(index, true);
        let is_cheap = matches!(self.function[index].op, Op::Const(_) | Op::Cast(Cast::SignExtend | Cast::ZeroExtend));
        if index_ty != Type::I64 || !is_cheap || i32::try_from(*range.start()).and(i32::try_from(*range.end())).is_err()
        {
            return None;
        }
        let word = self.make(Cast::Truncate, Type::I32, &[index]);
        Some(self.make(Op::PointerAdd { stride }, ty, &[pointer, word]))
    }

    /// Adds a constant, in units of `stride` if it is a multiple of that.
    fn displace(&mut self, pointer: Value, bytes: i64, stride: u32) -> Option<Value> {
        let stride = if bytes % i64::from(stride) == 0 { stride } else { 1 };
        let index = self.constant(Type::I32, i32::try_from(bytes / i64::from(stride)).ok()? as u64);
        Some(self.make(Op::PointerAdd { stride }, self.ty(pointer), &[pointer, index]))
    }

    /// A pointer that was made an integer, moved by a constant and made a pointer again keeps its origin.
    pub(super) fn displaced_pointer(&mut self, ty: Type, address: Value) -> Option<Value> {
        let (base, bytes) = self.with_constant(address, Alu::Add)?;
        let pointer = self.operand(base, Cast::PointerToInt).filter(|&pointer| self.ty(pointer) == ty)?;
        self.displace(pointer, self.ty(address).signed(bytes), 1)
    }

    pub(super) fn pointer_difference(&mut self, a: Value, b: Value) -> Option<Value> {
        let (first, second) =
            self.offsets_from_one_base(self.operand(a, Cast::PointerToInt)?, self.operand(b, Cast::PointerToInt)?)?;
        Some(self.constant(self.ty(a), first.wrapping_sub(second) as u64))
    }

    /// A pointer without its cast to the generic space.
    fn named(&self, pointer: Value) -> Value {
        self.operand(pointer, Cast::Space)
            .filter(|_| self.ty(pointer).space() == Some(Space::Generic))
            .unwrap_or(pointer)
    }

    fn offsets_from_one_base(&self, a: Value, b: Value) -> Option<(i64, i64)> {
        let [(a_base, first), (b_base, second)] =
            [a, b].map(|pointer| base_and_offset(self.function, self.named(pointer)));
        (a_base == b_base).then_some((first, second))
    }

    /// The variable that a pointer is known to point inside.
    fn variable(&self, pointer: Value) -> Option<Value> {
        let (base, offset) = base_and_offset(self.function, pointer);
        let bytes = match self.function[base].op {
            Op::SlotAddress(slot) => self.function.slots[slot].bytes,
            Op::GlobalAddress(global) => self.module.globals[global].bytes,
            _ => return None,
        };
        (0..bytes.into()).contains(&offset).then_some(base)
    }

    pub(super) fn fold_pointer_compare(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        if let Some((first, second)) = self.offsets_from_one_base(a, b) {
            // No object wraps around the address space.
            let order = [first, second]
                .map(|offset| i128::from(offset) - i128::from(first.min(second)))
                .map(|offset| offset.min(1) as u64);
            return Some(self.constant(Type::BOOL, evaluate(Op::Compare(op), Type::BOOL, Type::I64, &order)?));
        }
        let is_null = self.as_constant(b) == Some(0);
        let named_a = self.named(a);
        let named_b = if is_null { self.constant(self.ty(named_a), 0) } else { self.named(b) };
        if named_a != a && self.ty(named_a) == self.ty(named_b) {
            return Some(self.compare(op, named_a, named_b));
        }
        let variable = self.variable(named_a).filter(|_| matches!(op, Compare::Eq | Compare::Ne))?;
        (is_null || self.variable(named_b)? != variable).then(|| self.truth(op == Compare::Ne))
    }

    pub(super) fn fold_in_space(&mut self, pointer: Value, asked: Space) -> Option<Value> {
        if matches!(self.function[pointer].op, Op::Const(0) | Op::Undef) {
            return Some(self.truth(false));
        }
        let named = self.operand(pointer, Cast::Space)?;
        let space = self.ty(named).space().map(|space| if space == Space::Constant { Space::Global } else { space });
        if space != Some(asked) {
            return Some(self.truth(false));
        }
        let null = self.constant(self.ty(named), 0);
        Some(self.compare(Compare::Ne, named, null))
    }

    pub(super) fn fold_load(&mut self, ty: Type, pointer: Value) -> Option<Value> {
        let (base, offset) = base_and_offset(self.function, pointer);
        let Op::GlobalAddress(global) = self.function[base].op else { return None };
        let module = self.module;
        let GlobalData { space: Space::Constant, bytes: size, initialiser: Some(data), .. } = &module.globals[global]
        else {
            return None;
        };
        let start = u32::try_from(offset).ok()?;
        let end = start.checked_add(ty.bytes(module.pointer_bits)).filter(|end| end <= size)?;
        let pointer_bytes = module.pointer_bits / 8;
        if let Some(held) = data.pointers.iter().find(|held| held.offset < end && start < held.offset + pointer_bytes) {
            let target = Type::pointer(module.globals[held.target].space);
            let address = (held.offset == start && target == ty)
                .then(|| self.function.floating(Op::GlobalAddress(held.target), ty))?;
            return self.displace(address, held.addend, 1);
        }

        let lane_bytes = ty.lane().bytes(module.pointer_bits);
        let mut lanes: SmallVec<[Value; 16]> = SmallVec::new();
        for first in (start..end).step_by(lane_bytes as usize) {
            let bytes = (first..first + lane_bytes).map(|at| data.bytes.get(at as usize).copied().unwrap_or(0));
            let bits = bytes.rev().fold(0, |bits, byte| bits << 8 | u64::from(byte));
            if ty == Type::IMAGE || ty.space().is_some() && bits != 0 {
                return None;
            }
            lanes.push(self.constant(ty.lane(), bits));
        }
        Some(if ty.is_vector() { self.make(Op::Build, ty, &lanes) } else { lanes[0] })
    }
}

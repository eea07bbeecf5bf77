//! Moves bytes between scalars of different types with shifts and ors, as storing and loading them would.

use std::ops::Range;

use clvk_ir::{Alu, Builder, Cast, Type, Value};

/// A scalar whose first byte is at `offset`.
#[derive(Clone, Copy)]
pub struct Placed {
    pub offset: u32,
    pub value: Value,
}

pub struct Repacker<'b, 'f> {
    pub builder: &'b mut Builder<'f>,
    pub pointer_bits: u32,
}

impl Repacker<'_, '_> {
    /// The scalar at `offset`, from the parts that overlap it. Bytes that no part covers are zero.
    pub fn read(&mut self, ty: Type, offset: u32, parts: &[Placed]) -> Value {
        let range = self.range(offset, ty);
        let integer = Type::int(8 * ty.bytes(self.pointer_bits));
        let mut result = None;
        for &part in parts {
            let part_ty = self.builder.ty(part.value);
            if part.offset == offset && part_ty == ty {
                return part.value;
            }
            let part_range = self.range(part.offset, part_ty);
            if part_range.start < range.end && range.start < part_range.end {
                let bits = self.moved(part, integer, offset);
                result = Some(result.map_or(bits, |earlier| self.builder.alu(Alu::Or, &[earlier, bits])));
            }
        }
        let bits = result.unwrap_or_else(|| self.builder.constant(integer, 0));
        self.typed(bits, ty)
    }

    /// `old` with the bytes that `new` overlaps replaced.
    pub fn overwrite(&mut self, old: Placed, new: Placed) -> Value {
        let ty = self.builder.ty(old.value);
        let written = self.range(new.offset, self.builder.ty(new.value));
        let kept_bytes = self.range(old.offset, ty).filter(|byte| !written.contains(byte));
        let mask = kept_bytes.fold(0, |mask, byte| mask | 0xff << (8 * (byte - old.offset)));
        let old_bits = self.bits(old.value);
        let kept = self.builder.alu_with(Alu::And, old_bits, mask);
        let new_bits = self.moved(new, self.builder.ty(kept), old.offset);
        let bits = self.builder.alu(Alu::Or, &[kept, new_bits]);
        self.typed(bits, ty)
    }

    fn range(&self, offset: u32, ty: Type) -> Range<u32> {
        offset..offset + ty.bytes(self.pointer_bits)
    }

    /// The bits of `part` as they lie in an integer at `offset`.
    fn moved(&mut self, part: Placed, integer: Type, offset: u32) -> Value {
        let mut bits = self.bits(part.value);
        if part.offset < offset {
            bits = self.builder.alu_with(Alu::UShr, bits, u64::from(8 * (offset - part.offset)));
        }
        bits = self.builder.resize(bits, integer, false);
        if part.offset > offset {
            bits = self.builder.alu_with(Alu::Shl, bits, u64::from(8 * (part.offset - offset)));
        }
        bits
    }

    fn bits(&mut self, value: Value) -> Value {
        let ty = self.builder.ty(value);
        let integer = Type::int(8 * ty.bytes(self.pointer_bits));
        match ty {
            Type::IMAGE => self.builder.function.undef(integer),
            _ if ty.space().is_some() => self.builder.cast(Cast::PointerToInt, integer, value),
            _ => self.builder.cast(Cast::Bits, integer, value),
        }
    }

    fn typed(&mut self, bits: Value, ty: Type) -> Value {
        match ty {
            Type::IMAGE => self.builder.function.undef(ty),
            _ if ty.space().is_some() => self.builder.cast(Cast::IntToPointer, ty, bits),
            _ => self.builder.cast(Cast::Bits, ty, bits),
        }
    }
}

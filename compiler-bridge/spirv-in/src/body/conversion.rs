//! Conversions and casts.

use clvk_ir::{Cast, Op as Ir, Type, Value};
use rspirv::spirv::{Decoration, Op};

use super::{Body, Operation};
use crate::Result;
use crate::library::Sign::{Signed, Unsigned};
use crate::library::spell;

/// How a built-in's name ends for an `FPRoundingMode`.
pub(super) fn rounding_suffix(mode: u32) -> Result<&'static str> {
    ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize).copied().ok_or_else(|| "unknown rounding mode".into())
}

impl Body<'_, '_> {
    pub(super) fn conversion(&mut self, operation: &Operation) -> Result<Option<Value>> {
        let (op, ty) = (operation.instruction.op, operation.ir);
        let (cast, from_sign, to_sign) = match op {
            Op::ConvertFToU => (Some(Cast::FloatToUnsigned), Signed, Unsigned),
            Op::ConvertFToS => (Some(Cast::FloatToSigned), Signed, Signed),
            Op::ConvertUToF => (Some(Cast::UnsignedToFloat), Unsigned, Signed),
            Op::ConvertSToF => (Some(Cast::SignedToFloat), Signed, Signed),
            Op::FConvert => (Some(Cast::Float), Signed, Signed),
            Op::UConvert => (None, Unsigned, Unsigned),
            Op::SConvert => (None, Signed, Signed),
            Op::SatConvertSToU => (None, Signed, Unsigned),
            Op::SatConvertUToS => (None, Unsigned, Signed),
            _ => return self.cast(operation),
        };
        let value = self.value_at(operation, 0)?;
        let decorations = &self.declarations.decorations;
        let saturates = matches!(op, Op::SatConvertSToU | Op::SatConvertUToS)
            || ty.is_int() && decorations.has(operation.id, Decoration::SaturatedConversion);
        let rounding = decorations.word(operation.id, Decoration::FPRoundingMode).map_or(Ok(""), rounding_suffix)?;
        Ok(Some(match cast {
            _ if saturates || !rounding.is_empty() => {
                let name = format!("convert_{}{}{rounding}", spell(ty, to_sign)?, if saturates { "_sat" } else { "" });
                self.built_in(ty, &name, from_sign, &[value])?
            }
            Some(cast) => self.builder.cast(cast, ty, value),
            None => self.builder.resize(value, ty, from_sign == Signed),
        }))
    }

    fn cast(&mut self, operation: &Operation) -> Result<Option<Value>> {
        let (op, ty) = (operation.instruction.op, operation.ir);
        if !matches!(
            op,
            Op::ConvertPtrToU
                | Op::ConvertUToPtr
                | Op::PtrCastToGeneric
                | Op::GenericCastToPtr
                | Op::GenericCastToPtrExplicit
                | Op::Bitcast
        ) {
            return Ok(None);
        }
        let value = self.value_at(operation, 0)?;
        let size = self.declarations.module.size_type();
        let between_integers = |body: &mut Self, value, to| match op {
            Op::Bitcast => body.builder.cast(Cast::Bits, to, value),
            _ => body.builder.resize(value, to, false),
        };
        Ok(Some(match (self.builder.ty(value).space(), ty.space()) {
            (Some(_), Some(space)) if op == Op::GenericCastToPtrExplicit => {
                let is_there = self.builder.emit(Ir::InSpace(space), Type::BOOL, &[value]);
                let (named, null) = (self.builder.cast(Cast::Space, ty, value), self.builder.constant(ty, 0));
                self.builder.select(is_there, named, null)
            }
            (Some(_), Some(_)) => self.builder.cast(Cast::Space, ty, value),
            (Some(_), None) => {
                let address = self.builder.cast(Cast::PointerToInt, size, value);
                between_integers(self, address, ty)
            }
            (None, Some(_)) => {
                let address = between_integers(self, value, size);
                self.builder.cast(Cast::IntToPointer, ty, address)
            }
            (None, None) => self.builder.cast(Cast::Bits, ty, value),
        }))
    }
}

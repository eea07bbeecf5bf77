//! The `OpenCL.std` instruction set, whose instructions are named after the built-ins.

use clvk_ir::{Op as Ir, Type, Value};
use rspirv::spirv::OpenclStd100Op as Std;

use super::conversion::rounding_suffix;
use super::{Argument, Body, Operation};
use crate::library::{Sign, spell, spell_pointer, width};
use crate::{Id, Result};

impl Body<'_, '_> {
    pub(super) fn standard(&mut self, operation: &Operation) -> Result<Value> {
        let op = Std::from_u32(operation.word(1)?).ok_or("unknown instruction of OpenCL.std")?;
        let (ty, spelling) = (operation.ir, format!("{op:?}"));
        let mut ids = operation.instruction.from(2);
        let name = match op {
            Std::prefetch => return Ok(self.builder.nothing()),
            Std::printf => {
                let values = self.values(ids)?;
                return Ok(self.builder.emit(Ir::Printf, Type::I32, &values));
            }
            Std::fclamp => "clamp".into(),
            Std::fmax_common => "max".into(),
            Std::fmin_common => "min".into(),
            Std::vloadn | Std::vload_halfn | Std::vloada_halfn => {
                ids.split_off_last();
                spelling.trim_end_matches('n').to_owned() + &width(ty)
            }
            Std::vstoren
            | Std::vstore_halfn
            | Std::vstorea_halfn
            | Std::vstore_half_r
            | Std::vstore_halfn_r
            | Std::vstorea_halfn_r => {
                let mode = if spelling.ends_with("_r") { ids.split_off_last().copied() } else { None };
                let data = self.operand_at(operation, 2)?.ty.ir()?;
                let stem = spelling.trim_end_matches("_r").trim_end_matches('n');
                format!("{stem}{}{}", width(data), mode.map_or(Ok(""), rounding_suffix)?)
            }
            _ => spelling.trim_start_matches("s_").trim_start_matches("u_").to_owned(),
        };
        let is_unsigned = |index| match op {
            Std::s_upsample => index == 1,
            Std::nan | Std::shuffle | Std::shuffle2 | Std::select => true,
            _ => spelling.starts_with("u_"),
        };
        let sign = |index| if is_unsigned(index) { Sign::Unsigned } else { Sign::Signed };
        let arguments = ids.iter().enumerate().map(|(index, &id)| self.standard_argument(id, sign(index)));
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        self.library_call(ty, &name, &arguments)
    }

    fn standard_argument(&mut self, id: Id, sign: Sign) -> Result<Argument> {
        let operand = self.operand(id)?;
        match self.declarations.pointee(&operand.ty) {
            Ok(pointee) => Ok((operand.value, spell_pointer(operand.ty.ir()?, &spell(pointee.ir()?, sign)?)?)),
            Err(_) => self.argument(operand.value, sign),
        }
    }
}

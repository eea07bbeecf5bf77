//! Folds constant expressions. `OpSpecConstantOp` may hold most instructions, so such a constant is translated as the
//! body of a function, which the optimiser then reduces to its value.

use clvk_ir::{Cast, Function, Global, Linkage, Op as Ir, Terminator, Type, Value};

use super::Body;
use crate::declarations::{Declarations, Definition, Evaluated};
use crate::{Id, Result};

impl Declarations<'_> {
    /// The bits of a scalar or vector constant.
    pub fn evaluate(&mut self, id: Id) -> Result<Evaluated> {
        let Some((ty, definition)) = self.definitions.get(&id).cloned() else { refuse!("%{id} is not a constant") };
        if let Definition::Constant(instruction) = definition
            && let Some(bits) = self.literal(&instruction)?
        {
            return Ok(vec![(bits & ty.ir()?.mask(), None)]);
        }
        if let Some(known) = self.evaluated.get(&id) {
            return Ok(known.clone());
        }
        // A constant that is defined by itself finds this.
        self.evaluated.insert(id, Vec::new());
        let mut function = constant_function(self, id, ty.ir()?)?;
        clvk_ir::verify(&function, &self.module)?;
        clvk_passes::optimise(&mut function, &self.module, &clvk_interface::Tuning::default());
        let returned = function.reverse_postorder().into_iter().find_map(|block| match function[block].terminator {
            Terminator::Return(value) => value,
            _ => None,
        });
        let lanes = returned.and_then(|value| match function[value].op {
            Ir::Build => function[value].args.iter().map(|&lane| folded(&function, lane)).collect(),
            _ => Some(vec![folded(&function, value)?]),
        });
        let lanes = lanes.ok_or_else(|| format!("%{id} cannot be computed before the program runs"))?;
        self.evaluated.insert(id, lanes.clone());
        Ok(lanes)
    }
}

/// A function that returns one of the module's constants.
fn constant_function(declarations: &mut Declarations, id: Id, ty: Type) -> Result<Function> {
    let mut function = Function::new(format!("%{id}"), Linkage::Internal, Vec::new(), ty);
    let mut body = Body::new(declarations, &mut function);
    let value = body.operand(id)?.value;
    body.builder.terminate(Terminator::Return(Some(value)));
    Ok(function)
}

fn folded(function: &Function, mut value: Value) -> Option<(u64, Option<Global>)> {
    let mut offset = 0u64;
    loop {
        let inst = &function[value];
        match inst.op {
            Ir::Const(bits) => return Some((bits.wrapping_add(offset), None)),
            Ir::Undef => return Some((0, None)),
            Ir::GlobalAddress(global) => return Some((offset, Some(global))),
            Ir::PointerAdd { stride } => {
                let index = function.ty(inst.args[1]).signed(function.as_constant(inst.args[1])?);
                offset = offset.wrapping_add_signed(index.wrapping_mul(stride.into()));
            }
            Ir::Cast(Cast::Space | Cast::PointerToInt | Cast::IntToPointer) => {}
            _ => return None,
        }
        value = inst.args[0];
    }
}

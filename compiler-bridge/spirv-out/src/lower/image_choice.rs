//! Vulkan's images are fixed for each instruction, so one that a kernel chooses at run time becomes the number of its
//! argument, and each use of it a branch.

use std::collections::BTreeSet;

use clvk_interface::{ArgumentKind, ImageAccess, ImageShape, KernelSignature};
use clvk_ir::{Builder, Compare, Function, ImageOp, Inst, Module, Op, Type, Value};

use crate::branches::choose;

/// Whether an argument can be the image of an instruction. An image can change its type on the way there: through
/// memory in SPIR-V, or between linked units.
pub fn suits(kind: ArgumentKind, op: ImageOp, operands: usize) -> bool {
    let ArgumentKind::Image { shape, access } = kind else { return false };
    let (is_allowed, before_coordinates) = match op {
        ImageOp::Write => (access != ImageAccess::ReadOnly, 2),
        ImageOp::Sample => (access == ImageAccess::ReadOnly && shape != ImageShape::D1Buffer, 2),
        ImageOp::Fetch => (access != ImageAccess::WriteOnly, 1),
        _ => return true,
    };
    is_allowed && operands == before_coordinates + shape.coordinates()
}

pub fn run(function: &mut Function, signature: &KernelSignature, module: &Module) {
    let mut choices = BTreeSet::new();
    let mut number = |function: &mut Function, value: Value| match function[value] {
        Inst { op: Op::Param(argument), ty: Type::IMAGE, .. } => {
            choices.insert(argument);
            function.constant(Type::I32, argument.into())
        }
        Inst { op, ty: Type::IMAGE, .. } if op.is_floating() => function.undef(Type::I32),
        _ => value,
    };
    let mut is_chosen = false;
    for block in function.reverse_postorder() {
        for value in function.defined_in(block).collect::<Vec<_>>() {
            if function.ty(value) == Type::IMAGE {
                (function[value].ty, is_chosen) = (Type::I32, true);
            }
            let is_use = matches!(function[value].op, Op::Image(_));
            for position in usize::from(is_use)..function[value].args.len() {
                function[value].args[position] = number(function, function[value].args[position]);
            }
        }
        let mut terminator = std::mem::take(&mut function[block].terminator);
        terminator.uses_mut().for_each(|used| *used = number(function, *used));
        function[block].terminator = terminator;
    }
    if !is_chosen {
        return;
    }
    Builder::rewrite(function, |builder, value| {
        let inst = builder.function[value].clone();
        let Op::Image(op) = inst.op else { return None };
        let chosen = Some(inst.args[0]).filter(|&image| builder.ty(image) != Type::IMAGE)?;
        let is_suitable = |&argument: &u32| suits(signature.arguments[argument as usize].kind, op, inst.args.len());
        let choices: Vec<u32> = choices.iter().copied().filter(is_suitable).collect();
        let test = |builder: &mut Builder, at: usize| builder.compare_with(Compare::Eq, chosen, choices[at].into());
        Some(choose(builder, inst.ty, choices.len(), test, |builder, at| {
            let mut fixed = inst.clone();
            fixed.args[0] = builder.function.param(choices[at]);
            builder.push(fixed)
        }))
    });
    clvk_passes::split_vectors(function, module);
}

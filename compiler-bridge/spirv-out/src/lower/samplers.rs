//! Vulkan's samplers are fixed for each instruction, so one that a kernel chooses at run time becomes a branch.

use clvk_interface::{ArgumentKind, ArgumentVariant, ImageShape, SamplerState as State, TexelKind};
use clvk_ir::{Alu, Builder, Compare, Function, ImageOp, Op};

use crate::Job;
use crate::branches::choose;

const MODES: [u32; 7] = [
    State::NORMALIZED | State::ADDRESS_CLAMP,
    State::NORMALIZED | State::ADDRESS_REPEAT,
    State::NORMALIZED | State::ADDRESS_MIRRORED_REPEAT,
    State::NORMALIZED | State::ADDRESS_CLAMP_TO_EDGE,
    State::NORMALIZED,
    State::ADDRESS_CLAMP,
    State::ADDRESS_CLAMP_TO_EDGE,
];

pub fn fix_samplers(function: &mut Function, job: Job) {
    Builder::rewrite(function, |builder, value| {
        let inst = &builder.function[value];
        if inst.op != Op::Image(ImageOp::Sample) {
            return None;
        }
        let inst = inst.clone();
        let Op::Param(image) = builder.function[inst.args[0]].op else { return None };
        // The library asks whether an image filters, but the answer is not constant for one chosen at run time.
        let state = builder.function.as_constant(inst.args[1]);
        let is_nearest = state.is_some_and(|state| state as u32 & State::FILTER_LINEAR == 0);
        if let ArgumentVariant::Image(variant) = job.variant.arguments[image as usize]
            && !(variant.filters || is_nearest && variant.texel == TexelKind::Float)
        {
            return Some(builder.constant(inst.ty, 0));
        }
        if state.is_some() {
            return None;
        }
        let is_flat = matches!(
            job.signature.arguments[image as usize].kind,
            ArgumentKind::Image { shape: ImageShape::D1 | ImageShape::D2, .. }
        );
        let modes: Vec<_> = MODES.into_iter().filter(|mode| is_flat || mode & State::NORMALIZED != 0).collect();
        let mode = builder.alu_with(Alu::And, inst.args[1], (State::NORMALIZED | State::ADDRESS_MASK).into());
        let test = |builder: &mut Builder, number: usize| builder.compare_with(Compare::Eq, mode, modes[number].into());
        Some(choose(builder, inst.ty, modes.len(), test, |builder, number| {
            let mut fixed = inst.clone();
            fixed.args[1] = builder.word(modes[number] | State::FILTER_LINEAR);
            builder.push(fixed)
        }))
    });
}

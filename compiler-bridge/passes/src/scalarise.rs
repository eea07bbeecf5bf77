//! Splits vector operations and block parameters into lanes. Pairs of halves stay, since phones run them packed.

use clvk_ir::analysis::Cfg;
use clvk_ir::{Alu, Builder, Cast, Function, ImageOp, Inst, Op, Scalar, Type, Value, Values};
use smallvec::SmallVec;

use crate::repack::{Placed, Repacker};

type Lanes = SmallVec<[Value; 16]>;

pub fn run(function: &mut Function) -> bool {
    if !function.values.values().any(|inst| inst.ty.is_vector()) {
        return false;
    }
    split_params(function);
    Builder::rewrite(function, |builder, value| {
        let inst = builder.function[value].clone();
        match inst.op {
            Op::Store(_) | Op::Image(ImageOp::Write) => {
                builder.function[value].args[1] = rebuilt(builder, inst.args[1]);
                None
            }
            Op::Cast(Cast::Bits) if inst.ty.is_vector() || builder.ty(inst.args[0]).is_vector() => {
                Some(reinterpret(builder, inst.args[0], inst.ty))
            }
            _ if !inst.ty.is_vector() => None,
            Op::Alu(op) if runs_packed(op, inst.ty) => (inst.ty.lanes > 2).then(|| in_pairs(builder, &inst)),
            Op::Alu(_) | Op::Compare(_) | Op::Cast(_) | Op::Select => Some(lane_by_lane(builder, &inst)),
            _ => None,
        }
    });
    true
}

fn runs_packed(op: Alu, ty: Type) -> bool {
    let is_packed = matches!(op, Alu::FAdd | Alu::FSub | Alu::FMul | Alu::MulAdd | Alu::Fma | Alu::FNeg);
    is_packed && ty.scalar == Scalar::F16 && ty.lanes.is_multiple_of(2)
}

fn lanes_of(builder: &mut Builder, vector: Value) -> Lanes {
    (0..builder.ty(vector).lanes).map(|lane| builder.extract(vector, lane)).collect()
}

fn rebuilt(builder: &mut Builder, vector: Value) -> Value {
    if builder.function[vector].op == Op::Build {
        return vector;
    }
    let lanes = lanes_of(builder, vector);
    builder.build(&lanes)
}

fn lane_by_lane(builder: &mut Builder, inst: &Inst) -> Value {
    let mut lanes = Lanes::new();
    for lane in 0..inst.ty.lanes {
        let args = inst.args.iter().map(|&arg| builder.extract(arg, lane)).collect();
        lanes.push(builder.push(Inst { ty: inst.ty.lane(), args, ..*inst }));
    }
    builder.build(&lanes)
}

fn in_pairs(builder: &mut Builder, inst: &Inst) -> Value {
    let mut lanes = Lanes::new();
    for first in (0..inst.ty.lanes).step_by(2) {
        let mut args = Values::new();
        for &arg in &inst.args {
            let pair = [builder.extract(arg, first), builder.extract(arg, first + 1)];
            args.push(builder.build(&pair));
        }
        let pair = builder.push(Inst { ty: inst.ty.with_lanes(2), args, ..*inst });
        lanes.extend(lanes_of(builder, pair));
    }
    builder.build(&lanes)
}

fn reinterpret(builder: &mut Builder, source: Value, ty: Type) -> Value {
    let source_bytes = builder.ty(source).bits() / 8;
    let parts: SmallVec<[Placed; 16]> = (0..)
        .zip(lanes_of(builder, source))
        .map(|(lane, value)| Placed { offset: lane * source_bytes, value })
        .collect();
    // Vectors hold no pointers.
    let mut repacker = Repacker { builder, pointer_bits: 0 };
    let lanes: Lanes =
        (0..ty.lanes.into()).map(|lane: u32| repacker.read(ty.lane(), lane * ty.bits() / 8, &parts)).collect();
    builder.build(&lanes)
}

/// Each vector parameter becomes a `Build` of new ones, at the start of its block.
fn split_params(function: &mut Function) {
    let cfg = Cfg::new(function);
    for &block in &cfg.order {
        if !function[block].params.iter().any(|&param| function.ty(param).is_vector()) {
            continue;
        }
        let mut builds = Vec::new();
        for param in std::mem::take(&mut function[block].params) {
            let ty = function.ty(param);
            if ty.is_vector() {
                let lanes: Lanes = (0..ty.lanes).map(|_| function.add_block_param(block, ty.lane())).collect();
                function[param] = Inst::new(Op::Build, ty, &lanes);
                builds.push(param);
            } else {
                function[block].params.push(param);
            }
        }
        function[block].insts.splice(0..0, builds);
        for incoming in cfg.predecessors(block) {
            let args = std::mem::take(&mut incoming.get_mut(function).args);
            let mut builder = Builder::new(function, incoming.block);
            incoming.get_mut(function).args = args.iter().flat_map(|&arg| lanes_of(&mut builder, arg)).collect();
        }
    }
}

//! Makes all variants of a kernel compute the same bits, so that no result depends on which one a launch was given.
//!
//! Integers are exact whatever is folded. Floats are not: a compiler, ours or the driver's, folds a division or a
//! square root of constants more exactly than the device computes it. So no float may become a constant by what only
//! some variants know.

use clvk_interface::{ArgumentVariant, LaunchWord};
use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::{Block, Builder, Effect, FloatFlags, Function, ImageOp, Input, Op, SecondaryMap, Space, Value, WorkItem};

use crate::Job;
use crate::workarounds::opt_barriers::opaque;

/// Ends the freedom to regroup arithmetic. What an optimised kernel has fused and regrouped so far stands.
pub fn fix_roundings(function: &mut Function) {
    for inst in function.values.values_mut() {
        inst.flags.remove(FloatFlags::CONTRACT | FloatFlags::REASSOCIATE);
    }
}

/// In which variants a compiler may find a value to be a constant, if need be by unrolling its loop.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Known {
    #[default]
    Everywhere,
    OnlyHere,
    Nowhere,
}

/// Hides the floats that this variant's facts would turn into constants.
pub fn hide_new_constants(function: &mut Function, job: Job) {
    if !function.values.values().any(|inst| inst.ty.is_float()) {
        return;
    }
    let cfg = Cfg::new(function);
    let hidden = newly_known_floats(function, &cfg, job);
    for &block in &cfg.order {
        for (position, param) in function[block].params.clone().into_iter().enumerate() {
            // Only its constant arguments need hiding, and those are mostly outside the loop.
            for edge in cfg.predecessors(block).iter().filter(|_| hidden[param].1) {
                let argument = edge.get(function).args[position];
                if hidden[argument].0 == Known::Everywhere {
                    let hidden = opaque(&mut Builder::new(function, edge.block), argument);
                    edge.get_mut(function).args[position] = hidden;
                }
            }
        }
    }
    let reads_back = job.usage.arguments.iter().any(|it| it.reads && it.writes);
    Builder::rewrite(function, |builder, value| {
        // Only some variants can forward a constant from a buffer to a load of it. Zero gives exact results anyway.
        if let (Op::Store(_), &[pointer, stored]) = (builder.function[value].op, &builder.function[value].args[..])
            && reads_back
            && builder.ty(pointer).space() == Some(Space::Global)
            && builder.ty(stored).is_float()
            && builder.function.as_constant(stored).is_some_and(|bits| bits != 0)
        {
            builder.function[value].args[1] = opaque(builder, stored);
        }
        hidden[value].1.then(|| {
            let float = builder.push(builder.function[value].clone());
            opaque(builder, float)
        })
    });
}

/// For each value, where it is known once the hiding is done, and whether it is a float that must be hidden.
fn newly_known_floats(function: &Function, cfg: &Cfg, job: Job) -> SecondaryMap<Value, (Known, bool)> {
    let dominators = Dominators::new(cfg);
    let loops = Loops::new(cfg, &dominators);
    let mut found = SecondaryMap::<Value, (Known, bool)>::new();
    for (value, inst) in function.values.iter().filter(|(_, inst)| inst.op.is_floating()) {
        found[value].0 = of_floating(inst.op, job);
    }
    // A loop's length depends on its counter, which is known as its length is.
    loop {
        let mut changed = false;
        for &block in &cfg.order {
            let of_branch = |block: Block| function[block].terminator.operand().map(|operand| found[operand].0);
            let control = match loops.headed_by(block) {
                Some(id) => {
                    let leaves = |&&block: &&Block| {
                        function[block].terminator.edges().iter().any(|edge| !loops.contains(id, edge.block))
                    };
                    loops.blocks(id).iter().filter(leaves).filter_map(|&block| of_branch(block)).min()
                }
                None => dominators.parent(block).and_then(of_branch),
            };
            for (position, value) in function.defined_in(block).enumerate() {
                let known = if position < function[block].params.len() {
                    let forward =
                        cfg.predecessors(block).iter().filter(|it| cfg.position(it.block) < cfg.position(block));
                    forward
                        .map(|edge| found[edge.get(function).args[position]].0)
                        .min()
                        .max(control)
                        .unwrap_or_default()
                } else {
                    of_instruction(function, value, job, |operand| found[operand].0)
                };
                let hides = known == Known::OnlyHere && function.ty(value).is_float();
                let known = if hides { Known::Nowhere } else { known }.max(found[value].0);
                changed |= std::mem::replace(&mut found[value], (known, hides)).0 != known;
            }
        }
        if !changed {
            return found;
        }
    }
}

fn known_if(is_fact: bool) -> Known {
    if is_fact { Known::OnlyHere } else { Known::Nowhere }
}

fn folds(job: Job, is_word: impl Fn(LaunchWord) -> bool) -> Known {
    known_if(job.variant.constants.iter().any(|&(word, _)| is_word(word)))
}

fn of_floating(op: Op, job: Job) -> Known {
    match op {
        // The memory of these may be known too, as a table of constants or a private array that becomes values.
        Op::Const(_) | Op::Undef | Op::SlotAddress(_) => Known::Everywhere,
        Op::GlobalAddress(global) if job.module.globals[global].space == Space::Constant => Known::Everywhere,
        Op::Param(param) => match job.variant.arguments[param as usize] {
            ArgumentVariant::Sampler(_) => Known::Everywhere,
            _ => folds(job, |word| matches!(word, LaunchWord::Argument { index, .. } if index == param)),
        },
        // Each copy of a work-item knows which part of the group it is in.
        Op::Input(Input::LocalId, axis) => known_if(job.coarsened.is_some_and(|it| it.axis == axis)),
        Op::Launch(LaunchWord::IsNull { .. }) => known_if(!job.variant.is_general),
        _ => Known::Nowhere,
    }
}

fn of_instruction(function: &Function, value: Value, job: Job, known: impl Fn(Value) -> Known) -> Known {
    let (inst, grid) = (&function[value], job.variant.grid);
    match inst.op {
        Op::Select => known(inst.args[0]).max(known(inst.args[1]).min(known(inst.args[2]))),
        Op::WorkItem(WorkItem::LocalSize | WorkItem::EnqueuedLocalSize) => known_if(!grid.has_spares),
        Op::WorkItem(WorkItem::LocalId) => {
            let size = function.as_constant(inst.args[0]).and_then(|axis| job.variant.local_size.get(axis as usize));
            known_if(!grid.has_spares && size == Some(&1))
        }
        Op::WorkItem(WorkItem::GlobalOffset) => known_if(!grid.has_offset),
        Op::WorkItem(WorkItem::GlobalSize) => folds(job, |word| matches!(word, LaunchWord::GlobalSize { .. })),
        Op::WorkItem(WorkItem::GroupCount) => folds(job, |word| matches!(word, LaunchWord::GroupCount { .. })),
        Op::WorkItem(_) => Known::Nowhere,
        Op::Image(ImageOp::ChannelOrder | ImageOp::ChannelType | ImageOp::Filters) => Known::Everywhere,
        Op::Image(_) => Known::Nowhere,
        op if op.effect() == Effect::Pure || matches!(op, Op::Load(_)) => {
            inst.args.iter().map(|&operand| known(operand)).max().unwrap_or(Known::Nowhere)
        }
        _ => Known::Nowhere,
    }
}

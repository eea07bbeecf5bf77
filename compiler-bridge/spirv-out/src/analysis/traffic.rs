//! Guesses how many lines of the cache a kernel's accesses touch, for each way to lay 32 work-items over two axes.
//!
//! Devices run a row of work-items together. That suits a kernel whose addresses run along the first axis, but many
//! give that axis the rows of a matrix, and each work-item then touches a line of its own.

use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::{Alu, Cast, Function, Inst, Op, SecondaryMap, Space, Value, WorkItem};

use super::cost;

const LINE_BYTES: u64 = 128;
/// The part of a line that is fetched at once.
const SECTOR_BYTES: u64 = 32;
const LANES: u64 = 32;

/// How much a value grows from one work-item to the next along each axis. `None` is far, or unknown.
type Steps = [Option<i64>; 2];

/// Gives `KernelUsage::traffic`, which is all zeros unless `is_wanted`, and `KernelUsage::streams`.
pub fn estimate(function: &Function, is_wanted: bool) -> ([u32; 6], bool) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let mut steps = SecondaryMap::<Value, Steps>::with_default([Some(0); 2]);
    let (mut traffic, mut streams) = ([0u32; 6], false);
    for &block in &cfg.order {
        for (&param, position) in function[block].params.iter().zip(0..) {
            steps[param] = steps[cfg.predecessors(block)[0].get(function).args[position]];
        }
        for &value in &function[block].insts {
            let inst = &function[value];
            if is_wanted {
                steps[value] = [0, 1].map(|axis| step(function, inst, axis, |operand| steps[operand][axis]));
            }
            let is_in_buffer = |pointer| !matches!(function.ty(pointer).space(), Some(Space::Private | Space::Local));
            if matches!(inst.op, Op::Load(_) | Op::Store(_)) && is_in_buffer(inst.args[0]) {
                streams |= matches!(inst.op, Op::Load(_)) && loops.depth(block) > 0;
                let bytes = function.accessed_type(inst).bytes(u64::BITS).into();
                for (total, row) in traffic.iter_mut().zip((0..).map(|power| 1 << power)).filter(|_| is_wanted) {
                    *total =
                        total.saturating_add(cost::runs(&loops, block) * of_access(steps[inst.args[0]], bytes, row));
                }
            }
        }
    }
    (traffic, streams)
}

fn step(function: &Function, inst: &Inst, axis: usize, of: impl Fn(Value) -> Option<i64>) -> Option<i64> {
    let operand = |position: usize| of(inst.args[position]);
    let constant = inst.args.get(1).and_then(|&second| Some(function.ty(second).signed(function.as_constant(second)?)));
    match (inst.op, constant) {
        (Op::WorkItem(WorkItem::GlobalId), _) => Some((function.as_constant(inst.args[0])? == axis as u64).into()),
        _ if inst.args.iter().all(|&operand| of(operand) == Some(0)) => Some(0),
        (Op::Alu(Alu::Add), _) => operand(0)?.checked_add(operand(1)?),
        (Op::Alu(Alu::Sub), _) => operand(0)?.checked_sub(operand(1)?),
        (Op::Alu(Alu::Mul), Some(factor)) => operand(0)?.checked_mul(factor),
        (Op::Alu(Alu::Shl), Some(count @ 0..32)) => operand(0)?.checked_mul(1 << count),
        (Op::PointerAdd { stride }, _) => operand(1)?.checked_mul(stride.into())?.checked_add(operand(0)?),
        (Op::Cast(Cast::Truncate | Cast::ZeroExtend | Cast::SignExtend | Cast::Space), _) => operand(0),
        // These clamp, wrap or shrink a coordinate, and so keep neighbours near.
        (Op::Alu(Alu::UMin | Alu::UMax | Alu::SMin | Alu::SMax | Alu::And | Alu::Or | Alu::UShr | Alu::SShr), _)
        | (Op::Alu(Alu::UDiv | Alu::SDiv | Alu::URem | Alu::SRem), _) => Some(operand(0)?.max(operand(1)?)),
        (Op::Select, _) => Some(operand(1)?.max(operand(2)?)),
        _ => None,
    }
}

/// In sectors, with each line as dear as its four.
fn of_access(steps: Steps, bytes: u64, row: u64) -> u32 {
    let (mut pieces, mut span) = (1, bytes);
    for (step, lanes) in steps.into_iter().zip([row, LANES / row]) {
        match step.map(i64::unsigned_abs).filter(|&step| step < LINE_BYTES) {
            Some(step) => span += step * (lanes - 1),
            None => pieces *= lanes,
        }
    }
    (pieces * (span.div_ceil(SECTOR_BYTES) + span.div_ceil(LINE_BYTES) * LINE_BYTES / SECTOR_BYTES)) as u32
}

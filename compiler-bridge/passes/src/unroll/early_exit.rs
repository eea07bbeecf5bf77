//! Lets `partial` unroll a loop that writes nothing and may leave early.
//!
//! Several iterations run with no test between them. If any would have left, the old loop runs them again. That loads
//! words which the kernel may never ask for, so it is done only while they are inside their buffers.

use clvk_interface::{BufferSource, LaunchWord};
use clvk_ir::{Alu, Block, Builder, Compare, Function, Op, Space, Terminator, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::partial::copy;
use crate::address::Linear;

/// An index that moves no further in an iteration cannot wrap round between two values that are inside a buffer.
const LONGEST_STEP: u32 = 1 << 16;

pub struct Search {
    insts: Vec<Value>,
    /// Those of them that depend on no load.
    pub arithmetic: Vec<Value>,
    /// Each condition, and the value for which the loop goes on.
    tests: Vec<(Value, bool)>,
    /// For each load: its buffer's argument, its index, and the size of an element.
    loads: Vec<(u32, Value, u32)>,
}

impl Search {
    /// `body` must be a chain of blocks, whose loads index an argument by a multiple of the counter.
    pub fn of(
        function: &Function,
        body: &[Block],
        counter: Value,
        step: Value,
        varying: &FxHashSet<Value>,
    ) -> Option<Self> {
        let mut tests = Vec::new();
        for pair in body.windows(2) {
            let Terminator::Branch(condition, edges) = &function[pair[0]].terminator else { return None };
            let side = edges.iter().position(|edge| *edge == pair[1].into())?;
            tests.push((*condition, side == 0));
            // The other edge must leave the loop, whose header has the counter.
            if body.contains(&edges[1 - side].block) || function[edges[1 - side].block].params.contains(&counter) {
                return None;
            }
        }
        let insts: Vec<_> = body.iter().flat_map(|&block| function[block].insts.clone()).collect();
        let (mut arithmetic, loads): (Vec<_>, Vec<_>) =
            insts.iter().partition(|&&it| function.may_speculate(&function[it]));
        let mut loaded: FxHashSet<Value> = loads.iter().copied().collect();
        arithmetic.retain(|&it| !(function[it].args.iter().any(|arg| loaded.contains(arg)) && loaded.insert(it)));
        let step = function.as_constant(step)? as u32;
        let checked = |load: Value| {
            let (inst, mut index) = (&function[load], Linear::default());
            let pointer = &function[*inst.args.first().filter(|_| matches!(inst.op, Op::Load(_)))?];
            let Op::PointerAdd { stride } = pointer.op else { return None };
            let Op::Param(argument) = function[pointer.args[0]].op else { return None };
            index.add(function, pointer.args[1], 1);
            let is_steady = |&(term, factor): &(Value, u32)| match term == counter {
                true => (factor.wrapping_mul(step) as i32).unsigned_abs() <= LONGEST_STEP,
                false => !varying.contains(&term),
            };
            let is_in_buffer = matches!(pointer.ty.space(), Some(Space::Global | Space::Constant));
            (is_in_buffer
                && inst.ty.bytes(u64::BITS) <= stride
                && index.terms.iter().all(is_steady)
                && !loaded.contains(&pointer.args[1]))
            .then_some((argument, pointer.args[1], stride))
        };
        Some(Self { loads: loads.into_iter().map(checked).collect::<Option<_>>()?, insts, arithmetic, tests })
    }

    /// Whether `so_far` holds and all loads of an iteration with these values are inside their buffers.
    pub fn is_inside(&self, builder: &mut Builder, so_far: Value, values: &FxHashMap<Value, Value>) -> Value {
        self.loads.iter().fold(so_far, |all, &(argument, index, stride)| {
            let index = *values.get(&index).unwrap_or(&index);
            let bytes =
                builder.function.floating(Op::Launch(LaunchWord::Size(BufferSource::Argument(argument))), Type::I32);
            let bytes = builder.alu_with(Alu::UMin, bytes, i32::MAX as u64);
            let elements = builder.alu_with(Alu::UDiv, bytes, stride.into());
            let elements = builder.resize(elements, builder.ty(index), false);
            let is_inside = builder.compare(Compare::ULt, index, elements);
            builder.alu(Alu::And, &[all, is_inside])
        })
    }

    /// Copies an iteration. Gives whether `so_far` holds and the loop goes on after it.
    pub fn copy(&self, builder: &mut Builder, so_far: Value, values: &mut FxHashMap<Value, Value>) -> Value {
        copy(builder, &self.insts, values);
        self.tests.iter().fold(so_far, |all, &(condition, goes_on)| {
            let stays = builder.alu_with(Alu::Xor, *values.get(&condition).unwrap_or(&condition), (!goes_on).into());
            builder.alu(Alu::And, &[all, stays])
        })
    }
}

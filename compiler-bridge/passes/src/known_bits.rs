//! Which bits of integers and booleans are the same in every run.

use clvk_ir::analysis::Cfg;
use clvk_ir::{Alu, Cast, EntityRef, Function, Input, Inst, Op, Type, Value, WorkItem};

use crate::evaluate::{evaluate, sign_bit};

/// No device's work-groups are this large.
const LOCAL_SIZE_BOUND: u64 = 0xffff;
/// After this many sweeps, what loops carry counts as unknown.
const MAX_SWEEPS: usize = 8;

/// The bits that may be one and those that must be. Bits above a value's width are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    /// The bits that may be one, which is also the largest that the value can be, unsigned.
    pub possible: u64,
    /// The bits that must be one, which is also the smallest that the value can be, unsigned.
    pub ones: u64,
}

impl Bits {
    pub fn unknown(ty: Type) -> Self {
        Self::within(ty.mask())
    }

    pub fn exactly(bits: u64) -> Self {
        Self { possible: bits, ones: bits }
    }

    fn within(possible: u64) -> Self {
        Self { possible, ones: 0 }
    }

    fn at_most(largest: u64) -> Self {
        Self::within(u64::MAX.checked_shr(largest.leading_zeros()).unwrap_or(0))
    }

    pub fn as_constant(self) -> Option<u64> {
        (self.possible == self.ones).then_some(self.ones)
    }

    /// The value is a multiple of two to this power.
    pub fn trailing_zeros(self) -> u32 {
        self.possible.trailing_zeros()
    }

    pub fn is_non_negative(self, ty: Type) -> bool {
        self.possible & sign_bit(ty) == 0
    }

    /// What holds for a value that is one or the other.
    pub fn either(self, other: Self) -> Self {
        Self { possible: self.possible | other.possible, ones: self.ones & other.ones }
    }

    fn map(self, function: impl Fn(u64) -> u64) -> Self {
        Self { possible: function(self.possible), ones: function(self.ones) }
    }

    fn not(self) -> Self {
        Self { possible: !self.ones, ones: !self.possible }
    }

    /// Carries grow with the operands, so one that the smallest and the largest sums agree on is known.
    fn sum(self, other: Self, carry: u64) -> Self {
        let smallest = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        let largest = self.possible.wrapping_add(other.possible).wrapping_add(carry);
        let unknown = (self.possible ^ self.ones) | (other.possible ^ other.ones) | (smallest ^ largest);
        Self { possible: smallest | unknown, ones: smallest & !unknown }
    }

    /// What `inst` gives, from what is known of its operands.
    pub(crate) fn of(function: &Function, inst: &Inst, operand: impl Fn(Value) -> Self) -> Self {
        let ty = inst.ty;
        let arg = |position: usize| operand(inst.args[position]);
        let bits = match inst.op {
            Op::Const(bits) => Self::exactly(bits),
            _ if !ty.is_int() && ty != Type::BOOL || ty.is_vector() => Self::unknown(ty),
            Op::Alu(op) => Self::of_alu(op, ty, arg(0), arg(inst.args.len() - 1)),
            Op::Cast(Cast::Truncate | Cast::ZeroExtend) => arg(0),
            Op::Cast(Cast::SignExtend) => arg(0).map(|bits| function.ty(inst.args[0]).signed(bits) as u64),
            Op::Select => arg(1).either(arg(2)),
            Op::Input(Input::GlobalId, _) => Self::at_most(i32::MAX as u64),
            Op::WorkItem(WorkItem::WorkDim) => Self::at_most(3),
            Op::WorkItem(WorkItem::LocalId | WorkItem::LocalSize | WorkItem::EnqueuedLocalSize)
            | Op::WorkItem(WorkItem::SubgroupId | WorkItem::SubgroupLocalId)
            | Op::Input(Input::LocalId | Input::SubgroupId | Input::SubgroupLocalId, _) => {
                Self::at_most(LOCAL_SIZE_BOUND)
            }
            _ => Self::unknown(ty),
        };
        bits.map(|bits| bits & ty.mask())
    }

    fn of_alu(op: Alu, ty: Type, a: Self, b: Self) -> Self {
        let non_negative = a.either(b).is_non_negative(ty);
        match (op, b.as_constant()) {
            (Alu::And, _) => Self { possible: a.possible & b.possible, ones: a.ones & b.ones },
            (Alu::Or, _) => Self { possible: a.possible | b.possible, ones: a.ones | b.ones },
            (Alu::Xor, _) => Self {
                possible: (a.possible | b.possible) & !(a.ones & b.ones),
                ones: a.ones & !b.possible | b.ones & !a.possible,
            },
            (Alu::Not, _) => a.not(),
            (Alu::Add, _) => a.sum(b, 0),
            (Alu::Sub, _) => a.sum(b.not(), 1),
            (Alu::Mul, _) => {
                let low = u64::MAX.checked_shl(a.trailing_zeros() + b.trailing_zeros()).unwrap_or(0);
                Self::within(Self::at_most(a.possible.saturating_mul(b.possible)).possible & low)
            }
            // These only move bits, so they move what is known the same way.
            (Alu::Shl | Alu::UShr | Alu::SShr | Alu::RotateLeft, Some(count)) => {
                a.map(|bits| evaluate(op.into(), ty, ty, &[bits, count]).unwrap_or(bits))
            }
            (Alu::Shl, None) => {
                let largest = u128::from(a.possible) << (b.possible % u64::from(ty.bits()));
                let high = Self::at_most(largest.try_into().unwrap_or(u64::MAX)).possible;
                Self::within(high & u64::MAX.checked_shl(a.trailing_zeros()).unwrap_or(0))
            }
            (Alu::UShr, None) => Self::at_most(a.possible),
            // Division by zero gives any value, and the bits around it must not suffer.
            (Alu::UDiv, _) if b.ones != 0 => Self::at_most(a.possible / b.ones),
            (Alu::SDiv, _) if b.ones != 0 && non_negative => Self::at_most(a.possible / b.ones),
            (Alu::URem, _) if b.ones != 0 => Self::at_most(a.possible.min(b.possible.saturating_sub(1))),
            (Alu::UMulHigh, _) => {
                Self::at_most(((u128::from(a.possible) * u128::from(b.possible)) >> ty.bits()) as u64)
            }
            (Alu::UMin | Alu::SMin, _) if op == Alu::UMin || non_negative => {
                Self::within(Self::at_most(a.possible.min(b.possible)).possible & a.either(b).possible)
            }
            (Alu::SMax, _) if a.is_non_negative(ty) || b.is_non_negative(ty) => {
                Self::within(a.either(b).possible & !sign_bit(ty))
            }
            (Alu::UMax | Alu::SMin | Alu::SMax, _) => a.either(b),
            (Alu::LeadingZeros | Alu::TrailingZeros | Alu::PopCount, _) => Self::at_most(ty.bits().into()),
            (Alu::Carry, _) => Self::at_most((a.possible + b.possible) >> 32),
            _ => Self::unknown(ty),
        }
    }
}

/// The known bits of a function's values, through loops too.
pub struct KnownBits {
    /// `None` for what no block defines.
    values: Vec<Option<Bits>>,
}

impl KnownBits {
    pub fn new(function: &Function) -> Self {
        let cfg = Cfg::new(function);
        let mut known = Self { values: vec![None; function.values.len()] };
        if !(0..MAX_SWEEPS).any(|_| !known.sweep(function, &cfg, true)) {
            known.sweep(function, &cfg, false);
        }
        known
    }

    /// The known bits of a value. Of one made since the analysis, nothing is known unless it is floating.
    pub fn get(&self, function: &Function, value: Value) -> Bits {
        let inst = &function[value];
        match self.values.get(value.index()) {
            Some(&Some(bits)) => bits,
            _ if inst.op.is_floating() => Bits::of(function, inst, |_| Bits::unknown(inst.ty)),
            _ => Bits::unknown(inst.ty),
        }
    }

    /// Says whether a parameter changed. A hopeful sweep takes what back edges brought in the sweep before.
    fn sweep(&mut self, function: &Function, cfg: &Cfg, hopeful: bool) -> bool {
        let mut changed = false;
        for &block in &cfg.order {
            let predecessors = cfg.predecessors(block);
            let is_header = cfg.is_header(block);
            for (position, &param) in function[block].params.iter().enumerate() {
                let args = predecessors.iter().map(|incoming| incoming.get(function).args[position]);
                let seen = args.filter(|&arg| self.values[arg.index()].is_some() || function[arg].op.is_floating());
                let before = self.values[param.index()];
                let mut bits = seen.map(|arg| self.get(function, arg)).chain(before).reduce(Bits::either);
                if is_header && !hopeful {
                    bits = Some(Bits::unknown(function.ty(param)));
                } else if let (true, Some(before), Some(now)) = (is_header, before, &mut bits) {
                    // A counter would lose one bit a sweep: give up all from the lowest that moved.
                    let moved = (before.possible ^ now.possible) | (before.ones ^ now.ones);
                    let lost = (moved | moved.wrapping_neg()) & function.ty(param).mask();
                    *now = Bits { possible: now.possible | lost, ones: now.ones & !lost };
                }
                changed |= std::mem::replace(&mut self.values[param.index()], bits) != bits;
            }
            for &value in &function[block].insts {
                self.values[value.index()] = Some(Bits::of(function, &function[value], |arg| self.get(function, arg)));
            }
        }
        changed
    }
}

//! Rules for logic and shifts. They undo the packing and unpacking that punned memory leaves.

use clvk_ir::{Alu, Cast, Op, Type, Value};

use super::Simplifier;

/// How many operations a rule looks through.
const MAX_LOOK: u32 = 6;

/// A value that is `source`, shifted left by `shift` (right if negative) and masked.
#[derive(Clone, Copy)]
struct Field {
    source: Value,
    shift: i32,
    mask: u64,
}

impl Simplifier<'_> {
    pub(super) fn fold_not(&mut self, value: Value) -> Option<Value> {
        self.operand(value, Alu::Not).or_else(|| self.opposite_comparison(value))
    }

    pub(super) fn fold_logic(&mut self, op: Alu, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        if a == b {
            return Some(if op == Alu::Xor { self.constant(ty, 0) } else { a });
        }
        for (x, y) in [(a, b), (b, a)] {
            let (x_bits, y_bits) = (self.bits(x), self.bits(y));
            let changes_nothing = match op {
                Alu::And => x_bits.possible & !y_bits.ones == 0,
                Alu::Or => y_bits.possible & !x_bits.ones == 0,
                _ => y_bits.possible == 0,
            };
            if changes_nothing {
                return Some(x);
            }
            if self.operand(x, Alu::Not) == Some(y) {
                return Some(self.constant(ty, if op == Alu::And { 0 } else { u64::MAX }));
            }
            match self.operands(x, op) {
                Some([other, same] | [same, other]) if same == y => {
                    return Some(if op == Alu::Xor { other } else { x });
                }
                _ => {}
            }
        }
        match (op, self.as_constant(b)) {
            (Alu::Xor, Some(bits)) if bits == ty.mask() => return Some(self.not(a)),
            (Alu::And, Some(mask)) => {
                if let Some(simpler) = self.simpler_within(a, mask, MAX_LOOK) {
                    return Some(self.alu(op, &[simpler, b]));
                }
            }
            _ => {}
        }
        self.logic_before_extension(op, a, b).or_else(|| self.join_halves(op, a, b))
    }

    /// C's truth values are booleans made into integers; combine the booleans.
    fn logic_before_extension(&mut self, op: Alu, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let Op::Cast(extend @ (Cast::ZeroExtend | Cast::SignExtend)) = self.function[a].op else { return None };
        let first = self.operand(a, extend).filter(|&first| self.ty(first) == Type::BOOL)?;
        let second = match self.as_constant(b) {
            Some(1) if op == Alu::And => return Some(self.make(Cast::ZeroExtend, ty, &[first])),
            Some(1) if extend == Cast::ZeroExtend => self.truth(true),
            _ => self.operand(b, extend).filter(|&second| self.ty(second) == Type::BOOL)?,
        };
        let combined = self.alu(op, &[first, second]);
        Some(self.make(extend, ty, &[combined]))
    }

    pub(super) fn fold_shift(&mut self, op: Alu, value: Value, count: Value) -> Option<Value> {
        let ty = self.ty(value);
        let last = u64::from(ty.bits() - 1);
        if op == Alu::SShr && self.is_non_negative(value) {
            return Some(self.alu(Alu::UShr, &[value, count]));
        }
        let Some(bits) = self.as_constant(count) else {
            // The count is taken modulo the width anyway, but a mask that bounds it lets the back end omit its own.
            return (self.as_constant(value) == Some(0)).then_some(value);
        };
        if bits == 0 {
            return Some(value);
        }
        if bits > last {
            return Some(self.alu_with(op, value, bits & last));
        }
        if let Some((x, earlier)) = self.with_constant(value, op) {
            return Some(match op {
                Alu::SShr => self.alu_with(op, x, last.min(earlier + bits)),
                Alu::Shl | Alu::UShr if earlier + bits > last => self.constant(ty, 0),
                _ => self.alu_with(op, x, earlier + bits),
            });
        }
        let (opposite, surviving, kept) = match op {
            Alu::Shl => (Alu::UShr, ty.mask() >> bits, ty.mask() << bits),
            Alu::UShr | Alu::SShr => (Alu::Shl, ty.mask() << bits & ty.mask(), ty.mask() >> bits),
            _ => return None,
        };
        if let Some((x, _)) =
            self.with_constant(value, opposite).filter(|&(_, earlier)| earlier == bits && op != Alu::SShr)
        {
            return Some(self.alu_with(Alu::And, x, kept));
        }
        // Indices that differ by a constant then share one shift, and one register.
        if let Some((x, added)) = self.with_constant(value, Alu::Add).filter(|_| op == Alu::UShr)
            && (self.bits(x).possible | added) & !surviving == 0
            && self.bits(x).possible <= ty.mask() - added
        {
            let shifted = self.alu(op, &[x, count]);
            return Some(self.alu_with(Alu::Add, shifted, added >> bits));
        }
        let simpler = self.simpler_within(value, surviving, MAX_LOOK)?;
        Some(self.alu(op, &[simpler, count]))
    }

    /// A value that takes less work and has the same bits under `mask`.
    pub(super) fn simpler_within(&mut self, value: Value, mask: u64, look: u32) -> Option<Value> {
        let look = look.checked_sub(1)?;
        let inst = &self.function[value];
        let (Op::Alu(op), &[a, b]) = (inst.op, &inst.args[..]) else { return None };
        let is_neutral = |operand| match op {
            Alu::And => mask & !self.bits(operand).ones == 0,
            Alu::Or | Alu::Xor => mask & self.bits(operand).possible == 0,
            Alu::Add => self.bits(operand).trailing_zeros() >= u64::BITS - mask.leading_zeros(),
            _ => false,
        };
        if let Some((kept, _)) = [(a, b), (b, a)].into_iter().find(|&(_, other)| is_neutral(other)) {
            return Some(self.simpler_within(kept, mask, look).unwrap_or(kept));
        }
        let count = self.as_constant(b).filter(|_| op == Alu::UShr)?;
        let simpler = self.simpler_within(a, mask.wrapping_shl(count as u32) & self.ty(a).mask(), look)?;
        Some(self.alu(op, &[simpler, b]))
    }

    /// Combines two parts of one value: into a rotation, or into the field that they were cut from.
    pub(super) fn join_halves(&mut self, op: Alu, a: Value, b: Value) -> Option<Value> {
        if op == Alu::And || !self.ty(a).is_int() {
            return None;
        }
        self.as_rotation(op, a, b).or_else(|| self.as_rotation(op, b, a)).or_else(|| self.join_fields(a, b))
    }

    fn as_rotation(&mut self, op: Alu, left: Value, right: Value) -> Option<Value> {
        let ([x, left_count], [y, right_count]) = (self.operands(left, Alu::Shl)?, self.operands(right, Alu::UShr)?);
        let last = u64::from(self.ty(x).bits() - 1);
        let unmasked = |count| match self.with_constant(count, Alu::And) {
            Some((inner, mask)) if mask & last == last => inner,
            _ => count,
        };
        let complements = |count, other| {
            self.operands(unmasked(count), Alu::Sub).is_some_and(|[width, subtracted]| {
                self.as_constant(width).is_some_and(|width| width & last == 0)
                    && unmasked(subtracted) == unmasked(other)
            })
        };
        let rotates = match (self.as_constant(left_count), self.as_constant(right_count)) {
            (Some(up), Some(down)) => up.wrapping_add(down) == last + 1,
            // With a count of zero both halves are the whole value, which only `or` absorbs.
            _ => op == Alu::Or && (complements(left_count, right_count) || complements(right_count, left_count)),
        };
        (rotates && x == y && !self.keep_legal).then(|| self.alu(Alu::RotateLeft, &[x, left_count]))
    }

    fn join_fields(&mut self, a: Value, b: Value) -> Option<Value> {
        if self.bits(a).possible & self.bits(b).possible != 0 {
            return None;
        }
        let (first, second) = (self.field(a, MAX_LOOK), self.field(b, MAX_LOOK));
        if first.source != second.source || first.shift != second.shift {
            return None;
        }
        let ty = self.ty(a);
        let wider = if self.ty(first.source).bits() > ty.bits() { self.ty(first.source) } else { ty };
        let source = self.resize(first.source, wider, Cast::ZeroExtend);
        let direction = if first.shift < 0 { Alu::UShr } else { Alu::Shl };
        let count = Some(first.shift.unsigned_abs()).filter(|&count| count < wider.bits())?;
        let shifted = self.alu_with(direction, source, count.into());
        let resized = self.resize(shifted, ty, Cast::ZeroExtend);
        Some(self.alu_with(Alu::And, resized, first.mask | second.mask))
    }

    fn field(&self, value: Value, look: u32) -> Field {
        let inst = &self.function[value];
        let whole = Field { source: value, shift: 0, mask: inst.ty.mask() };
        let inner = || self.field(inst.args[0], look - 1);
        let field = match (inst.op, inst.args.get(1).and_then(|&second| self.as_constant(second))) {
            _ if look == 0 => whole,
            (Op::Cast(Cast::Truncate | Cast::ZeroExtend), _) => inner(),
            (Op::Alu(Alu::And), Some(mask)) => {
                let field = inner();
                Field { mask: field.mask & mask, ..field }
            }
            (Op::Alu(op @ (Alu::Shl | Alu::UShr)), Some(count)) if count < inst.ty.bits().into() => {
                let Field { source, shift, mask } = inner();
                match op {
                    Alu::Shl => Field { source, shift: shift + count as i32, mask: mask << count },
                    _ => Field { source, shift: shift - count as i32, mask: mask >> count },
                }
            }
            _ => whole,
        };
        Field { mask: field.mask & whole.mask, ..field }
    }
}

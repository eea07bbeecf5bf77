//! Performs one access on an array whose elements may be narrower or wider than the access.

use clvk_ir::{Alu, ArrayAccess, Atomic, Builder, Cast, Compare, Edge, Inst, Op, Type, Value, memory};
use smallvec::SmallVec;

use super::pointers::LARGEST_CONSTANT;
use super::{Array, Storage};

/// The byte offset `index * unit + constant`.
#[derive(Clone, Copy)]
pub struct Location {
    pub index: Value,
    pub unit: u32,
    pub constant: i64,
}

#[derive(Clone, Copy)]
pub struct View {
    pub array: Array,
    pub number: u32,
    /// Other work-items may be patching narrow values into the words.
    pub is_patched: bool,
    /// For physical memory, the address that locations count from.
    pub start: Option<Value>,
    /// No location lies before `start`, and the device adds an unsigned word to an address most quickly.
    pub is_unsigned: bool,
}

impl Location {
    pub fn bytes(offset: Value) -> Self {
        Self { index: offset, unit: 1, constant: 0 }
    }

    /// The index of the element of `size` bytes that holds this byte.
    pub fn element(self, builder: &mut Builder, size: u32) -> Value {
        let unit = self.unit.min(size);
        let scaled = builder.alu_with(Alu::Mul, self.index, (self.unit / unit).into());
        let whole = builder.alu_with(Alu::Add, scaled, self.constant.div_euclid(unit.into()) as u64);
        builder.alu_with(Alu::UShr, whole, (size / unit).ilog2().into())
    }

    /// The pair of indices of this word, in an array of vectors.
    fn element_and_lane(self, builder: &mut Builder, lanes: u8) -> Value {
        // Words that are whole elements apart share their arithmetic.
        let size = 4 * i64::from(lanes);
        let near = Self { constant: self.constant.rem_euclid(size), ..self };
        let offset = near.element(builder, 1);
        let element = builder.alu_with(Alu::SShr, offset, size.ilog2().into());
        let element = builder.alu_with(Alu::Add, element, self.constant.div_euclid(size) as u64);
        let word = builder.alu_with(Alu::UShr, offset, 2);
        let lane = builder.alu_with(Alu::And, word, (lanes - 1).into());
        builder.build(&[element, lane])
    }

    pub fn plus(self, bytes: u32) -> Self {
        Self { constant: self.constant + i64::from(bytes), ..self }
    }
}

/// Where a value lies in a wider element.
struct Field {
    index: Value,
    /// In bits, with the element's type.
    shift: Value,
    ty: Type,
    bits: u32,
}

impl Field {
    fn get(&self, builder: &mut Builder, element: Value) -> Value {
        let shifted = builder.alu(Alu::UShr, &[element, self.shift]);
        builder.resize(shifted, Type::int(self.bits), false)
    }

    /// The field's bits of `value`, moved into place.
    fn placed(&self, builder: &mut Builder, value: Value) -> Value {
        let value = builder.resize(value, Type::int(self.bits), false);
        let value = builder.resize(value, self.ty, false);
        builder.alu(Alu::Shl, &[value, self.shift])
    }

    /// The element's bits outside the field.
    fn others(&self, builder: &mut Builder) -> Value {
        let ones = builder.constant(self.ty, u64::MAX);
        let mask = self.placed(builder, ones);
        builder.alu(Alu::Not, &[mask])
    }

    fn set(&self, builder: &mut Builder, element: Value, value: Value) -> Value {
        let (others, placed) = (self.others(builder), self.placed(builder, value));
        let kept = builder.alu(Alu::And, &[element, others]);
        builder.alu(Alu::Or, &[kept, placed])
    }
}

impl View {
    fn size(self) -> u32 {
        self.array.element.bytes(0)
    }

    fn value_type(self) -> Type {
        if self.size() < 4 { Type::I32 } else { self.array.element }
    }

    fn index(self, builder: &mut Builder, location: Location) -> Value {
        if let Storage::Local { lanes, .. } = self.array.storage
            && lanes > self.array.element.lanes
        {
            return location.element_and_lane(builder, lanes);
        }
        let Some(start) = self.start else { return location.element(builder, self.size()) };
        let (start, offset) = if self.is_unsigned {
            // Without a positive constant, what is left of an offset may be negative.
            let bias = if location.constant > 0 { 2 * LARGEST_CONSTANT as u64 } else { 0 };
            let offset = builder.alu_with(Alu::Mul, location.index, location.unit.into());
            let offset = builder.alu_with(Alu::Add, offset, bias);
            (builder.alu_with(Alu::Sub, start, bias), builder.resize(offset, Type::I64, false))
        } else {
            let index = builder.resize(location.index, Type::I64, true);
            (start, builder.alu_with(Alu::Mul, index, location.unit.into()))
        };
        let address = builder.alu(Alu::Add, &[start, offset]);
        builder.alu_with(Alu::Add, address, location.constant as u64)
    }

    fn field(self, builder: &mut Builder, location: Location, bytes: u32) -> Field {
        let (mut index, size) = (self.index(builder, location), u64::from(self.size()));
        let offset = if self.start.is_some() { index } else { location.element(builder, 1) };
        let (ty, offset) = (Type::int(8 * self.size().max(4)), builder.resize(offset, Type::I32, false));
        let within = builder.alu_with(Alu::And, offset, size - u64::from(bytes));
        let shift = builder.alu_with(Alu::Shl, within, 3);
        if self.start.is_some() {
            index = builder.alu_with(Alu::And, index, !(size - 1));
        }
        Field { index, shift: builder.resize(shift, ty, false), ty, bits: 8 * bytes }
    }

    /// `inst` is an access to a chunk, or an atomic.
    pub fn access(self, builder: &mut Builder, inst: &Inst, location: Location, bytes: u32) -> Value {
        let on_array = |access: ArrayAccess| ArrayAccess { array: self.number, ..access };
        match inst.op {
            Op::ArrayLoad(access) if bytes < self.size() => {
                let field = self.field(builder, location, bytes);
                let element = match self.is_patched {
                    true => self.relaxed(builder, Atomic::Load, field.index, &[]),
                    false => builder.emit(Op::ArrayLoad(on_array(access)), field.ty, &[field.index]),
                };
                let value = field.get(builder, element);
                builder.resize(value, Type::I32, false)
            }
            Op::ArrayLoad(access) => self.load(builder, on_array(access), location, bytes),
            Op::ArrayStore(access) if bytes < self.size() => {
                let field = self.field(builder, location, bytes);
                self.patch(builder, on_array(access), &field, inst.args[1])
            }
            Op::ArrayStore(access) => self.store(builder, on_array(access), location, bytes, inst.args[1]),
            Op::ArrayAtomic(atomic, _) => {
                let is_sum = atomic == Atomic::FAdd;
                let is_private = matches!(self.array.storage, Storage::Private { .. });
                if bytes < self.size() || is_private || is_sum != self.array.element.is_float() {
                    return self.emulate(builder, atomic, inst, location, bytes);
                }
                let mut args = inst.args.clone();
                args[0] = self.index(builder, location);
                args[3..]
                    .iter_mut()
                    .for_each(|operand| *operand = builder.cast(Cast::Bits, self.array.element, *operand));
                let ty = if inst.ty == Type::VOID { inst.ty } else { self.array.element };
                let old = builder.emit(Op::ArrayAtomic(atomic, self.plain()), ty, &args);
                builder.cast(Cast::Bits, inst.ty, old)
            }
            _ => unreachable!("only array operations have a memory operand"),
        }
    }

    fn plain(self) -> ArrayAccess {
        ArrayAccess { array: self.number, volatile: false, invariant: false }
    }

    fn load(self, builder: &mut Builder, access: ArrayAccess, location: Location, bytes: u32) -> Value {
        let mut words = SmallVec::<[Value; 4]>::new();
        for offset in (0..bytes).step_by(self.size() as usize) {
            let index = self.index(builder, location.plus(offset));
            let element = builder.emit(Op::ArrayLoad(access), self.value_type(), &[index]);
            let lanes = self.size().div_ceil(4) as u8;
            let element = builder.cast(Cast::Bits, Type::I32.with_lanes(lanes), element);
            match (offset % 4, words.last_mut()) {
                (within @ 1.., Some(word)) => {
                    let shifted = builder.alu_with(Alu::Shl, element, (8 * within).into());
                    *word = builder.alu(Alu::Or, &[*word, shifted]);
                }
                _ => words.extend((0..lanes).map(|lane| builder.extract(element, lane))),
            }
        }
        builder.build(&words)
    }

    fn store(self, builder: &mut Builder, access: ArrayAccess, location: Location, bytes: u32, value: Value) -> Value {
        for offset in (0..bytes).step_by(self.size() as usize) {
            let lanes = offset / 4..(offset + self.size()).div_ceil(4);
            let words: SmallVec<[Value; 4]> = lanes.map(|lane| builder.extract(value, lane as u8)).collect();
            let mut element = builder.build(&words);
            if offset % 4 != 0 {
                element = builder.alu_with(Alu::UShr, element, (8 * (offset % 4)).into());
            }
            let element = builder.cast(Cast::Bits, self.value_type(), element);
            let index = self.index(builder, location.plus(offset));
            builder.emit(Op::ArrayStore(access), Type::VOID, &[index, element]);
        }
        builder.nothing()
    }

    fn patch(self, builder: &mut Builder, access: ArrayAccess, field: &Field, value: Value) -> Value {
        if let Storage::Private { .. } = self.array.storage {
            let element = builder.emit(Op::ArrayLoad(access), field.ty, &[field.index]);
            let element = field.set(builder, element, value);
            return builder.emit(Op::ArrayStore(access), Type::VOID, &[field.index, element]);
        }
        // Only the bits that must go are cleared, so that storing an equal value never exposes a zero.
        let (others, placed) = (field.others(builder), field.placed(builder, value));
        let kept = builder.alu(Alu::Or, &[others, placed]);
        self.relaxed(builder, Atomic::And, field.index, &[kept]);
        self.relaxed(builder, Atomic::Or, field.index, &[placed]);
        builder.nothing()
    }

    fn relaxed(self, builder: &mut Builder, atomic: Atomic, index: Value, operands: &[Value]) -> Value {
        let [order, scope] = [memory::RELAXED, memory::DEVICE].map(|value| builder.word(value as u32));
        let args = [&[index, order, scope], operands].concat();
        builder.emit(Op::ArrayAtomic(atomic, self.plain()), self.array.element, &args)
    }

    /// An atomic on part of an element or of another type, by compare and swap; or on private memory, plainly.
    fn emulate(self, builder: &mut Builder, atomic: Atomic, inst: &Inst, location: Location, bytes: u32) -> Value {
        let field = self.field(builder, location, bytes);
        let (order, scope, operands) = (inst.args[1], inst.args[2], &inst.args[3..]);
        let (access, is_private) = (self.plain(), matches!(self.array.storage, Storage::Private { .. }));
        let integer = |builder: &mut Builder, value: Value| builder.cast(Cast::Bits, field.ty, value);
        let result = |builder: &mut Builder, old: Value| match inst.ty {
            Type::VOID => builder.nothing(),
            ty => builder.cast(Cast::Bits, ty, old),
        };
        if is_private {
            let element = builder.emit(Op::ArrayLoad(access), self.array.element, &[field.index]);
            let element = integer(builder, element);
            let old = field.get(builder, element);
            let new = apply(builder, atomic, old, operands);
            let element = field.set(builder, element, new);
            let element = builder.cast(Cast::Bits, self.array.element, element);
            builder.emit(Op::ArrayStore(access), Type::VOID, &[field.index, element]);
            return result(builder, old);
        }
        let [attempt, done] = [(); 2].map(|()| builder.function.add_block());
        let expected = builder.function.add_block_param(attempt, field.ty);
        let guess = self.relaxed(builder, Atomic::Load, field.index, &[]);
        builder.jump(attempt, &[guess]);
        builder.block = attempt;
        let old = field.get(builder, expected);
        let new = apply(builder, atomic, old, operands);
        let desired = field.set(builder, expected, new);
        let args = [field.index, order, scope, expected, desired];
        let seen = builder.emit(Op::ArrayAtomic(Atomic::CompareExchange, access), field.ty, &args);
        let swapped = builder.compare(Compare::Eq, seen, expected);
        builder.branch(swapped, done, Edge::new(attempt, &[seen]));
        builder.block = done;
        result(builder, old)
    }
}

/// The integer that an atomic leaves where `old` was.
fn apply(builder: &mut Builder, atomic: Atomic, old: Value, operands: &[Value]) -> Value {
    let ty = builder.ty(old);
    let alu = match atomic {
        Atomic::Load => return old,
        Atomic::Store | Atomic::Exchange => return builder.cast(Cast::Bits, ty, operands[0]),
        Atomic::CompareExchange => {
            let matches = builder.compare(Compare::Eq, old, operands[0]);
            return builder.select(matches, operands[1], old);
        }
        Atomic::Add => Alu::Add,
        Atomic::Sub => Alu::Sub,
        Atomic::And => Alu::And,
        Atomic::Or => Alu::Or,
        Atomic::Xor => Alu::Xor,
        Atomic::UMin => Alu::UMin,
        Atomic::UMax => Alu::UMax,
        Atomic::SMin => Alu::SMin,
        Atomic::SMax => Alu::SMax,
        Atomic::FAdd => Alu::FAdd,
    };
    let old = builder.cast(Cast::Bits, builder.ty(operands[0]), old);
    let new = builder.alu(alu, &[old, operands[0]]);
    builder.cast(Cast::Bits, ty, new)
}

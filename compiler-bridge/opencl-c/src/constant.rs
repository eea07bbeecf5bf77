//! Evaluation at compile time. Like clang, it folds whatever it can, not only what C calls a constant expression.

use clvk_ir::{Alu, Op, half};
use smallvec::{SmallVec, smallvec};

use crate::tree::{Arithmetic, Comparison, Data, ExprId, ExprKind, Program, Storage, VariableId};
use crate::types::{Kind, Scalar, Type};

/// The zero-extended bits of each lane.
pub type Bits = SmallVec<[u64; 4]>;

pub enum Constant {
    Bits(Bits),
    Address(Address),
    /// A struct, union or array that lies in a constant variable.
    Object(Address),
}

/// A constant address: so many bytes from a variable's start, or from null.
#[derive(Clone, Copy)]
pub struct Address {
    pub base: Option<VariableId>,
    pub offset: i64,
}

impl Program {
    /// The value of a constant integer.
    pub fn integer(&self, expr: ExprId) -> Option<i128> {
        let scalar = self[expr].ty.as_scalar().filter(|scalar| scalar.is_integer())?;
        Some(scalar.value(self.bits(expr)?[0]))
    }

    pub fn bits(&self, expr: ExprId) -> Option<Bits> {
        match self.evaluate(expr)? {
            Constant::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    fn pointer(&self, expr: ExprId) -> Option<Address> {
        match self.evaluate(expr)? {
            Constant::Address(address) => Some(address),
            _ => None,
        }
    }

    pub fn evaluate(&self, expr: ExprId) -> Option<Constant> {
        let ty = self[expr].ty;
        Some(match self[expr].kind {
            ExprKind::Constant(_) if ty.is_pointer() => Constant::Address(Address { base: None, offset: 0 }),
            ExprKind::Constant(bits) => Constant::Bits(smallvec![bits; self.types.ir(ty).lanes.into()]),
            ExprKind::Reinterpret(halves)
                if ty.is_int128() && self[halves].ty.as_number() == Some((Scalar::ULong, 2)) =>
            {
                self.evaluate(halves)?
            }
            ExprKind::Load(place) => self.read(place)?,
            ExprKind::AddressOf(place) => Constant::Address(self.address(place)?),
            ExprKind::PointerAdd { pointer, index, subtract } => {
                let Address { base, offset } = self.pointer(pointer)?;
                let bytes =
                    (self.integer(index)? as i64).wrapping_mul(self.types.bytes(self.types.pointee(ty)?).into());
                let offset = if subtract { offset.wrapping_sub(bytes) } else { offset.wrapping_add(bytes) };
                Constant::Address(Address { base, offset })
            }
            ExprKind::Convert(operand) => self.convert(self.evaluate(operand)?, self[operand].ty, ty)?,
            ExprKind::Conditional(condition, if_true, if_false) if !self[condition].ty.is_vector() => {
                self.evaluate(if self.integer(condition)? != 0 { if_true } else { if_false })?
            }
            ExprKind::Comma(first, second) => self.evaluate(first).and_then(|_| self.evaluate(second))?,
            _ => Constant::Bits(self.lanewise(expr)?),
        })
    }

    fn lanewise(&self, expr: ExprId) -> Option<Bits> {
        let (scalar, count) = self[expr].ty.as_number()?;
        let mask = scalar.ir().mask();
        match self[expr].kind {
            ExprKind::Negate(operand) => {
                let negate =
                    |bits: u64| if scalar.is_float() { bits ^ (mask ^ mask >> 1) } else { bits.wrapping_neg() & mask };
                Some(self.bits(operand)?.into_iter().map(negate).collect())
            }
            ExprKind::Not(operand) => Some(self.bits(operand)?.into_iter().map(|bits| !bits & mask).collect()),
            ExprKind::Arithmetic { op: Arithmetic::Subtract, left, right, .. }
                if let Some(bytes) = self.distance(left, right) =>
            {
                Some(smallvec![scalar.wrap(bytes.into())])
            }
            ExprKind::Operation(operation, operands) => {
                let count = match self.operations[operation].op {
                    Op::Alu(Alu::LeadingZeros) => |bits: u64, width: u32| bits.leading_zeros() - (64 - width),
                    Op::Alu(Alu::TrailingZeros) => |bits: u64, width: u32| bits.trailing_zeros().min(width),
                    Op::Alu(Alu::PopCount) => |bits: u64, _| bits.count_ones(),
                    _ => return None,
                };
                Some(
                    self.bits(self[operands][0])?
                        .into_iter()
                        .map(|bits| count(bits, scalar.bytes() * 8).into())
                        .collect(),
                )
            }
            ExprKind::Arithmetic { op, left, right, .. } => {
                self.bits(left)?.into_iter().zip(self.bits(right)?).map(|(a, b)| arithmetic(op, scalar, a, b)).collect()
            }
            ExprKind::Compare(op, left, right, _) => {
                let (operand, _) = self[left].ty.as_number()?;
                let pairs = self.bits(left)?.into_iter().zip(self.bits(right)?);
                Some(pairs.map(|(a, b)| if compare(op, operand, a, b) { mask } else { 0 }).collect())
            }
            ExprKind::Conditional(condition, if_true, if_false) => {
                let choices = self.bits(condition)?.into_iter().zip(self.bits(if_true)?).zip(self.bits(if_false)?);
                Some(choices.map(|((test, a), b)| if test > mask >> 1 { a } else { b }).collect())
            }
            ExprKind::Vector(parts) => self[parts].iter().try_fold(Bits::new(), |mut lanes, &part| {
                lanes.extend(self.bits(part)?);
                Some(lanes)
            }),
            ExprKind::Swizzle(vector, lanes) => Some(select(&self.bits(vector)?, lanes.first(count))),
            ExprKind::Reinterpret(operand) => {
                let mut data = Data::default();
                self.write(&mut data, 0, operand)?;
                data.pointers.is_empty().then(|| data.lanes(0, scalar.bytes(), count))
            }
            _ => None,
        }
    }

    /// The bytes between two addresses in one variable, each of which is converted to an integer.
    fn distance(&self, to: ExprId, from: ExprId) -> Option<i64> {
        let address = |expr: ExprId| match self[expr].kind {
            ExprKind::Convert(pointer) if self[pointer].ty.is_pointer() && self[expr].ty.is_integer() => {
                self.pointer(pointer)
            }
            _ => None,
        };
        let (to, from) = (address(to)?, address(from)?);
        (to.base == from.base).then(|| to.offset.wrapping_sub(from.offset))
    }

    fn convert(&self, value: Constant, from: Type, to: Type) -> Option<Constant> {
        Some(match (value, from.kind, to.kind) {
            (Constant::Bits(bits), Kind::Number(from, 1), Kind::Number(to, lanes)) => {
                Constant::Bits(smallvec![convert(bits[0], from, to, lanes); lanes.into()])
            }
            (Constant::Bits(bits), Kind::Number(from, _), Kind::Number(to, _)) => {
                Constant::Bits(bits.into_iter().map(|bits| convert(bits, from, to, 1)).collect())
            }
            (Constant::Bits(bits), Kind::Number(from, _), Kind::Pointer(_)) => {
                Constant::Address(Address { base: None, offset: from.value(bits[0]) as i64 })
            }
            (Constant::Address(address), _, Kind::Number(Scalar::Bool, _)) => {
                Constant::Bits(smallvec![(address.base.is_some() || address.offset != 0).into()])
            }
            (Constant::Address(Address { base: None, offset }), _, Kind::Number(to, _)) => {
                Constant::Bits(smallvec![to.wrap(self.types.size_t().wrap(offset.into()).into())])
            }
            (Constant::Address(_), _, Kind::Number(..)) | (_, _, Kind::Void) => return None,
            (value, ..) => value,
        })
    }

    fn address(&self, place: ExprId) -> Option<Address> {
        match self[place].kind {
            ExprKind::Variable(variable) => Some(Address { base: Some(variable), offset: 0 }),
            ExprKind::Dereference(pointer) => self.pointer(pointer),
            ExprKind::Member(record, bytes) => {
                let address = self.address(record)?;
                Some(Address { offset: address.offset.wrapping_add(bytes.into()), ..address })
            }
            _ => None,
        }
    }

    /// The value of an lvalue that lies in a variable which never changes.
    pub fn read(&self, place: ExprId) -> Option<Constant> {
        let ty = self[place].ty;
        if let ExprKind::Swizzle(vector, lanes) = self[place].kind {
            let Constant::Bits(bits) = self.read(vector)? else { return None };
            return Some(Constant::Bits(select(&bits, lanes.first(ty.lanes()))));
        }
        let address = self.address(place)?;
        let variable = &self.variables[address.base?];
        let is_literal = variable.name.is_none() && matches!(self[place].kind, ExprKind::Variable(_));
        let fixed = variable.ty.is_read_only() || is_literal;
        let data = variable.data.as_ref().filter(|_| fixed && variable.has_initialiser && !ty.is_volatile())?;
        let bytes = self.types.bytes(ty);
        let last_start = self.types.bytes(variable.ty).checked_sub(bytes)?;
        let offset = u32::try_from(address.offset).ok().filter(|&offset| offset <= last_start)?;
        if ty.is_aggregate() {
            return Some(Constant::Object(address));
        }
        match data.pointers.iter().find(|(at, ..)| *at < offset + bytes && offset < at + self.types.pointer_bytes) {
            Some(&(at, base, addend)) => (at == offset && ty.is_pointer())
                .then_some(Constant::Address(Address { base: Some(base), offset: addend })),
            None if ty.is_pointer() => {
                Some(Constant::Address(Address { base: None, offset: data.lanes(offset, bytes, 1)[0] as i64 }))
            }
            None => Some(Constant::Bits(data.lanes(offset, self.lane_bytes(ty), self.types.ir(ty).lanes))),
        }
    }

    fn lane_bytes(&self, ty: Type) -> u32 {
        self.types.bytes(ty) / u32::from(self.types.ir(ty).lanes.next_power_of_two())
    }

    /// Lays a constant down in an object's contents.
    pub fn write(&self, data: &mut Data, offset: u32, expr: ExprId) -> Option<()> {
        let ty = self[expr].ty;
        match self.evaluate(expr)? {
            Constant::Bits(lanes) => {
                let width = self.lane_bytes(ty);
                for (at, bits) in (offset..).step_by(width as usize).zip(lanes) {
                    data.put(at, &bits.to_le_bytes()[..width as usize]);
                }
            }
            Constant::Address(Address { base: None, offset: bits }) => {
                data.put(offset, &bits.to_le_bytes()[..self.types.pointer_bytes as usize]);
            }
            Constant::Address(Address { base: Some(base), offset: addend }) => {
                let lasts = matches!(self.variables[base].storage, Storage::Static(_));
                (lasts && self.variables[base].ty.space != Some(clvk_ir::Space::Local)).then_some(())?;
                data.pointers.push((offset, base, addend));
            }
            Constant::Object(address) => {
                let source = self.variables[address.base?].data.as_ref()?;
                let (start, end) = (address.offset as u32, address.offset as u32 + self.types.bytes(ty));
                let clamp = |at: u32| source.bytes.len().min(at as usize);
                data.put(offset, &source.bytes[clamp(start)..clamp(end)]);
                let inside = source.pointers.iter().filter(|(at, ..)| (start..end).contains(at));
                data.pointers.extend(inside.map(|&(at, base, addend)| (at - start + offset, base, addend)));
            }
        }
        Some(())
    }
}

impl Data {
    fn put(&mut self, offset: u32, bytes: &[u8]) {
        let end = offset as usize + bytes.len();
        self.bytes.resize(self.bytes.len().max(end), 0);
        self.bytes[offset as usize..end].copy_from_slice(bytes);
    }

    fn lanes(&self, offset: u32, width: u32, count: u8) -> Bits {
        let byte = |at: u32| u64::from(self.bytes.get(at as usize).copied().unwrap_or(0));
        let lane = |start: u32| (start..start + width).rev().fold(0, |bits, at| bits << 8 | byte(at));
        (0..count.into()).map(|index: u32| lane(offset + index * width)).collect()
    }
}

fn select(bits: &[u64], lanes: impl Iterator<Item = u8>) -> Bits {
    lanes.map(|lane| bits.get(usize::from(lane)).copied().unwrap_or(0)).collect()
}

fn float_value(bits: u64, scalar: Scalar) -> f64 {
    match scalar {
        Scalar::Half => half::to_double(bits),
        Scalar::Float => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

fn float_bits(value: f64, scalar: Scalar) -> u64 {
    match scalar {
        Scalar::Half => half::from_double(value),
        Scalar::Float => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Converts a scalar to one of `lanes` equal lanes.
fn convert(bits: u64, from: Scalar, to: Scalar, lanes: u8) -> u64 {
    match (from, to) {
        _ if from == to => bits,
        (Scalar::Bool, _) if lanes > 1 => convert(bits * 0xff, Scalar::Char, to, 1),
        (_, Scalar::Bool) => compare(Comparison::NotEqual, from, bits, 0).into(),
        _ if from.is_float() && to.is_float() => float_bits(float_value(bits, from), to),
        _ if from.is_float() => to.wrap(float_value(bits, from) as i128),
        // Through a double, a long would round twice.
        (_, Scalar::Float) => (from.value(bits) as f32).to_bits().into(),
        _ if to.is_float() => float_bits(from.value(bits) as f64, to),
        _ => to.wrap(from.value(bits)),
    }
}

fn arithmetic(op: Arithmetic, scalar: Scalar, left: u64, right: u64) -> Option<u64> {
    if scalar.is_float() {
        // A double is wide enough that rounding its result again is harmless.
        let (a, b) = (float_value(left, scalar), float_value(right, scalar));
        let result = match op {
            Arithmetic::Add => a + b,
            Arithmetic::Subtract => a - b,
            Arithmetic::Multiply => a * b,
            _ => a / b,
        };
        // The sign of the host's NaNs differs between processors.
        return Some(float_bits(if result.is_nan() { f64::NAN } else { result }, scalar));
    }
    let (a, b) = (scalar.value(left), scalar.value(right));
    let count = right % u64::from(scalar.bytes() * 8);
    Some(scalar.wrap(match op {
        Arithmetic::Add => a + b,
        Arithmetic::Subtract => a - b,
        Arithmetic::Multiply => a.wrapping_mul(b),
        Arithmetic::Divide => a.checked_div(b)?,
        Arithmetic::Remainder => a.checked_rem(b)?,
        Arithmetic::And => a & b,
        Arithmetic::Or => a | b,
        Arithmetic::Xor => a ^ b,
        Arithmetic::ShiftLeft => a << count,
        Arithmetic::ShiftRight => a >> count,
    }))
}

fn compare(op: Comparison, scalar: Scalar, left: u64, right: u64) -> bool {
    let order = if scalar.is_float() {
        float_value(left, scalar).partial_cmp(&float_value(right, scalar))
    } else {
        scalar.value(left).partial_cmp(&scalar.value(right))
    };
    order.map_or(op == Comparison::NotEqual, |order| match op {
        Comparison::Equal => order.is_eq(),
        Comparison::NotEqual => order.is_ne(),
        Comparison::Less => order.is_lt(),
        Comparison::LessEqual => order.is_le(),
        Comparison::Greater => order.is_gt(),
        Comparison::GreaterEqual => order.is_ge(),
    })
}

//! Holds halves in floats, on a device that has no half arithmetic, and rounds each result as a half would be.

use clvk_ir::{Alu, Builder, Cast, EntitySet, FloatFlags, Function, Inst, Op, Scalar, Type, Value, Values};
use clvk_passes::{float_bits, float_value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::legalise::operand_types;
use super::library_calls::call;
use crate::{Error, Job};

/// What a float that holds a half came from, where that is the shorter way to the half's bits.
#[derive(Clone, Copy)]
enum Origin {
    Bits(Value),
    Unrounded(Value),
}

struct Widener<'a> {
    job: Job<'a>,
    origins: FxHashMap<Value, Origin>,
}

/// Conversions must already be between halves and other floats only.
pub fn lower(function: &mut Function, job: Job) -> Result<(), Error> {
    if job.target.float16.is_some() || !function.values.values().any(|inst| inst.ty.scalar == Scalar::F16) {
        return Ok(());
    }
    pass_copies_as_bits(function);
    let operand_types = operand_types(function);
    let stores: FxHashSet<_> = function.instructions().filter(|&it| stores_halves(function, &function[it])).collect();
    for value in function.values.keys() {
        let Inst { op, ty, .. } = function[value];
        let float = match op {
            _ if ty.scalar != Scalar::F16 => continue,
            Op::Const(bits) => function.constant(Type::F32, float_bits(Type::F32, float_value(ty, bits))),
            Op::Undef => function.undef(Type::F32.with_lanes(ty.lanes)),
            Op::BlockParam => {
                function[value].ty = Type::F32;
                continue;
            }
            _ => continue,
        };
        function.replace(value, float);
    }
    let (mut widener, mut outcome) = (Widener { job, origins: FxHashMap::default() }, Ok(()));
    Builder::rewrite(function, |builder, value| {
        let inst = &builder.function[value];
        let takes_half = matches!(inst.op, Op::Cast(_)) && operand_types[value].scalar == Scalar::F16;
        let inst = (inst.ty.scalar == Scalar::F16 || takes_half || stores.contains(&value)).then(|| inst.clone())?;
        widener.instruction(builder, inst).map_err(|error| outcome = Err(error)).ok()
    });
    clvk_passes::tidy(function, job.module);
    outcome
}

/// A half that is only copied from block to block stays in its bits, since a float would lose a NaN's payload.
fn pass_copies_as_bits(function: &mut Function) {
    let blocks = function.reverse_postorder();
    let is_half = |function: &Function, value| function.ty(value).scalar == Scalar::F16;
    let (mut computed, mut is_settled) = (EntitySet::new(), false);
    while !std::mem::replace(&mut is_settled, true) {
        for &block in &blocks {
            for &value in function[block].insts.iter().filter(|&&value| is_half(function, value)) {
                let Inst { op, ref args, .. } = function[value];
                let copies = matches!(op, Op::Load(_) | Op::Cast(Cast::Bits) | Op::Extract(_) | Op::Build | Op::Select);
                if !copies || args.iter().any(|&operand| computed.contains(operand)) {
                    is_settled &= !computed.insert(value);
                }
            }
            for edge in function[block].terminator.edges() {
                for (&param, &argument) in function[edge.block].params.iter().zip(&edge.args) {
                    is_settled &= !(computed.contains(argument) && computed.insert(param));
                }
            }
        }
    }
    let mut halves = FxHashMap::default();
    for &block in &blocks {
        for (index, half) in function[block].params.clone().into_iter().enumerate() {
            if is_half(function, half) && !computed.contains(half) {
                let bits = function.values.push(Inst::new(Op::BlockParam, Type::I16, &[]));
                function[half] = Inst::new(Op::Cast(Cast::Bits), Type::F16, &[bits]);
                function[block].params[index] = bits;
                function[block].insts.insert(0, half);
                halves.entry(block).or_insert_with(Vec::new).push(index);
            }
        }
    }
    for block in blocks {
        let mut terminator = std::mem::take(&mut function[block].terminator);
        let builder = &mut Builder::new(function, block);
        for edge in terminator.edges_mut() {
            for &index in halves.get(&edge.block).into_iter().flatten() {
                edge.args[index] = builder.cast(Cast::Bits, Type::I16, edge.args[index]);
            }
        }
        builder.terminate(terminator);
    }
}

fn stores_halves(function: &Function, inst: &Inst) -> bool {
    matches!(inst.op, Op::Store(_)) && function.accessed_type(inst).scalar == Scalar::F16
}

impl Widener<'_> {
    fn instruction(&mut self, builder: &mut Builder, inst: Inst) -> Result<Value, Error> {
        let (op, ty, first) = (inst.op, inst.ty, inst.args[0]);
        match op {
            Op::Load(access) => {
                let bits = builder.load(Type::I16.with_lanes(ty.lanes), first, access);
                self.each_lane(builder, bits, Self::unpack)
            }
            Op::Store(access) => {
                let bits = self.each_lane(builder, inst.args[1], Self::pack)?;
                Ok(builder.store(first, bits, access))
            }
            Op::Cast(Cast::Bits) if ty == Type::F16 => self.unpack(builder, first),
            Op::Cast(Cast::Bits) => self.pack(builder, first),
            Op::Cast(_) if ty != Type::F16 => Ok(first),
            Op::Cast(_) if builder.ty(first) == Type::F32 => self.round(builder, first),
            Op::Cast(_) => {
                let word = call(builder, "__half_bits_rte", &[first], self.job)?;
                let bits = builder.resize(word, Type::I16, false);
                self.unpack(builder, bits)
            }
            Op::Extract(lane) => Ok(builder.extract(first, lane)),
            Op::Alu(op) => {
                let lanes = (0..ty.lanes).map(|lane| {
                    let operands: Values = inst.args.iter().map(|&operand| builder.extract(operand, lane)).collect();
                    self.arithmetic(builder, op, &operands)
                });
                let lanes = lanes.collect::<Result<Values, _>>()?;
                Ok(builder.build(&lanes))
            }
            Op::Select => {
                let chosen = builder.select(first, inst.args[1], inst.args[2]);
                if let [Some(a), Some(b)] = [1, 2].map(|arm| self.known_bits(builder, inst.args[arm])) {
                    self.origins.insert(chosen, Origin::Bits(builder.select(first, a, b)));
                }
                Ok(chosen)
            }
            _ => Ok(builder.push(Inst { ty: Type::F32.with_lanes(ty.lanes), ..inst })),
        }
    }

    /// A float has over twice a half's digits, so rounding twice gives what rounding once would.
    fn arithmetic(&mut self, builder: &mut Builder, op: Alu, operands: &[Value]) -> Result<Value, Error> {
        use Alu::*;
        let is_relaxed = builder.flags.contains(FloatFlags::FINITE | FloatFlags::APPROXIMATE);
        let result = builder.alu(op, operands);
        let is_exact = matches!(op, FNeg | FAbs | FMin | FMax | Floor | Ceil | Trunc | RoundEven);
        if is_exact || is_relaxed { Ok(result) } else { self.round(builder, result) }
    }

    fn each_lane(
        &mut self,
        builder: &mut Builder,
        vector: Value,
        convert: fn(&mut Self, &mut Builder, Value) -> Result<Value, Error>,
    ) -> Result<Value, Error> {
        let lanes = (0..builder.ty(vector).lanes).map(|lane| {
            let lane = builder.extract(vector, lane);
            convert(self, builder, lane)
        });
        let lanes = lanes.collect::<Result<Values, _>>()?;
        Ok(builder.build(&lanes))
    }

    fn round(&mut self, builder: &mut Builder, float: Value) -> Result<Value, Error> {
        let rounded = call(builder, "__nearest_half_value", &[float], self.job)?;
        self.origins.insert(rounded, Origin::Unrounded(float));
        Ok(rounded)
    }

    fn unpack(&mut self, builder: &mut Builder, bits: Value) -> Result<Value, Error> {
        let float = call(builder, "__from_half_bits", &[bits], self.job)?;
        self.origins.insert(float, Origin::Bits(bits));
        Ok(float)
    }

    /// The half's bits, if they need no conversion.
    fn known_bits(&self, builder: &mut Builder, float: Value) -> Option<Value> {
        match (self.origins.get(&float), builder.function[float].op) {
            (Some(&Origin::Bits(bits)), _) => Some(bits),
            (_, Op::Undef) => Some(builder.function.undef(Type::I16)),
            (_, Op::Const(bits)) => {
                Some(builder.constant(Type::I16, float_bits(Type::F16, float_value(Type::F32, bits))))
            }
            _ => None,
        }
    }

    fn pack(&mut self, builder: &mut Builder, float: Value) -> Result<Value, Error> {
        let float = match self.origins.get(&float) {
            Some(&Origin::Unrounded(unrounded)) => unrounded,
            _ => float,
        };
        if let Some(bits) = self.known_bits(builder, float) {
            return Ok(bits);
        }
        let word = call(builder, "__half_bits_rte", &[float], self.job)?;
        Ok(builder.resize(word, Type::I16, false))
    }
}

//! The bodies of functions.

mod arithmetic;
mod atomic;
mod composite;
mod control;
mod conversion;
mod fold;
mod group;
mod image;
mod memory;
mod operands;
mod standard;

use clvk_ir::{Block, Builder, FloatFlags, Function, Op as Ir, Type, Value};
use rspirv::spirv::{Decoration, FPFastMathMode, FPRoundingMode, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::declarations::Declarations;
use crate::library::{Sign, spell};
use crate::mangled::BuiltIn;
use crate::types::Ty;
use crate::words::Instruction;
use crate::{Id, Result};

#[derive(Clone)]
struct Operand {
    value: Value,
    ty: Ty,
    /// A pointer into a packed structure, which promises no alignment.
    is_packed: bool,
}

/// An instruction that gives a value. Its operands are counted from after the result's id.
struct Operation<'a> {
    id: Id,
    ty: Ty,
    /// `ty` in the IR.
    ir: Type,
    instruction: Instruction<'a>,
}

/// An argument of a library wrapper, with its type in OpenCL C.
type Argument = (Value, String);

struct Body<'b, 'a> {
    declarations: &'b mut Declarations<'a>,
    builder: Builder<'b>,
    /// Runs first. The module's constants and built-in variables are made here, once each.
    prologue: Block,
    operands: FxHashMap<Id, Operand>,
    sampled_images: FxHashMap<Id, (Operand, Value)>,
    /// For each load of a built-in variable, what OpenCL C gives for an axis that it does not have.
    beyond_axes: FxHashMap<Id, u64>,
    /// The pointers that are derived from one which is decorated as volatile.
    volatile: FxHashSet<Id>,
    constant_depth: u32,
}

pub(crate) fn translate<'a>(
    declarations: &mut Declarations<'a>,
    id: Id,
    instructions: &[Instruction<'a>],
) -> Result<()> {
    let callee = declarations.callee(id)?;
    let mut function = declarations.module.functions[callee.id].clone();
    let first_param = u32::from(callee.result.is_aggregate());
    let mut body = Body::new(declarations, &mut function);
    for (index, (id, ty)) in (first_param..).zip(&callee.params) {
        let value = body.builder.function.param(index);
        body.operands.insert(*id, Operand { value, ty: ty.clone(), is_packed: false });
    }
    body.blocks(instructions, &callee.result)?;
    declarations.module.functions[callee.id] = function;
    Ok(())
}

impl Operation<'_> {
    fn word(&self, index: usize) -> Result<u32> {
        self.instruction.word(index)
    }
}

impl<'b, 'a> Body<'b, 'a> {
    fn new(declarations: &'b mut Declarations<'a>, function: &'b mut Function) -> Self {
        let prologue = function.add_block();
        let (operands, sampled_images, beyond_axes) = Default::default();
        Self {
            declarations,
            builder: Builder::new(function, prologue),
            prologue,
            operands,
            sampled_images,
            beyond_axes,
            volatile: FxHashSet::default(),
            constant_depth: 0,
        }
    }

    /// Any instruction but a label, a phi or a terminator.
    fn instruction(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        match instruction.op {
            Op::LoopMerge | Op::SelectionMerge | Op::LifetimeStart | Op::LifetimeStop | Op::AssumeTrueKHR => Ok(()),
            Op::Store | Op::CopyMemory | Op::CopyMemorySized => self.memory_statement(instruction),
            Op::AtomicStore | Op::AtomicFlagClear => self.atomic_store(instruction),
            Op::ControlBarrier | Op::MemoryBarrier | Op::GroupWaitEvents => self.synchronise(instruction),
            Op::ImageWrite => self.write_image(instruction),
            Op::SampledImage => self.pair_with_sampler(instruction),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR
                if !self.declarations.standard_sets.contains(&instruction.word(2)?) =>
            {
                Ok(())
            }
            _ => {
                let ty = self.declarations.ty(instruction.word(0)?)?;
                self.define(Operation { id: instruction.word(1)?, ir: ty.ir()?, ty, instruction: instruction.skip(2) })
                    .map(drop)
            }
        }
    }

    fn define(&mut self, operation: Operation<'a>) -> Result<Operand> {
        self.builder.flags = self.float_flags(operation.id);
        let mut is_packed = false;
        let value = match operation.instruction.op {
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.access_chain(&operation, &mut is_packed)?
            }
            Op::FunctionCall => self.call(&operation)?,
            Op::ExtInst => self.standard(&operation)?,
            _ => self.value(&operation)?,
        };
        if self.builder.ty(value) != operation.ir {
            refuse!("the result's type does not suit the operands");
        }
        self.inherit_volatility(&operation);
        let rounding = self.declarations.decorations.word(operation.id, Decoration::FPRoundingMode);
        if matches!(operation.instruction.op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Dot | Op::ExtInst)
            && rounding.is_some_and(|mode| mode != FPRoundingMode::RTE as u32)
            && self.declarations.request.refuses_lost_meaning
        {
            refuse!("only a conversion can have a rounding mode");
        }
        let operand = Operand { value, ty: operation.ty, is_packed };
        self.operands.insert(operation.id, operand.clone());
        Ok(operand)
    }

    /// Each family gives `None` for an instruction that is not its own.
    fn value(&mut self, operation: &Operation<'a>) -> Result<Value> {
        let families =
            [Self::memory, Self::arithmetic, Self::conversion, Self::composite, Self::atomic, Self::group, Self::image];
        for family in families {
            if let Some(value) = family(self, operation)? {
                return Ok(value);
            }
        }
        refuse!("this instruction is not supported")
    }

    fn float_flags(&self, id: Id) -> FloatFlags {
        let decorations = &self.declarations.decorations;
        let mode = FPFastMathMode::from_bits_truncate(decorations.word(id, Decoration::FPFastMathMode).unwrap_or(0));
        let allows = |bits| mode.contains(bits) || mode.contains(FPFastMathMode::FAST);
        let mut flags = FloatFlags::empty();
        flags.set(FloatFlags::CONTRACT, self.declarations.may_contract || allows(FPFastMathMode::ALLOW_CONTRACT));
        flags.set(FloatFlags::FINITE, allows(FPFastMathMode::NOT_NAN | FPFastMathMode::NOT_INF));
        flags.set(FloatFlags::NO_SIGNED_ZERO, allows(FPFastMathMode::NSZ));
        flags.set(FloatFlags::REASSOCIATE, allows(FPFastMathMode::ALLOW_REASSOC));
        flags.set(FloatFlags::APPROXIMATE, allows(FPFastMathMode::ALLOW_RECIP));
        flags |= self.declarations.request.float_flags;
        if decorations.has(id, Decoration::NoContraction) {
            flags - FloatFlags::CONTRACT - FloatFlags::REASSOCIATE
        } else {
            flags
        }
    }

    fn call(&mut self, operation: &Operation) -> Result<Value> {
        let callee = self.declarations.callee(operation.word(0)?)?;
        let given = operation.instruction.from(1);
        if given.len() != callee.params.len() || callee.result.bytes != operation.ty.bytes {
            refuse!("the call does not match the function's type");
        }
        if let Some(BuiltIn { name, signs }) = &callee.built_in {
            let values = self.values(given)?.into_iter().zip(signs);
            let arguments = values.map(|(value, &sign)| self.argument(value, sign)).collect::<Result<Vec<_>>>()?;
            return self.library_call(operation.ir, name, &arguments);
        }
        let returned = callee.result.is_aggregate().then(|| self.slot(&callee.result));
        let mut arguments = Vec::from_iter(returned);
        for (&id, param) in given.iter().zip(&callee.params) {
            let argument = self.operand(id)?;
            arguments.push(match self.declarations.copied_type(param)? {
                Some(ty) => {
                    let align = self.declarations.alignment(param.0, &ty)?;
                    let copy = self.builder.slot(ty.bytes, align);
                    self.copy(copy, argument.value, ty.bytes, argument.natural_access(&ty));
                    copy
                }
                None => argument.value,
            });
        }
        let result = self.declarations.module.functions[callee.id].result;
        let value = self.builder.emit(Ir::Call(callee.id), result, &arguments);
        Ok(returned.unwrap_or(value))
    }

    /// Evaluates OpenCL C in which the arguments are `a0`, `a1` and so on.
    fn library_code(&mut self, result: Type, code: &str, arguments: &[Argument]) -> Result<Value> {
        let params: Vec<_> = arguments.iter().map(|(value, ty)| (self.builder.ty(*value), ty.as_str())).collect();
        let callee = self.declarations.imports.declare(&mut self.declarations.module, result, &params, code)?;
        let values: Vec<_> = arguments.iter().map(|&(value, _)| value).collect();
        Ok(self.builder.emit(Ir::Call(callee), result, &values))
    }

    fn library_call(&mut self, result: Type, name: &str, arguments: &[Argument]) -> Result<Value> {
        let list: Vec<_> = (0..arguments.len()).map(|index| format!("a{index}")).collect();
        self.library_code(result, &format!("{name}({})", list.join(", ")), arguments)
    }

    fn argument(&self, value: Value, sign: Sign) -> Result<Argument> {
        Ok((value, spell(self.builder.ty(value), sign)?))
    }

    /// Calls a built-in on numbers and vectors.
    fn built_in(&mut self, result: Type, name: &str, sign: Sign, values: &[Value]) -> Result<Value> {
        let arguments = values.iter().map(|&value| self.argument(value, sign)).collect::<Result<Vec<_>>>()?;
        self.library_call(result, name, &arguments)
    }
}

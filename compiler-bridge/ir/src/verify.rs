//! Checks what every pass may assume: operand counts, types, edges and dominance.

use crate::analysis::{Cfg, Dominators};
use crate::{
    Alu, Atomic, Block, Cast, Combination, Compare, EntityRef, Function, ImageOp, Inst, Module, Op, Scalar, Space,
    Subgroup, SubgroupSimple, SubroutineOp, Terminator, Type, Value, WorkItem,
};

/// The error names the function, the place and the fault.
pub fn verify(function: &Function, module: &Module) -> Result<(), String> {
    if function.is_declaration() {
        return Ok(());
    }
    Verifier::new(function, module)
        .and_then(|verifier| verifier.run())
        .map_err(|fault| format!("invalid IR in {}: {fault}", function.name))
}

/// Verifies each function of a module, and gives the first fault.
pub fn verify_module(module: &Module) -> Result<(), String> {
    module.functions.values().try_for_each(|function| verify(function, module))
}

fn require(holds: bool, fault: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault.into()) }
}

struct Verifier<'a> {
    function: &'a Function,
    module: &'a Module,
    cfg: Cfg,
    dominators: Dominators,
    /// Each value's block, and its place among the block's parameters and instructions.
    places: Vec<Option<(Block, usize)>>,
}

impl<'a> Verifier<'a> {
    fn new(function: &'a Function, module: &'a Module) -> Result<Self, String> {
        let mut edges = function.blocks.values().flat_map(|block| block.terminator.edges());
        require(edges.all(|edge| function.blocks.is_valid(edge.block)), "an edge leads to no block")?;
        let cfg = Cfg::new(function);
        let mut places = vec![None; function.values.len()];
        for &block in &cfg.order {
            for (position, value) in function.defined_in(block).enumerate() {
                match places.get_mut(value.index()) {
                    Some(place @ None) => *place = Some((block, position)),
                    _ => return Err(format!("{block}: {value} is listed twice, or is no value")),
                }
            }
        }
        Ok(Self { function, module, dominators: Dominators::new(&cfg), cfg, places })
    }

    fn run(&self) -> Result<(), String> {
        let function = self.function;
        let entry = function.entry();
        require(function[entry].params.is_empty(), "the entry has parameters")?;
        require(self.cfg.predecessors(entry).is_empty(), "an edge leads to the entry")?;
        for &block in &self.cfg.order {
            let data = &function[block];
            if let Some(param) = data.params.iter().find(|&&param| function[param].op != Op::BlockParam) {
                return Err(format!("{block}: {param} is not a block parameter"));
            }
            for (position, &value) in (data.params.len()..).zip(&data.insts) {
                let inst = &function[value];
                (inst.args.iter().try_for_each(|&arg| self.usable(arg, block, position)))
                    .and_then(|()| self.inst(inst))
                    .map_err(|fault| format!("{block}: {}: {fault}", function.inst_text(value)))?;
            }
            (data.terminator.uses().try_for_each(|used| self.usable(used, block, usize::MAX)))
                .and_then(|()| self.terminator(&data.terminator))
                .map_err(|fault| format!("{block}'s terminator: {fault}"))?;
        }
        Ok(())
    }

    fn usable(&self, value: Value, block: Block, position: usize) -> Result<(), String> {
        let inst = self.function.values.get(value).ok_or("an operand is no value")?;
        let fault = match self.places[value.index()] {
            _ if inst.ty == Type::VOID => "has no type",
            _ if inst.op.is_floating() && self.floating_is_valid(inst) => return Ok(()),
            _ if inst.op.is_floating() => "has the wrong type, or names nothing",
            None => "is in no reachable block",
            Some((home, place)) if home == block && place < position => return Ok(()),
            Some((home, _)) if home != block && self.dominators.dominates(home, block) => return Ok(()),
            Some(_) => "does not dominate its use",
        };
        Err(format!("{value} ({} {}) {fault}", inst.op, inst.ty))
    }

    fn floating_is_valid(&self, &Inst { op, ty, .. }: &Inst) -> bool {
        match op {
            Op::Const(bits) => !ty.is_vector() && bits & !ty.mask() == 0,
            Op::Param(index) => self.function.params.get(index as usize) == Some(&ty),
            Op::GlobalAddress(global) => {
                self.module.globals.get(global).map(|data| Type::pointer(data.space)) == Some(ty)
            }
            Op::SlotAddress(slot) => self.function.slots.is_valid(slot) && ty.space() == Some(Space::Private),
            Op::GroupScratch => ty.space() == Some(Space::Local),
            Op::Launch(_) | Op::Input(..) => ty == Type::I32,
            _ => true,
        }
    }

    fn types(&self, values: &[Value]) -> smallvec::SmallVec<[Type; 16]> {
        values.iter().map(|&value| self.function.ty(value)).collect()
    }

    fn terminator(&self, terminator: &Terminator) -> Result<(), String> {
        for edge in terminator.edges() {
            if self.types(&edge.args) != self.types(&self.function[edge.block].params) {
                return Err(format!("the arguments do not match the parameters of {}", edge.block));
            }
        }
        let ty = terminator.operand().map_or(Type::VOID, |value| self.function.ty(value));
        match terminator {
            Terminator::Branch(..) => require(ty == Type::BOOL, "the condition is not a boolean"),
            Terminator::Switch { cases, edges, .. } => {
                require(ty.is_int() && !ty.is_vector(), "the selector is not an integer")?;
                require(edges.len() == cases.len() + 1, "each case and the default need one edge")?;
                let mut seen = rustc_hash::FxHashSet::default();
                let distinct = cases.iter().all(|&case| case & !ty.mask() == 0 && seen.insert(case));
                require(distinct, "a case is repeated, or wider than the selector")
            }
            Terminator::Return(_) => require(ty == self.function.result, "the result has the wrong type"),
            Terminator::Jump(_) | Terminator::Unreachable => Ok(()),
        }
    }

    fn inst(&self, inst: &Inst) -> Result<(), String> {
        let args = self.types(&inst.args);
        if self.is_well_typed(inst.op, inst.ty, &args) {
            return Ok(());
        }
        let names: Vec<_> = args.iter().map(Type::to_string).collect();
        Err(format!("not valid in a block with this type and operands ({})", names.join(", ")))
    }

    fn is_well_typed(&self, op: Op, ty: Type, args: &[Type]) -> bool {
        let is_pointer = |ty: Type| ty.space().is_some();
        let is_index = |ty: Type| ty == Type::I32 || ty == Type::I64;
        let is_storable = |ty: Type| !matches!(ty.scalar, Scalar::Void | Scalar::Bool);
        let is_void = ty == Type::VOID;
        match (op, args) {
            (Op::Alu(op), _) => alu_takes(op, ty) && args.len() == op.operands() && args.iter().all(|&arg| arg == ty),
            (Op::Compare(op), &[a, b]) => a == b && ty == Type::BOOL.with_lanes(a.lanes) && compare_takes(op, a),
            (Op::Cast(op), &[from]) => self.cast_takes(op, from, ty),
            (Op::Select, &[condition, a, b]) => {
                a == ty && b == ty && [Type::BOOL, Type::BOOL.with_lanes(ty.lanes)].contains(&condition)
            }
            (Op::Build, [_, _, ..]) => args.len() == ty.lanes.into() && args.iter().all(|&arg| arg == ty.lane()),
            (Op::Extract(lane), &[vector]) => vector.is_vector() && lane < vector.lanes && ty == vector.lane(),
            (Op::PointerAdd { .. }, &[pointer, index]) => is_pointer(ty) && pointer == ty && is_index(index),
            (Op::InSpace(_), &[pointer]) => pointer.space() == Some(Space::Generic) && ty == Type::BOOL,
            (Op::Load(access), &[pointer]) => access.align.is_power_of_two() && is_pointer(pointer) && is_storable(ty),
            (Op::Store(access), &[pointer, value]) => {
                access.align.is_power_of_two() && is_pointer(pointer) && is_storable(value) && is_void
            }
            (Op::Copy { access, .. }, &[_, _]) | (Op::Zero { access, .. }, &[_]) => {
                access.align.is_power_of_two() && args.iter().all(|&arg| is_pointer(arg)) && is_void
            }
            (Op::Atomic(op), &[pointer, Type::I32, Type::I32, ref rest @ ..]) => {
                is_pointer(pointer) && atomic_takes(op, ty, rest)
            }
            (Op::Fence | Op::Barrier, [Type::I32, Type::I32, Type::I32]) => is_void,
            (Op::Call(callee), _) => {
                self.module.functions.get(callee).is_some_and(|callee| callee.params == args && callee.result == ty)
            }
            (Op::Subroutine(SubroutineOp::Call(_)), _) => ty == Type::I32,
            (Op::Subroutine(SubroutineOp::Result(_)), [Type::I32]) => !is_void,
            (Op::Subroutine(SubroutineOp::Return), [.., Type::I32]) => is_void,
            (Op::WorkItem(query), [Type::I32]) => query < WorkItem::WorkDim && ty.is_int(),
            (Op::WorkItem(query), []) => query >= WorkItem::WorkDim && ty.is_int(),
            (Op::Subgroup(op), _) => subgroup_takes(op, ty, args),
            (Op::Image(op), [Type::IMAGE, rest @ ..]) => image_takes(op, ty, rest),
            (Op::Text, &[pointer, Type::I32]) => is_pointer(pointer) && ty == Type::I32,
            (Op::Trap, []) => is_void,
            (Op::Printf, [_, ..]) => ty == Type::I32,
            (Op::Clock, [Type::I32]) => ty == Type::I32.with_lanes(2),
            (Op::ArrayLoad(_), &[index]) => is_index(index.lane()) && !is_void,
            (Op::ArrayStore(_), &[index, _]) => is_index(index.lane()) && is_void,
            (Op::ArrayAtomic(op, _), [_, Type::I32, Type::I32, rest @ ..]) => atomic_takes(op, ty, rest),
            _ => false,
        }
    }

    fn cast_takes(&self, op: Cast, from: Type, to: Type) -> bool {
        let is_number = |ty: Type| ty.is_int() || ty.is_float();
        let size = self.module.size_type();
        let generic = Some(Space::Generic);
        (from.lanes == to.lanes || op == Cast::Bits)
            && match op {
                Cast::Truncate => from.is_int() && to.is_int() && to.bits() < from.bits(),
                Cast::ZeroExtend | Cast::SignExtend => {
                    (from.is_int() || from.scalar == Scalar::Bool) && to.is_int() && to.bits() > from.bits()
                }
                Cast::Float => from.is_float() && to.is_float() && from != to,
                Cast::FloatToUnsigned | Cast::FloatToSigned => from.is_float() && to.is_int(),
                Cast::UnsignedToFloat | Cast::SignedToFloat => from.is_int() && to.is_float(),
                Cast::Bits => is_number(from) && is_number(to) && from.bytes(0) == to.bytes(0),
                Cast::PointerToInt => from.space().is_some() && to == size,
                Cast::IntToPointer => from == size && to.space().is_some(),
                Cast::Space => {
                    from.space().is_some()
                        && to.space().is_some()
                        && (from.space() == generic) != (to.space() == generic)
                }
                Cast::UnpackHalf => from.scalar == Scalar::I32 && to.scalar == Scalar::F32,
            }
    }
}

fn alu_takes(op: Alu, ty: Type) -> bool {
    match op {
        Alu::And | Alu::Or | Alu::Xor | Alu::Not => ty.is_int() || ty.scalar == Scalar::Bool,
        Alu::Carry | Alu::UDot | Alu::SDot | Alu::SUDot => ty.scalar == Scalar::I32,
        Alu::Exp2 | Alu::Log2 | Alu::Sin | Alu::Cos => matches!(ty.scalar, Scalar::F16 | Scalar::F32),
        _ if op.is_float() => ty.is_float(),
        _ => ty.is_int(),
    }
}

fn compare_takes(op: Compare, ty: Type) -> bool {
    match op {
        Compare::Eq | Compare::Ne => ty.is_int() || ty.space().is_some() || ty.scalar == Scalar::Bool,
        Compare::ULt | Compare::ULe | Compare::SLt | Compare::SLe => ty.is_int() || ty.space().is_some(),
        Compare::FEq | Compare::FNe | Compare::FLt | Compare::FLe | Compare::FUnordered => ty.is_float(),
    }
}

fn atomic_takes(op: Atomic, ty: Type, operands: &[Type]) -> bool {
    match op {
        Atomic::Load => operands.is_empty() && ty != Type::VOID,
        Atomic::Store => operands.len() == 1 && ty == Type::VOID,
        Atomic::Exchange => operands == [ty],
        Atomic::CompareExchange => operands == [ty, ty] && ty.is_int(),
        Atomic::FAdd => operands == [ty] && ty.is_float(),
        _ => operands == [ty] && ty.is_int(),
    }
}

fn subgroup_takes(op: Subgroup, ty: Type, args: &[Type]) -> bool {
    match op {
        Subgroup::Simple(SubgroupSimple::Elect) => args.is_empty() && ty == Type::BOOL,
        Subgroup::Simple(SubgroupSimple::All | SubgroupSimple::Any) => args == [Type::BOOL] && ty == Type::BOOL,
        Subgroup::Simple(SubgroupSimple::Ballot) => args == [Type::BOOL] && ty == Type::I32.with_lanes(4),
        Subgroup::Simple(SubgroupSimple::BroadcastFirst) => args == [ty],
        Subgroup::Simple(_) | Subgroup::Combine(Combination::Clustered, _) => args == [ty, Type::I32],
        Subgroup::Combine(..) => args == [ty],
    }
}

fn image_takes(op: ImageOp, ty: Type, args: &[Type]) -> bool {
    let is_texel = |ty: Type| ty.lanes == 4 && matches!(ty.scalar, Scalar::I32 | Scalar::F32);
    let coordinates = |args: &[Type], ty| (1..=3).contains(&args.len()) && args.iter().all(|&arg| arg == ty);
    match (op, args) {
        (ImageOp::Fetch, _) => is_texel(ty) && coordinates(args, Type::I32),
        (ImageOp::Sample, [Type::I32, rest @ ..]) => is_texel(ty) && coordinates(rest, Type::F32),
        (ImageOp::Write, &[texel, ref rest @ ..]) => {
            is_texel(texel) && coordinates(rest, Type::I32) && ty == Type::VOID
        }
        (ImageOp::Sample | ImageOp::Write, _) => false,
        (ImageOp::Filters, _) => args.is_empty() && ty == Type::BOOL,
        _ => args.is_empty() && ty == Type::I32,
    }
}

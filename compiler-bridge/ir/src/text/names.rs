//! The names of types and operations. Dots separate an operation's parts: `atomic.add`, `load.4.volatile`.

use std::fmt::{self, Display, Formatter};

use clvk_interface::{BufferSource, ImageDimension, LaunchWord};

use crate::{
    Alu, ArrayAccess, Atomic, Cast, Combination, Combiner, Compare, FunctionId, Global, ImageOp, Input, MemoryAccess,
    Op, Scalar, Slot, Space, Subgroup, SubgroupSimple, SubroutineOp, Type, WorkItem,
};

const SCALARS: [(Scalar, &str); 10] = [
    (Scalar::Void, "void"),
    (Scalar::Bool, "bool"),
    (Scalar::I8, "i8"),
    (Scalar::I16, "i16"),
    (Scalar::I32, "i32"),
    (Scalar::I64, "i64"),
    (Scalar::F16, "f16"),
    (Scalar::F32, "f32"),
    (Scalar::F64, "f64"),
    (Scalar::Image, "image"),
];

const DIMENSIONS: [(ImageDimension, &str); 4] = [
    (ImageDimension::Width, "width"),
    (ImageDimension::Height, "height"),
    (ImageDimension::Depth, "depth"),
    (ImageDimension::ArraySize, "array_size"),
];

fn name_in<T: PartialEq>(table: &[(T, &'static str)], item: T) -> &'static str {
    table.iter().find(|(known, _)| *known == item).map_or("", |(_, name)| name)
}

fn named_in<T: Copy>(table: &[(T, &str)], text: &str) -> Option<T> {
    table.iter().find(|(_, name)| *name == text).map(|(item, _)| *item)
}

fn suffix(present: bool, text: &str) -> &str {
    if present { text } else { "" }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.space() {
            Some(space) => write!(f, "{}*", space.name()),
            None if self.is_vector() => write!(f, "{}x{}", self.lane(), self.lanes),
            None => f.write_str(name_in(&SCALARS, self.scalar)),
        }
    }
}

/// Reads `i32`, `f32x4` or `global*`.
pub fn parse_type(text: &str) -> Option<Type> {
    if let Some(space) = text.strip_suffix('*') {
        return Space::from_name(space).map(Type::pointer);
    }
    let (scalar, lanes) = text.split_once('x').unwrap_or((text, "1"));
    Some(Type { scalar: named_in(&SCALARS, scalar)?, lanes: lanes.parse().ok()? })
}

impl Display for MemoryAccess {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.align, suffix(self.volatile, ".volatile"))
    }
}

impl Display for ArrayAccess {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.array, suffix(self.volatile, ".volatile"), suffix(self.invariant, ".invariant"))
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Const(bits) => write!(f, "const.{bits}"),
            Self::Undef => f.write_str("undef"),
            Self::Param(index) => write!(f, "param.{index}"),
            Self::GlobalAddress(global) => write!(f, "global.{}", global.as_u32()),
            Self::SlotAddress(slot) => write!(f, "slot.{}", slot.as_u32()),
            Self::BlockParam => f.write_str("block_param"),
            Self::Alias => f.write_str("alias"),
            Self::Alu(op) => f.write_str(op.name()),
            Self::Compare(op) => f.write_str(op.name()),
            Self::Cast(op) => f.write_str(op.name()),
            Self::Select => f.write_str("select"),
            Self::Build => f.write_str("build"),
            Self::Extract(lane) => write!(f, "extract.{lane}"),
            Self::PointerAdd { stride } => write!(f, "ptradd.{stride}"),
            Self::InSpace(space) => write!(f, "in_space.{}", space.name()),
            Self::Load(access) => write!(f, "load.{access}"),
            Self::Store(access) => write!(f, "store.{access}"),
            Self::Copy { bytes, access } => write!(f, "copy.{bytes}.{access}"),
            Self::Zero { bytes, access } => write!(f, "zero.{bytes}.{access}"),
            Self::Atomic(op) => write!(f, "atomic.{}", op.name()),
            Self::Fence => f.write_str("fence"),
            Self::Barrier => f.write_str("barrier"),
            Self::Call(callee) => write!(f, "call.{}", callee.as_u32()),
            Self::Subroutine(SubroutineOp::Call(number)) => write!(f, "subroutine.call.{number}"),
            Self::Subroutine(SubroutineOp::Result(position)) => write!(f, "subroutine.result.{position}"),
            Self::Subroutine(SubroutineOp::Return) => f.write_str("subroutine.return"),
            Self::WorkItem(query) => write!(f, "work_item.{}", query.name()),
            Self::Subgroup(Subgroup::Simple(op)) => write!(f, "subgroup.{}", op.name()),
            Self::Subgroup(Subgroup::Combine(how, op)) => write!(f, "subgroup.{}.{}", how.name(), op.name()),
            Self::Image(op) => write!(f, "image.{}", op.name()),
            Self::GroupScratch => f.write_str("group_scratch"),
            Self::Text => f.write_str("text"),
            Self::Trap => f.write_str("trap"),
            Self::Printf => f.write_str("printf"),
            Self::Clock => f.write_str("clock"),
            Self::Launch(word) => write!(f, "launch.{}", launch_word_text(word)),
            Self::Input(input, axis) => write!(f, "input.{}.{axis}", input.name()),
            Self::ArrayLoad(access) => write!(f, "array_load.{access}"),
            Self::ArrayStore(access) => write!(f, "array_store.{access}"),
            Self::ArrayAtomic(op, access) => write!(f, "array_atomic.{}.{access}", op.name()),
        }
    }
}

/// Reads what `Op`'s `Display` writes.
pub fn parse_op(text: &str) -> Option<Op> {
    let parts: smallvec::SmallVec<[&str; 6]> = text.split('.').collect();
    Some(match parts[..] {
        ["undef"] => Op::Undef,
        ["select"] => Op::Select,
        ["build"] => Op::Build,
        ["fence"] => Op::Fence,
        ["barrier"] => Op::Barrier,
        ["group_scratch"] => Op::GroupScratch,
        ["text"] => Op::Text,
        ["trap"] => Op::Trap,
        ["printf"] => Op::Printf,
        ["clock"] => Op::Clock,
        [name] => (Alu::from_name(name).map(Op::Alu))
            .or_else(|| Compare::from_name(name).map(Op::Compare))
            .or_else(|| Cast::from_name(name).map(Op::Cast))?,
        ["const", bits] => Op::Const(bits.parse().ok()?),
        ["param", index] => Op::Param(index.parse().ok()?),
        ["global", index] => Op::GlobalAddress(Global::from_u32(index.parse().ok()?)),
        ["slot", index] => Op::SlotAddress(Slot::from_u32(index.parse().ok()?)),
        ["call", index] => Op::Call(FunctionId::from_u32(index.parse().ok()?)),
        ["subroutine", "call", number] => Op::Subroutine(SubroutineOp::Call(number.parse().ok()?)),
        ["subroutine", "result", position] => Op::Subroutine(SubroutineOp::Result(position.parse().ok()?)),
        ["subroutine", "return"] => Op::Subroutine(SubroutineOp::Return),
        ["extract", lane] => Op::Extract(lane.parse().ok()?),
        ["ptradd", stride] => Op::PointerAdd { stride: stride.parse().ok()? },
        ["in_space", space] => Op::InSpace(Space::from_name(space)?),
        ["load", ref access @ ..] => Op::Load(memory_access(access)?),
        ["store", ref access @ ..] => Op::Store(memory_access(access)?),
        ["copy", bytes, ref access @ ..] => Op::Copy { bytes: bytes.parse().ok()?, access: memory_access(access)? },
        ["zero", bytes, ref access @ ..] => Op::Zero { bytes: bytes.parse().ok()?, access: memory_access(access)? },
        ["atomic", op] => Op::Atomic(Atomic::from_name(op)?),
        ["work_item", query] => Op::WorkItem(WorkItem::from_name(query)?),
        ["subgroup", op] => Op::Subgroup(Subgroup::Simple(SubgroupSimple::from_name(op)?)),
        ["subgroup", how, op] => {
            Op::Subgroup(Subgroup::Combine(Combination::from_name(how)?, Combiner::from_name(op)?))
        }
        ["image", op] => Op::Image(ImageOp::from_name(op)?),
        ["launch", ref word @ ..] => Op::Launch(launch_word(word)?),
        ["input", input, axis] => Op::Input(Input::from_name(input)?, axis.parse().ok()?),
        ["array_load", ref access @ ..] => Op::ArrayLoad(array_access(access)?),
        ["array_store", ref access @ ..] => Op::ArrayStore(array_access(access)?),
        ["array_atomic", op, ref access @ ..] => Op::ArrayAtomic(Atomic::from_name(op)?, array_access(access)?),
        _ => return None,
    })
}

/// Takes `word` off the end of `parts`, if it is there.
fn take_suffix(parts: &mut &[&str], word: &str) -> bool {
    parts.last() == Some(&word) && parts.split_off_last().is_some()
}

fn memory_access(mut parts: &[&str]) -> Option<MemoryAccess> {
    let volatile = take_suffix(&mut parts, "volatile");
    let [align] = parts else { return None };
    Some(MemoryAccess { align: align.parse().ok()?, volatile })
}

fn array_access(mut parts: &[&str]) -> Option<ArrayAccess> {
    let invariant = take_suffix(&mut parts, "invariant");
    let volatile = take_suffix(&mut parts, "volatile");
    let [array] = parts else { return None };
    Some(ArrayAccess { array: array.parse().ok()?, volatile, invariant })
}

fn launch_word_text(word: LaunchWord) -> String {
    let buffer = |source| match source {
        BufferSource::Argument(index) => index.to_string(),
        BufferSource::ProgramData => "data".into(),
        BufferSource::Report => "report".into(),
        BufferSource::Overflow => "overflow".into(),
        BufferSource::Pages => "pages".into(),
    };
    let half = |high| suffix(high, ".high");
    match word {
        LaunchWord::Address { source, high } => format!("address.{}{}", buffer(source), half(high)),
        LaunchWord::Offset(source) => format!("offset.{}", buffer(source)),
        LaunchWord::Size(source) => format!("size.{}", buffer(source)),
        LaunchWord::Argument { index, word } => format!("argument.{index}.{word}"),
        LaunchWord::Image { argument, dimension } => format!("image.{argument}.{}", name_in(&DIMENSIONS, dimension)),
        LaunchWord::WorkDim => "work_dim".into(),
        LaunchWord::GlobalOffset { axis, high } => format!("global_offset.{axis}{}", half(high)),
        LaunchWord::GlobalSize { axis, high } => format!("global_size.{axis}{}", half(high)),
        LaunchWord::GroupCount { axis, high } => format!("group_count.{axis}{}", half(high)),
        LaunchWord::EnqueuedLocalSize { axis } => format!("enqueued_local_size.{axis}"),
        LaunchWord::DispatchedGroups { axis } => format!("dispatched_groups.{axis}"),
        LaunchWord::FirstGroup { axis, high } => format!("first_group.{axis}{}", half(high)),
        LaunchWord::LocalSize { axis } => format!("local_size.{axis}"),
        LaunchWord::LocalOffset { argument } => format!("local_offset.{argument}"),
        LaunchWord::IsNull { argument } => format!("is_null.{argument}"),
        LaunchWord::Zero => "zero".into(),
    }
}

fn launch_word(mut parts: &[&str]) -> Option<LaunchWord> {
    let buffer = |text: &str| match text {
        "data" => Some(BufferSource::ProgramData),
        "report" => Some(BufferSource::Report),
        "overflow" => Some(BufferSource::Overflow),
        "pages" => Some(BufferSource::Pages),
        index => index.parse().ok().map(BufferSource::Argument),
    };
    let high = take_suffix(&mut parts, "high");
    Some(match *parts {
        ["address", source] => LaunchWord::Address { source: buffer(source)?, high },
        ["offset", source] => LaunchWord::Offset(buffer(source)?),
        ["size", source] => LaunchWord::Size(buffer(source)?),
        ["argument", index, word] => LaunchWord::Argument { index: index.parse().ok()?, word: word.parse().ok()? },
        ["image", argument, dimension] => {
            LaunchWord::Image { argument: argument.parse().ok()?, dimension: named_in(&DIMENSIONS, dimension)? }
        }
        ["work_dim"] => LaunchWord::WorkDim,
        ["global_offset", axis] => LaunchWord::GlobalOffset { axis: axis.parse().ok()?, high },
        ["global_size", axis] => LaunchWord::GlobalSize { axis: axis.parse().ok()?, high },
        ["group_count", axis] => LaunchWord::GroupCount { axis: axis.parse().ok()?, high },
        ["enqueued_local_size", axis] => LaunchWord::EnqueuedLocalSize { axis: axis.parse().ok()? },
        ["dispatched_groups", axis] => LaunchWord::DispatchedGroups { axis: axis.parse().ok()? },
        ["first_group", axis] => LaunchWord::FirstGroup { axis: axis.parse().ok()?, high },
        ["local_size", axis] => LaunchWord::LocalSize { axis: axis.parse().ok()? },
        ["local_offset", argument] => LaunchWord::LocalOffset { argument: argument.parse().ok()? },
        ["is_null", argument] => LaunchWord::IsNull { argument: argument.parse().ok()? },
        ["zero"] => LaunchWord::Zero,
        _ => return None,
    })
}

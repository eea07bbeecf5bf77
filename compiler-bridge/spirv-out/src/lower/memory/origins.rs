//! Finds which objects each pointer may lead to.

use std::collections::BTreeSet;

use clvk_interface::{ArgumentKind, BufferSource, KernelSignature};
use clvk_ir::{Atomic, Cast, Function, Global, Module, Op, SecondaryMap, Slot, Space, Value};
use smallvec::SmallVec;

use crate::program_data::DataLayout;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Region {
    Buffer(BufferSource),
    LocalArgument(u32),
    LocalVariable(Global),
    GroupScratch,
    Slot(Slot),
    /// The kernel's copy of a by-value aggregate, before specialising has made a slot of it.
    ValueArgument,
}

impl Region {
    pub fn space(self) -> Space {
        match self {
            Self::Buffer(_) => Space::Global,
            Self::LocalArgument(_) | Self::LocalVariable(_) | Self::GroupScratch => Space::Local,
            Self::Slot(_) | Self::ValueArgument => Space::Private,
        }
    }
}

#[derive(Clone, Default, PartialEq)]
struct Origin {
    /// Sorted.
    regions: SmallVec<[Region; 2]>,
    nullable: bool,
    /// It came from memory or from an integer, so it may lead to any region that escaped.
    unknown: bool,
}

pub struct Origins {
    origins: SecondaryMap<Value, Origin>,
    escaped: BTreeSet<Region>,
    /// Program data may be reached through pointers that this kernel did not make.
    shared_data: bool,
}

/// Applies `flow(from, to)` along every way that a pointer derives from another, until none reports a change.
pub fn propagate(function: &Function, mut flow: impl FnMut(Value, Value) -> bool) {
    let mut flows = Vec::new();
    for block in function.reverse_postorder() {
        for &value in function[block].insts.iter().filter(|&&value| function.ty(value).space().is_some()) {
            let inst = &function[value];
            match inst.op {
                Op::PointerAdd { .. } | Op::Cast(Cast::Space) => flows.push((inst.args[0], value)),
                Op::Select => flows.extend([(inst.args[1], value), (inst.args[2], value)]),
                _ => {}
            }
        }
        for edge in function[block].terminator.edges() {
            let pairs = edge.args.iter().copied().zip(function[edge.block].params.iter().copied());
            flows.extend(pairs.filter(|&(argument, _)| function.ty(argument).space().is_some()));
        }
    }
    while flows.iter().filter(|&&(from, to)| flow(from, to)).count() > 0 {}
}

/// The region that a floating pointer starts, if it is not null or undefined.
pub fn root_region(op: Op, signature: &KernelSignature, module: &Module) -> Option<Region> {
    Some(match op {
        Op::Param(index) => match signature.arguments.get(index as usize).map(|argument| argument.kind) {
            None => Region::Buffer(BufferSource::Report),
            Some(ArgumentKind::Local { .. }) => Region::LocalArgument(index),
            Some(ArgumentKind::Value { .. }) => Region::ValueArgument,
            Some(_) => Region::Buffer(BufferSource::Argument(index)),
        },
        Op::GlobalAddress(global) if module.globals[global].space == Space::Local => Region::LocalVariable(global),
        Op::GlobalAddress(_) => Region::Buffer(BufferSource::ProgramData),
        Op::SlotAddress(slot) => Region::Slot(slot),
        Op::GroupScratch => Region::GroupScratch,
        _ => return None,
    })
}

impl Origins {
    pub fn new(function: &Function, signature: &KernelSignature, module: &Module, data: &DataLayout) -> Self {
        let mut origins = SecondaryMap::<Value, Origin>::new();
        for (value, inst) in function.values.iter().filter(|(_, inst)| inst.ty.space().is_some()) {
            origins[value] = Origin {
                regions: root_region(inst.op, signature, module).into_iter().collect(),
                nullable: matches!(inst.op, Op::Const(_)),
                unknown: matches!(inst.op, Op::Load(_) | Op::Atomic(_) | Op::Cast(Cast::IntToPointer)),
            };
        }
        propagate(function, |from, to| {
            // Most pointers have one source, which may have hundreds of regions.
            if origins[from] == origins[to] {
                return false;
            }
            let (source, mut joined) = (&origins[from], origins[to].clone());
            joined.nullable |= source.nullable;
            joined.unknown |= source.unknown;
            for region in &source.regions {
                if let Err(position) = joined.regions.binary_search(region) {
                    joined.regions.insert(position, *region);
                }
            }
            let changed = joined != origins[to];
            origins[to] = joined;
            changed
        });
        let mut escaped = BTreeSet::new();
        for inst in function.instructions().map(|value| &function[value]) {
            let exposed = match inst.op {
                Op::Cast(Cast::PointerToInt) | Op::Printf => &inst.args[..],
                Op::Store(_) | Op::Atomic(Atomic::Store | Atomic::Exchange | Atomic::CompareExchange) => {
                    &inst.args[1..]
                }
                _ => &[],
            };
            escaped.extend(exposed.iter().flat_map(|&value| &origins[value].regions));
        }
        Self { origins, escaped, shared_data: data.may_be_pointed_to() }
    }

    /// Lets a pointer of unknown origin lead to any buffer, as one does that another launch made.
    pub fn expose_buffers(&mut self, signature: &KernelSignature, data: &DataLayout) {
        let arguments = (0..).zip(&signature.arguments);
        let buffers = arguments.filter(|(_, it)| matches!(it.kind, ArgumentKind::Global | ArgumentKind::Constant));
        self.escaped.extend(buffers.map(|(index, _)| Region::Buffer(BufferSource::Argument(index))));
        self.shared_data |= !data.image.bytes.is_empty();
    }

    /// The regions that the pointer is known to derive from.
    pub fn regions(&self, pointer: Value) -> impl Iterator<Item = Region> {
        self.origins[pointer].regions.iter().copied()
    }

    pub fn is_unknown(&self, pointer: Value) -> bool {
        self.origins[pointer].unknown
    }

    pub fn is_nullable(&self, pointer: Value) -> bool {
        self.origins[pointer].nullable
    }

    pub fn escaped(&self) -> impl Iterator<Item = Region> {
        self.escaped.iter().copied()
    }

    /// For a pointer of which only the space is known, that space. All such have the same candidates, which may be thousands.
    pub fn only_space(&self, function: &Function, pointer: Value) -> Option<Space> {
        function.ty(pointer).space().filter(|_| self.is_unknown(pointer) && self.origins[pointer].regions.is_empty())
    }

    /// The regions that an access through the pointer may touch, sorted.
    pub fn candidates(&self, function: &Function, pointer: Value) -> SmallVec<[Region; 2]> {
        let mut regions = self.origins[pointer].regions.clone();
        if self.is_unknown(pointer) {
            regions.extend(self.escaped());
            regions.extend(self.shared_data.then_some(Region::Buffer(BufferSource::ProgramData)));
            tiny_sort::stable::sort(&mut regions);
            regions.dedup();
        }
        match function.ty(pointer).space() {
            Some(Space::Generic) | None => {}
            Some(Space::Constant) => regions.retain(|region| region.space() == Space::Global),
            Some(space) => regions.retain(|region| region.space() == space),
        }
        regions
    }
}

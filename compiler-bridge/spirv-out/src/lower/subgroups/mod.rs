//! Builds a kernel's sub-groups from the hardware's.
//!
//! A sub-group is always a run of consecutive work-items. One that is as large as the hardware's is the hardware's, a
//! smaller one is a part of it (`narrow`), and a larger one exchanges values through local memory (`wide`). So does
//! one of any size that may wait for another (`progress`), unless the hardware is known to let the other run.

pub mod lockstep;
mod narrow;
mod primitives;
pub mod progress;
mod rounds;
mod uniformity;
mod wide;

use clvk_interface::{KernelSignature, Target};
use clvk_ir::{Alu, Builder, Combination, Combiner, Function, Inst, Op, Type, Value, WorkItem, memory};

use super::library_calls::call;
use crate::{Error, Job};

/// Leaves only operations that the hardware has. Gives the bytes of scratch memory that they need for exchanges.
pub fn lower(function: &mut Function, job: Job) -> Result<u32, Error> {
    if let Some(problem) = job.target.subgroup_size_problem(job.subgroup_size()) {
        return Err(Error(format!("kernel '{}' {problem}", job.signature.name)));
    }
    if !job.usage.uses_subgroups {
        return Ok(0);
    }
    let takes_turns = progress::must_take_turns(function, job);
    let exchanges = takes_turns || job.subgroup_size() > job.hardware_subgroup_size();
    let is_in_step = exchanges && !takes_turns && uniformity::whole_group_reaches_each_operation(function, job);
    let place = primitives::lower(function, exchanges, job)?;
    if exchanges {
        return wide::lower(function, place, is_in_step, job);
    }
    narrow::lower(function, place, job).map(|()| 0)
}

/// Whether `lower` would make the sub-groups of some variant exchange values.
pub fn may_exchange(function: &Function, signature: &KernelSignature, target: &Target) -> bool {
    let size = target.subgroup_size_of(signature);
    let hardware = target.subgroups.map_or(1, |subgroups| subgroups.size_for(size, target.max_invocations));
    size > hardware || progress::may_starve(function, signature, target)
}

pub fn is_about_subgroups(function: &Function, inst: &Inst) -> bool {
    matches!(inst.op, Op::WorkItem(WorkItem::SubgroupId | WorkItem::SubgroupLocalId | WorkItem::SubgroupSize))
        || is_collective(function, inst)
}

/// Whether the work-items of a sub-group do this together.
fn is_collective(function: &Function, inst: &Inst) -> bool {
    match inst.op {
        Op::Barrier => function.as_constant(inst.args[0]) == Some(memory::SUBGROUP),
        op => matches!(op, Op::Subgroup(_)),
    }
}

impl Job<'_> {
    /// The size of the sub-groups that the kernel sees.
    fn subgroup_size(&self) -> u32 {
        self.variant.grid.subgroup_size.map_or(self.target.subgroup_size_of(self.signature), u32::from)
    }

    /// The size of Vulkan's sub-groups in this shader; 1 where there are none.
    pub(crate) fn hardware_subgroup_size(&self) -> u32 {
        let invocations = self.work_items().min(self.target.max_invocations);
        self.target.subgroups.map_or(1, |subgroups| subgroups.size_for(self.subgroup_size(), invocations))
    }

    /// Whether local ids are made from sub-group ids and lanes. Vulkan relates its own to those in no way, Intel's
    /// drivers fill a sub-group with a tile, and scans and most programs need sub-groups of consecutive work-items.
    pub(crate) fn numbers_by_lane(&self) -> bool {
        self.usage.uses_subgroups && self.hardware_subgroup_size() > 1
    }

    /// The first bytes of the scratch memory, where work-group functions keep a total for each sub-group.
    pub(crate) fn totals_bytes(&self) -> u32 {
        Target::group_scratch_bytes(self.work_items(), self.subgroup_size())
    }
}

/// Where a work-item is. The values are made at the function's start.
#[derive(Clone, Copy)]
struct Position {
    /// In its work-group.
    index: Value,
    /// In the sub-group that the kernel sees.
    lane: Value,
    /// In the hardware's.
    hardware_lane: Value,
}

/// A reduction or scan.
#[derive(Clone, Copy)]
struct Combining {
    combination: Combination,
    combiner: Combiner,
    operand: Value,
    /// The lanes that take part, or for a scan the size of the sub-group.
    cluster: Value,
}

impl Combining {
    fn new(builder: &mut Builder, combination: Combination, combiner: Combiner, args: &[Value], job: Job) -> Self {
        let size = job.subgroup_size();
        let cluster = match args.get(1).map(|&cluster| builder.function.as_constant(cluster).ok_or(cluster)) {
            None => builder.word(size),
            Some(Ok(cluster)) => builder.word(cluster.clamp(1, size.into()) as u32),
            Some(Err(cluster)) => builder.alu_with(Alu::UMin, cluster, size.into()),
        };
        Self { combination, combiner, operand: args[0], cluster }
    }

    fn is_scan(self) -> bool {
        matches!(self.combination, Combination::InclusiveScan | Combination::ExclusiveScan)
    }

    fn identity(self, builder: &mut Builder) -> Value {
        identity(builder, self.combiner, builder.ty(self.operand))
    }

    /// Whether the hardware's sub-groups can combine values of this type, with no denormal lost.
    fn suits_hardware(self, builder: &Builder, job: Job) -> bool {
        job.target.subgroups.is_some_and(|subgroups| match builder.ty(self.operand) {
            Type::I64 => job.target.int64 && subgroups.extended_types,
            Type::F64 => job.target.float64.is_some() && !job.target.faults.flushes_doubles,
            _ => true,
        })
    }

    /// Calls the library's routine for this combiner. `own` numbers the work-item as the routine numbers lanes.
    fn call(
        self,
        builder: &mut Builder,
        routine: &str,
        args: &[Value],
        own: Value,
        step: u32,
        job: Job,
    ) -> Result<Value, Error> {
        let size = job.subgroup_size();
        // A cluster of unknown size may be any part of the sub-group.
        let span = builder.function.as_constant(self.cluster).filter(|it| it.is_power_of_two()).unwrap_or(size.into());
        let (start, count) = (builder.alu_with(Alu::And, own, span.wrapping_neg()), builder.word(span as u32 / step));
        let zero = builder.word(0);
        let mask = builder.alu(Alu::Sub, &[zero, self.cluster]);
        let first = builder.alu(Alu::And, &[own, mask]);
        let end = match self.combination {
            Combination::InclusiveScan => builder.alu_with(Alu::Add, own, 1),
            Combination::ExclusiveScan => own,
            _ => builder.alu(Alu::Add, &[first, self.cluster]),
        };
        let args = [&[self.identity(builder)], args, &[start, count, first, end]].concat();
        call(builder, &format!("{routine}_{}", self.combiner.name()), &args, job)
    }
}

/// The value that changes no other.
pub fn identity(builder: &mut Builder, combiner: Combiner, ty: Type) -> Value {
    let bits = match combiner {
        Combiner::Mul if ty.is_float() => clvk_passes::float_bits(ty, 1.0),
        Combiner::Mul => 1,
        Combiner::FMin => clvk_passes::float_bits(ty, f64::INFINITY),
        Combiner::FMax => clvk_passes::float_bits(ty, f64::NEG_INFINITY),
        Combiner::Add | Combiner::Or | Combiner::Xor | Combiner::UMax => 0,
        Combiner::And | Combiner::UMin => u64::MAX,
        Combiner::SMin => ty.mask() >> 1,
        Combiner::SMax => !(ty.mask() >> 1),
    };
    builder.constant(ty, bits)
}

//! Builds a kernel's sub-groups from the hardware's.

use clvk_ir::{Function, Inst, Op, WorkItem, memory};

use crate::Job;

pub fn is_about_subgroups(function: &Function, inst: &Inst) -> bool {
    match inst.op {
        Op::Subgroup(_) | Op::WorkItem(WorkItem::SubgroupId | WorkItem::SubgroupLocalId) => true,
        Op::Barrier => function.as_constant(inst.args[0]) == Some(memory::SUBGROUP),
        _ => false,
    }
}

impl Job<'_> {
    /// The size of Vulkan's sub-groups in this shader; 1 where there are none.
    pub(crate) fn hardware_subgroup_size(&self) -> u32 {
        self.target.subgroup_size()
    }

    /// Whether local ids are made from sub-group ids and lanes. Vulkan relates its own to those in no way, Intel's
    /// drivers fill a sub-group with a tile, and scans and most programs need sub-groups of consecutive work-items.
    pub(crate) fn numbers_by_lane(&self) -> bool {
        self.usage.uses_subgroups && self.hardware_subgroup_size() > 1
    }
}

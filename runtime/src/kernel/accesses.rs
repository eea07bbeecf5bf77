//! The buffers and images that a launch reads and writes.

use clvk_compiler_bridge::{BufferSource, KernelUsage};

use super::Launch;
use crate::access::{Access, Memory};

/// The arguments, among the first 64, that a kernel writes and never reads.
#[derive(Clone, Copy, Default)]
pub(crate) struct PureOutputs(u64);

impl PureOutputs {
    pub(super) fn of(usage: &KernelUsage) -> Self {
        let arguments = usage.arguments.iter().take(64).enumerate();
        let is_read_elsewhere = usage.follows_unknown_pointers;
        Self(arguments.fold(0, |bits, (index, it)| {
            bits | u64::from(it.writes && !it.reads && !(it.escapes && is_read_elsewhere)) << index
        }))
    }

    fn contains(self, argument: u32) -> bool {
        self.0.checked_shr(argument).is_some_and(|bits| bits & 1 == 1)
    }
}

impl Launch {
    #[inline]
    pub(crate) fn for_each_access<'a>(&'a self, mut visit: impl FnMut(Access<'a>)) {
        for pointer in &self.bindings.pointers {
            let (memory, writes) = (Memory::Buffer(&pointer.buffer), pointer.writes);
            visit(match pointer.source {
                BufferSource::Argument(index) => {
                    Access::of_kernel(memory, !self.pure_outputs.contains(index), writes, self.work_items)
                }
                // The host cannot write variables afresh, so a pointer that only might lead there does not spoil them.
                BufferSource::ProgramData => {
                    Access { writes, ..Access::of_kernel(memory, true, self.assigns_variables, self.work_items) }
                }
                _ => Access { memory, writes, flow: None },
            });
        }
        for buffer in self.pointees.iter().filter(|_| self.is_unbounded) {
            visit(Access::of_kernel(Memory::Buffer(buffer), true, true, self.work_items));
        }
        for used in &self.images {
            let own = Memory::Image(&used.image);
            let under = used.image.original.as_ref().map(Memory::Image);
            let under = under.or(used.image.buffer.as_ref().map(Memory::Buffer));
            if under.is_some() {
                visit(Access { memory: own, writes: used.writes, flow: None });
            }
            let reads = !self.pure_outputs.contains(used.argument);
            visit(Access::of_kernel(under.unwrap_or(own), reads, used.writes, self.work_items));
        }
    }
}

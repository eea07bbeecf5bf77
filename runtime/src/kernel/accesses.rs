//! The buffers and images that a launch reads and writes.

use clvk_compiler_bridge::{BufferSource, KernelUsage};

use super::Launch;
use crate::access::{Access, Memory};
use crate::memory::Coverage;

/// What a kernel's code shows of its reads and writes, beyond what its bindings need.
#[derive(Clone, Copy, Default)]
pub(crate) struct DataFlow {
    /// A bit for each of the first 64 arguments that it writes and never reads.
    pure_outputs: u64,
    reads_variables: bool,
    /// By name. A pointer of unknown origin is not taken to lead to them, since nothing could mend them afterwards.
    writes_variables: bool,
    follows_pointers: bool,
    stores_through_pointers: bool,
}

impl DataFlow {
    pub(super) fn of(usage: &KernelUsage) -> Self {
        let may_read = |it: &clvk_compiler_bridge::Access| it.reads || (it.escapes && usage.follows_unknown_pointers);
        let arguments = usage.arguments.iter().take(64).enumerate();
        Self {
            pure_outputs: arguments.fold(0, |bits, (index, it)| bits | u64::from(it.writes && !may_read(it)) << index),
            reads_variables: usage.reads_variables,
            follows_pointers: usage.follows_unknown_pointers,
            stores_through_pointers: usage.stores_through_unknown_pointers,
            writes_variables: usage.assigns_variables,
        }
    }

    /// For a later part of a launch, which adds to what the earlier parts wrote and is no better than they were.
    pub(super) fn continued(self) -> Self {
        Self { pure_outputs: 0, reads_variables: true, ..self }
    }

    fn reads(self, argument: u32) -> bool {
        self.pure_outputs.checked_shr(argument).is_none_or(|bits| bits & 1 == 0)
    }
}

impl Launch {
    /// It may write memory that [`Self::for_each_access`] does not list.
    pub(crate) fn stores_through_pointers(&self) -> bool {
        self.flow.stores_through_pointers
    }

    #[inline]
    pub(crate) fn for_each_access<'a>(&'a self, mut visit: impl FnMut(Access<'a>)) {
        for pointer in &self.bindings.pointers {
            let (memory, writes) = (Memory::Buffer(&pointer.buffer), pointer.writes);
            visit(match pointer.source {
                BufferSource::Argument(index) => {
                    Access::of_kernel(memory, self.flow.reads(index), writes, Coverage::Unknown)
                }
                BufferSource::ProgramData => {
                    let DataFlow { reads_variables, writes_variables, .. } = self.flow;
                    Access {
                        writes,
                        ..Access::of_kernel(memory, reads_variables, writes_variables, Coverage::Variables)
                    }
                }
                _ => Access { memory, writes, flow: None },
            });
        }
        for buffer in self.pointees.iter().filter(|_| self.flow.follows_pointers) {
            visit(Access::of_kernel(
                Memory::Buffer(buffer),
                true,
                self.flow.stores_through_pointers,
                Coverage::Unknown,
            ));
        }
        for used in &self.images {
            let own = Memory::Image(&used.image);
            let under = used.image.original.as_ref().map(Memory::Image);
            let under = under.or(used.image.buffer.as_ref().map(Memory::Buffer));
            if under.is_some() {
                visit(Access { memory: own, writes: used.writes, flow: None });
            }
            let reads = self.flow.reads(used.argument);
            visit(Access::of_kernel(under.unwrap_or(own), reads, used.writes, Coverage::Unknown));
        }
    }
}

//! General variants: each serves a whole class of launches, whatever their range, offset, local size, local memory,
//! null arguments and choice of buffers.

use clvk_compiler_bridge::{
    ArgumentKind, ArgumentVariant, BufferSource, BufferVariant, Coarsening, Extent, Grid, KernelSignature, KernelUsage,
    LaunchWord, Optimisations, SpareInvocations, Variant,
};

use super::bindings::Bindings;
use crate::Capabilities;
use crate::vulkan::Descriptor;

/// In bound mode, buffers that may overlap are one group, whose parts are the launch's own groups. An offset in it has
/// the number of the part above these bits.
const PART_BITS: u8 = 27;
/// Each access has a branch for each part.
const MOST_PARTS: u32 = 8;

/// How much more than one launch needs a general variant allows for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Room {
    /// Groups and local memory up to the next power of two, so that little of the device is left idle.
    Tight,
    /// All usual groups, and local memory in steps of four times, so that few are compiled.
    Ample,
}

/// What decides the classes of a kernel's launches.
#[derive(Clone, Copy)]
pub(super) struct Classes<'a> {
    pub device: &'a Capabilities,
    pub signature: &'a KernelSignature,
    pub usage: &'a KernelUsage,
}

impl Classes<'_> {
    /// The general variant that can stand in for `exact`, if there is one. `largest_group` is in bytes.
    pub fn general(self, exact: &Variant, largest_group: u64, room: Room) -> Option<Variant> {
        if !self.device.target.tuning.allows(Optimisations::GENERALISE) || exact.overflow.or(exact.pages).is_some() {
            return None;
        }
        let mut variant = Variant { is_general: true, reads_inside: false, ..exact.clone() };
        let is_pooled = self.place_buffers(&mut variant, largest_group)?;
        self.share_local_memory(&mut variant, room);
        let invocations = self.invocations(exact, is_pooled, room);
        variant.local_size = invocations.map_or(exact.local_size, |count| [count, 1, 1]);
        variant.grid = Grid {
            has_offset: true,
            is_part: true,
            is_padded: !self.usage.observes_work_groups && !exact.grid.is_huge,
            has_spares: invocations.is_some(),
            is_sparse: false,
            is_crowded: false,
            halvings: Default::default(),
            coarsening: if exact.grid.coarsening == Coarsening::None { Coarsening::None } else { Coarsening::Ragged },
            ..exact.grid
        };
        Some(variant)
    }

    pub fn buffer_bindings(self) -> u32 {
        super::feasibility::buffer_bindings(self.signature, self.usage, self.device)
    }

    /// `None` if the local size must stay as it is.
    fn invocations(self, exact: &Variant, is_pooled: bool, room: Room) -> Option<u32> {
        let needed = if is_pooled { SpareInvocations::Always } else { SpareInvocations::UnlessBuffersOverlap };
        if self.usage.spare_invocations < needed || self.signature.required_work_group_size.is_some() {
            return None;
        }
        let (items, native) = (exact.local_size.iter().product::<u32>(), self.device.target.max_invocations);
        let most = if items > native { self.device.max_work_group_size } else { native };
        let least = if room == Room::Ample { 256 } else { self.device.simd_width.max(32) };
        let count = items.max(least).next_power_of_two().min(most).min(self.device.max_work_item_sizes[0]);
        (count >= items).then_some(count)
    }

    /// Gives the first local argument the memory of them all. Leaves them as they are if that might not fit.
    fn share_local_memory(self, variant: &mut Variant, room: Room) {
        let is_local = |argument: &ArgumentVariant| matches!(argument, ArgumentVariant::Local { .. });
        let Some(first) = variant.arguments.iter().position(is_local) else { return };
        let bytes = local_offset(variant, variant.arguments.len()) * LaunchWord::LOCAL_UNIT;
        let wanted = match room {
            Room::Tight => bytes.max(1 << 10).next_power_of_two(),
            Room::Ample => 1 << bytes.max(4 << 10).next_power_of_two().ilog2().next_multiple_of(2),
        };
        // Variables may be padded, and work-group functions take some memory of their own.
        let items = variant.local_size.iter().product();
        let others = self.usage.local_bytes
            + self.usage.scratch_bytes(items, self.device.target.subgroup_size_of(self.signature))
            + if self.usage.local_bytes > 0 || self.usage.uses_subgroups { 2048 } else { 0 };
        let shared = wanted.min(self.device.target.local_memory_bytes.saturating_sub(others));
        let is_overaligned = |kind| matches!(kind, ArgumentKind::Local { align } if align > LaunchWord::LOCAL_UNIT);
        if shared >= bytes && !self.signature.arguments.iter().any(|argument| is_overaligned(argument.kind)) {
            let within = ArgumentVariant::LocalWithin { argument: first as u32 };
            variant.arguments.iter_mut().filter(|it| is_local(it)).for_each(|argument| *argument = within);
            variant.arguments[first] = ArgumentVariant::Local { bytes: shared };
        }
    }

    /// Gives each buffer a group of its own, or else puts all in one. Says whether it did the second.
    fn place_buffers(self, variant: &mut Variant, largest_group: u64) -> Option<bool> {
        let mut groups: Vec<_> = buffers(variant).map(|buffer| buffer.group).collect();
        tiny_sort::unstable::sort(&mut groups);
        let overlap = groups.windows(2).any(|pair| pair[0] == pair[1]);
        for (argument, access) in variant.arguments.iter_mut().zip(&self.usage.arguments) {
            if *argument == ArgumentVariant::Null && !access.escapes {
                *argument = ArgumentVariant::Buffer(BufferVariant::alone(0));
            }
        }
        let parts = |buffer: &mut BufferVariant| match buffer.extent {
            Extent::Spanning { parts, .. } => u32::from(parts),
            _ => 1,
        };
        let (bindings, is_bound) =
            (buffers(variant).map(parts).sum::<u32>(), !variant.is_physical(&self.device.target));
        if !overlap && (!is_bound || bindings <= self.buffer_bindings()) {
            buffers(variant).zip(0..).for_each(|(buffer, group)| buffer.group = group);
            return Some(false);
        }
        let parts = bindings.min(self.buffer_bindings()).min(MOST_PARTS);
        if is_bound
            && (groups.last() >= Some(&parts) || largest_group > self.device.max_storage_range.min(1 << PART_BITS))
        {
            return None;
        }
        for buffer in buffers(variant) {
            buffer.group = 0;
            if is_bound {
                (buffer.has_offset, buffer.extent) =
                    (true, Extent::Spanning { parts: parts as u8, part_bits: PART_BITS });
            }
        }
        Some(true)
    }
}

fn buffers(variant: &mut Variant) -> impl Iterator<Item = &mut BufferVariant> {
    let arguments = variant.arguments.iter_mut().filter_map(|argument| match argument {
        ArgumentVariant::Buffer(buffer) => Some(buffer),
        _ => None,
    });
    arguments.chain(&mut variant.program_data).chain(&mut variant.report)
}

/// The value of `LaunchWord::LocalOffset` for a launch whose own variant is `exact`.
pub(super) fn local_offset(exact: &Variant, argument: usize) -> u32 {
    let units = exact.arguments[..argument].iter().map(|earlier| match earlier {
        ArgumentVariant::Local { bytes } => bytes.div_ceil(LaunchWord::LOCAL_UNIT),
        _ => 0,
    });
    units.sum()
}

/// Whether `general` serves every launch that the general variant `wanted` does.
pub(super) fn covers(general: &Variant, wanted: &Variant) -> bool {
    general.is_general && widened(wanted, general) == *general
}

/// `variant`, with at least as many invocations and as much local memory as `other` has, and no more alignment.
pub(super) fn widened(variant: &Variant, other: &Variant) -> Variant {
    let mut wider = Variant { known_zeros: variant.known_zeros & other.known_zeros, ..variant.clone() };
    if variant.grid.has_spares && other.grid.has_spares {
        wider.local_size[0] = variant.local_size[0].max(other.local_size[0]);
    }
    for pair in wider.arguments.iter_mut().zip(&other.arguments) {
        if let (ArgumentVariant::Local { bytes }, ArgumentVariant::Local { bytes: others }) = pair {
            *bytes = (*bytes).max(*others);
        }
    }
    wider
}

/// Whether the two differ in no image's format and no sampler, which even a general variant is compiled for.
pub(super) fn is_same_family(first: &Variant, second: &Variant) -> bool {
    let is_fixed =
        |argument: &ArgumentVariant| matches!(argument, ArgumentVariant::Image(_) | ArgumentVariant::Sampler(_));
    first.arguments.iter().zip(&second.arguments).all(|(first, second)| !is_fixed(first) || first == second)
}

/// Finds a launch's buffers for a general variant, whose groups are not the launch's own.
pub(super) struct Placement<'a> {
    pub general: &'a Variant,
    pub bindings: &'a Bindings,
}

impl Placement<'_> {
    /// In bound mode, whether all buffers are parts of one group.
    pub fn is_pooled(&self) -> bool {
        self.general.buffers().filter(|(_, buffer)| buffer.group == 0).nth(1).is_some()
    }

    /// A part that the launch has no group for is never accessed, and repeats the first.
    pub fn descriptor(&self, group: u32, part: u8) -> Descriptor {
        let own = if self.is_pooled() {
            self.bindings.variants().any(|(_, buffer)| buffer.group == u32::from(part)).then_some((part.into(), 0))
        } else {
            let source = self.general.buffers().find(|(_, buffer)| buffer.group == group);
            source.and_then(|(source, _)| Some((self.own_group(source)?, part)))
        };
        let (group, part) = own.unwrap_or_default();
        self.bindings.descriptor(group, part)
    }

    pub fn offset(&self, source: BufferSource) -> u32 {
        let part = self.own_group(source).filter(|_| self.is_pooled()).unwrap_or(0);
        (part << PART_BITS) + self.bindings.offset(source)
    }

    fn own_group(&self, source: BufferSource) -> Option<u32> {
        self.bindings.variants().find(|&(own, _)| own == source).map(|(_, buffer)| buffer.group)
    }
}

//! Plans a launch that is like the kernel's last one, but for the values and the buffers that it is given.
//!
//! Tight loops are bound by the host, and their launches need none of the choices that a full plan makes.

use std::sync::Arc;

use clvk_compiler_bridge::{ArgumentVariant, BufferSource, KernelUsage};
use smallvec::SmallVec;

use super::accesses::DataFlow;
use super::geometry::Geometry;
use super::launch::{Dispatch, Parts};
use super::plan::Plan;
use super::{Argument, Compiled, Kernel, Launch, NdRange, State};

/// What a full plan decided. It is forgotten when an argument changes its kind.
pub(super) struct Precedent {
    compiled: Arc<Compiled>,
    /// Each buffer's argument, and whether the kernel writes it.
    buffers: SmallVec<[(u32, bool); 8]>,
    /// Of the null arguments, if the shader binds buffers that have addresses.
    spare_bindings: Option<usize>,
    is_unbounded: bool,
    updates_a_binding: bool,
    flow: DataFlow,
}

impl Precedent {
    /// `None` unless the launch is one dispatch of an exact variant, whose only memory is its arguments' buffers.
    pub fn of(launch: &Parts, arguments: &[Argument], geometry: &Geometry, usage: &KernelUsage) -> Option<Self> {
        let [Dispatch { compiled, .. }] = &launch.dispatches[..] else { return None };
        let is_plain = !(compiled.variant.is_general || geometry.is_worth_watching || usage.follows_unknown_pointers)
            && launch.images.is_empty()
            && launch.pointees.is_empty()
            && launch.bindings.is_direct();
        geometry.whole().filter(|_| is_plain)?;
        let buffers = launch.bindings.pointers.iter().map(|pointer| match pointer.source {
            BufferSource::Argument(index) if matches!(arguments[index as usize], Argument::Buffer(..)) => {
                Some((index, usage.arguments[index as usize].writes))
            }
            _ => None,
        });
        Some(Self {
            buffers: buffers.collect::<Option<_>>()?,
            spare_bindings: compiled.variant.binds_buffers.then(|| compiled.variant.null_arguments()),
            compiled: compiled.clone(),
            is_unbounded: launch.is_unbounded,
            updates_a_binding: launch.updates_a_binding,
            flow: launch.flow,
        })
    }
}

impl Kernel {
    /// `None` if the launch needs a full plan, which also reports any error.
    #[inline]
    pub(super) fn repeat(&self, usage: &KernelUsage, range: &NdRange) -> Option<Launch> {
        let State { arguments, geometry, precedent, .. } = &*self.state.lock();
        let (precedent, geometry) = (precedent.as_ref()?, geometry.as_ref().filter(|it| it.range == *range)?);
        let (compiled, segments) = (&precedent.compiled, geometry.whole()?);
        let mut launch = Launch::empty(self.capabilities());
        let parts = &mut *launch;
        let Parts { bindings, images, inputs, .. } = parts;
        for &(index, writes) in &precedent.buffers {
            let Argument::Buffer(buffer, offset) = &arguments[index as usize] else { return None };
            bindings.add(BufferSource::Argument(index), buffer.upgrade()?, *offset, writes);
        }
        if precedent.spare_bindings.is_some_and(|spare| !bindings.bind(spare)) {
            return None;
        }
        bindings.shares_addresses = usage.shares_addresses;
        let is_placed_alike = |(&(index, _), (_, buffer)): (&(u32, bool), _)| matches!(compiled.variant.arguments[index as usize], ArgumentVariant::Buffer(known) if known == buffer);
        let fits = bindings.fit_directly()
            && precedent.buffers.iter().zip(bindings.known_variants()).all(is_placed_alike)
            && usage.known_zeros(|index| arguments[index as usize].word(0)) == compiled.variant.known_zeros;
        let plan = fits.then_some(Plan { kernel: self, arguments, geometry, bindings, images })?;
        plan.add_inputs(compiled, &compiled.variant, segments, inputs).ok()?;
        let (pushed, descriptors) = (0..inputs.pushed.len(), 0..inputs.descriptors.len());
        let groups = segments.map(|segment| segment.groups);
        parts.dispatches.push(Dispatch { compiled: compiled.clone(), groups, pushed, descriptors });
        (parts.is_unbounded, parts.updates_a_binding) = (precedent.is_unbounded, precedent.updates_a_binding);
        (parts.work_items, parts.flow) = (range.work_items(), precedent.flow);
        parts.estimated_time = geometry.estimated_time;
        Some(launch)
    }
}

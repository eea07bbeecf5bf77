//! Turns a kernel's arguments and a range into a launch.

use std::sync::Arc;

use clvk_compiler_bridge::{
    Addressing, ArgumentKind, ArgumentVariant, BufferSource, ImageAccess, KernelUsage, LaunchWord, Resource, Shader,
    Variant,
};

use super::bindings::Bindings;
use super::geometry::{Geometry, Segment};
use super::launch::{Dispatch, ImageUse, Inputs, Parts};
use super::{Argument, Kernel, Launch, NdRange, Report, State};
use crate::vulkan::{Descriptor, View};
use crate::{Error, ErrorKind, Image, Result};

/// A launch in the making.
struct Plan<'a> {
    kernel: &'a Kernel,
    arguments: &'a [Argument],
    geometry: &'a Geometry,
    bindings: &'a mut Bindings,
    images: &'a mut Vec<ImageUse>,
}

impl Kernel {
    /// Captures the arguments and compiles what is needed. Checks that all arguments are set, the local size and
    /// local memory. A global size of zero gives a launch that does nothing.
    pub fn launch(&self, range: &NdRange) -> Result<Launch> {
        let usage = self.usage()?;
        let device = self.capabilities();
        let mut launch = Launch::empty(device);
        let Parts { bindings, images, dispatches, inputs, .. } = &mut *launch;
        let mut state = self.state.lock();
        let State { arguments, reachable, variant, latest, geometry } = &mut *state;
        inputs.held.extend(reachable.iter().filter_map(|buffer| Some(buffer.upgrade()? as _)));
        let geometry = match geometry {
            Some(geometry) if geometry.range == *range => geometry,
            _ => {
                let new = Geometry::new(device, &self.signature, usage, range)?;
                variant.grid = new.grid();
                geometry.insert(new)
            }
        };
        let mut plan = Plan { kernel: self, arguments, geometry, bindings, images };
        plan.capture_arguments(usage, variant)?;
        plan.place_buffers(usage, variant)?;
        geometry.for_each_dispatch(|segments| {
            variant.local_size = segments.map(|segment| segment.local);
            let compiled = match latest {
                Some((known, compiled)) if known == variant => compiled.clone(),
                _ => {
                    let compiled = self.program.compiled(self.index, variant, |shader| {
                        self.check_image_limits(shader)?;
                        let mut example = Inputs::default();
                        plan.add_descriptors(shader, segments, &mut example).map(|()| example.descriptors)
                    })?;
                    let mut arguments = latest.take().map(|(known, _)| known.arguments).unwrap_or_default();
                    arguments.clone_from(&variant.arguments);
                    latest.insert((Variant { arguments, ..*variant }, compiled)).1.clone()
                }
            };
            let (first_word, first_descriptor) = (inputs.pushed.len(), inputs.descriptors.len());
            plan.add_descriptors(&compiled.shader, segments, inputs)?;
            plan.add_words(&compiled.shader.pushed, segments, &mut inputs.pushed)?;
            let (pushed, descriptors) = (first_word..inputs.pushed.len(), first_descriptor..inputs.descriptors.len());
            dispatches.push(Dispatch { compiled, groups: segments.map(|it| it.groups), pushed, descriptors });
            Ok(())
        })?;
        if let Some(first) = launch.dispatches.first().filter(|_| usage.reports) {
            launch.report = Some(Report::new(self, &first.compiled)?);
        }
        let follows_any = usage.follows_unknown_pointers && device.target.addressing == Addressing::Physical;
        launch.is_unbounded = follows_any || launch.bindings.covers_others;
        launch.updates_a_binding =
            device.target.addressing == Addressing::Bound && usage.arguments.iter().any(|it| it.reads && it.writes);
        launch.work_items = range.global.into_iter().fold(1, u64::saturating_mul);
        Ok(launch)
    }

    fn check_image_limits(&self, shader: &Shader) -> Result<()> {
        let limits = &self.capabilities().images;
        let check = |what: &str, most: u32, is_one: fn(&&Resource) -> bool| {
            let (name, count) = (&self.signature.name, shader.resources.iter().filter(is_one).count());
            let message = || format!("{name} uses {count} {what}, and the device allows {most}");
            if count > most as usize { Err(ErrorKind::OutOfResources.because(message())) } else { Ok(()) }
        };
        check("read-only images", limits.max_sampled, |it| matches!(it, Resource::SampledImage { .. }))?;
        check("writable images", limits.max_storage, |it| matches!(it, Resource::StorageImage { .. }))?;
        check("samplers", limits.max_samplers, |it| matches!(it, Resource::Sampler(_)))
    }

    pub(super) fn unset_argument(&self, index: usize) -> Error {
        self.bad_argument(index, ErrorKind::InvalidKernelArguments, "is not set")
    }

    #[cold]
    fn bad_argument(&self, index: usize, kind: ErrorKind, problem: &str) -> Error {
        let signature = self.signature();
        kind.because(format!("argument {index} ({}) of {} {problem}", signature.arguments[index].name, signature.name))
    }
}

impl Plan<'_> {
    fn capture_arguments(&mut self, usage: &KernelUsage, variant: &mut Variant) -> Result<()> {
        let kernel = self.kernel;
        let round_local = self.local_rounding(usage)?;
        variant.arguments.clear();
        variant.aligned_offsets = usage.aligned_offsets(|index| self.arguments[index as usize].word(0));
        for (index, argument) in self.arguments.iter().enumerate() {
            let access = usage.arguments[index];
            let released = || kernel.bad_argument(index, ErrorKind::InvalidMemObject, "has been released");
            variant.arguments.push(match argument {
                Argument::Unset => {
                    return Err(kernel.unset_argument(index));
                }
                Argument::Null if access.is_used() => ArgumentVariant::Null,
                Argument::Buffer(buffer, offset) if access.is_used() => {
                    let is_global = kernel.signature().arguments[index].kind == ArgumentKind::Global;
                    let writes = access.writes || (is_global && access.escapes && usage.follows_unknown_pointers);
                    let source = BufferSource::Argument(index as u32);
                    self.bindings.add(source, buffer.upgrade().ok_or_else(released)?, *offset, writes);
                    ArgumentVariant::Plain
                }
                Argument::Address(address) if access.is_used() => {
                    self.bindings.add_address(BufferSource::Argument(index as u32), *address);
                    ArgumentVariant::Plain
                }
                Argument::Local(bytes) if access.is_used() => {
                    ArgumentVariant::Local { bytes: round_local(*bytes as u64) as u32 }
                }
                Argument::Image(image) => match image.upgrade() {
                    Some(image) => self.capture_image(index, image, access.writes)?,
                    None if access.is_used() => return Err(released()),
                    None => ArgumentVariant::Plain,
                },
                Argument::Sampler(state) => ArgumentVariant::Sampler(*state),
                _ => ArgumentVariant::Plain,
            });
        }
        Ok(())
    }

    fn capture_image(&mut self, index: usize, image: Arc<Image>, writes: bool) -> Result<ArgumentVariant> {
        let access = match self.kernel.signature().arguments[index].kind {
            ArgumentKind::Image { access, .. } => access,
            _ => ImageAccess::ReadOnly,
        };
        let variant = match self.kernel.program.is_internal().then(|| image.bits_variant()).flatten() {
            Some(variant) => variant,
            None => image.variant(self.kernel.program.pool.device, access)?,
        };
        self.images.push(ImageUse { argument: index as u32, image, writes });
        Ok(ArgumentVariant::Image(variant))
    }

    /// Local arguments are rounded up while that is harmless, so that near sizes share a variant.
    fn local_rounding(&self, usage: &KernelUsage) -> Result<fn(u64) -> u64> {
        let coarse = |bytes: u64| bytes.next_multiple_of((bytes.next_power_of_two() / 8).max(16));
        let limit = u64::from(self.kernel.capabilities().target.local_memory_bytes);
        if self.kernel.local_bytes_with(usage, self.arguments, coarse) <= limit {
            return Ok(coarse);
        }
        let needed = self.kernel.local_bytes_with(usage, self.arguments, |bytes| bytes);
        if needed > limit {
            let name = &self.kernel.signature().name;
            let message = format!("{name} needs {needed} bytes of local memory, and the device has {limit}");
            return Err(ErrorKind::OutOfResources.because(message));
        }
        Ok(|bytes| bytes)
    }

    fn place_buffers(&mut self, usage: &KernelUsage, variant: &mut Variant) -> Result<()> {
        let program = &self.kernel.program;
        let data = usage.program_data;
        if data.is_used() {
            let writes = data.writes || (data.escapes && usage.follows_unknown_pointers);
            self.bindings.add(BufferSource::ProgramData, program.data()?.clone(), 0, writes);
        }
        if usage.reports {
            self.bindings.add(BufferSource::Report, program.report()?.clone(), 0, true);
        }
        self.bindings.shares_addresses = usage.shares_addresses;
        self.bindings.fit(&program.pool)?;
        for (source, buffer) in self.bindings.variants() {
            match source {
                BufferSource::Argument(index) => variant.arguments[index as usize] = ArgumentVariant::Buffer(buffer),
                BufferSource::ProgramData => variant.program_data = Some(buffer),
                BufferSource::Report => variant.report = Some(buffer),
            }
        }
        Ok(())
    }

    fn image(&self, argument: u32) -> Result<&Image> {
        let found = self.images.iter().find(|it| it.argument == argument).map(|it| &*it.image);
        found.ok_or_else(|| self.kernel.bad_argument(argument as usize, ErrorKind::InvalidMemObject, "is not an image"))
    }

    fn add_descriptors(&self, shader: &Shader, segments: &[Segment; 3], inputs: &mut Inputs) -> Result<()> {
        let pool = &self.kernel.program.pool;
        for &resource in &shader.resources {
            inputs.descriptors.push(match resource {
                Resource::Buffer { group, part } => self.bindings.descriptor(group, part),
                Resource::SampledImage { argument } => self.image(argument)?.descriptor(View::Sampled),
                Resource::StorageImage { argument } if self.kernel.program.is_internal() => {
                    self.image(argument)?.descriptor(View::Bits)
                }
                Resource::StorageImage { argument } => self.image(argument)?.descriptor(View::Storage),
                Resource::Sampler(state) => pool.gpu()?.sampler(state)?,
                Resource::Spill => {
                    let bytes = (shader.spilled.len() * 4).next_multiple_of(16);
                    let (memory, pushed) = (pool.allocate_constants(bytes)?, inputs.pushed.len());
                    self.add_words(&shader.spilled, segments, &mut inputs.pushed)?;
                    memory.host().write_words(&inputs.pushed[pushed..]);
                    inputs.pushed.truncate(pushed);
                    let descriptor = Descriptor::uniform(memory.span(), bytes as u64);
                    inputs.held.push(Arc::new(memory));
                    descriptor
                }
            });
        }
        Ok(())
    }

    fn add_words(&self, wanted: &[LaunchWord], segments: &[Segment; 3], words: &mut Vec<u32>) -> Result<()> {
        let range = &self.geometry.range;
        let half = |value: u64, high: bool| (if high { value >> 32 } else { value }) as u32;
        for &word in wanted {
            words.push(match word {
                LaunchWord::Address { source, high } => half(self.bindings.address(source)?, high),
                LaunchWord::Offset(source) => self.bindings.offset(source),
                LaunchWord::Size(source) => self.bindings.size(source),
                LaunchWord::Argument { index, word } => self.arguments[index as usize].word(word as usize),
                LaunchWord::Image { argument, dimension } => self.image(argument)?.dimension(dimension),
                LaunchWord::WorkDim => range.dimensions,
                LaunchWord::GlobalOffset { axis, high } => half(range.offset[usize::from(axis)], high),
                LaunchWord::GlobalSize { axis, high } => half(range.global[usize::from(axis)], high),
                LaunchWord::GroupCount { axis, high } => {
                    half(range.global[usize::from(axis)].div_ceil(self.geometry.local[usize::from(axis)].into()), high)
                }
                LaunchWord::EnqueuedLocalSize { axis } => segments[usize::from(axis)].enqueued_local,
                LaunchWord::FirstGroup { axis, high } => half(segments[usize::from(axis)].first_group, high),
                LaunchWord::Zero => 0,
            });
        }
        Ok(())
    }
}

impl Argument {
    fn word(&self, index: usize) -> u32 {
        let Self::Bytes(bytes) = self else { return 0 };
        let rest = bytes.get(index * 4..).unwrap_or_default();
        let padded = || rest.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        rest.first_chunk().map_or_else(padded, |&bytes| u32::from_le_bytes(bytes))
    }
}

//! Turns a kernel's arguments and a range into dispatches that are ready to record.

use std::sync::Arc;

use clvk_compiler_bridge::{
    Addressing, ArgumentKind, ArgumentVariant, BufferSource, ImageAccess, KernelUsage, LaunchWord, Resource, Shader,
    Variant, report,
};
use smallvec::SmallVec;

use super::bindings::{Bindings, Pointer, Staged};
use super::geometry::{Geometry, Segment};
use super::{Argument, Compiled, Executable, Kernel, NdRange, State};
use crate::memory::Allocation;
use crate::vulkan::Descriptor;
use crate::{Buffer, Error, ErrorKind, HostMemory, Image, Result};

type Descriptors = SmallVec<[Descriptor; 4]>;
type Words = SmallVec<[u32; 24]>;

#[derive(Clone)]
pub struct Launch {
    pub(crate) dispatches: SmallVec<[Dispatch; 1]>,
    pub(crate) pointers: SmallVec<[Pointer; 6]>,
    pub(crate) images: SmallVec<[ImageUse; 3]>,
    pub(crate) staged: Vec<Staged>,
    pub(crate) report: Option<Arc<Report>>,
    /// It may touch any buffer.
    pub(crate) is_unbounded: bool,
    pub(crate) work_items: u64,
}

#[derive(Clone)]
pub(crate) struct Dispatch {
    pub compiled: Arc<Compiled>,
    pub groups: [u32; 3],
    pub pushed: Words,
    pub descriptors: Descriptors,
    pub spill: Option<Arc<Allocation>>,
}

#[derive(Clone)]
pub(crate) struct ImageUse {
    argument: u32,
    pub image: Arc<Image>,
    pub writes: bool,
}

/// What a launch tells the host: `printf` output, and whether it hit the driver's loop cap.
pub(crate) struct Report {
    pub buffer: Arc<Buffer>,
    executable: Arc<dyn Executable>,
    kernel: usize,
    compiled: Arc<Compiled>,
    data_address: u64,
}

impl Launch {
    /// It needs more than a fixed sequence of device commands.
    pub(crate) fn needs_host(&self) -> bool {
        self.report.is_some() || self.images.iter().any(|it| it.image.is_shadowed())
    }
}

impl Report {
    pub const HEADER_BYTES: usize = report::HEADER_WORDS as usize * 4;

    /// How much of the buffer the host needs.
    pub fn bytes(&self) -> usize {
        if self.compiled.shader.printf_sites.is_empty() { Self::HEADER_BYTES } else { self.buffer.size() }
    }

    pub fn deliver(&self, copy: HostMemory) -> Result<()> {
        let header = copy.read_words(0, report::HEADER_WORDS as usize);
        let (wanted, room) = (header[report::USED as usize] as usize, (self.bytes() - Self::HEADER_BYTES) / 4);
        if wanted > 0 {
            let records = copy.read_words(header.len(), wanted.min(room));
            self.executable.print(&self.compiled.shader.printf_sites, &records, wanted > room, self.data_address);
        }
        if header[report::LOOP_CAP_HIT as usize] == 0 {
            return Ok(());
        }
        Err(ErrorKind::OutOfResources.because(format!(
            "kernel {} ran more than 65,535 loop iterations in a work-item, where this version of lavapipe (Mesa's \
             software Vulkan driver) ends loops early, so its results are wrong; use Mesa 26 or later, or a GPU",
            self.executable.signature(self.kernel).name
        )))
    }
}

/// A launch in the making.
struct Plan<'a> {
    kernel: &'a Kernel,
    arguments: &'a [Argument],
    geometry: Geometry,
    bindings: Bindings,
    images: SmallVec<[ImageUse; 3]>,
}

impl Kernel {
    /// Captures the arguments and compiles what is needed. Checks that all arguments are set, the local size and
    /// local memory. A global size of zero gives a launch that does nothing.
    pub fn launch(&self, range: &NdRange) -> Result<Launch> {
        let usage = self.usage()?;
        let device = self.capabilities();
        let mut state = self.state.lock();
        let State { arguments, variant, latest } = &mut *state;
        let geometry = Geometry::new(device, self.signature(), usage.observes_work_groups, range)?;
        let mut plan =
            Plan { kernel: self, arguments, geometry, bindings: Bindings::new(device), images: SmallVec::new() };
        plan.capture_arguments(usage, variant)?;
        plan.place_buffers(usage, variant)?;
        variant.grid = plan.geometry.grid();

        let mut dispatches = SmallVec::<[Dispatch; 1]>::new();
        plan.geometry.for_each_dispatch(|segments| {
            variant.local_size = segments.map(|segment| segment.local);
            let compiled = match latest {
                Some((known, compiled)) if known == variant => compiled.clone(),
                _ => {
                    let describe = |shader: &Shader| Ok(plan.resources(shader, segments)?.0);
                    let compiled = self.program.compiled(self.index, variant, describe)?;
                    latest.insert((variant.clone(), compiled)).1.clone()
                }
            };
            let (descriptors, spill) = plan.resources(&compiled.shader, segments)?;
            let pushed = plan.words(&compiled.shader.pushed, segments)?;
            dispatches.push(Dispatch { compiled, groups: segments.map(|it| it.groups), pushed, descriptors, spill });
            Ok(())
        })?;

        let Plan { bindings, images, .. } = plan;
        let follows_any = usage.follows_unknown_pointers && device.target.addressing == Addressing::Physical;
        Ok(Launch {
            report: dispatches.first().filter(|_| usage.reports).map(|it| self.report(&it.compiled)).transpose()?,
            dispatches,
            pointers: bindings.pointers,
            images,
            staged: bindings.staged,
            is_unbounded: follows_any || bindings.covers_others,
            work_items: range.global.into_iter().fold(1, u64::saturating_mul),
        })
    }

    fn report(&self, compiled: &Arc<Compiled>) -> Result<Arc<Report>> {
        Ok(Arc::new(Report {
            buffer: self.program.report()?.clone(),
            executable: self.program.executable.clone(),
            kernel: self.index,
            compiled: compiled.clone(),
            data_address: if compiled.shader.printf_sites.is_empty() { 0 } else { self.program.data_address()? },
        }))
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
        let variant = image.variant(self.kernel.program.context.device(), access)?;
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
        self.bindings.fit(&program.context.pool)?;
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

    fn resources(&self, shader: &Shader, segments: [Segment; 3]) -> Result<(Descriptors, Option<Arc<Allocation>>)> {
        let context = &self.kernel.program.context;
        let (mut descriptors, mut spill) = (Descriptors::new(), None);
        for &resource in &shader.resources {
            descriptors.push(match resource {
                Resource::Buffer { group, part } => self.bindings.descriptor(group, part),
                Resource::SampledImage { argument } => self.image(argument)?.descriptor(false),
                Resource::StorageImage { argument } => self.image(argument)?.descriptor(true),
                Resource::Sampler { state, opaque_border } => context.pool.gpu()?.sampler(state, opaque_border)?,
                Resource::Spill => {
                    let bytes = (shader.spilled.len() * 4).next_multiple_of(16);
                    let memory = spill.insert(Arc::new(context.pool.allocate_constants(bytes)?));
                    memory.host().write_words(&self.words(&shader.spilled, segments)?);
                    Descriptor::uniform(memory.span(), bytes as u64)
                }
            });
        }
        Ok((descriptors, spill))
    }

    fn words(&self, wanted: &[LaunchWord], segments: [Segment; 3]) -> Result<Words> {
        let range = &self.geometry.range;
        let half = |value: u64, high: bool| (if high { value >> 32 } else { value }) as u32;
        let mut words = Words::new();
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
        Ok(words)
    }
}

impl Argument {
    fn word(&self, index: usize) -> u32 {
        let Self::Bytes(bytes) = self else { return 0 };
        let rest = bytes.get(index * 4..).unwrap_or_default();
        rest.iter().take(4).rev().fold(0, |word, &byte| word << 8 | u32::from(byte))
    }
}

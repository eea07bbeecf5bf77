//! Turns a kernel's arguments and a range into a launch.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use clvk_compiler_bridge::{
    Addressing, ArgumentKind, ArgumentVariant, BufferSource, ExtentArgument, ImageAccess, KernelUsage, Variant,
};
use smallvec::SmallVec;

use super::accesses::DataFlow;
use super::bindings::Bindings;
use super::general::Placement;
use super::geometry::{ArgumentSizes, Geometry, Segment};
use super::launch::{Dispatch, ImageUse, Parts};
use super::refinement::{HotLaunch, Watch};
use super::repeat::Precedent;
use super::tiers::{Demand, Request};
use super::{Argument, Compiled, Kernel, Launch, NdRange, Report, State, feasibility, image_passes};
use crate::vulkan::MemoryClass;
use crate::{Buffer, Error, ErrorKind, Image, Result};

/// A launch in the making.
pub(super) struct Plan<'a> {
    pub kernel: &'a Kernel,
    pub arguments: &'a [Argument],
    pub geometry: &'a Geometry,
    pub bindings: &'a mut Bindings,
    pub images: &'a mut Vec<ImageUse>,
}

/// What follows from a kernel's usage alone, found once and not for each launch.
#[derive(Clone, Copy)]
pub(super) struct Traits {
    image_passes: usize,
    buffer_bindings: u32,
    flow: DataFlow,
    has_local_memory: bool,
    updates_in_place: bool,
}

/// Gives the size that a variant has for a local argument.
type Rounding = fn(u64) -> u64;

/// Why a launch was not made.
enum Stop {
    Failed(Error),
    /// It would have had to wait for a compiler.
    NotReady,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Stop {
    #[cold]
    fn into_error(self) -> Error {
        match self {
            Self::Failed(error) => error,
            Self::NotReady => unreachable!("only `Demand::Ready` gives up"),
        }
    }
}

impl Kernel {
    /// Captures the arguments and compiles what is needed. Checks that all arguments are set, the local size and
    /// local memory. A global size of zero gives a launch that does nothing.
    pub fn launch(&self, range: &NdRange) -> Result<Launch> {
        self.plan(range, Demand::Soonest).map_err(Stop::into_error)
    }

    /// A launch that will run many times, and so is worth its exact pipelines.
    pub fn launch_to_replay(&self, range: &NdRange) -> Result<Launch> {
        self.plan(range, Demand::Exact).map_err(Stop::into_error)
    }

    /// `None` if a pipeline is lacking. It is then made in the background, for a later launch.
    pub fn launch_if_ready(&self, range: &NdRange) -> Result<Option<Launch>> {
        match self.plan(range, Demand::Ready) {
            Ok(launch) => Ok(Some(launch)),
            Err(Stop::NotReady) => Ok(None),
            Err(Stop::Failed(error)) => Err(error),
        }
    }

    #[inline]
    fn plan(&self, range: &NdRange, demand: Demand) -> Result<Launch, Stop> {
        let usage = self.usage()?;
        self.repeat(usage, range).map_or_else(|| self.plan_in_full(usage, range, demand), Ok)
    }

    #[inline(never)]
    fn plan_in_full(&self, usage: &KernelUsage, range: &NdRange, demand: Demand) -> Result<Launch, Stop> {
        let is_local = |argument: &clvk_compiler_bridge::Argument| matches!(argument.kind, ArgumentKind::Local { .. });
        let traits = self.traits.get_or_init(|| Traits {
            image_passes: image_passes::count(&self.signature, usage, self.capabilities()),
            buffer_bindings: feasibility::buffer_bindings(&self.signature, usage, self.capabilities()),
            flow: DataFlow::of(usage),
            has_local_memory: usage.local_bytes > 0
                || usage.uses_group_scratch
                || usage.exchanges_values
                || self.signature.arguments.iter().any(is_local),
            updates_in_place: usage.arguments.iter().any(|it| it.reads && it.writes),
        });
        let mut launch = self.plan_pass(usage, traits, range, demand, (traits.image_passes > 1).then_some(0))?;
        for pass in 1..traits.image_passes {
            image_passes::append(&mut launch, self.plan_pass(usage, traits, range, demand, Some(pass))?);
        }
        Ok(launch)
    }

    fn plan_pass(
        &self,
        usage: &KernelUsage,
        traits: &Traits,
        range: &NdRange,
        mut demand: Demand,
        image_pass: Option<usize>,
    ) -> Result<Launch, Stop> {
        let device = self.capabilities();
        let mut launch = Launch::empty(device);
        let Parts { bindings, pointees, images, dispatches, inputs, estimated_time, stopwatch, .. } = &mut *launch;
        bindings.room = traits.buffer_bindings;
        let mut state = self.state.lock();
        let State { arguments, reachable, variant, latest, watch, geometry, precedent } = &mut *state;
        *precedent = None;
        for list in reachable.iter().filter(|list| !list.is_empty()) {
            pointees.extend(list.iter().filter_map(Weak::upgrade));
        }
        if usage.follows_unknown_pointers && device.target.addressing == Addressing::Physical {
            let buffer_of = |it: &Argument| if let Argument::Buffer(buffer, _) = it { buffer.upgrade() } else { None };
            pointees.extend(arguments.iter().filter_map(buffer_of));
        }
        let (round_local, overflows_local) = if traits.has_local_memory {
            self.local_rounding(usage, arguments, range)?
        } else {
            (std::convert::identity as Rounding, false)
        };
        let sizes = ArgumentSizes { overflows_local, counter_bytes: counter_bytes(usage, arguments) };
        let geometry = match geometry {
            Some(geometry) if geometry.range == *range && geometry.sizes == sizes => geometry,
            _ => {
                let new = Geometry::new(device, &device.target.tuning, &self.signature, usage, range, sizes)?;
                variant.overflow_bytes = new.overflow_bytes;
                variant.grid = new.grid();
                geometry.insert(new)
            }
        };
        *estimated_time = geometry.estimated_time;
        // All the dispatches' records are read by one shader's list of `printf` calls.
        if usage.reports && geometry.has_edges() {
            (demand, *latest) = (Demand::General, None);
        }
        let mut plan = Plan { kernel: self, arguments, geometry, bindings, images };
        plan.capture_arguments(usage, variant, round_local)?;
        if let Some(pass) = image_pass {
            image_passes::select(pass, variant, usage, device);
        }
        plan.place_buffers(usage, variant)?;
        let (mut chosen, mut refined) = (None, None);
        if geometry.is_worth_watching && demand == Demand::Soonest && image_pass.is_none() {
            variant.local_size = geometry.local;
            let compiled = chosen.insert(plan.pipeline(variant, &Default::default(), demand, latest)?);
            if !compiled.variant.is_general {
                let value = |&word| plan.word(word, variant, variant, &Default::default()).map(|value| (word, value));
                let words: SmallVec<[_; 16]> = compiled.shader.foldable.iter().map(value).collect::<Result<_>>()?;
                let (code, gpu) = (self.code(), self.program.pool.gpu()?);
                let watch = watch.get_or_insert_with(|| Watch::inherit(code));
                (refined, *stopwatch) =
                    watch.refine(&HotLaunch { code, gpu, exact: compiled, geometry, words: &words })?;
            }
        }
        if let Some(refined) = &refined {
            (plan.geometry, chosen) = (&refined.geometry, Some(refined.compiled.clone()));
        }
        let (mut last_size, mut is_pooled) = ([0; 3], false);
        plan.geometry.for_each_dispatch(|segments| {
            variant.local_size = segments.map(|segment| segment.local);
            let compiled = match (chosen.take(), dispatches.last()) {
                (Some(chosen), _) => chosen,
                (_, Some(last)) if last_size == variant.local_size => last.compiled.clone(),
                _ => plan.pipeline(variant, segments, demand, latest)?,
            };
            last_size = variant.local_size;
            if compiled.variant.is_general {
                plan.stand_in_for_nulls(usage, &compiled.variant)?;
                is_pooled |= Placement { general: &compiled.variant, bindings: plan.bindings }.is_pooled();
            }
            let (first_word, first_descriptor) = (inputs.pushed.len(), inputs.descriptors.len());
            plan.add_inputs(&compiled, variant, segments, inputs)?;
            let (pushed, descriptors) = (first_word..inputs.pushed.len(), first_descriptor..inputs.descriptors.len());
            dispatches.push(Dispatch { compiled, groups: segments.map(|it| it.groups), pushed, descriptors });
            Ok::<_, Stop>(())
        })?;
        let is_general = || dispatches.iter().any(|it| it.compiled.variant.is_general);
        if demand == Demand::Soonest && (geometry.is_worth_watching || is_general()) {
            inputs.held.push(self.code().variants().unfinished.clone());
        }
        if let Some(first) = launch.dispatches.first().filter(|_| usage.reports) {
            launch.report = Some(Report::new(self, &first.compiled)?);
        }
        let is_bound = launch.bindings.is_bound;
        // To Vulkan, a shader that chooses among bindings reads and writes them all.
        let reaches_any = if is_bound { is_pooled } else { usage.follows_unknown_pointers };
        launch.is_unbounded = reaches_any || launch.bindings.covers_others;
        launch.updates_a_binding = variant.overflow.is_some() || is_bound && (is_pooled || traits.updates_in_place);
        launch.work_items = range.work_items();
        launch.flow = traits.flow;
        *precedent = Precedent::of(&launch, arguments, geometry, usage);
        Ok(launch)
    }

    /// Local arguments are rounded up while that is harmless, so that near sizes share a variant. Also says whether
    /// the local memory may be more than the device holds.
    fn local_rounding(&self, usage: &KernelUsage, arguments: &[Argument], range: &NdRange) -> Result<(Rounding, bool)> {
        let coarse = |bytes: u64| bytes.next_multiple_of((bytes.next_power_of_two() / 8).max(16));
        let device = self.capabilities();
        let most = device.max_work_group_size;
        let given = range.local.map(|local| local.into_iter().fold(1, u64::saturating_mul).min(most.into()) as u32);
        let scratch = usage.scratch_bytes(given.unwrap_or(most), device.target.subgroup_size_of(&self.signature));
        let fits = |bytes: u64| bytes + u64::from(scratch) <= device.target.local_memory_bytes.into();
        if fits(self.local_bytes_with(usage, arguments, coarse)) {
            return Ok((coarse, false));
        }
        let (needed, limit) =
            (self.local_bytes_with(usage, arguments, |bytes| bytes), device.target.offered_local_bytes());
        if needed > limit.into() {
            let name = &self.signature().name;
            let message = format!("{name} needs {needed} bytes of local memory, and the device has {limit}");
            return Err(ErrorKind::OutOfResources.because(message));
        }
        Ok((|bytes| bytes, !fits(needed)))
    }

    pub(super) fn unset_argument(&self, index: usize) -> Error {
        self.bad_argument(index, ErrorKind::InvalidKernelArguments, "is not set")
    }

    #[cold]
    pub(super) fn bad_argument(&self, index: usize, kind: ErrorKind, problem: &str) -> Error {
        let signature = self.signature();
        kind.because(format!("argument {index} ({}) of {} {problem}", signature.arguments[index].name, signature.name))
    }
}

/// Gives `ArgumentSizes::counter_bytes`, in steps of four times so that near sizes share a variant.
fn counter_bytes(usage: &KernelUsage, arguments: &[Argument]) -> Option<u32> {
    let size = |&index: &u32| match &arguments[index as usize] {
        Argument::Buffer(buffer, _) => buffer.upgrade().map_or(usize::MAX, |buffer| buffer.size()),
        _ => usize::MAX,
    };
    let largest = usage.counter_arguments.iter().map(size).max()?.max(1 << 10);
    1u32.checked_shl(largest.checked_next_power_of_two()?.ilog2().next_multiple_of(2))
}

impl Plan<'_> {
    /// The pipeline for a dispatch whose own variant is `exact`.
    fn pipeline(
        &self,
        exact: &Variant,
        segments: &[Segment; 3],
        demand: Demand,
        latest: &mut Option<Arc<Compiled>>,
    ) -> Result<Arc<Compiled>, Stop> {
        if let Some(compiled) = latest.as_ref().filter(|compiled| compiled.variant == *exact) {
            return Ok(compiled.clone());
        }
        let chosen = self.choose(exact, segments, demand)?;
        if !chosen.variant.is_general {
            *latest = Some(chosen.clone());
        }
        Ok(chosen)
    }

    #[cold]
    fn choose(&self, exact: &Variant, segments: &[Segment; 3], demand: Demand) -> Result<Arc<Compiled>, Stop> {
        let (program, code, range) = (&self.kernel.program, self.kernel.code(), &self.geometry.range);
        let groups = match exact.local_size == self.geometry.local {
            true => range.work_items().div_ceil(exact.local_size.iter().product::<u32>().into()),
            false => segments.iter().map(|segment| u64::from(segment.groups)).product(),
        };
        let (gpu, largest_group) = (program.pool.gpu()?, self.bindings.largest_group());
        let chosen = Request { code, gpu, exact, largest_group, groups }.choose(demand)?.ok_or(Stop::NotReady)?;
        if !code.variants().was_launched.swap(true, Relaxed)
            && let Some(context) = &program.context
        {
            context.expected_kernels.follow(code, gpu, range, exact);
        }
        Ok(chosen)
    }

    fn capture_arguments(&mut self, usage: &KernelUsage, variant: &mut Variant, round_local: Rounding) -> Result<()> {
        let kernel = self.kernel;
        variant.arguments.clear();
        variant.known_zeros = usage.known_zeros(|index| self.arguments[index as usize].word(0));
        for (index, argument) in self.arguments.iter().enumerate() {
            let access = usage.arguments[index];
            let released = || kernel.bad_argument(index, ErrorKind::InvalidMemObject, "has been released");
            variant.arguments.push(match argument {
                Argument::Unset => {
                    return Err(kernel.unset_argument(index));
                }
                Argument::Null if access.is_used() => ArgumentVariant::Null,
                Argument::Buffer(buffer, offset) if access.is_used() => {
                    let source = BufferSource::Argument(index as u32);
                    self.bindings.add(source, buffer.upgrade().ok_or_else(released)?, *offset, access.writes);
                    ArgumentVariant::Plain
                }
                Argument::Address(address) if access.is_used() => {
                    self.bindings.add_address(BufferSource::Argument(index as u32), *address);
                    ArgumentVariant::Plain
                }
                Argument::Bytes(bytes) if access.is_used() => {
                    let copy = Buffer::constant(&kernel.program.pool, bytes)?;
                    self.bindings.add(BufferSource::Argument(index as u32), copy, 0, false);
                    ArgumentVariant::Plain
                }
                Argument::Local(bytes) if access.is_used() => {
                    ArgumentVariant::Local { bytes: round_local(*bytes as u64) as u32 }
                }
                Argument::Image(image) => match image.upgrade() {
                    Some(image) => self.capture_image(index, image, usage)?,
                    None if access.is_used() => return Err(released()),
                    None => ArgumentVariant::Plain,
                },
                Argument::Sampler(state) => ArgumentVariant::Sampler(*state),
                _ => ArgumentVariant::Plain,
            });
        }
        let is_inside = |it: &ExtentArgument| {
            let used = self.images.iter().find(|used| used.argument == it.image);
            used.is_some_and(|used| self.arguments[it.index as usize].word(0) <= used.image.dimension(it.dimension))
        };
        variant.reads_inside = !usage.extent_arguments.is_empty() && usage.extent_arguments.iter().all(is_inside);
        Ok(())
    }

    fn capture_image(&mut self, index: usize, image: Arc<Image>, usage: &KernelUsage) -> Result<ArgumentVariant> {
        let (argument, writes) = (index as u32, usage.arguments[index].writes);
        let has_integer_texels = usage.integer_images.contains(&argument);
        let access = match self.kernel.signature().arguments[index].kind {
            ArgumentKind::Image { access, .. } => access,
            _ => ImageAccess::ReadOnly,
        };
        let variant = match self.kernel.program.is_internal().then(|| image.bits_variant()).flatten() {
            Some(variant) => variant,
            None => image.variant(self.kernel.program.pool.device, access, has_integer_texels)?,
        };
        self.images.push(ImageUse { argument, image, writes, has_integer_texels });
        Ok(ArgumentVariant::Image(variant))
    }

    fn place_buffers(&mut self, usage: &KernelUsage, variant: &mut Variant) -> Result<()> {
        let program = &self.kernel.program;
        let data = usage.program_data;
        if data.is_used() {
            self.bindings.add(BufferSource::ProgramData, program.data()?.clone(), 0, data.writes);
        }
        self.bindings.shares_addresses = usage.shares_addresses;
        let is_paged = usage.prefers_pages() && super::pages::gather(self.bindings, usage, &program.pool)?;
        if usage.reports {
            self.bindings.add(BufferSource::Report, program.report()?.clone(), 0, true);
        }
        if self.geometry.overflow_bytes > 0 {
            self.bindings.add(
                BufferSource::Overflow,
                program.overflow(self.geometry.overflow_buffer_bytes())?,
                0,
                true,
            );
        }
        variant.binds_buffers =
            usage.prefers_bindings(&self.bindings.device.target) && self.bindings.bind(variant.null_arguments());
        (variant.overflow, variant.pages) = (None, None);
        if !is_paged {
            self.bindings.fit(&program.pool)?;
        }
        for (source, buffer) in self.bindings.variants() {
            match source {
                BufferSource::Argument(index) => variant.arguments[index as usize] = ArgumentVariant::Buffer(buffer),
                BufferSource::ProgramData => variant.program_data = Some(buffer),
                BufferSource::Report => variant.report = Some(buffer),
                BufferSource::Overflow => variant.overflow = Some(buffer),
                BufferSource::Pages => variant.pages = Some(buffer),
            }
        }
        Ok(())
    }

    /// A general shader binds a buffer for a null argument too, and a driver may load from it for no work-item.
    fn stand_in_for_nulls(&mut self, usage: &KernelUsage, general: &Variant) -> Result<()> {
        for (source, _) in general.buffers() {
            if self.bindings.variants().all(|(known, _)| known != source) {
                let stand_in = Buffer::internal(&self.kernel.program.pool, MemoryClass::Device, 16)?;
                self.bindings.add(source, stand_in, 0, usage.access(source).writes);
            }
        }
        Ok(())
    }
}

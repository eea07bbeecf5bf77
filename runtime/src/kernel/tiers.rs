//! Decides which pipeline a dispatch runs, and which are worth compiling.
//!
//! A kernel's first launch gets its exact variant, since most kernels see only one. Other shapes run a general variant,
//! until they have taken long enough to pay for their own.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use clvk_compiler_bridge::{ArgumentVariant, Extent, Optimisations, Variant};

use super::compiled::Compiled;
use super::executable::KernelCode;
use super::general::{self, Room};
use super::variants::{Entry, Heat};
use super::{background, estimate};
use crate::Result;
use crate::vulkan::Gpu;

/// A tuner tries each shape fewer times than this.
pub(super) const FEWEST_HOT_LAUNCHES: u32 = 4;

/// A kernel gets this many exact variants, and one more for so many instructions, before one that chooses bindings.
const FEWEST_BEFORE_CHOOSING: u32 = 3;
const INSTRUCTIONS_AN_EXACT_VARIANT: u32 = 64;

/// What a launch asks of its pipelines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Demand {
    /// Whichever gives the result soonest.
    Soonest,
    /// The exact variant, because the launch is kept and replayed.
    Exact,
    /// One that is ready, or else none.
    Ready,
    /// A general variant, so that groups of several sizes run the same shader.
    General,
}

/// A dispatch in need of a pipeline.
pub(super) struct Request<'a> {
    pub code: KernelCode<'a>,
    pub gpu: &'static Gpu,
    pub exact: &'a Variant,
    /// The bytes of the largest group of buffers.
    pub largest_group: u64,
    /// How many work-groups run this variant.
    pub groups: u64,
}

impl Request<'_> {
    /// `None` only for `Demand::Ready`.
    pub fn choose(&self, demand: Demand) -> Result<Option<Arc<Compiled>>> {
        let Self { code, gpu, exact, .. } = *self;
        let own = code.variants().find(exact).filter(|_| demand != Demand::General);
        if let Some(compiled) = own.as_ref().and_then(|entry| entry.ready()) {
            return Ok(Some(compiled.clone()));
        }
        let specialises = code.device().target.tuning.allows(Optimisations::SPECIALISE);
        let is_at_hand = own.is_some_and(|entry| entry.is_at_hand());
        match (demand, self.general(Room::Tight)?) {
            (Demand::Ready, tight) => {
                code.compile_later(gpu, exact);
                Ok(tight.and_then(|tight| self.stand_in(&tight)?.ready().cloned()))
            }
            (_, None) => code.compile_now(gpu, exact).map(Some),
            (_, Some(tight)) if demand == Demand::General || !specialises => self.either(self.ample(&tight)?, exact),
            (_, Some(tight)) if demand == Demand::Exact || is_at_hand => self.either(exact.clone(), &tight),
            (_, Some(tight)) => self.soonest(&tight),
        }
    }

    fn soonest(&self, tight: &Variant) -> Result<Option<Arc<Compiled>>> {
        let Self { code, gpu, exact, .. } = *self;
        let (variants, usage, stand_in) = (code.variants(), code.usage()?, self.stand_in(tight));
        let invocations = stand_in.as_ref().map_or(tight, |entry| &entry.variant).local_size.iter().product::<u32>();
        let time = estimate::running(code.device(), usage, self.groups.saturating_mul(invocations.into()));
        let (heat, compiling) = (variants.miss(exact, time), estimate::compiling(usage));
        // Enqueues run far ahead of the device. With this much work waiting, a compilation does not leave it idle.
        let waiting = heat.time.min(variants.backlog(time).saturating_add(time));
        let is_worth_waiting =
            waiting >= if variants.was_launched.load(Relaxed) { compiling * 8 } else { compiling / 8 };
        let is_first_of_family = || {
            !variants.was_launched.load(Relaxed)
                || !variants.entries().iter().any(|entry| general::is_same_family(&entry.variant, exact))
        };
        if stand_in.is_none() && !variants.was_launched.load(Relaxed) && self.expects_other_groups(tight)? {
            code.compile_later(gpu, &self.ample(tight)?);
        }
        if is_worth_waiting || stand_in.is_none() && (is_first_of_family() || self.is_premature(tight)?) {
            return self.either(exact.clone(), tight);
        }
        let Some(stand_in) = stand_in else { return self.either(self.ample(tight)?, exact) };
        if is_hot(heat, compiling) {
            code.compile_later(gpu, exact);
        } else if stand_in.variant != *tight && is_hot(variants.miss(tight, time), compiling) {
            code.compile_later(gpu, tight);
        }
        self.either(stand_in.variant.clone(), exact)
    }

    /// A variant in which each access chooses its binding takes many times as long to compile as an exact one, the
    /// more so the longer the kernel. It waits until exact ones have cost about as much.
    fn is_premature(&self, general: &Variant) -> Result<bool> {
        let chooses = general.buffers().any(|(_, buffer)| matches!(buffer.extent, Extent::Spanning { .. }));
        let exact = self.code.variants().entries().iter().filter(|entry| !entry.variant.is_general).count() as u32;
        Ok(chooses && exact < FEWEST_BEFORE_CHOOSING + self.code.usage()?.instructions / INSTRUCTIONS_AN_EXACT_VARIANT)
    }

    /// A kernel takes its local memory as an argument so as to run in groups of any size. Where cores are idle, its
    /// general variant is compiled beside its first exact one.
    fn expects_other_groups(&self, tight: &Variant) -> Result<bool> {
        let device = self.code.device();
        Ok(tight.grid.has_spares
            && !self.is_premature(tight)?
            && tight.arguments.iter().any(|argument| matches!(argument, ArgumentVariant::Local { .. }))
            && device.target.tuning.allows(Optimisations::COMPILE_AHEAD)
            && estimate::is_worth_a_guess(self.code.usage()?)
            && background::most_threads(device) > 2)
    }

    /// The second is for a driver that cannot compile the first.
    fn either(&self, first: Variant, second: &Variant) -> Result<Option<Arc<Compiled>>> {
        let compile = |variant| self.code.compile_now(self.gpu, variant);
        compile(&first).or_else(|error| compile(second).map_err(|_| error)).map(Some)
    }

    fn general(&self, room: Room) -> Result<Option<Variant>> {
        Ok(self.code.classes()?.general(self.exact, self.largest_group, room))
    }

    /// The general variant to run when a launch must wait for one. It also covers the earlier ones of its kind.
    fn ample(&self, tight: &Variant) -> Result<Variant> {
        let ample = self.general(Room::Ample)?.unwrap_or_else(|| tight.clone());
        Ok(self.code.variants().entries().iter().fold(ample, |ample, earlier| {
            let wider = general::widened(&ample, &earlier.variant);
            if earlier.variant.is_general && general::covers(&wider, &earlier.variant) { wider } else { ample }
        }))
    }

    /// The tightest general variant that is at hand for this dispatch, or else one that soon will be.
    fn stand_in(&self, tight: &Variant) -> Option<Arc<Entry>> {
        let entries = self.code.variants().entries().into_iter();
        let covering =
            entries.filter(|it| (it.is_at_hand() || it.is_in_progress()) && general::covers(&it.variant, tight));
        covering.min_by_key(|entry| (!entry.is_at_hand(), entry.variant != *tight, entry.variant.local_size))
    }
}

/// Whether a variant should be compiled in the background.
fn is_hot(heat: Heat, compiling: Duration) -> bool {
    heat.launches >= FEWEST_HOT_LAUNCHES && heat.time >= compiling / 4
}

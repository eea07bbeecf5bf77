//! Compiles kernels in the background before their first launches.
//!
//! Many applications create hundreds of kernels and use a few. So nothing is compiled until some kernel is launched for
//! the first time, and each such launch pays for only a few guesses more.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use clvk_compiler_bridge::{ArgumentKind, ArgumentVariant, ImageAccess, ImageVariant, Optimisations, Variant};
use parking_lot::Mutex;

use super::background::{self, Need};
use super::executable::{Executable, KernelCode};
use super::general::Room;
use super::geometry::Geometry;
use super::{NdRange, estimate};
use crate::Result;
use crate::vulkan::Gpu;

const GUESSES_A_FIRST_LAUNCH: usize = 2;
/// Once so many of a program's kernels have run, those that have no kernel object yet are expected too.
const SIBLINGS_TO_EXPECT_ALL: usize = 3;
const MOST_WAITING: usize = 1024;

/// A context's kernels that are expected to be launched.
#[derive(Default)]
pub(crate) struct ExpectedKernels(Mutex<State>);

#[derive(Default)]
struct State {
    /// The oldest first, as most applications launch them.
    waiting: VecDeque<(Weak<Executable>, usize)>,
    first_launches: usize,
    guesses: usize,
    example: Option<Example>,
}

/// What the next first launches are expected to be like.
#[derive(Clone, Copy)]
struct Example {
    range: NdRange,
    /// The last two had the same local size, or both had none.
    is_repeated: bool,
    read_image: Option<ImageVariant>,
    written_image: Option<ImageVariant>,
}

impl State {
    fn offer(&mut self, code: KernelCode) {
        if self.waiting.len() >= MOST_WAITING {
            self.waiting.pop_front();
        }
        if !code.variants().was_launched.load(Relaxed) && !code.variants().was_offered.swap(true, Relaxed) {
            self.waiting.push_back((Arc::downgrade(code.executable), code.index));
        }
    }
}

impl ExpectedKernels {
    /// Notes that the application has made a kernel object.
    pub(super) fn offer(&self, code: KernelCode) {
        self.0.lock().offer(code);
    }

    /// Notes a kernel's first launch, and starts on the kernels that may follow it.
    pub(super) fn follow(&self, code: KernelCode, gpu: &'static Gpu, range: &NdRange, variant: &Variant) {
        if !code.device().target.tuning.allows(Optimisations::COMPILE_AHEAD) {
            return;
        }
        let mut state = self.0.lock();
        let example = Example::new(code, range, variant, state.example);
        (state.example, state.first_launches) = (Some(example), state.first_launches + 1);
        let siblings = || code.executable.kernels();
        if siblings().filter(|it| it.variants().was_launched.load(Relaxed)).count() == SIBLINGS_TO_EXPECT_ALL {
            siblings().for_each(|sibling| state.offer(sibling));
        }
        let is_wanted = |it: Arc<Executable>, index| !it.kernel(index).variants().was_launched.load(Relaxed);
        state.waiting.retain(|(executable, index)| executable.upgrade().is_some_and(|it| is_wanted(it, *index)));
        if state.waiting.is_empty() {
            return;
        }
        let threads = background::most_threads(code.device());
        let count = (threads + GUESSES_A_FIRST_LAUNCH * state.first_launches - state.guesses).min(state.waiting.len());
        state.guesses += count;
        let chosen: Vec<_> = state.waiting.drain(..count).collect();
        drop(state);
        for (executable, index) in chosen {
            // The kernel's launch reports any error.
            let job = move || _ = executable.upgrade().map(|it| example.compile(it.kernel(index), gpu));
            background::run(threads, Need::Perhaps, job);
        }
    }
}

/// Compiles a kernel that has no images for a launch over `range`. That launch reports any error.
pub(super) fn compile_for(code: KernelCode, gpu: &'static Gpu, range: NdRange) {
    let _ = Example { range, is_repeated: true, read_image: None, written_image: None }.compile(code, gpu);
}

impl Example {
    fn new(code: KernelCode, range: &NdRange, variant: &Variant, last: Option<Self>) -> Self {
        let image = |is_read: bool| {
            code.signature().arguments.iter().zip(&variant.arguments).find_map(|(argument, variant)| match variant {
                ArgumentVariant::Image(image) if is_read_only(argument.kind) == is_read => Some(*image),
                _ => None,
            })
        };
        Self {
            range: *range,
            is_repeated: last.is_none_or(|last| last.range.local == range.local),
            read_image: image(true).or(last.and_then(|last| last.read_image)),
            written_image: image(false).or(last.and_then(|last| last.written_image)),
        }
    }

    fn compile(self, code: KernelCode, gpu: &'static Gpu) -> Result<()> {
        let (usage, variants) = (code.usage()?, code.variants());
        // A binary has brought the variants that the application needed before.
        let mut entries = variants.entries();
        if entries.is_empty() && estimate::is_worth_a_guess(usage) && !variants.was_launched.load(Relaxed) {
            entries.extend(self.guess(code)?.map(|variant| variants.entry(&variant, None)));
        }
        entries.iter().try_for_each(|entry| code.complete(gpu, entry).map(drop))
    }

    /// The exact variant of a launch like the example, if that is likely, and else a general one.
    fn guess(self, code: KernelCode) -> Result<Option<Variant>> {
        let (classes, signature) = (code.classes()?, code.signature());
        let mut variant = Variant::typical(signature, classes.usage);
        let (usage, target) = (classes.usage, &classes.device.target);
        if usage.local_bytes > target.local_memory_bytes || usage.private_bytes > target.tuning.private_bytes {
            return Ok(None);
        }
        let fits = variant.buffers().count() <= classes.buffer_bindings() as usize;
        variant.binds_buffers = fits && usage.prefers_bindings(target);
        let mut is_likely = self.is_repeated || signature.required_work_group_size.is_some();
        for (argument, variant) in signature.arguments.iter().zip(&mut variant.arguments) {
            match (variant, if is_read_only(argument.kind) { self.read_image } else { self.written_image }) {
                (ArgumentVariant::Image(image), Some(seen)) => *image = seen,
                (ArgumentVariant::Image(_) | ArgumentVariant::Sampler(_), _) => return Ok(None),
                (ArgumentVariant::Local { .. }, _) => is_likely = false,
                _ => {}
            }
        }
        if signature.required_work_group_size.is_none() {
            let geometry = Geometry::new(
                classes.device,
                &classes.device.target.tuning,
                signature,
                classes.usage,
                &self.range,
                Default::default(),
            )?;
            (variant.local_size, variant.grid) = (geometry.local, geometry.grid());
        }
        Ok(if is_likely && fits { Some(variant) } else { classes.general(&variant, 0, Room::Ample) })
    }
}

fn is_read_only(kind: ArgumentKind) -> bool {
    matches!(kind, ArgumentKind::Image { access: ImageAccess::ReadOnly, .. })
}

//! The variants that one kernel has, and how much each that it lacks has been missed. Both are bounded.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use clvk_compiler_bridge::{KernelUsage, Shader, Variant};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::background::{self, Need};
use super::compiled::{Compiled, Saved};
use super::executable::KernelCode;
use super::refinement::{Findings, Watch};
use crate::Result;
use crate::vulkan::Gpu;

const MOST_VARIANTS: usize = 32;
const MOST_MISSED: usize = 256;

#[derive(Default)]
pub(super) struct Variants {
    pub usage: OnceLock<KernelUsage>,
    pub was_launched: AtomicBool,
    /// Whether the kernel has been put forward to be compiled ahead of its launches.
    pub was_offered: AtomicBool,
    pub findings: Findings,
    /// What the kernel object that was released last had seen. Many bindings make a new object for each launch.
    pub inherited_watch: Mutex<Option<Watch>>,
    /// Each launch that bears on a choice of tier holds this until the device has run it.
    pub unfinished: Arc<()>,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    /// The one that was used last comes first.
    entries: Vec<Arc<Entry>>,
    /// By the variant's hash. Two that collide are only compiled sooner.
    missed: FxHashMap<u64, Heat>,
    evictions: u32,
}

/// A variant that is compiled, or is going to be. The first thread to need it does the work, and others wait for that.
pub(super) struct Entry {
    pub variant: Variant,
    saved: Option<Saved>,
    is_begun: AtomicBool,
    is_queued: AtomicBool,
    outcome: OnceLock<Result<Arc<Compiled>>>,
}

/// The launches that have run without a variant.
#[derive(Clone, Copy, Default)]
pub(super) struct Heat {
    pub launches: u32,
    pub time: Duration,
}

impl Heat {
    pub fn add(&mut self, time: Duration) {
        *self = Self { launches: self.launches.saturating_add(1), time: self.time.saturating_add(time) };
    }
}

impl Entry {
    pub fn ready(&self) -> Option<&Arc<Compiled>> {
        self.outcome.get()?.as_ref().ok()
    }

    /// Whether the variant is ready, or needs no compiler.
    pub fn is_at_hand(&self) -> bool {
        self.outcome.get().map_or(self.saved.is_some(), Result::is_ok)
    }

    pub fn has_failed(&self) -> bool {
        self.outcome.get().is_some_and(Result::is_err)
    }

    pub fn is_in_progress(&self) -> bool {
        self.is_begun.load(Relaxed) && self.outcome.get().is_none()
    }

    /// The shader and the driver's data, if it is at hand.
    pub fn contents(&self) -> Option<(&Shader, &[u8])> {
        let saved = self.saved.as_ref().map(|saved| (&saved.shader, &saved.driver_data[..]));
        self.ready().map(|compiled| (&compiled.shader, &compiled.driver_data[..])).or(saved)
    }
}

impl Variants {
    /// How long the device has yet to work on this kernel, if each launch takes `time`.
    pub fn backlog(&self, time: Duration) -> Duration {
        time.saturating_mul(Arc::strong_count(&self.unfinished) as u32 - 1)
    }

    pub fn entries(&self) -> Vec<Arc<Entry>> {
        self.table.lock().entries.clone()
    }

    /// Finds an entry, which counts as a use of it.
    pub fn find(&self, variant: &Variant) -> Option<Arc<Entry>> {
        self.table.lock().find(variant)
    }

    /// Finds an entry, or adds it in place of the one that was used least recently.
    pub fn entry(&self, variant: &Variant, saved: Option<Saved>) -> Arc<Entry> {
        let mut table = self.table.lock();
        if let Some(entry) = table.find(variant) {
            return entry;
        }
        let (is_begun, is_queued, outcome) = Default::default();
        let entry = Arc::new(Entry { variant: variant.clone(), saved, is_begun, is_queued, outcome });
        table.missed.remove(&FxBuildHasher.hash_one(variant));
        table.entries.insert(0, entry.clone());
        let evicted = if table.entries.len() > MOST_VARIANTS { table.entries.pop() } else { None };
        table.evictions += u32::from(evicted.is_some());
        // Destroying a pipeline calls the driver, which is not done under the lock.
        drop(table);
        entry
    }

    /// Drops a variant that was only tried.
    pub fn forget(&self, variant: &Variant) {
        let _dropped: Vec<_> = self.table.lock().entries.extract_if(.., |entry| entry.variant == *variant).collect();
    }

    /// Notes one more launch without `variant`. Its time counts for less the more that has been evicted, so that a
    /// kernel with more hot shapes than the table holds stops compiling them over and over.
    pub fn miss(&self, variant: &Variant, time: Duration) -> Heat {
        let mut table = self.table.lock();
        if table.missed.len() >= MOST_MISSED {
            table.missed.retain(|_, heat| {
                heat.launches /= 2;
                heat.launches > 0
            });
        }
        let time = time / (1 << (table.evictions / 4).min(20));
        let heat = table.missed.entry(FxBuildHasher.hash_one(variant)).or_default();
        heat.add(time);
        *heat
    }

    /// A compiled variant whose pipeline would do for `shader`.
    pub fn with_code_of(&self, shader: &Shader) -> Option<Arc<Compiled>> {
        self.entries().iter().filter_map(|entry| entry.ready()).find(|it| it.shader.spirv == shader.spirv).cloned()
    }
}

impl Table {
    fn find(&mut self, variant: &Variant) -> Option<Arc<Entry>> {
        let position = self.entries.iter().position(|entry| entry.variant == *variant)?;
        self.entries[..=position].rotate_right(1);
        Some(self.entries[0].clone())
    }
}

impl KernelCode<'_> {
    pub fn complete(self, gpu: &'static Gpu, entry: &Entry) -> Result<Arc<Compiled>> {
        entry.is_begun.store(true, Relaxed);
        entry.outcome.get_or_init(|| self.compile(gpu, &entry.variant, entry.saved.as_ref())).clone()
    }

    /// Compiles `variant` on this thread, or waits for the one that is at it. An earlier failure is not final.
    pub fn compile_now(self, gpu: &'static Gpu, variant: &Variant) -> Result<Arc<Compiled>> {
        let entry = self.variants().entry(variant, None);
        let was_begun = entry.is_begun.load(Relaxed);
        self.complete(gpu, &entry).or_else(|error| {
            self.variants().table.lock().entries.retain(|other| !Arc::ptr_eq(other, &entry));
            if was_begun { self.complete(gpu, &self.variants().entry(variant, None)) } else { Err(error) }
        })
    }

    /// Has `variant` compiled in the background, once. Nothing is done if its program or its entry goes first.
    pub fn compile_later(self, gpu: &'static Gpu, variant: &Variant) -> Arc<Entry> {
        let entry = self.variants().entry(variant, None);
        if entry.outcome.get().is_none() && !entry.is_queued.swap(true, Relaxed) {
            let (executable, index, entry) = (Arc::downgrade(self.executable), self.index, Arc::downgrade(&entry));
            background::run(background::most_threads(self.device()), Need::Now, move || {
                if let Some((executable, entry)) = executable.upgrade().zip(entry.upgrade()) {
                    // A launch that cannot do without it reports the error.
                    let _ = executable.kernel(index).complete(gpu, &entry);
                }
            });
        }
        entry
    }
}

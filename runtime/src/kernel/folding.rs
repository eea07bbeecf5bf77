//! Watches a hot kernel's integer arguments and sizes, and has those that stay the same compiled in as constants.
//! Loops then have known lengths, divisions become multiplications, and tests of bounds may go.

use std::sync::Arc;
use std::time::Duration;

use clvk_compiler_bridge::{LaunchWord, Variant};

use super::compiled::Compiled;
use super::estimate;
use super::executable::KernelCode;
use super::tiers::FEWEST_HOT_LAUNCHES;
use super::variants::{Entry, Heat};
use crate::Result;
use crate::vulkan::Gpu;

/// The recent launches of one kernel object with one exact variant.
#[derive(Clone, Default)]
pub(super) struct Folding {
    /// For each foldable word, its last value and the launches that have had it in a row.
    words: Vec<(u32, Heat)>,
    folded: Option<Arc<Entry>>,
    /// How many variants have been asked for. Each needs twice as long a run, so changing values cost little.
    attempts: u32,
}

impl Folding {
    /// Notes a launch of `exact` that takes `time`, and gives a faster variant for its words if one is ready.
    pub fn observe(
        &mut self,
        code: KernelCode,
        gpu: &'static Gpu,
        exact: &Compiled,
        time: Duration,
        value_of: impl Fn(LaunchWord) -> Result<u32>,
    ) -> Result<Option<Arc<Compiled>>> {
        let foldable = &exact.shader.foldable;
        self.words.resize(foldable.len(), Default::default());
        for (&word, (last, run)) in foldable.iter().zip(&mut self.words) {
            let value = value_of(word)?;
            if std::mem::replace(last, value) != value {
                *run = Heat::default();
            }
            run.add(time);
        }
        let words = || foldable.iter().copied().zip(&self.words);
        let holds =
            |&(folded, bits): &(LaunchWord, u32)| words().any(|(word, &(last, _))| (word, last) == (folded, bits));
        if let Some(entry) = self.folded.as_ref().filter(|entry| entry.variant.constants.iter().all(holds)) {
            return Ok(entry.ready().cloned());
        }
        let enough = estimate::compiling(code.usage()?).saturating_mul(1 << self.attempts.min(30));
        let steady = words().filter(|(_, (_, run))| run.launches >= FEWEST_HOT_LAUNCHES && run.time >= enough);
        let constants: Vec<_> = steady.map(|(word, &(last, _))| (word, last)).collect();
        if !constants.is_empty() {
            self.attempts += 1;
            self.folded = Some(code.compile_later(gpu, &Variant { constants, ..exact.variant.clone() }));
        }
        Ok(None)
    }
}

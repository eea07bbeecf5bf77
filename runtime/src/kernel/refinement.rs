//! Gives a hot launch a better pipeline than its exact variant's: one with constants for its steady arguments, and
//! with the tuning that has proved fastest. These are compiled in the background, and a launch waits for one only
//! if the device has work enough to last it meanwhile.

use std::sync::Arc;
use std::time::{Duration, Instant};

use clvk_compiler_bridge::{LaunchWord, Optimisations, Tuning, Variant};
use parking_lot::Mutex;

use super::compiled::{Compiled, driver_key};
use super::executable::KernelCode;
use super::folding::Folding;
use super::geometry::Geometry;
use super::search::{Progress, Rival, Search};
use super::variants::Entry;
use super::{NdRange, Stopwatch, estimate};
use crate::cache::{self, Key};
use crate::settings::Choice;
use crate::vulkan::Gpu;
use crate::{Result, trace};

/// The ranges that a kernel object is watched over, and the classes of range that a kernel's results are kept for.
const MOST_RANGES: usize = 8;
const MOST_CLASSES: usize = 32;

/// What has been seen of one kernel object's launches.
pub(super) struct Watch {
    started: Instant,
    folding: Folding,
    searches: Vec<(NdRange, Search)>,
}

/// A launch that could run its exact variant now.
pub(super) struct HotLaunch<'a> {
    pub code: KernelCode<'a>,
    pub gpu: &'static Gpu,
    pub exact: &'a Arc<Compiled>,
    pub geometry: &'a Geometry,
    /// The values of the shader's foldable words.
    pub words: &'a [(LaunchWord, u32)],
}

/// A way to run a launch. All its dispatches have the same pipeline.
pub(super) struct Refined {
    pub geometry: Geometry,
    pub compiled: Arc<Compiled>,
}

/// Ranges with sizes of the same orders, and the same local size, are taken to have the same best tuning.
type RangeClass = ([u32; 3], Option<[u64; 3]>);

/// How far a kernel's searches have come, in this process and in earlier ones.
#[derive(Default)]
pub(super) struct Findings(Mutex<Option<Vec<(RangeClass, Progress)>>>);

impl Watch {
    pub fn inherit(code: KernelCode) -> Self {
        let fresh = || Self { started: Instant::now(), folding: Folding::default(), searches: Vec::new() };
        code.variants().inherited_watch.lock().take().unwrap_or_else(fresh)
    }

    /// A better way to run the launch, if one is ready, and a stopwatch if the launch is to be timed.
    pub fn refine(&mut self, launch: &HotLaunch) -> Result<(Option<Refined>, Option<Stopwatch>)> {
        let (code, range, default) = (launch.code, &launch.geometry.range, launch.code.device().target.tuning);
        let usage = code.usage()?;
        let compiling = estimate::compiling(usage);
        let tunes = default.allows(Optimisations::AUTOTUNE)
            && code.device().timestamp_period.is_some()
            && estimate::is_worth_a_guess(usage);
        let mut search = tunes.then(|| search_over(&mut self.searches, launch));
        let time = search.as_mut().map_or(launch.geometry.estimated_time, |search| search.time());
        let backlog = code.variants().backlog(time);
        // Launches that have all finished cannot have taken longer than the host's clock says, whatever their estimate.
        if backlog == Duration::ZERO && self.started.elapsed() < compiling / 2 {
            let best = search.map_or(default, |search| search.skip());
            return Ok((launch.ready(best, &[]), None));
        }
        let has_time_to_wait = tunes && backlog >= compiling * 4;
        // Finding the better pipeline would cost a very short launch more than it gains.
        let constants =
            if time < estimate::SHORTEST_LAUNCH { &[] } else { self.folding.observe(launch.words, time, compiling) };
        let Some(search) = search else { return Ok((launch.ready(default, constants), None)) };

        let (before, rival) = (search.progress, search.rival());
        let (tuning, stopwatch) = search.next(compiling, |rival| match before.choice() {
            Some(choice) if choice.concerns(usage) => launch.examine(before.best, rival, constants),
            _ => Rival::Pointless,
        });
        if search.progress != before {
            code.note_progress(range, search.progress, before.choice().filter(|_| search.progress.best != before.best));
            if let Some(loser) = rival.filter(|&rival| rival != search.progress.best) {
                launch.variant(loser, constants).inspect(|(_, variant)| code.variants().forget(variant));
            }
        }
        if has_time_to_wait
            && !constants.is_empty()
            && let Some((_, entry)) = launch.entry(search.progress.best, constants)
        {
            // If that fails, the exact variant goes on running.
            let _ = code.complete(launch.gpu, &entry);
        }
        Ok(match launch.ready(tuning, constants) {
            Some(refined) => (Some(refined), stopwatch),
            None => (None, stopwatch.filter(|_| tuning == default)),
        })
    }
}

fn search_over<'a>(searches: &'a mut Vec<(NdRange, Search)>, launch: &HotLaunch) -> &'a mut Search {
    let Geometry { range, estimated_time, .. } = *launch.geometry;
    let position = searches.iter().position(|(known, _)| *known == range).unwrap_or_else(|| {
        tiny_sort::stable::sort_by_key(searches, |(_, search)| std::cmp::Reverse(search.total_time()));
        searches.truncate(MOST_RANGES - 1);
        searches.push((range, Search::new(launch.code.progress(&range), estimated_time)));
        searches.len() - 1
    });
    &mut searches[position].1
}

impl HotLaunch<'_> {
    /// `None` if the launch would need more than one variant.
    fn variant(&self, tuning: Tuning, constants: &[(LaunchWord, u32)]) -> Option<(Geometry, Variant)> {
        let (code, range) = (self.code, &self.geometry.range);
        let geometry =
            Geometry::new(code.device(), &tuning, code.signature(), code.usage().ok()?, range, self.geometry.sizes)
                .ok()?;
        let variant = Variant {
            local_size: geometry.local,
            grid: geometry.grid(),
            constants: if tuning.allows(Optimisations::FOLD_ARGUMENTS) { constants.into() } else { Vec::new() },
            tuning: Some(tuning).filter(|tuning| *tuning != code.device().target.tuning),
            ..self.exact.variant.clone()
        };
        (!geometry.has_edges()).then_some((geometry, variant))
    }

    fn entry(&self, tuning: Tuning, constants: &[(LaunchWord, u32)]) -> Option<(Geometry, Arc<Entry>)> {
        self.variant(tuning, constants)
            .map(|(geometry, variant)| (geometry, self.code.compile_later(self.gpu, &variant)))
    }

    /// `None` also where that would be the exact variant.
    fn ready(&self, tuning: Tuning, constants: &[(LaunchWord, u32)]) -> Option<Refined> {
        if constants.is_empty() && tuning == self.code.device().target.tuning {
            return None;
        }
        let (geometry, entry) = self.entry(tuning, constants)?;
        Some(Refined { geometry, compiled: entry.ready()?.clone() })
    }

    fn examine(&self, best: Tuning, rival: Tuning, constants: &[(LaunchWord, u32)]) -> Rival {
        let [Some((_, best)), Some((_, rival))] = [best, rival].map(|tuning| self.entry(tuning, constants)) else {
            return Rival::Pointless;
        };
        match (best.ready(), rival.ready()) {
            // A shader holds its group's size and its coarsening, so the same one is launched the same way.
            (Some(best), Some(rival)) if Arc::ptr_eq(&best.pipeline, &rival.pipeline) => Rival::Pointless,
            (Some(_), Some(_)) => Rival::Ready,
            _ if best.has_failed() || rival.has_failed() => Rival::Pointless,
            _ => Rival::Compiling,
        }
    }
}

fn class_of(range: &NdRange) -> RangeClass {
    (range.global.map(u64::leading_zeros), range.local)
}

impl KernelCode<'_> {
    fn findings_key(self) -> Key {
        driver_key(self.device()).with(&("tuning", self.kernel().fingerprint()))
    }

    fn with_findings<T>(self, action: impl FnOnce(&mut Vec<(RangeClass, Progress)>) -> T) -> T {
        let load = || cache::load(&self.findings_key()).and_then(|bytes| postcard::from_bytes(&bytes).ok());
        action(self.variants().findings.0.lock().get_or_insert_with(|| load().unwrap_or_default()))
    }

    fn progress(self, range: &NdRange) -> Progress {
        let found = self.with_findings(|findings| findings.iter().find(|it| it.0 == class_of(range)).map(|it| it.1));
        found.unwrap_or(Progress { best: self.device().target.tuning, decided: 0 })
    }

    fn note_progress(self, range: &NdRange, progress: Progress, winner: Option<Choice>) {
        if let Some(winner) = winner {
            let choice = format!("kernel {} over {:?} is faster with {winner:?}", self.signature().name, range.global);
            log::info!("{choice}");
            drop(trace::span(&choice));
        }
        let bytes = self.with_findings(|findings| {
            findings.retain(|it| it.0 != class_of(range));
            findings.insert(0, (class_of(range), progress));
            findings.truncate(MOST_CLASSES);
            postcard::to_stdvec(findings).ok()
        });
        cache::store(self.findings_key(), || bytes);
    }
}

//! Finds the fastest of a few equivalent tunings for one kernel over one range, by timing the application's own launches.
//!
//! Each [`Choice`], applied to the best tuning so far, is a rival. The two take turns, and the rival wins only if it is clearly faster,
//! so a noisy clock or a changing workload leaves the default in place. No launch is added or repeated.

use std::time::Duration;

use clvk_compiler_bridge::Tuning;
use serde::{Deserialize, Serialize};

use super::Stopwatch;
use crate::settings::Choice;

/// Timing a shorter launch would tell more of the barriers around it than of its shader.
const SHORTEST: Duration = Duration::from_micros(30);
/// An application's own tuner tries each shape fewer times than this.
const FIRST_PROBE: u32 = 4;
/// Rivals may lose one part in this many of the kernel's time.
const LOSS_DIVISOR: u32 = 50;
/// The kernel must run this many times as long as a compilation takes, for each rival that is compiled.
const RUNNING_PER_COMPILING: u32 = 4;
/// Whose turn each launch of a round is. Neither side gets only the even launches, which may differ from the odd.
const IS_RIVALS_TURN: [bool; 4] = [true, false, false, true];
const ROUNDS_TO_WIN: usize = 3;
/// A rival must take less than this much of the best one's time.
const MARGIN: f32 = 0.97;

/// How far a search has come. A later process goes on from here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Progress {
    pub best: Tuning,
    /// How many of the choices have been decided.
    pub decided: usize,
}

impl Progress {
    /// The choice that is being tried, or is next.
    pub fn choice(self) -> Option<Choice> {
        Choice::candidates().get(self.decided).copied()
    }
}

/// What a rival tuning turns out to give.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rival {
    Compiling,
    /// The same launch as the best tuning gives, or none.
    Pointless,
    Ready,
}

pub(super) struct Search {
    pub progress: Progress,
    launches: u32,
    /// Of one launch: the shorter of the last two readings, or a guess until there is one.
    time: Duration,
    last_reading: Option<Duration>,
    probe: Option<Stopwatch>,
    /// The number of the launch that is timed next.
    next_probe: u32,
    /// The timed launches of the present rival and the best tuning, in rounds.
    duel: Vec<Stopwatch>,
    lost: Duration,
    rivals: u32,
}

impl Search {
    pub fn new(progress: Progress, time: Duration) -> Self {
        let (launches, last_reading, probe, duel, lost, rivals) = Default::default();
        Self { progress, launches, time, last_reading, probe, next_probe: FIRST_PROBE, duel, lost, rivals }
    }

    pub fn total_time(&self) -> Duration {
        self.time.saturating_mul(self.launches)
    }

    /// The tuning that is being tried against the best one, or is next.
    pub fn rival(&self) -> Option<Tuning> {
        self.progress.choice().map(|choice| choice.apply(self.progress.best))
    }

    /// How long one launch takes, as far as is known by now.
    pub fn time(&mut self) -> Duration {
        let reading = self.probe.take_if(|probe| probe.reading().is_some()).and_then(|probe| probe.reading());
        if let Some(reading) = reading.filter(|reading| !reading.is_zero()) {
            self.time = self.last_reading.replace(reading).map_or(reading, |last| last.min(reading));
        }
        self.time
    }

    /// The tuning for one more launch that is not worth timing.
    pub fn skip(&mut self) -> Tuning {
        self.launches = self.launches.saturating_add(1);
        self.progress.best
    }

    /// The tuning for one more launch, and a stopwatch if it is to be timed. `examine` starts a rival's compilation.
    pub fn next(&mut self, compiling: Duration, examine: impl FnOnce(Tuning) -> Rival) -> (Tuning, Option<Stopwatch>) {
        self.launches = self.launches.saturating_add(1);
        if self.may_go_on(compiling)
            && let Some(rival) = self.rival()
        {
            match examine(rival) {
                Rival::Compiling => {}
                Rival::Pointless => self.conclude(None),
                Rival::Ready => {
                    let is_rivals = IS_RIVALS_TURN[self.duel.len() % IS_RIVALS_TURN.len()];
                    self.duel.push(Stopwatch::default());
                    return (if is_rivals { rival } else { self.progress.best }, self.duel.last().cloned());
                }
            }
        }
        let probes = self.launches >= self.next_probe && self.rival().is_some();
        if probes {
            self.next_probe = self.launches.saturating_mul(2);
        }
        (self.progress.best, probes.then(|| self.probe.insert(Stopwatch::default()).clone()))
    }

    /// Whether the next launch belongs to a duel. Judges the last round first, once its times are in.
    fn may_go_on(&mut self, compiling: Duration) -> bool {
        if !self.duel.len().is_multiple_of(IS_RIVALS_TURN.len()) {
            return true;
        }
        if self.duel.iter().any(|stopwatch| stopwatch.reading().is_none()) {
            return false;
        }
        if !self.duel.is_empty() {
            return self.judge();
        }
        // The first round must be affordable even if the rival takes twice as long.
        self.last_reading.is_some()
            && self.time >= SHORTEST
            && self.lost + 2 * self.time <= self.total_time() / LOSS_DIVISOR
            && compiling.saturating_mul(RUNNING_PER_COMPILING * (self.rivals + 1)) <= self.total_time()
    }

    /// Says whether the duel needs another round.
    fn judge(&mut self) -> bool {
        let [rivals, bests] = [true, false].map(|side| {
            let turns = self.duel.iter().zip(IS_RIVALS_TURN.into_iter().cycle()).filter(|&(_, turn)| turn == side);
            let mut times: Vec<_> = turns.filter_map(|(stopwatch, _)| stopwatch.reading()).collect();
            tiny_sort::unstable::sort(&mut times);
            times
        });
        // A rival's slowest launch is forgiven: a driver may do part of its compiling then.
        let count = rivals.len();
        let leads = !rivals[0].is_zero()
            && rivals[count - 2] < bests[0]
            && rivals[(count - 1) / 2] < bests[(count - 1) / 2].mul_f32(MARGIN);
        if leads && self.duel.len() < ROUNDS_TO_WIN * IS_RIVALS_TURN.len() {
            return true;
        }
        // By the middle times, since a launch that something else held up is no loss of the rival's.
        self.lost += rivals[(count - 1) / 2].saturating_sub(bests[(count - 1) / 2]) * count as u32;
        self.rivals += 1;
        self.conclude(self.rival().filter(|_| leads));
        false
    }

    fn conclude(&mut self, winner: Option<Tuning>) {
        self.progress = Progress { best: winner.unwrap_or(self.progress.best), decided: self.progress.decided + 1 };
        self.duel.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs 20,000 launches whose times are reported eight launches late. Gives the outcome, and the mean time.
    fn simulate(mut microseconds: impl FnMut(Tuning, u32) -> f64) -> (Progress, f64) {
        let mut search = Search::new(Progress { best: Tuning::default(), decided: 0 }, Duration::from_micros(10));
        let (mut running, mut total) = (std::collections::VecDeque::new(), 0.0);
        for launch in 0..20_000 {
            search.time();
            let (tuning, stopwatch) = search.next(Duration::from_millis(5), |_| Rival::Ready);
            let time = microseconds(tuning, launch);
            total += time;
            running.push_back((stopwatch, (time * 1e3) as u64));
            if let Some((Some(stopwatch), time)) = (launch >= 8).then(|| running.pop_front()).flatten() {
                stopwatch.add(time);
            }
        }
        (search.progress, total / 20_000.0)
    }

    #[test]
    fn wrong_defaults_are_won_back_under_noise() {
        let mut random = fastrand::Rng::with_seed(1);
        let (progress, mean) = simulate(|tuning, _| {
            let penalties = [tuning.group_size != 64, tuning.unrolling.partial_size != 0]
                .map(|is_wrong| if is_wrong { 1.5 } else { 1.0 });
            1000.0 * penalties[0] * penalties[1] * (1.0 + 0.1 * random.f64())
        });
        assert_eq!((progress.best.group_size, progress.best.unrolling.partial_size), (64, 0));
        assert!(mean < 1050.0 + 0.1 * (2362.0 - 1050.0), "{mean}");
    }

    #[test]
    fn launches_that_alternate_or_drift_choose_nothing() {
        for time in [|launch: u32| 500.0 + 500.0 * f64::from(launch % 2), |launch| 30_000.0 - f64::from(launch)] {
            assert_eq!(
                simulate(|_, launch| time(launch)).0,
                Progress { best: Tuning::default(), decided: Choice::candidates().len() }
            );
        }
    }

    #[test]
    fn slow_rivals_cost_two_percent_at_most() {
        let (progress, mean) = simulate(|tuning, _| if tuning == Tuning::default() { 1000.0 } else { 40_000.0 });
        assert!(progress.best == Tuning::default() && mean < 1025.0, "{mean}");
    }
}

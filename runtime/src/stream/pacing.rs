//! Bounds each submission by time, on a GPU that also draws the screen: a phone stutters behind a long one, and
//! resets the GPU after a second or two.
//!
//! A launch's code gives a first guess of its time. How long its batches then take corrects that, for each pipeline.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use super::State;
use super::batch::Batch;
use super::schedule::{Attempt, Job, Progress};
use crate::kernel::{Compiled, Dispatch};
use crate::{Command, DeviceKind, Launch, Result, now};

const BATCH_TIME: Duration = Duration::from_millis(100);
/// A batch may be seen to end about this late, which makes the next one look shorter than it was.
const SHORTEST_MEASURE: Duration = Duration::from_millis(1);

/// The ratio of a pipeline's true times to the guessed ones.
#[derive(Default)]
pub(crate) struct Slowness(AtomicU32);

impl Slowness {
    fn get(&self) -> Option<f32> {
        Some(f32::from_bits(self.0.load(Relaxed))).filter(|&ratio| ratio > 0.0)
    }

    fn set(&self, ratio: f32) {
        self.0.store(ratio.to_bits(), Relaxed);
    }
}

/// The dispatches of a batch, each with its guessed seconds.
#[derive(Default)]
pub(super) struct Timetable {
    dispatches: Vec<(Arc<Compiled>, f32)>,
    seconds: f32,
}

/// A pipeline that has never been timed may take any time, so two fill a batch.
fn expected_seconds(compiled: &Compiled, guess: f32) -> f32 {
    compiled.slowness.get().map_or(guess.max(BATCH_TIME.as_secs_f32() / 2.0), |ratio| ratio * guess)
}

/// Each dispatch of a launch, with its share of the guess.
fn guesses(launch: &Launch) -> impl Iterator<Item = (&Arc<Compiled>, f32)> {
    let groups = |dispatch: &Dispatch| dispatch.groups.iter().map(|&count| count as f32).product::<f32>();
    let each = launch.estimated_time.as_secs_f32().max(1e-6) / launch.dispatches.iter().map(groups).sum::<f32>();
    launch.dispatches.iter().map(move |dispatch| (&dispatch.compiled, each * groups(dispatch)))
}

fn all_guesses(command: &Command) -> impl Iterator<Item = (&Arc<Compiled>, f32)> {
    command.parts().iter().filter_map(Command::as_launch).flat_map(guesses)
}

impl Timetable {
    fn add(&mut self, compiled: &Arc<Compiled>, guess: f32) {
        self.seconds += expected_seconds(compiled, guess);
        self.dispatches.push((compiled.clone(), guess));
    }

    /// Corrects the pipelines' ratios. A new pipeline is taken to account for all the time.
    fn learn(&mut self, taken: Duration) {
        let taken = taken.max(SHORTEST_MEASURE).as_secs_f32();
        let known: Option<Vec<f32>> = self.dispatches.iter().map(|(compiled, _)| compiled.slowness.get()).collect();
        let expected = |ratios: &[f32]| self.dispatches.iter().zip(ratios).map(|(it, ratio)| it.1 * ratio).sum::<f32>();
        match known.map(|ratios| (taken / expected(&ratios), ratios)) {
            Some((error, ratios)) => {
                self.dispatches.iter().zip(ratios).for_each(|(it, old)| it.0.slowness.set(old * error))
            }
            None => {
                let new = self.dispatches.iter().filter(|it| it.0.slowness.get().is_none());
                new.for_each(|(compiled, guess)| compiled.slowness.set(taken / guess));
            }
        }
        *self = Self::default();
    }
}

impl State {
    /// Whether batches are bounded by time.
    #[inline]
    pub(super) fn paces(&self) -> bool {
        matches!(self.capabilities().identity.kind, DeviceKind::IntegratedGpu | DeviceKind::OtherGpu)
    }

    /// Records a launch or a replay in as many batches as its time needs.
    pub(super) fn record_in_pieces(&mut self, lane: usize, job: Job) -> Result<Attempt> {
        let seconds = |command| all_guesses(command).map(|(it, guess)| expected_seconds(it, guess)).sum::<f32>();
        let parts = job.command.parts().iter();
        let pieces: Vec<_> = match seconds(job.command) <= BATCH_TIME.as_secs_f32() {
            // Each launch is then watched on its own, and whole, for the poisoned bytes that it writes.
            _ if !self.poisoned.is_zero() => parts.cloned().collect(),
            true => Vec::new(),
            false => parts.flat_map(split).collect(),
        };
        let pieces = if pieces.is_empty() { std::slice::from_ref(job.command) } else { &pieces };
        let mut placed = None;
        for (index, command) in pieces.iter().enumerate() {
            let open = self.lanes[lane].recorder.open.as_ref();
            if open.is_some_and(|batch| batch.timetable.seconds + seconds(command) > BATCH_TIME.as_secs_f32()) {
                self.submit(lane);
                self.retire_finished();
            }
            let piece = Job { command, is_first_piece: index == 0, is_last_piece: index + 1 == pieces.len(), ..job };
            self.record(lane, piece)?;
            let batch = self.lanes[lane].recorder.batch()?;
            all_guesses(command).for_each(|(compiled, guess)| batch.timetable.add(compiled, guess));
            let id = batch.id;
            placed = Some(self.place(piece, id, Progress::Recorded));
        }
        Ok(placed.expect("there is a piece"))
    }

    /// For a batch that has just been seen to end.
    pub(super) fn note_time_taken(&mut self, batch: &mut Batch) {
        if !batch.timetable.dispatches.is_empty() {
            let (lane, end) = (&mut self.lanes[batch.id.lane()], now());
            let start = std::mem::replace(&mut lane.last_timed_end, end).max(batch.submitted_at);
            batch.timetable.learn(Duration::from_nanos(end - start));
        }
    }
}

/// Cuts a launch between its dispatches, into parts that each fit a batch if they can.
fn split(command: &Command) -> Vec<Command> {
    let Some(launch) = command.as_launch() else { return vec![command.clone()] };
    let (mut starts, mut seconds) = (vec![(0, 0.0)], 0.0);
    for (index, (compiled, guess)) in guesses(launch).enumerate() {
        let own = expected_seconds(compiled, guess);
        if index > 0 && seconds + own > BATCH_TIME.as_secs_f32() {
            starts.push((index, 0.0));
            seconds = 0.0;
        }
        seconds += own;
        starts.last_mut().expect("there is a first").1 += guess;
    }
    let ends = starts.iter().skip(1).map(|start| start.0).chain([launch.dispatches.len()]);
    let part = |(&(start, guess), end)| Command::Launch(launch.part(start..end, Duration::from_secs_f32(guess)));
    starts.iter().zip(ends).map(part).collect()
}

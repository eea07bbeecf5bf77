//! Runs batches in parallel, in the order given, and shows progress.

use std::ffi::OsString;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::batch::{self, Batch};
use crate::job::{self, Outcome};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(15);

pub struct Plan {
    pub workers: usize,
    pub timeout: Duration,
    pub budget: Option<Duration>,
    pub variables: Vec<(&'static str, OsString)>,
}

/// Runs a batch, and then what it left unsettled, until the budget is spent.
fn run_batch(batch: &Batch, plan: &Plan, start: Instant, results: &mpsc::Sender<Result<Outcome>>) -> Result<()> {
    let left = plan.budget.map_or(Duration::MAX, |budget| budget.saturating_sub(start.elapsed()));
    if left.is_zero() {
        return Ok(());
    }
    let process = job::run(batch, &plan.variables, plan.timeout.min(left))?;
    let (settled, unsettled) = match batch[..] {
        [_] if process.exit.is_none() && left < plan.timeout => return Ok(()),
        [job] => (vec![job.outcome(&process)], Vec::new()),
        _ => batch::settle(batch, &process),
    };
    settled.into_iter().try_for_each(|result| results.send(Ok(result)))?;
    unsettled.iter().try_for_each(|batch| run_batch(batch, plan, start, results))
}

pub fn run(batches: &[Batch], plan: &Plan, mut record: impl FnMut(Outcome) -> Result<()>) -> Result<()> {
    let (start, next) = (Instant::now(), AtomicUsize::new(0));
    let total: usize = batches.iter().map(Vec::len).sum();
    let work = |results: mpsc::Sender<Result<Outcome>>| {
        let mut mine = std::iter::from_fn(|| batches.get(next.fetch_add(1, Ordering::Relaxed)));
        if let Err(error) = mine.try_for_each(|batch| run_batch(batch, plan, start, &results)) {
            // This fails only if another error has ended the run already.
            let _ = results.send(Err(error));
        }
    };
    std::thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        for sender in vec![sender; plan.workers] {
            scope.spawn(|| work(sender));
        }
        let (mut failures, mut last_shown) = (0, start);
        for (done, result) in (1..).zip(results) {
            let result = result?;
            if result.status.is_failure() {
                failures += 1;
                eprintln!("{:?}: {}", result.status, result.name);
            }
            if last_shown.elapsed() >= PROGRESS_INTERVAL {
                last_shown = Instant::now();
                eprintln!("{done} of {total} done in {} s; {failures} did not pass", start.elapsed().as_secs());
            }
            record(result)?;
        }
        Ok(())
    })
}

//! Runs jobs in parallel, in the order given, and shows progress.

use std::ffi::OsString;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::job::{Job, Outcome, Status};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(15);

pub struct Plan {
    pub workers: usize,
    pub timeout: Duration,
    pub budget: Option<Duration>,
    pub variables: Vec<(&'static str, OsString)>,
}

pub fn run(jobs: &[&Job], plan: &Plan, mut record: impl FnMut(Outcome) -> Result<()>) -> Result<()> {
    let start = Instant::now();
    let next = AtomicUsize::new(0);
    let work = |results: mpsc::Sender<Result<Outcome>>| {
        while let Some(job) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
            let left = plan.budget.map_or(Duration::MAX, |budget| budget.saturating_sub(start.elapsed()));
            if left.is_zero() {
                return;
            }
            let result = job.run(&plan.variables, plan.timeout.min(left));
            let cut_off = left < plan.timeout && result.as_ref().is_ok_and(|result| result.status == Status::Timeout);
            if cut_off || results.send(result).is_err() {
                return;
            }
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
                eprintln!("{done} of {} done in {} s; {failures} did not pass", jobs.len(), start.elapsed().as_secs());
            }
            record(result)?;
        }
        Ok(())
    })
}

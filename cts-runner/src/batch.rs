//! Short tests of one suite share a process, since starting a GPU driver can take longer than they do.
//! Only passes and skips count from a shared process: any other test runs again alone.

use std::collections::HashMap;

use crate::cts;
use crate::job::{Finished, Job, Outcome, Status};

pub type Batch<'a> = Vec<&'a Job>;

/// Groups jobs so that no batch should take longer than `seconds`.
pub fn group<'a>(jobs: &[&'a Job], seconds: f64) -> Vec<Batch<'a>> {
    let mut batches: Vec<Batch> = Vec::new();
    let mut open = HashMap::<_, usize>::new();
    for &job in jobs {
        let key = (&job.program, job.options);
        match open.get(&key).map(|&index| &mut batches[index]) {
            Some(batch) if job.can_share && usual_seconds(batch) + job.usual_seconds <= seconds => batch.push(job),
            _ => {
                open.extend(job.can_share.then_some((key, batches.len())));
                batches.push(vec![job]);
            }
        }
    }
    batches
}

pub fn usual_seconds(batch: &[&Job]) -> f64 {
    batch.iter().map(|job| job.usual_seconds).sum()
}

/// The results that a shared process settled, and the batches that are left to run.
pub fn settle<'a>(batch: &[&'a Job], process: &Finished) -> (Vec<Outcome>, Vec<Batch<'a>>) {
    let verdicts = cts::verdicts(&process.results);
    let started: Vec<&str> = process.output.lines().filter_map(|line| line.strip_suffix("...")).collect();
    let position = |job: &Job| started.iter().position(|&name| name == job.selection[0]);
    let last_started = batch.iter().filter_map(|job| position(job)).max();
    let seconds = process.seconds / batch.len() as f64;

    let (mut results, mut left, mut unstarted) = (Vec::new(), Vec::new(), Vec::new());
    for &job in batch {
        let test = &job.selection[0];
        let status = match (verdicts.get(test), position(job)) {
            // A crash after the results were written belongs to some test, and only running each alone can tell which.
            (Some(&status), _) => process.exit.and_then(|exit| exit.code()).map(|_| status),
            (None, None) if last_started.is_some() => {
                unstarted.push(job);
                continue;
            }
            (None, position) if position == last_started => None,
            (None, _) => {
                let says = |verdict| process.output.lines().any(|line| line.strip_prefix(test) == Some(verdict));
                (says(" passed") && !says(" FAILED")).then_some(Status::Pass)
            }
        };
        match status {
            Some(status @ Status::Pass) => results.push(Outcome { status, seconds, ..job.not_run() }),
            // Even a skip may come from what an earlier test left in the suite's globals.
            _ => left.push(vec![job]),
        }
    }
    // These go first: the test that broke the batch may hang again, and use up the budget.
    left.splice(..0, (!unstarted.is_empty()).then_some(unstarted));
    (results, left)
}

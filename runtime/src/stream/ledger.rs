//! Follows a failure through the data, so that nothing that it spoiled is read as good and nothing else is affected.
//!
//! A failure shows only when its batch retires, and later commands have run by then. So each batch lists what its
//! commands read and write, and goes through the list if anything has failed.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::batch::Held;
use super::schedule::Progress;
use crate::access::Flow;
use crate::memory::{Coverage, History, PoisonCount, Tracked};
use crate::{Command, CommandBuffer, Error, ErrorKind, Queue};

/// The failure of a queue's command that the application has not yet been told of.
#[derive(Default)]
pub(crate) struct Unreported {
    failure: Mutex<Option<QueueFailure>>,
    /// It has been told, but the host's memory still lacks its data. So markers fail until other work is enqueued.
    is_repeated: AtomicBool,
}

struct QueueFailure {
    error: Error,
    /// Host memory lacks its data, so the success of any later command would mislead.
    feeds_host: bool,
}

impl Unreported {
    pub(super) fn note(&self, error: &Error, feeds_host: bool) {
        let mut failure = self.failure.lock();
        failure.get_or_insert_with(|| QueueFailure { error: error.clone(), feeds_host }).feeds_host |= feeds_host;
        self.is_repeated.store(false, Relaxed);
    }

    /// The error that a later command must give. A marker answers for all the commands before it.
    pub(super) fn peek(&self, is_marker: bool) -> Option<Error> {
        self.failure.lock().as_ref().filter(|it| is_marker || it.feeds_host).map(|it| it.error.clone())
    }

    /// A call has returned the failure. Asking again with a marker must not make missing data look good.
    pub fn acknowledge(&self, by_marker: bool) {
        let mut failure = self.failure.lock();
        failure.take_if(|it| !(by_marker && it.feeds_host));
        self.is_repeated.store(failure.is_some(), Relaxed);
    }

    #[inline]
    pub(super) fn note_enqueue(&self, command: &Command) {
        if self.is_repeated.load(Relaxed) && !command.is_marker() {
            self.acknowledge(false);
        }
    }
}

/// The commands of a batch, in order.
#[derive(Default)]
pub(super) struct Ledger {
    entries: Vec<Entry>,
    /// Each with the key of its memory's history.
    flows: Vec<(usize, Flow)>,
    /// Of each run of entries from one queue, with the first entry's index.
    queues: Vec<(usize, Option<Arc<Unreported>>)>,
    replays: FxHashMap<usize, Arc<CommandBuffer>>,
    failures: FxHashMap<usize, Error>,
    /// By entry: the poisoned bytes that a launch was seen to write.
    rewritten: FxHashMap<usize, Vec<Rewritten>>,
}

/// The key of a memory's history, and runs of its bytes.
type Rewritten = (usize, Vec<Range<usize>>);

struct Entry {
    flows_end: usize,
    /// The device runs it, so it fails if its batch does.
    is_recorded: bool,
    feeds_host: bool,
}

impl Ledger {
    /// The number of entries, which is also the index of the next entry.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The batch holds the command's memory, unless the host has run it already.
    #[inline(always)]
    pub fn add(&mut self, queue: Option<&Queue>, command: &Command, progress: &Progress) {
        let unreported = queue.map(|queue| &queue.unreported);
        if self.queues.last().is_none_or(|(_, last)| last.as_ref().map(Arc::as_ptr) != unreported.map(Arc::as_ptr)) {
            self.queues.push((self.len(), unreported.cloned()));
        }
        match command {
            _ if matches!(progress, Progress::Ran(_)) => {}
            Command::Replay(commands) => _ = self.replays.insert(self.len(), commands.clone()),
            _ => command.for_each_access(|access| {
                self.flows.extend(access.flow.map(|flow| (access.memory.root_history().key(), flow)));
            }),
        }
        let is_recorded = matches!(progress, Progress::Recorded);
        self.entries.push(Entry { flows_end: self.flows.len(), is_recorded, feeds_host: command.feeds_host() });
    }

    pub fn has_replays(&self) -> bool {
        !self.replays.is_empty()
    }

    pub fn fail(&mut self, entry: usize, error: Error) {
        self.failures.entry(entry).or_insert(error);
    }

    pub fn note_rewritten(&mut self, entry: usize, bytes: Rewritten) {
        self.rewritten.entry(entry).or_default().push(bytes);
    }

    /// Applies the commands to their memory's poison. `error` is that of the whole batch.
    pub fn judge(&self, error: Option<&Error>, memories: &[Arc<dyn Tracked>], count: &PoisonCount) -> Verdicts {
        let mut verdicts = Vec::new();
        if error.is_none() && self.failures.is_empty() && count.is_zero() {
            return Verdicts(verdicts);
        }
        let histories: FxHashMap<_, _> =
            memories.iter().map(|it| (it.root_history().key(), it.root_history())).collect();
        let mut flows_start = 0;
        for (index, &Entry { flows_end, is_recorded, feeds_host }) in self.entries.iter().enumerate() {
            let own = self.failures.get(&index).or(error.filter(|_| is_recorded)).cloned();
            let flows = &self.flows[std::mem::replace(&mut flows_start, flows_end)..flows_end];
            let failure = match self.replays.get(&index) {
                Some(replay) => judge_commands(&replay.commands, own, count),
                None => {
                    let known = flows.iter().filter_map(|(key, flow)| Some((*histories.get(key)?, flow.clone())));
                    judge_flows(&known.collect::<Vec<_>>(), own, count)
                }
            };
            for (key, runs) in self.rewritten.get(&index).filter(|_| failure.is_none()).into_iter().flatten() {
                runs.iter().for_each(|run| histories[key].poison.overwrite(run));
            }
            if let Some(error) = failure {
                let queue = self.queues[self.queues.partition_point(|run| run.0 <= index) - 1].1.clone();
                verdicts.push(Verdict { entry: index, error, queue, feeds_host });
            }
        }
        verdicts.reverse();
        Verdicts(verdicts)
    }

    pub fn clear(&mut self, released: &mut Vec<Held>) {
        self.entries.clear();
        self.flows.clear();
        self.queues.clear();
        self.failures.clear();
        self.rewritten.clear();
        released.extend(self.replays.drain().map(|(_, commands)| commands as _));
    }
}

/// Applies commands that all failed, or none of which did, to their memory's poison. Gives the first failure, which may
/// be that one of them read bad data.
pub(super) fn judge_commands(commands: &[Command], own: Option<Error>, count: &PoisonCount) -> Option<Error> {
    if own.is_none() && count.is_zero() {
        return None;
    }
    commands.iter().fold(own.clone(), |first, command| {
        let mut flows = Vec::new();
        command.for_each_access(|access| flows.extend(access.flow.map(|flow| (access.memory.root_history(), flow))));
        first.or(judge_flows(&flows, own.clone(), count))
    })
}

fn judge_flows(flows: &[(&History, Flow)], own: Option<Error>, count: &PoisonCount) -> Option<Error> {
    let spoiled = |cause: &Error| {
        let message = format!("the data is not valid until it is written again, since a command failed: {cause}");
        ErrorKind::OutOfResources.because(message)
    };
    let mut reads = flows.iter().filter(|(_, flow)| flow.reads);
    let poison = own
        .as_ref()
        .map(spoiled)
        .or_else(|| reads.find_map(|(memory, flow)| flow.runs().find_map(|run| memory.poison.find(&run))));
    for (memory, flow) in flows {
        match (flow.writes, &poison) {
            (Some(_), Some(error)) => flow.runs().for_each(|run| memory.poison.add(run, error, count)),
            (Some(Coverage::Whole), None) => flow.runs().for_each(|run| memory.poison.overwrite(&run)),
            _ => {}
        }
    }
    own.or(poison)
}

struct Verdict {
    entry: usize,
    error: Error,
    queue: Option<Arc<Unreported>>,
    feeds_host: bool,
}

/// The failed commands of a batch, the last first.
pub(super) struct Verdicts(Vec<Verdict>);

impl Verdicts {
    /// Tells the queues of the failures up to an entry, and gives that entry's own.
    pub fn advance_to(&mut self, entry: usize) -> Option<Error> {
        let mut own = None;
        while let Some(verdict) = self.0.pop_if(|verdict| verdict.entry <= entry) {
            verdict.queue.inspect(|queue| queue.note(&verdict.error, verdict.feeds_host));
            own = Some(verdict.error).filter(|_| verdict.entry == entry);
        }
        own
    }
}

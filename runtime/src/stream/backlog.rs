//! The commands that cannot enter the stream yet. Each is tried again only when what it waits for may have come.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;

use super::State;
use super::bulk::Pieces;
use super::schedule::Job;
use crate::batch_id::BatchId;
use crate::{Command, Event, Queue};

/// A command's place in the order of enqueuing.
pub(crate) type Ticket = u64;

/// That of a command which is only now being enqueued.
pub(super) const NEWEST: Ticket = Ticket::MAX;

pub(super) struct Deferred {
    pub queue: Arc<Queue>,
    pub command: Command,
    pub wait_for: Vec<Arc<Event>>,
    pub event: Arc<Event>,
    /// The pieces of a bulk transfer. The thread that runs it takes this, which keeps others off.
    pub pieces: Mutex<Option<Pieces>>,
}

impl Deferred {
    pub fn new(queue: &Arc<Queue>, command: Command, wait_for: &[Arc<Event>], event: &Arc<Event>) -> Self {
        let pieces = command.is_bulk().then(Pieces::default).into();
        Self { queue: queue.clone(), command, wait_for: wait_for.to_vec(), event: event.clone(), pieces }
    }

    /// `event` holds its event.
    pub fn job<'a>(&'a self, ticket: Ticket, event: &'a OnceCell<Arc<Event>>) -> Job<'a> {
        Job { wait_for: &self.wait_for, ticket, ..Job::new(Some(&self.queue), &self.command, event) }
    }
}

impl State {
    /// The first wanted bulk transfer that could go on, and that no thread is running.
    pub(super) fn next_bulk(
        &mut self,
        is_wanted: impl Fn(Ticket, &Deferred) -> bool,
    ) -> Option<(Ticket, Arc<Deferred>)> {
        if self.backlog.is_empty() {
            return None;
        }
        let is_done = |batch: BatchId| batch.serial() <= self.lanes[batch.lane()].completed;
        self.backlog.next_due(0, |ticket, it| {
            it.pieces.lock().is_some() && is_done(it.event.blocker()) && is_wanted(ticket, it)
        })
    }
}

/// A queue's address, then a ticket, so that each queue's commands lie together and in order.
type Position = (usize, Ticket);

#[derive(Default)]
pub(crate) struct Backlog {
    next: Ticket,
    /// Each with the number of events in its wait list that are neither in the stream nor ended.
    commands: BTreeMap<Ticket, (Arc<Deferred>, usize)>,
    positions: BTreeSet<Position>,
    barriers: BTreeSet<Position>,
    signals: BTreeSet<Ticket>,
    /// Worth trying. One that waits for the device or for a semaphore stays here.
    due: BTreeSet<Ticket>,
}

fn position(queue: &Queue, ticket: Ticket) -> Position {
    (std::ptr::from_ref(queue).addr(), ticket)
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.commands.is_empty()
    }

    /// Whether a command must stay behind an earlier one of its queue.
    #[inline]
    pub(super) fn holds(&self, queue: &Queue, command: &Command, wait_for: &[Arc<Event>], ticket: Ticket) -> bool {
        if self.is_empty() {
            return false;
        }
        let waits_for_all = command.is_marker() && wait_for.is_empty();
        let obstacles =
            if waits_for_all || !queue.properties().out_of_order { &self.positions } else { &self.barriers };
        obstacles.range(position(queue, 0)..position(queue, ticket)).next().is_some()
    }

    /// The batch that the first deferred command of a queue last had to wait for.
    pub(super) fn first_blocker(&self, queue: &Queue) -> BatchId {
        let first = self.positions.range(position(queue, 0)..position(queue, NEWEST)).next();
        first.map_or(BatchId::NONE, |(_, ticket)| self.commands[ticket].0.event.blocker())
    }

    pub(super) fn events(&self) -> impl Iterator<Item = &Event> {
        self.commands.values().map(|(deferred, _)| &*deferred.event)
    }

    pub(super) fn events_of(&self, is_wanted: impl Fn(&Command) -> bool) -> Vec<Arc<Event>> {
        self.commands.values().filter(|(it, _)| is_wanted(&it.command)).map(|(it, _)| it.event.clone()).collect()
    }

    pub(super) fn has_signal_before(&self, ticket: Ticket) -> bool {
        self.signals.first().is_some_and(|&first| first < ticket)
    }

    pub(super) fn add(&mut self, deferred: Deferred) -> Ticket {
        let ticket = self.next;
        self.next += 1;
        let unplaced = deferred.wait_for.iter().filter(|event| !event.has_ended() && event.batch().is_none());
        let missing = unplaced.inspect(|event| event.add_dependant(ticket)).count();
        if missing == 0 {
            self.due.insert(ticket);
        }
        self.positions.insert(position(&deferred.queue, ticket));
        match deferred.command {
            Command::Barrier => _ = self.barriers.insert(position(&deferred.queue, ticket)),
            Command::SignalSemaphores(_) => _ = self.signals.insert(ticket),
            _ => {}
        }
        self.commands.insert(ticket, (Arc::new(deferred), missing));
        ticket
    }

    /// The first wanted command from `start` on that is worth trying. It stays until it is removed.
    pub(super) fn next_due(
        &mut self,
        mut start: Ticket,
        is_wanted: impl Fn(Ticket, &Deferred) -> bool,
    ) -> Option<(Ticket, Arc<Deferred>)> {
        loop {
            let ticket = *self.due.range(start..).next()?;
            let (deferred, missing) = &self.commands[&ticket];
            let Deferred { queue, command, wait_for, .. } = &**deferred;
            let is_missing_an_event = *missing > 0 && !wait_for.iter().any(|event| event.has_failed());
            if self.holds(queue, command, wait_for, ticket) || is_missing_an_event {
                self.due.remove(&ticket);
            } else if is_wanted(ticket, deferred) {
                return Some((ticket, deferred.clone()));
            }
            start = ticket + 1;
        }
    }

    /// The command has entered the stream, or has failed.
    pub(super) fn remove(&mut self, ticket: Ticket) {
        let Some((deferred, _)) = self.commands.remove(&ticket) else { return };
        let [first, own, last] = [0, ticket, NEWEST].map(|ticket| position(&deferred.queue, ticket));
        self.due.remove(&ticket);
        self.signals.remove(&ticket);
        self.positions.remove(&own);
        if self.positions.range(first..own).next().is_none() {
            self.due.extend(self.positions.range(own..last).next().map(|next| next.1));
        }
        if self.barriers.remove(&own) {
            let next_barrier = self.barriers.range(own..last).next().unwrap_or(&last);
            self.due.extend(self.positions.range(own..=*next_barrier).map(|freed| freed.1));
        }
        self.wake_dependants(&deferred.event);
    }

    /// The event has entered the stream, or has ended.
    pub fn wake_dependants(&mut self, event: &Event) {
        for ticket in event.take_dependants() {
            if let Some((_, missing)) = self.commands.get_mut(&ticket) {
                *missing -= 1;
                if *missing == 0 || event.has_failed() {
                    self.due.insert(ticket);
                }
            }
        }
    }
}

//! The commands that cannot enter the stream yet. Each is tried again only when what it waits for may have come.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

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
}

/// A queue's address, then a ticket, so that each queue's commands lie together and in order.
type Place = (usize, Ticket);

#[derive(Default)]
pub(crate) struct Backlog {
    next: Ticket,
    /// Each with the number of events in its wait list that are neither in the stream nor ended.
    commands: BTreeMap<Ticket, (Arc<Deferred>, usize)>,
    places: BTreeSet<Place>,
    barriers: BTreeSet<Place>,
    signals: BTreeSet<Ticket>,
    /// Worth trying. One that waits for the device or for a semaphore stays here.
    due: BTreeSet<Ticket>,
}

fn place(queue: &Queue, ticket: Ticket) -> Place {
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
        let waits_for_all = matches!(command, Command::Marker | Command::Barrier) && wait_for.is_empty();
        let obstacles = if waits_for_all || !queue.properties().out_of_order { &self.places } else { &self.barriers };
        obstacles.range(place(queue, 0)..place(queue, ticket)).next().is_some()
    }

    pub(super) fn has_signal_before(&self, ticket: Ticket) -> bool {
        self.signals.first().is_some_and(|&first| first < ticket)
    }

    pub(super) fn add(&mut self, deferred: Deferred) {
        let ticket = self.next;
        self.next += 1;
        let unplaced = deferred.wait_for.iter().filter(|event| !event.has_ended() && event.serial().is_none());
        let missing = unplaced.inspect(|event| event.add_dependant(ticket)).count();
        if missing == 0 {
            self.due.insert(ticket);
        }
        self.places.insert(place(&deferred.queue, ticket));
        match deferred.command {
            Command::Barrier => _ = self.barriers.insert(place(&deferred.queue, ticket)),
            Command::SignalSemaphores(_) => _ = self.signals.insert(ticket),
            _ => {}
        }
        self.commands.insert(ticket, (Arc::new(deferred), missing));
    }

    /// The first command from `start` on that is worth trying. It stays until it is removed.
    pub(super) fn next_due(&mut self, start: Ticket) -> Option<(Ticket, Arc<Deferred>)> {
        loop {
            let ticket = *self.due.range(start..).next()?;
            let (deferred, missing) = &self.commands[&ticket];
            let Deferred { queue, command, wait_for, .. } = &**deferred;
            if !self.holds(queue, command, wait_for, ticket)
                && (*missing == 0 || wait_for.iter().any(|event| event.has_failed()))
            {
                return Some((ticket, deferred.clone()));
            }
            self.due.remove(&ticket);
        }
    }

    /// The command has entered the stream, or has failed.
    pub(super) fn remove(&mut self, ticket: Ticket) {
        let Some((deferred, _)) = self.commands.remove(&ticket) else { return };
        let [first, own, last] = [0, ticket, NEWEST].map(|ticket| place(&deferred.queue, ticket));
        self.due.remove(&ticket);
        self.signals.remove(&ticket);
        self.places.remove(&own);
        if self.places.range(first..own).next().is_none() {
            self.due.extend(self.places.range(own..last).next().map(|next| next.1));
        }
        if self.barriers.remove(&own) {
            let next_barrier = self.barriers.range(own..last).next().unwrap_or(&last);
            self.due.extend(self.places.range(own..=*next_barrier).map(|freed| freed.1));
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

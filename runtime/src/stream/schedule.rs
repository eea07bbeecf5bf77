//! Decides when a command enters the stream, and when its event ends.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::backlog::{Deferred, NEWEST, Ticket};
use super::batch::Completion;
use super::retire::wait_list_failed;
use super::transfer::Route;
use super::{Locked, State, Stream};
use crate::event::SUBMITTED;
use crate::{Command, Event, Queue, Result, Submission, Times, exit, now};

/// An application that is further ahead of the device than this is made to wait, so that memory stays bounded.
const MAX_BATCHES_IN_FLIGHT: usize = 128;

#[derive(Clone, Copy)]
struct Job<'a> {
    queue: &'a Queue,
    command: &'a Command,
    wait_for: &'a [Arc<Event>],
    event: Option<&'a Arc<Event>>,
    ticket: Ticket,
}

enum Attempt {
    /// The command is in the stream, and ends with this batch.
    Placed(u64),
    /// It waits for this batch, or if that is zero for something else.
    NotYet(u64),
    WaitListFailed,
}

impl Stream {
    pub fn enqueue(
        self: &Arc<Self>,
        queue: &Arc<Queue>,
        mut command: Command,
        Submission { wait_for, blocking, wants_event }: Submission,
    ) -> Result<Option<Arc<Event>>> {
        command.simplify(&queue.context.pool);
        let event = wants_event.then(|| Event::of_command(queue));
        let mut stream = self.lock();
        stream.check_device()?;
        let job = Job { queue, command: &command, wait_for, event: event.as_ref(), ticket: NEWEST };
        let is_held = stream.backlog.holds(queue, &command, wait_for, NEWEST);
        match if is_held { Attempt::NotYet(0) } else { stream.attempt(job)? } {
            Attempt::Placed(serial) if blocking => stream.wait_for_batch(serial),
            Attempt::Placed(_) => stream.keep_pace(),
            Attempt::WaitListFailed if blocking => return Err(wait_list_failed()),
            Attempt::WaitListFailed => {
                event.iter().for_each(|event| event.fail(&wait_list_failed(), &mut stream.aftermath.callbacks));
            }
            Attempt::NotYet(blocker) => {
                let event = event.clone().unwrap_or_else(|| Event::of_command(queue));
                event.blocker.store(blocker, Relaxed);
                stream.backlog.add(Deferred {
                    queue: queue.clone(),
                    command,
                    wait_for: wait_for.to_vec(),
                    event: event.clone(),
                });
                if blocking {
                    stream.wait_for_event(&event);
                }
                stream.aftermath.released.push(event.clone());
                if blocking {
                    stream.report_failure(queue)?;
                    event.outcome()?;
                }
            }
        }
        if blocking {
            stream.report_failure(queue)?;
        }
        Ok(event)
    }
}

impl Locked<'_> {
    fn keep_pace(&mut self) {
        self.submit_if_heavy();
        if self.in_flight.len() > MAX_BATCHES_IN_FLIGHT {
            self.wait_for_batch(self.completed + 1);
        }
    }
}

impl State {
    pub fn report_failure(&self, queue: &Queue) -> Result<()> {
        match &self.failure {
            Some((count, error)) if queue.reported_failures.swap(*count, Relaxed) < *count => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// One pass in order is enough for a chain, since a command comes after those that it waits for.
    pub(super) fn run_deferred(&mut self) {
        if self.backlog.is_empty() {
            return;
        }
        let (tail, mut start) = (self.tail(), 0);
        while let Some((ticket, deferred)) = self.backlog.next_due(start) {
            start = ticket + 1;
            let Deferred { queue, command, wait_for, event } = &*deferred;
            match self.attempt(Job { queue, command, wait_for, event: Some(event), ticket }) {
                Ok(Attempt::NotYet(blocker)) => {
                    event.blocker.store(blocker, Relaxed);
                    continue;
                }
                Ok(Attempt::Placed(_)) => self.submit_if_heavy(),
                Ok(Attempt::WaitListFailed) => event.fail(&wait_list_failed(), &mut self.aftermath.callbacks),
                Err(error) => {
                    event.fail(&error, &mut self.aftermath.callbacks);
                    self.note_failure(&error);
                }
            }
            self.backlog.remove(ticket);
            self.aftermath.released.push(deferred);
        }
        if self.tail() != tail || self.recorder.open.as_ref().is_some_and(|batch| !batch.completions.is_empty()) {
            // They may have been flushed long ago.
            self.submit();
        }
    }

    fn attempt(&mut self, job: Job) -> Result<Attempt> {
        if job.wait_for.iter().any(|event| event.has_failed()) {
            return Ok(Attempt::WaitListFailed);
        }
        let mut after = job.queue.last_serial.load(Relaxed);
        for event in job.wait_for.iter().filter(|event| !event.has_ended()) {
            let Some(serial) = event.serial() else { return Ok(Attempt::NotYet(0)) };
            after = after.max(serial);
        }
        if let Command::WaitSemaphores(semaphores) = job.command {
            let signal_is_deferred = self.backlog.has_signal_before(job.ticket);
            for semaphore in semaphores {
                let Some(serial) = semaphore.awaited(signal_is_deferred) else { return Ok(Attempt::NotYet(0)) };
                after = after.max(serial);
            }
        }
        if self.recorder.pool.is_gone() {
            // Exit handlers may still finish, unmap and release.
            let is_harmless =
                matches!(job.command, Command::Marker | Command::Barrier | Command::Nothing | Command::Unmap(_));
            is_harmless.then(|| self.finish_placing(job, after, None)).ok_or_else(exit::too_late)?;
            return Ok(Attempt::Placed(after));
        }
        let timed = job.event.filter(|event| event.is_timed);
        let mut route = self.route_in_order(job.command, timed.map_or(0, |_| after));
        if let Route::After(serial) = route {
            self.submit_through(serial);
            self.retire_finished();
            route = self.route_in_order(job.command, timed.map_or(0, |_| after));
        }
        let earlier_completions = self.recorder.open.as_ref().map(|batch| (batch.serial, batch.completions.len()));
        match route {
            Route::After(serial) => return Ok(Attempt::NotYet(serial)),
            Route::Host => {
                timed.inspect(|event| event.set_times(Times::start_now));
                self.run_on_host(job.command);
                timed.inspect(|event| event.set_times(|times| times.ended = now()));
            }
            Route::Device => {
                self.record(job, timed).inspect_err(|_| self.abandon_command())?;
                after = self.tail();
            }
        }
        self.pass_semaphores(job.command, after);
        self.finish_placing(job, after, earlier_completions);
        Ok(Attempt::Placed(after))
    }

    /// A timed command must not be seen to start before the batch `after` is done.
    fn route_in_order(&self, command: &Command, after: u64) -> Route {
        match self.route(command) {
            Route::Host if !self.is_done(after) => match command {
                Command::Marker | Command::Barrier => Route::Device,
                _ => Route::After(after),
            },
            route => route,
        }
    }

    fn record(&mut self, job: Job, timed: Option<&Arc<Event>>) -> Result<()> {
        if let (Command::Launch(launch), Some(_)) = (job.command, timed)
            && self.recorder.pool.device.workarounds().compiles_at_first_dispatch
        {
            self.recorder.rehearse(launch)?;
        }
        if job.queue.properties().profiling {
            self.recorder.separate()?;
        }
        timed.map_or(Ok(()), |event| self.time(event, false))?;
        self.run_on_device(job.command)?;
        timed.map_or(Ok(()), |event| self.time(event, true))?;
        if matches!(job.command, Command::WaitSemaphores(_) | Command::SignalSemaphores(_)) {
            // They go with the open batch, and timing without a timer has submitted any earlier one.
            self.recorder.batch()?;
        }
        Ok(())
    }

    /// What was recorded of a failed command must not touch the caller's memory after the call returns.
    fn abandon_command(&mut self) {
        while !self.is_done(self.tail()) {
            self.retire_oldest();
        }
    }

    fn finish_placing(&mut self, job: Job, serial: u64, earlier_completions: Option<(u64, usize)>) {
        job.queue.last_serial.store(serial, Relaxed);
        if let (Command::Map(mapping), Some(batch)) = (job.command, self.batch_numbered(serial)) {
            batch.unwritten.add(mapping.addresses.clone());
        }
        let Some(event) = job.event else { return };
        event.place(serial);
        let after = job.wait_for.iter().filter(|event| event.last_status() != 0).cloned().collect();
        let is_submitted = serial < self.recorder.serial;
        let Some(batch) = self.batch_numbered(serial) else { return self.end_event(event.clone(), after, None) };
        let earlier = earlier_completions.filter(|it| it.0 == serial).map_or(0, |it| it.1);
        let covers = if is_submitted { 0 } else { batch.completions.len() - earlier };
        batch.completions.push(Completion::Event { event: event.clone(), after, covers });
        if is_submitted {
            event.advance(SUBMITTED, &mut self.aftermath.callbacks);
        }
    }
}

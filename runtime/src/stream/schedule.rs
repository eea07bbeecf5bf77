//! Decides when a command enters the stream, and when its event ends.

use std::cell::OnceCell;
use std::sync::Arc;

use super::backlog::{Deferred, NEWEST, Ticket};
use super::batch::Completion;
use super::ledger::judge_commands;
use super::retire::inherited_failure;
use super::route::Route;
use super::worker::Worker;
use super::{Locked, State, Stream};
use crate::batch_id::{BatchId, Frontier};
use crate::event::{SUBMITTED, wait_list_failed};
use crate::{Command, Error, Event, Hint, MapAccess, Queue, Result, Submission, Times, exit, now};

/// A queue that is further ahead of the device than this is made to wait, so that memory stays bounded.
const MAX_BATCHES_IN_FLIGHT: usize = 128;
/// Batches that are bounded by time may have a command or two each.
const MAX_PACED_BATCHES_IN_FLIGHT: usize = 1024;

/// A command, or one piece of a bulk transfer, on its way into the stream.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    /// `None` for the first contents of a buffer or an image.
    pub queue: Option<&'a Queue>,
    pub command: &'a Command,
    pub wait_for: &'a [Arc<Event>],
    pub event: &'a OnceCell<Arc<Event>>,
    /// It needs an event if its outcome is not known at once.
    pub blocking_on: Option<&'a Arc<Queue>>,
    pub ticket: Ticket,
    pub is_first_piece: bool,
    pub is_last_piece: bool,
}

pub(super) enum Attempt {
    /// The command is in the stream, or has failed, and ends with this batch.
    Placed(BatchId),
    /// It waits for this batch, or if that is none for something else.
    NotYet(BatchId),
}

/// What has become of a command that is being placed.
pub(super) enum Progress {
    Recorded,
    /// The host has made its copy or its fill, unless that would have read bad data.
    Ran(Option<Error>),
    /// It has nothing to run, or it cannot.
    Skipped(Option<Error>),
}

impl<'a> Job<'a> {
    pub fn new(queue: Option<&'a Queue>, command: &'a Command, event: &'a OnceCell<Arc<Event>>) -> Self {
        let (is_first_piece, is_last_piece) = (true, true);
        Self { queue, command, wait_for: &[], event, blocking_on: None, ticket: NEWEST, is_first_piece, is_last_piece }
    }

    pub fn timed(&self) -> Option<&'a Arc<Event>> {
        self.event.get().filter(|event| event.is_timed)
    }
}

impl Stream {
    pub fn enqueue(
        self: &Arc<Self>,
        queue: &Arc<Queue>,
        mut command: Command,
        Submission { wait_for, blocking, wants_event }: Submission,
    ) -> Result<Option<Arc<Event>>> {
        queue.unreported.note_enqueue(&command);
        command.simplify(&queue.context.pool);
        if wait_for.is_empty()
            && !blocking
            && !wants_event
            && let Some(done) = self.try_plain_launch(queue, &command)
        {
            return done.map(|()| None);
        }
        let event = if wants_event { Event::of_command(queue).into() } else { OnceCell::new() };
        if let Command::Map(mapping) = &command
            && mapping.access != MapAccess::Read
            && !blocking
        {
            mapping.event.get_or_init(|| event.get_or_init(|| Event::untimed(queue)).clone());
        }
        let (is_marker, is_bulk) = (command.is_marker(), command.is_bulk());
        let mut stream = self.lock();
        stream.check_health()?;
        if blocking && wait_for.iter().any(|event| event.has_failed()) {
            return Err(inherited_failure(wait_for).unwrap_or_else(wait_list_failed));
        }
        let blocking_on = (blocking && !is_marker).then_some(queue);
        let job = Job { wait_for, blocking_on, ..Job::new(Some(queue), &command, &event) };
        let polls = queue.hints.throttle != Hint::Low;
        let attempt = match blocking.then(|| stream.read_when_written(job, polls)).flatten() {
            Some(done) => Ok(done),
            None if is_bulk || stream.backlog.holds(queue, &command, wait_for, NEWEST) => {
                Ok(Attempt::NotYet(BatchId::NONE))
            }
            None => stream.attempt(job),
        };
        match attempt {
            Ok(Attempt::Placed(batch)) if blocking => stream.wait_for_batch(batch, polls),
            Ok(Attempt::Placed(batch)) => stream.keep_pace(batch, polls),
            Ok(Attempt::NotYet(blocker)) => {
                let event = event.get_or_init(|| Event::of_command(queue));
                event.set_blocker(blocker);
                let ticket = stream.backlog.add(Deferred::new(queue, command, wait_for, event));
                if blocking {
                    stream.wait_for_event(event);
                } else if is_bulk {
                    // Like the vendors' drivers, we take the data before the call returns if nothing is in the way.
                    stream.run_bulk(|other, _| other == ticket);
                }
            }
            Err(error) => {
                if command.touches_host() {
                    // What was recorded of it must not touch the caller's memory after the call returns.
                    stream.drain();
                }
                return Err(error);
            }
        }
        let health = if blocking { stream.check_health() } else { Ok(()) };
        drop(stream);
        if blocking {
            let own = event.get().map_or(Ok(()), |event| event.outcome());
            let outcome = health.and(own).and_then(|()| queue.unreported.peek(is_marker).map_or(Ok(()), Err));
            outcome.inspect_err(|_| queue.unreported.acknowledge(is_marker))?;
        }
        Ok(event.into_inner().filter(|_| wants_event))
    }
}

impl Stream {
    /// Tight loops are bound by the host, so a launch skips the steps of [`Stream::enqueue`] where none has work to do.
    #[inline]
    fn try_plain_launch(self: &Arc<Self>, queue: &Queue, command: &Command) -> Option<Result<()>> {
        let launch = command.as_launch().filter(|launch| launch.report.is_none() && launch.stopwatch.is_none())?;
        let mut stream = self.lock();
        let is_plain = stream.placement.is_only(queue)
            && stream.lanes.len() == 1
            && stream.backlog.is_empty()
            && !(queue.properties().profiling || stream.paces() || stream.has_doubtful_data())
            && !(stream.is_broken || stream.pool.is_lost() || stream.is_too_late());
        let recorder = Some(&mut stream.lanes[0].recorder).filter(|recorder| is_plain && !recorder.reorders)?;
        Some(recorder.launch(launch).map(|()| {
            let batch = stream.lanes[0].recorder.open.as_mut().expect("the launch is in it");
            batch.ledger.add(Some(queue), command, &Progress::Recorded);
            queue.placed.include(batch.id);
            let id = batch.id;
            stream.keep_pace(id, queue.hints.throttle != Hint::Low);
            if stream.is_open(id) && stream.worker == Worker::Napping && !stream.has_changed {
                // Nothing has happened that the worker must hear of.
                stream.unlock();
                std::mem::forget(stream);
            }
        }))
    }
}

impl Locked<'_> {
    #[inline]
    fn keep_pace(&mut self, batch: BatchId, polls: bool) {
        let lane = batch.lane();
        self.submit_if_heavy(lane);
        let most = if self.paces() { MAX_PACED_BATCHES_IN_FLIGHT } else { MAX_BATCHES_IN_FLIGHT };
        if self.lanes[lane].in_flight.len() > most && !self.is_done(batch) {
            self.wait_for_batch(self.lanes[lane].head(), polls);
        }
    }
}

impl State {
    /// One pass in order is enough for a chain, since a command comes after those that it waits for.
    pub(super) fn run_deferred(&mut self) {
        if self.backlog.is_empty() {
            return;
        }
        let (mut placed, mut start) = (Frontier::default(), 0);
        while let Some((ticket, deferred)) = self.backlog.next_due(start, |_, deferred| !deferred.command.is_bulk()) {
            start = ticket + 1;
            let event = deferred.event.clone().into();
            let job = deferred.job(ticket, &event);
            match self.attempt(job).unwrap_or_else(|error| self.place_failed(job, error)) {
                Attempt::NotYet(blocker) => deferred.event.set_blocker(blocker),
                Attempt::Placed(batch) => {
                    placed.include(batch);
                    self.submit_if_heavy(batch.lane());
                    self.backlog.remove(ticket);
                    self.after_unlock.released.push(deferred);
                }
            }
        }
        // They may have been flushed long ago.
        (0..self.lanes.len()).for_each(|lane| self.flush_through(placed.on(lane)));
    }

    /// The batches that a command must come after, or else the end of this attempt.
    #[inline]
    pub(super) fn predecessors(&mut self, job: Job) -> Result<Frontier, Attempt> {
        let mut after = job.queue.map_or_else(Frontier::default, |queue| {
            let waits_for_all =
                !queue.properties().out_of_order || (job.command.is_marker() && job.wait_for.is_empty());
            if waits_for_all { &queue.placed } else { &queue.barriers }.get()
        });
        if job.wait_for.iter().any(|event| event.has_failed()) {
            return Err(self.refuse(job, after));
        }
        for event in job.wait_for.iter().filter(|event| !event.has_ended()) {
            after.include(event.batch().ok_or(Attempt::NotYet(BatchId::NONE))?);
        }
        if let Command::WaitSemaphores(semaphores) = job.command {
            let signal_is_deferred = self.backlog.has_signal_before(job.ticket);
            for semaphore in semaphores {
                after.include(semaphore.awaited(signal_is_deferred).ok_or(Attempt::NotYet(BatchId::NONE))?);
            }
        }
        Ok(after)
    }

    /// Ends a command whose wait list has failed. One that the application itself cancelled spoils no data.
    fn refuse(&mut self, job: Job, after: Frontier) -> Attempt {
        let Some(error) = inherited_failure(job.wait_for) else {
            job.event.get().inspect(|event| event.cancel(&mut self.after_unlock.callbacks));
            return Attempt::Placed(BatchId::NONE);
        };
        let batch = self.pending(after).next().unwrap_or(BatchId::NONE);
        self.place(job, batch, Progress::Skipped(Some(error)))
    }

    /// Ends a deferred command that could not be recorded, once what was recorded of it has run.
    pub(super) fn place_failed(&mut self, job: Job, error: Error) -> Attempt {
        log::error!("{error}");
        self.place(job, self.lanes[self.placement.last_lane].tail(), Progress::Skipped(Some(error)))
    }

    #[inline]
    pub(super) fn attempt(&mut self, job: Job) -> Result<Attempt> {
        let after = match self.predecessors(job) {
            Ok(after) => after,
            Err(attempt) => return Ok(attempt),
        };
        match self.route(job, after)? {
            Route::After(batch) => Ok(Attempt::NotYet(batch)),
            _ if job.command.ends_a_failed_map() => self.attempt(Job { command: &Command::Nothing, ..job }),
            Route::Device => self.attempt_on_device(job, after),
            Route::Host(batch) => {
                let progress = self.judge_host_work(job.command);
                if !self.pool.is_gone() {
                    run_on_host(job, &progress);
                    self.note_host_work(job.command);
                    self.pass_semaphores(job.command, batch);
                }
                Ok(self.place(job, batch, progress))
            }
        }
    }

    /// A copy or a fill has its effect now; a map or an unmap in place only once the commands before it have run.
    pub(super) fn judge_host_work(&self, command: &Command) -> Progress {
        if command.as_copy().is_none() && !matches!(command, Command::Fill { .. }) {
            return Progress::Skipped(None);
        }
        Progress::Ran(judge_commands(std::slice::from_ref(command), None, &self.poisoned))
    }

    #[inline]
    pub(super) fn attempt_on_device(&mut self, job: Job, after: Frontier) -> Result<Attempt> {
        if self.is_too_late() {
            return Err(exit::too_late());
        }
        self.open_lanes()?;
        if let Some(batch) = self.has_doubtful_data().then(|| self.rewrite_blocker(job.command)).flatten() {
            return Ok(Attempt::NotYet(batch));
        }
        let lane = match self.choose_lane(job.queue, job.command, after) {
            Ok(lane) => lane,
            Err(batch) => return Ok(Attempt::NotYet(batch)),
        };
        if let Some(batch) = self.staging_blocker(lane, job.command).or_else(|| self.timing_blocker(lane, job)) {
            return Ok(Attempt::NotYet(batch));
        }
        let placed = if (self.paces() || !self.poisoned.is_zero())
            && matches!(job.command, Command::Launch(_) | Command::Replay(_))
        {
            self.record_in_pieces(lane, job)?
        } else {
            self.record(lane, job)?;
            self.place(job, self.lanes[lane].recorder.id, Progress::Recorded)
        };
        self.pass_semaphores(job.command, self.lanes[lane].recorder.id);
        if job.timed().is_some() && self.capabilities().timestamp_period.is_none() {
            self.submit(lane);
        }
        Ok(placed)
    }

    /// Leaves the command's end in the lane's open batch.
    #[inline]
    pub(super) fn record(&mut self, lane: usize, job: Job) -> Result<()> {
        if matches!(job.command, Command::WaitSemaphores(_)) {
            // A wait holds up its whole batch.
            self.submit(lane);
        }
        self.lanes[lane].recorder.batch()?;
        if job.queue.is_some_and(|queue| queue.properties().profiling) {
            self.start_timing(lane, job)?;
        }
        let marked = if self.poisoned.is_zero() { Vec::new() } else { self.mark_poisoned_outputs(lane, job.command)? };
        match job.command.as_launch().and_then(|launch| self.stopwatch_to_start(lane, job, launch)) {
            Some(stopwatch) => self.record_timed(lane, job.command, stopwatch)?,
            None => self.lanes[lane].recorder.record_with_host(job.command)?,
        }
        let recorder = &mut self.lanes[lane].recorder;
        recorder.fetch_marked(marked)?;
        let mut reports = job.command.parts().iter().filter_map(|part| part.as_launch()?.report.as_ref());
        if reports.any(|report| report.can_fail()) {
            self.fallible.include(recorder.id);
        }
        job.timed().filter(|_| job.is_last_piece).map_or(Ok(()), |event| self.time(lane, event, true))
    }

    /// Makes a command end with a batch, or now if that is done.
    #[inline]
    pub(super) fn place(&mut self, job: Job, id: BatchId, progress: Progress) -> Attempt {
        if let Some(queue) = job.queue {
            queue.placed.include(id);
            if matches!(job.command, Command::Barrier) {
                queue.barriers.include(id);
            }
        }
        if matches!(progress, Progress::Skipped(Some(_))) {
            self.fallible.include(id);
        }
        let is_submitted = !self.is_open(id);
        let Some(batch) = self.batch_mut(id) else {
            self.end_now(job, progress);
            return Attempt::Placed(id);
        };
        let entry = batch.ledger.len();
        batch.ledger.add(job.queue, job.command, &progress);
        if let Progress::Skipped(failure) = &progress {
            batch.hold_unrecorded(job.command, failure.is_some());
        }
        if let Progress::Ran(Some(error)) | Progress::Skipped(Some(error)) = progress {
            batch.ledger.fail(entry, error);
        }
        if let Command::Map(mapping) = job.command {
            batch.unwritten.add(mapping.addresses.clone());
        }
        job.blocking_on.inspect(|queue| _ = job.event.get_or_init(|| Event::untimed(queue)));
        if let Some(event) = job.event.get() {
            batch.completions.push(if job.is_last_piece {
                event.place(id);
                let after = job.wait_for.iter().filter(|event| event.last_status() != 0).cloned().collect();
                Completion::Event { event: event.clone(), after, entry, is_marker: job.command.is_marker() }
            } else {
                Completion::Piece { event: event.clone(), entry }
            });
            if is_submitted {
                event.advance(SUBMITTED, &mut self.after_unlock.callbacks);
            }
        }
        Attempt::Placed(id)
    }

    fn end_now(&mut self, job: Job, progress: Progress) {
        let failure = match progress {
            Progress::Recorded => None,
            Progress::Ran(failure) => failure,
            Progress::Skipped(failure) => judge_commands(job.command.parts(), failure, &self.poisoned),
        };
        if let Some(error) = &failure {
            job.queue.inspect(|queue| queue.unreported.note(error, job.command.feeds_host()));
            job.blocking_on.inspect(|queue| _ = job.event.get_or_init(|| Event::untimed(queue)));
        }
        if let Some(event) = job.event.get() {
            event.place(BatchId::NONE);
            self.end_event(event.clone(), Vec::new(), failure, job.command.is_marker());
        }
    }
}

/// Needs no lock: the route has checked that the device is not using the memory.
pub(super) fn run_on_host(job: Job, progress: &Progress) {
    job.timed().inspect(|event| event.set_times(Times::start_now));
    match (job.command, job.command.as_copy(), progress) {
        (_, Some((from, to, extent)), Progress::Ran(None)) => to.host().copy_from(from.host(), extent),
        (Command::Fill { to, extent, pattern }, ..) => to.host().memory.part(0, extent[0]).fill(pattern),
        _ => {}
    }
    job.timed().inspect(|event| event.set_times(|times| times.ended = now()));
}

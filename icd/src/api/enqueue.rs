//! What every `clEnqueue*` call has in common: its wait list, its event and its place in a trace.

use runtime::interop::Step;
use runtime::{Command, Submission};

use super::prelude::*;
use super::{Event, Series};

/// `num_events_in_wait_list`, `event_wait_list` and `event`.
pub struct Events {
    wait_list: Handles<Event>,
    event: Out<cl_event>,
}

impl Events {
    /// # Safety
    /// As for [`Handles::from_c`] and [`Out::from_c`].
    pub unsafe fn from_c(_: &'static str, count: cl_uint, wait_list: *const cl_event, event: *mut cl_event) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            Self { wait_list: Handles::from_c("event_wait_list", count, wait_list), event: Out::from_c("event", event) }
        }
    }

    pub fn new(wait_list: Handles<Event>, event: Out<cl_event>) -> Self {
        Self { wait_list, event }
    }

    #[inline]
    pub(super) fn to_wait_for(&self, context: &Context) -> Result<Few<Arc<runtime::Event>>> {
        if self.wait_list.is_absent() {
            return Ok(Few::new());
        }
        let events = self.wait_list.required().map_err(|error| error.with_code(CL_INVALID_EVENT_WAIT_LIST))?;
        let own = |event: &Object<Event>| context.check_owns("an event to wait for", &event.context);
        events.into_iter().map(|event| own(event).map(|()| event.runtime.clone())).collect()
    }
}

/// How a command is enqueued.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub kind: cl_command_type,
    pub is_blocking: bool,
    /// The command's name in a trace.
    pub label: &'a str,
}

impl Request<'_> {
    pub fn new(kind: cl_command_type) -> Self {
        Self { kind, is_blocking: false, label: "" }
    }

    pub fn blocking_if(self, blocking: cl_bool) -> Self {
        Self { is_blocking: blocking != CL_FALSE, ..self }
    }
}

impl Object<Queue> {
    pub fn enqueue(&self, kind: cl_command_type, command: Command, events: &Events) -> Result {
        self.submit(Request::new(kind), command, events)
    }

    #[inline]
    pub fn submit(&self, request: Request, command: Command, events: &Events) -> Result {
        if let Some(around) = self.context.watched.around(&command) {
            return self.submit_between(request, command, around, events);
        }
        let wait_for = &events.to_wait_for(&self.context)?;
        let wants_event = !events.event.is_null() || self.track.is_some();
        let label = if request.label.is_empty() && self.track.is_some() { label(&command) } else { request.label };
        let event =
            self.runtime.enqueue(command, Submission { wait_for, blocking: request.is_blocking, wants_event })?;
        if let Some(event) = event {
            if let Some(track) = self.track {
                track.add_command(label, &event);
            }
            self.give_event(request.kind, event, None, events);
        }
        Ok(())
    }

    /// For a command on imported memory that the application does not acquire and release itself.
    #[cold]
    fn submit_between(
        &self,
        request: Request,
        command: Command,
        [before, after]: [Vec<Command>; 2],
        events: &Events,
    ) -> Result {
        let mut series = Series::new(self, events)?;
        series.add_all(before.into_iter().map(Step::Command))?;
        let timed = series.add(Step::Command(command));
        series.add_all(after.into_iter().map(Step::Command))?;
        let timed = timed?;
        self.give_event(request.kind, series.finish(request.is_blocking)?, Some(timed), events);
        Ok(())
    }

    /// Enqueues a command that hands something to or from another API. It refuses a wait list that has already failed.
    pub fn enqueue_handover(&self, kind: cl_command_type, command: Command, events: &Events) -> Result {
        let has_failed = events.to_wait_for(&self.context)?.iter().any(|event| event.status() < CL_COMPLETE);
        ensure!(!has_failed, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event in event_wait_list has failed");
        self.enqueue(kind, command, events)
    }

    /// A command that calls `work`, and is complete only when that has returned.
    pub fn enqueue_host_work(
        &self,
        kind: cl_command_type,
        work: impl FnOnce() + Send + 'static,
        events: &Events,
    ) -> Result {
        let work = move || {
            work();
            Ok(())
        };
        self.give_event(kind, Series::new(self, events)?.add(Step::Host(Box::new(work)))?, None, events);
        Ok(())
    }

    /// Gives the application an event, if it asked for one. `timed` is the part whose times it reports.
    pub(super) fn give_event(
        &self,
        kind: cl_command_type,
        event: Arc<runtime::Event>,
        timed: Option<Arc<runtime::Event>>,
        events: &Events,
    ) {
        if !events.event.is_null() {
            events.event.write(Object::hand_over(Event::of_command(self, kind, event, timed)));
        }
    }
}

fn label(command: &Command) -> &'static str {
    use runtime::Place::Host;
    match command {
        Command::Copy { from: Host { .. }, .. } => "write",
        Command::Copy { to: Host { .. }, .. } => "read",
        Command::Copy { .. } => "copy",
        Command::Fill { .. } => "fill",
        Command::Map(_) => "map",
        Command::Unmap(_) => "unmap",
        Command::Replay(_) => "command buffer",
        _ => "synchronisation",
    }
}

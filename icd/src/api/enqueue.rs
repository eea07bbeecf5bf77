//! What every `clEnqueue*` call has in common: its wait list, its event and its place in a trace.

use runtime::{Command, Submission};

use super::Event;
use super::prelude::*;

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
    fn to_wait_for(&self, context: &Context) -> Result<Few<Arc<runtime::Event>>> {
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
        let wait_for = &events.to_wait_for(&self.context)?;
        let wants_event = !events.event.is_null() || self.track.is_some();
        let label = if request.label.is_empty() && self.track.is_some() { label(&command) } else { request.label };
        let event =
            self.runtime.enqueue(command, Submission { wait_for, blocking: request.is_blocking, wants_event })?;
        if let Some(event) = event {
            if let Some(track) = self.track {
                track.add_command(label, &event);
            }
            self.give_event(request.kind, event, events);
        }
        Ok(())
    }

    /// For the commands that hand something to or from another API. They refuse a wait list that has already failed.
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
        let enqueue = |wait_for: &[Arc<runtime::Event>]| {
            let event =
                self.runtime.enqueue(Command::Nothing, Submission { wait_for, blocking: false, wants_event: true });
            event.map(|event| event.expect("an event was asked for"))
        };
        let ready = enqueue(&events.to_wait_for(&self.context)?)?;
        let worked = runtime::Event::user(&self.context.runtime);
        let done = enqueue(std::slice::from_ref(&worked))?;
        let run = move |status| {
            if status == CL_COMPLETE {
                work();
            }
            worked.set_status(status).expect("nothing else ends this event");
        };
        ready.on_status(CL_COMPLETE, Box::new(run));
        self.give_event(kind, done, events);
        Ok(())
    }

    fn give_event(&self, kind: cl_command_type, event: Arc<runtime::Event>, events: &Events) {
        if !events.event.is_null() {
            events.event.write(Object::hand_over(Event::of_command(self, kind, event)));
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

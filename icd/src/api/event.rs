//! Events, markers, barriers and profiling.

use runtime::Command;

use super::prelude::*;

type EventCallback = unsafe extern "C" fn(cl_event, cl_int, *mut c_void);

pub struct Event {
    pub runtime: Arc<runtime::Event>,
    pub context: Ref<Context>,
    /// A user event and a fence's have none.
    queue: Option<Ref<Queue>>,
    kind: cl_command_type,
    /// The application asked for times. The runtime also takes them for a trace.
    is_profiled: bool,
    /// The part of a series whose times stand for the whole.
    timed: Option<Arc<runtime::Event>>,
}

impl Kind for Event {
    const TAG: Tag = Tag::Event;
    const NAME: &str = "event";
    const INVALID: cl_int = CL_INVALID_EVENT;

    fn context(this: &Object<Self>) -> Option<Arc<dyn Listener>> {
        Some(this.context.clone())
    }
}

impl Event {
    pub fn of_command(
        queue: &Object<Queue>,
        kind: cl_command_type,
        runtime: Arc<runtime::Event>,
        timed: Option<Arc<runtime::Event>>,
    ) -> Ref<Self> {
        let (context, is_profiled) = (queue.context.clone(), queue.bits() & CL_QUEUE_PROFILING_ENABLE != 0);
        queue.child(Self { runtime, context, queue: Some(queue.to_ref()), kind, is_profiled, timed })
    }

    /// An event whose status the host sets.
    pub fn of_host(context: &Object<Context>, kind: cl_command_type) -> Ref<Self> {
        let runtime = runtime::Event::user(&context.runtime);
        context.child(Self { runtime, context: context.to_ref(), queue: None, kind, is_profiled: false, timed: None })
    }
}

#[entry_point(clCreateUserEvent)]
fn create_user_event(context: Handle<Context>) -> Result<Ref<Event>> {
    Ok(Event::of_host(context.get()?, CL_COMMAND_USER))
}

#[entry_point(clSetUserEventStatus)]
fn set_user_event_status(event: Handle<Event>, status: cl_int) -> Result {
    // A callback may release the event.
    let event = event.get()?.to_ref();
    ensure!(event.kind == CL_COMMAND_USER, CL_INVALID_EVENT, "event is not a user event");
    ensure!(status <= CL_COMPLETE, CL_INVALID_VALUE, "execution_status {status} is neither CL_COMPLETE nor negative");
    Ok(event.runtime.set_status(status)?)
}

#[entry_point(clWaitForEvents)]
fn wait_for_events(event_list: Handles<Event>) -> Result {
    let events = event_list.required()?;
    events.iter().try_for_each(|event| events[0].context.check_owns("an event", &event.context))?;
    // A callback may release an event. One that fails does not end the wait for the others.
    let events: Few<_> = events.into_iter().map(Object::to_ref).collect();
    let in_context = |failure| Error::from(failure).in_context(events[0].context.clone());
    for queue in events[1..].iter().filter_map(|event| event.queue.as_ref()) {
        queue.runtime.flush().map_err(in_context)?;
    }
    events.iter().map(|event| event.runtime.wait()).fold(Ok(()), Result::and).map_err(in_context)
}

#[entry_point(clGetEventInfo)]
fn get_event_info(event: Handle<Event>, name: cl_event_info, info: Info) -> Result {
    let event = event.get()?;
    match name {
        CL_EVENT_COMMAND_QUEUE => info.optional_handle(event.queue.as_deref()),
        CL_EVENT_CONTEXT => info.handle(&event.context),
        CL_EVENT_COMMAND_TYPE => info.uint(event.kind),
        CL_EVENT_COMMAND_EXECUTION_STATUS => info.int(event.runtime.status()),
        CL_EVENT_REFERENCE_COUNT => info.uint(event.reference_count()),
        _ => info.unknown(name),
    }
}

#[entry_point(clSetEventCallback)]
fn set_event_callback(event: Handle<Event>, status: cl_int, notify: Notify<EventCallback>) -> Result {
    let event = event.get()?.to_ref();
    let (function, user_data) = notify.required()?;
    let is_valid = matches!(status, CL_SUBMITTED | CL_RUNNING | CL_COMPLETE);
    ensure!(is_valid, CL_INVALID_VALUE, "command_exec_callback_type {status} is not valid");
    let runtime = event.runtime.clone();
    let tell = move |status| {
        if status < CL_COMPLETE {
            event.runtime.acknowledge_failure();
        }
        // SAFETY: the application gave this function for this purpose, and the closure keeps the event alive.
        unsafe { function(event.handle(), status, user_data.pointer()) }
    };
    runtime.on_status(status, Box::new(tell));
    Ok(())
}

#[entry_point(clRetainEvent)]
fn retain_event(event: Handle<Event>) -> Result {
    event.retain()
}

#[entry_point(clReleaseEvent)]
fn release_event(event: Handle<Event>) -> Result {
    event.release()
}

#[entry_point(clGetEventProfilingInfo)]
fn get_event_profiling_info(event: Handle<Event>, name: cl_profiling_info, info: Info) -> Result {
    let event = event.get()?;
    ensure!(event.is_profiled, CL_PROFILING_INFO_NOT_AVAILABLE, "the event is not of a queue with profiling");
    let times = event.timed.as_ref().unwrap_or(&event.runtime).times();
    let times = times.ok_or_else(|| error!(CL_PROFILING_INFO_NOT_AVAILABLE, "the command is not complete"))?;
    match name {
        CL_PROFILING_COMMAND_QUEUED => info.ulong(times.queued),
        CL_PROFILING_COMMAND_SUBMIT => info.ulong(times.submitted),
        CL_PROFILING_COMMAND_START => info.ulong(times.started),
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => info.ulong(times.ended),
        _ => info.unknown(name),
    }
}

#[entry_point(clEnqueueMarkerWithWaitList)]
fn enqueue_marker_with_wait_list(command_queue: Handle<Queue>, events: Events) -> Result {
    command_queue.get()?.enqueue(CL_COMMAND_MARKER, Command::Marker, &events)
}

#[entry_point(clEnqueueBarrierWithWaitList)]
fn enqueue_barrier_with_wait_list(command_queue: Handle<Queue>, events: Events) -> Result {
    command_queue.get()?.enqueue(CL_COMMAND_BARRIER, Command::Barrier, &events)
}

#[entry_point(clEnqueueMarker)]
fn enqueue_marker(command_queue: Handle<Queue>, event: Out<cl_event>) -> Result {
    command_queue.get()?;
    event.require()?;
    enqueue_marker_with_wait_list(command_queue, Events::new(Handles::absent(), event))
}

#[entry_point(clEnqueueBarrier)]
fn enqueue_barrier(command_queue: Handle<Queue>) -> Result {
    enqueue_barrier_with_wait_list(command_queue, Events::new(Handles::absent(), Out::null()))
}

#[entry_point(clEnqueueWaitForEvents)]
fn enqueue_wait_for_events(command_queue: Handle<Queue>, event_list: Handles<Event>) -> Result {
    command_queue.get()?;
    event_list.required()?;
    enqueue_barrier_with_wait_list(command_queue, Events::new(event_list, Out::null()))
}

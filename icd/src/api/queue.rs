//! Command queues, and what every `clEnqueue*` call has in common.

use std::sync::atomic::{AtomicU64, Ordering};

use runtime::trace::{self, Track};
use runtime::{Command, QueueProperties, Submission};

use super::Event;
use super::prelude::*;

pub const HOST_QUEUE_PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub struct Queue {
    pub runtime: Arc<runtime::Queue>,
    pub context: Ref<Context>,
    bits: AtomicU64,
    given_properties: Vec<cl_queue_properties>,
    /// The queue's row in the trace.
    track: Option<Track>,
}

impl Kind for Queue {
    const TAG: Tag = Tag::Queue;
    const NAME: &str = "command queue";
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;

    fn context(this: &Object<Self>) -> Option<Ref<Context>> {
        Some(this.context.clone())
    }
}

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
    pub fn bits(&self) -> cl_command_queue_properties {
        self.bits.load(Ordering::Relaxed)
    }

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

fn runtime_properties(bits: cl_command_queue_properties) -> Result<QueueProperties> {
    const DEVICE_QUEUE: cl_command_queue_properties = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let is_device_queue = bits & !(CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE_DEFAULT) == DEVICE_QUEUE;
    ensure!(!is_device_queue, CL_INVALID_QUEUE_PROPERTIES, "device-side queues are not supported");
    ensure!(bits & !HOST_QUEUE_PROPERTIES == 0, CL_INVALID_VALUE, "the queue properties {bits:#x} are not valid");
    Ok(QueueProperties {
        out_of_order: bits & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0,
        profiling: bits & CL_QUEUE_PROFILING_ENABLE != 0 || trace::is_on(),
    })
}

fn create(context: &Object<Context>, bits: u64, given_properties: Vec<cl_queue_properties>) -> Result<Ref<Queue>> {
    let runtime = runtime::Queue::new(&context.runtime, runtime_properties(bits)?);
    let track =
        trace::is_on().then(|| Track::new(&format!("queue on {}", context.device.capabilities().identity.name)));
    Ok(context.child(Queue { runtime, context: context.to_ref(), bits: bits.into(), given_properties, track }))
}

#[entry_point(clCreateCommandQueue)]
fn create_queue(
    context: Handle<Context>,
    device: Handle<Device>,
    bits: cl_command_queue_properties,
) -> Result<Ref<Queue>> {
    let context = context.get()?;
    context.check_device(device.get()?)?;
    ensure!(bits & CL_QUEUE_ON_DEVICE == 0, CL_INVALID_VALUE, "this function cannot make a device-side queue");
    create(context, bits, Vec::new())
}

#[entry_point(clCreateCommandQueueWithProperties, clCreateCommandQueueWithPropertiesKHR)]
fn create_queue_with_properties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: Properties<cl_queue_properties>,
) -> Result<Ref<Queue>> {
    let context = context.get()?;
    context.check_device(device.get()?)?;
    let (mut bits, mut has_size) = (0, false);
    let given = properties.parse(CL_INVALID_VALUE, &[], |name, values| {
        match u32::try_from(name) {
            Ok(CL_QUEUE_PROPERTIES) => bits = values[0],
            Ok(CL_QUEUE_SIZE) => has_size = true,
            _ => return Ok(false),
        }
        Ok(true)
    })?;
    ensure!(!has_size || bits & CL_QUEUE_ON_DEVICE != 0, CL_INVALID_VALUE, "only a device-side queue has a size");
    create(context, bits, given)
}

#[entry_point(clRetainCommandQueue)]
fn retain_queue(command_queue: Handle<Queue>) -> Result {
    command_queue.retain()
}

#[entry_point(clReleaseCommandQueue)]
fn release_queue(command_queue: Handle<Queue>) -> Result {
    // The commands' own events report a failure, and the queue must be released in any case.
    if let Err(error) = command_queue.get()?.runtime.flush() {
        log::error!("cannot flush a queue that is being released: {error}");
    }
    command_queue.release()
}

#[entry_point(clGetCommandQueueInfo)]
fn get_queue_info(command_queue: Handle<Queue>, name: cl_command_queue_info, info: Info) -> Result {
    let queue = command_queue.get()?;
    match name {
        CL_QUEUE_CONTEXT => info.handle(&queue.context),
        CL_QUEUE_DEVICE => info.handle(&queue.context.device),
        CL_QUEUE_REFERENCE_COUNT => info.uint(queue.reference_count()),
        CL_QUEUE_PROPERTIES => info.ulong(queue.bits()),
        CL_QUEUE_PROPERTIES_ARRAY => info.list(&queue.given_properties),
        CL_QUEUE_DEVICE_DEFAULT => info.optional_handle::<Queue>(None),
        CL_QUEUE_SIZE => bail!(CL_INVALID_COMMAND_QUEUE, "only a device-side queue has a size"),
        _ => info.unknown(name),
    }
}

#[entry_point(clSetCommandQueueProperty)]
fn set_queue_property(
    command_queue: Handle<Queue>,
    properties: cl_command_queue_properties,
    enable: cl_bool,
    old_properties: Out<cl_command_queue_properties>,
) -> Result {
    let queue = command_queue.get()?;
    runtime_properties(properties)?;
    let old = queue.bits();
    let new = if enable == CL_FALSE { old & !properties } else { old | properties };
    queue.runtime.set_properties(runtime_properties(new)?)?;
    queue.bits.store(new, Ordering::Relaxed);
    old_properties.write(old);
    Ok(())
}

#[entry_point(clFlush)]
fn flush(command_queue: Handle<Queue>) -> Result {
    Ok(command_queue.get()?.runtime.flush()?)
}

#[entry_point(clFinish)]
fn finish(command_queue: Handle<Queue>) -> Result {
    Ok(command_queue.get()?.runtime.finish()?)
}

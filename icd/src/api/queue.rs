//! Command queues.

use std::sync::atomic::{AtomicU64, Ordering};

use runtime::trace::{self, Track};
use runtime::{Hint, QueueHints, QueueProperties};

use super::prelude::*;

pub const HOST_QUEUE_PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub struct Queue {
    pub runtime: Arc<runtime::Queue>,
    pub context: Ref<Context>,
    bits: AtomicU64,
    given_properties: Vec<cl_queue_properties>,
    /// The queue's row in the trace.
    pub(super) track: Option<Track>,
}

impl Kind for Queue {
    const TAG: Tag = Tag::Queue;
    const NAME: &str = "command queue";
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;

    fn context(this: &Object<Self>) -> Option<Arc<dyn Listener>> {
        Some(this.context.clone())
    }
}

impl Queue {
    pub fn bits(&self) -> cl_command_queue_properties {
        self.bits.load(Ordering::Relaxed)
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

/// Both extensions number their levels alike.
fn hint(what: &str, level: cl_queue_properties) -> Result<Hint> {
    match level.try_into() {
        Ok(CL_QUEUE_PRIORITY_HIGH_KHR) => Ok(Hint::High),
        Ok(CL_QUEUE_PRIORITY_MED_KHR) => Ok(Hint::Medium),
        Ok(CL_QUEUE_PRIORITY_LOW_KHR) => Ok(Hint::Low),
        _ => bail!(CL_INVALID_VALUE, "the queue's {what} {level} is not valid"),
    }
}

fn create(
    context: &Object<Context>,
    bits: u64,
    hints: QueueHints,
    given_properties: Vec<cl_queue_properties>,
) -> Result<Ref<Queue>> {
    let runtime = runtime::Queue::new(&context.runtime, runtime_properties(bits)?, hints);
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
    create(context, bits, QueueHints::default(), Vec::new())
}

#[entry_point(clCreateCommandQueueWithProperties, clCreateCommandQueueWithPropertiesKHR)]
fn create_queue_with_properties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: Properties<cl_queue_properties>,
) -> Result<Ref<Queue>> {
    let context = context.get()?;
    context.check_device(device.get()?)?;
    let (mut bits, mut has_size, mut hints) = (0, false, QueueHints::default());
    let given = properties.parse(CL_INVALID_VALUE, &[], |name, values| {
        match u32::try_from(name) {
            _ if name == CL_QUEUE_PRIORITY_KHR => hints.priority = hint("priority", values[0])?,
            _ if name == CL_QUEUE_THROTTLE_KHR => hints.throttle = hint("throttle", values[0])?,
            Ok(CL_QUEUE_PROPERTIES) => bits = values[0],
            Ok(CL_QUEUE_SIZE) => has_size = true,
            _ => return Ok(false),
        }
        Ok(true)
    })?;
    ensure!(!has_size || bits & CL_QUEUE_ON_DEVICE != 0, CL_INVALID_VALUE, "only a device-side queue has a size");
    create(context, bits, hints, given)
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

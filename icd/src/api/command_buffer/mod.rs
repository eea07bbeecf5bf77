//! `cl_khr_command_buffer`. Commands run in the order of recording, which satisfies every sync point and barrier.

mod mutable;
mod record;

use runtime::Command;

pub use mutable::*;
pub use record::*;

use super::prelude::*;

/// `CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR`, which the bindings get wrong.
const MUTABLE_DISPATCH_ASSERTS: cl_command_buffer_properties_khr = 0x12b7;

pub struct CommandBuffer {
    queue: Ref<Queue>,
    properties: Vec<cl_command_buffer_properties_khr>,
    is_mutable: bool,
    asserts: cl_mutable_dispatch_asserts_khr,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// A command's sync point is its index plus one.
    entries: Vec<Entry>,
    is_finalized: bool,
    /// Present once the buffer is finalized and every command has its arguments.
    replay: Option<Arc<runtime::CommandBuffer>>,
}

#[derive(Clone)]
struct Entry {
    /// A mutable launch has none until all its arguments are set.
    command: Option<Command>,
    dispatch: Option<Dispatch>,
}

impl Kind for CommandBuffer {
    const TAG: Tag = Tag::CommandBuffer;
    const NAME: &str = "command buffer";
    const INVALID: cl_int = CL_INVALID_COMMAND_BUFFER_KHR;

    fn context(this: &Object<Self>) -> Option<Arc<dyn Listener>> {
        Some(this.queue.context.clone())
    }
}

impl CommandBuffer {
    fn replay_of(&self, entries: &[Entry]) -> Result<Option<Arc<runtime::CommandBuffer>>> {
        let commands: Option<Vec<_>> = entries.iter().map(|entry| entry.command.clone()).collect();
        let record = |commands| runtime::CommandBuffer::new(&self.queue.context.runtime, commands);
        Ok(commands.map(record).transpose()?)
    }
}

fn only_queue(queues: &Handles<Queue>) -> Result<&Object<Queue>> {
    ensure!(queues.count() == 1, CL_INVALID_VALUE, "num_queues is {}, but must be 1", queues.count());
    Ok(queues.required()?[0])
}

#[entry_point(clCreateCommandBufferKHR)]
fn create_command_buffer(
    queues: Handles<Queue>,
    properties: Properties<cl_command_buffer_properties_khr>,
) -> Result<Ref<CommandBuffer>> {
    let queue = only_queue(&queues)?;
    let (mut flags, mut asserts) = (0, 0);
    let properties = properties.parse(CL_INVALID_VALUE, &[], |name, values| {
        match name {
            CL_COMMAND_BUFFER_FLAGS_KHR => flags = values[0],
            MUTABLE_DISPATCH_ASSERTS => asserts = checked_asserts(values[0])?,
            _ => return Ok(false),
        }
        Ok(true)
    })?;
    let unknown = flags & !(CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR);
    ensure!(unknown == 0, CL_INVALID_VALUE, "CL_COMMAND_BUFFER_FLAGS_KHR has the unknown bits {unknown:#x}");
    let is_mutable = flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0;
    Ok(queue.child(CommandBuffer { queue: queue.to_ref(), properties, is_mutable, asserts, state: Mutex::default() }))
}

#[entry_point(clRetainCommandBufferKHR)]
fn retain_command_buffer(command_buffer: Handle<CommandBuffer>) -> Result {
    command_buffer.retain()
}

#[entry_point(clReleaseCommandBufferKHR)]
fn release_command_buffer(command_buffer: Handle<CommandBuffer>) -> Result {
    command_buffer.release()
}

#[entry_point(clFinalizeCommandBufferKHR)]
fn finalize_command_buffer(command_buffer: Handle<CommandBuffer>) -> Result {
    let buffer = command_buffer.get()?;
    let mut state = buffer.state.lock();
    ensure!(!state.is_finalized, CL_INVALID_OPERATION, "command_buffer is already finalized");
    state.replay = buffer.replay_of(&state.entries)?;
    state.is_finalized = true;
    Ok(())
}

#[entry_point(clEnqueueCommandBufferKHR)]
fn enqueue_command_buffer(queues: Handles<Queue>, command_buffer: Handle<CommandBuffer>, events: Events) -> Result {
    let buffer = command_buffer.get()?;
    let Some(replay) = buffer.state.lock().replay.clone() else {
        bail!(CL_INVALID_OPERATION, "command_buffer is not finalized, or one of its kernels lacks an argument")
    };
    let queue = if queues.is_absent() { &buffer.queue } else { only_queue(&queues)? };
    buffer.queue.context.check_device(&queue.context.device)?;
    buffer.queue.context.check_owns("the queue", &queue.context)?;
    queue.enqueue(CL_COMMAND_COMMAND_BUFFER_KHR, Command::Replay(replay), &events)
}

#[entry_point(clGetCommandBufferInfoKHR)]
fn get_command_buffer_info(
    command_buffer: Handle<CommandBuffer>,
    name: cl_command_buffer_info_khr,
    info: Info,
) -> Result {
    let buffer = command_buffer.get()?;
    match name {
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR => info.uint(1),
        CL_COMMAND_BUFFER_QUEUES_KHR => info.handle(&buffer.queue),
        CL_COMMAND_BUFFER_CONTEXT_KHR => info.handle(&buffer.queue.context),
        CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => info.uint(buffer.reference_count()),
        CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => info.list(&buffer.properties),
        CL_COMMAND_BUFFER_STATE_KHR => info.uint(match *buffer.state.lock() {
            State { replay: Some(_), .. } => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
            State { is_finalized: true, .. } => CL_COMMAND_BUFFER_STATE_FINALIZED_KHR,
            _ => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
        }),
        _ => info.unknown(name),
    }
}

//! Reading, writing, copying and filling buffers.

use runtime::{Command, Pattern, Place};

use super::layout::Layout;
use crate::api::Request;
use crate::api::prelude::*;

#[derive(Clone, Copy)]
pub(super) enum Direction {
    Read,
    Write,
}

impl Direction {
    /// A copy between the host and a memory object, if its flags allow that.
    pub(super) fn transfer(self, memory: &Memory, device: Place, host: Place, extent: [usize; 3]) -> Result<Command> {
        match self {
            Self::Read => memory.flags.check_host_reads().map(|()| Command::Copy { from: device, to: host, extent }),
            Self::Write => memory.flags.check_host_writes().map(|()| Command::Copy { from: host, to: device, extent }),
        }
    }
}

/// # Safety
/// As for [`Layout::in_host`].
unsafe fn enqueue_transfer(
    queue: &Object<Queue>,
    (direction, request): (Direction, Request),
    (buffer, in_buffer): (Handle<Memory>, Result<Layout>),
    (ptr, in_host): (*const c_void, Result<Layout>),
    events: &Events,
) -> Result {
    let (memory, buffer) = buffer.buffer(&queue.context)?;
    let (in_buffer, in_host) = (in_buffer?, in_host?);
    // SAFETY: the caller's promise.
    let host = unsafe { in_host.in_host(ptr) }?;
    let command = direction.transfer(memory, in_buffer.in_buffer(buffer)?, host, in_buffer.extent)?;
    queue.submit(request, command, events)
}

#[entry_point(clEnqueueReadBuffer)]
unsafe fn enqueue_read_buffer(
    command_queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    ptr: *mut c_void,
    events: Events,
) -> Result {
    let how = (Direction::Read, Request::new(CL_COMMAND_READ_BUFFER).blocking_if(blocking));
    let (device, host) = (Layout::range("buffer", offset, size), Layout::range("ptr", 0, size));
    // SAFETY: the application keeps its memory valid until the command is done.
    unsafe { enqueue_transfer(command_queue.get()?, how, (buffer, device), (ptr, host), &events) }
}

#[entry_point(clEnqueueWriteBuffer)]
unsafe fn enqueue_write_buffer(
    command_queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    ptr: *const c_void,
    events: Events,
) -> Result {
    let how = (Direction::Write, Request::new(CL_COMMAND_WRITE_BUFFER).blocking_if(blocking));
    let (device, host) = (Layout::range("buffer", offset, size), Layout::range("ptr", 0, size));
    // SAFETY: the application keeps its memory valid until the command is done.
    unsafe { enqueue_transfer(command_queue.get()?, how, (buffer, device), (ptr, host), &events) }
}

#[entry_point(clEnqueueReadBufferRect)]
unsafe fn enqueue_read_buffer_rect(
    command_queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    buffer_origin: Triple,
    host_origin: Triple,
    region: Triple,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    ptr: *mut c_void,
    events: Events,
) -> Result {
    let how = (Direction::Read, Request::new(CL_COMMAND_READ_BUFFER_RECT).blocking_if(blocking));
    let device = Layout::rectangle("buffer", &buffer_origin, &region, [buffer_row_pitch, buffer_slice_pitch]);
    let host = Layout::rectangle("ptr", &host_origin, &region, [host_row_pitch, host_slice_pitch]);
    // SAFETY: the application keeps its memory valid until the command is done.
    unsafe { enqueue_transfer(command_queue.get()?, how, (buffer, device), (ptr, host), &events) }
}

#[entry_point(clEnqueueWriteBufferRect)]
unsafe fn enqueue_write_buffer_rect(
    command_queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    buffer_origin: Triple,
    host_origin: Triple,
    region: Triple,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    ptr: *const c_void,
    events: Events,
) -> Result {
    let how = (Direction::Write, Request::new(CL_COMMAND_WRITE_BUFFER_RECT).blocking_if(blocking));
    let device = Layout::rectangle("buffer", &buffer_origin, &region, [buffer_row_pitch, buffer_slice_pitch]);
    let host = Layout::rectangle("ptr", &host_origin, &region, [host_row_pitch, host_slice_pitch]);
    // SAFETY: the application keeps its memory valid until the command is done.
    unsafe { enqueue_transfer(command_queue.get()?, how, (buffer, device), (ptr, host), &events) }
}

/// The two ends of a copy.
pub struct Ends<T> {
    pub source: T,
    pub destination: T,
}

impl<T> Ends<T> {
    pub fn new(source: T, destination: T) -> Self {
        Self { source, destination }
    }
}

fn copy_layouts(context: &Context, buffers: &Ends<Handle<Memory>>, layouts: Ends<Result<Layout>>) -> Result<Command> {
    let ((source, from), (destination, to)) = (buffers.source.buffer(context)?, buffers.destination.buffer(context)?);
    let (read, written) = (layouts.source?, layouts.destination?);
    let (from, to) = (read.in_buffer(from)?, written.in_buffer(to)?);
    destination.flags.check_mutable()?;
    let pitches_agree = !source.is(destination) || read.pitches == written.pitches;
    ensure!(pitches_agree, CL_INVALID_VALUE, "a copy within one buffer must have the same pitches at both ends");
    let ((source, read_base), (destination, written_base)) = (source.root(), destination.root());
    let overlaps =
        std::ptr::eq(source, destination) && read.moved_by(read_base).overlaps(&written.moved_by(written_base));
    ensure!(!overlaps, CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    Ok(Command::Copy { from, to, extent: read.extent })
}

pub fn copy_buffer(
    context: &Context,
    buffers: Ends<Handle<Memory>>,
    offsets: Ends<usize>,
    size: usize,
) -> Result<Command> {
    let read = Layout::range("src_buffer", offsets.source, size);
    copy_layouts(context, &buffers, Ends::new(read, Layout::range("dst_buffer", offsets.destination, size)))
}

pub fn copy_buffer_rect(
    context: &Context,
    buffers: Ends<Handle<Memory>>,
    origins: Ends<Triple>,
    region: Triple,
    pitches: Ends<[usize; 2]>,
) -> Result<Command> {
    let read = Layout::rectangle("src_buffer", &origins.source, &region, pitches.source);
    let written = Layout::rectangle("dst_buffer", &origins.destination, &region, pitches.destination);
    copy_layouts(context, &buffers, Ends::new(read, written))
}

#[entry_point(clEnqueueCopyBuffer)]
fn enqueue_copy_buffer(
    command_queue: Handle<Queue>,
    src_buffer: Handle<Memory>,
    dst_buffer: Handle<Memory>,
    src_offset: usize,
    dst_offset: usize,
    size: usize,
    events: Events,
) -> Result {
    let queue = command_queue.get()?;
    let command =
        copy_buffer(&queue.context, Ends::new(src_buffer, dst_buffer), Ends::new(src_offset, dst_offset), size)?;
    queue.enqueue(CL_COMMAND_COPY_BUFFER, command, &events)
}

#[entry_point(clEnqueueCopyBufferRect)]
fn enqueue_copy_buffer_rect(
    command_queue: Handle<Queue>,
    src_buffer: Handle<Memory>,
    dst_buffer: Handle<Memory>,
    src_origin: Triple,
    dst_origin: Triple,
    region: Triple,
    src_row_pitch: usize,
    src_slice_pitch: usize,
    dst_row_pitch: usize,
    dst_slice_pitch: usize,
    events: Events,
) -> Result {
    let queue = command_queue.get()?;
    let (buffers, origins) = (Ends::new(src_buffer, dst_buffer), Ends::new(src_origin, dst_origin));
    let pitches = Ends::new([src_row_pitch, src_slice_pitch], [dst_row_pitch, dst_slice_pitch]);
    let command = copy_buffer_rect(&queue.context, buffers, origins, region, pitches)?;
    queue.enqueue(CL_COMMAND_COPY_BUFFER_RECT, command, &events)
}

/// A fill's `pattern` and `pattern_size`, the one pair that has the pointer first.
///
/// # Safety
/// `pattern` is null or has `size` bytes.
pub unsafe fn fill_pattern(pattern: *const c_void, size: usize) -> Result<Pattern> {
    ensure!(
        size.is_power_of_two() && size <= 128,
        CL_INVALID_VALUE,
        "pattern_size {size} is not a power of two up to 128"
    );
    // SAFETY: the caller's promise.
    unsafe { array::<u8>("pattern", pattern.cast(), size) }.map(Pattern::from_slice)
}

/// `start` is the offset or the address of `to`.
pub(super) fn fill(to: Place, start: usize, size: usize, pattern: Pattern) -> Result<Command> {
    let unit = pattern.len();
    let is_whole = start.is_multiple_of(unit) && size.is_multiple_of(unit);
    ensure!(
        is_whole,
        CL_INVALID_VALUE,
        "the start {start} and the size {size} must be multiples of pattern_size {unit}"
    );
    Ok(Command::Fill { to, extent: [size, 1, 1], pattern })
}

pub fn fill_buffer(
    context: &Context,
    buffer: Handle<Memory>,
    pattern: Result<Pattern>,
    offset: usize,
    size: usize,
) -> Result<Command> {
    let (memory, buffer) = buffer.buffer(context)?;
    memory.flags.check_mutable()?;
    fill(Layout::range("buffer", offset, size)?.in_buffer(buffer)?, offset, size, pattern?)
}

#[entry_point(clEnqueueFillBuffer)]
unsafe fn enqueue_fill_buffer(
    command_queue: Handle<Queue>,
    buffer: Handle<Memory>,
    pattern: *const c_void,
    pattern_size: usize,
    offset: usize,
    size: usize,
    events: Events,
) -> Result {
    let queue = command_queue.get()?;
    // SAFETY: the application's pattern has this size.
    let pattern = unsafe { fill_pattern(pattern, pattern_size) };
    queue.enqueue(CL_COMMAND_FILL_BUFFER, fill_buffer(&queue.context, buffer, pattern, offset, size)?, &events)
}

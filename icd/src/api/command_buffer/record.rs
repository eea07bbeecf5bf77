//! The `clCommand*` functions. Each checks its command with the same code as its `clEnqueue*` twin.

use runtime::{Command, Place};

use super::{CommandBuffer, Dispatch, Entry};
use crate::api::prelude::*;
use crate::api::{self, Ends, Kernel};

/// The last four parameters: sync points to wait for, and places for the command's own and for its handle.
pub struct SyncPoints {
    count: cl_uint,
    wait_list: *const cl_sync_point_khr,
    sync_point: Out<cl_sync_point_khr>,
    mutable_handle: Out<cl_mutable_command_khr>,
}

impl SyncPoints {
    /// # Safety
    /// Each pointer is null or valid as the specification describes.
    pub unsafe fn from_c(
        name: &'static str,
        count: cl_uint,
        wait_list: *const cl_sync_point_khr,
        sync_point: *mut cl_sync_point_khr,
        mutable_handle: *mut cl_mutable_command_khr,
    ) -> Self {
        // SAFETY: the caller's promise.
        let (sync_point, mutable_handle) =
            unsafe { (Out::from_c(name, sync_point), Out::from_c(name, mutable_handle)) };
        Self { count, wait_list, sync_point, mutable_handle }
    }

    fn check(&self, recorded: usize) -> Result {
        const INVALID: cl_int = CL_INVALID_SYNC_POINT_WAIT_LIST_KHR;
        // SAFETY: the promise to `from_c`.
        let points = unsafe { counted("sync_point_wait_list", self.wait_list, self.count) };
        for &point in points.map_err(|error| error.with_code(INVALID))? {
            ensure!(
                (1..=recorded).contains(&(point as usize)),
                INVALID,
                "{point} is not a sync point of command_buffer"
            );
        }
        Ok(())
    }
}

/// `make` is given the command's index.
fn record_entry(
    command_buffer: &Handle<CommandBuffer>,
    command_queue: &Handle<Queue>,
    points: &SyncPoints,
    make: impl FnOnce(&Object<CommandBuffer>, usize) -> Result<Entry>,
) -> Result {
    let buffer = command_buffer.get()?;
    ensure!(command_queue.is_null(), CL_INVALID_COMMAND_QUEUE, "command_queue must be null");
    let mut state = buffer.state.lock();
    ensure!(!state.is_finalized, CL_INVALID_OPERATION, "command_buffer is finalized");
    points.check(state.entries.len())?;
    let entry = make(buffer, state.entries.len())?;
    match &entry.dispatch {
        Some(dispatch) => points.mutable_handle.write(dispatch.handle()),
        None => ensure!(points.mutable_handle.is_null(), CL_INVALID_VALUE, "only a kernel has a mutable_handle"),
    }
    state.entries.push(entry);
    points.sync_point.write(state.entries.len() as cl_sync_point_khr);
    Ok(())
}

fn record(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<cl_command_properties_khr>,
    points: SyncPoints,
    make: impl FnOnce(&Context) -> Result<Command>,
) -> Result {
    record_entry(&command_buffer, &command_queue, &points, |buffer, _| {
        properties.parse(CL_INVALID_VALUE, &[], |_, _| Ok(false))?;
        let command = make(&buffer.queue.context)?;
        let is_on_host = matches!(
            command,
            Command::Copy { from: Place::Host { .. }, .. }
                | Command::Copy { to: Place::Host { .. }, .. }
                | Command::Fill { to: Place::Host { .. }, .. }
        );
        ensure!(!is_on_host, CL_INVALID_VALUE, "a recorded command can only use pointers from clSVMAlloc");
        Ok(Entry { command: Some(command), dispatch: None })
    })
}

#[entry_point(clCommandNDRangeKernelKHR)]
unsafe fn record_nd_range_kernel(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<cl_command_properties_khr>,
    kernel: Handle<Kernel>,
    work_dim: cl_uint,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    points: SyncPoints,
) -> Result {
    record_entry(&command_buffer, &command_queue, &points, |buffer, index| {
        let context = &buffer.queue.context;
        kernel.in_context(context)?;
        // SAFETY: the application's arrays have `work_dim` elements.
        let range = unsafe { api::nd_range(&context.device, work_dim, offset, global, local) }?;
        let dispatch = Dispatch::new(buffer, index, kernel.get()?, range, &properties)?;
        Ok(Entry { command: dispatch.command(buffer)?, dispatch: Some(dispatch) })
    })
}

#[entry_point(clCommandBarrierWithWaitListKHR)]
fn record_barrier(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<cl_command_properties_khr>,
    points: SyncPoints,
) -> Result {
    record(command_buffer, command_queue, properties, points, |_| Ok(Command::Nothing))
}

#[entry_point(clCommandCopyBufferKHR)]
fn record_copy_buffer(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<cl_command_properties_khr>,
    src_buffer: Handle<Memory>,
    dst_buffer: Handle<Memory>,
    src_offset: usize,
    dst_offset: usize,
    size: usize,
    points: SyncPoints,
) -> Result {
    record(command_buffer, command_queue, properties, points, |context| {
        api::copy_buffer(context, Ends::new(src_buffer, dst_buffer), Ends::new(src_offset, dst_offset), size)
    })
}

#[entry_point(clCommandCopyBufferRectKHR)]
fn record_copy_buffer_rect(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<cl_command_properties_khr>,
    src_buffer: Handle<Memory>,
    dst_buffer: Handle<Memory>,
    src_origin: Triple,
    dst_origin: Triple,
    region: Triple,
    src_row_pitch: usize,
    src_slice_pitch: usize,
    dst_row_pitch: usize,
    dst_slice_pitch: usize,
    points: SyncPoints,
) -> Result {
    record(command_buffer, command_queue, properties, points, |context| {
        let (buffers, origins) = (Ends::new(src_buffer, dst_buffer), Ends::new(src_origin, dst_origin));
        let pitches = Ends::new([src_row_pitch, src_slice_pitch], [dst_row_pitch, dst_slice_pitch]);
        api::copy_buffer_rect(context, buffers, origins, region, pitches)
    })
}

#[entry_point(clCommandCopyBufferToImageKHR)]
fn record_copy_buffer_to_image(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<cl_command_properties_khr>,
    src_buffer: Handle<Memory>,
    dst_image: Handle<Memory>,
    src_offset: usize,
    dst_origin: Triple,
    region: Triple,
    points: SyncPoints,
) -> Result {
    record(command_buffer, command_queue, properties, points, |context| {
        api::copy_buffer_to_image(context, Ends::new(src_buffer, dst_image), src_offset, dst_origin, region)
    })
}

#[entry_point(clCommandCopyImageKHR)]
fn record_copy_image(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<cl_command_properties_khr>,
    src_image: Handle<Memory>,
    dst_image: Handle<Memory>,
    src_origin: Triple,
    dst_origin: Triple,
    region: Triple,
    points: SyncPoints,
) -> Result {
    record(command_buffer, command_queue, properties, points, |context| {
        api::copy_image(context, Ends::new(src_image, dst_image), Ends::new(src_origin, dst_origin), region)
    })
}

#[entry_point(clCommandCopyImageToBufferKHR)]
fn record_copy_image_to_buffer(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<cl_command_properties_khr>,
    src_image: Handle<Memory>,
    dst_buffer: Handle<Memory>,
    src_origin: Triple,
    region: Triple,
    dst_offset: usize,
    points: SyncPoints,
) -> Result {
    record(command_buffer, command_queue, properties, points, |context| {
        api::copy_image_to_buffer(context, Ends::new(src_image, dst_buffer), src_origin, region, dst_offset)
    })
}

#[entry_point(clCommandFillBufferKHR)]
unsafe fn record_fill_buffer(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<cl_command_properties_khr>,
    buffer: Handle<Memory>,
    pattern: *const c_void,
    pattern_size: usize,
    offset: usize,
    size: usize,
    points: SyncPoints,
) -> Result {
    record(command_buffer, command_queue, properties, points, |context| {
        // SAFETY: the application's pattern has this size.
        let pattern = unsafe { api::fill_pattern(pattern, pattern_size) };
        api::fill_buffer(context, buffer, pattern, offset, size)
    })
}

#[entry_point(clCommandFillImageKHR)]
unsafe fn record_fill_image(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<cl_command_properties_khr>,
    image: Handle<Memory>,
    fill_color: *const c_void,
    origin: Triple,
    region: Triple,
    points: SyncPoints,
) -> Result {
    record(command_buffer, command_queue, properties, points, |context| {
        // SAFETY: the application's colour has four components.
        unsafe { api::fill_image(context, image, fill_color, origin, region) }
    })
}

#[entry_point(clCommandSVMMemcpyKHR)]
unsafe fn record_svm_memcpy(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<cl_command_properties_khr>,
    dst_ptr: *mut c_void,
    src_ptr: *const c_void,
    size: usize,
    points: SyncPoints,
) -> Result {
    record(command_buffer, command_queue, properties, points, |context| {
        context.require_svm()?;
        // SAFETY: `record` refuses a command on host memory.
        unsafe { api::svm_copy(context, Ends::new(src_ptr, dst_ptr), size) }
    })
}

#[entry_point(clCommandSVMMemFillKHR)]
unsafe fn record_svm_fill(
    command_buffer: Handle<CommandBuffer>,
    command_queue: Handle<Queue>,
    properties: Properties<cl_command_properties_khr>,
    svm_ptr: *mut c_void,
    pattern: *const c_void,
    pattern_size: usize,
    size: usize,
    points: SyncPoints,
) -> Result {
    record(command_buffer, command_queue, properties, points, |context| {
        context.require_svm()?;
        // SAFETY: the application's pattern has this size, and `record` refuses a command on host memory.
        unsafe { api::svm_fill(context, svm_ptr, api::fill_pattern(pattern, pattern_size), size) }
    })
}

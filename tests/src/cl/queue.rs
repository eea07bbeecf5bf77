//! Queues, commands and events. Offsets and sizes are in bytes.

use std::ptr::{null, null_mut};

use bytemuck::Pod;
pub use clvk_kernel_file::Range;
use opencl_sys::*;

use super::{Buffer, Cl, Context, Kernel, Status, check, create, handle, query_one};
use crate::cl;

handle!(Queue, cl_command_queue, clReleaseCommandQueue, clGetCommandQueueInfo);
handle!(Event, cl_event, clReleaseEvent, clGetEventInfo);

fn null_if_empty<T>(values: &[T]) -> *const T {
    if values.is_empty() { null() } else { values.as_ptr() }
}

/// Runs a `clEnqueue*` call, given as a function of its wait list's length, its wait list and its event.
pub fn enqueue(
    after: &[&Event],
    call: impl FnOnce(cl_uint, *const cl_event, *mut cl_event) -> Status,
) -> Result<Event, Status> {
    let after: Vec<_> = after.iter().map(|event| event.0).collect();
    let mut event = null_mut();
    check(call(after.len() as cl_uint, null_if_empty(&after), &mut event)).map(|()| Event(event))
}

impl Cl {
    #[track_caller]
    pub fn new_queue(&self, properties: cl_command_queue_properties) -> Queue {
        Queue::try_new(&self.context, self.device, properties).expect("clCreateCommandQueue")
    }

    #[track_caller]
    pub fn user_event(&self) -> Event {
        // SAFETY: the context is live.
        Event(
            create(|status| unsafe { cl!(clCreateUserEvent)(self.context.raw(), status) }).expect("clCreateUserEvent"),
        )
    }
}

impl Queue {
    pub(super) fn try_new(
        context: &Context,
        device: cl_device_id,
        properties: cl_command_queue_properties,
    ) -> Result<Self, Status> {
        // SAFETY: the context is live, and the device is its own.
        create(|status| unsafe { cl!(clCreateCommandQueue)(context.raw(), device, properties, status) }).map(Self)
    }

    pub fn try_launch(&self, kernel: &Kernel, range: impl Into<Range>, after: &[&Event]) -> Result<Event, Status> {
        let Range { global, local, offset } = &range.into();
        assert!([local, offset].iter().all(|sizes| sizes.is_empty() || sizes.len() == global.len()));
        // SAFETY: each array is null or has one entry per dimension.
        enqueue(after, |count, list, event| unsafe {
            let (dimensions, offset, local) = (global.len() as cl_uint, null_if_empty(offset), null_if_empty(local));
            cl!(clEnqueueNDRangeKernel)(
                self.0,
                kernel.raw(),
                dimensions,
                offset,
                global.as_ptr(),
                local,
                count,
                list,
                event,
            )
        })
    }

    /// A blocking read of `count` values.
    pub fn try_read<T: Pod>(&self, buffer: &Buffer, offset: usize, count: usize) -> Result<Vec<T>, Status> {
        let mut values = vec![T::zeroed(); count];
        let (size, host) = (size_of_val(&values[..]), values.as_mut_ptr().cast());
        // SAFETY: the read blocks, and `values` has `size` bytes.
        check(unsafe {
            cl!(clEnqueueReadBuffer)(self.0, buffer.raw(), CL_TRUE, offset, size, host, 0, null(), null_mut())
        })?;
        Ok(values)
    }

    /// A blocking write.
    pub fn try_write<T: Pod>(&self, buffer: &Buffer, offset: usize, values: &[T]) -> Result<(), Status> {
        let (size, host) = (size_of_val(values), values.as_ptr().cast());
        // SAFETY: the write blocks, and `values` has `size` bytes.
        check(unsafe {
            cl!(clEnqueueWriteBuffer)(self.0, buffer.raw(), CL_TRUE, offset, size, host, 0, null(), null_mut())
        })
    }

    pub fn try_copy(
        &self,
        (from, from_offset): (&Buffer, usize),
        (to, to_offset): (&Buffer, usize),
        size: usize,
        after: &[&Event],
    ) -> Result<Event, Status> {
        // SAFETY: the objects are live.
        enqueue(after, |count, list, event| unsafe {
            cl!(clEnqueueCopyBuffer)(self.0, from.raw(), to.raw(), from_offset, to_offset, size, count, list, event)
        })
    }

    pub fn try_fill<T: Pod>(
        &self,
        (buffer, offset): (&Buffer, usize),
        pattern: T,
        size: usize,
        after: &[&Event],
    ) -> Result<Event, Status> {
        // SAFETY: the pattern comes with its size, and is copied before the call returns.
        enqueue(after, |count, list, event| unsafe {
            let pattern = (&raw const pattern).cast();
            cl!(clEnqueueFillBuffer)(self.0, buffer.raw(), pattern, size_of::<T>(), offset, size, count, list, event)
        })
    }

    /// Maps for reading and writing, calls `access`, and enqueues the unmap.
    pub fn try_map(
        &self,
        (buffer, offset): (&Buffer, usize),
        size: usize,
        access: impl FnOnce(&mut [u8]),
    ) -> Result<Event, Status> {
        let flags = CL_MAP_READ | CL_MAP_WRITE;
        // SAFETY: the objects are live.
        let mapped = create(|status| unsafe {
            cl!(clEnqueueMapBuffer)(self.0, buffer.raw(), CL_TRUE, flags, offset, size, 0, null(), null_mut(), status)
        })?;
        // SAFETY: the blocking map has given the host these `size` bytes until the unmap.
        access(unsafe { std::slice::from_raw_parts_mut(mapped.cast(), size) });
        // SAFETY: the pointer is the one that the map returned.
        enqueue(&[], |count, list, event| unsafe {
            cl!(clEnqueueUnmapMemObject)(self.0, buffer.raw(), mapped, count, list, event)
        })
    }

    pub fn try_marker(&self, after: &[&Event]) -> Result<Event, Status> {
        // SAFETY: the objects are live.
        enqueue(after, |count, list, event| unsafe { cl!(clEnqueueMarkerWithWaitList)(self.0, count, list, event) })
    }

    pub fn try_flush(&self) -> Result<(), Status> {
        // SAFETY: the queue is live.
        check(unsafe { cl!(clFlush)(self.0) })
    }

    pub fn try_finish(&self) -> Result<(), Status> {
        // SAFETY: the queue is live.
        check(unsafe { cl!(clFinish)(self.0) })
    }

    #[track_caller]
    pub fn finish(&self) {
        self.try_finish().expect("clFinish");
    }
}

impl Event {
    pub fn status(&self) -> cl_int {
        self.info(CL_EVENT_COMMAND_EXECUTION_STATUS)
    }

    pub fn try_wait(&self) -> Result<(), Status> {
        // SAFETY: the list has one live event.
        check(unsafe { cl!(clWaitForEvents)(1, &self.0) })
    }

    /// Completes or fails a user event.
    #[track_caller]
    pub fn set_status(&self, status: cl_int) {
        // SAFETY: the event is live.
        check(unsafe { cl!(clSetUserEventStatus)(self.0, status) }).expect("clSetUserEventStatus");
    }

    /// A profiling counter, in nanoseconds.
    pub fn time(&self, name: cl_profiling_info) -> u64 {
        // SAFETY: `query_one` passes a buffer with its size.
        query_one(|size, value, written| unsafe { cl!(clGetEventProfilingInfo)(self.0, name, size, value, written) })
    }
}

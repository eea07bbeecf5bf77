//! Running kernels.

use runtime::{Command, NdRange};

use super::prelude::*;
use super::{Kernel, Request};

/// Since OpenCL 2.1 a missing global size is an empty range.
///
/// # Safety
/// Each array is null or has `work_dim` elements.
#[inline]
pub unsafe fn nd_range(
    device: &Device,
    work_dim: cl_uint,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
) -> Result<NdRange> {
    ensure!((1..=3).contains(&work_dim), CL_INVALID_WORK_DIMENSION, "work_dim is {work_dim}, not 1, 2 or 3");
    let bits = device.target().address_bits();
    let largest = u64::MAX >> (64 - bits.min(usize::BITS));
    let (mut starts, mut sizes, mut group) = ([0; 3], [1; 3], [1; 3]);
    for axis in 0..work_dim as usize {
        // SAFETY: the caller's promise.
        let read = |array: *const usize| if array.is_null() { 0 } else { unsafe { array.add(axis).read_unaligned() } };
        let (start, size) = (read(offset) as u64, read(global) as u64);
        ensure!(size <= largest, CL_INVALID_GLOBAL_WORK_SIZE, "global_work_size {size} needs more than {bits} bits");
        ensure!(start <= largest - size, CL_INVALID_GLOBAL_OFFSET, "ids from {start} need more than {bits} bits");
        (starts[axis], sizes[axis], group[axis]) = (start, size, read(local) as u64);
    }
    Ok(NdRange { dimensions: work_dim, offset: starts, global: sizes, local: (!local.is_null()).then_some(group) })
}

impl Handle<Kernel> {
    #[inline]
    pub fn in_context(&self, context: &Context) -> Result<&runtime::Kernel> {
        let kernel = self.get()?;
        context.check_owns("the kernel", &kernel.context)?;
        Ok(&kernel.runtime)
    }
}

#[inline]
fn launch(
    queue: &Object<Queue>,
    kind: cl_command_type,
    kernel: &runtime::Kernel,
    range: &NdRange,
    events: &Events,
) -> Result {
    let request = Request { label: &kernel.signature().name, ..Request::new(kind) };
    queue.submit(request, Command::Launch(kernel.launch(range)?), events)
}

#[entry_point(clEnqueueNDRangeKernel)]
unsafe fn enqueue_nd_range_kernel(
    command_queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    work_dim: cl_uint,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    events: Events,
) -> Result {
    let queue = command_queue.get()?;
    let kernel = kernel.in_context(&queue.context)?;
    // SAFETY: the application's arrays have `work_dim` elements.
    let range = unsafe { nd_range(&queue.context.device, work_dim, offset, global, local) }?;
    launch(queue, CL_COMMAND_NDRANGE_KERNEL, kernel, &range, &events)
}

#[entry_point(clEnqueueTask)]
fn enqueue_task(command_queue: Handle<Queue>, kernel: Handle<Kernel>, events: Events) -> Result {
    let queue = command_queue.get()?;
    let range = NdRange { dimensions: 1, offset: [0; 3], global: [1; 3], local: Some([1; 3]) };
    launch(queue, CL_COMMAND_TASK, kernel.in_context(&queue.context)?, &range, &events)
}

#[entry_point(clGetKernelSuggestedLocalWorkSize, clGetKernelSuggestedLocalWorkSizeKHR)]
unsafe fn get_suggested_local_size(
    command_queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    work_dim: cl_uint,
    offset: *const usize,
    global: *const usize,
    suggested: *mut usize,
) -> Result {
    let context = &command_queue.get()?.context;
    let kernel = kernel.in_context(context)?;
    // SAFETY: the application's arrays have `work_dim` elements.
    let range = unsafe { nd_range(&context.device, work_dim, offset, global, std::ptr::null()) }?;
    ensure!(!range.global.contains(&0), CL_INVALID_GLOBAL_WORK_SIZE, "global_work_size is null or has a zero");
    ensure!(!suggested.is_null(), CL_INVALID_VALUE, "suggested_local_work_size is null");
    let size = kernel.suggested_local_size(&range)?.map(|size| size as usize);
    // SAFETY: so has this one.
    unsafe { suggested.copy_from_nonoverlapping(size.as_ptr(), work_dim as usize) };
    Ok(())
}

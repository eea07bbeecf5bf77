//! Sums squares on the first OpenCL device.

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

const SOURCE: &str = "
kernel void square(global int *values) {
    size_t i = get_global_id(0);
    values[i] *= values[i];
}";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::new(*get_all_devices(CL_DEVICE_TYPE_ALL)?.first().ok_or("there is no OpenCL device")?);
    let context = Context::from_device(&device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let kernel = Kernel::create(&Program::create_and_build_from_source(&context, SOURCE, "")?, "square")?;
    let mut values: Vec<i32> = (0..1000).collect();
    // SAFETY: the buffer, the range and the read all have the length of `values`, and the read blocks.
    unsafe {
        let buffer = Buffer::<i32>::create(&context, CL_MEM_COPY_HOST_PTR, values.len(), values.as_mut_ptr().cast())?;
        ExecuteKernel::new(&kernel).set_arg(&buffer).set_global_work_size(values.len()).enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut values, &[])?;
    }
    println!("The squares add up to {} on {}.", values.iter().sum::<i32>(), device.name()?);
    Ok(())
}

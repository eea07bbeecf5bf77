//! Entry points of features that no device offers. Each gives the error that the specification has for that case.

use super::prelude::*;
use super::{ObjectCallback, Program};

type NativeKernel = unsafe extern "C" fn(*mut c_void);

fn not_supported<T>(code: cl_int, feature: &str) -> Result<T> {
    bail!(code, "{feature} are not supported")
}

#[entry_point(clCreateSubDevices)]
fn create_sub_devices(
    device: Handle<Device>,
    _: *const cl_device_partition_property,
    _: OutList<cl_device_id>,
) -> Result {
    device.get()?;
    not_supported(CL_INVALID_VALUE, "sub-devices")
}

#[entry_point(clCreateSubDevicesEXT)]
fn create_sub_devices_ext(device: Handle<Device>, _: *const u64, devices: OutList<cl_device_id>) -> Result {
    create_sub_devices(device, std::ptr::null(), devices)
}

#[entry_point(clSetDefaultDeviceCommandQueue)]
fn set_default_device_queue(context: Handle<Context>, device: Handle<Device>, _: Handle<Queue>) -> Result {
    context.get()?.check_device(device.get()?)?;
    not_supported(CL_INVALID_OPERATION, "device-side queues")
}

#[entry_point(clCreatePipe)]
fn create_pipe(
    context: Handle<Context>,
    _: cl_mem_flags,
    _: cl_uint,
    _: cl_uint,
    _: *const isize,
) -> Result<Ref<Memory>> {
    context.get()?;
    not_supported(CL_INVALID_OPERATION, "pipes")
}

#[entry_point(clGetPipeInfo)]
fn get_pipe_info(_: Handle<Memory>, _: cl_pipe_info, _: Info) -> Result {
    not_supported(CL_INVALID_MEM_OBJECT, "pipes")
}

#[entry_point(clCreateProgramWithBuiltInKernels)]
fn create_with_built_in_kernels(
    context: Handle<Context>,
    device_list: Handles<Device>,
    _: Text,
) -> Result<Ref<Program>> {
    context.get()?.check_devices(&device_list.required()?)?;
    not_supported(CL_INVALID_VALUE, "built-in kernels")
}

#[entry_point(clSetProgramReleaseCallback)]
fn set_program_release_callback(program: Handle<Program>, _: Notify<ObjectCallback>) -> Result {
    program.get()?;
    not_supported(CL_INVALID_OPERATION, "destructors of program-scope variables")
}

#[entry_point(clEnqueueNativeKernel)]
fn enqueue_native_kernel(
    command_queue: Handle<Queue>,
    _: Option<NativeKernel>,
    _: *mut c_void,
    _: usize,
    _: Handles<Memory>,
    _: *mut *const c_void,
    _: Events,
) -> Result {
    command_queue.get()?;
    not_supported(CL_INVALID_OPERATION, "native kernels")
}

#[entry_point(clCreateEventFromGLsyncKHR)]
fn create_event_from_gl_sync(context: Handle<Context>, _: cl_GLsync) -> Result<*mut c_void> {
    context.get()?.graphics.share_group()?;
    not_supported(CL_INVALID_OPERATION, "events from OpenGL's fences, unlike EGL's,")
}

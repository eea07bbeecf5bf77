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

const GL_OBJECTS: &str = "OpenGL and EGL objects";

#[entry_point(clGetGLContextInfoKHR)]
fn get_gl_context_info(_: Properties<cl_context_properties>, _: cl_uint, _: Info) -> Result {
    not_supported(CL_INVALID_OPERATION, GL_OBJECTS)
}

#[entry_point(clCreateFromGLBuffer, clCreateFromGLRenderbuffer)]
fn create_from_gl_buffer(_: Handle<Context>, _: cl_mem_flags, _: cl_uint) -> Result<Ref<Memory>> {
    not_supported(CL_INVALID_CONTEXT, GL_OBJECTS)
}

#[entry_point(clCreateFromGLTexture, clCreateFromGLTexture2D, clCreateFromGLTexture3D)]
fn create_from_gl_texture(
    _: Handle<Context>,
    _: cl_mem_flags,
    _: cl_uint,
    _: cl_int,
    _: cl_uint,
) -> Result<Ref<Memory>> {
    not_supported(CL_INVALID_CONTEXT, GL_OBJECTS)
}

#[entry_point(clGetGLObjectInfo)]
fn get_gl_object_info(memobj: Handle<Memory>, _: Out<cl_uint>, _: Out<cl_uint>) -> Result {
    memobj.get()?;
    not_supported(CL_INVALID_GL_OBJECT, GL_OBJECTS)
}

#[entry_point(clGetGLTextureInfo)]
fn get_gl_texture_info(memobj: Handle<Memory>, _: cl_uint, _: Info) -> Result {
    memobj.get()?;
    not_supported(CL_INVALID_GL_OBJECT, GL_OBJECTS)
}

#[entry_point(clEnqueueAcquireGLObjects, clEnqueueReleaseGLObjects)]
fn acquire_or_release_gl_objects(command_queue: Handle<Queue>, _: Handles<Memory>, _: Events) -> Result {
    command_queue.get()?;
    not_supported(CL_INVALID_CONTEXT, GL_OBJECTS)
}

#[entry_point(clCreateEventFromGLsyncKHR)]
fn create_event_from_gl_sync(_: Handle<Context>, _: cl_GLsync) -> Result<*mut c_void> {
    not_supported(CL_INVALID_CONTEXT, GL_OBJECTS)
}

#[entry_point(clCreateFromEGLImageKHR)]
fn create_from_egl_image(
    context: Handle<Context>,
    _: *mut c_void,
    _: *mut c_void,
    _: cl_mem_flags,
    _: *const isize,
) -> Result<Ref<Memory>> {
    context.get()?;
    not_supported(CL_INVALID_OPERATION, GL_OBJECTS)
}

#[entry_point(clEnqueueAcquireEGLObjectsKHR, clEnqueueReleaseEGLObjectsKHR)]
fn acquire_or_release_egl_objects(command_queue: Handle<Queue>, _: Handles<Memory>, _: Events) -> Result {
    command_queue.get()?;
    not_supported(cl_egl::CL_INVALID_EGL_OBJECT_KHR, GL_OBJECTS)
}

#[entry_point(clCreateEventFromEGLSyncKHR)]
fn create_event_from_egl_sync(context: Handle<Context>, _: *mut c_void, _: *mut c_void) -> Result<*mut c_void> {
    context.get()?;
    not_supported(cl_egl::CL_INVALID_EGL_OBJECT_KHR, GL_OBJECTS)
}

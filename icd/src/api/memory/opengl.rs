//! Memory objects from OpenGL's buffers, textures and renderbuffers, and from EGL's images.

use clvk_compiler_bridge::ImageShape;
use opencl_sys::cl_egl::*;
use runtime::interop::opengl::{Connection, Shared, Source};

use super::flags::{HOST_POINTER, KERNEL_ACCESS};
use super::{Flags, Origin, Storage, needed_access};
use crate::api::Series;
use crate::api::prelude::*;

/// # Safety
/// The application gave the source, and keeps its size and format.
unsafe fn share(
    context: &Object<Context>,
    connection: &Arc<Connection>,
    flags: Flags,
    source: Source,
) -> Result<Ref<Memory>> {
    let access = needed_access(flags.bits());
    // SAFETY: the caller's promise.
    let (shared, storage) = unsafe { Shared::new(&context.runtime, &context.watched, connection, source, access) }?;
    Ok(Memory::create(context, storage, flags, Origin { opengl: Some(shared), ..Origin::default() }))
}

/// # Safety
/// As for [`share`].
unsafe fn share_gl(context: &Handle<Context>, flags: cl_mem_flags, source: Source) -> Result<Ref<Memory>> {
    let context = context.get()?;
    let connection = context.graphics.share_group()?;
    ensure!(flags & !KERNEL_ACCESS == 0, CL_INVALID_VALUE, "flags may only say how kernels use an OpenGL object");
    // SAFETY: the caller's promise.
    unsafe { share(context, connection, Flags::new(flags)?, source) }
}

#[entry_point(clCreateFromGLBuffer)]
unsafe fn create_from_gl_buffer(context: Handle<Context>, flags: cl_mem_flags, name: cl_uint) -> Result<Ref<Memory>> {
    // SAFETY: the application's promise is the one that is needed.
    unsafe { share_gl(&context, flags, Source::Buffer(name)) }
}

#[entry_point(clCreateFromGLRenderbuffer)]
unsafe fn create_from_gl_renderbuffer(
    context: Handle<Context>,
    flags: cl_mem_flags,
    name: cl_uint,
) -> Result<Ref<Memory>> {
    // SAFETY: the application's promise is the one that is needed.
    unsafe { share_gl(&context, flags, Source::Renderbuffer(name)) }
}

#[entry_point(clCreateFromGLTexture, clCreateFromGLTexture2D, clCreateFromGLTexture3D)]
unsafe fn create_from_gl_texture(
    context: Handle<Context>,
    flags: cl_mem_flags,
    target: cl_uint,
    level: cl_int,
    name: cl_uint,
) -> Result<Ref<Memory>> {
    // SAFETY: the application's promise is the one that is needed.
    unsafe { share_gl(&context, flags, Source::Texture { target, level, name }) }
}

#[entry_point(clCreateFromEGLImageKHR)]
unsafe fn create_from_egl_image(
    context: Handle<Context>,
    display: *mut c_void,
    image: *mut c_void,
    flags: cl_mem_flags,
    properties: Properties<isize>,
) -> Result<Ref<Memory>> {
    let (context, flags) = (context.get()?, Flags::new(flags)?);
    context.device.require("cl_khr_egl_image")?;
    ensure!(!flags.has(HOST_POINTER), CL_INVALID_VALUE, "an EGL image takes no host pointer");
    properties.parse(CL_INVALID_VALUE, &[], |_, _| Ok(false))?;
    ensure!(!image.is_null(), CL_INVALID_EGL_OBJECT_KHR, "image is null");
    // SAFETY: the application gave these as EGL's handles, and an EGL image never changes its size.
    unsafe {
        let connection = context.graphics.display(display.expose_provenance())?;
        share(context, &connection, flags, Source::EglImage(image.expose_provenance()))
    }
}

impl Memory {
    fn gl_source(&self) -> Option<Source> {
        self.origin.opengl.as_ref().map(|shared| shared.source())
    }
}

#[entry_point(clGetGLObjectInfo)]
fn get_gl_object_info(memobj: Handle<Memory>, object_type: Out<cl_uint>, object_name: Out<cl_uint>) -> Result {
    let memory = memobj.get()?;
    let (kind, name) = match (memory.gl_source(), &memory.storage) {
        (Some(Source::Buffer(name)), _) => (CL_GL_OBJECT_BUFFER, name),
        (Some(Source::Renderbuffer(name)), _) => (CL_GL_OBJECT_RENDERBUFFER, name),
        (Some(Source::Texture { name, .. }), Storage::Image(image)) => match image.description().shape {
            ImageShape::D1 => (CL_GL_OBJECT_TEXTURE1D, name),
            ImageShape::D1Array => (CL_GL_OBJECT_TEXTURE1D_ARRAY, name),
            ImageShape::D1Buffer => (CL_GL_OBJECT_TEXTURE_BUFFER, name),
            ImageShape::D2 => (CL_GL_OBJECT_TEXTURE2D, name),
            ImageShape::D2Array => (CL_GL_OBJECT_TEXTURE2D_ARRAY, name),
            ImageShape::D3 => (CL_GL_OBJECT_TEXTURE3D, name),
        },
        _ => bail!(CL_INVALID_GL_OBJECT, "memobj is not from an OpenGL object"),
    };
    object_type.write(kind);
    object_name.write(name);
    Ok(())
}

#[entry_point(clGetGLTextureInfo)]
fn get_gl_texture_info(memobj: Handle<Memory>, name: cl_uint, info: Info) -> Result {
    let Some(Source::Texture { target, level, .. }) = memobj.get()?.gl_source() else {
        bail!(CL_INVALID_GL_OBJECT, "memobj is not from an OpenGL texture")
    };
    match name {
        CL_GL_TEXTURE_TARGET => info.uint(target),
        CL_GL_MIPMAP_LEVEL => info.int(level),
        _ => info.unknown(name),
    }
}

fn hand_over(queue: &Handle<Queue>, kind: cl_command_type, objects: &Handles<Memory>, events: &Events) -> Result {
    let queue = queue.get()?;
    let is_egl = matches!(kind, CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR | CL_COMMAND_RELEASE_EGL_OBJECTS_KHR);
    let acquires = matches!(kind, CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR | CL_COMMAND_ACQUIRE_GL_OBJECTS);
    let (invalid, api) = if is_egl { (CL_INVALID_EGL_OBJECT_KHR, "EGL") } else { (CL_INVALID_GL_OBJECT, "OpenGL") };
    if !is_egl {
        queue.context.graphics.share_group()?;
    }
    let shared = |memory: &Object<Memory>| {
        queue
            .context
            .check_owns("a memory object", &memory.context)
            .map_err(|why| why.with_code(CL_INVALID_MEM_OBJECT))?;
        let shared = memory.origin.opengl.clone().filter(|it| matches!(it.source(), Source::EglImage(_)) == is_egl);
        shared.ok_or_else(|| error!(invalid, "a memory object is not from {api}"))
    };
    let objects: Vec<_> = objects.optional()?.into_iter().map(shared).collect::<Result<_>>()?;
    let mut series = Series::new(queue, events)?;
    series.add_all(if acquires { Shared::acquire(&objects) } else { Shared::release(&objects) }?)?;
    queue.give_event(kind, series.finish(false)?, None, events);
    Ok(())
}

#[entry_point(clEnqueueAcquireGLObjects)]
fn enqueue_acquire_gl_objects(command_queue: Handle<Queue>, mem_objects: Handles<Memory>, events: Events) -> Result {
    hand_over(&command_queue, CL_COMMAND_ACQUIRE_GL_OBJECTS, &mem_objects, &events)
}

#[entry_point(clEnqueueReleaseGLObjects)]
fn enqueue_release_gl_objects(command_queue: Handle<Queue>, mem_objects: Handles<Memory>, events: Events) -> Result {
    hand_over(&command_queue, CL_COMMAND_RELEASE_GL_OBJECTS, &mem_objects, &events)
}

#[entry_point(clEnqueueAcquireEGLObjectsKHR)]
fn enqueue_acquire_egl_objects(command_queue: Handle<Queue>, mem_objects: Handles<Memory>, events: Events) -> Result {
    hand_over(&command_queue, CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR, &mem_objects, &events)
}

#[entry_point(clEnqueueReleaseEGLObjectsKHR)]
fn enqueue_release_egl_objects(command_queue: Handle<Queue>, mem_objects: Handles<Memory>, events: Events) -> Result {
    hand_over(&command_queue, CL_COMMAND_RELEASE_EGL_OBJECTS_KHR, &mem_objects, &events)
}

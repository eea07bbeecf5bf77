//! The functions and constants of OpenGL and its window systems that sharing needs. None of their libraries is linked.

use std::ffi::{c_char, c_ulong, c_void};
use std::sync::LazyLock;

use super::glx::Handler;
use crate::{ErrorKind, Result};

/// A window system's handle, or an address or offset of pixels. Handles are opaque, so a number serves and can be sent.
pub type Pointer = usize;

/// What an application makes its OpenGL contexts with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WindowSystem {
    Egl,
    Glx,
}

/// Declares a table of functions, each with a method that calls it.
macro_rules! functions {
    ($($name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub struct Functions {
            $($name: Option<unsafe extern "C" fn($($type),*) $(-> $result)?>,)*
        }

        #[allow(non_snake_case, clippy::too_many_arguments, clippy::missing_transmute_annotations)]
        impl Functions {
            /// # Safety
            /// `look_up` gives the function of each name, or null.
            unsafe fn load(look_up: &dyn Fn(&str) -> *const c_void) -> Self {
                // SAFETY: the caller's promise, and null is `None`.
                unsafe { Self { $($name: std::mem::transmute(look_up(concat!(stringify!($name), "\0"))),)* } }
            }

            $(pub unsafe fn $name(&self, $($argument: $type),*) $(-> $result)? {
                // SAFETY: the caller keeps the contract of the function of this name.
                unsafe { self.$name.expect(concat!("the driver lacks ", stringify!($name)))($($argument),*) }
            })*
        }
    };
}

functions! {
    eglBindAPI(api: i32) -> u32;
    eglChooseConfig(display: Pointer, wanted: *const i32, configs: *mut Pointer, room: i32, count: *mut i32) -> u32;
    eglClientWaitSyncKHR(display: Pointer, sync: Pointer, flags: i32, nanoseconds: u64) -> i32;
    eglCreateContext(display: Pointer, config: Pointer, share: Pointer, attributes: *const i32) -> Pointer;
    eglDestroyContext(display: Pointer, context: Pointer) -> u32;
    eglGetCurrentContext() -> Pointer;
    eglGetError() -> i32;
    eglMakeCurrent(display: Pointer, draw: Pointer, read: Pointer, context: Pointer) -> u32;
    eglQueryContext(display: Pointer, context: Pointer, name: i32, value: *mut i32) -> u32;
    eglReleaseThread() -> u32;
    glBindBuffer(target: u32, name: u32);
    glBindBufferBase(target: u32, index: u32, name: u32);
    glBindFramebuffer(target: u32, name: u32);
    glBindRenderbuffer(target: u32, name: u32);
    glBindSampler(unit: u32, name: u32);
    glBindTexture(target: u32, name: u32);
    glBlitFramebuffer(x0: i32, y0: i32, x1: i32, y1: i32, u0: i32, v0: i32, u1: i32, v1: i32, mask: u32, filter: u32);
    glBufferData(target: u32, bytes: usize, from: Pointer, usage: u32);
    glBufferStorageMemEXT(target: u32, bytes: usize, memory: u32, offset: u64);
    glCopyBufferSubData(from: u32, to: u32, from_offset: usize, to_offset: usize, bytes: usize);
    glCreateMemoryObjectsEXT(count: i32, names: *mut u32);
    glCreateShaderProgramv(stage: u32, count: i32, sources: *const *const c_char) -> u32;
    glDeleteBuffers(count: i32, names: *const u32);
    glDeleteMemoryObjectsEXT(count: i32, names: *const u32);
    glDeleteProgram(name: u32);
    glDeleteSamplers(count: i32, names: *const u32);
    glDeleteSemaphoresEXT(count: i32, names: *const u32);
    glDeleteTextures(count: i32, names: *const u32);
    glDispatchCompute(x: u32, y: u32, z: u32);
    glEGLImageTargetTexture2DOES(target: u32, image: Pointer);
    glFinish();
    glFramebufferRenderbuffer(target: u32, attachment: u32, kind: u32, name: u32);
    glFramebufferTexture2D(target: u32, attachment: u32, face: u32, name: u32, level: i32);
    glFramebufferTextureLayer(target: u32, attachment: u32, name: u32, level: i32, layer: i32);
    glGenBuffers(count: i32, names: *mut u32);
    glGenFramebuffers(count: i32, names: *mut u32);
    glGenSamplers(count: i32, names: *mut u32);
    glGenSemaphoresEXT(count: i32, names: *mut u32);
    glGenTextures(count: i32, names: *mut u32);
    glGetBufferParameteri64v(target: u32, name: u32, value: *mut i64);
    glGetError() -> u32;
    glGetFramebufferAttachmentParameteriv(target: u32, attachment: u32, name: u32, value: *mut i32);
    glGetIntegerv(name: u32, value: *mut i32);
    glGetProgramiv(program: u32, name: u32, value: *mut i32);
    glGetRenderbufferParameteriv(target: u32, name: u32, value: *mut i32);
    glGetString(name: u32) -> *const c_char;
    glGetStringi(name: u32, index: u32) -> *const c_char;
    glGetTexImage(face: u32, level: i32, format: u32, kind: u32, to: Pointer);
    glGetTexLevelParameteriv(face: u32, level: i32, name: u32, value: *mut i32);
    glGetTexParameteriv(target: u32, name: u32, value: *mut i32);
    glGetUnsignedBytei_vEXT(name: u32, index: u32, bytes: *mut u8);
    glGetUnsignedBytevEXT(name: u32, bytes: *mut u8);
    glImportMemoryFdEXT(memory: u32, bytes: u64, kind: u32, fd: i32);
    glImportSemaphoreFdEXT(semaphore: u32, kind: u32, fd: i32);
    glIsBuffer(name: u32) -> u8;
    glIsRenderbuffer(name: u32) -> u8;
    glIsTexture(name: u32) -> u8;
    glMapBufferRange(target: u32, offset: usize, bytes: usize, access: u32) -> *mut u8;
    glMemoryBarrier(mask: u32);
    glPixelStorei(name: u32, value: i32);
    glReadPixels(x: i32, y: i32, width: i32, height: i32, format: u32, kind: u32, to: Pointer);
    glSamplerParameteri(sampler: u32, name: u32, value: u32);
    glSignalSemaphoreEXT(name: u32, count: u32, buffers: *const u32, texture_count: u32, textures: Pointer, layouts: Pointer);
    glTexImage2D(face: u32, level: i32, internal: i32, width: i32, height: i32, border: i32, format: u32, kind: u32, from: Pointer);
    glTexSubImage1D(face: u32, level: i32, x: i32, width: i32, format: u32, kind: u32, from: Pointer);
    glTexSubImage2D(face: u32, level: i32, x: i32, y: i32, width: i32, height: i32, format: u32, kind: u32, from: Pointer);
    glTexSubImage3D(
        face: u32, level: i32, x: i32, y: i32, z: i32, width: i32, height: i32, depth: i32, format: u32, kind: u32, from: Pointer
    );
    glUseProgram(name: u32);
    glWaitSemaphoreEXT(name: u32, count: u32, buffers: *const u32, texture_count: u32, textures: Pointer, layouts: Pointer);
    glXChooseFBConfig(display: Pointer, screen: i32, wanted: *const i32, count: *mut i32) -> *mut Pointer;
    glXCreateContextAttribsARB(display: Pointer, config: Pointer, share: Pointer, direct: i32, attributes: *const i32) -> Pointer;
    glXDestroyContext(display: Pointer, context: Pointer);
    glXGetCurrentContext() -> Pointer;
    glXMakeContextCurrent(display: Pointer, draw: c_ulong, read: c_ulong, context: Pointer) -> i32;
    glXQueryContext(display: Pointer, context: Pointer, name: i32, value: *mut i32) -> i32;
    XAddExtension(display: Pointer) -> *const i32;
    XESetCloseDisplay(display: Pointer, extension: i32, handler: Handler) -> Handler;
    XFree(list: *mut Pointer) -> i32;
    XSetErrorHandler(handler: Handler) -> Handler;
    XSync(display: Pointer, discards: i32) -> i32;
}

/// The process's functions. An application that has anything to share has loaded their library already.
pub fn functions(system: WindowSystem) -> Result<&'static Functions> {
    const EGL: &str = if cfg!(target_os = "android") { "libEGL.so" } else { "libEGL.so.1" };
    static FUNCTIONS: [LazyLock<Result<Functions, libloading::Error>>; 2] = [
        LazyLock::new(|| open(EGL, "eglGetProcAddress\0", &["glX", "X"])),
        LazyLock::new(|| open("libGL.so.1", "glXGetProcAddressARB\0", &["egl"])),
    ];
    let found = FUNCTIONS[system as usize].as_ref();
    found.map_err(|why| ErrorKind::InvalidOperation.because(format!("cannot open OpenGL: {why}")))
}

/// Names that start with one of `foreign` belong to the other window system.
fn open(library: &str, look_up: &str, foreign: &[&str]) -> Result<Functions, libloading::Error> {
    // SAFETY: either library may be opened at any time, and is never closed. It gives each function by its name.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(library)?));
        let look_up = *library.get::<unsafe extern "C" fn(*const u8) -> *const c_void>(look_up.as_bytes())?;
        Ok(Functions::load(&|name| {
            if foreign.iter().any(|prefix| name.starts_with(prefix)) {
                return std::ptr::null();
            }
            library.get(name.as_bytes()).map_or_else(|_| look_up(name.as_ptr()), |function| *function)
        }))
    }
}

pub mod gl {
    pub const ARRAY_BUFFER: u32 = 0x8892;
    pub const BUFFER_SIZE: u32 = 0x8764;
    pub const BUFFER_UPDATE_BARRIER_BIT: u32 = 0x200;
    pub const BYTE: u32 = 0x1400;
    pub const COLOR_ATTACHMENT0: u32 = 0x8ce0;
    pub const COLOR_BUFFER_BIT: u32 = 0x4000;
    pub const COMPUTE_SHADER: u32 = 0x91b9;
    pub const COPY_READ_BUFFER: u32 = 0x8f36;
    pub const COPY_WRITE_BUFFER: u32 = 0x8f37;
    pub const DEVICE_UUID: u32 = 0x9597;
    pub const DRAW_FRAMEBUFFER: u32 = 0x8ca9;
    pub const DRIVER_UUID: u32 = 0x9598;
    pub const EXTENSIONS: u32 = 0x1f03;
    pub const FLOAT: u32 = 0x1406;
    pub const FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE: u32 = 0x8211;
    /// Those of green, blue and alpha follow it.
    pub const FRAMEBUFFER_ATTACHMENT_RED_SIZE: u32 = 0x8212;
    pub const HALF_FLOAT: u32 = 0x140b;
    pub const HALF_FLOAT_OES: u32 = 0x8d61;
    pub const HANDLE_TYPE_OPAQUE_FD: u32 = 0x9586;
    pub const INT: u32 = 0x1404;
    pub const INVALID_VALUE: u32 = 0x501;
    pub const LINK_STATUS: u32 = 0x8b82;
    pub const MAP_READ_BIT: u32 = 1;
    pub const MAX_SHADER_STORAGE_BLOCK_SIZE: u32 = 0x90de;
    pub const NEAREST: u32 = 0x2600;
    pub const NUM_EXTENSIONS: u32 = 0x821d;
    pub const PACK_ALIGNMENT: u32 = 0xd05;
    pub const PIXEL_PACK_BUFFER: u32 = 0x88eb;
    pub const PIXEL_UNPACK_BUFFER: u32 = 0x88ec;
    pub const READ_FRAMEBUFFER: u32 = 0x8ca8;
    pub const RED: u32 = 0x1903;
    pub const RED_INTEGER: u32 = 0x8d94;
    pub const RENDERBUFFER: u32 = 0x8d41;
    pub const RENDERBUFFER_HEIGHT: u32 = 0x8d43;
    pub const RENDERBUFFER_INTERNAL_FORMAT: u32 = 0x8d44;
    pub const RENDERBUFFER_SAMPLES: u32 = 0x8cab;
    pub const RENDERBUFFER_WIDTH: u32 = 0x8d42;
    pub const RG: u32 = 0x8227;
    pub const RG_INTEGER: u32 = 0x8228;
    pub const RGBA: u32 = 0x1908;
    pub const RGBA_INTEGER: u32 = 0x8d99;
    pub const SHADER_STORAGE_BUFFER: u32 = 0x90d2;
    pub const SHORT: u32 = 0x1402;
    pub const SIGNED_NORMALIZED: u32 = 0x8f9c;
    pub const SRGB8_ALPHA8: u32 = 0x8c43;
    pub const SRGB_ALPHA: u32 = 0x8c42;
    pub const STATIC_COPY: u32 = 0x88e6;
    pub const STREAM_COPY: u32 = 0x88e2;
    pub const STREAM_DRAW: u32 = 0x88e0;
    pub const STREAM_READ: u32 = 0x88e1;
    pub const TEXTURE_1D: u32 = 0xde0;
    pub const TEXTURE_1D_ARRAY: u32 = 0x8c18;
    pub const TEXTURE_2D: u32 = 0xde1;
    pub const TEXTURE_2D_ARRAY: u32 = 0x8c1a;
    pub const TEXTURE_3D: u32 = 0x806f;
    pub const TEXTURE_BASE_LEVEL: u32 = 0x813c;
    pub const TEXTURE_BUFFER: u32 = 0x8c2a;
    pub const TEXTURE_BUFFER_DATA_STORE_BINDING: u32 = 0x8c2d;
    pub const TEXTURE_BUFFER_OFFSET: u32 = 0x919d;
    pub const TEXTURE_COMPRESSED: u32 = 0x86a1;
    pub const TEXTURE_CUBE_MAP: u32 = 0x8513;
    pub const TEXTURE_CUBE_MAP_NEGATIVE_Z: u32 = 0x851a;
    pub const TEXTURE_CUBE_MAP_POSITIVE_X: u32 = 0x8515;
    pub const TEXTURE_DEPTH: u32 = 0x8071;
    pub const TEXTURE_HEIGHT: u32 = 0x1001;
    pub const TEXTURE_INTERNAL_FORMAT: u32 = 0x1003;
    pub const TEXTURE_MAG_FILTER: u32 = 0x2800;
    pub const TEXTURE_MIN_FILTER: u32 = 0x2801;
    pub const TEXTURE_RECTANGLE: u32 = 0x84f5;
    /// Those of green, blue and alpha follow it.
    pub const TEXTURE_RED_SIZE: u32 = 0x805c;
    pub const TEXTURE_RED_TYPE: u32 = 0x8c10;
    /// Those of green, blue and alpha follow it.
    pub const TEXTURE_SWIZZLE_R: u32 = 0x8e42;
    pub const TEXTURE_WIDTH: u32 = 0x1000;
    pub const UNPACK_ALIGNMENT: u32 = 0xcf5;
    pub const UNSIGNED_BYTE: u32 = 0x1401;
    pub const UNSIGNED_INT: u32 = 0x1405;
    pub const UNSIGNED_NORMALIZED: u32 = 0x8c17;
    pub const UNSIGNED_SHORT: u32 = 0x1403;
    pub const VERSION: u32 = 0x1f02;
}

//! Contexts and fences of EGL.

use super::functions::{Functions, Pointer, WindowSystem, functions};
use crate::{ErrorKind, Result};

const CONDITION_SATISFIED: i32 = 0x30f6;
const CONFIG_ID: i32 = 0x3028;
const CONTEXT_CLIENT_TYPE: i32 = 0x3097;
const CONTEXT_CLIENT_VERSION: i32 = 0x3098;
const NONE: i32 = 0x3038;
const OPENGL_ES_API: i32 = 0x30a0;
const OPENGL_ES3_BIT: i32 = 0x40;
const RENDERABLE_TYPE: i32 = 0x3040;
const SURFACE_TYPE: i32 = 0x3033;
const SYNC_FLUSH_COMMANDS_BIT: i32 = 1;

impl Functions {
    /// Makes a context current that shares the objects of `share`, or none if that is 0.
    ///
    /// # Safety
    /// The handles are what the application passed as EGL's.
    pub unsafe fn enter_egl(&self, display: Pointer, share: Pointer) -> Result<Pointer> {
        // SAFETY: EGL checks its handles, each list ends with `NONE`, and each answer has its place.
        unsafe {
            let require = |succeeded: bool, step: &str| {
                let why = || format!("EGL gave error {:#x} when asked to {step}", self.eglGetError());
                if succeeded { Ok(()) } else { Err(ErrorKind::InvalidShareGroup.because(why())) }
            };
            let (mut api, mut config_id, mut config, mut count) = (OPENGL_ES_API, 0, 0, 0);
            let query = |name, value: &mut i32| self.eglQueryContext(display, share, name, value) != 0;
            let is_known = share == 0 || query(CONTEXT_CLIENT_TYPE, &mut api) && query(CONFIG_ID, &mut config_id);
            require(is_known, "describe the context")?;
            let wanted = match config_id {
                0 => [RENDERABLE_TYPE, OPENGL_ES3_BIT, SURFACE_TYPE, 0, NONE],
                _ => [CONFIG_ID, config_id, NONE, 0, 0],
            };
            // A context that has no configuration shares with another that has none.
            if share == 0 || config_id != 0 {
                let is_listed = self.eglChooseConfig(display, wanted.as_ptr(), &mut config, 1, &mut count) != 0;
                require(is_listed, "list configurations")?;
            }
            let attributes = if api == OPENGL_ES_API { [CONTEXT_CLIENT_VERSION, 3, NONE] } else { [NONE; 3] };
            require(self.eglBindAPI(api) != 0, "choose the API")?;
            let context = self.eglCreateContext(display, config, share, attributes.as_ptr());
            require(context != 0, "make a context")?;
            let current = require(self.eglMakeCurrent(display, 0, 0, context) != 0, "use a context with no surface");
            current.map(|()| context).inspect_err(|_| self.leave_egl(display, context))
        }
    }

    /// # Safety
    /// This thread made the context.
    pub unsafe fn leave_egl(&self, display: Pointer, context: Pointer) {
        // SAFETY: the caller's promise. If the application has ended the display, EGL only gives an error.
        unsafe {
            self.eglMakeCurrent(display, 0, 0, 0);
            self.eglDestroyContext(display, context);
            self.eglReleaseThread();
        }
    }
}

/// Waits for an EGL fence. The application may destroy it at any time after the call, so it cannot be watched later.
///
/// # Safety
/// The handles are what the application passed as EGL's.
pub unsafe fn wait_for_fence(display: usize, sync: usize) -> Result<()> {
    // SAFETY: the caller's promise.
    match unsafe {
        functions(WindowSystem::Egl)?.eglClientWaitSyncKHR(display, sync, SYNC_FLUSH_COMMANDS_BIT, u64::MAX)
    } {
        CONDITION_SATISFIED => Ok(()),
        _ => Err(ErrorKind::InvalidEglObject.because("sync is not a fence of this display")),
    }
}

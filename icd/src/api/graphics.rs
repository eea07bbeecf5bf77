//! A context's connections to OpenGL and EGL, and events from EGL's fences.

use runtime::interop::opengl::{self, Connection, WindowSystem};

use super::prelude::*;
use super::{Event, parse_context_properties, platforms};

const EGL_FENCE: cl_command_type = cl_egl::CL_COMMAND_EGL_FENCE_SYNC_OBJECT_KHR;

/// The context properties of `cl_khr_gl_sharing`.
#[derive(Default)]
pub struct GlProperties {
    context: usize,
    egl_display: usize,
    glx_display: usize,
    names_other_system: bool,
}

impl GlProperties {
    /// Says whether a property is one of these, and if so keeps it.
    pub fn accept(&mut self, name: cl_context_properties, value: cl_context_properties) -> bool {
        match name {
            CL_GL_CONTEXT_KHR => self.context = value as usize,
            CL_EGL_DISPLAY_KHR => self.egl_display = value as usize,
            CL_GLX_DISPLAY_KHR => self.glx_display = value as usize,
            CL_WGL_HDC_KHR | CL_CGL_SHAREGROUP_KHR => self.names_other_system |= value != 0,
            _ => return false,
        }
        true
    }

    pub fn is_empty(&self) -> bool {
        (self.context, self.egl_display, self.glx_display, self.names_other_system) == (0, 0, 0, false)
    }

    /// `None` if no OpenGL context is named.
    fn connect(&self, device: &Device) -> Result<Option<Arc<Connection>>> {
        ensure!(!self.names_other_system, CL_INVALID_OPERATION, "OpenGL is shared through EGL or GLX, not WGL or CGL");
        let (system, display) = match (self.egl_display, self.glx_display) {
            (display, 0) => (WindowSystem::Egl, display),
            (0, display) => (WindowSystem::Glx, display),
            _ => bail!(CL_INVALID_OPERATION, "the properties name a display of both EGL and GLX"),
        };
        if self.context == 0 {
            return Ok(None);
        }
        device.require("cl_khr_gl_sharing")?;
        // SAFETY: the application gave these as the window system's handles.
        Ok(Some(unsafe { Connection::open(system, display, self.context) }?))
    }
}

pub struct Graphics {
    share_group: Option<Arc<Connection>>,
    /// For EGL images, by display.
    displays: Mutex<Vec<(usize, Arc<Connection>)>>,
}

impl Graphics {
    pub fn new(device: &Device, properties: &GlProperties) -> Result<Self> {
        Ok(Self { share_group: properties.connect(device)?, displays: Mutex::default() })
    }

    pub fn share_group(&self) -> Result<&Arc<Connection>> {
        self.share_group
            .as_ref()
            .ok_or_else(|| error!(CL_INVALID_CONTEXT, "the context was not made from an OpenGL context"))
    }

    /// # Safety
    /// The application gave `display` as EGL's handle.
    pub unsafe fn display(&self, display: usize) -> Result<Arc<Connection>> {
        let mut known = self.displays.lock();
        if let Some((_, connection)) = known.iter().find(|it| it.0 == display) {
            return Ok(connection.clone());
        }
        // SAFETY: the caller's promise.
        let connection = unsafe { Connection::open(WindowSystem::Egl, display, 0) }
            .map_err(|why| Error::from(why).with_code(CL_INVALID_VALUE))?;
        known.push((display, connection.clone()));
        Ok(connection)
    }
}

/// Any device can share with any OpenGL context, through the host if need be.
#[entry_point(clGetGLContextInfoKHR)]
fn get_gl_context_info(properties: Properties<cl_context_properties>, name: cl_uint, info: Info) -> Result {
    let (_, platform, opengl) = parse_context_properties(&properties)?;
    let device =
        &platform.or(platforms().first()).ok_or_else(|| error!(CL_INVALID_PLATFORM, "there is no platform"))?.device;
    let is_named = opengl.connect(device)?.is_some();
    ensure!(is_named, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "the properties name no OpenGL context");
    match name {
        CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR | CL_DEVICES_FOR_GL_CONTEXT_KHR => info.handle(device),
        _ => info.unknown(name),
    }
}

#[entry_point(clCreateEventFromEGLSyncKHR)]
unsafe fn create_event_from_egl_sync(
    context: Handle<Context>,
    sync: *mut c_void,
    display: *mut c_void,
) -> Result<Ref<Event>> {
    let context = context.get()?;
    context.device.require("cl_khr_egl_event")?;
    // SAFETY: the application gave these as EGL's handles.
    unsafe { opengl::wait_for_fence(display.expose_provenance(), sync.expose_provenance()) }?;
    let event = Event::of_host(context, EGL_FENCE);
    event.runtime.set_status(CL_COMPLETE)?;
    Ok(event)
}

//! Contexts.

use std::ffi::CString;

use super::prelude::*;
use super::{Addressed, GlProperties, Graphics, Mappings, Platform, UsmAllocations, platforms};

type ErrorCallback = unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void);
/// Takes an object and `user_data`.
pub type ObjectCallback = unsafe extern "C" fn(*mut c_void, *mut c_void);
type PrintfCallback = unsafe extern "C" fn(*const c_char, usize, usize, *mut c_void);

const PRINTF_CALLBACK: cl_context_properties = CL_PRINTF_CALLBACK_ARM as _;
/// The extension lets its value be ignored.
const PRINTF_BUFFER_SIZE: cl_context_properties = CL_PRINTF_BUFFERSIZE_ARM as _;

pub struct Context {
    pub runtime: Arc<runtime::Context>,
    pub device: Ref<Device>,
    pub svm_mappings: Mappings,
    pub usm: UsmAllocations,
    pub addressed: Addressed,
    pub graphics: Graphics,
    pub watched: runtime::interop::Watched,
    properties: Vec<cl_context_properties>,
    error_callback: Option<(ErrorCallback, UserData)>,
}

impl Kind for Context {
    const TAG: Tag = Tag::Context;
    const NAME: &str = "context";
    const INVALID: cl_int = CL_INVALID_CONTEXT;

    fn context(this: &Object<Self>) -> Option<Arc<dyn Listener>> {
        Some(this.to_ref())
    }
}

impl Listener for Object<Context> {
    fn notify(&self, message: &str) {
        if let Some((callback, user_data)) = self.error_callback {
            let message = CString::new(message.replace('\0', " ")).unwrap_or_default();
            // SAFETY: the application gave this function for this purpose.
            unsafe { callback(message.as_ptr(), std::ptr::null(), 0, user_data.pointer()) };
        }
    }
}

impl Context {
    fn create(
        device: &Object<Device>,
        properties: Vec<cl_context_properties>,
        opengl: &GlProperties,
        error_callback: Option<(ErrorCallback, UserData)>,
    ) -> Result<Ref<Self>> {
        let user_data = error_callback.map_or(UserData::new(std::ptr::null_mut()), |(_, user_data)| user_data);
        let (graphics, runtime) = (Graphics::new(device, opengl)?, runtime::Context::new(device.runtime));
        for pair in properties.chunks_exact(2).filter(|pair| matches!(pair[0], PRINTF_CALLBACK | PRINTF_BUFFER_SIZE)) {
            device.require("cl_arm_printf").map_err(|error| error.with_code(CL_INVALID_PROPERTY))?;
            if pair[0] == PRINTF_CALLBACK && pair[1] != 0 {
                runtime.printer.get_or_init(|| printer(pair[1], user_data));
            }
        }
        let (svm_mappings, usm, addressed, watched) = Default::default();
        Ok(device.child(Self {
            runtime,
            device: device.to_ref(),
            svm_mappings,
            usm,
            addressed,
            graphics,
            watched,
            properties,
            error_callback,
        }))
    }

    pub fn check_device(&self, device: &Object<Device>) -> Result {
        ensure!(self.device.is(device), CL_INVALID_DEVICE, "the device is not the context's");
        Ok(())
    }

    pub fn check_devices(&self, devices: &[&Object<Device>]) -> Result {
        devices.iter().try_for_each(|device| self.check_device(device))
    }

    /// Fails unless `owner`, the context of the argument called `name`, is this one.
    #[inline]
    pub fn check_owns(&self, name: &str, owner: &Self) -> Result {
        ensure!(std::ptr::eq(self, owner), CL_INVALID_CONTEXT, "{name} belongs to another context");
        Ok(())
    }
}

/// `callback` is the value of `CL_PRINTF_CALLBACK_ARM`, and not zero.
fn printer(callback: cl_context_properties, user_data: UserData) -> runtime::printf::Printer {
    // SAFETY: the property holds a function of this type, which the application gave for this purpose.
    Arc::new(move |text| unsafe {
        let callback = std::mem::transmute::<cl_context_properties, PrintfCallback>(callback);
        callback(text.as_ptr().cast(), text.len(), 1, user_data.pointer());
    })
}

/// Calls an application's function with an object's handle, which by then may only serve to tell objects apart.
pub fn callback_for<T: Kind + 'static>(
    object: &Object<T>,
    (function, user_data): (ObjectCallback, UserData),
) -> runtime::Callback {
    // This keeps the address from going to a new object before the application has heard of the old one's end.
    let object = Arc::downgrade(&object.to_ref());
    // SAFETY: the application gave this function for this purpose.
    Box::new(move || unsafe { function(object.as_ptr().cast_mut().cast(), user_data.pointer()) })
}

/// The properties, and the platform and the OpenGL context that they name.
type Parsed = (Vec<cl_context_properties>, Option<&'static Ref<Platform>>, GlProperties);

pub(super) fn parse_context_properties(properties: &Properties<cl_context_properties>) -> Result<Parsed> {
    let (mut platform, mut opengl, mut names_sync) = (None, GlProperties::default(), false);
    let given = properties.parse(CL_INVALID_PROPERTY, &[], |name, values| match (name, values) {
        (CL_CONTEXT_PLATFORM, &[handle]) => {
            platform = platforms().iter().find(|platform| platform.handle() as cl_context_properties == handle);
            ensure!(platform.is_some(), CL_INVALID_PLATFORM, "CL_CONTEXT_PLATFORM ({handle:#x}) is not a platform");
            Ok(true)
        }
        (CL_CONTEXT_INTEROP_USER_SYNC, &[value]) => {
            ensure!(matches!(value, 0 | 1), CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is not a cl_bool");
            names_sync = true;
            Ok(true)
        }
        (PRINTF_CALLBACK | PRINTF_BUFFER_SIZE, _) => Ok(true),
        _ => Ok(opengl.accept(name, values[0])),
    })?;
    ensure!(!names_sync || opengl.is_empty(), CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is not for OpenGL");
    Ok((given, platform, opengl))
}

#[entry_point(clCreateContext)]
fn create_context(
    properties: Properties<cl_context_properties>,
    devices: Handles<Device>,
    notify: Notify<ErrorCallback>,
) -> Result<Ref<Context>> {
    let (properties, platform, opengl) = parse_context_properties(&properties)?;
    let (notify, devices) = (notify.optional()?, devices.required()?);
    let device = platform.map_or(devices[0], |platform| &platform.device);
    ensure!(devices.iter().all(|each| each.is(device)), CL_INVALID_DEVICE, "a device belongs to another platform");
    Context::create(device, properties, &opengl, notify)
}

#[entry_point(clCreateContextFromType)]
fn create_context_from_type(
    properties: Properties<cl_context_properties>,
    device_type: cl_device_type,
    notify: Notify<ErrorCallback>,
) -> Result<Ref<Context>> {
    let (properties, platform, opengl) = parse_context_properties(&properties)?;
    let notify = notify.optional()?;
    let candidates = platform.map_or(platforms(), std::slice::from_ref);
    ensure!(!candidates.is_empty(), CL_INVALID_PLATFORM, "there is no platform");
    for platform in candidates {
        if platform.device.is_of_type(device_type)? {
            return Context::create(&platform.device, properties, &opengl, notify);
        }
    }
    bail!(CL_DEVICE_NOT_FOUND, "no device is of type {device_type:#x}")
}

#[entry_point(clRetainContext)]
fn retain_context(context: Handle<Context>) -> Result {
    context.retain()
}

#[entry_point(clReleaseContext)]
fn release_context(context: Handle<Context>) -> Result {
    context.release()
}

#[entry_point(clGetContextInfo)]
fn get_context_info(context: Handle<Context>, name: cl_context_info, info: Info) -> Result {
    let context = context.get()?;
    match name {
        CL_CONTEXT_REFERENCE_COUNT => info.uint(context.reference_count()),
        CL_CONTEXT_NUM_DEVICES => info.uint(1),
        CL_CONTEXT_DEVICES => info.handle(&context.device),
        CL_CONTEXT_PROPERTIES => info.list(&context.properties),
        _ => info.unknown(name),
    }
}

#[entry_point(clSetContextDestructorCallback)]
fn set_context_destructor_callback(context: Handle<Context>, notify: Notify<ObjectCallback>) -> Result {
    let context = context.get()?;
    context.runtime.on_destroy(callback_for(context, notify.required()?));
    Ok(())
}

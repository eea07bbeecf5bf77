//! A small OpenCL wrapper. Its calls panic on an error, except those named `try_*`.
//! [`cl!`](crate::cl!) reaches any entry point that it does not cover.

mod memory;
mod program;
mod queue;
mod raw;

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use bytemuck::Pod;
use libloading::Library;
pub use memory::{Buffer, Image, Sampler};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;
pub use program::{Arg, Kernel, Program};
pub use queue::{Event, Queue, Range, enqueue};

/// An OpenCL error code.
pub type Status = cl_int;

/// The ICD loader's function of this name, with its C signature: `unsafe { cl!(clFinish)(queue.raw()) }`.
#[macro_export]
macro_rules! cl {
    ($name:ident) => {
        $crate::cl::entry_point(stringify!($name), |table| table.$name)
    };
}

#[doc(hidden)]
pub fn entry_point<F: Copy>(name: &str, _slot: fn(&cl_icd_dispatch) -> Option<F>) -> F {
    static LOADER: LazyLock<Library> = LazyLock::new(|| {
        // SAFETY: an ICD loader's initialisers have no preconditions.
        unsafe { Library::new("libOpenCL.so.1") }.expect("no ICD loader is installed")
    });
    // SAFETY: `F` is the type of the dispatch slot with the same name, and the loader is never unloaded.
    *unsafe { LOADER.get::<F>(name.as_bytes()) }.unwrap_or_else(|error| panic!("{error}"))
}

pub fn check(status: Status) -> Result<(), Status> {
    if status == CL_SUCCESS { Ok(()) } else { Err(status) }
}

/// Runs a call that reports through `errcode_ret`.
pub fn create<T>(call: impl FnOnce(*mut cl_int) -> T) -> Result<T, Status> {
    let mut status = cl_int::MIN;
    let made = call(&mut status);
    check(status).map(|()| made)
}

/// Runs a `clGet*Info` call, given as a function of its last three arguments, for the size and then the value.
pub fn query<T: Pod>(call: impl Fn(usize, *mut c_void, *mut usize) -> Status) -> Result<Vec<T>, Status> {
    let mut size = 0;
    check(call(0, null_mut(), &mut size))?;
    assert_eq!(size % size_of::<T>(), 0, "a query of {size} bytes does not hold {}", std::any::type_name::<T>());
    let mut values = vec![T::zeroed(); size / size_of::<T>()];
    if size > 0 {
        check(call(size, values.as_mut_ptr().cast(), null_mut()))?;
    }
    Ok(values)
}

/// As [`query`], for a single value.
pub fn query_one<T: Pod>(call: impl Fn(usize, *mut c_void, *mut usize) -> Status) -> T {
    let values = query(call).expect("the query failed");
    assert_eq!(values.len(), 1, "the query is not one {}", std::any::type_name::<T>());
    values[0]
}

/// As [`query`], for a string.
pub fn query_text(call: impl Fn(usize, *mut c_void, *mut usize) -> Status) -> String {
    let mut bytes: Vec<u8> = query(call).expect("the query failed");
    assert_eq!(bytes.pop(), Some(0), "the string has no terminator");
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Declares the owner of one reference to an OpenCL object.
macro_rules! handle {
    ($name:ident, $raw:ty, $release:ident, $info:ident) => {
        #[derive(Debug)]
        pub struct $name($raw);

        // SAFETY: OpenCL objects may be used from any thread.
        unsafe impl Send for $name {}
        // SAFETY: as above. Kernel arguments are the exception, and setting them takes `&mut`.
        unsafe impl Sync for $name {}

        impl $name {
            /// # Safety
            /// `raw` is a live object, one reference to which the caller gives up.
            pub unsafe fn from_raw(raw: $raw) -> Self {
                Self(raw)
            }

            pub fn raw(&self) -> $raw {
                self.0
            }

            pub fn info<T: bytemuck::Pod>(&self, name: cl_uint) -> T {
                // SAFETY: the object is live, and `query_one` passes a buffer with its size.
                $crate::cl::query_one(|size, value, written| unsafe {
                    $crate::cl!($info)(self.0, name, size, value, written)
                })
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                // SAFETY: this value owns one reference.
                let status = unsafe { $crate::cl!($release)(self.0) };
                assert!(status == CL_SUCCESS || std::thread::panicking(), "{} gave {status}", stringify!($release));
            }
        }
    };
}
use handle;

handle!(Context, cl_context, clReleaseContext, clGetContextInfo);

pub fn platforms() -> Result<Vec<cl_platform_id>, Status> {
    let mut count = 0;
    // SAFETY: only the count is asked for.
    check(unsafe { cl!(clGetPlatformIDs)(0, null_mut(), &mut count) })?;
    let mut platforms = vec![null_mut(); count as usize];
    // SAFETY: `platforms` has room for `count` entries.
    check(unsafe { cl!(clGetPlatformIDs)(count, platforms.as_mut_ptr(), null_mut()) })?;
    Ok(platforms)
}

/// The first device, with a new context and an in-order queue.
pub struct Cl {
    pub queue: Queue,
    pub context: Context,
    pub device: cl_device_id,
    pub platform: cl_platform_id,
}

// SAFETY: platform and device handles may be used from any thread.
unsafe impl Send for Cl {}
// SAFETY: as above.
unsafe impl Sync for Cl {}

impl Cl {
    #[track_caller]
    pub fn open() -> Self {
        Self::try_open().expect("opening the device")
    }

    pub fn try_open() -> Result<Self, Status> {
        Self::try_open_platform(0)
    }

    pub fn try_open_platform(index: usize) -> Result<Self, Status> {
        Self::try_open_with(index, &[])
    }

    /// `properties` is empty, or ends with 0.
    pub fn try_open_with(index: usize, properties: &[cl_context_properties]) -> Result<Self, Status> {
        assert_eq!(properties.last().unwrap_or(&0), &0);
        let list = if properties.is_empty() { null() } else { properties.as_ptr() };
        let platform = *platforms()?.get(index).ok_or(CL_INVALID_PLATFORM)?;
        let mut device = null_mut();
        // SAFETY: there is room for the one device asked for.
        check(unsafe { cl!(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &mut device, null_mut()) })?;
        // SAFETY: the device list has one entry, and the properties end.
        let context = create(|status| unsafe { cl!(clCreateContext)(list, 1, &device, None, null_mut(), status) })?;
        let context = Context(context);
        Ok(Self { queue: Queue::try_new(&context, device, 0)?, context, device, platform })
    }

    pub fn device_info<T: Pod>(&self, name: cl_device_info) -> T {
        // SAFETY: `query_one` passes a buffer with its size.
        query_one(|size, value, written| unsafe { cl!(clGetDeviceInfo)(self.device, name, size, value, written) })
    }

    pub fn device_text(&self, name: cl_device_info) -> String {
        // SAFETY: `query_text` passes a buffer with its size.
        query_text(|size, value, written| unsafe { cl!(clGetDeviceInfo)(self.device, name, size, value, written) })
    }

    /// Whether the device lists this extension or OpenCL C feature.
    pub fn supports(&self, name: &str) -> bool {
        // SAFETY: `query` passes a buffer with its size.
        let features = query::<u8>(|size, value, written| unsafe {
            cl!(clGetDeviceInfo)(self.device, CL_DEVICE_OPENCL_C_FEATURES, size, value, written)
        });
        let is_named =
            |entry: &[u8]| entry[size_of::<cl_version>()..].split(|&c| c == 0).next() == Some(name.as_bytes());
        self.device_text(CL_DEVICE_EXTENSIONS).split(' ').any(|extension| extension == name)
            || features.expect("listing features").chunks(size_of::<cl_name_version>()).any(is_named)
    }

    /// Skips the test unless the device lists this extension or OpenCL C feature.
    pub fn require(&self, name: &str) {
        if !self.supports(name) {
            crate::skip(&format!("no {name}"));
        }
    }
}

//! Calls any OpenCL library as an application would, with OpenCL 1.2's functions only.

mod session;

use std::ffi::{CStr, OsStr, c_void};
use std::ptr::null_mut;

use anyhow::{Context, Result, ensure};
use opencl_sys::*;
pub use session::{Argument, Kernel, Memory, Program, Session};

/// Never closed, as in an application.
#[derive(Clone, Copy)]
pub struct OpenCl(&'static libloading::Library);

/// Calls a function by name. With `create`, it takes `errcode_ret` last.
macro_rules! call {
    ($library:expr, create $name:ident ($($argument:expr),*)) => {{
        let mut code = CL_SUCCESS;
        let object = $library.function(stringify!($name), |table| table.$name)?($($argument,)* &mut code);
        $crate::opencl::check(stringify!($name), code).map(|()| object)
    }};
    ($library:expr, $name:ident ($($argument:expr),*)) => {{
        let code = $library.function(stringify!($name), |table| table.$name)?($($argument),*);
        $crate::opencl::check(stringify!($name), code)
    }};
}
use call;

fn check(function: &str, code: cl_int) -> Result<()> {
    ensure!(code == CL_SUCCESS, "{function} gave error {code}");
    Ok(())
}

/// Runs a `clGet*Info` call, given as a function of its last three arguments, for an answer that is a string.
fn text(query: impl Fn(usize, *mut c_void, *mut usize) -> Result<()>) -> Result<String> {
    let mut size = 0;
    query(0, null_mut(), &mut size)?;
    let mut bytes = vec![0_u8; size + 1];
    query(size, bytes.as_mut_ptr().cast(), null_mut())?;
    Ok(CStr::from_bytes_until_nul(&bytes)?.to_string_lossy().into())
}

pub struct Platform {
    handle: cl_platform_id,
    pub name: String,
}

impl OpenCl {
    pub fn open(path: impl AsRef<OsStr>) -> Result<Self> {
        // SAFETY: an OpenCL library may be opened at any time.
        Ok(Self(Box::leak(Box::new(unsafe { libloading::Library::new(path) }?))))
    }

    /// # Safety
    /// The second argument gives the dispatch table's field for `name`, and so the function's type.
    unsafe fn function<F: Copy>(self, name: &str, _: fn(&cl_icd::cl_icd_dispatch) -> Option<F>) -> Result<F> {
        // SAFETY: the caller's promise.
        Ok(*unsafe { self.0.get(name.as_bytes()) }?)
    }

    pub fn platforms(self) -> Result<Vec<Platform>> {
        let (mut handles, mut count) = ([null_mut(); 64], 0);
        // SAFETY: each array has the size that is passed with it.
        unsafe {
            call!(self, clGetPlatformIDs(handles.len() as u32, handles.as_mut_ptr(), &mut count))?;
            let describe = |handle| {
                let name =
                    text(|size, to, got| call!(self, clGetPlatformInfo(handle, CL_PLATFORM_NAME, size, to, got)))?;
                Ok(Platform { handle, name })
            };
            handles.into_iter().take(count as usize).map(describe).collect()
        }
    }

    /// Opens the first device of the platform at `index`. Each of our platforms has one.
    pub fn open_platform(self, index: usize) -> Result<Session> {
        let platform =
            self.platforms()?.into_iter().nth(index).with_context(|| format!("there is no device {index}"))?;
        let mut device = null_mut();
        // SAFETY: the platform is the library's, and there is room for one device.
        unsafe {
            call!(self, clGetDeviceIDs(platform.handle, CL_DEVICE_TYPE_ALL, 1, &mut device, null_mut()))?;
            Session::open(self, device)
        }
    }
}

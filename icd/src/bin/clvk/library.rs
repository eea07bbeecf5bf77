//! Finds our library, and calls an OpenCL library as an application would.

use std::ffi::{CStr, OsStr, c_char, c_void};
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, ensure};
use opencl_sys::*;

pub const FILE_NAME: &str = "libOpenCL.so";

/// The library that was built or installed with this command.
pub fn find() -> Result<PathBuf> {
    let command = std::env::current_exe()?;
    let places = [command.with_file_name(FILE_NAME), command.with_file_name("../lib/clvk").join(FILE_NAME)];
    let found = places.iter().find_map(|place| place.canonicalize().ok());
    found.with_context(|| format!("the library is at neither {} nor {}", places[0].display(), places[1].display()))
}

/// Never closed, as in an application.
pub struct OpenCl(ManuallyDrop<libloading::Library>);

/// Calls a function by name. With `create`, it takes `errcode_ret` last.
macro_rules! call {
    ($library:expr, create $name:ident: $type:ident ($($argument:expr),*)) => {{
        let mut code = CL_SUCCESS;
        let object = call!(@find $library, $name, $type)($($argument,)* &mut code);
        check(stringify!($name), code).map(|()| object)
    }};
    ($library:expr, $name:ident: $type:ident ($($argument:expr),*)) => {
        check(stringify!($name), call!(@find $library, $name, $type)($($argument),*))
    };
    (@find $library:expr, $name:ident, $type:ident) => {
        $library.0.get::<cl_function_types::$type>(stringify!($name).as_bytes())?.context("a null function")?
    };
}

fn check(function: &str, code: cl_int) -> Result<()> {
    ensure!(code == CL_SUCCESS, "{function} gave error {code}");
    Ok(())
}

unsafe extern "C" fn print_reason(message: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
    // SAFETY: a context's callback is given a C string.
    println!("      {}", unsafe { CStr::from_ptr(message) }.to_string_lossy());
}

pub struct Platform {
    handle: cl_platform_id,
    pub name: String,
}

impl OpenCl {
    pub fn open(path: impl AsRef<OsStr>) -> Result<Self> {
        // SAFETY: an OpenCL library may be opened at any time.
        Ok(Self(ManuallyDrop::new(unsafe { libloading::Library::new(path) }?)))
    }

    pub fn platforms(&self) -> Result<Vec<Platform>> {
        let (mut handles, mut count) = ([null_mut(); 64], 0);
        // SAFETY: the functions have these types, and each array has the size that is passed with it.
        unsafe {
            call!(self, clGetPlatformIDs: clGetPlatformIDs_t(handles.len() as u32, handles.as_mut_ptr(), &mut count))?;
            let describe = |handle| {
                let mut name = [0_u8; 256];
                let (size, text) = (name.len(), name.as_mut_ptr().cast());
                call!(self, clGetPlatformInfo: clGetPlatformInfo_t(handle, CL_PLATFORM_NAME, size, text, null_mut()))?;
                Ok(Platform { handle, name: CStr::from_bytes_until_nul(&name)?.to_string_lossy().into() })
            };
            handles.into_iter().take(count as usize).map(describe).collect()
        }
    }

    /// Builds and runs a kernel with 64-bit arithmetic and byte stores, which phones lack, and checks its results.
    pub fn run_test_kernel(&self, platform: &Platform) -> Result<()> {
        const COUNT: usize = 1024;
        const SOURCE: &CStr = c"kernel void test(global uchar *out) {
            ulong id = get_global_id(0);
            out[id] = id * 0x9e3779b97f4a7c15 >> 56;
        }";
        let (mut device, mut results) = (null_mut(), [0_u8; COUNT]);
        let (all, out, no_event) = (CL_DEVICE_TYPE_ALL, results.as_mut_ptr().cast(), null_mut());
        // SAFETY: the functions have these types, each handle is checked before use, and the read blocks.
        unsafe {
            call!(self, clGetDeviceIDs: clGetDeviceIDs_t(platform.handle, all, 1, &mut device, null_mut()))?;
            let context = call!(self, create clCreateContext:
                clCreateContext_t(null(), 1, &device, Some(print_reason), null_mut()))?;
            let queue = call!(self, create clCreateCommandQueue: clCreateCommandQueue_t(context, device, 0))?;
            let buffer = call!(self, create clCreateBuffer: clCreateBuffer_t(context, 0, COUNT, null_mut()))?;
            let program = call!(self, create clCreateProgramWithSource:
                clCreateProgramWithSource_t(context, 1, &mut SOURCE.as_ptr(), null()))?;
            call!(self, clBuildProgram: clBuildProgram_t(program, 0, null(), null(), None, null_mut()))?;
            let kernel = call!(self, create clCreateKernel: clCreateKernel_t(program, c"test".as_ptr()))?;
            call!(self, clSetKernelArg: clSetKernelArg_t(kernel, 0, size_of::<cl_mem>(), (&raw const buffer).cast()))?;
            call!(self, clEnqueueNDRangeKernel:
                clEnqueueNDRangeKernel_t(queue, kernel, 1, null(), &COUNT, null(), 0, null(), no_event))?;
            call!(self, clEnqueueReadBuffer:
                clEnqueueReadBuffer_t(queue, buffer, CL_TRUE, 0, COUNT, out, 0, null(), no_event))?;
        }
        for (id, result) in (0_u64..).zip(results) {
            let expected = (id.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8;
            ensure!(result == expected, "work-item {id} computed {result}, not {expected}");
        }
        Ok(())
    }
}

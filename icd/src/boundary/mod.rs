//! Where C meets Rust: handles, pointer arguments, errors, and what surrounds every call.

mod error;
mod handle;
mod info;
mod parameters;

use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};

use clvk_runtime::trace;
use opencl_sys::{CL_OUT_OF_RESOURCES, CL_SUCCESS, cl_int};

pub use error::{Error, Listener, Result};
pub(crate) use error::{bail, ensure, error};
pub use handle::{AnyHandle, Few, Handle, Handles, Kind, Object, Ref, Tag};
pub use info::Info;
pub use parameters::{Bytes, In, Notify, Out, OutList, Properties, Text, Triple, UserData, array, counted};

static FORKED: AtomicBool = AtomicBool::new(false);

/// Runs once, before Vulkan is opened.
pub fn guard_process() {
    extern "C" fn mark_child() {
        FORKED.store(true, Ordering::Relaxed);
    }
    // The hook belongs to this library's copy of the standard library, so a Rust application keeps its own.
    panic::set_hook(Box::new(|panic| log::error!("internal error: {panic}")));
    // SAFETY: the handler only stores a flag, and stays mapped because the library is linked with `nodelete`.
    unsafe { libc::pthread_atfork(None, None, Some(mark_child)) };
}

/// Runs an entry point's body, and reports its error to the log and to the context of the call's first handle.
#[inline]
pub fn call<T>(name: &'static str, mut body: impl FnMut() -> Result<T>, first: Option<AnyHandle>) -> Result<T, cl_int> {
    let mut value = None;
    let code = guarded(name, &mut || body().map(|made| value = Some(made)), first);
    value.ok_or(code)
}

/// One copy serves all entry points, which keeps the library small.
#[inline(never)]
fn guarded(name: &'static str, body: &mut dyn FnMut() -> Result, first: Option<AnyHandle>) -> cl_int {
    if FORKED.load(Ordering::Relaxed) {
        return error!(
            CL_OUT_OF_RESOURCES,
            "Vulkan does not survive fork(); start the process before OpenCL is first used"
        )
        .report(name, None);
    }
    let traced = || {
        let _span = trace::span(name);
        body()
    };
    let result = panic::catch_unwind(AssertUnwindSafe(traced)).unwrap_or_else(|panic| Err(Error::from_panic(panic)));
    result.map_or_else(|error| error.report(name, first), |()| CL_SUCCESS)
}

/// A pointer that is returned with no error code.
pub struct Address(pub *mut c_void);

/// The result of a function that returns `void`.
pub struct Nothing;

/// What a function with an `errcode_ret` returns.
pub trait Created {
    fn into_c(self) -> (*mut c_void, cl_int);
}

impl<T: Kind> Created for Ref<T> {
    fn into_c(self) -> (*mut c_void, cl_int) {
        (Object::hand_over(self), CL_SUCCESS)
    }
}

impl Created for *mut c_void {
    fn into_c(self) -> (*mut c_void, cl_int) {
        (self, CL_SUCCESS)
    }
}

#[inline]
pub fn status(result: Result<(), cl_int>) -> cl_int {
    result.err().unwrap_or(CL_SUCCESS)
}

pub fn address(result: Result<Address, cl_int>) -> *mut c_void {
    result.map_or(std::ptr::null_mut(), |address| address.0)
}

/// # Safety
/// `errcode_ret` is null or writable.
pub unsafe fn created(result: Result<impl Created, cl_int>, errcode_ret: *mut cl_int) -> *mut c_void {
    let (pointer, code) = result.map_or_else(|code| (std::ptr::null_mut(), code), Created::into_c);
    // SAFETY: the caller's promise.
    unsafe { Out::from_c("errcode_ret", errcode_ret) }.write(code);
    pointer
}

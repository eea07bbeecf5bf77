//! The library used without an ICD loader, found the way Android's OpenCL clients find it.

use std::ffi::{CString, c_char, c_void};
use std::process::Command;
use std::ptr::{null, null_mut};

use clvk_tests::cl::{check, create};
use clvk_tests::harness::library_path;
use clvk_tests::sys::cl_icd::cl_icd_dispatch;
use clvk_tests::sys::*;
use clvk_tests::{output_of, process, processes, tests};
use libloading::Library;

tests!([Android11]: each_client_computes, every_name_of_the_icd_loader_is_exported, vulkan_is_not_linked);
processes!(jocl, litert_on_a_pixel, mnn, tnn, unload_and_reload);

fn open() -> Library {
    // SAFETY: the library's initialisers have no preconditions.
    unsafe { Library::new(library_path()) }.unwrap()
}

fn exported(library: &Library, name: &str) -> *const c_void {
    // SAFETY: only the address is taken.
    *unsafe { library.get(name.as_bytes()) }.unwrap_or_else(|error| panic!("{error}"))
}

/// # Safety
/// `address` is that of the function in `_slot`.
unsafe fn typed<F>(address: *const c_void, _slot: fn(&cl_icd_dispatch) -> Option<F>) -> F {
    assert!(!address.is_null());
    // SAFETY: the caller's promise.
    unsafe { std::mem::transmute_copy(&address) }
}

/// Runs a kernel through the functions that `find` gives, and returns its context, which it leaves alive.
fn compute(find: impl Fn(&str) -> *const c_void) -> cl_context {
    macro_rules! call {
        ($name:ident) => {
            typed(find(stringify!($name)), |table| table.$name)
        };
    }
    let (mut platform, mut device, mut values) = (null_mut(), null_mut(), [1i32, 2, 3]);
    let mut source = c"kernel void square(global int *v) { v[get_global_id(0)] *= v[get_global_id(0)]; }".as_ptr();
    let (size, host) = (size_of_val(&values), values.as_mut_ptr().cast());
    // SAFETY: each function is found by its own name, and each pointer is to a live local of the size given.
    unsafe {
        check(call!(clGetPlatformIDs)(1, &mut platform, null_mut())).unwrap();
        check(call!(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_DEFAULT, 1, &mut device, null_mut())).unwrap();
        let context = create(|status| call!(clCreateContext)(null(), 1, &device, None, null_mut(), status)).unwrap();
        let queue = create(|status| call!(clCreateCommandQueue)(context, device, 0, status)).unwrap();
        let program =
            create(|status| call!(clCreateProgramWithSource)(context, 1, &raw mut source, null(), status)).unwrap();
        check(call!(clBuildProgram)(program, 0, null(), null(), None, null_mut())).unwrap();
        let kernel = create(|status| call!(clCreateKernel)(program, c"square".as_ptr(), status)).unwrap();
        let buffer = create(|status| call!(clCreateBuffer)(context, CL_MEM_COPY_HOST_PTR, size, host, status)).unwrap();
        check(call!(clSetKernelArg)(kernel, 0, size_of::<cl_mem>(), (&raw const buffer).cast())).unwrap();
        check(call!(clEnqueueNDRangeKernel)(queue, kernel, 1, null(), &3, null(), 0, null(), null_mut())).unwrap();
        check(call!(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, size, host, 0, null(), null_mut())).unwrap();
        assert_eq!(values, [1, 4, 9]);
        context
    }
}

fn enable_opencl(library: &Library) {
    // SAFETY: that is its type.
    unsafe { library.get::<extern "C" fn()>(b"enableOpenCL") }.unwrap()();
}

fn jocl() {
    let library = open();
    compute(|name| exported(&library, name));
}

fn litert_on_a_pixel() {
    let library = open();
    enable_opencl(&library);
    // SAFETY: that is its type.
    let load =
        unsafe { library.get::<unsafe extern "C" fn(*const c_char) -> *const c_void>(b"loadOpenCLPointer") }.unwrap();
    // SAFETY: the name is a C string.
    let find = |name: &str| unsafe { load(CString::new(name).unwrap().as_ptr()) };
    compute(find);
    assert!(find("clNoSuchFunction").is_null());
}

fn mnn() {
    let library = open();
    enable_opencl(&library);
    compute(|name| exported(&library, name));
}

fn tnn() {
    let library = open();
    let [from_egl_image, ..] =
        ["clCreateFromEGLImageKHR", "clEnqueueAcquireEGLObjectsKHR", "clEnqueueReleaseEGLObjectsKHR"]
            .map(|name| exported(&library, name));
    let context = compute(|name| exported(&library, name));
    type FromEglImage =
        unsafe extern "C" fn(cl_context, usize, usize, cl_mem_flags, *const isize, *mut cl_int) -> cl_mem;
    // SAFETY: that is its type; the display and the image are null, and it has no properties.
    let made = create(|status| unsafe {
        std::mem::transmute::<*const c_void, FromEglImage>(from_egl_image)(
            context,
            0,
            0,
            CL_MEM_READ_ONLY,
            null(),
            status,
        )
    });
    assert!(made.is_err());
}

fn unload_and_reload() {
    (0..3).for_each(|_| std::thread::spawn(jocl).join().unwrap());
}

fn each_client_computes() {
    for mut client in
        [process(jocl), process(litert_on_a_pixel), process(mnn), process(tnn), process(unload_and_reload)]
    {
        output_of(&mut client);
    }
}

/// The names in a library's dynamic symbol table, without their versions.
fn symbols(library: &std::path::Path, which: &str) -> Vec<String> {
    let listing = output_of(Command::new("nm").args(["--dynamic", "--format=posix", which]).arg(library));
    listing.lines().filter_map(|line| line.split([' ', '@']).next()).map(str::to_owned).collect()
}

fn every_name_of_the_icd_loader_is_exported() {
    let loader = output_of(Command::new("cc").arg("-print-file-name=libOpenCL.so.1"));
    let ours = symbols(&library_path(), "--defined-only");
    let mut names = symbols(loader.trim_end().as_ref(), "--defined-only");
    // ocl-icd has a query of its own.
    names.retain(|name| name.starts_with("cl") && !name.ends_with("OCLICD"));
    assert!(names.len() > 100);
    names.retain(|name| !ours.contains(name));
    assert!(names.is_empty(), "not exported: {names:?}");
}

fn vulkan_is_not_linked() {
    let imports = symbols(&library_path(), "--undefined-only");
    assert!(
        imports.iter().any(|name| name == "dlopen") && !imports.iter().any(|name| name.starts_with("vk")),
        "{imports:?}"
    );
    assert!(!output_of(Command::new("readelf").arg("--dynamic").arg(library_path())).contains("vulkan"));
}

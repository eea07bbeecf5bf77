//! The controls of the test `libvulkan` in this process (tests/vulkan/src/loader/faults.rs).

use std::ffi::{CString, c_char};
use std::sync::LazyLock;

use libloading::Library;

/// # Safety
/// `F` is the export's type.
unsafe fn export<F: Copy>(name: &str) -> F {
    // SAFETY: the library has no initialisers.
    static LIBRARY: LazyLock<Library> =
        LazyLock::new(|| unsafe { Library::new("libvulkan.so.1") }.expect("no libvulkan"));
    // SAFETY: the caller's promise; the library is never unloaded.
    *unsafe { LIBRARY.get::<F>(name.as_bytes()) }.expect("not the test libvulkan")
}

/// Runs `action` with a fault on its `nth` occasion, counted from 0. Also returns whether that occasion came.
pub fn with_fault<T>(fault: &str, nth: u32, action: impl FnOnce() -> T) -> (T, bool) {
    let fault = CString::new(fault).expect("a name holds no NUL");
    // SAFETY: that is the export's type, and it copies the C string.
    unsafe { export::<unsafe extern "C" fn(*const c_char, u32)>("clvkTestArm")(fault.as_ptr(), nth) };
    let result = action();
    // SAFETY: that is the export's type.
    (result, unsafe { export::<extern "C" fn() -> bool>("clvkTestDisarm") }())
}

/// How often a watched function has succeeded, or "look up vkName" or "look up 1.2" has happened.
pub fn count(event: &str) -> u64 {
    let event = CString::new(event).expect("a name holds no NUL");
    // SAFETY: that is the export's type, and it only reads the C string.
    unsafe { export::<unsafe extern "C" fn(*const c_char) -> u64>("clvkTestCount")(event.as_ptr()) }
}

/// How many allocations, buffers, images, image views, shader modules and pipelines exist.
pub fn live_objects() -> [u64; 6] {
    [
        ("vkAllocateMemory", "vkFreeMemory"),
        ("vkCreateBuffer", "vkDestroyBuffer"),
        ("vkCreateImage", "vkDestroyImage"),
        ("vkCreateImageView", "vkDestroyImageView"),
        ("vkCreateShaderModule", "vkDestroyShaderModule"),
        ("vkCreateComputePipelines", "vkDestroyPipeline"),
    ]
    .map(|(create, destroy)| {
        let destroyed = count(destroy);
        count(create) - destroyed
    })
}

/// Panics unless the live objects fall to `most`. The library may free them from another thread, a little later.
#[track_caller]
pub fn assert_live_objects_at_most(most: [u64; 6], when: &str) {
    let settled = crate::eventually(|| live_objects().iter().zip(most).all(|(&live, most)| live <= most));
    assert!(settled, "{when}, Vulkan objects leaked: {:?} are live, not {most:?}", live_objects());
}

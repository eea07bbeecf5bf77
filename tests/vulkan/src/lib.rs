//! The test `libvulkan`. It sits on both sides of the Khronos validation layer:
//!
//! ```text
//! clvk-rs -> `loader` -> the real loader -> validation -> `layer` -> the driver
//! ```
//!
//! `loader` hides newer functions, validates SPIR-V and injects faults. `layer` lowers what the driver reports, so
//! that validation holds clvk-rs to the simulated device's versions, features and limits. Any misuse aborts the process.
//!
//! Every `unsafe extern` function here has the contract of the Vulkan function that it stands for.

mod layer;
mod loader;
mod profile;
mod report;

use std::ffi::{CStr, c_char};

use ash::vk;

fn misuse(message: impl std::fmt::Display) -> ! {
    eprintln!("Vulkan misuse on the {} profile: {message}", profile::current().name);
    std::process::abort()
}

/// Looks `name` up among functions, each checked against its `PFN_` type.
macro_rules! find_function {
    ($name:expr, { $($vulkan_name:literal => $function:path as $pfn:ident,)* }) => {
        match $name {
            // SAFETY: function pointers share one representation, and the caller casts this one back by its name.
            $($vulkan_name => Some(unsafe { std::mem::transmute::<vk::$pfn, unsafe extern "system" fn()>($function) }),)*
            _ => None,
        }
    };
}
use find_function;

/// # Safety
/// `name` is a C string that lives for `'a`.
unsafe fn text<'a>(name: *const c_char) -> &'a str {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(name) }.to_str().expect("Vulkan's names are ASCII")
}

/// # Safety
/// `first` points to `count` values that live for `'a`, or `count` is 0.
unsafe fn array<'a, T>(first: *const T, count: u32) -> &'a [T] {
    // SAFETY: the caller's promise.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count as usize) } }
}

/// The structures of a `pNext` chain.
///
/// # Safety
/// The chain is valid while it is iterated.
unsafe fn chain<'a>(first: *const std::ffi::c_void) -> impl Iterator<Item = *mut vk::BaseOutStructure<'a>> {
    let present = |node: *mut vk::BaseOutStructure<'a>| (!node.is_null()).then_some(node);
    // SAFETY: the caller's promise; every Vulkan structure starts with this header.
    std::iter::successors(present(first.cast_mut().cast()), move |&node| present(unsafe { (*node).p_next }))
}

/// The structure of type `T` in a `pNext` chain.
///
/// # Safety
/// The chain is valid and writable for `'a`.
unsafe fn find_in_chain<'a, T: vk::TaggedStructure>(first: *mut std::ffi::c_void) -> Option<&'a mut T> {
    // SAFETY: the caller's promise; `sType` tells a structure's type.
    unsafe { chain(first).find(|&node| (*node).s_type == T::STRUCTURE_TYPE).map(|node| &mut *node.cast()) }
}

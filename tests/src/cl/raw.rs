//! Short forms for tests that call the C API directly.

/// Calls a core function. With `new`, it takes `errcode_ret` last and gives a `Result`.
#[macro_export]
macro_rules! call {
    (new $name:ident($($argument:expr),*)) => {
        $crate::cl::create(|status| $crate::call!($name($($argument,)* status)))
    };
    ($name:ident($($argument:expr),*)) => {
        // SAFETY: tests pass live objects and memory, except where the specification promises an error instead.
        unsafe { $crate::cl!($name)($($argument),*) }
    };
}

/// Calls an extension's function, which is named by its type.
#[macro_export]
macro_rules! call_extension {
    ($cl:expr, new $type:ident($($argument:expr),*)) => {
        $crate::cl::create(|status| $crate::call_extension!($cl, $type($($argument,)* status)))
    };
    ($cl:expr, $type:ident($($argument:expr),*)) => {{
        let name = std::ffi::CString::new(stringify!($type).trim_end_matches("_t")).unwrap();
        let address = $crate::call!(clGetExtensionFunctionAddressForPlatform($cl.platform, name.as_ptr()));
        // SAFETY: the function has the type that is named after it, and the arguments are as for `call!`.
        unsafe { std::mem::transmute::<*mut std::ffi::c_void, $type>(address).expect("no such function")($($argument),*) }
    }};
}

//! The one writer that answers every `clGet*Info` query.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use opencl_sys::{CL_INVALID_VALUE, cl_bool, cl_int, cl_uint, cl_ulong};

use super::{Kind, Object, Out, Result, bail, ensure};

/// `param_value_size`, `param_value` and `param_value_size_ret`.
pub struct Info {
    capacity: usize,
    value: *mut c_void,
    size: Out<usize>,
}

impl Info {
    /// # Safety
    /// `value` is null or has `capacity` bytes, and `size` is null or writable.
    pub unsafe fn from_c(name: &'static str, capacity: usize, value: *mut c_void, size: *mut usize) -> Self {
        // SAFETY: the caller's promise.
        Self { capacity, value, size: unsafe { Out::from_c(name, size) } }
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Reports the answer's size, and gives the place for it if the application wants it.
    #[inline(never)]
    pub fn reserve(self, bytes: usize) -> Result<Option<*mut c_void>> {
        let fits = self.value.is_null() || bytes <= self.capacity;
        ensure!(fits, CL_INVALID_VALUE, "param_value_size is {} but the answer has {bytes} bytes", self.capacity);
        self.size.write(bytes);
        Ok((!self.value.is_null()).then_some(self.value))
    }

    pub fn list<T: Copy>(self, values: &[T]) -> Result {
        // SAFETY: any memory may be read as `MaybeUninit` bytes.
        self.bytes(unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) })
    }

    /// Hundreds of queries end here, and a copy in each would swell the library.
    #[inline(never)]
    fn bytes(self, bytes: &[MaybeUninit<u8>]) -> Result {
        if let Some(place) = self.reserve(bytes.len())? {
            // SAFETY: `reserve` checked the capacity. Copying bytes needs no alignment.
            unsafe { place.copy_from_nonoverlapping(bytes.as_ptr().cast(), bytes.len()) };
        }
        Ok(())
    }

    /// Makes the answer only if the application wants more than its size.
    pub fn lazily<T: Copy>(self, make: impl FnOnce() -> Result<T>) -> Result {
        if let Some(place) = self.reserve(size_of::<T>())? {
            // SAFETY: `reserve` checked the capacity.
            unsafe { place.cast::<T>().write_unaligned(make()?) };
        }
        Ok(())
    }

    pub fn int(self, value: cl_int) -> Result {
        self.list(&[value])
    }

    pub fn uint(self, value: cl_uint) -> Result {
        self.list(&[value])
    }

    /// Answers with a `cl_ulong` or a bit field.
    pub fn ulong(self, value: cl_ulong) -> Result {
        self.list(&[value])
    }

    pub fn size(self, value: usize) -> Result {
        self.list(&[value])
    }

    pub fn bool(self, value: bool) -> Result {
        self.uint(cl_bool::from(value))
    }

    pub fn text(self, text: impl AsRef<[u8]>) -> Result {
        self.terminated(text.as_ref())
    }

    #[inline(never)]
    fn terminated(self, text: &[u8]) -> Result {
        self.list(&[text, b"\0"].concat())
    }

    pub fn pointer(self, pointer: *mut c_void) -> Result {
        self.list(&[pointer])
    }

    pub fn handle<T: Kind>(self, object: &Object<T>) -> Result {
        self.pointer(object.handle())
    }

    pub fn optional_handle<T: Kind>(self, object: Option<&Object<T>>) -> Result {
        self.pointer(object.map_or(std::ptr::null_mut(), Object::handle))
    }

    pub fn unknown(self, name: cl_uint) -> Result {
        bail!(CL_INVALID_VALUE, "param_name {name:#x} is not a supported query")
    }
}

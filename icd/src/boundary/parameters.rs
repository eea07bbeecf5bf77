//! Pointer arguments. Making a wrapper is unsafe, and is the stub's job; using one is safe.
//!
//! Each `from_c` requires that its pointers are null or valid as the OpenCL specification describes, for as long as
//! the wrapper lives. Each keeps the argument's name for error messages.

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_void};
use std::fmt::LowerHex;

use opencl_sys::{CL_INVALID_VALUE, cl_int, cl_uint};

use super::{Error, Result, ensure, error};

#[cold]
#[inline(never)]
fn null(name: &str) -> Error {
    error!(CL_INVALID_VALUE, "{name} is null")
}

/// # Safety
/// `pointer` is null, or has `count` elements that live for `'a`.
pub unsafe fn array<'a, T>(name: &str, pointer: *const T, count: usize) -> Result<&'a [T]> {
    if pointer.is_null() {
        return Err(null(name));
    }
    let fits = count.checked_mul(size_of::<T>()).is_some_and(|bytes| isize::try_from(bytes).is_ok());
    ensure!(fits && pointer.is_aligned(), CL_INVALID_VALUE, "{name} is misaligned, or {count} is not its length");
    // SAFETY: the caller's promise.
    Ok(unsafe { std::slice::from_raw_parts(pointer, count) })
}

/// An array that may be left out, with a count of zero.
///
/// # Safety
/// As for [`array`].
pub unsafe fn counted<'a, T>(name: &str, pointer: *const T, count: cl_uint) -> Result<&'a [T]> {
    ensure!(count != 0 || pointer.is_null(), CL_INVALID_VALUE, "{name} is not null, but its count is zero");
    // SAFETY: the caller's promise.
    if count == 0 { Ok(&[]) } else { unsafe { array(name, pointer, count as usize) } }
}

/// One value to read.
pub struct In<T>(&'static str, *const T);

impl<T: Copy> In<T> {
    pub unsafe fn from_c(name: &'static str, pointer: *const T) -> Self {
        Self(name, pointer)
    }

    pub fn get(&self) -> Result<T> {
        // SAFETY: the promise to `from_c`.
        (!self.1.is_null()).then(|| unsafe { self.1.read_unaligned() }).ok_or_else(|| null(self.0))
    }
}

/// The three sizes of an origin or a region.
pub struct Triple(In<[usize; 3]>);

impl Triple {
    pub unsafe fn from_c(name: &'static str, pointer: *const usize) -> Self {
        Self(In(name, pointer.cast()))
    }

    pub fn name(&self) -> &'static str {
        self.0.0
    }

    pub fn get(&self) -> Result<[usize; 3]> {
        self.0.get()
    }

    pub fn region(&self) -> Result<[usize; 3]> {
        let region = self.get()?;
        ensure!(!region.contains(&0), CL_INVALID_VALUE, "{} {region:?} has a side of zero", self.name());
        Ok(region)
    }
}

/// A size and the bytes that it counts.
pub struct Bytes {
    name: &'static str,
    pub size: usize,
    pointer: *const c_void,
}

impl Bytes {
    pub unsafe fn from_c(name: &'static str, size: usize, pointer: *const c_void) -> Self {
        Self { name, size, pointer }
    }

    pub fn is_null(&self) -> bool {
        self.pointer.is_null()
    }

    #[inline]
    pub fn get(&self) -> Result<&[u8]> {
        // SAFETY: the promise to `from_c`.
        unsafe { array(self.name, self.pointer.cast(), self.size) }
    }

    /// The bytes as native integers, which need not be aligned.
    pub fn integers<const N: usize>(&self) -> Result<&[[u8; N]]> {
        let (integers, rest) = self.get()?.as_chunks();
        ensure!(rest.is_empty(), CL_INVALID_VALUE, "the size of {} is not a multiple of {N}", self.name);
        Ok(integers)
    }
}

/// A C string.
pub struct Text(&'static str, *const c_char);

impl Text {
    pub unsafe fn from_c(name: &'static str, pointer: *const c_char) -> Self {
        Self(name, pointer)
    }

    pub fn get(&self) -> Result<Cow<'_, str>> {
        // SAFETY: the promise to `from_c`.
        (!self.1.is_null()).then(|| unsafe { CStr::from_ptr(self.1) }.to_string_lossy()).ok_or_else(|| null(self.0))
    }

    pub fn or_empty(&self) -> Cow<'_, str> {
        if self.1.is_null() { Cow::default() } else { self.get().unwrap_or_default() }
    }
}

/// Names, each followed by its value, ended by a zero.
pub struct Properties<T>(*const T);

impl<T: Copy + Default + PartialEq + LowerHex> Properties<T> {
    pub unsafe fn from_c(_: &'static str, pointer: *const T) -> Self {
        Self(pointer)
    }

    pub fn none() -> Self {
        Self(std::ptr::null())
    }

    /// Gives each name and value to `accept`, which says whether it knows the name. A name in `lists` has any number
    /// of values, ended by a zero. An unknown or repeated name is the error `invalid`.
    ///
    /// Returns the properties as they were given, for queries.
    pub fn parse(
        &self,
        invalid: cl_int,
        lists: &[T],
        mut accept: impl FnMut(T, &[T]) -> Result<bool>,
    ) -> Result<Vec<T>> {
        let (mut words, mut names) = (Vec::new(), Vec::new());
        let next_is_zero = |words: &mut Vec<T>| {
            // SAFETY: the promise to `from_c`: nothing is read beyond the zero that ends the properties.
            words.push(unsafe { self.0.add(words.len()).read_unaligned() });
            words.last() == Some(&T::default())
        };
        while !self.0.is_null() && !next_is_zero(&mut words) {
            let (name, first) = (words[words.len() - 1], words.len());
            let is_list = lists.contains(&name);
            while !next_is_zero(&mut words) && is_list {}
            ensure!(!names.contains(&name), invalid, "the property {name:#x} is given twice");
            let values = &words[first..words.len() - usize::from(is_list)];
            ensure!(accept(name, values)?, invalid, "the property {name:#x} is not supported");
            names.push(name);
        }
        Ok(words)
    }
}

/// Where one value goes, unless it is null.
pub struct Out<T>(&'static str, *mut T);

impl<T> Out<T> {
    pub unsafe fn from_c(name: &'static str, pointer: *mut T) -> Self {
        Self(name, pointer)
    }

    pub fn null() -> Self {
        Self("", std::ptr::null_mut())
    }

    pub fn is_null(&self) -> bool {
        self.1.is_null()
    }

    pub fn require(&self) -> Result {
        if self.is_null() { Err(null(self.0)) } else { Ok(()) }
    }

    pub fn write(&self, value: T) {
        if !self.is_null() {
            // SAFETY: the promise to `from_c`.
            unsafe { self.1.write_unaligned(value) }
        }
    }
}

/// A capacity, an array to fill and a place for the full count.
pub struct OutList<T> {
    name: &'static str,
    capacity: cl_uint,
    entries: *mut T,
    count: Out<cl_uint>,
}

impl<T> OutList<T> {
    pub unsafe fn from_c(name: &'static str, capacity: cl_uint, entries: *mut T, count: *mut cl_uint) -> Self {
        Self { name, capacity, entries, count: Out(name, count) }
    }

    /// Fails if there is an array, and it has fewer than `count` entries.
    pub fn require_room(&self, count: usize) -> Result {
        let has_room = self.entries.is_null() || self.capacity as usize >= count;
        ensure!(has_room, CL_INVALID_VALUE, "{} has {} entries but needs {count}", self.name, self.capacity);
        Ok(())
    }

    /// Fails unless the call can give either an entry or the count.
    pub fn require_use(&self) -> Result {
        let is_used = !self.entries.is_null() || !self.count.is_null();
        ensure!(is_used, CL_INVALID_VALUE, "{} and the place for their count are both null", self.name);
        self.require_room(1)
    }

    /// Takes from `entries` only as many as are stored.
    pub fn write(&self, entries: impl ExactSizeIterator<Item = T>) {
        self.count.write(entries.len() as cl_uint);
        let capacity = if self.entries.is_null() { 0 } else { self.capacity as usize };
        for (index, entry) in entries.take(capacity).enumerate() {
            // SAFETY: the promise to `from_c`; `index` is below the capacity.
            unsafe { self.entries.add(index).write_unaligned(entry) };
        }
    }
}

/// A pointer that is only handed back to the application.
#[derive(Clone, Copy)]
pub struct UserData(*mut c_void);

// SAFETY: the pointer is never followed, and OpenCL requires callbacks to be thread-safe.
unsafe impl Send for UserData {}
// SAFETY: as for `Send`.
unsafe impl Sync for UserData {}

impl UserData {
    pub fn new(pointer: *mut c_void) -> Self {
        Self(pointer)
    }

    pub fn pointer(self) -> *mut c_void {
        self.0
    }
}

/// A callback and its `user_data`.
pub struct Notify<F>(Option<F>, UserData);

impl<F> Notify<F> {
    pub unsafe fn from_c(_: &'static str, function: Option<F>, user_data: *mut c_void) -> Self {
        Self(function, UserData(user_data))
    }

    pub fn optional(self) -> Result<Option<(F, UserData)>> {
        let is_paired = self.0.is_some() || self.1.0.is_null();
        ensure!(is_paired, CL_INVALID_VALUE, "user_data is given without a callback");
        Ok(self.0.map(|function| (function, self.1)))
    }

    pub fn required(self) -> Result<(F, UserData)> {
        Ok((self.0.ok_or_else(|| null("the callback"))?, self.1))
    }
}

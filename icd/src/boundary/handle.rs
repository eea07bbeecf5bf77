//! The objects that `cl_*` handles point at.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{CL_INVALID_VALUE, cl_int, cl_uint};

use super::{Error, Listener, Result, array, ensure, error};

/// The values are unlikely to be found in memory that is not a live object.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Tag {
    Released = 0,
    Platform = 0xc1b7_5a01,
    Device,
    Context,
    Queue,
    Memory,
    Sampler,
    Program,
    Kernel,
    Event,
    CommandBuffer,
    MutableCommand,
    Semaphore,
}

pub trait Kind: Send + Sync + Sized {
    const TAG: Tag;
    const NAME: &str;
    /// The error for a handle that is not of this kind.
    const INVALID: cl_int;

    /// The context whose callback hears of errors in calls on the object.
    fn context(_: &Object<Self>) -> Option<Arc<dyn Listener>> {
        None
    }
}

/// The first two fields are what `cl_khr_icd` prescribes.
#[repr(C)]
struct Header {
    dispatch: &'static cl_icd_dispatch,
    dispatch_data: AtomicPtr<c_void>,
    tag: AtomicU32,
    /// The application's references. Each is also one of the `Arc`'s, which counts other objects' too.
    references: AtomicU32,
}

/// What a handle points at: a `T` behind the header that ICD loaders read.
#[repr(C)]
pub struct Object<T> {
    header: Header,
    /// The `Arc` that holds this object. A `&Self` covers only the object, and gives no right to the counts before it.
    this: Weak<Self>,
    value: T,
}

pub type Ref<T> = Arc<Object<T>>;

impl<T: Kind> Object<T> {
    /// An object that no other was made from.
    pub fn root(dispatch: &'static cl_icd_dispatch, value: T) -> Ref<T> {
        Self::new(dispatch, std::ptr::null_mut(), value)
    }

    /// An object of the same platform.
    pub fn child<U: Kind>(&self, value: U) -> Ref<U> {
        Object::new(self.header.dispatch, self.header.dispatch_data.load(Ordering::Relaxed), value)
    }

    fn new(dispatch: &'static cl_icd_dispatch, dispatch_data: *mut c_void, value: T) -> Ref<T> {
        let (tag, references) = (AtomicU32::new(T::TAG as u32), AtomicU32::new(0));
        let header = Header { dispatch, dispatch_data: dispatch_data.into(), tag, references };
        Arc::new_cyclic(|this| Self { header, this: this.clone(), value })
    }

    pub fn set_dispatch_data(&self, data: *mut c_void) {
        self.header.dispatch_data.store(data, Ordering::Relaxed);
    }

    pub fn handle(&self) -> *mut c_void {
        self.this.as_ptr().cast_mut().cast()
    }

    /// Gives the application a reference.
    pub fn hand_over(this: Ref<T>) -> *mut c_void {
        this.header.references.fetch_add(1, Ordering::Relaxed);
        Arc::into_raw(this).cast_mut().cast()
    }

    pub fn to_ref(&self) -> Ref<T> {
        self.this.upgrade().expect("a borrowed object is still in its `Arc`")
    }

    pub fn reference_count(&self) -> cl_uint {
        self.header.references.load(Ordering::Relaxed)
    }

    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl Drop for Header {
    /// Makes a stale handle an error for as long as its memory is not reused.
    fn drop(&mut self) {
        // SAFETY: the field is ours. An ordinary store to memory about to be freed would be optimised away.
        unsafe { self.tag.as_ptr().write_volatile(Tag::Released as u32) };
    }
}

/// A handle from the application, not yet checked.
pub struct Handle<T> {
    name: &'static str,
    pointer: *mut c_void,
    kind: PhantomData<T>,
}

impl<T: Kind> Handle<T> {
    /// # Safety
    /// `pointer` is null or a handle of any kind that stays alive as long as the result.
    pub unsafe fn from_c(name: &'static str, pointer: *mut c_void) -> Self {
        Self { name, pointer, kind: PhantomData }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn is_null(&self) -> bool {
        self.pointer.is_null()
    }

    #[inline]
    pub fn get(&self) -> Result<&Object<T>> {
        // SAFETY: the promise to `from_c`.
        unsafe { check(self.name, self.pointer) }
    }

    pub fn of_any_kind(self) -> AnyHandle {
        // SAFETY: `AnyHandle` passes only this pointer, for which the promise to `from_c` holds.
        let context = |pointer| T::context(unsafe { check("", pointer) }.ok()?);
        AnyHandle { pointer: self.pointer, context }
    }

    pub fn retain(self) -> Result {
        Object::hand_over(self.get()?.to_ref());
        Ok(())
    }

    pub fn release(self) -> Result {
        let references = &self.get()?.header.references;
        let held = references.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |count| count.checked_sub(1));
        ensure!(held.is_ok(), T::INVALID, "{} was released more often than it was retained", self.name);
        // SAFETY: the application held a reference, which `hand_over` leaked. Every handle is the `Arc`'s own pointer.
        drop(unsafe { Arc::from_raw(self.pointer.cast::<Object<T>>()) });
        Ok(())
    }
}

/// A [`Handle`] that can only name its context.
pub struct AnyHandle {
    pointer: *mut c_void,
    context: fn(*mut c_void) -> Option<Arc<dyn Listener>>,
}

impl AnyHandle {
    pub fn context(self) -> Option<Arc<dyn Listener>> {
        (self.context)(self.pointer)
    }
}

/// # Safety
/// `pointer` is null or a handle of any kind that lives for `'a`.
#[inline]
unsafe fn check<'a, T: Kind>(name: &str, pointer: *mut c_void) -> Result<&'a Object<T>> {
    let header = pointer.cast::<Header>();
    // SAFETY: every kind of object starts with a header.
    if !header.is_null() && header.is_aligned() && unsafe { (*header).tag.load(Ordering::Relaxed) } == T::TAG as u32 {
        // SAFETY: only a live `Object<T>` has this tag.
        return Ok(unsafe { &*pointer.cast() });
    }
    Err(invalid::<T>(name, pointer))
}

#[cold]
#[inline(never)]
fn invalid<T: Kind>(name: &str, pointer: *mut c_void) -> Error {
    error!(T::INVALID, "{name} ({pointer:?}) is not a valid {}", T::NAME)
}

/// A list that is usually short enough to need no allocation.
pub type Few<T> = smallvec::SmallVec<[T; 4]>;

/// A count and an array of handles.
pub struct Handles<T> {
    name: &'static str,
    count: cl_uint,
    pointers: *const *mut c_void,
    kind: PhantomData<T>,
}

impl<T: Kind> Handles<T> {
    /// # Safety
    /// `pointers` is null or has `count` elements, each as [`Handle::from_c`] requires.
    pub unsafe fn from_c(name: &'static str, count: cl_uint, pointers: *const *mut c_void) -> Self {
        Self { name, count, pointers, kind: PhantomData }
    }

    pub fn absent() -> Self {
        Self { name: "", count: 0, pointers: std::ptr::null(), kind: PhantomData }
    }

    pub fn count(&self) -> cl_uint {
        self.count
    }

    /// Whether no list was given: the count is zero and the array null.
    #[inline]
    pub fn is_absent(&self) -> bool {
        self.count == 0 && self.pointers.is_null()
    }

    /// The objects of a list that may be absent.
    pub fn optional(&self) -> Result<Few<&Object<T>>> {
        if self.is_absent() { Ok(Few::new()) } else { self.required() }
    }

    pub fn required(&self) -> Result<Few<&Object<T>>> {
        ensure!(self.count != 0, CL_INVALID_VALUE, "the count of {} is zero", self.name);
        // SAFETY: the promise to `from_c`.
        let pointers = unsafe { array(self.name, self.pointers, self.count as usize) }?;
        // SAFETY: the promise to `from_c`.
        pointers.iter().map(|&pointer| unsafe { check(self.name, pointer) }).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its `Arc` counts the objects that are alive.
    struct Counted(#[expect(dead_code)] Arc<()>);

    impl Kind for Counted {
        const TAG: Tag = Tag::Sampler;
        const NAME: &str = "sampler";
        const INVALID: cl_int = opencl_sys::CL_INVALID_SAMPLER;
    }

    #[test]
    fn a_queried_handle_can_release_the_last_reference() {
        let alive = Arc::new(());
        let object = Object::root(crate::dispatch::table(), Counted(alive.clone()));
        let queried = object.handle();
        assert_eq!(Object::hand_over(object.to_ref()), queried);
        drop(object);
        // SAFETY: the object lives until the last release.
        let handle = || unsafe { Handle::<Counted>::from_c("sampler", queried) };
        assert!(handle().retain().is_ok() && handle().release().is_ok());
        assert_eq!(Arc::strong_count(&alive), 2);
        assert!(handle().release().is_ok());
        assert_eq!(Arc::strong_count(&alive), 1);
    }

    #[test]
    fn what_is_not_a_handle_of_the_kind_is_refused() {
        struct Other;
        impl Kind for Other {
            const TAG: Tag = Tag::Event;
            const NAME: &str = "event";
            const INVALID: cl_int = opencl_sys::CL_INVALID_EVENT;
        }
        let ours = Object::root(crate::dispatch::table(), Counted(Arc::default()));
        let other = ours.child(Other);
        for bad in [std::ptr::null_mut(), other.handle(), ours.handle().wrapping_byte_add(1)] {
            let list = [ours.handle(), bad];
            // SAFETY: both objects outlive the handles, and nothing is read through a misaligned one.
            let (one, both) =
                unsafe { (Handle::<Counted>::from_c("one", bad), Handles::from_c("both", 2, list.as_ptr())) };
            assert_eq!(one.release().err().map(|it| it.code()), Some(Counted::INVALID));
            assert_eq!(Handles::<Counted>::required(&both).err().map(|it| it.code()), Some(Counted::INVALID));
        }
        // SAFETY: the object outlives the handle.
        let never_handed_over = unsafe { Handle::<Counted>::from_c("sampler", ours.handle()) };
        assert!(never_handed_over.release().is_err() && Arc::strong_count(&ours) == 1);
    }

    /// Each thread holds a few of the application's references and of the library's, and any may drop the last.
    #[test]
    fn threads_that_retain_and_release_free_each_object_once() {
        let alive = Arc::new(());
        for seed in 0..50 {
            let object = Object::root(crate::dispatch::table(), Counted(alive.clone()));
            let users = [0, 1, 2].map(|thread| (object.to_ref(), fastrand::Rng::with_seed(seed * 3 + thread)));
            drop(object);
            let threads = users.map(|(object, random)| std::thread::spawn(|| use_at_random(object, random)));
            threads.into_iter().for_each(|thread| thread.join().unwrap());
            assert_eq!(Arc::strong_count(&alive), 1);
        }
    }

    fn use_at_random(object: Ref<Counted>, mut random: fastrand::Rng) {
        let (mut pointer, mut retained, mut inner) = (object.handle(), 0, vec![object]);
        while retained > 0 || !inner.is_empty() {
            // SAFETY: this thread still holds a reference.
            let handle = unsafe { Handle::<Counted>::from_c("sampler", pointer) };
            assert!(handle.get().is_ok_and(|it| it.reference_count() >= retained));
            match random.u8(..9) {
                0 => retained += u32::from(handle.retain().is_ok()),
                1 => inner.extend(handle.get().map(Object::to_ref)),
                2 if !inner.is_empty() => (pointer, retained) = (Object::hand_over(inner.remove(0)), retained + 1),
                3..6 if retained > 0 => {
                    assert!(handle.release().is_ok());
                    retained -= 1;
                }
                _ => drop(inner.pop()),
            }
            std::thread::yield_now();
        }
    }
}

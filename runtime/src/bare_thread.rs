//! Threads that run while a shared library's constructor calls us.
//!
//! The constructor holds the dynamic loader's lock, which a thread of Rust's own takes as it starts.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{io, ptr};

const LONGEST_WAIT_FOR_LOADER: Duration = Duration::from_secs(2);

type Work<'a> = &'a mut (dyn FnMut() + Send);

/// # Safety
/// `start` may use `argument` until the thread ends.
unsafe fn spawn(
    stack_bytes: usize,
    start: extern "C" fn(*mut c_void) -> *mut c_void,
    argument: *mut c_void,
) -> io::Result<libc::pthread_t> {
    let check = |code| if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code)) };
    let (mut attributes, mut thread) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each object is used only after the call that fills it has succeeded.
    unsafe {
        check(libc::pthread_attr_init(attributes.as_mut_ptr()))?;
        let started = check(libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), stack_bytes))
            .and_then(|()| check(libc::pthread_create(thread.as_mut_ptr(), attributes.as_ptr(), start, argument)));
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        started.map(|()| thread.assume_init())
    }
}

/// Waits for `work`, which must not unwind.
pub(crate) fn run(stack_bytes: usize, mut work: Work) -> io::Result<()> {
    extern "C" fn start(work: *mut c_void) -> *mut c_void {
        // SAFETY: it points at `work`, which its owner leaves alone until this thread has ended.
        (unsafe { &mut *work.cast::<Work>() })();
        ptr::null_mut()
    }
    // SAFETY: the thread is joined once, before `work` goes.
    unsafe { libc::pthread_join(spawn(stack_bytes, start, (&raw mut work).cast())?, ptr::null_mut()) };
    Ok(())
}

/// Whether other threads can take the loader's lock, as drivers do when they open a device or compile.
pub(crate) fn is_loader_free() -> bool {
    static PASSES: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn pass(_: *mut c_void) -> *mut c_void {
        // SAFETY: the name is a C string, and the address is not used.
        unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"malloc".as_ptr()) };
        PASSES.fetch_add(1, SeqCst);
        ptr::null_mut()
    }
    let (before, start) = (PASSES.load(SeqCst), Instant::now());
    // SAFETY: the thread has no argument, and is detached once.
    let has_started = unsafe { spawn(1 << 20, pass, ptr::null_mut()).map(|it| libc::pthread_detach(it)) }.is_ok();
    while has_started && PASSES.load(SeqCst) == before && start.elapsed() < LONGEST_WAIT_FOR_LOADER {
        std::thread::sleep(Duration::from_micros(100));
    }
    PASSES.load(SeqCst) != before
}

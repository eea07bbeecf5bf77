//! An OpenGL context of our own, on a thread of its own. It shares the application's objects, and so can copy them
//! whenever a queue is ready, without disturbing the application's state.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;

use super::functions::{Functions, Pointer, WindowSystem, functions, gl};
use crate::{ErrorKind, Result};

/// The functions, on the thread where our context is current.
pub struct Gl {
    functions: &'static Functions,
    system: WindowSystem,
    display: Pointer,
    context: Pointer,
    pub is_embedded: bool,
    /// The name and size of the buffer in which pixels are packed on their way to a bridge or from it.
    pub packing: Cell<(u32, usize)>,
    /// A texture of one pixel, which keeps the framebuffer that is drawn to complete.
    pub placeholder: u32,
    this_thread_only: PhantomData<*const ()>,
}

impl Deref for Gl {
    type Target = Functions;

    fn deref(&self) -> &Functions {
        self.functions
    }
}

type Job = Box<dyn FnOnce(&Gl) + Send>;

/// The way to the OpenGL objects of one share group, or to the EGL images of one display.
pub struct Connection {
    system: WindowSystem,
    thread: Mutex<Option<(mpsc::Sender<Job>, JoinHandle<()>)>>,
}

impl Gl {
    /// # Safety
    /// As for [`Connection::open`].
    unsafe fn new(system: WindowSystem, display: Pointer, share: Pointer) -> Result<Self> {
        let functions = functions(system)?;
        // SAFETY: the caller's promise. OpenGL is called once the context is current, and there is room for two names.
        unsafe {
            let context = match system {
                WindowSystem::Egl => functions.enter_egl(display, share),
                WindowSystem::Glx => functions.enter_glx(display, share),
            }?;
            let version = text(functions.glGetString(gl::VERSION));
            let is_embedded = version.starts_with("OpenGL ES ");
            let packing = Cell::default();
            let this_thread_only = PhantomData;
            let mut this =
                Self { functions, system, display, context, is_embedded, packing, placeholder: 0, this_thread_only };
            if version.trim_start_matches("OpenGL ES ") < "3.1" {
                return Err(ErrorKind::InvalidShareGroup.because(format!("sharing needs version 3.1, not {version}")));
            }
            let mut framebuffers = [0; 2];
            this.glGenFramebuffers(2, framebuffers.as_mut_ptr());
            this.glBindFramebuffer(gl::READ_FRAMEBUFFER, framebuffers[0]);
            this.glBindFramebuffer(gl::DRAW_FRAMEBUFFER, framebuffers[1]);
            this.glPixelStorei(gl::PACK_ALIGNMENT, 1);
            this.glPixelStorei(gl::UNPACK_ALIGNMENT, 1);
            this.placeholder = this.new_placeholder()?;
            this.detach(gl::DRAW_FRAMEBUFFER);
            Ok(this)
        }
    }

    pub fn has_extension(&self, name: &str) -> bool {
        // SAFETY: the context is current, the answer has its place, and each index is below it.
        unsafe {
            let count = answer(|count| self.glGetIntegerv(gl::NUM_EXTENSIONS, count));
            (0..count as u32).any(|index| text(self.glGetStringi(gl::EXTENSIONS, index)) == name)
        }
    }

    /// Takes the errors since the last call, and gives the first.
    pub fn take_error(&self) -> Option<u32> {
        // SAFETY: the context is current.
        let next = || Some(unsafe { self.glGetError() }).filter(|&code| code != 0);
        // A context keeps one error of each kind, but a lost one may report for ever.
        std::iter::from_fn(next).take(8).reduce(|first, _| first)
    }

    /// Fails with `kind` if a call has failed since the last check.
    pub fn check(&self, kind: ErrorKind, step: &str) -> Result<()> {
        self.take_error()
            .map_or(Ok(()), |code| Err(kind.because(format!("OpenGL gave error {code:#x} when asked to {step}"))))
    }
}

/// # Safety
/// `start` is null or one of OpenGL's strings, which last as long as the context.
unsafe fn text<'a>(start: *const c_char) -> &'a str {
    // SAFETY: the caller's promise.
    unsafe { start.as_ref().and_then(|_| CStr::from_ptr(start).to_str().ok()) }.unwrap_or_default()
}

/// The value that a query writes.
pub fn answer<T: Default>(query: impl FnOnce(*mut T)) -> T {
    let mut value = T::default();
    query(&mut value);
    value
}

impl Drop for Gl {
    fn drop(&mut self) {
        // SAFETY: the context is ours, and an X display closes only after the thread has ended.
        unsafe {
            self.glDeleteBuffers(1, &self.packing.get().0);
            self.glDeleteTextures(1, &self.placeholder);
            match self.system {
                WindowSystem::Egl => self.leave_egl(self.display, self.context),
                WindowSystem::Glx => self.leave_glx(self.display, self.context),
            }
        }
    }
}

impl Connection {
    /// Joins the share group of the context `share`. With EGL that may be 0, which starts a group of its own.
    ///
    /// # Safety
    /// The handles are what the application passed as the window system's.
    pub unsafe fn open(system: WindowSystem, display: usize, share: usize) -> Result<Arc<Self>> {
        let ((jobs, queue), (opened, outcome)) = (mpsc::channel::<Job>(), mpsc::channel());
        let serve = move || {
            // SAFETY: the caller's promise.
            let gl = unsafe { Gl::new(system, display, share) };
            opened.send(gl.as_ref().map(drop).map_err(Clone::clone)).ok();
            gl.iter().for_each(|gl| queue.iter().for_each(|job| job(gl)));
        };
        let thread = thread::Builder::new().name("clvk-opengl".into()).spawn(serve);
        let thread =
            thread.map_err(|why| ErrorKind::OutOfHostMemory.because(format!("cannot start a thread: {why}")))?;
        let connection = Arc::new(Self { system, thread: Some((jobs, thread)).into() });
        outcome.recv().map_err(ended)??;
        if system == WindowSystem::Glx {
            // SAFETY: the display has just been used.
            unsafe { functions(system)?.close_with_display(display, &connection) };
        }
        Ok(connection)
    }

    /// Runs a job on the context's thread, and waits for it and for the commands that it gives OpenGL.
    pub(super) fn run<T: Send + 'static>(&self, job: impl FnOnce(&Gl) -> Result<T> + Send + 'static) -> Result<T> {
        let result = Arc::new(Mutex::new(None));
        let place = result.clone();
        self.run_boxed(Box::new(move |gl| *place.lock() = Some(job(gl))))?;
        result.lock().take().expect("the job has run")
    }

    fn run_boxed(&self, job: Job) -> Result<()> {
        let (done, outcome) = mpsc::channel();
        self.tidy(Box::new(move |gl| {
            gl.take_error();
            job(gl);
            // SAFETY: the context is current.
            unsafe { gl.glFinish() };
            done.send(Ok(())).ok();
        }));
        outcome.recv().map_err(ended)?
    }

    /// Has the context's thread delete something, without waiting. A thread that has ended drops the job.
    pub(super) fn tidy(&self, job: Job) {
        self.thread.lock().as_ref().and_then(|(jobs, _)| jobs.send(job).ok());
    }

    /// Ends the context, once its jobs are done.
    pub(super) fn close(&self) {
        let running = self.thread.lock().take();
        running.map(|(_, thread)| thread).map(JoinHandle::join);
    }

    /// Completes the commands of the calling thread's own OpenGL context, if it has one.
    pub fn finish_current_context(&self) -> Result<()> {
        let functions = functions(self.system)?;
        // SAFETY: OpenGL is called only if a context is current.
        unsafe {
            let current = match self.system {
                WindowSystem::Egl => functions.eglGetCurrentContext(),
                WindowSystem::Glx => functions.glXGetCurrentContext(),
            };
            if current != 0 {
                functions.glFinish();
            }
        }
        Ok(())
    }
}

fn ended(_: mpsc::RecvError) -> crate::Error {
    ErrorKind::OutOfResources.because("the OpenGL context has ended, with its display or as the log says")
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close();
    }
}

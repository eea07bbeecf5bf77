//! An OpenGL context of our own, on a thread of its own. It shares the application's objects, and so can copy them
//! whenever a queue is ready, without disturbing the application's state.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use super::functions::{Functions, Pointer, egl, functions, gl};
use crate::{ErrorKind, Result};

/// The functions, on the thread where our context is current.
pub struct Gl {
    functions: &'static Functions,
    display: Pointer,
    context: Pointer,
    pub is_embedded: bool,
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
    jobs: Option<mpsc::Sender<Job>>,
    thread: Option<JoinHandle<()>>,
}

impl Gl {
    /// # Safety
    /// As for [`Connection::open`].
    unsafe fn new(display: Pointer, share: Pointer) -> Result<Self> {
        let functions = functions()?;
        // SAFETY: EGL checks its handles, each list ends with `NONE`, and each answer has its place. OpenGL is called
        // once the context is current.
        unsafe {
            let require = |succeeded: bool, step: &str| {
                let why = || format!("EGL gave error {:#x} when asked to {step}", functions.eglGetError());
                if succeeded { Ok(()) } else { Err(ErrorKind::InvalidShareGroup.because(why())) }
            };
            let (mut api, mut config_id, mut config, mut count) = (egl::OPENGL_ES_API, 0, 0, 0);
            let query = |name, value: &mut i32| functions.eglQueryContext(display, share, name, value) != 0;
            let is_known =
                share == 0 || query(egl::CONTEXT_CLIENT_TYPE, &mut api) && query(egl::CONFIG_ID, &mut config_id);
            require(is_known, "describe the context")?;
            let wanted = match config_id {
                0 => [egl::RENDERABLE_TYPE, egl::OPENGL_ES3_BIT, egl::SURFACE_TYPE, 0, egl::NONE],
                _ => [egl::CONFIG_ID, config_id, egl::NONE, 0, 0],
            };
            // A context that has no configuration shares with another that has none.
            if share == 0 || config_id != 0 {
                require(
                    functions.eglChooseConfig(display, wanted.as_ptr(), &mut config, 1, &mut count) != 0,
                    "list configurations",
                )?;
            }
            let is_embedded = api == egl::OPENGL_ES_API;
            let attributes = if is_embedded { [egl::CONTEXT_CLIENT_VERSION, 3, egl::NONE] } else { [egl::NONE; 3] };
            require(functions.eglBindAPI(api) != 0, "choose the API")?;
            let context = functions.eglCreateContext(display, config, share, attributes.as_ptr());
            require(context != 0, "make a context")?;
            let gl = Self { functions, display, context, is_embedded, this_thread_only: PhantomData };
            require(gl.eglMakeCurrent(display, 0, 0, context) != 0, "use a context with no surface")?;
            gl.prepare().map(|()| gl)
        }
    }

    fn prepare(&self) -> Result<()> {
        // SAFETY: the context is current, and there is room for two names.
        unsafe {
            let version = self.text(gl::VERSION);
            if version.trim_start_matches("OpenGL ES ") < "3.1" {
                return Err(ErrorKind::InvalidShareGroup.because(format!("sharing needs version 3.1, not {version}")));
            }
            let mut framebuffers = [0; 2];
            self.glGenFramebuffers(2, framebuffers.as_mut_ptr());
            self.glBindFramebuffer(gl::READ_FRAMEBUFFER, framebuffers[0]);
            self.glBindFramebuffer(gl::DRAW_FRAMEBUFFER, framebuffers[1]);
            self.glPixelStorei(gl::PACK_ALIGNMENT, 1);
            self.glPixelStorei(gl::UNPACK_ALIGNMENT, 1);
            if !self.is_embedded {
                self.glClampColor(gl::CLAMP_READ_COLOR, 0);
            }
        }
        Ok(())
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

impl Drop for Gl {
    fn drop(&mut self) {
        // SAFETY: the context is ours. If the application has ended the display, EGL only gives an error.
        unsafe {
            self.eglMakeCurrent(self.display, 0, 0, 0);
            self.eglDestroyContext(self.display, self.context);
            self.eglReleaseThread();
        }
    }
}

impl Connection {
    /// Joins the share group of the EGL context `share`, or if that is 0, starts a group of its own.
    ///
    /// # Safety
    /// The handles are what the application passed as EGL's.
    pub unsafe fn open(display: usize, share: usize) -> Result<Arc<Self>> {
        let ((jobs, queue), (opened, outcome)) = (mpsc::channel::<Job>(), mpsc::channel());
        let serve = move || {
            // SAFETY: the caller's promise.
            let gl = unsafe { Gl::new(display, share) };
            opened.send(gl.as_ref().map(drop).map_err(Clone::clone)).ok();
            gl.iter().for_each(|gl| queue.iter().for_each(|job| job(gl)));
        };
        let thread = thread::Builder::new().name("clvk-opengl".into()).spawn(serve);
        let thread =
            thread.map_err(|why| ErrorKind::OutOfHostMemory.because(format!("cannot start a thread: {why}")))?;
        let connection = Self { jobs: Some(jobs), thread: Some(thread) };
        outcome.recv().map_err(ended)?.map(|()| Arc::new(connection))
    }

    /// Runs a job on the context's thread, and waits for it.
    pub(super) fn run<T: Send + 'static>(&self, job: impl FnOnce(&Gl) -> Result<T> + Send + 'static) -> Result<T> {
        let (done, outcome) = mpsc::channel();
        let job = Box::new(move |gl: &Gl| {
            gl.take_error();
            done.send(job(gl)).ok();
        });
        self.send(job);
        outcome.recv().map_err(ended)?
    }

    /// Has the context's thread delete something, without waiting.
    pub(super) fn tidy(&self, job: impl FnOnce(&Gl) + Send + 'static) {
        self.send(Box::new(job));
    }

    /// A thread that has ended drops the job.
    fn send(&self, job: Job) {
        self.jobs.as_ref().and_then(|jobs| jobs.send(job).ok());
    }
}

fn ended(_: mpsc::RecvError) -> crate::Error {
    ErrorKind::OutOfResources.because("the thread that calls OpenGL has ended; the log says why")
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.jobs = None;
        self.thread.take().map(JoinHandle::join);
    }
}

/// Completes the commands of the calling thread's own OpenGL context, if it has one.
pub fn finish_current_context() -> Result<()> {
    let functions = functions()?;
    // SAFETY: OpenGL is called only if a context is current.
    unsafe {
        if functions.eglGetCurrentContext() != 0 {
            functions.glFinish();
        }
    }
    Ok(())
}

/// Waits for an EGL fence. The application may destroy it at any time after the call, so it cannot be watched later.
///
/// # Safety
/// The handles are what the application passed as EGL's.
pub unsafe fn wait_for_fence(display: usize, sync: usize) -> Result<()> {
    // SAFETY: the caller's promise.
    match unsafe { functions()?.eglClientWaitSyncKHR(display, sync, egl::SYNC_FLUSH_COMMANDS_BIT, u64::MAX) } {
        egl::CONDITION_SATISFIED => Ok(()),
        _ => Err(ErrorKind::InvalidEglObject.because("sync is not a fence of this display")),
    }
}

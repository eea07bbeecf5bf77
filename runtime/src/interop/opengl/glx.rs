//! Contexts of GLX. A context can share objects only within one connection to the X server, so ours borrows the
//! application's, and must end before that closes.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::Connection;
use super::functions::{Functions, Pointer};
use crate::{ErrorKind, Result};

const CONTEXT_MAJOR_VERSION: i32 = 0x2091;
const CONTEXT_MINOR_VERSION: i32 = 0x2092;
const SCREEN: i32 = 0x800c;

/// Xlib's handler of errors, and of a display's closing.
pub type Handler = Option<extern "C" fn(display: Pointer, details: Pointer) -> i32>;

/// Each display whose closing we hear of, and the connections that borrow it.
static DISPLAYS: Mutex<Vec<(Pointer, Vec<Weak<Connection>>)>> = Mutex::new(Vec::new());

impl Functions {
    /// Makes a context current that shares the objects of `share`.
    ///
    /// # Safety
    /// The handles are what the application passed as GLX's, and its thread waits meanwhile.
    pub unsafe fn enter_glx(&self, display: Pointer, share: Pointer) -> Result<Pointer> {
        extern "C" fn ignore(_: Pointer, _: Pointer) -> i32 {
            0
        }
        static HANDLER_IS_OURS: Mutex<()> = Mutex::new(());
        let _turn = HANDLER_IS_OURS.lock();
        // SAFETY: the caller's promise. Xlib's own handler would end the process, and the application's still gets the
        // errors of its earlier requests.
        unsafe {
            self.XSync(display, 0);
            let theirs = self.XSetErrorHandler(Some(ignore));
            let context = self.make_glx_context(display, share);
            self.XSync(display, 0);
            self.XSetErrorHandler(theirs);
            context.map_err(|step| ErrorKind::InvalidShareGroup.because(format!("GLX refused to {step}")))
        }
    }

    /// # Safety
    /// As for [`Self::enter_glx`].
    unsafe fn make_glx_context(&self, display: Pointer, share: Pointer) -> Result<Pointer, &'static str> {
        let (mut screen, mut count) = (-1, 0);
        // SAFETY: the caller's promise. Each list ends with 0, and each answer has its place.
        unsafe {
            if self.glXQueryContext(display, share, SCREEN, &mut screen) != 0 || screen < 0 {
                return Err("describe the context");
            }
            let configs = self.glXChooseFBConfig(display, screen, &0, &mut count);
            let config = *configs.as_ref().ok_or("list configurations")?;
            self.XFree(configs);
            let attributes = [CONTEXT_MAJOR_VERSION, 3, CONTEXT_MINOR_VERSION, 1, 0];
            match self.glXCreateContextAttribsARB(display, config, share, 1, attributes.as_ptr()) {
                0 => Err("make a context of version 3.1"),
                context if self.glXMakeContextCurrent(display, 0, 0, context) != 0 => Ok(context),
                context => {
                    self.glXDestroyContext(display, context);
                    Err("use a context with no drawable")
                }
            }
        }
    }

    /// # Safety
    /// This thread made the context, and the display is open.
    pub unsafe fn leave_glx(&self, display: Pointer, context: Pointer) {
        // SAFETY: the caller's promise.
        unsafe {
            self.glXMakeContextCurrent(display, 0, 0, 0);
            self.glXDestroyContext(display, context);
        }
    }

    /// Has `XCloseDisplay` close the connection first.
    ///
    /// # Safety
    /// The display is open.
    pub unsafe fn close_with_display(&self, display: Pointer, connection: &Arc<Connection>) {
        let mut displays = DISPLAYS.lock();
        if let Some((_, connections)) = displays.iter_mut().find(|it| it.0 == display) {
            connections.retain(|it| it.strong_count() > 0);
            return connections.push(Arc::downgrade(connection));
        }
        displays.push((display, vec![Arc::downgrade(connection)]));
        // SAFETY: the caller's promise. An extension's codes start with its number. Xlib calls the latest extension
        // first, so GLX still works then.
        unsafe {
            if let Some(&number) = self.XAddExtension(display).as_ref() {
                self.XESetCloseDisplay(display, number, Some(close_connections));
            }
        }
    }
}

extern "C" fn close_connections(display: Pointer, _: Pointer) -> i32 {
    let closing = DISPLAYS.lock().extract_if(.., |it| it.0 == display).next();
    closing.iter().flat_map(|it| &it.1).filter_map(Weak::upgrade).for_each(|connection| connection.close());
    0
}

//! An error code with the sentence that explains it.

use std::any::Any;
use std::sync::Arc;

use opencl_sys::{CL_OUT_OF_RESOURCES, cl_int};

use super::AnyHandle;

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Hears why calls fail: a context, which tells the application's callback.
pub trait Listener: Send + Sync {
    fn notify(&self, message: &str);
}

/// Boxed, so that a `Result` is one word on the path of a launch.
pub struct Error(Box<Failure>);

struct Failure {
    code: cl_int,
    reason: String,
    context: Option<Arc<dyn Listener>>,
}

impl Error {
    #[cold]
    pub fn new(code: cl_int, message: std::fmt::Arguments) -> Self {
        Self(Box::new(Failure { code, reason: message.to_string(), context: None }))
    }

    #[cold]
    pub(super) fn from_panic(panic: Box<dyn Any + Send>) -> Self {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        error!(CL_OUT_OF_RESOURCES, "internal error, please report it: {}", text.unwrap_or("unknown"))
    }

    pub fn code(&self) -> cl_int {
        self.0.code
    }

    /// Changes the code, for a function whose specification names another code for the same fault.
    pub fn with_code(mut self, code: cl_int) -> Self {
        self.0.code = code;
        self
    }

    /// Names the context to tell, for a call whose handles a callback may have released by the time it returns.
    pub fn in_context(mut self, context: Arc<dyn Listener>) -> Self {
        self.0.context = Some(context);
        self
    }

    /// Tells the log and the context's callback, and gives the code. The context of `handle` serves if none was named.
    #[cold]
    pub fn report(self, function: &str, handle: Option<AnyHandle>) -> cl_int {
        let Failure { code, reason, context } = *self.0;
        let context = context.or_else(|| handle?.context());
        let message = format!("{function} failed ({code}): {reason}");
        log::error!("{message}");
        if let Some(context) = context {
            context.notify(&message);
        }
        code
    }
}

impl From<clvk_runtime::Error> for Error {
    #[cold]
    fn from(failure: clvk_runtime::Error) -> Self {
        error!(failure.code(), "{failure}")
    }
}

macro_rules! error_with_message {
    ($code:expr, $($message:tt)+) => { $crate::boundary::Error::new($code, format_args!($($message)+)) };
}

macro_rules! bail_with_message {
    ($($error:tt)+) => { return Err($crate::boundary::error!($($error)+)) };
}

macro_rules! ensure_with_message {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            $crate::boundary::bail!($($error)+);
        }
    };
}

pub(crate) use {bail_with_message as bail, ensure_with_message as ensure, error_with_message as error};

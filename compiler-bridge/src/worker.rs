//! Runs the compiler away from the application's stack and floating-point modes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{io, thread};

use crate::Error;

/// Only the pages that are touched cost memory.
const STACK_BYTES: usize = if usize::BITS < 64 { 64 << 20 } else { 256 << 20 };

/// Calls a function, which does not unwind, on a new thread with a stack of so many bytes, and waits for it.
pub type RunOnThread = fn(usize, &mut (dyn FnMut() + Send)) -> io::Result<()>;

pub(crate) fn on_rust_thread(stack_bytes: usize, work: &mut (dyn FnMut() + Send)) -> io::Result<()> {
    thread::scope(|scope| thread::Builder::new().stack_size(stack_bytes).spawn_scoped(scope, work).map(drop))
}

/// A thread for each job leaves nothing behind to go wrong at `fork`, `dlclose` or exit.
pub(crate) fn run<T: Send>(on_thread: RunOnThread, job: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    let (mut job, mut outcome) = (Some(job), None);
    on_thread(STACK_BYTES, &mut || outcome = job.take().map(|job| catch_unwind(AssertUnwindSafe(job))))
        .map_err(|error| Error::failed(format!("cannot start the compiler's thread: {error}")))?;
    outcome.expect("the thread has run").unwrap_or_else(|panic| {
        let reason = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(Error::failed(format!("internal compiler error: {}", reason.unwrap_or("unknown cause"))))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_build_error() {
        let error = run::<()>(on_rust_thread, || panic!("lost at {}", std::hint::black_box(3))).unwrap_err();
        assert_eq!(error.log, "error: internal compiler error: lost at 3\n");
    }
}

//! Runs the compiler away from the application's stack and floating-point modes.

use std::thread;

use crate::Error;

/// Only the pages that are touched cost memory.
const STACK_BYTES: usize = if usize::BITS < 64 { 64 << 20 } else { 256 << 20 };

/// A thread for each job leaves nothing behind to go wrong at `fork`, `dlclose` or exit.
pub(crate) fn run<T: Send>(prepare: fn(), job: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    thread::scope(|scope| {
        let worker = thread::Builder::new().name("clvk-compiler".into()).stack_size(STACK_BYTES);
        let running = worker.spawn_scoped(scope, || {
            prepare();
            job()
        });
        let running = running.map_err(|error| Error::failed(format!("cannot start the compiler's thread: {error}")))?;
        running.join().unwrap_or_else(|panic| {
            let reason = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Err(Error::failed(format!("internal compiler error: {}", reason.unwrap_or("unknown cause"))))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_build_error() {
        let error = run::<()>(|| (), || panic!("lost at {}", std::hint::black_box(3))).unwrap_err();
        assert_eq!(error.log, "error: internal compiler error: lost at 3\n");
    }
}

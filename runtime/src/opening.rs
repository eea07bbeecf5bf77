//! Opens a Vulkan device, which takes up to a tenth of a second.
//!
//! A program that only asks about devices is spared that. One that makes a queue will need the device, so it is opened
//! on another thread while the program reads its input and builds its kernels.

use std::sync::Once;
use std::time::Duration;

use clvk_compiler_bridge::Optimisations;
use parking_lot::Mutex;

use crate::vulkan::Gpu;
use crate::{Device, Result, exit, trace};

/// Time for the program to make its other queues, to use the device itself, or to end.
const GRACE: Duration = Duration::from_millis(1);
/// Drivers are written for a main thread's stack.
const STACK_BYTES: usize = 8 << 20;

/// Whether a thread may start to open a device ahead of its use. That thread holds the lock until it is done.
static MAY_OPEN_AHEAD: Mutex<bool> = Mutex::new(true);

thread_local! {
    /// A thread's destructors run before any exit handler, even one that the driver registers while it opens a device.
    static GUARD: ExitGuard = ExitGuard { process: std::process::id() };
}

struct ExitGuard {
    /// A forked child does not have the thread that holds the lock.
    process: u32,
}

impl Drop for ExitGuard {
    fn drop(&mut self) {
        if self.process == std::process::id() {
            stop_opening_ahead();
        }
    }
}

/// Returns once no thread is in the driver for that.
pub(crate) fn stop_opening_ahead() {
    *MAY_OPEN_AHEAD.lock() = false;
}

pub(crate) struct Opener {
    state: Mutex<State>,
    ahead: Once,
}

enum State {
    Closed,
    /// Nothing has been made on it, so it can still be replaced by one with more queues.
    Unused(Box<Gpu>),
    InUse(&'static Gpu),
}

impl Default for Opener {
    fn default() -> Self {
        Self { state: State::Closed.into(), ahead: Once::new() }
    }
}

impl Device {
    /// A failure shows when the device is first used.
    pub(crate) fn open_ahead(&'static self) {
        let open = || {
            std::thread::sleep(GRACE);
            let (is_allowed, mut state) = (MAY_OPEN_AHEAD.lock(), self.opener.state.lock());
            if *is_allowed && matches!(*state, State::Closed) {
                *state = self.open().map_or(State::Closed, State::Unused);
            }
        };
        self.opener.ahead.call_once(|| {
            if self.tuning().allows(Optimisations::OPEN_AHEAD) && GUARD.try_with(|_| ()).is_ok() {
                exit::watch_process();
                let _ = std::thread::Builder::new().name("clvk open".into()).stack_size(STACK_BYTES).spawn(open);
            }
        });
    }

    fn open(&'static self) -> Result<Box<Gpu>> {
        let _span = trace::span("open device");
        Gpu::new(&self.adapter, self.lanes()).map(Box::new)
    }

    pub(crate) fn gpu(&'static self) -> Result<&'static Gpu> {
        let mut state = self.opener.state.lock();
        match *state {
            State::InUse(gpu) if gpu.is_gone() => return Err(exit::too_late()),
            State::InUse(gpu) if !gpu.is_lost() => return Ok(gpu),
            _ => {}
        }
        let _in_driver = exit::enter_driver()?;
        let gpu = Box::leak(match std::mem::replace(&mut *state, State::Closed) {
            State::Unused(gpu) if gpu.lanes >= self.lanes() => gpu,
            State::Unused(gpu) => {
                gpu.close();
                self.open()?
            }
            _ => self.open()?,
        });
        exit::watch_gpu(gpu);
        *state = State::InUse(gpu);
        Ok(gpu)
    }
}

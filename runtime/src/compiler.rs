//! What the compiler needs from the process that it runs in.

use std::sync::Arc;

use clvk_compiler_bridge::{Cache, Compiler, HostServices, Target};

use crate::cache::{self, Key};
use crate::{bare_thread, settings};

/// A compiler for `target`, without the features that the settings mask.
pub fn compiler(target: &Target) -> Compiler {
    let mut target = target.clone();
    for extension in &settings::get().device_extensions_masked {
        match extension.as_str() {
            "cl_khr_fp16" => (target.float16, target.lists_emulated_halves) = (None, false),
            "cl_khr_fp64" => (target.float64, target.lists_emulated_doubles) = (None, false),
            "cl_khr_int64_base_atomics" | "cl_khr_int64_extended_atomics" => target.int64_atomics = false,
            _ => {}
        }
    }
    let cache = settings::get().cache.then(|| Arc::new(DiskCache) as Arc<dyn Cache>);
    Compiler::new(target, HostServices { cache, run_on_thread })
}

struct DiskCache;

impl Cache for DiskCache {
    fn load(&self, key: &[u8; 32]) -> Option<Vec<u8>> {
        cache::load(&Key::new("compiler").with_bytes(key))
    }

    fn store(&self, key: &[u8; 32], bytes: Vec<u8>) {
        cache::store(Key::new("compiler").with_bytes(key), || Some(bytes));
    }
}

fn run_on_thread(stack_bytes: usize, work: &mut (dyn FnMut() + Send)) -> std::io::Result<()> {
    // Starting a thread of Rust's own takes the dynamic loader's lock too.
    cache::start_writer();
    bare_thread::run(stack_bytes, &mut || {
        reset_float_environment();
        work();
    })
}

/// Round to nearest, keep denormals, trap nothing.
fn reset_float_environment() {
    // SAFETY: each instruction only sets this thread's floating-point controls, to the state that Rust assumes.
    unsafe {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        std::arch::asm!("ldmxcsr [{}]", in(reg) &0x1f80_u32, options(nostack, readonly));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("msr fpcr, xzr", options(nomem, nostack));
        #[cfg(target_arch = "arm")]
        std::arch::asm!("vmsr fpscr, {}", in(reg) 0, options(nomem, nostack));
        #[cfg(target_arch = "riscv64")]
        std::arch::asm!("fscsr zero", options(nomem, nostack));
    }
}

//! Runs the compiler's shaders for random kernels with no Vulkan driver, whose own compiler would take 30 times as long
//! as ours. It is also stricter than a driver: it stops at an access that is out of bounds or misaligned, at a division
//! by zero, and at a barrier that only some invocations reach.
//!
//! It knows only the part of SPIR-V that those kernels need, and does not check that control flow is structured.

mod arithmetic;
mod invocation;
mod launch;
mod memory;
mod module;

use clvk_compiler_bridge::{Addressing, Compiler, HostServices, Input, Target, Tuning};
use clvk_tests::random::{BUILD_OPTIONS, Case, Digest, ITEMS, device_source, digest, initial_buffers};

/// A phone's limit on inlining, which is the least and so makes the most subroutines.
const INLINED_SIZE: usize = 16_000;
/// So few that many of those kernels keep their frames in memory, and many do not.
const CARRIED_VALUES: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// With every integer type.
    Physical,
    /// With only words, as on the oldest phones.
    Bound,
    /// The same, with the page table that a launch otherwise has only for a very large kernel.
    Paged,
}

fn compiler(mode: Mode) -> Compiler {
    let is_physical = mode == Mode::Physical;
    let target = Target {
        addressing: if is_physical { Addressing::Physical } else { Addressing::Bound },
        spirv_minor_version: if is_physical { 5 } else { 0 },
        int8: is_physical,
        int16: is_physical,
        int64: is_physical,
        storage8: is_physical,
        storage16: is_physical,
        memory_model: is_physical,
        tuning: Tuning { inlined_size: INLINED_SIZE, carried_values: CARRIED_VALUES, ..Tuning::default() },
        ..Target::default()
    };
    Compiler::new(target, HostServices::default())
}

/// A case that does not build, or does what Vulkan leaves undefined, gives the reason.
pub fn interpret(mode: Mode, case: &Case) -> Result<Digest, String> {
    let text = device_source(std::slice::from_ref(case));
    let program = compiler(mode).build(Input::Source { text: text.as_bytes(), headers: &[] }, BUILD_OPTIONS);
    let buffers = initial_buffers().into();
    let results = launch::run_group(mode, &program.map_err(|error| error.log)?, ITEMS as u32, buffers)?;
    Ok(digest(&results[..2].concat()))
}

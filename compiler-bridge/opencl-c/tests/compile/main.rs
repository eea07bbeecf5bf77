//! Source text to IR. What the IR computes is tested end to end, in `tests/kernels/language`.

mod built_ins;
mod diagnostics;
mod modules;

use clvk_interface::{Addressing, FloatSupport, Subgroups, Target};
use clvk_ir::Module;
use clvk_opencl_c::options::Options;
use clvk_opencl_c::preprocess::{Input, NoHost};
use clvk_opencl_c::session::Session;

const STACK_BYTES: usize = 256 << 20;

/// A device with every optional feature.
fn desktop() -> Target {
    let float = FloatSupport {
        fused_fma: true,
        has_fma_instruction: false,
        preserves_special_values: true,
        preserves_denormals: true,
        rounds_to_even: true,
        atomic_add: true,
    };
    Target {
        addressing: Addressing::Physical,
        int8: true,
        int16: true,
        int64: true,
        int64_atomics: true,
        float16: Some(float),
        float32: float,
        float64: Some(float),
        subgroups: Some(Subgroups {
            size: 32,
            clustered: true,
            extended_types: true,
            selectable_sizes: 0,
            max_count: 0,
        }),
        integer_dot_product: true,
        subgroup_clock: true,
        device_clock: true,
        ..Target::default()
    }
}

/// Gives the module, which is verified, and the log.
fn compile(source: &str, options: &str, target: &Target, whole_program: bool) -> (Option<Module>, String) {
    let run = || {
        let mut session = Session::new(Options::parse(options).unwrap(), target.clone());
        let input = Input { text: source.as_bytes().into(), headers: &[], host: &mut NoHost };
        let module = clvk_opencl_c::compile(&mut session, input, whole_program);
        if let Some(Err(problem)) = module.as_ref().map(clvk_ir::verify_module) {
            return (None, format!("invalid IR: {problem}"));
        }
        (module, session.log())
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run).unwrap().join().unwrap()
    })
}

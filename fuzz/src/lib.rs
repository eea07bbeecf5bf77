//! What the compiler's fuzz targets share. A panic anywhere, or a shader that `spirv-val` refuses, is a finding.

mod devices;
mod launches;
pub mod mutate;

use std::collections::HashSet;
use std::sync::{LazyLock, Mutex};

use clvk_compiler_bridge::{Compiler, Error, Program, Target, Variant};
use fastrand::Rng;
use libfuzzer_sys::Corpus;
use spirv_tools::TargetEnv;
use spirv_tools::val::{self, Validator};

/// The last four bytes of an input, which choose all that is not the program.
pub struct Circumstances {
    pub compiler: &'static Compiler,
    pub options: &'static str,
    launch_seed: u16,
}

impl Circumstances {
    const BYTES: usize = 4;

    pub fn split_off(input: &[u8]) -> Option<(&[u8], Self)> {
        const OPTIONS: [&str; 8] = [
            "-cl-std=CL3.0",
            "-cl-std=CL3.0 -w",
            "-cl-std=CL3.0 -cl-fast-relaxed-math",
            "-cl-std=CL3.0 -cl-opt-disable",
            "-cl-std=CL3.0 -cl-denorms-are-zero -cl-mad-enable",
            "-cl-std=CL3.0 -cl-single-precision-constant -cl-uniform-work-group-size",
            "-cl-std=CL2.0",
            "",
        ];
        let (program, &[device, options, launch @ ..]) = input.split_last_chunk::<{ Self::BYTES }>()?;
        let (compiler, options) = (devices::compiler(device), OPTIONS[usize::from(options) % OPTIONS.len()]);
        Some((program, Self { compiler, options, launch_seed: u16::from_le_bytes(launch) }))
    }

    /// Takes each kernel of a program that built through to validated SPIR-V.
    pub fn exercise(&self, built: Result<Program, Error>) -> Corpus {
        let mut made_a_shader = false;
        let (target, mut random) = (self.compiler.target(), Rng::with_seed(self.launch_seed.into()));
        for kernel in built.inspect_err(assert_not_internal).iter().flat_map(Program::kernels) {
            let Ok(usage) = kernel.usage().inspect_err(assert_not_internal) else { continue };
            let variant = launches::variant(target, kernel.signature(), usage, &mut random);

            if let Ok(shader) = kernel.shader(&variant).inspect_err(assert_not_internal) {
                validate(target, &variant, &shader.spirv);
                made_a_shader = true;
            }
        }
        // Illegal programs soon fill a corpus, and few of their mutations get past the front end.
        static IS_DEEP: LazyLock<bool> = LazyLock::new(|| std::env::var_os("FUZZ_DEEP").is_some());
        if made_a_shader || !*IS_DEEP { Corpus::Keep } else { Corpus::Reject }
    }
}

fn assert_not_internal(error: &Error) {
    assert!(!error.log.contains("error: internal"), "{error}");
}

/// Validation starts a process, and many mutations give a shader that was seen before.
fn validate(target: &Target, variant: &Variant, words: &[u32]) {
    static SEEN: LazyLock<Mutex<HashSet<blake3::Hash>>> = LazyLock::new(Mutex::default);
    let mut seen = SEEN.lock().unwrap();
    if seen.insert(blake3::hash(bytemuck::cast_slice(words))) {
        let environment = match target.spirv_minor_version {
            0 => TargetEnv::Vulkan_1_0,
            3 => TargetEnv::Vulkan_1_1,
            _ => TargetEnv::Vulkan_1_2,
        };
        let verdict = val::create(Some(environment)).validate(words, None);
        assert!(verdict.is_ok(), "{verdict:?}\nwith {variant:?}\non {target:?}");
        if seen.len().is_multiple_of(500) {
            eprintln!("{} different shaders were valid", seen.len());
        }
    }
}

use std::fs;

use clvk_compiler_bridge::{Addressing, Compiler, ErrorKind, HostServices, ProgramKind, Target};

use crate::{compiler, kernel_names, shader, source, uses_constant};

const KERNEL: &str = "kernel void k(global int *out) { *out = 70707; }";

#[test]
fn a_binary_gives_the_same_program() {
    let built = compiler().build(source(KERNEL), "").unwrap();
    let loaded = compiler().load_binary(&built.binary()).unwrap();
    assert_eq!(shader(&loaded.kernels()[0]), shader(&built.kernels()[0]));
    assert_eq!(loaded.kernels()[0].fingerprint(), built.kernels()[0].fingerprint());
    assert_eq!(loaded.binary(), built.binary());
}

#[test]
fn an_object_stays_one_until_it_is_built() {
    let loaded = compiler().load_binary(&compiler().compile(source(KERNEL), "").unwrap().binary()).unwrap();
    assert_eq!(loaded.kind(), ProgramKind::Object);
    assert!(uses_constant(&compiler().build_binary(&loaded, "").unwrap(), 70707));
}

#[test]
fn another_device_compiles_it_again_without_its_files() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("base.h"), "#define BASE 70000").unwrap();
    let text = "#include \"base.h\"\nkernel void k(global int *out) { *out = BASE + EXTRA + sizeof out; }";
    let physical =
        Compiler::new(Target { addressing: Addressing::Physical, ..Target::default() }, HostServices::default());
    let binary =
        physical.build(source(text), &format!("-DEXTRA=700 -I \"{}\"", folder.path().display())).unwrap().binary();
    drop(folder);
    assert!(uses_constant(&compiler().load_binary(&binary).unwrap(), 70704));
}

#[test]
fn every_truncation_and_changed_byte_is_refused() {
    let binary = compiler().build(source(KERNEL), "").unwrap().binary();
    let compiler = compiler();
    for position in 0..binary.len() {
        let mut changed = binary.clone();
        changed[position] ^= 4;
        for damaged in [&binary[..position], &changed] {
            assert_eq!(compiler.load_binary(damaged).unwrap_err().kind, ErrorKind::InvalidInput, "at {position}");
        }
    }
}

/// The fixture was written by release 0.1.0, and must never be made again. It links source that has options, an
/// embedded header and an included file with SPIR-V that has a specialisation constant.
#[test]
fn format_1_still_opens() {
    let program = compiler().load_binary(include_bytes!("../fixtures/format-1.bin")).unwrap();
    assert_eq!((program.kind(), kernel_names(&program)), (ProgramKind::Executable, vec!["stored"]));
    assert!(uses_constant(&program, 71234));
}

/// Release 0.1.0 wrote this one too, from source with four illegal forms that it did not notice.
#[test]
fn a_stored_program_is_spared_later_warnings() {
    let program = compiler().load_binary(include_bytes!("../fixtures/format-1-lax.bin")).unwrap();
    assert!(uses_constant(&program, 71234));
}

/// And this one, from `(unsigned long long)*p >> 64` under an attribute that asks for sub-groups of 64.
#[test]
fn a_stored_program_loads_although_its_source_is_now_refused() {
    let program = compiler().load_binary(include_bytes!("../fixtures/format-1-refused.bin")).unwrap();
    assert_eq!(kernel_names(&program), ["stored"]);
}

//! File tests. Each file in `files/` is SPIR-V assembly, and each of its `; expect` lines is text that its IR must have, in
//! that order, or that its refusal must have.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use clvk_interface::Target;
use clvk_ir::FloatFlags;
use clvk_spirv_in::{Request, translate};
use spirv_tools::assembler::{self, Assembler, AssemblerOptions};

const HEADER: &str = "OpCapability Addresses OpCapability Kernel OpCapability Linkage OpCapability Int8
    OpMemoryModel Physical64 OpenCL OpDecorate %f LinkageAttributes \"f\" Export\n";

fn outcome(text: &str) -> String {
    let binary = assembler::create(None).assemble(&format!("{HEADER}{text}"), AssemblerOptions::default()).unwrap();
    let request = Request {
        target: &Target::default(),
        constants: &BTreeMap::new(),
        float_flags: FloatFlags::empty(),
        uniform_work_groups: true,
        refuses_lost_meaning: true,
        compile_library: &|_, _| Err("these tests have no library".into()),
    };
    translate(binary.as_bytes(), &request)
        .map_or_else(|reason| format!("refused: {reason}"), |module| module.to_string())
}

#[test]
fn files_give_what_they_expect() {
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files")).unwrap() {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        let (outcome, mut expected) = (outcome(&text), text.lines().filter_map(|line| line.strip_prefix("; expect ")));
        let rest = expected.try_fold(&*outcome, |rest, part| Some(rest.split_once(part)?.1));
        assert!(rest.is_some_and(|rest| rest.len() < outcome.len()), "{} gave:\n{outcome}", path.display());
    }
}

//! The back end's file tests. Each file in `tests/shaders/` is one kernel, compiled for a minimal Vulkan 1.0 device.
//!
//! `//! group N` gives the local size. `//! count WHAT N` says how often an instruction, such as `OpStore`, must appear,
//! or how many accesses a storage class must have. Buffers are in `Uniform`.

use std::fs;
use std::path::Path;

use clvk_compiler_bridge::Coarsening;

use crate::code_quality::Code;

#[test]
fn files_give_what_they_expect() {
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/shaders")).unwrap() {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        let directives = |name| text.lines().filter_map(move |line| line.strip_prefix("//! ")?.strip_prefix(name));
        let group = directives("group ").next().expect("a group's size").parse().unwrap();
        let code = Code::of(&text, [group, 1, 1], Coarsening::None);
        let expected: Vec<_> = directives("count ").map(|line| line.split_once(' ').expect("a count")).collect();
        assert!(!expected.is_empty(), "{} checks nothing", path.display());
        for (what, count) in expected {
            assert_eq!(code.count_named(what).to_string(), count, "{what} in {}", path.display());
        }
    }
}

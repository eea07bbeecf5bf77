use std::collections::HashMap;
use std::fs;
use std::sync::{Arc, Mutex};

use clvk_compiler_bridge::{Cache, Compiler, HostServices, Program, Target};

use crate::{shader, source, uses_constant};

#[derive(Default)]
struct Memory {
    entries: Mutex<HashMap<[u8; 32], Vec<u8>>>,
    stores: Mutex<usize>,
}

impl Cache for Memory {
    fn load(&self, key: &[u8; 32]) -> Option<Vec<u8>> {
        self.entries.lock().unwrap().get(key).cloned()
    }

    fn store(&self, key: &[u8; 32], bytes: Vec<u8>) {
        *self.stores.lock().unwrap() += 1;
        self.entries.lock().unwrap().insert(*key, bytes);
    }
}

/// Gives the program, and whether it was stored.
fn build(cache: &Arc<Memory>, target: Target, prefix: &str, options: &str) -> (Program, bool) {
    let text = format!("{prefix}\nkernel void k(global int *out) {{ *out = VALUE; }}");
    let compiler = Compiler::new(target, HostServices { cache: Some(cache.clone()), ..HostServices::default() });
    let before = *cache.stores.lock().unwrap();
    let program = compiler.build(source(&text), options).unwrap();
    (program, *cache.stores.lock().unwrap() > before)
}

#[test]
fn a_cached_program_is_the_same_program() {
    let cache = Arc::default();
    let [(cold, stored), (warm, stored_again)] =
        [(); 2].map(|()| build(&cache, Target::default(), "#warning old", "-DVALUE=3"));
    assert!(stored && !stored_again);
    assert!(warm.log().contains("old"));
    assert_eq!((shader(&warm.kernels()[0]), warm.binary()), (shader(&cold.kernels()[0]), cold.binary()));
}

#[test]
fn options_and_the_target_are_in_the_key() {
    let cache = Arc::default();
    build(&cache, Target::default(), "", "-DVALUE=70001");
    assert!(uses_constant(&build(&cache, Target::default(), "", "-DVALUE=70002").0, 70002));
    assert!(build(&cache, Target { int64: true, ..Target::default() }, "", "-DVALUE=70002").1);
}

#[test]
fn a_header_that_changes_or_appears_earlier_in_the_path_is_seen() {
    let (cache, [early, late]) = (Arc::default(), [(); 2].map(|()| tempfile::tempdir().unwrap()));
    let options = format!("-I \"{}\" -I \"{}\"", early.path().display(), late.path().display());
    let mut fingerprints = Vec::new();
    for (folder, value) in [(&late, 70001), (&late, 70002), (&early, 70003)] {
        fs::write(folder.path().join("value.h"), format!("#define VALUE {value}")).unwrap();
        for is_first in [true, false] {
            let (program, stored) = build(&cache, Target::default(), "#include <value.h>", &options);
            assert!(uses_constant(&program, value) && stored == is_first);
            fingerprints.push(program.kernels()[0].fingerprint());
        }
    }
    fingerprints.dedup();
    assert_eq!(fingerprints.len(), 3);
}

#[test]
fn a_program_that_reads_the_clock_is_not_kept() {
    assert!(!build(&Arc::default(), Target::default(), "", "-DVALUE=__TIME__[0]").1);
}

//! The disk cache: its files under any mix of use and damage, and the compiler's decoding of an entry.
#![no_main]

use std::fs;
use std::sync::Arc;

use clvk_compiler_bridge::{Cache, Compiler, HostServices, Input, Target};
use clvk_runtime::cache::{Folder, Key};

libfuzzer_sys::fuzz_target!(|input: &[u8]| match input.split_first() {
    Some((b'f', steps)) => use_and_damage_files(steps),
    _ => decode(input),
});

/// A read gives what was written under its key or nothing, and a write repairs any damage.
fn use_and_damage_files(steps: &[u8]) {
    let parent = tempfile::tempdir().unwrap();
    let folder = Folder::open(parent.path().join("cache"), 32 << 10).unwrap();
    let key = |number: u8| Key::new("fuzz").with(&(number % 16));
    let contents = |number: u8| vec![number % 16; usize::from(number % 16).pow(3) * 2];
    for &[action, number, place, value] in steps.as_chunks().0.iter().take(32) {
        let mut files: Vec<_> =
            fs::read_dir(folder.path()).into_iter().flatten().map(|it| it.unwrap().path()).collect();
        files.sort();
        let file = |number: u8| &files[usize::from(number) % files.len()];
        let edit = |change: &dyn Fn(&mut Vec<u8>, usize)| {
            let mut bytes = fs::read(file(number)).unwrap();
            let at = usize::from(place).pow(2) % (bytes.len() + 1);
            change(&mut bytes, at);
            fs::write(file(number), bytes).unwrap();
        };
        match action % 8 {
            _ if files.is_empty() => folder.write(&key(number), &contents(number)).unwrap(),
            0 => edit(&|bytes, at| bytes.iter_mut().skip(at).take(1).for_each(|byte| *byte ^= value)),
            1 => edit(&|bytes, at| bytes.truncate(at)),
            2 => edit(&|bytes, at| bytes.insert(at, value)),
            3 => fs::rename(file(number), file(value)).unwrap(),
            4 => fs::remove_dir_all(folder.path()).unwrap(),
            _ => {
                folder.write(&key(number), &contents(number)).unwrap();
                // A write that fills the folder trims it, and entries of one clock tick are equally old.
                assert!(files.len() > 2 || folder.read(&key(number)).is_some());
            }
        }
        assert!((0..16).all(|number| folder.read(&key(number)).is_none_or(|found| found == contents(number))));
    }
}

/// Stands for an entry whose checksum is right by chance.
fn decode(entry: &[u8]) {
    struct Holding(Vec<u8>);
    impl Cache for Holding {
        fn load(&self, _: &[u8; 32]) -> Option<Vec<u8>> {
            Some(self.0.clone())
        }

        fn store(&self, _: &[u8; 32], _: Vec<u8>) {}
    }
    let host = HostServices { cache: Some(Arc::new(Holding(entry.into()))), ..HostServices::default() };
    let built = Compiler::new(Target::default(), host).build(Input::Source { text: b"", headers: &[] }, "");
    built.expect("an entry that cannot be read is a miss");
}

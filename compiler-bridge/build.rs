//! Names this build of the compiler by its sources, so that IR and shaders stored by another are never trusted.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    path.hash(hasher);
    if path.is_file() {
        fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| hash_tree(entry, hasher))
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for part in
        ["src", "builtins", "interface/src", "ir/src", "opencl-c/src", "passes/src", "spirv-in/src", "spirv-out"]
    {
        println!("cargo::rerun-if-changed={part}");
        hash_tree(Path::new(part), &mut hasher)?;
    }
    println!("cargo::rustc-env=CLVK_COMPILER_BUILD={:016x}", hasher.finish());
    Ok(())
}

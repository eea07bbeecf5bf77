//! Links the library so that it can stand in for the system's `libOpenCL.so`.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=exports.map");
    println!("cargo::rustc-check-cfg=cfg(symbol_versions)");
    // Our threads and exit handlers outlive a `dlclose`.
    link_with("-Wl,-z,nodelete");
    // Behind an ICD loader, our own references to `cl*` names must not resolve to the loader's.
    link_with("-Wl,-Bsymbolic");
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "android") {
        return link_with("-Wl,-soname,libOpenCL.so");
    }
    link_with("-Wl,-soname,libOpenCL.so.1");
    // GNU ld refuses a second version script beside rustc's.
    let Some(lld) = bundled_lld() else {
        return println!("cargo::warning=this Rust has no lld, so the library's symbols get no OPENCL_x.y versions");
    };
    link_with(&format!("-B{}", lld.display()));
    link_with("-fuse-ld=lld");
    link_with("-Wl,--icf=all");
    println!("cargo::rustc-cfg=symbol_versions");
    link_with(&format!("-Wl,--version-script={}/exports.map", env!("CARGO_MANIFEST_DIR")));
}

fn link_with(argument: &str) {
    println!("cargo::rustc-cdylib-link-arg={argument}");
}

fn bundled_lld() -> Option<PathBuf> {
    let output = Command::new(env::var_os("RUSTC")?).args(["--print", "sysroot"]).output().ok()?;
    let sysroot = String::from_utf8(output.stdout).ok()?;
    let folder = Path::new(sysroot.trim_end()).join("lib/rustlib").join(env::var_os("HOST")?).join("bin/gcc-ld");
    folder.join("ld.lld").exists().then_some(folder)
}

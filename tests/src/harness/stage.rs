//! The files and environment variables that put a process on a profile.

use std::env;
use std::ffi::{CStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::profile::{self, Profile};

const LIBRARY_VARIABLE: &str = "TESTED_LIBRARY";

/// The path of the library that the calling test runs on.
pub fn library_path() -> PathBuf {
    env::var_os(LIBRARY_VARIABLE).expect("not inside a test").into()
}

pub struct Stage {
    folder: TempDir,
    library: PathBuf,
    vulkan_loader: PathBuf,
}

impl Stage {
    pub fn prepare() -> Self {
        // The optimised library is the one that ships.
        let profile = if env::var_os("CLVK_TEST_DEBUG").is_some() { "dev" } else { "release" };
        let built = |variable, package, profile| {
            env::var_os(variable).map_or_else(|| build_library(package, profile), PathBuf::from)
        };
        let library = built("CLVK_TEST_LIBRARY", "clvk-icd", profile);
        let test_vulkan = built("CLVK_TEST_VULKAN", "clvk-test-vulkan", "dev");
        let folder = TempDir::new().expect("making a folder");
        let manifest = json!({
            "file_format_version": "1.1.0",
            "layer": {
                "name": "VK_LAYER_CLVK_simulated_device",
                "type": "GLOBAL",
                "library_path": test_vulkan,
                "api_version": "1.4.0",
                "implementation_version": "1",
                "description": "Makes the driver look like a weaker device",
            },
        });
        fs::write(folder.path().join("clvk.icd"), format!("{}\n", library.display()))
            .and_then(|()| fs::write(folder.path().join("layer.json"), manifest.to_string()))
            .and_then(|()| std::os::unix::fs::symlink(&test_vulkan, folder.path().join("libvulkan.so.1")))
            .expect("writing the loaders' files");
        Self { folder, library, vulkan_loader: find_vulkan_loader() }
    }

    pub fn apply<'a>(&self, profile: Profile, command: &'a mut Command) -> &'a mut Command {
        let folder = self.folder.path();
        // The library would warn that these are not its settings.
        for name in ["CLVK_TEST_DEBUG", "CLVK_TEST_LIBRARY", "CLVK_TEST_PROFILES", "CLVK_TEST_VULKAN"] {
            command.env_remove(name);
        }
        if profile == Profile::Recorded {
            // Under another name, the library does not know the faults of the current lavapipe that does the work.
            let wanted = env::var("CLVK_WORKAROUNDS").unwrap_or_default();
            command
                .env("CLVK_WORKAROUNDS", wanted + ",loads_for_no_one,misorders_denormals,compiles_at_first_dispatch");
        }
        command
            .env(profile::VARIABLE, profile.name())
            .env(LIBRARY_VARIABLE, &self.library)
            .env("TEST_VULKAN_LOADER", &self.vulkan_loader)
            .env("OCL_ICD_VENDORS", folder.join(""))
            .env("LD_LIBRARY_PATH", prepend(folder, "LD_LIBRARY_PATH", None))
            .env("VK_LAYER_PATH", prepend(folder, "VK_LAYER_PATH", Some("/usr/share/vulkan/explicit_layer.d")))
            .env("VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "true")
            .env("XDG_RUNTIME_DIR", folder)
            .env("CLVK_CACHE_DIR", folder.join("cache"))
            .env("CLVK_PHYSICAL_ADDRESSING", if profile == Profile::Bound { "0" } else { "1" })
            .envs((profile == Profile::OldLoader).then_some(("CLVK_DISABLE", "specialise")))
            .envs((profile == Profile::Discrete).then_some(("CLVK_DEVICE_QUEUES", "3")))
            .env("CLVK_LOG", env::var_os("CLVK_LOG").unwrap_or("2".into()))
    }
}

/// The search path in `variable`, or else `default`, with `folder` in front.
fn prepend(folder: &Path, variable: &str, default: Option<&str>) -> OsString {
    let rest = env::var_os(variable).or(default.map(OsString::from));
    env::join_paths([folder.to_owned()].into_iter().chain(rest.iter().flat_map(env::split_paths)))
        .expect("a plain path")
}

/// Cargo does not build a `cdylib` for the tests that need it, so they ask for it.
pub fn build_library(package: &str, profile: &str) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--message-format=json-render-diagnostics", "--package", package, "--profile", profile]);
    // What Cargo set for this test would make build scripts that watch those variables run again.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            cargo.env_remove(name);
        }
    }
    let output =
        cargo.current_dir(env!("CARGO_MANIFEST_DIR")).stderr(Stdio::inherit()).output().expect("running cargo");
    assert!(output.status.success(), "{package} does not build");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten();
    let library = messages.filter(|message| message["target"]["crate_types"][0] == "cdylib").last();
    library.as_ref().and_then(|message| message["filenames"][0].as_str()).expect("cargo names the library").into()
}

/// The test `libvulkan` takes the real one's name, so it needs the real one's path.
fn find_vulkan_loader() -> PathBuf {
    // SAFETY: the Vulkan loader's initialisers have no preconditions. `dladdr` fills `info` with a path that is
    // valid while the library is loaded, and it is copied before then.
    unsafe {
        let loader = libloading::Library::new("libvulkan.so.1").expect("no Vulkan loader is installed");
        let symbol = loader.get::<*const libc::c_void>(b"vkGetInstanceProcAddr").expect("not a Vulkan loader");
        let mut info: libc::Dl_info = std::mem::zeroed();
        assert_ne!(libc::dladdr(*symbol, &mut info), 0);
        CStr::from_ptr(info.dli_fname).to_string_lossy().into_owned().into()
    }
}

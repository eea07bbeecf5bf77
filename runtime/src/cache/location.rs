//! Where the cache lives.

use std::path::PathBuf;

use crate::settings::{Settings, user_folder};

pub(super) fn user_id() -> u32 {
    // SAFETY: `geteuid` has no preconditions.
    unsafe { libc::geteuid() }
}

pub(super) fn path(settings: &Settings) -> Result<PathBuf, String> {
    if !settings.cache || settings.cache_size_mb == 0 {
        return Err("the settings switch it off".into());
    }
    let standard = || Some(user_folder("XDG_CACHE_HOME", ".cache").or_else(app_cache)?.join("clvk-rs"));
    let parent = settings.cache_dir.clone().or_else(standard).ok_or("there is no home folder; set CLVK_CACHE_DIR")?;
    // A folder of our own, because the one that was named may be shared, or hold other files.
    std::path::absolute(parent.join(format!("user-{}", user_id()))).map_err(|error| error.to_string())
}

/// An Android app's process is named after its package, with `:name` added for a secondary one.
fn app_cache() -> Option<PathBuf> {
    const IDS_PER_ANDROID_USER: u32 = 100_000;
    if !cfg!(target_os = "android") {
        return None;
    }
    let command = std::fs::read_to_string("/proc/self/cmdline").ok()?;
    let package = command.split(['\0', ':']).next().filter(|name| !name.contains('/'))?;
    let folder = PathBuf::from(format!("/data/user/{}/{package}/cache", user_id() / IDS_PER_ANDROID_USER));
    folder.is_dir().then_some(folder)
}

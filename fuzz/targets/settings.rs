//! A settings file. Each of its lines is applied or complained of, and only an applied one changes anything.
#![no_main]

use clvk_runtime::settings::{Loaded, Settings};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut loaded = Loaded::default();
    if loaded.read("clvk.conf".as_ref(), bytes).is_ok() {
        let text = String::from_utf8_lossy(bytes);
        let lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim);
        let count = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).count();
        assert_eq!(loaded.applied.len() + loaded.problems.len() + loaded.ignored.len(), count);
    }
    assert!(!loaded.applied.is_empty() || loaded.settings == Settings::default());
});

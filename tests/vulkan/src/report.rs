//! The driver report that the `recorded` profile wears: lines of `name = value`, as the library writes them.

use std::collections::HashMap;
use std::ffi::CStr;
use std::str::FromStr;
use std::sync::LazyLock;

pub struct Report(HashMap<String, String>);

/// `None` on every other profile.
pub fn current() -> Option<&'static Report> {
    static CURRENT: LazyLock<Option<Report>> = LazyLock::new(|| {
        std::env::var("TEST_VULKAN_PROFILE").ok().filter(|profile| profile == "recorded")?;
        let path = std::env::var("TEST_VULKAN_REPORT").expect("TEST_VULKAN_REPORT is not set");
        let text = std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"));
        let lines = text.lines().filter_map(|line| line.split_once('='));
        Some(Report(lines.map(|(name, value)| (name.trim().into(), value.trim().into())).collect()))
    });
    CURRENT.as_ref()
}

impl Report {
    /// Whether the answer is not zero.
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn text(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    pub fn numbers<T: FromStr>(&self, name: &str) -> impl Iterator<Item = T> {
        let parse = move |word: &str| word.parse().unwrap_or_else(|_| panic!("the report's {name} is not a number"));
        self.text(name).split_whitespace().map(parse)
    }

    pub fn number<T: FromStr + Default>(&self, name: &str) -> T {
        self.numbers(name).next().unwrap_or_default()
    }

    pub fn lists(&self, extension: &CStr) -> bool {
        self.text("extensions").split_whitespace().any(|name| name.as_bytes() == extension.to_bytes())
    }
}

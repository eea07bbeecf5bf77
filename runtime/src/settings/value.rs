//! The kinds of value that a setting can have.

use std::path::PathBuf;

use clvk_compiler_bridge::{GpuFamily, Workarounds};

pub(super) trait Value: Sized {
    /// The error says what was expected.
    fn parse(text: &str) -> Result<Self, String>;
}

impl Value for bool {
    fn parse(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "1" | "true" | "yes" | "on" => Ok(true),
            "0" | "false" | "no" | "off" => Ok(false),
            _ => Err("0 or 1".into()),
        }
    }
}

impl Value for u32 {
    fn parse(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16),
            None => text.parse(),
        }
        .map_err(|_| "a whole number".into())
    }
}

/// A number from `MIN` to `MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ranged<const MIN: u32, const MAX: u32>(u32);

impl<const MIN: u32, const MAX: u32> Ranged<MIN, MAX> {
    pub fn get(self) -> u32 {
        self.0
    }
}

impl<const MIN: u32, const MAX: u32> Value for Ranged<MIN, MAX> {
    fn parse(text: &str) -> Result<Self, String> {
        let number = u32::parse(text).ok().filter(|number| (MIN..=MAX).contains(number));
        number.map(Self).ok_or_else(|| format!("a whole number from {MIN} to {MAX}"))
    }
}

impl Value for Option<PathBuf> {
    fn parse(text: &str) -> Result<Self, String> {
        Ok((!text.is_empty()).then(|| path(text)))
    }
}

/// No shell has seen a value from a file, so `~` is expanded here.
fn path(text: &str) -> PathBuf {
    match (text.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => text.into(),
    }
}

impl Value for Vec<String> {
    fn parse(text: &str) -> Result<Self, String> {
        let items = text.split(|letter: char| letter == ',' || letter.is_whitespace());
        Ok(items.filter(|item| !item.is_empty()).map(str::to_ascii_lowercase).collect())
    }
}

/// Where the log is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LogDestination {
    /// Standard error, or logcat on Android.
    System,
    Stderr,
    Stdout,
    File(PathBuf),
}

impl Value for LogDestination {
    fn parse(text: &str) -> Result<Self, String> {
        let (kind, file) = text.split_once(':').unwrap_or((text, ""));
        match (kind.trim().to_ascii_lowercase().as_str(), file.trim()) {
            ("", "") => Ok(Self::System),
            ("stderr", "") => Ok(Self::Stderr),
            ("stdout", "") => Ok(Self::Stdout),
            ("file", file) if !file.is_empty() => Ok(Self::File(path(file))),
            _ => Err("stderr, stdout or file:PATH".into()),
        }
    }
}

/// A version of OpenCL, such as 1.2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OpenClVersion {
    pub major: u32,
    pub minor: u32,
}

impl OpenClVersion {
    pub const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor }
    }

    /// The version as `CL_MAKE_VERSION` packs it.
    pub const fn packed(self) -> u32 {
        self.major << 22 | self.minor << 12
    }
}

impl std::fmt::Display for OpenClVersion {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}.{}", self.major, self.minor)
    }
}

impl Value for Option<OpenClVersion> {
    fn parse(text: &str) -> Result<Self, String> {
        // 2.x is left out: it requires pipes and device-side enqueue.
        let known = [(1, 0), (1, 1), (1, 2), (3, 0), (3, 1)].map(|(major, minor)| OpenClVersion::new(major, minor));
        let named = |version: &OpenClVersion| version.to_string() == text || u32::parse(text) == Ok(version.packed());
        let found = known.into_iter().find(named);
        if found.is_some() || text.is_empty() { Ok(found) } else { Err("1.0, 1.1, 1.2, 3.0 or 3.1".into()) }
    }
}

impl Value for Option<GpuFamily> {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(Some(match text.to_ascii_lowercase().as_str() {
            "" => return Ok(None),
            "adreno" => GpuFamily::Adreno,
            "intel" => GpuFamily::Intel,
            "mali" => GpuFamily::Mali,
            "nvidia" => GpuFamily::Nvidia,
            "powervr" => GpuFamily::PowerVr,
            "generic" => GpuFamily::Unknown,
            _ => return Err("adreno, intel, mali, nvidia, powervr or generic".into()),
        }))
    }
}

/// The names of workarounds, each with whether the user wants it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorkaroundChanges(pub Vec<(&'static str, bool)>);

impl Value for WorkaroundChanges {
    fn parse(text: &str) -> Result<Self, String> {
        let change = |item: &String| {
            let name = item.strip_prefix(['+', '-']).unwrap_or(item);
            Some((Workarounds::names().find(|&known| known == name)?, !item.starts_with('-')))
        };
        let changes = Vec::<String>::parse(text)?.iter().map(change).collect::<Option<_>>();
        changes.map(Self).ok_or_else(|| {
            format!("a list of these, each after + or -: {}", Workarounds::names().collect::<Vec<_>>().join(", "))
        })
    }
}

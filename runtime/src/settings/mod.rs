//! Settings, from `clvk.conf` files, Android's `debug.clvk.*` properties and `CLVK_*` variables, in that order.

mod choices;
mod disabled;
mod table;
mod value;

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub use choices::Choice;
pub use disabled::{Disabled, DriverFeatures};
pub use table::{Description, Settings, TABLE};
pub use value::{LogDestination, OpenClVersion, Ranged};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// The process's settings. The first call reads them and starts the log and the trace.
pub fn get() -> &'static Settings {
    &loaded().settings
}

/// The process's settings with where they came from.
pub fn loaded() -> &'static Loaded {
    static LOADED: OnceLock<Loaded> = OnceLock::new();
    LOADED.get_or_init(|| {
        let loaded = Loaded::from_sources(&standard_files(), &process_overrides());
        crate::logging::start(&loaded.settings);
        if let Some(path) = &loaded.settings.trace {
            crate::trace::start(path);
        }
        for problem in &loaded.problems {
            log::error!("{problem}");
        }
        for ignored in &loaded.ignored {
            log::warn!("{ignored}");
        }
        loaded
    })
}

/// The settings, with where each value came from and what was wrong in their sources.
#[derive(Debug, Default)]
pub struct Loaded {
    pub settings: Settings,
    /// What was set, in order.
    pub applied: Vec<Assignment>,
    /// Bad values, lines and files. Each leaves the earlier value in place.
    pub problems: Vec<String>,
    /// Names that mean nothing here, such as clvk's options for clspv.
    pub ignored: Vec<String>,
}

/// One value that a source gave to a setting.
#[derive(Clone, Debug)]
pub struct Assignment {
    /// A file and line, a property or a variable.
    pub origin: String,
    pub name: String,
    pub value: String,
}

impl Assignment {
    fn new(origin: String, name: &str, value: &str) -> Self {
        let name = name.trim().to_ascii_lowercase();
        Self { origin, name: name.strip_prefix("clvk_").unwrap_or(&name).into(), value: value.trim().into() }
    }
}

impl Loaded {
    fn from_sources(files: &[PathBuf], overrides: &[Assignment]) -> Self {
        let mut loaded = Self::default();
        for file in files {
            loaded.read_file(file, false);
        }
        let mut overridden = loaded.settings.clone();
        for Assignment { name, value, .. } in overrides {
            overridden.set(name, value);
        }
        if let Some(file) = overridden.config_file {
            loaded.read_file(&file, true);
        }
        for assignment in overrides {
            loaded.apply(assignment.clone());
        }
        loaded
    }

    fn read_file(&mut self, path: &Path, must_exist: bool) {
        match File::open(path).and_then(|file| self.read(path, file)) {
            Ok(()) => {}
            Err(error) if error.kind() == ErrorKind::NotFound && !must_exist => {}
            Err(error) => self.problems.push(format!("{}: {error}", path.display())),
        }
    }

    /// Applies the contents of the file at `path`.
    pub fn read(&mut self, path: &Path, file: impl Read) -> std::io::Result<()> {
        read_text(file).map(|text| self.read_lines(path, &text))
    }

    fn read_lines(&mut self, path: &Path, text: &str) {
        let lines = text.lines().flat_map(|line| line.split('\r')).map(str::trim);
        for (line, number) in lines.zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with('#')) {
            let origin = format!("{}:{number}", path.display());
            match line.split_once('=') {
                Some((name, value)) => self.apply(Assignment::new(origin, name, bare_value(value))),
                None => self.problems.push(format!("{origin}: expected `name = value`, found `{line}`")),
            }
        }
    }

    fn apply(&mut self, assignment: Assignment) {
        let Assignment { origin, name, value } = &assignment;
        match self.settings.set(name, value) {
            Some(Ok(())) => self.applied.push(assignment),
            Some(Err(expected)) => self.problems.push(format!("{origin}: {name} must be {expected}, not `{value}`")),
            None => self.ignored.push(format!("{origin}: {name} is not a setting of clvk-rs, and is ignored")),
        }
    }
}

fn read_text(file: impl Read) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(std::io::Error::other("a settings file may hold at most 1 MiB"));
    }
    let text = String::from_utf8_lossy(&bytes);
    if text.contains('\0') {
        return Err(std::io::Error::other("not UTF-8 text; save it as UTF-8"));
    }
    Ok(text.trim_start_matches('\u{feff}').into())
}

/// A file's value without its quotes or its trailing comment.
fn bare_value(text: &str) -> &str {
    let quoted = ['"', '\''].into_iter().find_map(|quote| text.trim().strip_prefix(quote)?.split_once(quote));
    let comment = text.match_indices('#').find(|&(at, _)| text[..at].ends_with(char::is_whitespace));
    quoted.map_or(&text[..comment.map_or(text.len(), |(at, _)| at)], |(inside, _)| inside)
}

/// The current folder's file is left out: a downloaded folder could otherwise redirect the log or the cache.
fn standard_files() -> Vec<PathBuf> {
    let system: &[&str] = if cfg!(target_os = "android") {
        &["/system/etc", "/vendor/etc", "/data/data/com.termux/files/usr/etc"]
    } else {
        &["/etc", "/usr/local/etc"]
    };
    let folders = system.iter().map(PathBuf::from).chain(user_folder("XDG_CONFIG_HOME", ".config"));
    folders.map(|folder| folder.join("clvk.conf")).collect()
}

/// One of the XDG base folders.
pub(crate) fn user_folder(variable: &str, in_home: &str) -> Option<PathBuf> {
    let absolute = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    absolute(variable).or_else(|| Some(absolute("HOME")?.join(in_home)))
}

fn process_overrides() -> Vec<Assignment> {
    let variables = std::env::vars_os().filter_map(|(name, value)| {
        let name = name.to_str().filter(|name| name.starts_with("CLVK_"))?;
        Some(Assignment::new(name.into(), name, &value.to_string_lossy()))
    });
    system_properties().into_iter().chain(variables).collect()
}

#[cfg(target_os = "android")]
fn system_properties() -> Vec<Assignment> {
    let properties = android_system_properties::AndroidSystemProperties::new();
    let read = |setting: &Description| {
        let property = format!("debug.clvk.{}", setting.name);
        let value = properties.get(&property).filter(|value| !value.is_empty())?;
        Some(Assignment::new(property, setting.name, &value))
    };
    TABLE.iter().filter_map(read).collect()
}

#[cfg(not(target_os = "android"))]
fn system_properties() -> Vec<Assignment> {
    Vec::new()
}

#[cfg(test)]
mod tests;

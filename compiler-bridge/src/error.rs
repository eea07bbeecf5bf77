//! Why a build failed.

/// Whether the options, the input or the build itself was at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    InvalidOptions,
    /// A damaged program binary, or malformed SPIR-V.
    InvalidInput,
    Failed,
}

/// A failed build, with its log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", log.trim_end())]
pub struct Error {
    pub kind: ErrorKind,
    /// The build log.
    pub log: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl std::fmt::Display) -> Self {
        // The log reaches the application as a C string.
        Self { kind, log: format!("error: {message}\n").replace('\0', " ") }
    }

    pub(crate) fn failed(message: impl std::fmt::Display) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    pub(crate) fn invalid_options(message: String) -> Self {
        Self::new(ErrorKind::InvalidOptions, message)
    }

    /// Puts the warnings of earlier stages first.
    pub(crate) fn after(mut self, log: &str) -> Self {
        self.log.insert_str(0, log);
        self
    }
}

impl From<clvk_spirv_out::Error> for Error {
    fn from(error: clvk_spirv_out::Error) -> Self {
        Self::failed(error.0)
    }
}

//! Why a call or a command failed.

use std::sync::Arc;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each value is the OpenCL error code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum ErrorKind {
    DeviceNotAvailable = -2,
    AllocationFailure = -4,
    OutOfResources = -5,
    OutOfHostMemory = -6,
    ImageFormatNotSupported = -10,
    WaitListFailed = -14,
    InvalidValue = -30,
    InvalidMemObject = -38,
    InvalidImageFormatDescriptor = -39,
    InvalidImageSize = -40,
    InvalidProgramExecutable = -45,
    InvalidKernelArguments = -52,
    InvalidWorkGroupSize = -54,
    InvalidWorkItemSize = -55,
    InvalidOperation = -59,
    InvalidGlObject = -60,
    InvalidMipLevel = -62,
    InvalidGlobalWorkSize = -63,
    InvalidProperty = -64,
    InvalidShareGroup = -1000,
    InvalidEglObject = -1093,
}

/// Why a call or a command failed, as a kind and a sentence for the user.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: Arc<str>,
}

impl Error {
    pub fn code(&self) -> i32 {
        self.kind as i32
    }
}

impl ErrorKind {
    #[cold]
    pub fn because(self, message: impl Into<Arc<str>>) -> Error {
        Error { kind: self, message: message.into() }
    }
}

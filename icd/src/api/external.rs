//! File descriptors that stand for another API's memory or semaphores.

use std::os::fd::{BorrowedFd, FromRawFd, OwnedFd, RawFd};

use runtime::HandleKind;

use super::prelude::*;

/// OpenCL's numbers for the kinds of handle, for one kind of object.
pub struct HandleTypes(&'static [(cl_uint, HandleKind)]);

pub const MEMORY_HANDLES: HandleTypes = HandleTypes(&[
    (CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, HandleKind::OpaqueFd),
    (CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR, HandleKind::DmaBuf),
]);

pub const SEMAPHORE_HANDLES: HandleTypes = HandleTypes(&[
    (CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, HandleKind::OpaqueFd),
    (CL_SEMAPHORE_HANDLE_SYNC_FD_KHR, HandleKind::SyncFd),
]);

impl HandleTypes {
    pub fn kind(&self, number: u64) -> Option<HandleKind> {
        self.0.iter().find(|&&(known, _)| u64::from(known) == number).map(|&(_, kind)| kind)
    }

    pub fn numbers(&self, kinds: &[HandleKind]) -> Vec<cl_uint> {
        self.0.iter().filter(|(_, kind)| kinds.contains(kind)).map(|&(number, _)| number).collect()
    }
}

impl Context {
    /// Checks the value of a `*_DEVICE_HANDLE_LIST_KHR` property.
    pub fn check_device_list(&self, handles: &[u64]) -> Result {
        let is_ours = handles == [self.device.handle().addr() as u64];
        ensure!(is_ours, CL_INVALID_DEVICE, "the list of devices must name the context's device, and no other");
        Ok(())
    }
}

/// Gives `import` a duplicate, so that the application's descriptor is closed only if the import succeeds.
///
/// # Safety
/// The application owns `fd` and hands it over.
pub unsafe fn import_descriptor<T>(fd: RawFd, import: impl FnOnce(OwnedFd) -> runtime::Result<T>) -> Result<T> {
    ensure!(fd >= 0, CL_INVALID_VALUE, "{fd} is not a file descriptor");
    // SAFETY: the caller's promise. If it is broken, duplicating fails.
    let duplicate = unsafe { BorrowedFd::borrow_raw(fd) }.try_clone_to_owned();
    let imported = import(duplicate.map_err(|reason| error!(CL_INVALID_VALUE, "file descriptor {fd}: {reason}"))?)?;
    // SAFETY: the caller's promise.
    drop(unsafe { OwnedFd::from_raw_fd(fd) });
    Ok(imported)
}

//! Handles that stand for another API's memory or semaphores.

use std::os::fd::{BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::ptr::NonNull;

use runtime::HandleKind;
use runtime::interop::HardwareBuffer;

use super::prelude::*;

/// OpenCL's numbers for the kinds of handle, for one kind of object.
pub struct HandleTypes(&'static [(cl_uint, HandleKind)]);

pub const MEMORY_HANDLES: HandleTypes = HandleTypes(&[
    (CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, HandleKind::OpaqueFd),
    (CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR, HandleKind::DmaBuf),
    (CL_EXTERNAL_MEMORY_HANDLE_ANDROID_HARDWARE_BUFFER_KHR, HandleKind::HardwareBuffer),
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

    /// Says whether a property is a handle, and if so keeps it in `found`.
    pub fn accept(
        &self,
        (name, value): (u64, u64),
        importable: &[HandleKind],
        found: &mut Option<ExternalHandle>,
    ) -> Result<bool> {
        let Some(kind) = self.kind(name) else { return Ok(false) };
        ensure!(importable.contains(&kind), CL_INVALID_DEVICE, "the device cannot import {kind:?}");
        let earlier = found.replace(ExternalHandle { kind, value });
        ensure!(earlier.is_none(), CL_INVALID_PROPERTY, "two handles are given");
        Ok(true)
    }
}

impl Context {
    /// Checks the value of a `*_DEVICE_HANDLE_LIST_KHR` property.
    pub fn check_device_list(&self, handles: &[u64]) -> Result {
        // GCC widens a 32-bit pointer with its sign, and clang with zeros.
        let is_ours = matches!(handles, &[handle] if handle as usize == self.device.handle().addr());
        ensure!(is_ours, CL_INVALID_DEVICE, "the list of devices must name the context's device, and no other");
        Ok(())
    }
}

/// A descriptor or a hardware buffer that the application offers for import.
#[derive(Clone, Copy)]
pub struct ExternalHandle {
    pub kind: HandleKind,
    pub value: u64,
}

/// # Safety
/// The descriptor is the application's, and stays open during the call.
pub unsafe fn duplicate(fd: RawFd) -> Result<OwnedFd> {
    ensure!(fd >= 0, CL_INVALID_VALUE, "{fd} is not a file descriptor");
    // SAFETY: the caller's promise. If it is broken, duplicating fails.
    let duplicate = unsafe { BorrowedFd::borrow_raw(fd) }.try_clone_to_owned();
    duplicate.map_err(|reason| error!(CL_INVALID_VALUE, "file descriptor {fd}: {reason}"))
}

impl ExternalHandle {
    pub fn fd(self) -> RawFd {
        self.value as RawFd
    }

    /// `None` if it is a descriptor.
    ///
    /// # Safety
    /// A hardware buffer is the application's, and outlives the result.
    pub unsafe fn hardware_buffer(self) -> Result<Option<HardwareBuffer>> {
        if self.kind != HandleKind::HardwareBuffer {
            return Ok(None);
        }
        let raw = NonNull::new(std::ptr::with_exposed_provenance_mut(self.value as usize));
        let raw = raw.ok_or_else(|| error!(CL_INVALID_PROPERTY, "the hardware buffer is null"))?;
        // SAFETY: the caller's promise.
        Ok(Some(unsafe { HardwareBuffer::new(raw) }?))
    }

    /// Gives `import` a duplicate, so that the application's descriptor is closed only if the import succeeds.
    ///
    /// # Safety
    /// The application owns the descriptor and hands it over.
    pub unsafe fn import<T>(self, import: impl FnOnce(HandleKind, OwnedFd) -> runtime::Result<T>) -> Result<T> {
        // SAFETY: the caller's promise.
        unsafe {
            let imported = import(self.kind, duplicate(self.fd())?)?;
            drop(OwnedFd::from_raw_fd(self.fd()));
            Ok(imported)
        }
    }
}

//! Pages of the process's address space, placed where a device has its own addresses.

use std::fs::File;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::Arc;

use crate::HostMemory;

/// What is behind a range of pages.
#[derive(Clone, Copy)]
pub(crate) enum Backing<'a> {
    /// Nothing, so that the addresses are only kept from other uses. The host must not touch them.
    Reserved,
    Private,
    /// A file from [`memory_file`], which may be mapped at several addresses.
    File(&'a File),
}

struct Pages(HostMemory);

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: we mapped these pages, and the last user of them is going.
        unsafe { libc::munmap(self.0.view().pointer().cast(), self.0.addresses().len()) };
    }
}

/// Maps pages at `wanted` if that is free, and otherwise anywhere.
pub(crate) fn map_near(wanted: usize, len: usize, backing: Backing) -> Option<HostMemory> {
    let (open, anonymous) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    let (access, kind, file) = match backing {
        Backing::Reserved => (libc::PROT_NONE, anonymous, -1),
        Backing::Private => (open, anonymous, -1),
        Backing::File(file) => (open, libc::MAP_SHARED, file.as_raw_fd()),
    };
    // SAFETY: without MAP_FIXED the address is a hint, so no mapping is replaced. The pages last until their owner drops.
    let pages = unsafe {
        let start = libc::mmap(wanted as *mut _, len, access, kind, file, 0);
        (start != libc::MAP_FAILED).then(|| Pages(HostMemory::new(start.cast(), len)))?
    };
    Some(pages.0.clone().owned_by(Arc::new(pages)))
}

pub(crate) fn map_at(address: usize, len: usize, backing: Backing) -> Option<HostMemory> {
    map_near(address, len, backing).filter(|pages| pages.addresses().start == address)
}

/// Whether the system says that the process may write all of these bytes.
pub(crate) fn is_writable(addresses: Range<usize>) -> bool {
    let writable = |line: &str| {
        let (range, access) = line.split_once(' ')?;
        let (start, end) = range.split_once('-').filter(|_| access.starts_with("rw"))?;
        Some(usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?)
    };
    // It lists the mappings by address.
    let maps = std::fs::read("/proc/self/maps").unwrap_or_default();
    let extend = |reach, range: Range<usize>| if range.contains(&reach) { range.end } else { reach };
    String::from_utf8_lossy(&maps).lines().filter_map(writable).fold(addresses.start, extend) >= addresses.end
}

pub(crate) fn memory_file(len: u64) -> Option<File> {
    // SAFETY: the name ends with a zero, and a descriptor that the call gives is ours. Android's C library has no
    // wrapper before API 30.
    let file = unsafe {
        let descriptor = libc::syscall(libc::SYS_memfd_create, c"clvk".as_ptr(), libc::MFD_CLOEXEC);
        (descriptor >= 0).then(|| File::from_raw_fd(descriptor as _))?
    };
    file.set_len(len).ok().map(|()| file)
}

pub(crate) fn page_bytes() -> usize {
    // SAFETY: this has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

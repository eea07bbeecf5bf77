//! `cl_mem_flags`.

use runtime::{Contents, HostMemory};

use crate::api::prelude::*;

pub const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
pub const HOST_POINTER: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// A valid combination.
#[derive(Clone, Copy)]
pub struct Flags(cl_mem_flags);

impl Flags {
    pub fn new(bits: cl_mem_flags) -> Result<Self> {
        let unknown = bits & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER | CL_MEM_IMMUTABLE_EXT);
        ensure!(unknown == 0, CL_INVALID_VALUE, "flags has the unknown bits {unknown:#x}");
        let exclusive = [
            KERNEL_ACCESS,
            HOST_ACCESS,
            CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
            CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR,
            CL_MEM_IMMUTABLE_EXT | CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY,
            CL_MEM_IMMUTABLE_EXT | CL_MEM_HOST_WRITE_ONLY,
        ];
        for set in exclusive.map(|group| bits & group) {
            ensure!(set.count_ones() <= 1, CL_INVALID_VALUE, "the bits {set:#x} of flags exclude each other");
        }
        Ok(Self(bits))
    }

    /// The flags of an object that is made over one with these: it may narrow access, and inherits what it leaves out.
    pub fn derive(self, bits: cl_mem_flags) -> Result<Self> {
        Self::new(bits | self.0 & CL_MEM_IMMUTABLE_EXT)?;
        ensure!(bits & HOST_POINTER == 0, CL_INVALID_VALUE, "flags cannot name a host pointer: it is inherited");
        let mut derived = self.0 & HOST_POINTER | (self.0 | bits) & CL_MEM_IMMUTABLE_EXT;
        for group in [KERNEL_ACCESS, HOST_ACCESS] {
            let (own, asked) = (self.0 & group, bits & group);
            let narrows = matches!(own, 0 | CL_MEM_READ_WRITE) || [0, own, CL_MEM_HOST_NO_ACCESS].contains(&asked);
            ensure!(narrows, CL_INVALID_VALUE, "flags asks for access {asked:#x}, but the buffer only allows {own:#x}");
            derived |= if asked == 0 { own } else { asked };
        }
        Ok(Self(derived))
    }

    pub fn bits(self) -> cl_mem_flags {
        self.0
    }

    /// Whether any of `bits` is set.
    #[inline]
    pub fn has(self, bits: cl_mem_flags) -> bool {
        self.0 & bits != 0
    }

    pub fn check_host_reads(self) -> Result {
        let is_allowed = !self.has(CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS);
        ensure!(is_allowed, CL_INVALID_OPERATION, "the memory object's flags forbid the host to read it");
        Ok(())
    }

    pub fn check_host_writes(self) -> Result {
        let is_allowed = !self.has(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS);
        ensure!(is_allowed, CL_INVALID_OPERATION, "the memory object's flags forbid the host to write it");
        self.check_mutable()
    }

    pub fn check_mutable(self) -> Result {
        ensure!(!self.has(CL_MEM_IMMUTABLE_EXT), CL_INVALID_OPERATION, "the memory object is immutable");
        Ok(())
    }

    /// Checks that there is a way to fill an object that is neither imported nor made over another.
    pub fn check_can_be_filled(self) -> Result {
        let can_be_filled = !self.has(CL_MEM_IMMUTABLE_EXT) || self.has(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
        ensure!(can_be_filled, CL_INVALID_VALUE, "an immutable memory object needs host_ptr for its contents");
        Ok(())
    }

    pub fn check_host_pointer(self, host_ptr: *mut c_void) -> Result {
        let is_paired = self.has(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != host_ptr.is_null();
        ensure!(is_paired, CL_INVALID_HOST_PTR, "host_ptr goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR");
        Ok(())
    }

    /// # Safety
    /// `host_ptr` is null or has `size` bytes, which live as long as these flags require.
    pub unsafe fn contents(self, host_ptr: *mut c_void, size: usize) -> Result<Contents> {
        self.check_host_pointer(host_ptr)?;
        if host_ptr.is_null() {
            return Ok(Contents::Undefined);
        }
        // SAFETY: the caller's promise.
        let memory = unsafe { HostMemory::new(host_ptr.cast(), size) };
        Ok(if self.has(CL_MEM_USE_HOST_PTR) { Contents::Use(memory) } else { Contents::CopyOf(memory) })
    }

    /// What `CL_MEM_HOST_PTR` answers.
    pub fn kept_address(self, host_ptr: *mut c_void) -> usize {
        if self.has(CL_MEM_USE_HOST_PTR) { host_ptr.expose_provenance() } else { 0 }
    }
}
